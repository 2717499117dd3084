//! A scheduler whose world is a log, and the scripts that many tests need.

use std::fmt::Display;
use std::time::Duration;

use coroutine_core::prelude::*;

pub const FRAME: Duration = Duration::from_millis(100);
pub const BELL: Signal = Signal::named("bell");
pub const HERO: Owner = Owner::new(1);
pub const OWNED: SpawnOptions = SpawnOptions::new().owner(HERO);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log(pub Vec<String>);

impl Log {
    /// Notes `what` with the frame that it happened in.
    pub fn note(&mut self, cx: &Cx<Self>, what: impl Display) {
        self.0.push(format!("{what}@{}", cx.frame()));
    }
}

pub struct Scene {
    pub scheduler: Scheduler<Log>,
    pub log: Log,
}

impl Scene {
    /// One fixed step a frame.
    pub fn new() -> Self {
        let mut scheduler = Scheduler::new();
        scheduler.set_fixed_step(FRAME);
        let log = Log::default();
        Self { scheduler, log }
    }

    pub fn start(
        &mut self,
        script: impl Coroutine<Log, Output = ()> + Send + 'static,
    ) -> TaskHandle {
        self.start_with(SpawnOptions::new(), script)
    }

    pub fn start_with(
        &mut self,
        options: SpawnOptions,
        script: impl Coroutine<Log, Output = ()> + Send + 'static,
    ) -> TaskHandle {
        self.scheduler.start_with(options, script, &mut self.log)
    }

    pub fn drain(&mut self, point: ResumePoint) -> String {
        self.scheduler.drain(point, &mut self.log);
        self.take()
    }

    /// Runs that many frames, and returns all that was logged since the last look.
    pub fn run(&mut self, frames: u32) -> String {
        for _ in 0..frames {
            self.scheduler.run_frame(FRAME, &mut self.log);
        }
        self.take()
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.log.0).join(" ")
    }
}

#[co::coroutine]
#[derive(Clone, Debug)]
pub fn after(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, wait: Wait, name: &'static str) {
    yield_!(wait);
    log.note(cx, name);
}

#[co::coroutine]
#[derive(Clone)]
pub fn ticker(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, name: &'static str) {
    loop {
        yield_!();
        log.note(cx, name);
    }
}

/// Logs `~name` when it is left, by whatever route.
#[co::coroutine]
#[derive(Clone)]
pub fn guarded(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, wait: Wait, name: &'static str) {
    defer! { log.note(cx, format_args!("~{name}")); }
    yield_!(wait);
    log.note(cx, name);
}

/// Calls `act` after `wait`.
#[co::coroutine]
pub fn then(#[cx] cx: &mut Cx<Log>, wait: Wait, act: impl FnOnce(&mut Cx<Log>) + Send + 'static) {
    yield_!(wait);
    act(cx);
}

#[co::coroutine]
#[derive(Clone)]
pub fn watch(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, handle: TaskHandle) {
    let ended = yield_!(handle);
    log.note(cx, format_args!("{ended:?}"));
}

pub fn bell() -> Wait {
    BELL.at(ResumePoint::Update)
}
