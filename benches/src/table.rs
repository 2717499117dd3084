//! Prints rows as Markdown.

use crate::measure::{Figure, Row};

pub fn print_head() {
    println!("| workload | baseline, a frame | ours | target | allocations a frame | peers |");
    println!("|---|---|---|---|---|---|");
}

pub fn print_row(row: &Row) {
    let (workload, ours) = (&row.workload, row.ratio(&row.ours));
    let verdict = match (ours / workload.target - 1.0) * 100.0 {
        ..=0.0 => "holds".to_owned(),
        excess => format!("missed by {}%", excess.ceil()),
    };
    let peer = |peer: &Figure| format!("{} {}", peer.name, times(row.ratio(peer)));
    let peers: Vec<_> = row.peers.iter().map(peer).collect();
    println!(
        "| **{}**: {} | {}, {} µs | **{}** | {}x, {verdict} | {} | {} |",
        workload.name,
        workload.description,
        row.baseline.name,
        rounded(row.baseline.nanos / 1e3),
        times(ours),
        workload.target,
        rounded(row.ours.allocations),
        peers.join(", "),
    );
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
