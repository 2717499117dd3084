//! The game that scripts act on, and its log. The model and the scheduler each get their own.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use coroutine_core::ResumePoint;

use crate::post::Post;
use crate::scene::{Action, Command, FLAGS, Flag, OWNERS, Scene, Script, Target};

/// Scripts that spawn themselves would otherwise multiply without end.
const MAX_SPAWNS: u32 = 40;

/// `H` is a handle, whose default is never running.
#[derive(Clone)]
pub struct World<H> {
    pub scripts: Arc<[Script]>,
    pub flags: [bool; FLAGS],
    alive: [bool; OWNERS],
    check_is_broken: Cell<bool>,
    /// In the order that they were first seen. The log calls a coroutine by its index here.
    pub handles: Vec<H>,
    pub post: Post,
    pub log: Vec<Event>,
    /// The last `cx.elapsed()` of each coroutine, on the frame clock and on the step clock.
    readings: BTreeMap<(usize, bool), Duration>,
    spawns: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A coroutine did something.
    Inside(Context, What),
    /// The answer of a command: a count, a boolean or a new coroutine.
    Answer(usize),
    /// The coroutine that a fault blames, its owner, and whether it panicked.
    Fault(usize, Option<u64>, bool),
    /// A call panicked for want of a handler, and blamed this coroutine.
    Unhandled(usize),
    /// A call went on with a panic of the owner check.
    CheckPanicked,
    /// An owner was not put under itself.
    Cycle,
    /// A snapshot or a save was refused.
    Refused,
    Status(Status),
}

/// What a coroutine can see through its `cx`.
#[derive(Clone, Debug, PartialEq)]
pub struct Context {
    pub task: usize,
    pub owner: Option<u64>,
    pub running: bool,
    pub point: ResumePoint,
    pub frame: u64,
    pub step: u64,
    pub delta: Duration,
    /// Since it last looked at this clock.
    pub elapsed: Duration,
    pub fast_forwarding: bool,
    /// Of all futures, so far.
    pub polls: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    Enter(usize),
    Exit(usize),
    Resumed(Outcome),
    Tested(usize),
    Tweened(Progress),
    ChoreStarted,
    ChorePolled,
    ChoreCancelled,
}

/// What a yield evaluated to.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Outcome {
    Done,
    Beats(u32),
    Ended(coroutine_core::Ended),
    ReturnedErr,
    /// The number of a message, or 0 from a future that takes none.
    Received(u32),
    All(Vec<Outcome>),
    Won(usize, Box<Outcome>),
}

impl Outcome {
    pub fn won(index: usize, outcome: Self) -> Self {
        Self::Won(index, Box::new(outcome))
    }
}

/// A tween's `t`. Only its last value is exact by contract.
#[derive(Clone, Copy, Debug)]
pub struct Progress(pub f32);

impl PartialEq for Progress {
    fn eq(&self, other: &Self) -> bool {
        (self.0 == 1.0) == (other.0 == 1.0) && (self.0 - other.0).abs() < 1e-5
    }
}

/// What the scheduler says of itself after a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub call: usize,
    pub frame: u64,
    pub step: u64,
    /// Scaled, unscaled and step time.
    pub elapsed: [Duration; 3],
    pub running_count: usize,
    /// In the order of `POINTS`.
    pub waiting_counts: [usize; 4],
    pub running: Vec<usize>,
    pub paused: Vec<usize>,
    pub owners: [OwnerState; OWNERS],
    pub polls: u32,
}

/// An owner's own settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnerState {
    pub paused: bool,
    pub scale: f32,
    pub parent: Option<u64>,
}

impl<H: Copy + Default + PartialEq> World<H> {
    pub fn new(scene: &Scene) -> Self {
        Self {
            scripts: scene.scripts.as_slice().into(),
            flags: [false; FLAGS],
            alive: [true; OWNERS],
            check_is_broken: Cell::new(false),
            handles: Vec::new(),
            post: Post::default(),
            log: Vec::new(),
            readings: BTreeMap::new(),
            spawns: 0,
        }
    }

    pub fn name(&mut self, handle: H) -> usize {
        let known = self.handles.iter().position(|&other| other == handle);
        known.unwrap_or_else(|| {
            self.handles.push(handle);
            self.handles.len() - 1
        })
    }

    /// How far a coroutine's clock has gone since it was last read.
    pub fn lap(&mut self, me: H, point: ResumePoint, now: Duration) -> Duration {
        let clock = (self.name(me), point == ResumePoint::FixedStep);
        now - self.readings.insert(clock, now).unwrap_or(now)
    }

    /// The owner check's answer, unless it panics.
    pub fn is_alive(&self, owner: u64) -> Option<bool> {
        (!self.check_is_broken.take()).then_some(self.alive[owner as usize])
    }

    pub fn holds(&self, flag: Flag, fast_forwarding: bool) -> bool {
        self.flags[flag.index] || flag.gives_way && fast_forwarding
    }

    pub fn find(&self, target: Target, me: H) -> H {
        let found = match target {
            Target::Me => Some(&me),
            Target::Nth(n) => self.handles.get(n),
            Target::NthLast(n) => self.handles.iter().nth_back(n),
        };
        found.copied().unwrap_or_default()
    }

    pub fn those(&self, test: impl Fn(H) -> bool) -> Vec<usize> {
        let names = 0..self.handles.len();
        names.filter(|&name| test(self.handles[name])).collect()
    }

    /// Does the world's share of an action, and returns the scheduler's.
    pub fn prepare(&mut self, action: Action, me: H) -> Option<Command<H>> {
        match action {
            Action::Direct(command) | Action::Remote(command) => return self.aim(command, me),
            Action::SetFlag(flag, value) => self.flags[flag] = value,
            Action::Send(channel, count) => self.post.send(channel, count),
            Action::SetAlive(owner, value) => self.alive[owner as usize] = value,
            Action::BreakOwnerCheck => self.check_is_broken.set(true),
            Action::Nothing | Action::Panic => {}
        }
        None
    }

    fn aim(&mut self, command: Command, me: H) -> Option<Command<H>> {
        if let Command::Spawn(_) | Command::SpawnChild(_) = command {
            if self.spawns == MAX_SPAWNS {
                return None;
            }
            self.spawns += 1;
        }
        Some(match command {
            Command::Spawn(launch) => Command::Spawn(launch),
            Command::SpawnChild(script) => Command::SpawnChild(script),
            Command::FastForward(target, on) => Command::FastForward(self.find(target, me), on),
            Command::SetOwnerParent(owner, parent) => Command::SetOwnerParent(owner, parent),
            Command::Cancel(target) => Command::Cancel(self.find(target, me)),
            Command::Pause(target) => Command::Pause(self.find(target, me)),
            Command::Unpause(target) => Command::Unpause(self.find(target, me)),
            Command::CancelOwner(owner) => Command::CancelOwner(owner),
            Command::RemoveOwner(owner) => Command::RemoveOwner(owner),
            Command::PauseOwner(owner) => Command::PauseOwner(owner),
            Command::UnpauseOwner(owner) => Command::UnpauseOwner(owner),
            Command::ScaleOwner(owner, scale) => Command::ScaleOwner(owner, scale),
            Command::ScaleTime(scale) => Command::ScaleTime(scale),
            Command::PauseAll(on) => Command::PauseAll(on),
            Command::Notify(signal) => Command::Notify(signal),
        })
    }
}
