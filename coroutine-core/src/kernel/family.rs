//! Children, and what they inherit from the handles above them: a pause and a fast-forward.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Kernel;
use super::tasks::TaskId;
use crate::base::id::TaskHandle;
use crate::base::lists::Groups;
use crate::base::slab::{self, Column, Id};

/// What can be set on a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Switches {
    pub(crate) paused: bool,
    pub(crate) fast_forward: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Status {
    pub(super) own: Switches,
    /// A switch is on here if it is on for the task or for an ancestor.
    pub(super) inherited: Switches,
    /// Whether it is being given [extra frames](super::skip) at this moment.
    pub(super) skipping: bool,
}

#[derive(Default)]
pub(super) struct Families {
    /// The live children of each live task, newest first.
    children: Groups<TaskId>,
    status: Column<TaskId, Status>,
    /// The live tasks whose own fast-forward is on. It may also hold duplicates and stale handles.
    pub(super) fast_forwarded: Vec<TaskHandle>,
    /// Those of them that the skips of a drain have yet to come to. It is empty at other times.
    pub(super) to_skip: BinaryHeap<Reverse<TaskHandle>>,
    pub(super) skips_under_way: bool,
    /// The task whose family is being given extra frames.
    pub(super) skip_root: Option<TaskId>,
}

impl Families {
    #[inline]
    pub(super) fn status(&self, task: TaskId) -> Status {
        self.status.get(task)
    }

    #[inline]
    pub(super) fn parent(&self, task: TaskId) -> Option<TaskId> {
        (self.children.group_of(task)).map(|parent| TaskId::new(parent as u32))
    }

    #[inline]
    fn newest_child(&self, task: TaskId) -> Option<TaskId> {
        self.children.first(task.index().into())
    }

    /// The task after `task` in a walk of the family of `root`: parents first, newest first.
    #[inline]
    pub(super) fn next_in_family(&self, root: TaskId, task: TaskId) -> Option<TaskId> {
        (self.newest_child(task)).or_else(|| self.next_beside(root, task))
    }

    /// The same, passing over the descendants of `task`.
    #[inline]
    fn next_beside(&self, root: TaskId, mut task: TaskId) -> Option<TaskId> {
        while task != root {
            if let next @ Some(_) = self.children.after(task) {
                return next;
            }
            task = self.parent(task)?;
        }
        None
    }

    #[inline]
    pub(super) fn forget(&mut self, task: TaskId) {
        self.status.take(task);
    }

    pub(super) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.children.copy_from(&other.children, peak);
        self.status.copy_from(&other.status, peak);
        slab::copy(&mut self.fast_forwarded, &other.fast_forwarded, peak);
    }
}

impl Kernel {
    /// Visits `root` and its descendants. `visit` leaves the links alone.
    pub(super) fn for_each_in_family(
        &mut self,
        root: TaskId,
        mut visit: impl FnMut(&mut Self, TaskId),
    ) {
        let mut next = Some(root);
        while let Some(task) = next {
            visit(self, task);
            next = self.families.next_in_family(root, task);
        }
    }

    /// Makes a task the newest child of `parent`. If that has been cancelled, so is the child.
    pub(crate) fn adopt(&mut self, parent: TaskId, child: TaskId) {
        if self.tasks[parent].is_live() {
            let peak = self.tasks.peak();
            self.families
                .children
                .join(child, parent.index().into(), peak);
            self.spread_status(child);
        } else {
            self.cancel(child);
        }
    }

    #[inline]
    pub(super) fn cancel_children(&mut self, parent: TaskId) {
        if self.families.newest_child(parent).is_some() {
            self.cancel_each_child(parent);
        }
    }

    #[inline(never)]
    fn cancel_each_child(&mut self, parent: TaskId) {
        for child in self.families.children.members(parent.index().into()) {
            slab::push(&mut self.scratch, child, self.tasks.peak());
        }
        self.cancel_gathered();
    }

    /// Unlinks a task that is no longer live from its family.
    #[inline]
    pub(super) fn leave_family(&mut self, task: TaskId) {
        self.families.children.leave(task);
        self.families.skip_root.take_if(|root| *root == task);
    }

    fn list_fast_forward(&mut self, handle: TaskHandle) {
        if self.families.fast_forwarded.len() > 2 * self.running_count() {
            self.prune_fast_forwarded();
        }
        self.families.fast_forwarded.push(handle);
        if self.families.skips_under_way {
            self.families.to_skip.push(Reverse(handle));
        }
    }

    /// The task, if it is live and its own fast-forward is on.
    pub(super) fn fast_forwarded(&self, handle: TaskHandle) -> Option<TaskId> {
        (self.find(handle)).filter(|&task| self.families.status(task).own.fast_forward)
    }

    #[inline]
    pub(super) fn prune_fast_forwarded(&mut self) {
        let mut handles = core::mem::take(&mut self.families.fast_forwarded);
        handles.retain(|&handle| self.fast_forwarded(handle).is_some());
        handles.sort_unstable();
        handles.dedup();
        self.families.fast_forwarded = handles;
    }

    /// The switches that are on for the task or for an ancestor.
    pub(crate) fn switches(&self, task: TaskId) -> Switches {
        self.families.status(task).inherited
    }

    /// Changes what is set on a handle, if its task is live.
    pub(crate) fn edit_handle(&mut self, handle: TaskHandle, edit: impl FnOnce(&mut Switches)) {
        let Some(task) = self.find(handle) else {
            return;
        };
        let mut status = self.families.status(task);
        edit(&mut status.own);
        if status != self.families.status(task) {
            let fast_forward = status.own.fast_forward;
            self.families.status.set(task, status, self.tasks.peak());
            if fast_forward {
                self.list_fast_forward(handle);
            }
            self.families
                .skip_root
                .take_if(|root| *root == task && !fast_forward);
            self.spread_status(task);
        }
    }

    /// Brings what `root` and its descendants inherit up to date.
    pub(super) fn spread_status(&mut self, root: TaskId) {
        let mut next = Some(root);
        while let Some(task) = next {
            let (peak, families) = (self.tasks.peak(), &mut self.families);
            let above = families.parent(task).map(|parent| families.status(parent));
            let (above, own) = (above.unwrap_or_default(), families.status(task).own);
            let status = Status {
                own,
                inherited: Switches {
                    paused: own.paused || above.inherited.paused,
                    fast_forward: own.fast_forward || above.inherited.fast_forward,
                },
                skipping: above.skipping || families.skip_root == Some(task),
            };
            next = if status == families.status(task) {
                families.next_beside(root, task)
            } else {
                families.status.set(task, status, peak);
                self.update_rate(task);
                self.families.next_in_family(root, task)
            };
        }
    }
}
