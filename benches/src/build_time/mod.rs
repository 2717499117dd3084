//! Times debug builds of a generated crate, which goes in the system's temporary folder.

mod sources;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::table::times;

const SCRIPTS: u32 = 100;
const REPEATS: u32 = 3;
const COMMANDS: [&str; 2] = ["check", "build"];

pub fn rows() -> io::Result<Vec<String>> {
    let project = Project::new()?;
    let programs = [
        ("100 `async fn`s", sources::async_functions(SCRIPTS)),
        ("100 coroutines", sources::plain(SCRIPTS)),
        ("100 coroutines that are saved", sources::saved(SCRIPTS)),
        ("one coroutine of 500 yields", sources::long(5 * SCRIPTS)),
    ];
    let mut fastest = programs.each_ref().map(|_| [f64::INFINITY; 2]);
    for _ in 0..REPEATS {
        for ((_, source), fastest) in programs.iter().zip(&mut fastest) {
            for (command, fastest) in COMMANDS.iter().zip(fastest) {
                *fastest = fastest.min(project.time(command, source)?);
            }
        }
    }
    println!("| a crate of | `cargo check` | `cargo build` |\n|---|---|---|");
    let mut rows = Vec::new();
    for ((name, _), seconds) in programs.iter().zip(fastest) {
        let cell = |(own, base): (&f64, f64)| format!("{own:.2} s, {}", times(own / base));
        let cells: Vec<_> = seconds.iter().zip(fastest[0]).map(cell).collect();
        rows.push(format!("| {name} | {} |", cells.join(" | ")));
    }
    Ok(rows)
}

/// A crate that depends on the library.
struct Project(PathBuf);

impl Project {
    /// Builds the dependencies too, so that they count in no figure.
    fn new() -> io::Result<Self> {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let folder = format!("coroutine-benches-{}", std::process::id());
        let project = Self(env::temp_dir().join(folder));
        fs::create_dir_all(project.0.join("src"))?;
        let core = workspace.join("coroutine-core");
        let manifest = format!(
            "[package]\nname = \"scripts\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n\
             coroutine-core = {{ path = {core:?}, features = [\"serde\"] }}\n"
        );
        fs::write(project.0.join("Cargo.toml"), manifest)?;
        fs::copy(workspace.join("Cargo.lock"), project.0.join("Cargo.lock"))?;
        for command in COMMANDS {
            project.time(command, "fn main() {}")?;
        }
        Ok(project)
    }

    /// The seconds that a command of cargo's takes over `source`, with nothing kept of the last.
    fn time(&self, command: &str, source: &str) -> io::Result<f64> {
        fs::write(self.0.join("src/main.rs"), source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg(command).current_dir(&self.0);
        cargo.env("CARGO_TARGET_DIR", self.0.join("target"));
        cargo.env("CARGO_INCREMENTAL", "0");
        let start = clock()?;
        let output = cargo.output()?;
        match output.status.success() {
            true => Ok(clock()? - start),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

/// The CPU seconds of all child processes that have ended.
#[cfg(unix)]
fn clock() -> io::Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// Wall-clock seconds.
#[cfg(not(unix))]
fn clock() -> io::Result<f64> {
    let elapsed = std::time::UNIX_EPOCH.elapsed().map_err(io::Error::other)?;
    Ok(elapsed.as_secs_f64())
}
