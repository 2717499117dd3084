//! Prints rows as Markdown.

use crate::measure::{Figure, Row};

pub fn print_head() {
    println!("| workload | baseline | ours | ratio | our allocations | peers |");
    println!("|---|---|---|---|---|---|");
}

pub fn print_row(row: &Row) {
    let peer = |peer: &Figure| format!("{} {}", peer.name, times(row.ratio(peer)));
    let peers: Vec<_> = row.peers.iter().map(peer).collect();
    println!(
        "| **{}**: {} | {}, {} | {} | **{}** | {} | {} |",
        row.workload.name,
        row.workload.description,
        row.baseline.name,
        cost(&row.baseline),
        cost(&row.ours),
        times(row.ratio(&row.ours)),
        rounded(row.ours.allocations),
        peers.join(", "),
    );
}

fn cost(figure: &Figure) -> String {
    let time = format!("{} µs", rounded(figure.nanos / 1e3));
    match figure.bytes {
        Some(bytes) => format!("{time}, {} kB", rounded(bytes as f64 / 1e3)),
        None => time,
    }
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
