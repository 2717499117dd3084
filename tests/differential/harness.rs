//! Compiles cases in batches, runs them, and reports those whose two sides differ.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::{env, fs, thread};

use crate::case::{Case, Flavor};

const BATCH: usize = 100;
const SHOWN: usize = 5;

/// What went wrong with each case, by its index in the batch.
type Faults = BTreeMap<usize, String>;

/// The advice in each error about a value that a yield would end.
const ENDS_A_VALUE: &str = "write `drop(..)` where it should end";

/// The other refusals of what the generator writes, without which a panic would skip a block.
const FOR_A_DEFER: [&str; 3] = [
    "borrows it, so it cannot be given to a macro",
    "so a panic could skip this `defer!`",
    "a panic later in this expression would skip",
];

/// Panics with the shortest of the cases that fail, and returns the names of those that are refused
/// because a yield would end a value.
pub fn check(name: &str, cases: &[Case]) -> Vec<String> {
    let folder = scratch().join(format!("{name}-{}", std::process::id()));
    let batches = Mutex::new(cases.chunks(BATCH).enumerate());
    let (failures, refused) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let next = || batches.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((number, batch)) = next() {
                    for (index, fault) in run(&folder.join(number.to_string()), batch) {
                        let case = &batch[index];
                        if fault.starts_with("is refused") && fault.contains(ENDS_A_VALUE) {
                            refused.lock().unwrap().push(case.name.clone());
                            continue;
                        }
                        if fault.starts_with("is refused")
                            && let Some(why) = FOR_A_DEFER.iter().find(|it| fault.contains(**it))
                        {
                            println!("{} is refused for a `defer!`: {why}", case.name);
                            continue;
                        }
                        let report = format!("== {}\n{}{fault}\n", case.name, case.function());
                        eprintln!("{} fails", case.name);
                        failures.lock().unwrap().push((case.body.len(), report));
                    }
                }
            });
        }
    });
    let mut failures = failures.into_inner().unwrap();
    if failures.is_empty() {
        fs::remove_dir_all(folder).unwrap();
        return refused.into_inner().unwrap();
    }
    failures.sort();
    let reports: Vec<_> = failures.into_iter().map(|(_, report)| report).collect();
    let file = folder.join("failures.txt");
    fs::write(&file, reports.join("\n")).unwrap();
    panic!(
        "{}\n{} of {} bodies fail; all are in {}",
        reports[..reports.len().min(SHOWN)].join("\n"),
        reports.len(),
        cases.len(),
        file.display()
    );
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential")
}

/// Builds `support/` once, and returns the folder of its libraries.
fn libraries() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let (root, folder) = (env!("CARGO_MANIFEST_DIR"), scratch());
        let manifest = format!(
            "[workspace]\n\
             [package]\nname = 'support'\nedition = '2024'\n\
             [lib]\npath = '{root}/tests/differential/support/lib.rs'\n\
             [dependencies]\n\
             coroutine-core = {{ path = '{root}/coroutine-core', features = ['serde'] }}\n\
             postcard = {{ version = '1', default-features = false, features = ['alloc'] }}\n\
             serde = {{ version = '1', features = ['derive'] }}\n\
             [profile.dev]\ndebug = false\noverflow-checks = false\n"
        );
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        // The same versions are the ones that are sure to have been fetched.
        fs::copy(format!("{root}/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        let built = Command::new(env!("CARGO"))
            .args(["build", "--offline", "--target-dir", "target"])
            .args(["--package=support", "--package=coroutine-core"])
            .current_dir(&folder)
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&built.stderr);
        assert!(built.status.success(), "{errors}");
        folder.join("target/debug")
    })
}

