//! Which owners have a [pace](super::clocks), and the way of a pause or a time scale down the tree.
//!
//! An owner gets one with its first pause or scale, and keeps it when it is back to normal, since
//! more stuns tend to follow. It loses it with its last task, or when a change from above has to
//! visit it. None of that can be observed.

use super::Kernel;
use super::clocks::PaceId;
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
    /// No owner in it has been given its pace yet.
    All,
}

impl Kernel {
    /// Brings the paces at and below `root` up to date, and the tasks on them.
    pub(super) fn settle_paces(&mut self, root: Owner, stale: Stale) {
        let mut next = Some(root);
        while let Some(owner) = next {
            if self.settle_pace(owner, owner == root) || stale == Stale::All {
                self.owners.open_children(owner, self.tasks.peak());
            }
            self.owners.drop_if_blank(owner);
            next = self.owners.open.pop();
        }
        self.remove_spent_paces();
    }

    /// For an owner whose parent is up to date. Says whether its children must follow it to
    /// another pace, and opens the owners of the paces that its new rate reaches.
    fn settle_pace(&mut self, owner: Owner, is_root: bool) -> bool {
        let Some(id) = self.owners.find(owner) else {
            return false;
        };
        let (load, record) = (self.tasks.peak(), self.owners[id]);
        let above = self.owners.pace(self.owners.parent(id));
        let rate = record.rate.under(self.clocks.rate_of_pace(above));
        let is_normal = record.rate == ClockRate::NORMAL;
        let own = match self.own_pace(owner, record.pace) {
            None if is_normal => None,
            None => Some((self.clocks).add_pace(
                owner,
                rate,
                self.tracks.readings(Track::Pausable),
                load,
            )),
            Some(pace) if is_normal && (!is_root || self.clocks.pace(pace).members == 0) => {
                slab::push(&mut self.owners.spent, pace, load);
                None
            }
            Some(pace) => {
                if self.clocks.rate_of_pace(Some(pace)) != rate {
                    self.spread_rate(pace, rate);
                }
                Some(pace)
            }
        };
        if let Some(pace) = own {
            self.owners.nest_pace(pace, above, load);
        }
        let has_moved = own.or(above) != record.pace;
        if has_moved {
            self.owners[id].pace = own.or(above);
            self.for_each_task_of(owner, Self::update_rate);
        }
        has_moved
    }

    fn own_pace(&self, owner: Owner, pace: Option<PaceId>) -> Option<PaceId> {
        pace.filter(|&pace| self.clocks.pace(pace).owner == owner)
    }

    fn spread_rate(&mut self, pace: PaceId, rate: ClockRate) {
        let (owner, load) = (self.clocks.pace(pace).owner, self.tasks.peak());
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
            slab::push(&mut self.owners.open, self.clocks.pace(inner).owner, load);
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
