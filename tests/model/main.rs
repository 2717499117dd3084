//! Plays random scenes on the scheduler and on a naive model of its rules, and compares the logs.
//!
//! Each scene is then played again with rollbacks and reloads thrown in, and again among transient
//! coroutines. Neither may change anything.
//! Scene `n` of a run has the seed `MODEL_SEED + n`:
//!
//! ```sh
//! MODEL_SEED=1000000 MODEL_SCENES=100000 cargo test --release --test model
//! ```

mod generate;
mod oracle;
mod post;
mod real;
mod regressions;
mod scene;
mod shrink;
mod world;

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::{env, panic};

use oracle::Rarity;
use real::{Extra, Record};
use scene::Scene;
use world::Event;

const SCENES: u64 = 250;

#[test]
fn random_scenes_follow_the_rules() {
    let first = setting("MODEL_SEED", 0);
    for seed in (0..setting("MODEL_SCENES", SCENES)).map(|n| first.wrapping_add(n)) {
        let scene = generate::scene(seed);
        if check(&scene).is_err() {
            let scene = shrink::shrink(scene, |scene| check(scene).is_err());
            let difference = check(&scene).unwrap_err();
            panic!(
                "MODEL_SEED={seed} fails. Shrunk:\n{}\n{difference}",
                describe(&scene)
            );
        }
    }
}

/// A generator whose coroutines all died young or slept for ever would pass the test above.
#[test]
fn scenes_reach_every_kind_of_event() {
    // The model alone is quick, and some of these come only once in a few hundred scenes.
    let scenes = (0..8 * SCENES).map(generate::scene);
    let (logs, notes): (Vec<_>, Vec<_>) = scenes.map(|scene| oracle::run(&scene)).unzip();
    let text = format!("{logs:?}");
    let mut missing = vec![
        "Beats(3)",
        "Ended(Completed)",
        "Ended(Cancelled)",
        "Ended(Failed)",
        "Ended(Unknown)",
        "ReturnedErr",
        "All([])",
        "All([Won(",
        "Won(2, ",
        "Tested",
        "Progress(0.5)",
        "Progress(1.0)",
        "ChoreCancelled",
        "running: false",
        "Fault",
        "Unhandled",
        "CheckPanicked",
        "running_count: 30",
        "Received(0)",
        "Won(0, Received(",
        "Refused",
        "Cycle",
        "parent: Some(",
        "scale: 0.7",
        "Progress(0.25)",
        "fast_forwarding: true",
    ];
    missing.retain(|kind| !text.contains(kind));
    assert!(missing.is_empty(), "no scene has {missing:?}");

    let met: BTreeSet<_> = notes.into_iter().flatten().collect();
    let missing: Vec<_> = Rarity::ALL
        .iter()
        .filter(|kind| !met.contains(kind))
        .collect();
    assert!(missing.is_empty(), "no scene has {missing:?}");
}

fn check(scene: &Scene) -> Result<(), String> {
    let play = |extra| {
        panic::catch_unwind(|| real::run(scene, extra))
            .map_err(|payload| format!("the run with {extra:?} panicked: {}", message(&*payload)))
    };
    let mut plain = play(Extra::Nothing)?;
    compare(("model", &oracle::run(scene).0), ("scheduler", &plain.log))?;
    compare_runs(&plain, "interrupted", &play(Extra::Interruptions)?)?;

    // Transients are counted like any others.
    let mut crowded = play(Extra::Transients)?;
    for record in [&mut plain, &mut crowded] {
        record
            .log
            .retain(|event| !matches!(event, Event::Answer(_) | Event::Status(_)));
    }
    compare_runs(&plain, "among transients", &crowded)
}

fn compare_runs(plain: &Record, name: &str, other: &Record) -> Result<(), String> {
    compare(("plain", &plain.log), (name, &other.log))?;
    if plain.handles != other.handles {
        let (plain, other) = (&plain.handles, &other.handles);
        return Err(format!("{name}, handles {plain} became {other}"));
    }
    match (plain.saves.iter().zip(&other.saves)).position(|(a, b)| a != b) {
        Some(index) => Err(format!("{name}, save {index} has other bytes")),
        None => Ok(()),
    }
}

fn compare(expected: (&str, &[Event]), actual: (&str, &[Event])) -> Result<(), String> {
    if expected.1 == actual.1 {
        return Ok(());
    }
    let pairs = expected.1.iter().zip(actual.1);
    let same = pairs.take_while(|(a, b)| a == b).count();
    let mut text = String::from("both:\n");
    for event in &expected.1[same.saturating_sub(10)..same] {
        writeln!(text, "  {event:?}").unwrap();
    }
    for (name, log) in [expected, actual] {
        writeln!(text, "then {name}:").unwrap();
        for event in log[same..].iter().take(3) {
            writeln!(text, "  {event:?}").unwrap();
        }
    }
    Err(text)
}

fn describe(scene: &Scene) -> String {
    let mut text = format!("{:?}\n", scene.setup);
    for (id, script) in scene.scripts.iter().enumerate() {
        writeln!(text, "script {id}: {script:?}").unwrap();
    }
    for (index, call) in scene.calls.iter().enumerate() {
        writeln!(text, "call {index}: {call:?}").unwrap();
    }
    text
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let text = owned.or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("(not text)")
}

fn setting(name: &str, default: u64) -> u64 {
    let Ok(text) = env::var(name) else {
        return default;
    };
    text.parse()
        .unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"))
}
