//! Compiles random scripts and patches to them, and has each pair saved, checked, loaded and played.
//!
//! `PATCH_STORIES` sets how many scripts are tried, with ten patches each, and `PATCH_SEED` the seed of
//! the first. Run it with `--nocapture` for the figures.

#[allow(dead_code, reason = "the program that is built uses the rest")]
mod story;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// How many scripts one program has.
const BATCH: u64 = 5;

/// How many edits each patch of a script makes.
const EDITS: [usize; 10] = [1, 1, 1, 1, 1, 3, 3, 3, 3, 3];

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// The program makes the same stories again from their seeds, to know the truth.
fn program(root: &str, seeds: impl Iterator<Item = u64>) -> String {
    let mut text = format!(
        "#[path = {:?}] mod story;\n#[path = {:?}] mod program;\n",
        format!("{root}/tests/patches/story/mod.rs"),
        format!("{root}/tests/patches/program/mod.rs"),
    );
    let mut calls = String::new();
    for seed in seeds {
        let mut author = story::Author::new(seed);
        let old = author.story();
        let patched = EDITS.map(|edits| author.patch(&old, edits).new);
        let mut registries = String::new();
        for (nth, version) in [old].iter().chain(&patched).enumerate() {
            let items = version.source();
            writeln!(
                text,
                "mod story{seed}_{nth} {{ use crate::program::game::*;\n{items}}}"
            )
            .unwrap();
            write!(
                registries,
                "Registry::new().with(story{seed}_{nth}::scene),"
            )
            .unwrap();
        }
        writeln!(
            calls,
            "program::try_all({seed}, &{EDITS:?}, &[{registries}]);"
        )
        .unwrap();
    }
    text + &format!("fn main() {{ use coroutine_core::Registry;\n{calls} }}")
}

#[test]
fn no_load_is_wrong_and_check_names_just_the_states_that_are_refused() {
    let (first, count) = (setting("PATCH_SEED", 0), setting("PATCH_STORIES", 2));
    let (root, folder) = (
        env!("CARGO_MANIFEST_DIR"),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("patches"),
    );
    let manifest = format!(
        "workspace = {{}}\n\
         package = {{ name = 'patches', edition = '2024' }}\n\
         lints.rust.warnings = 'allow'\n\
         profile.dev = {{ debug = false, incremental = false }}\n\
         [dependencies]\n\
         coroutine-core = {{ path = '{root}/coroutine-core', features = ['serde'] }}\n\
         fastrand = '2'\n\
         serde_json = '1'\n"
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    // The same versions are the ones that are sure to have been fetched.
    fs::copy(format!("{root}/Cargo.lock"), folder.join("Cargo.lock")).unwrap();

    let mut sums = [0_u64; 6];
    for start in (first..first + count).step_by(BATCH as usize) {
        let seeds = start..(start + BATCH).min(first + count);
        fs::write(folder.join("src/main.rs"), program(root, seeds)).unwrap();
        let ran = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir", "target"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            ran.status.success(),
            "{}",
            String::from_utf8_lossy(&ran.stderr)
        );
        let numbers = String::from_utf8(ran.stdout).unwrap();
        for (nth, number) in numbers.split_whitespace().enumerate() {
            sums[nth % sums.len()] += number.parse::<u64>().unwrap();
        }
        let [patches, saves, loaded, spared, spared_and_loaded, moves] = sums;
        println!(
            "{patches} patches, {saves} saves: {loaded} loaded, as did {spared_and_loaded} of the \
             {spared} that were spared; {moves} lines of advice were followed"
        );
    }
    let [patches, saves, loaded, spared, spared_and_loaded, moves] = sums;
    assert_eq!(patches, count * EDITS.len() as u64);
    assert!(loaded < saves && moves > 0 && 100 * spared_and_loaded >= 95 * spared);
}
