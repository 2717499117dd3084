//! The kernel's invariants, for tests to check between calls.

use super::Kernel;
use super::drain::RENUMBER_AT;
use super::goal::Goal;
use super::limits::{Limit, Unaligned};
use super::nodes::{NodeId, State};
use super::stations::{Cadence, Station, Track, Who};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::point::ResumePoint;
use crate::base::slab::Id;
use crate::queues::Position;

/// What the tasks say is in the queues and among the nodes.
#[derive(Default)]
struct Tally {
    queued: usize,
    listed: usize,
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
            let rate_of = |owner| self.clocks.rate_of_pace(self.owners.pace(owner));
            assert_eq!(
                rate_of(Some(owner.owner)),
                owner.rate.under(rate_of(owner.parent))
            );
        }
        assert!(self.owners.open.is_empty() && self.owners.spent.is_empty());
        assert!(self.families.to_skip.is_empty() && !self.families.skips_under_way);

        let mut queued = 0;
        for track in [Track::Pausable, Track::Exempt] {
            for station in ResumePoint::ALL.map(|point| Station::new(track, point)) {
                (Cadence::ALL.into_iter()).for_each(|it| self.queues.ordered(station, it).check());
                assert!(
                    self.queues.occupied_of(track).has(station) || self.queues.len(station) == 0
                );
                queued += self.queues.len(station);
            }
        }
        assert_eq!(self.waiters.len(), tally.listed);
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
        let pace = self.owners.pace(self.owner_of(task));
        assert_eq!(self.clocks.pace_of(task), pace);
        let standing = (self.clocks.track(task), self.clocks.rate(task));
        assert_eq!(standing, self.due_rate(task, pace));
        if let Some((is_watched, stands_on_pace)) = self.clocks.ties_to_pace(task) {
            assert!(is_watched || stands_on_pace && self.sleeps(task));
        }
    }

    /// Whether all its waits are leaves in a wheel or in a list of waiters.
    fn sleeps(&self, task: TaskId) -> bool {
        self.root_of(task).is_some_and(|root| {
            let mut sleeps = true;
            (self.nodes).for_each_leaf(root, &mut |leaf| {
                sleeps &= matches!(self.nodes[leaf].state, State::Timers | State::Waiters);
            });
            sleeps
        })
    }

    fn check_wait(&self, task: TaskId, tally: &mut Tally) {
        let row = &self.tasks[task];
        if let Some(root) = self.root_of(task) {
            assert!(self.timer_of_limit(task).is_none());
            tally.nodes += 1;
            return assert!(
                self.check_node(task, root, tally) > 0,
                "it waits for nothing"
            );
        }
        match (self.limits.get(task), row.location) {
            (Limit::None, _) | (Limit::Deadline(..), Location::Polls) => {}
            (Limit::Timer(unit, Unaligned(at)), Location::Signal | Location::Woken) => {
                assert!(self.clocks.pace_of(task).is_none());
                self.check_queued(
                    Who::Task(task),
                    Location::timers(unit),
                    row.station,
                    at,
                    tally,
                );
            }
            (_, location) => panic!("a wait that is {location:?} has the wrong kind of limit"),
        }
        let sleeps = row.location.unit().is_some() || row.location == Location::Signal;
        assert!(!self.clocks.rate(task).paused && (!sleeps || self.clocks.pace_of(task).is_none()));
        assert_eq!(row.station.track(), self.clocks.track(task));
        self.check_queued(
            Who::Task(task),
            row.location,
            row.station,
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
                let key = self.check_listed(Who::Leaf(node), leaf.goal, leaf.position(), tally);
                assert_eq!(key, leaf.value);
                assert!(leaf.goal != Goal::Task || self.tasks.find(leaf.value).is_some());
                return 1;
            }
            (State::Unfiled, Goal::Timer(_)) => return 1,
            (State::Unfiled, _) if stands => return 1,
            (State::Timers, Goal::Timer(unit)) => Location::timers(unit),
            (State::Polls, _) if !stands => Location::Polls,
            (State::Ready, _) if !stands => Location::Ready,
            (filed, goal) => panic!("a leaf for {goal:?} is filed as {filed:?}"),
        };
        assert_eq!(leaf.station.track(), self.clocks.track(task));
        self.check_queued(
            Who::Leaf(node),
            location,
            leaf.station,
            leaf.position(),
            tally,
        );
        1
    }

    /// Gives its key.
    fn check_listed(&self, who: Who, goal: Goal, at: Position, tally: &mut Tally) -> u64 {
        tally.listed += 1;
        if let Some((seat, found)) = self.waiters.seated_at(at) {
            assert!(Who::of(found) == who && goal == Goal::Task);
            return self.handle(TaskId::new(seat.index())).key();
        }
        let (found, key) = self.waiters.get(at);
        assert!(Who::of(found) == who && self.waiters.reaches(goal.topic(), key, at));
        key
    }

    fn check_queued(
        &self,
        who: Who,
        location: Location,
        station: Station,
        at: Position,
        tally: &mut Tally,
    ) {
        let found = match location {
            Location::Signal => {
                self.check_listed(who, Goal::Signal, at, tally);
                return;
            }
            Location::Ready | Location::Woken => {
                self.queues.ready(station).waiters()[at.0 as usize]
            }
            Location::Ticks => self.queues.ordered(station, Cadence::Ticks).waiter_at(at),
            Location::Polls => self.queues.ordered(station, Cadence::Polls).waiter_at(at),
            _ => match location.unit() {
                Some(unit) => self.queues.timers(station, unit).get(at).0,
                None => panic!("{who:?} is live, but its wait is {location:?}"),
            },
        };
        assert_eq!(Who::of(found), who);
        tally.queued += 1;
    }

    /// Skips so many orders that they are given out afresh after `waits` more. It changes nothing.
    pub(crate) fn use_up_orders(&mut self, waits: u32) {
        self.next_order = self.next_order.max(RENUMBER_AT - waits);
    }
}
