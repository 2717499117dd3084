//! Measures coroutines against hand-written code and other crates. See `docs/performance.md`.

mod allocations;
mod frames;
mod measure;
mod resume;
mod rollback;
mod table;
mod workload;

use std::process::ExitCode;

use crate::measure::{Effort, measure};
use crate::workload::Workload;

const USAGE: &str = "\
usage: cargo run --release -p coroutine-benches -- [COMMAND]

  [WORKLOAD..] [--no-peers]   the table, or some of its rows
  check                       small loads: are all results equal?";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let done = match args[..] {
        ["check"] => check(),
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
    let resume = resume::workloads().into_iter();
    resume
        .chain(frames::workloads())
        .chain([rollback::workload()])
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
    let mut names = Vec::new();
    for &arg in args {
        match arg {
            "--no-peers" => effort.peers = false,
            _ if workloads().any(|workload| workload.name == arg) => names.push(arg),
            _ => return Err(format!("unexpected `{arg}`\n\n{USAGE}")),
        }
    }
    table::print_head();
    for workload in workloads().filter(|one| names.is_empty() || names.contains(&one.name)) {
        table::print_row(&measure(workload, effort));
    }
    Ok(())
}
