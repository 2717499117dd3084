//! The clean-ups that come in the middle of a turn.
//!
//! A task that has cancelled others suspends before its next yield starts anything. No wait is
//! filed for it. The others clean up, and its turn goes on. In a combinator, the part that asked is
//! left due and the later parts are passed over, so that the second half of the turn finds them.

use super::Kernel;
use super::nodes::NodeId;
use super::tasks::TaskId;
use crate::base::wait::{Wait, WaitKind};

impl Kernel {
    /// The wait with which the running task asks for an interlude, if there is a use for one.
    #[inline(always)]
    pub(crate) fn request_interlude(&mut self) -> Option<Wait> {
        self.current_task()?;
        self.next_cleanup().filter(|&task| !self.is_current(task))?;
        self.current.wants_interlude = true;
        Some(Wait::new(WaitKind::NextDrain, 0))
    }

    #[inline(always)]
    pub(crate) fn wants_interlude(&self) -> bool {
        self.current.wants_interlude
    }

    /// Sets the running task aside. It still counts as [current](Self::is_current).
    pub(crate) fn begin_interlude(&mut self) {
        self.drain.interrupted = self.current_task();
        self.end_turn();
    }

    pub(crate) fn end_interlude(&mut self, task: TaskId) {
        self.drain.interrupted = None;
        self.current.task = task;
        self.current.node = self.root_of(task).unwrap_or(NodeId::NONE);
    }
}
