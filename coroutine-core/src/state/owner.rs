//! Owners, pauses and time scales.

use super::State;
use super::storage::{Linked, NONE};
use super::task::Task;
use crate::Owner;
use crate::time::{Clock, OwnClocks};

/// What only a coroutine with an owner, or one that has been paused, needs.
#[derive(Clone, Copy)]
pub(crate) struct Extra {
    /// Stays after a cancel, for the clean-up to see.
    pub(crate) owner: Option<Owner>,
    /// The rows of its neighbours among the owner's live coroutines, in spawn order.
    pub(crate) previous: u32,
    pub(crate) next: u32,
    /// Its index in `State::clocks`, from its first pause or time scale on.
    pub(crate) clocks: u32,
}

impl Linked for Extra {
    fn link(&mut self) -> &mut u32 {
        &mut self.next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ClocksSlot {
    pub(crate) clocks: OwnClocks,
    next_free: u32,
}

impl Linked for ClocksSlot {
    fn link(&mut self) -> &mut u32 {
        &mut self.next_free
    }
}

/// Kept only while it differs from [`Group::UNUSED`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Group {
    /// The ends of the list of its live coroutines.
    pub(crate) first: u32,
    pub(crate) last: u32,
    pub(crate) paused: bool,
    pub(crate) scale: f32,
}

impl Group {
    pub(crate) const UNUSED: Self = Self {
        first: NONE,
        last: NONE,
        paused: false,
        scale: 1.0,
    };
}

impl State {
    /// The owner of the coroutine in `row`, which may be `NONE`.
    #[inline]
    pub(crate) fn owner_of(&self, row: u32) -> Option<Owner> {
        let task = self.tasks.items.get(row as usize)?;
        self.extras.items.get(task.extra as usize)?.owner
    }

    #[inline]
    pub(crate) fn own_clocks(&self, row: u32) -> Option<&OwnClocks> {
        let task = self.tasks.items.get(row as usize)?;
        let extra = self.extras.items.get(task.extra as usize)?;
        Some(&self.clocks.items.get(extra.clocks as usize)?.clocks)
    }

    /// A clock as the coroutine in `row` sees it.
    #[inline]
    pub(crate) fn own_reading(&self, row: u32, clock: Clock) -> u64 {
        match self.own_clocks(row) {
            Some(own) => own.read(clock, &self.time),
            None => self.time.read(clock),
        }
    }

    pub(crate) fn group(&self, owner: Owner) -> Group {
        *self.owners.map.get(&owner).unwrap_or(&Group::UNUSED)
    }

    fn edit_group(&mut self, owner: Owner, edit: impl FnOnce(&mut Group)) -> Group {
        let group = self.owners.get_or(owner, Group::UNUSED);
        edit(group);
        let group = *group;
        if group == Group::UNUSED {
            self.owners.map.remove(&owner);
        }
        group
    }

    /// Made on first use.
    pub(crate) fn extra(&mut self, row: u32) -> &mut Extra {
        if self.tasks[row].extra == NONE {
            let extra = Extra {
                owner: None,
                previous: NONE,
                next: NONE,
                clocks: NONE,
            };
            self.tasks[row].extra = self.extras.insert(extra, self.load());
        }
        &mut self.extras[self.tasks[row].extra]
    }

    pub(super) fn release_extra(&mut self, extra: u32) {
        if self.extras[extra].clocks != NONE {
            self.clocks.remove(self.extras[extra].clocks);
        }
        self.extras.remove(extra);
    }

    /// Makes a coroutine that waits nowhere yet the newest of `owner`.
    pub(crate) fn join_owner(&mut self, row: u32, owner: Owner) {
        let mut previous = NONE;
        let group = self.edit_group(owner, |group| {
            previous = core::mem::replace(&mut group.last, row);
            if previous == NONE {
                group.first = row;
            }
        });
        if previous != NONE {
            self.extra(previous).next = row;
        }
        let extra = self.extra(row);
        (extra.owner, extra.previous) = (Some(owner), previous);
        self.tasks[row].set(Task::OWNED, true);
        self.update_pace(row, group);
    }

    pub(super) fn leave_owner(&mut self, row: u32) {
        let Extra {
            owner,
            previous,
            next,
            ..
        } = *self.extra(row);
        if previous != NONE {
            self.extra(previous).next = next;
        }
        if next != NONE {
            self.extra(next).previous = previous;
        }
        if let Some(owner) = owner.filter(|_| previous == NONE || next == NONE) {
            self.edit_group(owner, |group| {
                if previous == NONE {
                    group.first = next;
                }
                if next == NONE {
                    group.last = previous;
                }
            });
        }
    }

    /// Visits the group's coroutines in spawn order, and counts them.
    fn for_each_owned(&mut self, group: Group, mut visit: impl FnMut(&mut Self, u32)) -> usize {
        let (mut row, mut count) = (group.first, 0);
        while row != NONE {
            let next = self.extra(row).next;
            visit(self, row);
            (row, count) = (next, count + 1);
        }
        count
    }

    pub(crate) fn cancel_owner(&mut self, owner: Owner) -> usize {
        self.for_each_owned(self.group(owner), Self::cancel)
    }

    pub(crate) fn remove_owner(&mut self, owner: Owner) -> usize {
        let count = self.cancel_owner(owner);
        self.owners.map.remove(&owner);
        count
    }

    pub(crate) fn set_paused(&mut self, row: u32, paused: bool) {
        self.interrupt();
        self.tasks[row].set(Task::PAUSED, paused);
        let group = self.owner_of(row).map(|owner| self.group(owner));
        self.update_pace(row, group.unwrap_or(Group::UNUSED));
    }

    /// Changes the owner's pause or time scale.
    pub(crate) fn set_owner_pace(&mut self, owner: Owner, edit: impl FnOnce(&mut Group)) {
        self.interrupt();
        let before = self.group(owner);
        let group = self.edit_group(owner, edit);
        if group != before {
            self.for_each_owned(group, |state, row| state.update_pace(row, group));
        }
    }

    /// Brings a coroutine's clocks, and the waits on them, into line with its pause and its group.
    fn update_pace(&mut self, row: u32, group: Group) {
        let paused = group.paused || self.tasks[row].is(Task::PAUSED);
        let mut clocks = *self.own_clocks(row).unwrap_or(&OwnClocks::IN_STEP);
        if (clocks.paused, clocks.scale) == (paused, group.scale) {
            return;
        }
        self.mark_due();
        let pause_changed = clocks.paused != paused;
        // A new scale alone must not cost a coroutine its turn in the drain under way.
        if pause_changed || self.waits_on_scaled_wheel(row) {
            self.make_leaf_of_wait(row);
        }
        clocks.set_pace(paused, group.scale, &self.time);
        self.set_own_clocks(row, clocks);
        self.refile_leaves(row, pause_changed);
    }

    /// Does not move the waits that are on those clocks.
    pub(crate) fn set_own_clocks(&mut self, row: u32, clocks: OwnClocks) {
        let next_free = NONE;
        match self.extra(row).clocks {
            NONE => {
                let load = self.load();
                self.extra(row).clocks = self.clocks.insert(ClocksSlot { clocks, next_free }, load);
            }
            index => self.clocks[index].clocks = clocks,
        }
        self.tasks[row].set(Task::FROZEN, clocks.paused);
        self.tasks[row].set(Task::SCALED, clocks.scale != 1.0);
    }
}
