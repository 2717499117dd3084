//! The rules of the scheduler, written for the eye: one list of waits, scanned for every question.
//!
//! It shares no code with the scheduler. Where the rules leave a choice, a comment says "Unspecified"
//! and the model makes the choice that the scheduler makes, so that a change of it is noticed.

mod clocks;
mod control;
mod family;
mod script;

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use coroutine_core::{Ended, ResumePoint};

use self::clocks::{Beat, Clocks, Passed, capped, scaled};
use self::family::Standing;
use self::script::{Activity, Panicked};
use crate::scene::{Call, Command, OWNERS, POINTS, Scene, Setup, Timer};
use crate::world::{Event, Outcome, OwnerState, Status, World};

/// The log that a scene must give, and what it came to on the way.
pub fn run(scene: &Scene) -> (Vec<Event>, BTreeSet<Rarity>) {
    let mut model = Model::new(scene);
    for (index, &call) in scene.calls.iter().enumerate() {
        model.call(call);
        model.report(index);
    }
    (model.world.log, model.met)
}

macro_rules! rarities {
    ($($kind:ident,)*) => {
        /// What scenes must come to, though no log shows it plainly.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rarity { $($kind,)* }

        impl Rarity {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];
        }
    };
}

rarities! {
    ChildOfCancelledParent,
    GrandchildCancelled,
    ParentEndsFirst,
    TransientChild,
    PausedByAncestor,
    PausedByOwnersAncestor,
    ScalesMultiply,
    DescendantOwnerCancelled,
    RemoteCycle,
    ChildSkips,
    SwitchedOffInExtraFrame,
    AllExtraFramesUsed,
    BeatOfTicks,
    UnscaledBeat,
    UnscaledTween,
    TimeoutInTicks,
    FutureInRace,
    FutureWokenInVain,
    WideJoin,
    WideRace,
    RunsUnderPauseAll,
    PauseAllInDrain,
    CallsOutliveRestore,
    TickTooLong,
    PanicWithCleanUpPending,
    SecondPanic,
    Interlude,
    InterludeInCombinator,
    HeirOfRemovedOwner,
    HeirOfDeadOwner,
    HeirAtAnotherPoint,
}

/// An index of `Model::tasks`, never used twice.
type Id = usize;

/// The first of the tasks, which never runs: the default handle.
const NOBODY: Id = 0;

#[derive(Default)]
struct Task {
    running: bool,
    owner: Option<u64>,
    parent: Option<Id>,
    transient: bool,
    ignores_pause_all: bool,
    paused: bool,
    fast_forward: bool,
    standing: Standing,
    /// The drain in which its pause ended (O2).
    unpaused_in: u64,
    /// Its rank in a drain (O1).
    place: u64,
    clocks: Clocks,
    activity: Option<Activity>,
    /// Once it is cancelled, the point that it was running at or first waiting for.
    last_point: Option<ResumePoint>,
    /// Whether its owner has been removed since it was spawned.
    disowned: bool,
}

const NEW_OWNER: OwnerState = OwnerState {
    paused: false,
    scale: 1.0,
    parent: None,
};

struct Wait {
    id: u64,
    task: Id,
    point: ResumePoint,
    /// The task's clocks when it was made, or last polled.
    since: Clocks,
    until: Until,
}

#[derive(Clone)]
enum Until {
    /// A spawn, made in this drain.
    FirstRun(u64),
    Timer(Timer),
    Beat(Beat),
    Signal(u64),
    End(Id),
    /// A signal or an ending came, in this drain.
    Woken(u64, Outcome),
    /// A future sleeps on this channel.
    Message(usize),
    /// A future has been woken, which the next drain will learn (O6).
    WakeUpQueued,
    /// A future has its turn in any drain after this one.
    DrainAfter(u64),
}

struct Model {
    setup: Setup,
    world: World<Id>,
    tasks: Vec<Task>,
    waits: Vec<Wait>,
    owners: [OwnerState; OWNERS],
    /// Cancelled, and not yet cleaned up.
    cancelled: VecDeque<Id>,
    remote_calls: Vec<Command<Id>>,
    faults: Vec<(Id, bool)>,
    check_has_panicked: bool,
    /// Whether the running code is a `defer!` block or the `cancel` of an instruction.
    cleaning: bool,
    /// What such code has spawned with its own owner in this turn.
    heirs: Vec<Id>,
    /// The task whose turn goes on after the clean-ups that are under way.
    interrupted: Id,
    met: BTreeSet<Rarity>,

