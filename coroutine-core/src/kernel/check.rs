//! The kernel's invariants, for tests to check between calls.

use super::Kernel;
use super::drain::RENUMBER_AT;
use super::goal::Goal;
use super::nodes::{NodeId, State};
use super::points::{Cadence, Who};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::Unit;
use crate::base::point::ResumePoint;
use crate::queues::Position;

/// What the tasks say is in the queues and among the nodes.
#[derive(Default)]
struct Tally {
    queued: usize,
    nodes: usize,
}

impl Kernel {
    /// Panics unless every table agrees with the others.
    pub(crate) fn check(&self) {
        assert!(self.is_idle() && self.scratch.is_empty() && self.families.skip_root.is_none());
        let (mut tally, mut orders) = (Tally::default(), alloc::collections::BTreeSet::new());
        for task in self.tasks.live() {
            assert_eq!(self.find(self.handle(task)), Some(task));
            assert!(self.handle(task) <= self.tasks.latest);
            assert!(self.order_of(task) < self.next_order && orders.insert(self.order_of(task)));
            self.check_family(task);
            self.check_wait(task, &mut tally);
        }
        for &task in self.tasks.cancelled() {
            assert!(!self.tasks[task].is_live() && self.families.parent(task).is_none());
            assert_eq!(self.tasks[task].location, Location::Nowhere);
        }
        for owner in self.owners.all() {
            let expected = owner.rate.under(self.owners.inherited_rate(owner.parent));
            assert_eq!(self.owners.inherited_rate(Some(owner.owner)), expected);
        }
        assert!(self.families.fast_forwarded.is_sorted());

        let mut queued = 0;
        for point in ResumePoint::ALL {
            queued += self.queues.ready(point).waiters().len();
            for cadence in Cadence::ALL {
                self.queues.ordered(point, cadence).check();
                queued += self.queues.ordered(point, cadence).len();
            }
            for unit in Unit::ALL {
                queued += self.queues.timers(point, unit).len();
            }
        }
        assert_eq!((queued, self.nodes.in_use()), (tally.queued, tally.nodes));
    }

    fn check_family(&self, task: TaskId) {
        let (status, parent) = (self.families.status(task), self.families.parent(task));
        assert!(parent.is_none_or(|parent| self.tasks[parent].is_live()));
        let (own, above) = (
            status.own,
            parent
                .map(|parent| self.switches(parent))
                .unwrap_or_default(),
        );
        assert_eq!(status.inherited.paused, own.paused || above.paused);
        assert_eq!(
            status.inherited.fast_forward,
            own.fast_forward || above.fast_forward
        );
        assert!(!own.fast_forward || self.families.fast_forwarded.contains(&self.handle(task)));
        assert!(!status.skipping);
        assert_eq!(self.clocks.rate(task), self.due_rate(task));
    }

    fn check_wait(&self, task: TaskId, tally: &mut Tally) {
        let row = &self.tasks[task];
        if let Some(root) = self.root_of(task) {
            tally.nodes += 1;
            return assert!(
                self.check_node(task, root, tally) > 0,
                "it waits for nothing"
            );
        }
        let rate = self.clocks.rate(task);
        assert!(
            !rate.paused && (rate.scale == 1.0 || row.location != Location::Timers(Unit::Scaled))
        );
        self.check_queued(
            Who::Task(task),
            row.location,
            row.point,
            row.position,
            tally,
        );
    }

    /// Counts the leaves at or below `node`.
    fn check_node(&self, task: TaskId, node: NodeId, tally: &mut Tally) -> u32 {
        assert_eq!(self.nodes[node].task, task);
        let leaf = self.nodes[node];
        if let Some(branch) = leaf.branch() {
            tally.nodes += super::nodes::size_class(branch.len).0 as usize;
            let leaves = branch
                .children()
                .map(|child| self.check_node(task, child, tally))
                .sum();
            assert_eq!(
                leaves,
                if leaf.state == State::Flat {
                    branch.len
                } else {
                    leaf.leaves()
                }
            );
            return leaves;
        }
        let stands = self.clocks.rate(task).paused;
        let location = match (leaf.state, leaf.goal) {
            (State::Vacant, _) => return 0,
            (State::Waiters, Goal::Signal | Goal::Task | Goal::Future | Goal::Poll) => {
                assert!(
                    self.nodes
                        .waiters(leaf.goal, leaf.value)
                        .any(|other| other == node)
                );
                assert!(leaf.goal != Goal::Task || self.tasks.find(leaf.value).is_some());
                return 1;
            }
            (State::Unfiled, Goal::Timer(_)) => return 1,
            (State::Unfiled, _) if stands => return 1,
            (State::Timers, Goal::Timer(unit)) if !stands => Location::Timers(unit),
            (State::Polls, _) if !stands => Location::Polls,
            (State::Ready, _) if !stands && !self.owes_tick(node) => Location::Ready,
            (filed, goal) => panic!("a leaf for {goal:?} is filed as {filed:?}"),
        };
        self.check_queued(
            Who::Leaf(node),
            location,
            leaf.point,
            leaf.position(),
            tally,
        );
        1
    }

    fn check_queued(
        &self,
        who: Who,
        location: Location,
        point: ResumePoint,
        at: Position,
        tally: &mut Tally,
    ) {
        let found = match location {
            Location::Ready => self.queues.ready(point).waiters()[at.0 as usize],
            Location::Ticks => self.queues.ordered(point, Cadence::Ticks).get(at).waiter,
            Location::Polls => self.queues.ordered(point, Cadence::Polls).get(at).waiter,
            Location::Timers(unit) => self.queues.timers(point, unit).get(at).0,
            _ => panic!("{who:?} is live, but its wait is {location:?}"),
        };
        assert_eq!(Who::of(found), who);
        tally.queued += 1;
    }

    /// Skips so many orders that they are given out afresh after `waits` more. It changes nothing.
    pub(crate) fn use_up_orders(&mut self, waits: u32) {
        self.next_order = self.next_order.max(RENUMBER_AT - waits);
    }
}
