//! Whole schedulers. A scene has one log, and a save in each version of the format.

use std::time::Duration;

use coroutine_core::prelude::*;

use super::script::{Script, World};
use super::waits::{BELL, Countdown, nap};
use super::{FORMATS, Golden, assert_same_lines, ended, loops, names, third, waits};
use crate::formats::Format;

/// The versions of the format that have been recorded.
const VERSIONS: [u64; 3] = [1, 2, 3];

/// The scene that only format 3 can hold.
const THIRD: &str = "scenes/third";

const FRAME: Duration = Duration::from_millis(100);
const STEP: Duration = Duration::from_millis(35);

const SLOW: Owner = Owner::new(1);
const FROZEN: Owner = Owner::new(2);
const IDLE: Owner = Owner::new(u64::MAX);
const GONG: Signal = Signal::new(u64::MAX);

struct Scene {
    name: &'static str,
    scheduler: Scheduler<World>,
    registry: Registry<World>,
    /// Runs one frame, or one step where there are no frames.
    tick: fn(&mut Scheduler<World>, &mut World),
}

fn scenes() -> [Scene; 7] {
    [
        staggered("scenes/names", &names::scripts(), 5),
        staggered("scenes/loops", &loops::scripts(), 2),
        staggered("scenes/waits", &waits::scripts(), 6),
        staggered("scenes/ended", &ended::scripts(), 3),
        controlled("scenes/frames", Scheduler::new(), frame),
        controlled("scenes/steps", Scheduler::fixed_step(), step),
        Scene {
            name: THIRD,
            scheduler: third::scheduler(),
            registry: third::registry(),
            tick: frame,
        },
    ]
}

fn frame(scheduler: &mut Scheduler<World>, world: &mut World) {
    world.tick = scheduler.frame() + 1;
    if world.tick.is_multiple_of(4) {
        scheduler.notify(BELL);
    }
    scheduler.run_frame(FRAME, world);
}

fn step(scheduler: &mut Scheduler<World>, world: &mut World) {
    world.tick = scheduler.step() + 1;
    scheduler.run_step(FRAME, world);
}

