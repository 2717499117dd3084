//! How the model runs a script: a tree of activities, whose leaves are entries in the list of waits.

use std::mem;

use coroutine_core::{Ended, ResumePoint};

use super::clocks::{Beat, Clocks, YEAR, scaled};
use super::{Model, Rarity, Until, Wait};
use crate::scene::{Action, At, Await, Chore, Flag, Line, Promise, Script, Timer};
use crate::world::{Context, Event, Outcome, Progress, What};

pub struct Panicked;

const NEXT_TICK: Until = Until::Timer(Timer::Ticks(1, None));

/// The outcome, if the activity has ended.
type Turn = Result<Option<Outcome>, Panicked>;

pub enum Activity {
    New(Await),
    /// The same, but the scheduler's interpreter makes this yield in a nested coroutine.
    Wrapped(Await),
    /// Ends with its wait.
    Asleep(u64),
    /// Has a turn whenever its wait of one tick is due.
    Polled(u64, Poll),
    /// With its output, if it was ready when it was yielded.
    Future(u64, Promise, Option<u32>),
    Script(Box<Frame>),
    Join(Vec<Activity>),
    Race(Vec<Activity>),
    Ended(Outcome),
}

impl Activity {
    fn line(awaited: Await) -> Self {
        match &awaited {
            Await::Timer(_) | Await::Beat => Self::New(awaited),
            Await::Join(parts) | Await::Race(parts) if matches!(parts[..], [Await::Beat, _]) => {
                Self::New(awaited)
            }
            _ => Self::Wrapped(awaited),
        }
    }

    fn parts(parts: Vec<Await>) -> Vec<Self> {
        let is_bare = Await::bare_parts(&parts).is_some();
        let part = |part| match part {
            Await::Beat => Self::New(part),
            Await::Race(last) if is_bare => Self::Race(last.into_iter().map(Self::New).collect()),
            _ => Self::Wrapped(part),
        };
        parts.into_iter().map(part).collect()
    }

    /// In argument order. One that has not begun has none.
    pub fn first_wait(&self) -> Option<u64> {
        match self {
            Self::New(_) | Self::Wrapped(_) | Self::Ended(_) => None,
            Self::Asleep(wait) | Self::Polled(wait, _) | Self::Future(wait, ..) => Some(*wait),
            Self::Script(frame) => frame.awaited.as_ref()?.first_wait(),
            Self::Join(parts) | Self::Race(parts) => parts.iter().find_map(Self::first_wait),
        }
    }

    pub fn holds_future(&self) -> bool {
        match self {
            Self::Future(..) => true,
            Self::Script(frame) => frame.awaited.iter().any(Self::holds_future),
            Self::Join(parts) | Self::Race(parts) => parts.iter().any(Self::holds_future),
            _ => false,
        }
    }
}

pub enum Poll {
    Flag(Flag),
    Tween(Timer, Clocks),
    Chore(Chore),
}

/// A script under way.
pub struct Frame {
    script: usize,
    /// Lines begun, over all rounds.
    lines: usize,
    /// Set by the first wait on it.
    beat: Option<Beat>,
    awaited: Option<Activity>,
    /// Whether its `defer!` block has yet to run.
    owes_exit: bool,
}

/// Where an activity stands.
#[derive(Default)]
struct Scope<'a> {
    within: Within,
    /// The enclosing script, and its beat.
    script: Option<(&'a Script, &'a mut Option<Beat>)>,
}

/// What is around an activity, at any depth.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
enum Within {
    #[default]
    Nothing,
    Join,
    Race,
}

impl Model {
    /// Gives the current task its turn.
    pub(super) fn proceed(&mut self, root: &mut Activity) -> Turn {
        self.step(root, &mut Scope::default())
    }

