//! After a load, the run goes on exactly as the original does.

use std::sync::mpsc;
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format};
use crate::scene::{FRAME, Log, busy, play, registry, sleeper, watcher};

/// One call of an engine's loop, or of the game's code between them.
fn act(scheduler: &mut Scheduler<Log>, log: &mut Log, rng: &mut fastrand::Rng) {
    use ResumePoint::{EndOfFrame, FixedStep, LateUpdate, Update};
    let handles: Vec<_> = scheduler.tasks().map(|task| task.handle).collect();
    let handle = handles.get(rng.usize(..60)).copied().unwrap_or_default();
    let owner = Owner::new(rng.u64(1..4));
    let point = [Update, LateUpdate, FixedStep, EndOfFrame][rng.usize(..4)];
    let options = SpawnOptions::new().owner(owner).at(point);
    match rng.u8(..20) {
        0..3 => scheduler.begin_frame(FRAME.mul_f32(rng.f32())),
        3..5 => scheduler.begin_step(Duration::from_millis(30)),
        5..10 => scheduler.drain(point, log),
        10 => scheduler.run_frame(FRAME, log),
        11 => scheduler.pause(handle),
        12 => scheduler.unpause(handle),
        13 => scheduler.pause_owner(owner),
        14 => scheduler.unpause_owner(owner),
        15 => scheduler.set_owner_time_scale(owner, [0.0, 0.3, 1.0, 2.5][rng.usize(..4)]),
        16 => log.push(format!("{}", scheduler.cancel(handle))),
        17 => log.push(format!("{:?}", scheduler.spawn(watcher(handle)))),
        18 => log.push(format!(
            "{:?}",
            scheduler.spawn_with(options, sleeper(rng.f32()))
        )),
        _ => _ = scheduler.start_with(options, sleeper(rng.f32()), log),
    }
}

#[test]
fn a_run_that_is_reloaded_at_random_equals_an_unbroken_one() {
    let registry = registry();
    for seed in 0..12 {
        let start = || {
            if seed % 4 == 0 {
                Scheduler::fixed_step()
            } else {
                busy()
            }
        };
        let (mut unbroken, mut reloaded) = (start(), start());
        let (mut expected, mut log) = (Log::new(), Log::new());
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..150 {
            if rng.u8(..4) == 0 {
                let format = FORMATS[rng.usize(..3)];
                let bytes = format.save(&reloaded, &registry);
                assert!(bytes == format.save(&unbroken, &registry), "seed {seed}");
                reloaded = format.load(&registry, &bytes).unwrap();
            }
            act(&mut unbroken, &mut expected, &mut rng.clone());
            act(&mut reloaded, &mut log, &mut rng);
        }
        assert_eq!(log, expected, "seed {seed}");
        assert_eq!(reloaded.time(), unbroken.time());
    }
}

#[test]
fn a_rolled_back_run_saves_to_the_same_bytes() {
    let mut scheduler = busy();
    let snapshot = scheduler.snapshot().unwrap();
    play(&mut scheduler, 9);
    scheduler.restore(&snapshot);
    for format in FORMATS {
        assert!(format.save(&scheduler, &registry()) == format.save(&busy(), &registry()));
    }
}

#[test]
fn a_save_loads_from_inside_the_games_own_file() {
    #[derive(Serialize, Deserialize)]
    struct File {
        scripts: Save,
        gold: u32,
    }
    let scripts = busy().save(&registry()).unwrap();
    let json = serde_json::to_string(&File { scripts, gold: 7 }).unwrap();
    let file: File = serde_json::from_str(&json).unwrap();
    let file: File = postcard::from_bytes(&postcard::to_allocvec(&file).unwrap()).unwrap();
    let pretty = ron::ser::to_string_pretty(&file, Default::default()).unwrap();
    let file: File = ron::from_str(&pretty).unwrap();
    let mut scheduler = Scheduler::new();
    scheduler.load(&registry(), &file.scripts).unwrap();
    assert_eq!(
        (file.gold, play(&mut scheduler, 20)),
        (7, play(&mut busy(), 20))
    );
}

