//! The imports of the runtime, the compiler and the plugin run one way, and none hides a circle by
//! going through the crate's root.

use std::fs;
use std::path::Path;

/// Each may name itself and those before it.
const RUNTIME: [&str; 9] = [
    "base",
    "queues",
    "kernel",
    "script",
    "waits",
    "scheduler",
    "save",
    "engine",
    "private",
];

const PLUGIN: [&str; 7] = [
    "base", "params", "host", "entities", "waits", "drive", "front",
];

const COMPILER: [&str; 17] = [
    "errors", "runtime", "syntax", "resolve", "save", "front", "ir", "effects", "lower", "analyse",
    "borrows", "stand_in", "emit", "compile", "group", "lend", "tests",
];

/// These only gather names for users, or for generated code.
const FRONT: [&str; 4] = ["lib.rs", "prelude.rs", "macros.rs", "advice.rs"];

/// The paths in `source` that leave its layer the wrong way. `depth` counts modules from the root.
fn wrong_paths(source: &str, allowed: &[&str], depth: usize) -> Vec<String> {
    let code = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//") && !line.contains("#[doc"));
    let is_wrong = |line: &&str| {
        let own = line.replace("_crate::", "");
        let mut targets = own.split("crate::").skip(1).map(|rest| {
            let name = rest
                .trim_start_matches('_')
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next();
            name.is_some_and(|name| allowed.contains(&name))
        });
        // An indented line may be in an inline module, which is one deeper.
        let to_root = "super::".repeat(depth + usize::from(line.starts_with(' ')));
        targets.any(|is_allowed| !is_allowed) || line.contains(&to_root)
    };
    code.filter(is_wrong).map(str::to_owned).collect()
}

fn check(path: &Path, allowed: &[&str], depth: usize, wrong: &mut Vec<String>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            let depth = depth + usize::from(!path.ends_with("mod.rs"));
            check(&path, allowed, depth, wrong);
        }
    // A unit test may compile a whole function.
    } else if !path.ends_with("tests.rs") {
        let lines = wrong_paths(&fs::read_to_string(path).unwrap(), allowed, depth);
        wrong.extend(
            lines
                .iter()
                .map(|line| format!("{}: {line}", path.display())),
        );
    }
}

#[test]
fn each_layer_of_the_runtime_imports_only_those_before_it() {
    check_crate("coroutine-core/src", &RUNTIME);
}

#[test]
fn each_layer_of_the_plugin_imports_only_those_before_it() {
    check_crate("coroutine-bevy/src", &PLUGIN);
}

#[test]
fn each_stage_of_the_compiler_imports_only_those_before_it() {
    check_crate("coroutine-macros/src", &COMPILER);
}

fn check_crate(source: &str, layers: &[&str]) {
    let mut wrong = Vec::new();
    for entry in fs::read_dir(source).unwrap() {
        let path = entry.unwrap().path();
        match layers
            .iter()
            .position(|&layer| path.file_stem().unwrap() == layer)
        {
            Some(layer) => check(&path, &layers[..=layer], 1, &mut wrong),
            None => assert!(
                FRONT.iter().any(|name| path.ends_with(name)),
                "{path:?} is in no layer"
            ),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_check_sees_each_way_out_of_a_layer() {
    let kernel = &RUNTIME[..=2];
    for line in [
        "use crate::script::cx::Cx;",
        "use crate::Cx;",
        "use crate::{Cx};",
        "use super::super::Cx;",
    ] {
        assert_eq!(wrong_paths(line, kernel, 2), [line]);
    }
    let allowed = "use crate::base::id::Owner;\nuse super::Kernel;\n/// [`Cx`](crate::Cx)";
    assert!(wrong_paths(allowed, kernel, 2).is_empty());
}
