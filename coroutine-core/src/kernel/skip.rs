//! The extra frames of a fast-forward.
//!
//! While a family is skipping, its clocks stand still as if it were paused, which takes its waits
//! out of the queues. Each extra frame winds those clocks on by hand, and each of its drains makes
//! a due list by looking at the family's leaves. So nobody else sees time pass.

use super::Kernel;
use super::goal::Goal;
use super::nodes::{NodeId, State};
use super::tasks::TaskId;
use crate::base::clock::Unit;
use crate::base::id::TaskHandle;
use crate::base::point::ResumePoint;

impl Kernel {
    /// Comes before the skips of a drain. Gives the last handle that may have one, if any may.
    #[inline]
    pub(crate) fn prepare_skips(&mut self) -> Option<TaskHandle> {
        self.families.fast_forwarded.first()?;
        self.prune_fast_forwarded();
        Some(self.tasks.latest)
    }

    /// Begins the skip of the first family after `previous`, up to `last`, that is fast-forwarded.
    #[inline]
    pub(crate) fn begin_skip(
        &mut self,
        previous: TaskHandle,
        last: TaskHandle,
    ) -> Option<TaskHandle> {
        let handles = &self.families.fast_forwarded;
        let later = handles[handles.partition_point(|&handle| handle <= previous)..].iter();
        let is_root = |&task: &TaskId| {
            (self.families.parent(task)).is_none_or(|parent| !self.switches(parent).fast_forward)
        };
        let candidates = later.take_while(|&&handle| handle <= last);
        let root = candidates
            .filter_map(|&handle| self.fast_forwarded(handle))
            .find(is_root)?;
        self.families.skip_root = Some(root);
        self.spread_status(root);
        Some(self.handle(root))
    }

    pub(crate) fn end_skip(&mut self) {
        if let Some(root) = self.families.skip_root.take() {
            self.spread_status(root);
        }
    }

    /// Visits the tasks that are skipping and not paused, with their root nodes.
    fn for_each_skipping(&mut self, mut visit: impl FnMut(&mut Self, TaskId, NodeId)) {
        let Some(root) = self.families.skip_root else {
            return;
        };
        self.for_each_in_family(root, |kernel, task| {
            if let Some(node) = kernel.root_of(task).filter(|_| !kernel.is_paused(task)) {
                visit(kernel, task, node);
            }
        });
    }

    /// Begins the next extra frame in which anything can be due, or the last of the `most` that are
    /// left. Says how many frames that took, or `None` if no number of them would make a difference.
    pub(crate) fn begin_extra_frame(&mut self, most: u64) -> Option<u64> {
        let (step, mut soonest) = (self.time.fixed_step, None::<u64>);
        self.for_each_skipping(|kernel, task, _| {
            kernel.for_each_wait(task, |awaited| {
                let frames = match awaited.goal {
                    Goal::Signal | Goal::Task | Goal::Future => return,
                    Goal::Timer(Unit::Ticks) => awaited.value,
                    Goal::Timer(_) => awaited.value.div_ceil(step),
                    _ => 1,
                };
                soonest = Some(soonest.unwrap_or(most).min(frames));
            });
        });
        let frames = soonest.filter(|&frames| frames > 0)?;
        self.for_each_skipping(|kernel, task, root| {
            if let Some(mut clocks) = kernel.clocks.get(task).copied() {
                clocks.wind(frames, step);
                kernel.clocks.set(task, clocks, kernel.tasks.peak());
            }
            kernel.edit_leaves(root, &mut |kernel, node| {
                let leaf = &mut kernel.nodes[node];
                leaf.made = leaf.made.wrapping_sub(frames as u32);
                if let Goal::Timer(_) = leaf.goal {
                    kernel.file(node);
                }
            });
        });
        Some(frames)
    }

    /// As [`open_drain`](Self::open_drain), for the family that is skipping.
    pub(crate) fn open_extra_drain(&mut self, point: ResumePoint) {
        self.enter_point(point);
        self.for_each_skipping(|kernel, task, root| {
            kernel.edit_leaves(root, &mut |kernel, node| {
                let leaf = &kernel.nodes[node];
                let is_over = leaf.state == State::Unfiled && !matches!(leaf.goal, Goal::Timer(_));
                if is_over && leaf.point == point && !kernel.owes_tick(node) {
                    kernel.mark_due(node);
                    kernel.push_due(task);
                }
            });
        });
        self.sort_due();
    }
}
