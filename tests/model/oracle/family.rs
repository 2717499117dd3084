//! The two trees of the model, of children and of owners, and the extra frames of a fast-forward.

use std::iter;

use super::{Id, Model, Rarity, Until};
use crate::scene::POINTS;

/// What a coroutine gets from its handle, its ancestors and its owners.
#[derive(Clone, Copy, PartialEq)]
pub struct Standing {
    pub paused: bool,
    /// Whether `pause_all` is all that pauses it.
    only_by_pause_all: bool,
    pub scale: f32,
    pub fast_forwarding: bool,
    /// Whether the frame under way is an extra one of its own.
    pub skipping: bool,
}

impl Default for Standing {
    fn default() -> Self {
        Self {
            paused: false,
            only_by_pause_all: false,
            scale: 1.0,
            fast_forwarding: false,
            skipping: false,
        }
    }
}

impl Standing {
    /// Unspecified: `pause_all` does not count as a change of it.
    fn rate(self) -> (bool, f32) {
        let stands = if self.paused {
            !self.only_by_pause_all
        } else {
            self.skipping
        };
        (stands, self.scale)
    }
}

impl Model {
    /// The coroutine, its parent, and so on.
    pub(super) fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        iter::successors(Some(id), |&id| self.tasks[id].parent)
    }

    /// The owner, its parent, and so on.
    pub(super) fn owner_lineage(&self, owner: Option<u64>) -> impl Iterator<Item = u64> {
        iter::successors(owner, |&owner| self.owners[owner as usize].parent)
    }

    fn is_held_by_pause_all(&self, id: Id) -> bool {
        self.all_paused && !self.tasks[id].ignores_pause_all
    }

    /// K3, K4, K5, K9. Unspecified: one that has been cancelled keeps the standing that it had, but
    /// for `pause_all`.
    pub(super) fn update_standings(&mut self) {
        for id in self.cancelled.clone() {
            let (is_held, standing) = (self.is_held_by_pause_all(id), &mut self.tasks[id].standing);
            if !standing.paused || standing.only_by_pause_all {
                (standing.paused, standing.only_by_pause_all) = (is_held, is_held);
            }
        }
        for id in self.running() {
            let owners = self.owner_lineage(self.tasks[id].owner);
            let owners: Vec<_> = owners.map(|owner| self.owners[owner as usize]).collect();
            let paused = self.lineage(id).any(|id| self.tasks[id].paused)
                || owners.iter().any(|owner| owner.paused);
            let is_held = self.is_held_by_pause_all(id);
            self.meet(
                Rarity::RunsUnderPauseAll,
                self.all_paused && !paused && !is_held,
            );
            let standing = Standing {
                paused: paused || is_held,
                only_by_pause_all: is_held && !paused,
                // Unspecified: the product is rounded from the root down.
                scale: (owners.iter().rev())
                    .fold(1.0, |scale, it| (scale * it.scale).min(f32::MAX)),
                fast_forwarding: self.lineage(id).any(|id| self.tasks[id].fast_forward),
                skipping: self.lineage(id).any(|id| Some(id) == self.skip_root),
            };
            let is_child = self.tasks[id].parent.is_some();
            let by_ancestor = owners.is_empty() && paused && !self.tasks[id].paused;
            self.meet(Rarity::PausedByAncestor, by_ancestor);
            self.meet(Rarity::ChildSkips, is_child && standing.skipping);
            if let [own, above, ..] = owners[..] {
                self.meet(Rarity::PausedByOwnersAncestor, above.paused && !own.paused);
                self.meet(
                    Rarity::ScalesMultiply,
                    above.scale != 1.0 && own.scale != 1.0,
                );
            }

            let task = &mut self.tasks[id];
            if task.standing.paused && !standing.paused {
                task.unpaused_in = self.drains;
            }
            if task.standing.rate() != standing.rate() {
                (task.clocks.frames.carry, task.clocks.steps.carry) = (0, 0);
            }
            task.standing = standing;
        }
    }

    /// K5. Unspecified: families take their turns in spawn order, each with all its frames.
    pub(super) fn fast_forward(&mut self) {
        for root in self.running() {
            let switched_on = self.lineage(root).filter(|&id| self.tasks[id].fast_forward);
            let is_topmost = switched_on.last() == Some(root);
            if !self.tasks[root].running || !is_topmost {
                continue;
            }
            self.skip_root = Some(root);
            self.update_standings();
            let used_up = (0..10_000).all(|_| self.extra_frame());
            self.meet(Rarity::AllExtraFramesUsed, used_up);
            self.skip_root = None;
            self.update_standings();
        }
    }

    /// Returns whether there was any use for one.
    fn extra_frame(&mut self) -> bool {
        let mut family = self.running();
        family.retain(|&id| self.tasks[id].standing.skipping && !self.is_paused(id));
        let mut waits = self.waits.iter().filter(|wait| family.contains(&wait.task));
        // Unspecified: wake-ups and `Remote` calls are not taken in extra frames.
        if waits.all(|wait| {
            matches!(
                wait.until,
                Until::Signal(_) | Until::End(_) | Until::Message(_) | Until::WakeUpQueued
            )
        }) {
            return false;
        }
        let step = self.setup.fixed_step;
        for id in family {
            let clocks = &mut self.tasks[id].clocks;
            clocks.frames.tick(step, step, 1.0);
            clocks.steps.tick(step, step, 1.0);
        }
        for point in POINTS {
            self.take_turns(point, |task| task.standing.skipping);
        }
        true
    }
}
