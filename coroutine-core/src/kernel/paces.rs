//! Which owners have a [pace](super::clocks), and the way of a pause or a time scale down the tree.
//!
//! An owner gets one with its first pause or scale, and keeps it when it is back to normal, since
//! more stuns tend to follow. It loses it with its last task, or when a change from above has to
//! visit it. None of that can be observed.

use super::Kernel;
use super::clocks::PaceId;
use super::owners::{Record, RecordId};
use super::rates::Refile;
use super::stations::Track;
use crate::base::id::Owner;
use crate::base::own_clocks::ClockRate;
use crate::base::slab::{self, Id};

/// How much of a tree of owners is out of date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stale {
    /// The root's own rate or parent has changed.
    Root,
    /// The rate of a pace above it has.
    Above,
    /// No owner in it has been given its pace yet.
    All,
}

impl Kernel {
    /// Brings the paces at and below `root` up to date, and the tasks on them.
    pub(super) fn settle_paces(&mut self, root: Owner, stale: Stale) {
        let mut next = Some(root);
        while let Some(owner) = next {
            let is_edited = owner == root && stale != Stale::Above;
            if self.settle_pace(owner, is_edited) || stale == Stale::All {
                self.owners.open_children(owner, self.tasks.peak());
            }
            self.owners.drop_if_blank(owner);
            next = self.owners.open.pop();
        }
        self.remove_spent_paces();
    }

    /// For an owner whose parent is up to date. Says whether its children must follow it to
    /// another pace, and opens the owners of the paces that its new rate reaches.
    fn settle_pace(&mut self, owner: Owner, is_edited: bool) -> bool {
        let Some(id) = self.owners.find(owner) else {
            return false;
        };
        let (peak, record) = (self.tasks.peak(), self.owners[id]);
        let above = self.owners.pace(self.owners.parent(id));
        let rate = record.rate.under(self.clocks.rate_of_pace(above));
        let is_normal = record.rate == ClockRate::NORMAL;
        let own = match self.own_pace(owner, record.pace) {
            None if is_normal => None,
            None => Some((self.clocks).add_pace(
                owner,
                rate,
                self.tracks.readings(Track::Pausable),
                peak,
            )),
            Some(pace) if is_normal && (!is_edited || self.clocks.pace(pace).members == 0) => {
                slab::push(&mut self.owners.spent, pace, peak);
                None
            }
            Some(pace) => {
                self.spread_rate(pace, rate);
                Some(pace)
            }
        };
        if let Some(pace) = own {
            self.owners.nest_pace(pace, above, peak);
        }
        let has_moved = own.or(above) != record.pace;
        if has_moved {
            self.owners[id].pace = own.or(above);
            self.for_each_task_of(owner, Self::update_rate);
        }
        has_moved
    }

    #[inline]
    pub(super) fn has_pace_in_use(&self, owner: Owner, record: RecordId) -> bool {
        let own = self.own_pace(owner, self.owners[record].pace);
        own.is_some_and(|pace| self.clocks.pace(pace).members > 0)
    }

    /// Follows a new rate of an owner that [has a pace](Self::has_pace_in_use), and so keeps it.
    #[inline]
    pub(super) fn follow_rate(&mut self, record: RecordId) {
        let Record {
            rate,
            pace: Some(pace),
            ..
        } = self.owners[record]
        else {
            return;
        };
        let above = self.owners.inner_paces.group_of(pace);
        let above = above.map(|above| PaceId::new(above as u32));
        self.spread_rate(pace, rate.under(self.clocks.rate_of_pace(above)));
        if let Some(inner) = self.owners.open.pop() {
            self.settle_paces(inner, Stale::Above);
        }
    }

    #[inline]
    fn own_pace(&self, owner: Owner, pace: Option<PaceId>) -> Option<PaceId> {
        pace.filter(|&pace| self.clocks.pace(pace).owner == owner)
    }

    #[inline(always)]
    fn spread_rate(&mut self, pace: PaceId, rate: ClockRate) {
        if self.clocks.rate_of_pace(Some(pace)) == rate {
            return;
        }
        let (owner, peak) = (self.clocks.pace(pace).owner, self.tasks.peak());
        if self.set_rate_of_pace(pace, rate) {
            self.for_each_owner_below(owner, |kernel, owner| {
                let is_member = kernel.owners.pace(Some(owner)) == Some(pace);
                if is_member {
                    kernel.for_each_task_of(owner, |kernel, task| {
                        kernel.refile(task, Refile::Timers)
                    });
                }
                is_member
            });
        }
        for inner in self.owners.inner_paces.members(pace.index().into()) {
            slab::push(&mut self.owners.open, self.clocks.pace(inner).owner, peak);
        }
    }

    pub(super) fn drop_pace_if_spent(&mut self, pace: PaceId) {
        let (owner, members) = (self.clocks.pace(pace).owner, self.clocks.pace(pace).members);
        if members == 0 && self.owner(owner).rate == ClockRate::NORMAL {
            self.settle_paces(owner, Stale::Root);
        }
    }

    /// For an owner that is being removed with all below it, and has no live task.
    pub(super) fn drop_pace_of(&mut self, owner: Owner) {
        if let Some(pace) = self.own_pace(owner, self.owners.pace(Some(owner))) {
            slab::push(&mut self.owners.spent, pace, self.tasks.peak());
        }
    }

    pub(super) fn remove_spent_paces(&mut self) {
        while let Some(pace) = self.owners.spent.pop() {
            self.owners.inner_paces.leave(pace);
            self.clocks.remove_pace(pace);
        }
    }
}