    fn step(&mut self, activity: &mut Activity, scope: &mut Scope) -> Turn {
        if let Activity::Wrapped(_) = activity
            && self.clean_up_others()
        {
            self.meet(Rarity::Interlude, true);
            self.meet(
                Rarity::InterludeInCombinator,
                scope.within != Within::Nothing,
            );
        }
        if let Activity::New(awaited) | Activity::Wrapped(awaited) = activity {
            // The parts of a combinator keep the place of its yield.
            self.needs_place |= scope.within == Within::Nothing;
            *activity = self.begin(awaited.clone(), scope)?;
        }
        let outcome = match activity {
            Activity::New(_) | Activity::Wrapped(_) => unreachable!("it has just begun"),
            Activity::Asleep(wait) => self
                .take_if_due(*wait)
                .map(|wait| self.outcome(wait, scope)),
            Activity::Polled(wait, poll) => match self.take_if_due(*wait) {
                Some(Wait { point, .. }) => {
                    let is_ready = self.poll(poll)?;
                    if !is_ready {
                        *wait = self.wait(Some(point), NEXT_TICK);
                    }
                    is_ready.then_some(Outcome::Done)
                }
                None => None,
            },
            Activity::Future(wait, promise, output) => self.take_if_due(*wait).and_then(|due| {
                let output = output.or_else(|| self.world.post.poll(promise));
                if output.is_none() {
                    self.meet(Rarity::FutureWokenInVain, true);
                    *wait = self.wait(Some(due.point), pending(*promise));
                }
                output.map(Outcome::Received)
            }),
            Activity::Script(frame) => self.run_script(frame, scope.within)?,
            Activity::Join(parts) => self.join(parts, scope)?,
            Activity::Race(parts) => self.race(parts, scope)?,
            Activity::Ended(outcome) => Some(outcome.clone()),
        };
        if let Some(outcome) = &outcome {
            *activity = Activity::Ended(outcome.clone());
        }
        Ok(outcome)
    }

    fn begin(&mut self, awaited: Await, scope: &mut Scope) -> Result<Activity, Panicked> {
        let now = self.tasks[self.current].clocks;
        Ok(match awaited {
            Await::Timer(timer) => self.sleep(timer.at(), Until::Timer(timer)),
            Await::Beat => {
                let (script, beat) = scope.script.as_mut().expect("a beat has a script");
                let (period, at) = (script.beat.0.timer(), script.beat.1);
                let beat = *beat.get_or_insert(Beat {
                    period,
                    origin: now,
                    reported: 0,
                });
                self.sleep(at.or(period.at()), Until::Beat(beat))
            }
            Await::Signal(signal, at) => self.sleep(at, Until::Signal(signal)),
            Await::Task(target, at) => match self.world.find(target, self.current) {
                id if self.tasks[id].running => self.sleep(at, Until::End(id)),
                _ => self.sleep(at, Until::Woken(0, Outcome::Ended(Ended::Unknown))),
            },
            Await::Flag(flag, at) => self.polled(at, Poll::Flag(flag)),
            Await::Tween(length, at) => {
                self.polled(at.or(length.timer().at()), Poll::Tween(length.timer(), now))
            }
            // O6, K7.
            Await::Future(mut promise, at) => {
                let (mut until, mut output) = (Until::DrainAfter(self.drains), None);
                self.meet(Rarity::FutureInRace, scope.within == Within::Race);
                if scope.within != Within::Race {
                    output = self.world.post.poll(&mut promise);
                    if output.is_none() {
                        until = pending(promise);
                    }
                }
                Activity::Future(self.wait(at, until), promise, output)
            }
            Await::Instruction(chore, at) => {
                self.perform(What::ChoreStarted, chore.on_start)?;
                self.polled(at, Poll::Chore(chore))
            }
            // T2: the extra levels of nesting make no difference.
            Await::Script(script, _) => {
                self.note(What::Enter(script));
                Activity::Script(Box::new(Frame {
                    script,
                    lines: 0,
                    beat: None,
                    awaited: None,
                    owes_exit: true,
                }))
            }
            Await::Join(parts) => Activity::Join(Activity::parts(parts)),
            Await::Race(parts) => Activity::Race(Activity::parts(parts)),
            Await::Timeout(limit, work) => {
                self.meet(
                    Rarity::TimeoutInTicks,
                    matches!(limit.timer(), Timer::Ticks(..)),
                );
                let limit = Await::Timer(limit.timer());
                Activity::Race(vec![Activity::Wrapped(*work), Activity::New(limit)])
            }
        })
    }

