//! A view of what is running. It is built only when asked for.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display};
use core::time::Duration;

use super::Scheduler;
use crate::base::clock::{NEVER, Unit};
use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::point::ResumePoint;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::image::{Image, TaskImage, Transients};
use crate::script::inspector::{Inspector, StackFrame};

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
    /// What an engine's plugin [calls](crate::engine::set_owner_names) that owner.
    pub owner_name: Option<String>,
    /// The coroutine whose [child](crate::Cx::spawn_child) it is.
    pub parent: Option<TaskHandle>,
    /// How many ancestors it has. Its line is indented by that.
    pub depth: usize,
    /// Where its first wait comes back.
    pub point: ResumePoint,
    /// Whether it is paused, by its handle, an ancestor's, its owner or `pause_all`.
    pub paused: bool,
    /// Whether it or an ancestor is being [skipped](crate::Control::set_fast_forward).
    pub fast_forwarding: bool,
    /// What it waits for: one wait, or one for each unfinished part of a combinator.
    pub waits: Vec<WaitInfo>,
    /// The coroutine and those nested in it, each before its children.
    pub stack: Vec<StackFrame>,
    /// The owners that its waits [depend on](crate::Inspector::awaits).
    pub awaited: Vec<Owner>,
    /// What an engine's plugin [says](crate::engine::set_remarks) of it, such as why it stands still.
    pub remarks: Vec<String>,
}

/// One wait of a [`TaskInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitInfo {
    /// What is still to come.
    pub until: WaitingFor,
    /// Where it comes back.
    pub point: ResumePoint,
    /// The yield that made it, as it was written. A coroutine written by hand may not say.
    pub source: Option<&'static str>,
}

/// What a wait still needs. Times are on the coroutine's own clock, less the tolerance for rounding.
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

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Describes each running coroutine, in spawn order, but with children straight after their parent.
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
        let image = self.cx.kernel().image(Transients::Keep);
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for (index, task) in image.running.iter().enumerate().rev() {
            children.entry(task.parent).or_default().push(index);
        }
        let mut open = Vec::from([(0, children.remove(&None).unwrap_or_default())]);
        core::iter::from_fn(move || {
            while open.last()?.1.is_empty() {
                open.pop();
            }
            let (depth, siblings) = open.last_mut()?;
            let (depth, task) = (*depth, &image.running[siblings.pop()?]);
            open.extend(
                children
                    .remove(&Some(task.handle))
                    .map(|own| (depth + 1, own)),
            );
            self.task_info(&image, task, depth)
        })
    }

    fn task_info(&self, image: &Image, task: &TaskImage, depth: usize) -> Option<TaskInfo> {
        let (kernel, waits) = (self.cx.kernel(), image.waits_of(task));
        let (id, mut inspector) = (kernel.find(task.handle)?, Inspector::default());
        let machine = self.pools[task.machine.pool].machine(task.machine.slot)?;
        machine.inspect(&mut inspector);
        let awaited = core::mem::take(&mut inspector.awaited);
        let (stack, mut sources) = inspector.finish();
        // A coroutine written by hand may describe other parts than those that it waits for.
        if sources.len() != waits.len() {
            sources = alloc::vec![None; waits.len()];
        }
        let wait_info = |(wait, source): (&Awaited, _)| WaitInfo {
            until: self.waiting_for(wait),
            point: wait.point,
            source,
        };
        let mut info = TaskInfo {
            name: machine.name(),
            handle: task.handle,
            owner: task.owner,
            owner_name: (task.owner).and_then(|owner| self.owner_names.as_ref()?(owner)),
            parent: task.parent,
            depth,
            point: waits.first()?.point,
            paused: kernel.is_paused(id),
            fast_forwarding: kernel.switches(id).fast_forward,
            waits: waits.iter().zip(sources).map(wait_info).collect(),
            stack,
            awaited,
            remarks: Vec::new(),
        };
        if let Some(remarks) = &self.remarks {
            info.remarks = remarks(self, &info);
        }
        Some(info)
    }

    fn waiting_for(&self, wait: &Awaited) -> WaitingFor {
        let left = Duration::from_nanos(wait.value);
        match wait.goal {
            Goal::Tick | Goal::Ended(_) if wait.owes_tick => WaitingFor::Ticks(1),
            Goal::Tick | Goal::Ended(_) | Goal::Drain => WaitingFor::Drain,
            Goal::Poll => WaitingFor::Poll,
            Goal::Timer(_) if wait.value == NEVER => WaitingFor::Forever,
            Goal::Timer(Unit::Ticks) => WaitingFor::Ticks(wait.value),
            Goal::Timer(Unit::Scaled) => WaitingFor::Seconds(left),
            Goal::Timer(Unit::Unscaled) => WaitingFor::UnscaledSeconds(left),
            Goal::Signal => WaitingFor::Signal(Signal::new(wait.value)),
            Goal::Task => WaitingFor::Task(self.cx.kernel().handle_with_key(wait.value)),
            Goal::Future => WaitingFor::Future,
        }
    }
}

impl Display for TaskInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:indent$}{} {}",
            "",
            self.handle,
            self.name,
            indent = 2 * self.depth.min(40)
        )?;
        if let Some(name) = &self.owner_name {
            write!(f, " of {name}")?;
        } else if let Some(owner) = self.owner {
            write!(f, " of owner {}", owner.id())?;
        }
        if self.paused {
            f.write_str(" (paused)")?;
        }
        if self.fast_forwarding {
            f.write_str(" (fast-forwarding)")?;
        }
        (self.remarks.iter()).try_for_each(|remark| write!(f, " ({remark})"))?;
        let mut runs = self
            .waits
            .chunk_by(WaitInfo::reads_like)
            .enumerate()
            .peekable();
        while let Some((nth, run)) = runs.next() {
            f.write_str(if nth == 0 { " waits for " } else { ", " })?;
            run[0].write_goal(f)?;
            if run.len() > 1 {
                write!(f, " ({} parts)", run.len())?;
            }
            // Neighbours that share a point name it once, after the last of them.
            if runs
                .peek()
                .is_none_or(|(_, next)| next[0].point != run[0].point)
            {
                write!(f, " at {:?}", run[0].point)?;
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

impl WaitInfo {
    fn reads_like(&self, other: &Self) -> bool {
        let are_signals = matches!(
            (self.until, other.until),
            (WaitingFor::Signal(_), WaitingFor::Signal(_))
        );
        (self.until == other.until || are_signals && self.source.is_some())
            && (self.point, self.source) == (other.point, other.source)
    }

    /// Where the scheduler knows only a number or nothing, the script's own words say more.
    fn write_goal(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(source) = self.source else {
            return write!(f, "{}", self.until);
        };
        let source = source.replace(['\n', '\r'], " ");
        match self.until {
            WaitingFor::Poll | WaitingFor::Future => write!(f, "`{source}`"),
            WaitingFor::Signal(_) => write!(f, "a signal in `{source}`"),
            until => write!(f, "{until}"),
        }
    }
}

impl Display for WaitInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_goal(f)?;
        write!(f, " at {:?}", self.point)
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
