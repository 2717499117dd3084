//! Times debug builds of generated crates, which go in the system's temporary folder.

mod sources;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;
use std::{env, fs, io};

use crate::table::times;

/// The most that a clean build should take, as a multiple of diapause's.
const TARGET: f64 = 2.0;

pub fn print() -> io::Result<()> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let core = workspace.join("coroutine-core");
    let core = format!("coroutine-core = {{ path = {core:?} }}");
    let ours = Project::new("ours", &core, &workspace)?;
    let theirs = Project::new("diapause", "diapause = \"0.2\"", &workspace)?;

    let both = [
        (&ours, sources::typical(100)),
        (&theirs, sources::typical_in_diapause(100)),
    ];
    let (mut clean, mut alone) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for _ in 0..3 {
        for (index, (project, source)) in both.iter().enumerate() {
            project.cargo(&["clean"])?;
            clean[index] = clean[index].min(project.build(source)?);
            alone[index] = alone[index].min(project.build_alone(source)?);
        }
    }
    println!("| 100 coroutines | ours | diapause | ratio |\n|---|---|---|---|");
    let with_dependencies = format!("clean, with dependencies (target {TARGET}x)");
    for (name, [ours, theirs]) in [(&*with_dependencies, clean), ("that crate alone", alone)] {
        let ratio = times(ours / theirs);
        println!("| {name} | {ours:.1} s | {theirs:.1} s | {ratio} |");
    }

    println!("\n| one function | expansion | that crate alone |\n|---|---|---|");
    for yields in [100, 1000] {
        let seconds = ours.build_alone(&sources::long(yields))?;
        let expanded = ours.cargo(&["rustc", "--", "-Zunpretty=expanded"])?.stdout;
        let lines = String::from_utf8_lossy(&expanded).lines().count();
        println!("| {yields} yields | {lines} lines | {seconds:.2} s |");
    }
    Ok(())
}

/// A crate named `scripts`, with one dependency.
struct Project(PathBuf);

impl Project {
    fn new(name: &str, dependency: &str, workspace: &Path) -> io::Result<Self> {
        let folder = format!("coroutine-benches-{}-{name}", std::process::id());
        let project = Self(env::temp_dir().join(folder));
        fs::create_dir_all(project.0.join("src"))?;
        let package = "[package]\nname = \"scripts\"\nedition = \"2024\"\n[workspace]";
        let manifest = format!("{package}\n[dependencies]\n{dependency}\n");
        fs::write(project.0.join("Cargo.toml"), manifest)?;
        fs::write(project.0.join("src/main.rs"), "")?;
        fs::copy(workspace.join("Cargo.lock"), project.0.join("Cargo.lock"))?;
        project.cargo(&["fetch"])?;
        Ok(project)
    }

    /// In seconds of wall-clock time.
    fn build(&self, source: &str) -> io::Result<f64> {
        fs::write(self.0.join("src/main.rs"), source)?;
        let start = Instant::now();
        self.cargo(&["build", "--offline"])?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// With its dependencies built, but nothing kept of itself.
    fn build_alone(&self, source: &str) -> io::Result<f64> {
        self.cargo(&["clean", "--package", "scripts"])?;
        self.build(source)
    }

    fn cargo(&self, args: &[&str]) -> io::Result<Output> {
        let output = Command::new(env!("CARGO"))
            .args(args)
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", self.0.join("target"))
            // Lets a stable compiler print the expansion, as `cargo expand` does.
            .env("RUSTC_BOOTSTRAP", "scripts")
            .output()?;
        match output.status.success() {
            true => Ok(output),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        }
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
