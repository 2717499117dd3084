//! Builds this program in the `dev` profile, with more or less of it optimised, and runs the scene.

use std::io;
use std::process::{Command, Stdio};

use crate::measure::FEW;
use crate::table::{cells, join};

/// What is optimised, and the setting that says so. The baselines never are.
const SETTINGS: [(&str, &str); 2] = [
    ("nothing", "profile.dev.package.coroutine-core.opt-level=0"),
    (
        "`coroutine-core`",
        "profile.dev.package.coroutine-core.opt-level=3",
    ),
];

pub fn rows() -> io::Result<Vec<String>> {
    println!("| optimised | scene | with {FEW} | signals | with {FEW} |\n|---|---|---|---|---|");
    SETTINGS.into_iter().map(row).collect()
}

fn row((name, setting): (&str, &str)) -> io::Result<String> {
    let output = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        // A game has cargo's own defaults, and not this workspace's.
        .env("CARGO_PROFILE_DEV_DEBUG", "true")
        .env("CARGO_PROFILE_DEV_INCREMENTAL", "true")
        .args(["run", "--quiet", "--config", setting])
        .args(["--", "--no-peers", "scene", "signals"])
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("the run with `{setting}` failed")));
    }
    let mut row = vec![name.to_owned()];
    for line in String::from_utf8_lossy(&output.stdout).lines().skip(2) {
        let [_, _, ours, ratio, few] = cells(line).collect::<Vec<_>>()[..] else {
            return Err(io::Error::other(format!("unexpected row: {line}")));
        };
        row.extend([format!("{ours}, {ratio}"), few.to_owned()]);
    }
    Ok(join(&row))
}
