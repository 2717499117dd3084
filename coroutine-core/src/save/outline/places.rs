//! Finds the yield of the new version that an old one has become.
//!
//! Every yield that it could be is tried. Those that a statement has crossed, or that are in another
//! branch, are ruled out, and of the rest the one that takes the fewest edits to explain wins.

use alloc::vec::Vec;

use super::causes::Cause;
use super::classes::{Matcher, NEW, OLD};
use super::items::{LEVELS, Role};

/// How many yields are weighed for one state. They are those nearest to its rank among its like.
const MOST_CANDIDATES: usize = 32;

impl Matcher {
    /// The item that the state at the old item `from` goes to. It may still have [`Cause`]s there.
    pub(crate) fn place(&self, from: usize) -> Result<usize, Cause> {
        let item = &self.old.items[from];
        if let Some(label) = item.label() {
            return (self.new.find(label)).ok_or_else(|| Cause::name_is_gone(label));
        }
        if item.has("stray") {
            return Err(Cause::no_place());
        }
        if let Some(twin) = self
            .twin(OLD, from)
            .filter(|&to| !item.is_pause() && self.is_free(to))
        {
            return Ok(twin);
        }
        let all = || (0..self.new.items.len()).filter(|&to| self.is_free(to));
        let is_exact = |to: usize| self.class(OLD, from, 0) == self.class(NEW, to, 0);
        let bounds = self.bounds(from);
        let in_bounds = |&to: &usize| {
            bounds
                .iter()
                .all(|&(twin, is_ahead)| self.is_ahead(NEW, to, twin) == is_ahead)
        };
        let candidates = all()
            .filter(in_bounds)
            .filter(|&to| is_exact(to) || self.may_be_edited(from, to));
        match self.nearest(from, candidates.collect(), true)[..] {
            [only] => Ok(only),
            // Any of several pauses will do, if what lies between them is surely new.
            [first, .., last]
                if item.is_pause() && !(first..last).any(|it| self.may_be_reworded(it)) =>
            {
                Ok(first)
            }
            [_, ..] => Err(Cause::two_places()),
            [] if self.is_spare(OLD, from) => Err(Cause::no_place()),
            [] => match self.nearest(from, all().filter(|&to| is_exact(to)).collect(), false)[..] {
                [first, ..] => Ok(first),
                [] => Err(Cause::no_place()),
            },
        }
    }

    /// Whether it is a state that no old one claims by name.
    fn is_free(&self, to: usize) -> bool {
        let item = &self.new.items[to];
        let is_claimed = item
            .label()
            .is_some_and(|label| self.old.find(label).is_some());
        item.role == Role::Yield && item.state.is_some() && !is_claimed
    }

    /// The nearest item on each side that both versions have once, and whether it is ahead.
    fn bounds(&self, from: usize) -> Vec<(usize, bool)> {
        let bound = |at: usize| {
            let twin = self
                .twin(OLD, at)
                .filter(|_| self.old.items[at].has_effect())?;
            let counts = self.counts_as_effect(&self.new.items[twin]);
            counts.then(|| (twin, self.is_ahead(OLD, from, at)))
        };
        let after = (from + 1..self.old.items.len()).find_map(bound);
        (0..from)
            .rev()
            .find_map(bound)
            .into_iter()
            .chain(after)
            .collect()
    }

    /// Whether `to` could be `from` with other words. A pause may become any other. Anything else must
    /// have as many edited yields of its like before it, and after it, as it had.
    fn may_be_edited(&self, from: usize, to: usize) -> bool {
        if self.old.items[from].is_pause() {
            return self.new.items[to].is_pause();
        }
        let is_shared = |&level: &usize| self.class(OLD, from, level) == self.class(NEW, to, level);
        let has_same_rank =
            |level| self.edited_around(OLD, from, level) == self.edited_around(NEW, to, level);
        self.is_spare(OLD, from)
            && self.is_spare(NEW, to)
            && (1..LEVELS).find(is_shared).is_some_and(has_same_rank)
    }

    /// How many items like this one only its version has, up to the first that both have on each side.
    fn edited_around(&self, side: usize, at: usize, level: usize) -> [usize; 2] {
        let items = &self.side(side).items;
        let count = |others: &mut dyn Iterator<Item = usize>| {
            let effects = others.filter(|&other| items[other].has_effect());
            let edited = effects.take_while(|&other| self.counts(side, other).1 == 0);
            let is_alike =
                |&other: &usize| self.class(side, other, level) == self.class(side, at, level);
            edited.filter(is_alike).count()
        };
        [count(&mut (0..at).rev()), count(&mut (at + 1..items.len()))]
    }

    /// Whether a new item could be an old one with other literals.
    fn may_be_reworded(&self, to: usize) -> bool {
        let was =
            |from| self.is_spare(OLD, from) && self.class(OLD, from, 2) == self.class(NEW, to, 2);
        self.new.items[to].has_effect()
            && self.is_spare(NEW, to)
            && (0..self.old.items.len()).any(was)
    }

    /// Those of the `candidates` that take the fewest edits, of the safe ones if `must_be_safe`.
    fn nearest(&self, from: usize, mut candidates: Vec<usize>, must_be_safe: bool) -> Vec<usize> {
        if candidates.len() > MOST_CANDIDATES {
            let rank = |side, at| {
                let is_alike = |&it: &usize| self.class(side, it, 0) == self.class(OLD, from, 0);
                (0..at).filter(is_alike).count()
            };
            let own = rank(OLD, from);
            let middle = candidates.partition_point(|&to| rank(NEW, to) < own);
            candidates.drain(..middle.saturating_sub(MOST_CANDIDATES / 2));
            candidates.truncate(MOST_CANDIDATES);
        }
        let is_alone = candidates.len() == 1;
        let weigh = |to: usize| {
            let nesting = self.nesting([from, to]);
            let relations = self.relations([from, to], &nesting.loops);
            let counts =
                !must_be_safe || nesting.is_kept() && self.crossings(&relations).is_empty();
            counts.then(|| {
                (
                    if is_alone {
                        0
                    } else {
                        self.distance(&relations)
                    },
                    to,
                )
            })
        };
        let weighed: Vec<_> = candidates.into_iter().filter_map(weigh).collect();
        let least = weighed.iter().map(|&(distance, _)| distance).min();
        let best = weighed
            .into_iter()
            .filter(|&(distance, _)| Some(distance) == least);
        best.map(|(_, to)| to).collect()
    }
}
