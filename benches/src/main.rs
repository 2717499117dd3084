//! Measures coroutines against hand-written code and other crates. See `docs/performance.md`.

mod allocations;
#[cfg(feature = "bevy")]
mod bevy;
mod build_time;
mod chart;
mod features;
mod frames;
mod join_all;
mod measure;
mod resume;
mod scaling;
mod scene;
mod table;
mod workload;

use std::process::ExitCode;

use crate::measure::{Effort, measure};
use crate::workload::Workload;

const USAGE: &str = "\
usage: cargo run --release -p coroutine-benches -- [COMMAND]

  [WORKLOAD..] [--no-peers] [--chart FILE]   the table, or some of its rows
  scaling                                    costs from 10,000 to 1,000,000 coroutines
  build-time                                 rustc's time for 100 scripts, beside `async fn`s
  check                                      small loads, only to see that all results are equal";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let done = match args[..] {
        ["check"] => check(),
        ["scaling"] => {
            scaling::print([10_000, 100_000, 1_000_000], 5);
            Ok(())
        }
        ["build-time"] => build_time::print().map_err(|error| error.to_string()),
        _ => print_table(&args),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn workloads() -> impl Iterator<Item = Workload> {
    let all = scene::workloads()
        .chain(frames::workloads())
        .chain([join_all::workload()])
        .chain(features::workloads())
        .chain(resume::workloads());
    #[cfg(feature = "bevy")]
    let all = all.chain(bevy::workloads());
    all
}

fn check() -> Result<(), String> {
    let effort = Effort {
        setups: 1,
        samples: 1,
        shrink: 50,
        peers: true,
    };
    for workload in workloads() {
        let row = measure(workload, effort);
        println!("{}: {} agree", row.workload.name, row.peers.len() + 2);
    }
    Ok(())
}

fn print_table(args: &[&str]) -> Result<(), String> {
    let mut effort = Effort {
        setups: 3,
        samples: 10,
        shrink: 1,
        peers: true,
    };
    let (mut names, mut chart, mut args) = (Vec::new(), None, args.iter());
    while let Some(&arg) = args.next() {
        match arg {
            "--no-peers" => effort.peers = false,
            "--chart" => chart = Some(args.next().ok_or("`--chart` needs a file name")?),
            _ if workloads().any(|workload| workload.name == arg) => names.push(arg),
            _ => return Err(format!("unexpected `{arg}`\n\n{USAGE}")),
        }
    }
    table::print_head();
    let mut rows = Vec::new();
    for workload in workloads().filter(|one| names.is_empty() || names.contains(&one.name)) {
        let row = measure(workload, effort);
        table::print_row(&row);
        rows.push(row);
    }
    let Some(file) = chart else { return Ok(()) };
    std::fs::write(file, chart::draw(&rows)).map_err(|error| format!("{file}: {error}"))
}
