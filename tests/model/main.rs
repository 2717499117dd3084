//! Plays random scenes on the scheduler and on a naive model of its rules, and compares the logs.
//!
//! Each scene is then played again with rollbacks and reloads thrown in, which must change nothing.
//! Scene `n` of a run has the seed `MODEL_SEED + n`:
//!
//! ```sh
//! MODEL_SEED=1000000 MODEL_SCENES=100000 cargo test --release --test model
//! ```

mod generate;
mod oracle;
mod real;
mod regressions;
mod scene;
mod shrink;
mod world;

use std::any::Any;
use std::fmt::Write;
use std::{env, panic};

use scene::Scene;
use world::Event;

#[test]
fn random_scenes_follow_the_rules() {
    let first = setting("MODEL_SEED", 0);
    for seed in (0..setting("MODEL_SCENES", 400)).map(|n| first.wrapping_add(n)) {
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
    let logs = (0..400).map(|seed| oracle::run(&generate::scene(seed)));
    let text = format!("{:?}", logs.collect::<Vec<_>>());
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
        "running_count: 30",
    ];
    missing.retain(|kind| !text.contains(kind));
    assert!(missing.is_empty(), "no scene has {missing:?}");
}

fn check(scene: &Scene) -> Result<(), String> {
    let play = |interrupted| {
        panic::catch_unwind(|| real::run(scene, interrupted))
            .map_err(|payload| format!("the run panicked: {}", message(&*payload)))
    };
    let plain = play(false)?;
    compare(("model", &oracle::run(scene)), ("scheduler", &plain.log))?;

    let interrupted = play(true)?;
    compare(("plain", &plain.log), ("interrupted", &interrupted.log))?;
    if plain.handles != interrupted.handles {
        let (plain, interrupted) = (plain.handles, interrupted.handles);
        return Err(format!("handles {plain:?} became {interrupted:?}"));
    }
    match (plain.saves.iter().zip(&interrupted.saves)).position(|(a, b)| a != b) {
        Some(index) => Err(format!("save {index} has other bytes once interrupted")),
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
