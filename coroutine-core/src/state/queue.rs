//! Putting a coroutine's wait in the queue that suits it, and taking it out again.

use alloc::vec::Vec;

use super::leaf::{Leaf, Until};
use super::line::{self, Run};
use super::storage::NONE;
use super::task::{Place, Task};
use super::wheel::Timer;
use super::{State, mover, wheel_kind, wheel_of};
use crate::duration::NEVER;
use crate::time::{Clock, Unit};
use crate::wait::WaitKind;
use crate::{Ended, ResumePoint, TaskHandle, Wait};

/// One wait in its canonical form, which is the same whichever queue holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Awaited {
    pub(crate) point: ResumePoint,
    pub(crate) until: Until,
    /// For a timer, what is left on the coroutine's own clock: `NEVER`, two ticks or more, or a
    /// nanosecond or more. A signal's id, a live coroutine's row, or a future's token. Else zero.
    pub(crate) value: u64,
    /// Whether it must see a new tick of `point` first. False wherever that makes no difference.
    pub(crate) owes_tick: bool,
}

impl State {
    #[inline]
    pub(super) fn take_orders(&mut self, count: u32) -> u64 {
        self.next_order += u64::from(count);
        self.next_order - u64::from(count)
    }

    /// What a leaf for `wait` holds. A combinator's wait is not one leaf, and counts as a tick.
    #[inline]
    pub(super) fn meaning(&self, wait: Wait) -> (Until, u64) {
        let timer = |unit| match wait.value {
            0 => (Until::Tick, 0),
            length => (Until::Timer(unit), length),
        };
        match wait.kind {
            WaitKind::NextTick | WaitKind::Parts | WaitKind::PartsAgain => (Until::Tick, 0),
            WaitKind::Poll | WaitKind::PollAgain => (Until::Poll, 0),
            WaitKind::Ticks => timer(Unit::Ticks),
            WaitKind::Scaled => timer(Unit::Scaled),
            WaitKind::Unscaled => timer(Unit::Unscaled),
            WaitKind::Signal => (Until::Signal, wait.value),
            WaitKind::NextDrain => (Until::Drain, 0),
            WaitKind::Future | WaitKind::FutureAgain => (Until::Future, wait.value),
            WaitKind::Task => {
                let (serial, row) = (wait.value, wait.index);
                match self.find(TaskHandle { serial, row }) {
                    Some(row) => (Until::Task, row.into()),
                    None => (Until::Ended(Ended::Unknown), 0),
                }
            }
        }
    }

    /// Queues a coroutine that has been admitted, for the next drain of `point`.
    #[inline]
    pub(crate) fn enqueue_spawned(&mut self, row: u32, point: ResumePoint) {
        self.enqueue(row, point, (Until::Drain, 0), None);
    }

    /// Queues a coroutine that waits nowhere. It keeps the order `kept`, which only the drain of
    /// `point` may ask for, or else goes to the back.
    #[inline(always)]
    pub(super) fn enqueue(
        &mut self,
        row: u32,
        point: ResumePoint,
        (until, value): (Until, u64),
        kept: Option<u64>,
    ) {
        let order = kept.unwrap_or_else(|| self.take_orders(1));
        let task = &self.tasks[row];
        match until {
            _ if task.is(Task::FROZEN) => {}
            Until::Tick | Until::Poll | Until::Drain => {
                let run = Run {
                    order,
                    start: 0,
                    made: self.tick(point),
                    until,
                };
                return self.join_line(line::line_of(point, kept.is_some()), row, run);
            }
            Until::Timer(Unit::Scaled) if task.is(Task::SCALED) => {}
            Until::Timer(unit) if self.time.moves_with_ticks(point, unit) => {
                return self.join_wheel(row, point, unit, value, order);
            }
            _ => {}
        }
        let leaf = self.add_leaf(row, point, (until, value), true);
        self.prepend_leaf(leaf, order);
    }

    /// Sets a timer of `length`, which is not zero, on a clock that moves with the ticks of `point`.
    #[inline(always)]
    pub(super) fn join_wheel(
        &mut self,
        row: u32,
        point: ResumePoint,
        unit: Unit,
        length: u64,
        order: u64,
    ) {
        let (now, load) = (self.time.read(Clock::of(point, unit)), self.load());
        let timer = Timer {
            deadline: now.saturating_add(length),
            order,
            id: row,
        };
        let wheel = wheel_of(point, unit);
        self.tasks[row].put(Place::Wheel(wheel), NONE);
        let moved = mover(&mut self.tasks, &mut self.leaves);
        self.wheels[usize::from(wheel)].insert(timer, now, load, moved);
    }

    /// Makes a leaf the first of its coroutine, which has only leaves or no wait at all.
    pub(super) fn prepend_leaf(&mut self, index: u32, order: u64) {
        let leaf = &mut self.leaves[index];
        let task = &mut self.tasks[leaf.row];
        leaf.order = order;
        leaf.sibling = match task.place() {
            Place::Leaves => task.position,
            _ => NONE,
        };
        task.put(Place::Leaves, index);
    }