    clocks: Clocks,
    /// The same, but for the ticks that began under `pause_all`.
    pausable_clocks: Clocks,
    frame_delta: Duration,
    step_delta: Duration,
    time_scale: f32,
    all_paused: bool,
    max_steps: u32,
    unstepped: Duration,

    /// How many drains have begun. What is spawned or woken runs once this has grown (O2).
    drains: u64,
    /// Numbers waits and places.
    counter: u64,
    point: ResumePoint,
    current: Id,
    /// Whose family is being given extra frames.
    skip_root: Option<Id>,
    /// Whether the current task has made a wait outside any combinator in this turn.
    needs_place: bool,
}

impl Model {
    fn new(scene: &Scene) -> Self {
        Self {
            setup: scene.setup,
            world: World::new(scene),
            tasks: vec![Task::default()],
            waits: Vec::new(),
            owners: [NEW_OWNER; OWNERS],
            cancelled: VecDeque::new(),
            remote_calls: Vec::new(),
            faults: Vec::new(),
            check_has_panicked: false,
            cleaning: false,
            heirs: Vec::new(),
            interrupted: NOBODY,
            met: BTreeSet::new(),
            clocks: Clocks::default(),
            pausable_clocks: Clocks::default(),
            frame_delta: Duration::ZERO,
            step_delta: Duration::ZERO,
            time_scale: 1.0,
            all_paused: false,
            max_steps: 8,
            unstepped: Duration::ZERO,
            drains: 0,
            counter: 0,
            point: ResumePoint::Update,
            current: NOBODY,
            skip_root: None,
            needs_place: false,
        }
    }

    fn home(&self) -> ResumePoint {
        if self.setup.steps_only {
            ResumePoint::FixedStep
        } else {
            ResumePoint::Update
        }
    }

    fn call(&mut self, call: Call) {
        self.point = self.home();
        match call {
            Call::RunFrame(real) => self.run_frame(real),
            Call::RunStep(step) => self.run_step(step),
            Call::BeginFrame(real) => self.begin_frame(real, scaled(real, self.time_scale)),
            Call::BeginFrameScaled(real, scaled) => self.begin_frame(real, scaled),
            Call::BeginStep(step) => self.begin_step(step),
            Call::Skip(count, delta) => {
                for _ in 0..count {
                    self.begin_frame(delta, scaled(delta, self.time_scale));
                    self.begin_step(delta);
                }
            }
            Call::Drain(point) => self.drain(point),
            Call::SetFixedStep(step) => self.setup.fixed_step = step,
            Call::SetMaxSteps(steps) => self.max_steps = steps,
            Call::Start(launch) => self.start(launch),
            Call::Clear => self.clear(),
            Call::RestoreInPlace | Call::LoadInPlace => self.lose_transients(),
            Call::Do(action) => self.act(action),
            Call::Interrupt(_) => {}
        }
    }

    /// Logs the faults of a call (F1), and the counts after it.
    fn report(&mut self, call: usize) {
        for (id, panicked) in mem::take(&mut self.faults) {
            let (name, owner) = (self.world.name(id), self.tasks[id].owner);
            if !self.setup.fault_handler {
                self.world.log.push(Event::Unhandled(name));
                // Only one panic can leave a call.
                self.check_has_panicked = false;
                break;
            }
            self.world.log.push(Event::Fault(name, owner, panicked));
        }
        if mem::take(&mut self.check_has_panicked) {
            self.world.log.push(Event::CheckPanicked);
        }
        let Clocks { frames, steps } = self.clocks;
        let waiting_at = |point| {
            let waits_there = |id| self.waits.iter().any(|w| w.task == id && w.point == point);
            self.running()
                .into_iter()
                .filter(|&id| waits_there(id))
                .count()
        };
        let status = Status {
            call,
            frame: frames.ticks,
            step: steps.ticks,
            elapsed: [frames.scaled, frames.unscaled, steps.scaled],
            running_count: self.running().len(),
            waiting_counts: POINTS.map(waiting_at),
            running: self.world.those(|id| self.tasks[id].running),
            paused: self
                .world
                .those(|id| self.tasks[id].running && self.is_paused(id)),
            owners: self.owners,
            polls: self.world.post.polls(),
        };
        self.world.log.push(Event::Status(status));
    }

