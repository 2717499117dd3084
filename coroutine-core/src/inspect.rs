//! A view of what is running. It is built only when asked for.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Display};
use core::time::Duration;

use crate::duration::NEVER;
use crate::state::State;
use crate::state::leaf::Until;
use crate::state::queue::Awaited;
use crate::state::task::Task;
use crate::time::Unit;
use crate::{Owner, ResumePoint, Scheduler, Signal, TaskHandle};

/// One running coroutine, from [`Scheduler::tasks`]. `Display` gives one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// The name of the coroutine that was spawned.
    pub name: &'static str,
    /// Its handle.
    pub handle: TaskHandle,
    /// Its owner.
    pub owner: Option<Owner>,
    /// Where its first wait comes back.
    pub point: ResumePoint,
    /// Whether it is paused, by its handle or by its owner.
    pub paused: bool,
    /// What it waits for: one wait, or one for each unfinished part of a combinator.
    pub waits: Vec<WaitInfo>,
    /// The coroutine and those nested in it, each before its children.
    pub stack: Vec<StackFrame>,
}

/// One wait of a [`TaskInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitInfo {
    /// What is still to come.
    pub until: WaitingFor,
    /// Where it comes back.
    pub point: ResumePoint,
}

/// What a wait still needs. Times are on the coroutine's own clock, less the forgiven rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitingFor {
    /// Nothing but the next drain of its point.
    Drain,
    /// This many more ticks.
    Ticks(u64),
    /// This much more scaled time.
    Seconds(Duration),
    /// This much more real time.
    UnscaledSeconds(Duration),
    /// A time that never comes.
    Forever,
    /// A condition, an instruction or a tween, which is polled once a tick.
    Poll,
    /// A signal.
    Signal(Signal),
    /// The end of another coroutine.
    Task(TaskHandle),
    /// A future's waker.
    Future,
}

/// One coroutine in the stack of a [`TaskInfo`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// The coroutine's name.
    pub name: &'static str,
    /// How many coroutines it is nested in. The parts of a combinator have the same depth.
    pub depth: usize,
    /// The name of the state that it stands at. One written by hand may not say.
    pub state: Option<&'static str>,
    /// The source file of that state.
    pub file: Option<&'static str>,
    /// Its line there.
    pub line: Option<u32>,
    /// The names and values of what it holds, if it derives `Debug`.
    pub locals: Vec<(&'static str, String)>,
}

/// Collects the stack of one coroutine, outermost first, for [`Coroutine::inspect`].
///
/// [`Coroutine::inspect`]: crate::Coroutine::inspect
#[derive(Debug, Default)]
pub struct Inspector {
    frames: Vec<StackFrame>,
    depth: usize,
}

impl Inspector {
    /// Starts the frame of the coroutine `name`, nested in the one before.
    pub fn frame(&mut self, name: &'static str) {
        self.frames.push(StackFrame {
            name,
            depth: self.depth,
            state: None,
            file: None,
            line: None,
            locals: Vec::new(),
        });
        self.depth += 1;
    }

    /// Says where the latest frame stands.
    pub fn state(&mut self, name: &'static str, file: &'static str, line: u32) {
        if let Some(frame) = self.frames.last_mut() {
            (frame.state, frame.file, frame.line) = (Some(name), Some(file), Some(line));
        }
    }

    /// Adds a local to the latest frame.
    pub fn local(&mut self, name: &'static str, value: &dyn Debug) {
        if let Some(frame) = self.frames.last_mut() {
            frame.locals.push((name, format!("{value:?}")));
        }
    }

    /// Describes one of several children that run side by side.
    pub fn branch(&mut self, describe: impl FnOnce(&mut Self)) {
        let depth = self.depth;
        describe(self);
        self.depth = depth;
    }