    /// Takes a coroutine out of every queue.
    #[inline]
    pub(super) fn dequeue(&mut self, row: u32) {
        self.mark_due();
        let task = &mut self.tasks[row];
        let (place, mut position) = (task.place(), task.position);
        task.put(Place::Nowhere, NONE);
        match place {
            // The drain sees that a due coroutine is no longer there.
            Place::Nowhere | Place::Due => {}
            Place::Line(buffer) => self.buffers[usize::from(buffer)].remove(position),
            Place::Wheel(wheel) => {
                let moved = mover(&mut self.tasks, &mut self.leaves);
                self.wheels[usize::from(wheel)].remove(position, moved);
            }
            Place::Leaves => {
                while position != NONE {
                    let sibling = self.leaves[position].sibling;
                    self.remove_leaf(position);
                    position = sibling;
                }
            }
        }
    }

    pub(super) fn waits_on_scaled_wheel(&self, row: u32) -> bool {
        matches!(self.tasks[row].place(), Place::Wheel(wheel) if wheel_kind(wheel).1 == Unit::Scaled)
    }

    /// Moves a wait out of a line or a wheel, which know only the scheduler's clocks.
    pub(super) fn make_leaf_of_wait(&mut self, row: u32) {
        if let Some((order, awaited)) = self.simple_wait(row) {
            self.dequeue(row);
            self.rearm(row, order, &[awaited]);
        }
    }

    /// The order and the wait of a coroutine that has no leaves.
    fn simple_wait(&self, row: u32) -> Option<(u64, Awaited)> {
        let task = &self.tasks[row];
        let without_value = |point, until, owes_tick| Awaited {
            point,
            until,
            value: 0,
            owes_tick,
        };
        Some(match task.place() {
            Place::Nowhere | Place::Leaves => return None,
            Place::Due => {
                let order = self.pass.due[task.position as usize].order;
                (order, without_value(self.pass.point?, Until::Tick, false))
            }
            Place::Line(buffer) => {
                let point = line::point_of(buffer);
                let run = self.buffers[usize::from(buffer)].run_at(task.position);
                let owes_tick = run.until != Until::Drain && run.made == self.tick(point);
                let awaited = without_value(point, run.until, owes_tick);
                (run.order_at(task.position), awaited)
            }
            Place::Wheel(wheel) => {
                let (point, unit) = wheel_kind(wheel);
                let timer = self.wheels[usize::from(wheel)].get(task.position);
                let now = self.time.read(Clock::of(point, unit));
                (timer.order, timer_wait(point, unit, timer.deadline, now))
            }
        })
    }

    fn leaf_wait(&self, leaf: &Leaf) -> Awaited {
        let (point, until, owes_tick) = (leaf.point, leaf.until, self.owes_tick(leaf));
        let value = match until {
            Until::Timer(unit) => {
                let now = self.own_reading(leaf.row, Clock::of(point, unit));
                let mut awaited = timer_wait(point, unit, leaf.value, now);
                awaited.owes_tick |= owes_tick && !self.time.moves_with_ticks(point, unit);
                return awaited;
            }
            Until::Signal | Until::Task | Until::Future => leaf.value,
            _ => 0,
        };
        Awaited {
            point,
            until,
            value,
            owes_tick,
        }
    }

    /// A live coroutine's place in the order, and its waits in argument order. Not for a drain.
    ///
    /// Orders are distinct, and only their ranks mean anything.
    pub(crate) fn awaited(&self, row: u32) -> (u64, Vec<Awaited>) {
        if let Some((order, awaited)) = self.simple_wait(row) {
            return (order, alloc::vec![awaited]);
        }
        let (mut order, mut waits) = (0, Vec::new());
        for index in self.chain(self.tasks[row].position) {
            order = self.leaves[index].order;
            waits.push(self.leaf_wait(&self.leaves[index]));
        }
        (order, waits)
    }

    /// The inverse of [`awaited`](Self::awaited), for a live coroutine that waits nowhere.
    ///
    /// Its own clocks must be in place, as must any coroutine that it waits for. `waits` is not
    /// empty, and `order` is below `next_order` and no other coroutine's.
    pub(crate) fn rearm(&mut self, row: u32, order: u64, waits: &[Awaited]) {
        for wait in waits.iter().rev() {
            let leaf = self.add_leaf(row, wait.point, (wait.until, wait.value), wait.owes_tick);
            self.prepend_leaf(leaf, order);
        }
    }
}

fn timer_wait(point: ResumePoint, unit: Unit, deadline: u64, now: u64) -> Awaited {
    let (until, value, owes_tick) = match deadline.saturating_sub(now) {
        _ if deadline == NEVER => (Until::Timer(unit), NEVER, false),
        0 => (Until::Tick, 0, false),
        1 if unit == Unit::Ticks => (Until::Tick, 0, true),
        left => (Until::Timer(unit), left, false),
    };
    Awaited {
        point,
        until,
        value,
        owes_tick,
    }
}
