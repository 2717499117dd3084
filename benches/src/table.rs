//! Writes rows as Markdown.

use crate::measure::{FEW, Figure, Row};

pub fn head() -> String {
    format!(
        "| workload | baseline | ours | ratio | with {FEW} | peers |\n|---|---|---|---|---|---|"
    )
}

/// Without peers it has no cell for them, so that it also fits a table with no such column.
pub fn line(row: &Row) -> String {
    let Row {
        workload,
        baseline,
        ours,
        ..
    } = row;
    let mut cost = format!("{} µs{}", rounded(ours.nanos / 1e3), size(ours));
    if ours.allocations >= 0.1 {
        cost += &format!(", {} allocations", rounded(ours.allocations));
    }
    let mut cells = vec![
        format!("**{}**: {}", workload.name, workload.description),
        format!("{}{}", baseline.name, size(baseline)),
        cost,
        format!("**{}**", times(row.ratio(ours))),
        times(row.ratio_of_few),
    ];
    if !row.peers.is_empty() {
        let peer = |peer: &Figure| format!("{} {}", peer.name, times(row.ratio(peer)));
        cells.push(row.peers.iter().map(peer).collect::<Vec<_>>().join(", "));
    }
    join(&cells)
}

pub fn join(cells: &[String]) -> String {
    format!("| {} |", cells.join(" | "))
}

pub fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split_terminator('|').skip(1).map(str::trim)
}

fn size(figure: &Figure) -> String {
    let size = |bytes| format!(", {} kB", rounded(bytes as f64 / 1e3));
    figure.bytes.map(size).unwrap_or_default()
}

pub fn times(ratio: f64) -> String {
    format!("{}x", rounded(ratio))
}

/// With about as many digits as can be trusted.
pub fn rounded(value: f64) -> String {
    let decimals = match value {
        0.0 | 30.0.. => 0,
        3.0.. => 1,
        0.1.. => 2,
        0.01.. => 3,
        _ => 4,
    };
    format!("{value:.decimals$}")
}