fn run(folder: &Path, cases: &[Case]) -> Faults {
    fs::create_dir_all(folder).unwrap();
    for (index, case) in cases.iter().enumerate() {
        fs::write(folder.join(format!("plain_{index}.rs")), case.plain()).unwrap();
        fs::write(folder.join(format!("machine_{index}.rs")), case.machine()).unwrap();
    }
    let mut faults = Faults::new();
    loop {
        let (is_built, messages) = compile(folder, cases, &faults);
        let refused = blame(&messages);
        assert!(is_built || !refused.is_empty(), "{messages}");
        faults.extend(refused);
        if is_built {
            break;
        }
    }
    let program = folder
        .join("main")
        .with_extension(env::consts::EXE_EXTENSION);
    let ran = Command::new(&program).output().unwrap();
    let errors = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success(), "{}: {errors}", program.display());
    let mut compared = vec![false; cases.len()];
    for line in String::from_utf8_lossy(&ran.stdout).lines() {
        let [index, run, plain, machine] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not a pair of traces: {line}");
        };
        let index: usize = index.parse().unwrap();
        compared[index] = true;
        if !faults.contains_key(&index) && !agree(run, plain, machine) {
            let fault = format!("differs with {run}\n  plain: {plain}\nmachine: {machine}");
            faults.insert(index, fault.replace(';', "; "));
        }
    }
    assert!((0..cases.len()).all(|index| compared[index] || faults.contains_key(&index)));
    fs::remove_file(program).unwrap();
    faults
}

/// After a panic, a local that no yield holds may be dropped before the `defer!` blocks and not after.
/// And if the panic is in one of those, which is a destructor there, the plain function leaks its result.
fn agree(run: &str, plain: &str, machine: &str) -> bool {
    let apart = |trace| {
        let events = str::split_terminator(trace, ';');
        events.partition::<Vec<_>, _>(|it| it.starts_with("drop"))
    };
    let ((expected, plain_rest), (drops, rest)) = (apart(plain), apart(machine));
    let is_dropped_once = |it| drops.iter().filter(|other| *other == it).count() == 1;
    let cleans_up_alike = plain_rest == rest && expected.iter().chain(&drops).all(is_dropped_once);
    // A body that panics by itself is a fault of the generator, and would hide the rest of the body.
    !plain_rest.contains(&"panic")
        && (plain == machine || (run.contains("panics") && cleans_up_alike))
}

/// Builds a program of the cases that have not been refused. Says whether it did, and what rustc printed.
fn compile(folder: &Path, cases: &[Case], refused: &Faults) -> (bool, String) {
    let (mut modules, mut list) = (String::new(), String::new());
    for index in (0..cases.len()).filter(|index| !refused.contains_key(index)) {
        let can_cancel = cases[index].flavor == Flavor::Coroutine;
        let cleans_up = !can_cancel && !cases[index].saved;
        writeln!(modules, "mod plain_{index}; mod machine_{index};").unwrap();
        writeln!(
            list,
            "Case {{ index: {index}, can_cancel: {can_cancel}, cleans_up: {cleans_up}, \
             plain: plain_{index}::run, machine: machine_{index}::start }},"
        )
        .unwrap();
    }
    let main = format!(
        "#![allow(unused, irrefutable_let_patterns)]\nuse support::drive::Case;\n{modules}fn main() {{ support::drive::main(&[\n{list}]) }}"
    );
    fs::write(folder.join("main.rs"), main).unwrap();
    let libraries = libraries().display();
    let built = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        // The check for destructors is a lint. As a warning, it does not cost a second build.
        .args(["main.rs", "--edition=2024", "--cap-lints=warn"])
        .args(["-Cdebug-assertions=off", "-Ccodegen-units=1"])
        .arg(format!("-Ldependency={libraries}/deps"))
        .args(
            ["support", "coroutine_core"]
                .map(|name| format!("--extern={name}={libraries}/lib{name}.rlib")),
        )
        .current_dir(folder)
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&built.stderr).into_owned();
    (built.status.success(), messages)
}

/// The first of rustc's errors for each case. One in the plain function goes before all others, and a
/// refusal for a destructor comes last.
fn blame(messages: &str) -> Faults {
    let marked = format!("\n{messages}")
        .replace("\nerror", "\0error")
        .replace("\nwarning", "\0warning");
    let errors = marked.split('\0').filter(|it| it.starts_with("error"));
    let refusals = marked.split('\0').filter(|it| it.contains(ENDS_A_VALUE));
    let mut faults = Faults::new();
    for (side, verdict) in [("plain", "is not Rust"), ("machine", "is refused")] {
        for error in errors.clone().chain(refusals.clone()) {
            let index = error
                .split_once(&format!(" {side}_"))
                .and_then(|(_, rest)| rest.split_once(".rs:")?.0.parse().ok());
            if let Some(index) = index {
                let fault = || format!("{verdict}: {error}");
                faults.entry(index).or_insert_with(fault);
            }
        }
    }
    faults
}