    // Time.

    fn run_frame(&mut self, real: Duration) {
        self.begin_frame(real, scaled(real, self.time_scale));
        let step = self.setup.fixed_step;
        let time = (self.unstepped + self.frame_delta).as_nanos();
        self.unstepped = Duration::from_nanos((time % step.as_nanos()) as u64);
        for _ in 0..(time / step.as_nanos()).min(self.max_steps.into()) {
            self.run_step(step);
        }
        self.drain(ResumePoint::Update);
        self.drain(ResumePoint::LateUpdate);
        self.drain(ResumePoint::EndOfFrame);
    }

    fn run_step(&mut self, step: Duration) {
        self.begin_step(step);
        self.drain(ResumePoint::FixedStep);
    }

    fn begin_frame(&mut self, real: Duration, scaled: Duration) {
        let so_far = self.clocks.frames;
        let (real, scaled) = (capped(real, so_far.unscaled), capped(scaled, so_far.scaled));
        self.frame_delta = scaled;
        self.advance(|clocks, scale| clocks.frames.tick(real, scaled, scale));
    }

    fn begin_step(&mut self, step: Duration) {
        let step = capped(step, self.clocks.steps.scaled);
        self.step_delta = step;
        self.advance(|clocks, scale| clocks.steps.tick(step, step, scale));
    }

    /// T6.
    fn advance(&mut self, tick: impl Fn(&mut Clocks, f32) -> bool) {
        tick(&mut self.clocks, 1.0);
        if !self.all_paused {
            tick(&mut self.pausable_clocks, 1.0);
        }
        for task in self.tasks.iter_mut().filter(|task| !task.standing.paused) {
            if tick(&mut task.clocks, task.standing.scale) {
                (task.clocks.frames.carry, task.clocks.steps.carry) = (0, 0);
                self.met.extend(task.running.then_some(Rarity::TickTooLong));
            }
        }
    }

    fn passed(&self, id: Id, start: &Clocks, point: ResumePoint) -> Passed {
        Passed::between(start, &self.tasks[id].clocks, point, self.home())
    }

    // Drains.

    fn drain(&mut self, point: ResumePoint) {
        self.point = self.home();
        // O6. Unspecified: these come before the clean-ups that are pending.
        for command in mem::take(&mut self.remote_calls) {
            self.obey(command);
        }
        for wait in &mut self.waits {
            if let Until::WakeUpQueued = wait.until {
                wait.until = Until::DrainAfter(0);
            }
        }
        self.take_turns(point, |_| true);
        if point == self.home() {
            self.fast_forward();
        }
    }

    fn take_turns(&mut self, point: ResumePoint, takes_part: impl Fn(&Task) -> bool) {
        self.point = point;
        self.drains += 1;
        self.clean_up();

        let mut order = self.running();
        order.sort_by_key(|&id| self.tasks[id].place);
        for id in order {
            let task = &self.tasks[id];
            let may_run = task.running && !self.is_paused(id) && task.unpaused_in < self.drains;
            if may_run
                && takes_part(task)
                && self.waits.iter().any(|w| w.task == id && self.is_due(w))
            {
                self.take_turn(id);
            }
        }
    }

    fn is_due(&self, wait: &Wait) -> bool {
        if wait.point != self.point {
            return false;
        }
        let since = |start| self.passed(wait.task, start, wait.point);
        let has_ended = match &wait.until {
            Until::FirstRun(drain) | Until::DrainAfter(drain) => return *drain < self.drains,
            Until::Timer(timer) => since(&wait.since).covers(1, *timer),
            Until::Beat(beat) => beat.fallen(&since(&beat.origin)) > beat.reported,
            Until::Signal(_) | Until::End(_) | Until::Message(_) | Until::WakeUpQueued => false,
            Until::Woken(drain, _) => *drain < self.drains,
        };
        // T1. Unspecified: a tick that began during a pause does not count, even for a signal.
        has_ended && since(&wait.since).ticks >= 1
    }