    /// The frames so far, for looking into a machine that is driven by hand.
    pub fn frames(&self) -> &[StackFrame] {
        &self.frames
    }
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Describes each running coroutine, in spawn order.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    ///
    /// #[co::coroutine]
    /// fn nap() {
    ///     yield_!(2.0);
    /// }
    ///
    /// let mut scheduler = Scheduler::new();
    /// scheduler.start(nap(), &mut ());
    /// let lines: Vec<_> = scheduler.tasks().map(|task| task.to_string()).collect();
    /// assert!(lines[0].starts_with("#1 nap waits for 2.00 s at Update"));
    /// ```
    pub fn tasks(&self) -> impl Iterator<Item = TaskInfo> {
        let state = &self.cx.state;
        state.live_rows().into_iter().map(move |row| {
            let task = &state.tasks[row];
            let pool = &self.pools[usize::from(task.pool)];
            let mut inspector = Inspector::default();
            pool.describe(task.slot, &mut inspector);
            let (_, waits) = state.awaited(row);
            TaskInfo {
                name: pool.name(task.slot),
                handle: state.handle(row),
                owner: state.owner_of(row),
                point: waits.first().map_or(state.time.home, |wait| wait.point),
                paused: task.is(Task::FROZEN),
                waits: waits.iter().map(|wait| wait_info(wait, state)).collect(),
                stack: inspector.frames,
            }
        })
    }
}

fn wait_info(wait: &Awaited, state: &State) -> WaitInfo {
    let left = Duration::from_nanos(wait.value);
    let until = match wait.until {
        Until::Tick | Until::Ended(_) if wait.owes_tick => WaitingFor::Ticks(1),
        Until::Tick | Until::Ended(_) | Until::Drain => WaitingFor::Drain,
        Until::Poll => WaitingFor::Poll,
        Until::Timer(_) if wait.value == NEVER => WaitingFor::Forever,
        Until::Timer(Unit::Ticks) => WaitingFor::Ticks(wait.value),
        Until::Timer(Unit::Scaled) => WaitingFor::Seconds(left),
        Until::Timer(Unit::Unscaled) => WaitingFor::UnscaledSeconds(left),
        Until::Signal => WaitingFor::Signal(Signal::new(wait.value)),
        Until::Task => WaitingFor::Task(state.handle(wait.value as u32)),
        Until::Future => WaitingFor::Future,
    };
    let point = wait.point;
    WaitInfo { until, point }
}

impl Display for TaskInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.handle, self.name)?;
        if let Some(owner) = self.owner {
            write!(f, " of owner {}", owner.id())?;
        }
        if self.paused {
            f.write_str(" (paused)")?;
        }
        for (nth, wait) in self.waits.iter().enumerate() {
            f.write_str(if nth == 0 { " waits for " } else { ", " })?;
            // Neighbours that share a point name it once, after the last of them.
            match self.waits.get(nth + 1) {
                Some(next) if next.point == wait.point => write!(f, "{}", wait.until)?,
                _ => write!(f, "{wait}")?,
            }
        }
        let mut depth = None;
        for frame in &self.stack {
            let separator = match depth.replace(frame.depth) {
                None => ": ",
                Some(before) if before < frame.depth => " > ",
                Some(_) => " | ",
            };
            write!(f, "{separator}{frame}")?;
        }
        Ok(())
    }
}

impl Display for WaitInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {:?}", self.until, self.point)
    }
}

impl Display for WaitingFor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drain => f.write_str("the next drain"),
            Self::Ticks(1) => f.write_str("the next tick"),
            Self::Ticks(count) => write!(f, "{count} ticks"),
            Self::Seconds(left) => write!(f, "{:.2} s", left.as_secs_f64()),
            Self::UnscaledSeconds(left) => write!(f, "{:.2} s unscaled", left.as_secs_f64()),
            Self::Forever => f.write_str("ever"),
            Self::Poll => f.write_str("a poll"),
            Self::Signal(signal) => write!(f, "signal {:#x}", signal.id()),
            Self::Task(handle) => write!(f, "the end of {handle}"),
            Self::Future => f.write_str("a future"),
        }
    }
}

impl Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if let (Some(state), Some(file), Some(line)) = (self.state, self.file, self.line) {
            write!(f, " in {state} ({file}:{line})")?;
        }
        for (nth, (name, value)) in self.locals.iter().enumerate() {
            let separator = if nth == 0 { " { " } else { ", " };
            write!(f, "{separator}{name}: {}", value.replace(['\n', '\r'], " "))?;
        }
        f.write_str(if self.locals.is_empty() { "" } else { " }" })
    }
}