#[test]
fn json_shows_the_coroutine_its_state_and_its_locals_by_name() {
    let mut scheduler = Scheduler::new();
    scheduler.start(sleeper(0.1), &mut Log::new());
    let json = serde_json::to_value(scheduler.save(&registry()).unwrap()).unwrap();
    assert_eq!(json["running"][0]["name"], "sleeper");
    assert!(json.to_string().contains(r#"{"nap":{"asleep":{"#), "{json}");

    scheduler.spawn(sleeper(0.1));
    let json = serde_json::to_value(scheduler.save(&registry()).unwrap()).unwrap();
    assert_eq!(
        json["running"][1]["state"],
        serde_json::json!({"sleeper": {"Start": {"length": 0.1}}})
    );
}

#[co::coroutine]
fn unsavable(#[world] log: &mut Log) {
    defer! { log.push("cleaned up".into()); }
    yield_!(9.0);
}

#[test]
fn a_transient_coroutine_is_left_out_as_if_cancelled() {
    let log = &mut Log::new();
    let mut scheduler = Scheduler::new();
    let transient = scheduler.start_with(SpawnOptions::new().transient(), unsavable(), log);
    scheduler.start(watcher(transient), log);
    for format in FORMATS {
        let mut loaded = format
            .load(&registry(), &format.save(&scheduler, &registry()))
            .unwrap();
        assert!(scheduler.is_running(transient) && !loaded.is_running(transient));
        assert_eq!(play(&mut loaded, 2), ["1/6 Update #1 Cancelled"]);
    }
}

#[test]
fn an_unregistered_coroutine_is_named() {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(unsavable());
    let error = scheduler.save(&registry()).unwrap_err();
    assert_eq!(error.kind, SaveErrorKind::Unregistered);
    assert!(error.to_string().contains("`unsavable`"), "{error}");
}

#[test]
#[should_panic(expected = "the name `sleeper` is registered twice")]
fn a_name_cannot_be_registered_twice() {
    let _ = Registry::new().with(sleeper).with_name("sleeper", watcher);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn echo<T: ToString>(#[world] log: &mut Log, value: T) {
    yield_!();
    log.push(value.to_string());
}

#[test]
fn instances_of_a_generic_function_are_told_apart() {
    let registry = Registry::new()
        .with(echo::<u8>)
        .with_name("echo text", echo::<String>);
    let mut scheduler = Scheduler::new();
    scheduler.spawn(echo(String::from("one")));
    scheduler.spawn(echo(2_u8));
    let bytes = Format::Postcard.save(&scheduler, &registry);
    let mut loaded = Format::Postcard.load(&registry, &bytes).unwrap();
    assert_eq!(play(&mut loaded, 2), ["one", "2"]);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn failing(#[world] _: &mut Log) -> Result<(), String> {
    Err("out of mana".into())
}

#[test]
fn a_load_keeps_the_handler_and_the_owner_check_and_drops_later_remote_calls() {
    let registry = registry().with(failing);
    let mut saved = Scheduler::new();
    saved.spawn(failing());
    saved.spawn_with(SpawnOptions::new().owner(Owner::new(1)), sleeper(0.0));

    let (sender, faults) = mpsc::channel();
    let mut scheduler = Scheduler::new();
    scheduler.on_fault(move |fault| sender.send(fault.to_string()).unwrap());
    scheduler.set_owner_check(|_, _| false);
    scheduler.start(unsavable(), &mut Log::new());
    scheduler.remote().spawn(echo(String::from("remote")));
    scheduler
        .load(&registry, &saved.save(&registry).unwrap())
        .unwrap();
    assert!(play(&mut scheduler, 3).is_empty());
    assert!(faults.try_recv().unwrap().contains("out of mana"));
}

#[co::coroutine(name = Dive)]
#[derive(Serialize, Deserialize)]
fn dive(#[world] log: &mut Log, depth: u32) {
    if depth == 0 {
        yield_!(0.1);
    } else {
        let deeper: Box<Dive> = Box::new(dive(depth - 1));
        yield_!(deeper);
    }
    log.push(depth.to_string());
}

#[test]
fn the_deepest_nesting_that_saves_loads_on_a_small_stack() {
    let test = || {
        let registry = Registry::new().with(dive);
        let diving = |depth| {
            let mut scheduler = Scheduler::new();
            scheduler.start(dive(depth), &mut Log::new());
            scheduler
        };
        for format in FORMATS {
            let mut loaded = format
                .load(&registry, &format.save(&diving(127), &registry))
                .unwrap();
            assert_eq!(play(&mut loaded, 1).len(), 128);
        }
        let error = diving(128).save(&registry).unwrap_err().to_string();
        assert!(
            error.contains("`dive`") && error.contains("too deep"),
            "{error}"
        );
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread.spawn(test).unwrap().join().unwrap();
}

#[test]
fn what_is_public_crosses_threads() {
    fn shared<T: Send + Sync + 'static>(_: T) {}
    let error = Format::Json.load(&registry(), b"").unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert!(boxed.to_string().contains("damaged"));
    shared((registry(), busy().save(&registry())));
}