    fn take_turn(&mut self, id: Id) {
        let owner = self.tasks[id].owner;
        match owner {
            // C5.
            Some(owner) if self.has_gone(owner) => {
                self.obey(Command::RemoveOwner(owner));
            }
            _ => self.resume(id),
        }
        self.clean_up();
    }

    /// Asks the owner check. A panic of its own costs no script anything.
    fn has_gone(&mut self, owner: u64) -> bool {
        if !self.setup.owner_check {
            return false;
        }
        let answer = self.world.is_alive(owner);
        self.check_has_panicked |= answer.is_none();
        answer == Some(false)
    }

    fn resume(&mut self, id: Id) {
        self.waits
            .retain(|wait| wait.task != id || !matches!(wait.until, Until::FirstRun(_)));
        let mut activity = self.tasks[id].activity.take().expect("it is running");
        (self.current, self.needs_place) = (id, false);
        let result = self.proceed(&mut activity);
        if result.is_err() {
            // A panic is a cancellation at the place of the panic, and the only fault.
            self.waits.retain(|wait| wait.task != id);
            let logged = self.world.log.len();
            let second = self.abandon(mem::replace(&mut activity, Activity::Ended(Outcome::Done)));
            self.meet(
                Rarity::PanicWithCleanUpPending,
                self.world.log.len() > logged + 1,
            );
            self.meet(Rarity::SecondPanic, second.is_err());
        }
        self.current = NOBODY;
        match result {
            Ok(None) => {
                self.tasks[id].activity = Some(activity);
                // Unspecified: a combinator ranks after what its parts spawned as they began.
                if self.needs_place {
                    self.tasks[id].place = self.next_number();
                }
            }
            Ok(Some(Outcome::ReturnedErr)) => self.fail(id, false),
            Ok(Some(_)) => self.end(id, Ended::Completed),
            Err(Panicked) => self.fail(id, true),
        }
    }

    /// C2.
    fn clean_up(&mut self) {
        self.settle_heirs();
        while let Some(&id) = self.cancelled.front().filter(|&&id| id != self.interrupted) {
            self.cancelled.pop_front();
            if let Some(activity) = self.tasks[id].activity.take() {
                self.current = id;
                if self.abandon(activity).is_err() {
                    self.fail(id, true);
                }
                self.current = NOBODY;
                self.settle_heirs();
            }
        }
    }

    /// Those that have been cancelled clean up before a yield starts anything. Unspecified: the
    /// running task keeps its place among them if it is one, and so holds up the later ones.
    fn clean_up_others(&mut self) -> bool {
        let has_work = self.cancelled.front().is_some_and(|&id| id != self.current);
        if has_work {
            self.interrupted = self.current;
            self.clean_up();
            self.current = mem::replace(&mut self.interrupted, NOBODY);
        }
        has_work
    }

    /// What clean-up spawns has no owner if its script's has gone. Unspecified: the check is asked
    /// when the script suspends or ends, and about the latest first.
    fn settle_heirs(&mut self) {
        while let Some(heir) = self.heirs.pop() {
            if let Some(owner) = self.tasks[heir].owner.filter(|_| self.tasks[heir].running)
                && self.has_gone(owner)
            {
                self.meet(Rarity::HeirOfDeadOwner, true);
                self.tasks[heir].owner = None;
                self.update_standings();
            }
        }
    }

    // Look-ups.

    /// In spawn order.
    fn running(&self) -> Vec<Id> {
        let ids = 0..self.tasks.len();
        ids.filter(|&id| self.tasks[id].running).collect()
    }

    fn is_paused(&self, id: Id) -> bool {
        self.tasks[id].standing.paused
    }

    fn meet(&mut self, rarity: Rarity, is_so: bool) {
        self.met.extend(is_so.then_some(rarity));
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn add_wait(&mut self, task: Id, at: Option<ResumePoint>, until: Until) -> u64 {
        let id = self.next_number();
        self.waits.push(Wait {
            id,
            task,
            point: at.unwrap_or(self.point),
            since: self.tasks[task].clocks,
            until,
        });
        id
    }
}