    fn run_script(&mut self, frame: &mut Frame, within: Within) -> Turn {
        let scripts = self.world.scripts.clone();
        let script = &scripts[frame.script];
        let outcome = loop {
            if let Some(awaited) = &mut frame.awaited {
                let mut scope = Scope {
                    within,
                    script: Some((script, &mut frame.beat)),
                };
                let Some(outcome) = self.step(awaited, &mut scope)? else {
                    return Ok(None);
                };
                frame.awaited = None;
                self.note(What::Resumed(outcome));
            }
            if frame.lines == script.lines.len() * script.rounds as usize {
                break Outcome::Done;
            }
            match &script.lines[frame.lines % script.lines.len()] {
                Line::Do(action) => self.act_inside(*action)?,
                Line::Yield(awaited) => frame.awaited = Some(Activity::line(awaited.clone())),
                Line::Fail => break Outcome::ReturnedErr,
            }
            frame.lines += 1;
        };
        frame.owes_exit = false;
        self.clean(What::Exit(frame.script), script.on_exit)?;
        Ok(Some(outcome))
    }

    /// O4.
    fn step_part(&mut self, part: &mut Activity, scope: &mut Scope, of: Within) -> Turn {
        let outer = scope.within;
        scope.within = outer.max(of);
        let turn = self.step(part, scope);
        scope.within = outer;
        turn
    }

    fn join(&mut self, parts: &mut [Activity], scope: &mut Scope) -> Turn {
        let mut outcomes = Vec::new();
        for part in parts.iter_mut() {
            outcomes.extend(self.step_part(part, scope, Within::Join)?);
        }
        let has_ended = outcomes.len() == parts.len();
        self.meet(Rarity::WideJoin, has_ended && parts.len() > 32);
        Ok(has_ended.then_some(Outcome::All(outcomes)))
    }

    /// C4.
    fn race(&mut self, parts: &mut Vec<Activity>, scope: &mut Scope) -> Turn {
        for index in 0..parts.len() {
            if let Some(outcome) = self.step_part(&mut parts[index], scope, Within::Race)? {
                self.meet(Rarity::WideRace, parts.len() > 64);
                // Unspecified: no loser is still waiting when the first cleans up.
                parts.iter().for_each(|part| self.forget_waits(part));
                self.abandon(Activity::Race(mem::take(parts)))?;
                return Ok(Some(Outcome::won(index, outcome)));
            }
        }
        Ok(None)
    }

    fn forget_waits(&mut self, activity: &Activity) {
        match activity {
            Activity::New(_) | Activity::Wrapped(_) | Activity::Ended(_) => {}
            Activity::Asleep(id) | Activity::Polled(id, _) | Activity::Future(id, ..) => {
                self.waits.retain(|wait| wait.id != *id);
            }
            Activity::Script(frame) => frame.awaited.iter().for_each(|a| self.forget_waits(a)),
            Activity::Join(parts) | Activity::Race(parts) => {
                parts.iter().for_each(|part| self.forget_waits(part));
            }
        }
    }

    /// Cleans up: innermost first, and parts in argument order. A panic in one piece spares the rest.
    pub(super) fn abandon(&mut self, activity: Activity) -> Result<(), Panicked> {
        match activity {
            Activity::Polled(_, Poll::Chore(chore)) => {
                self.clean(What::ChoreCancelled, chore.on_cancel)
            }
            Activity::New(_)
            | Activity::Wrapped(_)
            | Activity::Asleep(_)
            | Activity::Polled(..)
            | Activity::Future(..)
            | Activity::Ended(_) => Ok(()),
            Activity::Script(frame) => {
                let inner = frame.awaited.map_or(Ok(()), |inner| self.abandon(inner));
                if frame.owes_exit {
                    let on_exit = self.world.scripts[frame.script].on_exit;
                    self.clean(What::Exit(frame.script), on_exit)?;
                }
                inner
            }
            Activity::Join(parts) | Activity::Race(parts) => {
                let results: Vec<_> = parts.into_iter().map(|part| self.abandon(part)).collect();
                results.into_iter().collect()
            }
        }
    }

