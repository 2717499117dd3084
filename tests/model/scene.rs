//! A scene is plain data: scripts for coroutines to interpret, and the calls of a game loop.

use std::time::Duration;

use coroutine_core::ResumePoint;
use serde::{Deserialize, Serialize};

pub const POINTS: [ResumePoint; 4] = [
    ResumePoint::FixedStep,
    ResumePoint::Update,
    ResumePoint::LateUpdate,
    ResumePoint::EndOfFrame,
];
pub const OWNERS: usize = 4;
pub const CHANNELS: usize = 2;
pub const FLAGS: usize = 3;

#[derive(Clone, Debug)]
pub struct Scene {
    pub setup: Setup,
    /// A script nests only later ones, so that nesting ends. It may spawn any.
    pub scripts: Vec<Script>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// `Scheduler::fixed_step()`, rather than `new()`.
    pub steps_only: bool,
    pub owner_check: bool,
    pub fault_handler: bool,
    pub fixed_step: Duration,
}

/// What the game loop does next.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    RunFrame(Duration),
    RunStep(Duration),
    BeginFrame(Duration),
    BeginFrameScaled(Duration, Duration),
    BeginStep(Duration),
    /// This many frames and steps with no drain, to reach the end of long waits cheaply.
    Skip(u32, Duration),
    Drain(ResumePoint),
    SetFixedStep(Duration),
    SetMaxSteps(u32),
    Start(Launch),
    Clear,
    /// Each goes back to the present, which loses the transient coroutines and nothing else.
    /// It is refused while any other holds a future.
    RestoreInPlace,
    LoadInPlace,
    Do(Action),
    /// Must make no difference, so only one of the runs does it.
    Interrupt(Interruption),
}

#[derive(Clone, Copy, Debug)]
pub enum Interruption {
    /// Takes a snapshot, makes `count` calls from elsewhere in the scene, and restores.
    Rollback {
        from: usize,
        count: usize,
        reuse_snapshot: bool,
    },
    /// Restores a snapshot into a new scheduler.
    Transplant,
    /// Saves, and loads into a new scheduler.
    ReloadJson,
    ReloadPostcard,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub lines: Vec<Line>,
    pub rounds: u32,
    /// The period and point of the script's `every`.
    pub beat: (Length, At),
    /// Runs in a `defer!`.
    pub on_exit: Action,
}

#[derive(Clone, Debug)]
pub enum Line {
    Do(Action),
    Yield(Await),
    /// Returns an `Err`.
    Fail,
}

/// The argument of `.at(..)`, if there is one.
pub type At = Option<ResumePoint>;

/// The operand of a yield.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Await {
    Timer(Timer),
    /// The script's beat, which stands alone or as the first of a line's two parts.
    Beat,
    Flag(Flag, At),
    Tween(Length, At),
    Future(Promise, At),
    Instruction(Chore, At),
    Signal(u64, At),
    Task(Target, At),
    /// A script, under this many extra levels of nesting.
    Script(usize, u8),
    Join(Vec<Await>),
    Race(Vec<Await>),
    Timeout(Length, Box<Await>),
}

impl Await {
    /// One part of each kind that is not a coroutine, if that is what `parts` are.
    pub fn bare_parts(parts: &[Self]) -> Option<(Target, Timer, u64, Chore, Flag)> {
        let [
            Self::Task(target, None),
            Self::Timer(timer),
            Self::Signal(signal, None),
            Self::Race(ref last),
        ] = *parts
        else {
            return None;
        };
        let [Self::Instruction(chore, None), Self::Flag(flag, None)] = last[..] else {
            return None;
        };
        Some((target, timer, signal, chore, flag))
    }
}

/// A condition.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Flag {
    pub index: usize,
    /// Whether it also holds in a fast-forward, as a line of dialogue would.
    pub gives_way: bool,
}

/// A future.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Promise {
    /// Wakes itself this many times, and is then ready.
    ReadyAfter(u32),
    /// Takes a message from a channel.
    Receive(usize),
}

/// Of a tween, a beat or a timeout.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Length {
    Plain(Span),
    Of(Timer),
}

impl Length {
    pub fn timer(self) -> Timer {
        match self {
            Self::Plain(span) => Timer::Scaled(span, None),
            Self::Of(timer) => timer,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Timer {
    Ticks(u32, At),
    Scaled(Span, At),
    Unscaled(Span, At),
}

impl Timer {
    pub fn at(self) -> At {
        let (Self::Ticks(_, at) | Self::Scaled(_, at) | Self::Unscaled(_, at)) = self;
        at
    }
}

/// An instruction that is ready at its `polls`th poll, and acts in each of its hooks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Chore {
    pub polls: u32,
    pub on_start: Action,
    pub on_poll: Action,
    pub on_cancel: Action,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Span {
    Millis(u64),
    /// Sixtieths of a second, rounded through `f32`.
    Sixtieths(u32),
    Negative,
    NotANumber,
    Huge,
    Infinite,
}

impl Span {
    pub fn seconds(self) -> f64 {
        match self {
            Self::Millis(n) => n as f64 / 1000.0,
            Self::Sixtieths(n) => f64::from(n as f32 / 60.0),
            Self::Negative => -1.0,
            Self::NotANumber => f64::NAN,
            Self::Huge => 1e30,
            Self::Infinite => f64::INFINITY,
        }
    }
}

/// What takes no time, and can be done from inside a coroutine or outside.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Nothing,
    Direct(Command),
    Remote(Command),
    SetFlag(usize, bool),
    /// Puts this many messages in a channel, which may be none, and wakes all its receivers.
    Send(usize, u32),
    /// Sets the owner check's answer.
    SetAlive(u64, bool),
    /// Has the owner check panic when it is next asked.
    BreakOwnerCheck,
    /// Does nothing outside a coroutine.
    Panic,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Command<T = Target> {
    Spawn(Launch),
    /// A plain spawn, except straight from a coroutine.
    SpawnChild(usize),
    FastForward(T, bool),
    SetOwnerParent(u64, Option<u64>),
    Cancel(T),
    Pause(T),
    Unpause(T),
    CancelOwner(u64),
    RemoveOwner(u64),
    PauseOwner(u64),
    UnpauseOwner(u64),
    ScaleOwner(u64, f32),
    ScaleTime(f32),
    PauseAll(bool),
    Notify(u64),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    pub script: usize,
    pub at: At,
    pub owner: Option<u64>,
    pub unowned: bool,
    pub transient: bool,
    pub ignores_pause_all: bool,
}

impl Launch {
    pub fn plain(script: usize) -> Self {
        Self {
            script,
            ..Self::default()
        }
    }
}

/// A coroutine, which may have ended or may not exist.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Target {
    Me,
    Nth(usize),
    NthLast(usize),
}