/// Spawns each script in each of some frames, so that one save catches it in that many states.
fn staggered(name: &'static str, scripts: &[Script], frames: usize) -> Scene {
    let mut scheduler = Scheduler::new();
    scheduler.set_fixed_step(STEP);
    for _ in 0..frames {
        scripts
            .iter()
            .for_each(|script| (script.spawn)(&mut scheduler));
        frame(&mut scheduler, &mut World::default());
    }
    scripts
        .iter()
        .for_each(|script| (script.spawn)(&mut scheduler));
    let register = |registry, script: &Script| (script.register)(registry);
    let registry = scripts.iter().fold(Registry::new(), register);
    Scene {
        name,
        scheduler,
        registry,
        tick: frame,
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn waiter(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, label: String, wait: Wait) {
    defer! { world.note_at(cx, (&label, cx.owner().map(Owner::id), cx.delta())); }
    yield_!(wait);
    world.note("on time");
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn watcher(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, other: TaskHandle) {
    let ended = yield_!(other);
    world.note_at(cx, (ended, cx.is_running(other)));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn failing() -> Result<(), String> {
    yield_!();
    Err("as planned".into())
}

/// Has parts that read its own clocks, and parts to clean up.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn juggler(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, other: TaskHandle) {
    defer! { world.note_at(cx, "juggled"); }
    let mut beat = every(0.25);
    let all = yield_!(join((
        nap(5),
        Countdown(6),
        &mut beat,
        other,
        GONG,
        tween!(0.5, |t| world.note(t))
    )));
    let beats = yield_!(&mut beat);
    world.note_at(cx, (all, beats));
}

/// Undoes the pauses through handles from the save, and spawns into its free rows.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn director(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, known: Vec<TaskHandle>) {
    yield_!(ticks(4));
    let options = SpawnOptions::new().owner(IDLE);
    let fresh: Vec<_> = (0..6)
        .map(|n| cx.spawn_with(options, waiter(format!("fresh {n}"), seconds(0.4))))
        .collect();
    let running: Vec<_> = known.iter().map(|&handle| cx.is_running(handle)).collect();
    let distinct = fresh.iter().all(|handle| !known.contains(handle));
    world.note((
        running,
        distinct,
        cx.time().elapsed,
        cx.time().unscaled_elapsed,
        cx.time().step_elapsed,
    ));
    known.iter().for_each(|&handle| cx.unpause(handle));
    cx.unpause_owner(FROZEN);
    cx.set_owner_time_scale(SLOW, 1.5);
    world.note(("gong", cx.notify(GONG)));
    yield_!(ticks(8));
    let cancelled = known.iter().filter(|&&handle| cx.cancel(handle)).count();
    world.note(("cancelled", cancelled));
}

/// All that a game can do to its coroutines from outside, with the effects still pending.
fn controlled(
    name: &'static str,
    mut scheduler: Scheduler<World>,
    tick: fn(&mut Scheduler<World>, &mut World),
) -> Scene {
    let (s, world) = (&mut scheduler, &mut World::default());
    s.set_fixed_step(STEP);
    s.set_max_steps_per_frame(2);
    s.on_fault(|_| {});
    let plain = SpawnOptions::new();
    let wait = |s: &mut Scheduler<World>, options, label: &str, wait| {
        s.spawn_with(options, waiter(label.into(), wait))
    };

    let completed = wait(s, plain, "completed", next_tick());
    let doomed = wait(s, plain.owner(SLOW), "doomed", seconds(9.0));
    let failed = s.spawn(failing());
    let transient = wait(s, plain.transient(), "transient", seconds(0.5));
    let slow = wait(s, plain.owner(SLOW), "slow", seconds(0.6));
    let endless = wait(s, plain, "endless", seconds(f32::INFINITY));
    wait(
        s,
        plain.owner(SLOW),
        "slow but unscaled",
        unscaled_seconds(0.6),
    );
    wait(s, plain.owner(FROZEN), "frozen", ticks(4));
    wait(s, plain, "gong", GONG.at(ResumePoint::FixedStep));
    let rung = Signal::new(3);
    wait(s, plain, "rung", rung.at(ResumePoint::FixedStep));
    let unpaused = wait(s, plain, "unpaused", seconds(0.6));
    let mut paused = vec![
        wait(s, plain, "paused", seconds(0.4)),
        wait(
            s,
            plain,
            "rung while paused",
            rung.at(ResumePoint::FixedStep),
        ),
        wait(s, plain.owner(FROZEN), "paused twice", next_tick()),
    ];
    paused.extend([completed, failed].map(|other| s.spawn(watcher(other))));
    for other in [doomed, transient, slow] {
        s.spawn(watcher(other));
    }
    s.spawn_with(plain.owner(SLOW), juggler(slow));
    s.spawn_with(plain.owner(FROZEN), juggler(doomed));
    let doomed_juggler = s.spawn(juggler(endless));
    let known = [completed, doomed, failed, transient, slow, endless];
    s.spawn(director([&known[..], &paused].concat()));

    tick(s, world);
    paused.iter().for_each(|&handle| s.pause(handle));
    s.pause(unpaused);
    s.pause_owner(FROZEN);
    s.set_owner_time_scale(SLOW, 0.5);
    s.set_owner_time_scale(IDLE, 2.0);
    tick(s, world);
    s.unpause(unpaused);
    s.set_time_scale(0.9);
    s.spawn(watcher(completed));
    // These leave their rows free, in another order than they took them in.
    let brief = [(); 8].map(|()| wait(s, plain, "brief", ticks(9)));
    tick(s, world);
    for index in [2, 7, 0, 5, 1, 6, 3, 4] {
        s.cancel(brief[index]);
    }
    s.start(waiter("started".into(), ticks(2)), world);
    s.notify(rung);
    let unstarted = wait(s, plain, "unstarted", next_tick());
    for handle in [doomed_juggler, unstarted, doomed] {
        s.cancel(handle);
    }
    wait(s, plain.at(ResumePoint::FixedStep), "spawned", next_tick());
    let [first, second] = [(); 2].map(|()| s.spawn(juggler(slow)));
    s.pause(first);
    s.cancel(second);

    let registry = Registry::new().with(waiter).with(watcher).with(juggler);
    let registry = registry.with(failing).with_name("the director", director);
    Scene {
        name,
        scheduler,
        registry,
        tick,
    }
}

impl Scene {
    fn file(&self, version: u64, format: Format) -> Golden {
        Golden::new(&format!("{}.v{version}", self.name), format)
    }

    fn play(&self, scheduler: &mut Scheduler<World>) -> Vec<String> {
        let mut world = World::default();
        for _ in 0..20 {
            (self.tick)(scheduler, &mut world);
        }
        world.note(("still running", scheduler.running_count()));
        world.log
    }

    fn assert_goes_on(&self, format: Format, bytes: &[u8]) {
        let what = format!("{} from {format:?}", self.name);
        let loaded = format.load(&self.registry, bytes);
        let log = self.play(&mut loaded.unwrap_or_else(|error| panic!("{what}: {error}")));
        assert_same_lines(&log, &Golden::log(self.name).lines(), &what);
    }
}

#[test]
fn each_golden_save_goes_on_as_it_did() {
    for scene in &scenes() {
        for version in VERSIONS
            .into_iter()
            .filter(|&it| it >= 3 || scene.name != THIRD)
        {
            for format in FORMATS {
                scene.assert_goes_on(format, &scene.file(version, format).bytes());
            }
        }
    }
}

#[test]
fn a_save_of_today_goes_on_as_the_golden_ones_do() {
    for scene in &scenes() {
        for format in FORMATS {
            scene.assert_goes_on(format, &format.save(&scene.scheduler, &scene.registry));
        }
    }
}

#[test]
#[ignore = "writes the files that are missing"]
fn write_golden_files() {
    for scene in scenes() {
        let json = Format::Json.save(&scene.scheduler, &scene.registry);
        let document: serde_json::Value = serde_json::from_slice(&json).unwrap();
        let version = document["version"].as_u64().unwrap();
        for format in FORMATS {
            let bytes = format.save(&scene.scheduler, &scene.registry);
            scene.file(version, format).write_if_missing(bytes);
        }
        // Like a save, a snapshot leaves out the transients. Unlike it, it is not under test.
        let mut copy = Scheduler::new();
        copy.restore(&scene.scheduler.snapshot().unwrap());
        let log = scene.play(&mut copy);
        Golden::log(scene.name).write_if_missing(log.join("\n") + "\n");
    }
}