    fn clean(&mut self, what: What, action: Action) -> Result<(), Panicked> {
        self.cleaning = true;
        let result = self.perform(what, action);
        self.cleaning = false;
        result
    }

    /// Returns whether it is ready.
    fn poll(&mut self, poll: &mut Poll) -> Result<bool, Panicked> {
        Ok(match poll {
            Poll::Flag(flag) => {
                self.note(What::Tested(flag.index));
                let standing = self.tasks[self.current].standing;
                self.world.holds(*flag, standing.fast_forwarding)
            }
            Poll::Tween(length, start) => {
                self.meet(Rarity::UnscaledTween, matches!(length, Timer::Unscaled(..)));
                let passed = self.passed(self.current, start, self.point);
                self.note(What::Tweened(Progress(passed.share_of(*length))));
                passed.covers(1, *length)
            }
            Poll::Chore(chore) => {
                self.perform(What::ChorePolled, chore.on_poll)?;
                chore.polls -= 1;
                chore.polls == 0
            }
        })
    }

    fn outcome(&mut self, wait: Wait, scope: &mut Scope) -> Outcome {
        match wait.until {
            Until::Woken(_, outcome) => outcome,
            Until::Beat(beat) => {
                self.meet(
                    Rarity::BeatOfTicks,
                    matches!(beat.period, Timer::Ticks(2.., _)),
                );
                self.meet(
                    Rarity::UnscaledBeat,
                    matches!(beat.period, Timer::Unscaled(..)),
                );
                let reported = beat.fallen(&self.passed(wait.task, &beat.origin, wait.point));
                let (_, kept) = scope.script.as_mut().expect("a beat has a script");
                **kept = Some(Beat { reported, ..beat });
                Outcome::Beats(u32::try_from(reported - beat.reported).unwrap_or(u32::MAX))
            }
            _ => Outcome::Done,
        }
    }

    fn wait(&mut self, at: At, until: Until) -> u64 {
        self.add_wait(self.current, at, until)
    }

    fn sleep(&mut self, at: At, until: Until) -> Activity {
        Activity::Asleep(self.wait(at, until))
    }

    fn polled(&mut self, at: At, poll: Poll) -> Activity {
        Activity::Polled(self.wait(at, NEXT_TICK), poll)
    }

    fn take_if_due(&mut self, id: u64) -> Option<Wait> {
        let is_it = |wait: &Wait| wait.id == id && self.is_due(wait);
        let index = self.waits.iter().position(is_it)?;
        Some(self.waits.remove(index))
    }

    fn perform(&mut self, what: What, action: Action) -> Result<(), Panicked> {
        self.note(what);
        self.act_inside(action)
    }

    fn act_inside(&mut self, action: Action) -> Result<(), Panicked> {
        if let Action::Panic = action {
            return Err(Panicked);
        }
        self.act(action);
        Ok(())
    }

    fn note(&mut self, what: What) {
        let delta = match self.point {
            ResumePoint::FixedStep => self.step_delta,
            _ => self.frame_delta,
        };
        let (standing, clocks) = (
            self.tasks[self.current].standing,
            self.tasks[self.current].clocks,
        );
        let context = Context {
            task: self.world.name(self.current),
            owner: self.tasks[self.current].owner,
            running: self.tasks[self.current].running,
            point: self.point,
            frame: self.clocks.frames.ticks,
            step: self.clocks.steps.ticks,
            delta: if standing.skipping {
                self.setup.fixed_step
            } else {
                scaled(delta, standing.scale).min(YEAR)
            },
            elapsed: self
                .world
                .lap(self.current, self.point, clocks.at(self.point).scaled),
            fast_forwarding: standing.fast_forwarding,
            polls: self.world.post.polls(),
        };
        self.world.log.push(Event::Inside(context, what));
    }
}

/// What a future that is not ready waits for.
fn pending(promise: Promise) -> Until {
    match promise {
        Promise::ReadyAfter(_) => Until::WakeUpQueued,
        Promise::Receive(channel) => Until::Message(channel),
    }
}
