//! An app with steady clocks, and a log for scripts to write to.

use std::cell::RefCell;
pub use std::time::Duration;

pub use bevy_app::prelude::*;
pub use bevy_ecs::prelude::*;
pub use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
pub use coroutine_bevy::prelude::*;

pub const BELL: Signal = Signal::named("bell");
pub const NOTHING: [&str; 0] = [];

#[derive(Resource, Default)]
pub struct Log(pub Vec<String>);

pub fn log(world: &mut World, line: impl ToString) {
    world.resource_mut::<Log>().0.push(line.to_string());
}

/// Frames and fixed steps both take 100 ms. Bevy's first frame, which takes no time, is over.
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, CoroutinePlugin))
        .init_resource::<Log>()
        .insert_resource(Time::<Fixed>::from_hz(10.0))
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_secs(10)));
    app.set_frame_millis(100);
    app.update();
    app
}

pub trait Harness {
    fn set_frame_millis(&mut self, millis: u64);
    /// Runs a frame, and takes the log.
    fn frame(&mut self) -> Vec<String>;
    /// Runs frames until something is logged, and counts them.
    fn frames_until_logged(&mut self) -> usize;
    fn entity(&mut self) -> Entity;
    fn scheduler<R>(&mut self, work: impl FnOnce(&mut Scheduler<World>) -> R) -> R;
    fn snapshot(&mut self) -> Snapshot<World>;
    fn restore(&mut self, snapshot: &Snapshot<World>);
    fn running(&mut self) -> usize;
    fn observers(&mut self) -> usize;
}

impl Harness for App {
    fn set_frame_millis(&mut self, millis: u64) {
        let frame = Duration::from_millis(millis);
        self.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    }

    fn frame(&mut self) -> Vec<String> {
        self.update();
        std::mem::take(&mut self.world_mut().resource_mut::<Log>().0)
    }

    fn frames_until_logged(&mut self) -> usize {
        let frames = (1..100).find(|_| !self.frame().is_empty());
        frames.expect("nothing was logged")
    }

    fn entity(&mut self) -> Entity {
        self.world_mut().spawn_empty().id()
    }

    fn scheduler<R>(&mut self, work: impl FnOnce(&mut Scheduler<World>) -> R) -> R {
        with_scheduler(self.world_mut(), |scheduler, _| work(scheduler)).unwrap()
    }

    fn snapshot(&mut self) -> Snapshot<World> {
        self.scheduler(|scheduler| scheduler.snapshot().unwrap())
    }

    fn restore(&mut self, snapshot: &Snapshot<World>) {
        self.scheduler(|scheduler| scheduler.restore(snapshot));
    }

    fn running(&mut self) -> usize {
        self.scheduler(|scheduler| scheduler.running_count())
    }

    fn observers(&mut self) -> usize {
        let world = self.world_mut();
        world.query::<&Observer>().iter(world).count()
    }
}

thread_local! {
    static ERRORS: RefCell<Vec<BevyError>> = const { RefCell::new(Vec::new()) };
}

/// Exclusive systems run on the thread of `App::update`, so each test sees its own errors.
pub fn record_errors(app: &mut App) {
    app.set_error_handler(|error, _| ERRORS.with_borrow_mut(|errors| errors.push(error)));
}

pub fn take_errors() -> Vec<BevyError> {
    ERRORS.take()
}

#[co::coroutine]
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn say(#[world] world: &mut World, line: &'static str) {
    log(world, line);
}

#[co::coroutine]
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn say_after(#[world] world: &mut World, wait: Wait, line: &'static str) {
    yield_!(wait);
    log(world, line);
}

/// Logs its name every tick, and when it is cancelled.
#[co::coroutine]
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn ticker(#[world] world: &mut World, name: &'static str) {
    defer! { log(world, format!("{name} ends")); }
    loop {
        log(world, name);
        yield_!();
    }
}

/// Never wakes, and logs when it is cancelled.
#[co::coroutine]
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn sleeper(#[world] world: &mut World, name: &'static str) {
    defer! { log(world, format!("{name} ends")); }
    yield_!(f32::INFINITY);
}

/// Acts in its second frame.
#[co::coroutine]
pub fn next_frame(#[world] world: &mut World, act: impl FnOnce(&mut World)) {
    yield_!();
    act(world);
}

pub fn at(point: ResumePoint) -> SpawnOptions {
    SpawnOptions::new().at(point)
}

pub fn owned_by(entity: Entity) -> SpawnOptions {
    SpawnOptions::new().owner(Owner::from_entity(entity))
}

/// Logs "over" when the instruction is.
#[co::coroutine]
#[derive(Clone)]
pub fn wait_for<I: Instruction<World> + Clone>(#[world] world: &mut World, instruction: I) {
    yield_!(instruction);
    log(world, "over");
}

/// As a game does between levels. Observers are entities too.
pub fn despawn_everything(world: &mut World) {
    let mut all = world.query_filtered::<Entity, Without<bevy_ecs::resource::IsResource>>();
    for entity in Vec::from_iter(all.iter(world)) {
        _ = world.try_despawn(entity);
    }
}
