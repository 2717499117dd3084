//! The general form of a wait.
//!
//! A leaf is one thing that a coroutine waits for at one point. A combinator has several, chained
//! in argument order. Lines and wheels hold the commonest waits more cheaply, and behave exactly
//! as the leaf would.

use super::storage::{self, Linked, NONE};
use super::task::{Place, Task};
use super::wheel::Timer;
use super::{LEAF, State, mover, wheel_of};
use crate::duration::NEVER;
use crate::time::{Clock, Unit};
use crate::{Ended, ResumePoint};

/// What a leaf still waits for. All but `Drain` also wait until their tick is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Until {
    /// Nothing else: a next-tick wait, an expired timer, or a signal that has come.
    Tick,
    /// The same, for a condition. Only the inspector tells them apart.
    Poll,
    /// The same, with the news for a wait on a handle.
    Ended(Ended),
    /// Nothing at all: a spawn, or a future that has been woken.
    Drain,
    /// `Leaf::value` is the deadline, on the coroutine's own clock.
    Timer(Unit),
    /// `Leaf::value` is that of the [`Key`].
    Signal,
    Task,
    Future,
}

/// What a list of waiters waits for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Signal(u64),
    /// The row of a live coroutine.
    Task(u32),
    Future(u64),
}

/// Where the scheduler will find a leaf.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Filed {
    /// Its clock stands still or its coroutine is paused, so nothing needs to find it.
    Nowhere,
    /// At `position` in its point's wheel.
    Wheel,
    /// In the list of its [`Key`], between `previous` and `position`.
    List,
    /// At `position` in its point's ready list.
    Ready,
    /// It is over as of the drain under way.
    Due,
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) value: u64,
    /// The coroutine's place in the order, the same in all its leaves.
    pub(crate) order: u64,
    /// The low bits of the coroutine's own tick in which the wait was made.
    pub(crate) made: u32,
    pub(crate) row: u32,
    /// The coroutine's next leaf.
    pub(crate) sibling: u32,
    pub(crate) previous: u32,
    pub(crate) position: u32,
    pub(crate) until: Until,
    pub(crate) point: ResumePoint,
    pub(crate) filed: Filed,
}

impl Linked for Leaf {
    fn link(&mut self) -> &mut u32 {
        &mut self.sibling
    }
}

impl Leaf {
    fn key(&self) -> Option<Key> {
        match self.until {
            Until::Signal => Some(Key::Signal(self.value)),
            Until::Task => Some(Key::Task(self.value as u32)),
            Until::Future => Some(Key::Future(self.value)),
            _ => None,
        }
    }
}

