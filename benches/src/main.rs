//! Measures coroutines against hand-written code and other crates. See `docs/performance.md`.

mod allocations;
#[cfg(feature = "bevy")]
mod bevy;
mod build_time;
mod chart;
mod dev_build;
mod features;
mod frames;
mod generators;
mod join_all;
mod measure;
mod page;
mod resume;
mod scaling;
mod scene;
mod table;
mod workload;

use std::process::ExitCode;
use std::{fs, io};

use crate::measure::{Effort, measure};
use crate::page::Page;
use crate::workload::Workload;

const USAGE: &str = "\
usage: cargo run --release -p coroutine-benches -- [COMMAND]

  [NAME..] [--no-peers]   prints the named rows, or those of all workloads
  refresh [NAME..]        also writes them to docs/performance.md; with no name, all there are
  scaling                 costs from 10,000 to 1,000,000 coroutines
  check                   small loads, only to see that all results are equal

A name is that of a workload, or one of these:

  dev-build               the scene and signals in the `dev` profile
  build-time              rustc's time for 100 scripts, beside `async fn`s";

type Build = (&'static str, fn() -> io::Result<Vec<String>>);

/// The tables that run cargo.
const BUILDS: [Build; 2] = [
    ("dev-build", dev_build::rows),
    ("build-time", build_time::rows),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let done = match &args[..] {
        ["check"] => check(),
        ["scaling"] => {
            scaling::print([10_000, 100_000, 1_000_000], 5);
            Ok(())
        }
        ["refresh", names @ ..] => refresh(names),
        _ => print(&args),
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
        .chain(resume::workloads())
        .chain(generators::workloads());
    #[cfg(feature = "bevy")]
    let all = all.chain(bevy::workloads());
    all
}

/// Also sees that the page has a row for each workload.
fn check() -> io::Result<()> {
    let mut page = Page::read()?;
    for workload in workloads() {
        let row = measure(workload, Effort::CHECK);
        page.replace(&table::line(&row))?;
        println!("{}: {} agree", row.workload.name, row.peers.len() + 2);
    }
    Ok(())
}

fn print(args: &[&str]) -> io::Result<()> {
    let (flags, mut names): (Vec<&str>, Vec<&str>) =
        args.iter().partition(|&&it| it == "--no-peers");
    if names.is_empty() {
        names.extend(workloads().map(|it| it.name));
    }
    let effort = Effort {
        peers: flags.is_empty(),
        ..Effort::FULL
    };
    run(&names, effort, |_| Ok(())).map(drop)
}

fn refresh(names: &[&str]) -> io::Result<()> {
    if cfg!(debug_assertions) {
        return Err(io::Error::other("`refresh` needs `--release`"));
    }
    let all = workloads().map(|it| it.name).chain(BUILDS.map(|it| it.0));
    let names = if names.is_empty() {
        all.collect()
    } else {
        names.to_vec()
    };
    let mut rows = run(&names, Effort::FULL, |line| {
        let mut page = Page::read()?;
        page.replace(line)?;
        page.write()
    })?;
    rows.retain(|row| !row.peers.is_empty());
    if rows.len() == workloads().filter(|it| !it.peers.is_empty()).count() {
        fs::write(page::CHART, chart::draw(&rows))?;
    }
    Ok(())
}

/// Prints each row as soon as it is measured, and gives it to `keep`.
fn run(
    names: &[&str],
    effort: Effort,
    keep: impl Fn(&str) -> io::Result<()>,
) -> io::Result<Vec<measure::Row>> {
    let is_known =
        |name| workloads().any(|it| it.name == name) || BUILDS.iter().any(|it| it.0 == name);
    if let Some(name) = names.iter().find(|&&name| !is_known(name)) {
        return Err(io::Error::other(format!("unexpected `{name}`\n\n{USAGE}")));
    }
    let report = |line: &str| {
        println!("{line}");
        keep(line)
    };
    let mut rows = Vec::new();
    for workload in workloads().filter(|it| names.contains(&it.name)) {
        if rows.is_empty() {
            println!("{}", table::head());
        }
        let row = measure(workload, effort);
        report(&table::line(&row))?;
        rows.push(row);
    }
    for (_, lines) in BUILDS.iter().filter(|it| names.contains(&it.0)) {
        lines()?.iter().try_for_each(|line| report(line))?;
    }
    Ok(rows)
}
