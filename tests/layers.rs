//! The runtime's imports run one way, and none hides a circle by going through the crate's root.

use std::fs;
use std::path::Path;

/// Each may name itself and those before it.
const LAYERS: [&str; 9] = [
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

/// These only gather names for users.
const FRONT: [&str; 3] = ["lib.rs", "prelude.rs", "macros.rs"];

/// The paths in `source` that leave its layer the wrong way. `depth` counts modules from the root.
fn wrong_paths(source: &str, layer: usize, depth: usize) -> Vec<String> {
    let code = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//") && !line.contains("#[doc"));
    let is_wrong = |line: &&str| {
        let mut targets = line.split("crate::").skip(1).map(|rest| {
            let name = rest
                .trim_start_matches('_')
                .split(|c: char| !c.is_alphanumeric())
                .next();
            LAYERS.iter().position(|&layer| Some(layer) == name)
        });
        // An indented line may be in an inline module, which is one deeper.
        let to_root = "super::".repeat(depth + usize::from(line.starts_with(' ')));
        targets.any(|target| target.is_none_or(|target| target > layer)) || line.contains(&to_root)
    };
    code.filter(is_wrong).map(str::to_owned).collect()
}

fn check(path: &Path, layer: usize, depth: usize, wrong: &mut Vec<String>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            let depth = depth + usize::from(!path.ends_with("mod.rs"));
            check(&path, layer, depth, wrong);
        }
    } else {
        let lines = wrong_paths(&fs::read_to_string(path).unwrap(), layer, depth);
        wrong.extend(
            lines
                .iter()
                .map(|line| format!("{}: {line}", path.display())),
        );
    }
}

#[test]
fn each_layer_imports_only_those_before_it() {
    let (source, mut wrong) = (Path::new("coroutine-core/src"), Vec::new());
    for entry in fs::read_dir(source).unwrap() {
        let path = entry.unwrap().path();
        match LAYERS
            .iter()
            .position(|&layer| path.file_stem().unwrap() == layer)
        {
            Some(layer) => check(&path, layer, 1, &mut wrong),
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
    let kernel = 2;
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