impl State {
    /// The leaves of one coroutine, from its first.
    pub(crate) fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        let some = |leaf| (leaf != NONE).then_some(leaf);
        core::iter::successors(some(first), move |&leaf| some(self.leaves[leaf].sibling))
    }

    /// The low bits of the tick of `point`, as the coroutine in `row` counts.
    #[inline]
    pub(super) fn own_tick(&self, row: u32, point: ResumePoint) -> u32 {
        self.own_reading(row, Clock::of(point, Unit::Ticks)) as u32
    }

    /// Whether the tick in which the leaf was made is still going on, and holds it back.
    pub(super) fn owes_tick(&self, leaf: &Leaf) -> bool {
        !matches!(leaf.until, Until::Drain | Until::Future)
            && leaf.made == self.own_tick(leaf.row, leaf.point)
    }

    /// Makes and files a leaf that is in no chain yet. For a timer, `value` is what is left.
    pub(super) fn add_leaf(
        &mut self,
        row: u32,
        point: ResumePoint,
        (until, mut value): (Until, u64),
        owes_tick: bool,
    ) -> u32 {
        match until {
            Until::Timer(unit) => {
                value = value.saturating_add(self.own_reading(row, Clock::of(point, unit)));
            }
            Until::Task => self.tasks[value as u32].set(Task::WATCHED, true),
            _ => {}
        }
        let leaf = Leaf {
            value,
            order: 0,
            made: self.own_tick(row, point).wrapping_sub((!owes_tick).into()),
            row,
            sibling: NONE,
            previous: NONE,
            position: NONE,
            until,
            point,
            filed: Filed::Nowhere,
        };
        let index = self.leaves.insert(leaf, self.load());
        self.file(index);
        index
    }

    pub(super) fn remove_leaf(&mut self, index: u32) {
        self.unfile(index);
        self.leaves.remove(index);
    }

    /// Files a leaf that is filed nowhere.
    pub(super) fn file(&mut self, index: u32) {
        let (leaf, load) = (self.leaves[index], self.load());
        if let Some(key) = leaf.key() {
            let next = core::mem::replace(self.waiters.get_or(key, NONE), index);
            if next != NONE {
                self.leaves[next].previous = index;
            }
            let leaf = &mut self.leaves[index];
            (leaf.filed, leaf.previous, leaf.position) = (Filed::List, NONE, next);
            return;
        }
        if let Until::Timer(unit) = leaf.until {
            if leaf.value > self.own_reading(leaf.row, Clock::of(leaf.point, unit)) {
                return self.file_timer(index, unit);
            }
            self.leaves[index].until = Until::Tick;
        }
        if !self.tasks[leaf.row].is(Task::FROZEN) {
            let position = storage::push(&mut self.ready[leaf.point as usize], index, load);
            let leaf = &mut self.leaves[index];
            (leaf.filed, leaf.position) = (Filed::Ready, position);
        }
    }

    fn file_timer(&mut self, index: u32, unit: Unit) {
        let leaf = self.leaves[index];
        let clock = Clock::of(leaf.point, unit);
        let deadline = match self.own_clocks(leaf.row) {
            _ if leaf.value == NEVER => None,
            Some(own) => own.when(clock, leaf.value),
            None => Some(leaf.value),
        };
        let Some(deadline) = deadline else { return };
        self.leaves[index].filed = Filed::Wheel;
        let timer = Timer {
            deadline,
            order: 0,
            id: LEAF | index,
        };
        let (now, load) = (self.time.read(clock), self.load());
        let moved = mover(&mut self.tasks, &mut self.leaves);
        self.wheels[usize::from(wheel_of(leaf.point, unit))].insert(timer, now, load, moved);
    }

    fn unfile(&mut self, index: u32) {
        let leaf = self.leaves[index];
        self.leaves[index].filed = Filed::Nowhere;
        match (leaf.filed, leaf.until, leaf.key()) {
            (Filed::Wheel, Until::Timer(unit), _) => {
                let moved = mover(&mut self.tasks, &mut self.leaves);
                self.wheels[usize::from(wheel_of(leaf.point, unit))].remove(leaf.position, moved);
            }
            (Filed::List, _, Some(key)) => {
                let next = leaf.position;
                if next != NONE {
                    self.leaves[next].previous = leaf.previous;
                }
                match (leaf.previous, next) {
                    (NONE, NONE) => _ = self.waiters.map.remove(&key),
                    (NONE, _) => *self.waiters.get_or(key, NONE) = next,
                    (previous, _) => self.leaves[previous].position = next,
                }
            }
            (Filed::Ready, ..) => {
                let ready = &mut self.ready[leaf.point as usize];
                ready.swap_remove(leaf.position as usize);
                if let Some(&filler) = ready.get(leaf.position as usize) {
                    self.leaves[filler].position = leaf.position;
                }
            }
            _ => {}
        }
    }

    /// Turns the waits for `key` into `news`, and counts the live coroutines among the waiters.
    pub(crate) fn wake(&mut self, key: Key, news: Until) -> usize {
        let Some(first) = self.waiters.map.remove(&key) else {
            return 0;
        };
        let (mut index, mut count) = (first, 0);
        while index != NONE {
            let task = &mut self.tasks[self.leaves[index].row];
            count += usize::from(task.is(Task::LIVE) && !task.is(Task::COUNTED));
            task.set(Task::COUNTED, true);
            index = self.leaves[index].position;
        }
        index = first;
        while index != NONE {
            let leaf = &mut self.leaves[index];
            let next = leaf.position;
            (leaf.until, leaf.filed) = (news, Filed::Nowhere);
            self.tasks[leaf.row].set(Task::COUNTED, false);
            self.file(index);
            index = next;
        }
        count
    }

    /// Files a coroutine's leaves anew, after its scale or also its pause has changed.
    pub(super) fn refile_leaves(&mut self, row: u32, pause_changed: bool) {
        let running = row == self.running_row();
        let refile = |state: &mut Self, index: u32| {
            let leaf = &state.leaves[index];
            let affected = match leaf.filed {
                Filed::List => false,
                // A turn that has begun is finished.
                Filed::Due if running => false,
                _ => pause_changed || leaf.until == Until::Timer(Unit::Scaled),
            };
            if affected {
                state.unfile(index);
                state.file(index);
            }
        };
        if running {
            for nth in 0..self.turn.before.len() + self.turn.armed.len() {
                let (before, armed) = (&self.turn.before, &self.turn.armed);
                let index = *before
                    .get(nth)
                    .unwrap_or_else(|| &armed[nth - before.len()]);
                if index != NONE {
                    refile(self, index);
                }
            }
        } else if self.tasks[row].place() == Place::Leaves {
            let mut index = self.tasks[row].position;
            while index != NONE {
                refile(self, index);
                index = self.leaves[index].sibling;
            }
        }
    }
}
