//! Shares out a coroutine's waits among the machines in it, and sees that they agree.
//!
//! The scheduler holds one wait for a coroutine, or one for each unfinished part of its combinators.
//! A state hands its share to the machine that it nests, or splits it among its parts.

use core::cell::Cell;

use smallvec::SmallVec;

use super::Kind;
use crate::kernel::goal::{Awaited, Goal};
use crate::save::outline::kind;
use crate::save::value::{Node, Raw, Read, Shapes, ValueError, deeper};

/// A value that is going to be resumed.
#[derive(Clone, Copy)]
pub(in crate::save) struct Resumed<'a> {
    pub(super) address: usize,
    /// None if it has not begun, or has been cancelled.
    pub(super) waits: &'a [Cell<Awaited>],
    /// Whether a combinator has counted those.
    pub(super) is_part: bool,
}

/// Sorted by address.
pub(super) type Shares<'a> = SmallVec<[Resumed<'a>; 4]>;

/// What a state's waits have against it. It is not told until its values are known to fit.
pub(super) type Contradiction = Option<&'static str>;

const MISCOUNTED: &str = "its waits are more or fewer than its state has";

impl<'a> Resumed<'a> {
    /// A coroutine, with all its waits.
    #[inline]
    pub(in crate::save) fn whole(state: Raw<'_>, waits: &'a [Cell<Awaited>]) -> Self {
        Self {
            address: state.address(),
            waits,
            is_part: false,
        }
    }

    #[inline]
    pub(super) fn find(all: &[Self], raw: Raw<'_>) -> Option<Self> {
        let found = all.binary_search_by_key(&raw.address(), |it| it.address);
        found.ok().map(|nth| all[nth])
    }

    /// For a state that nests nothing. `None` is the start.
    #[inline]
    pub(super) fn check(&self, kind: Option<Kind>) -> Contradiction {
        let goal = match self.waits {
            [] => return None,
            [wait] => wait.get().goal,
            _ => return Some(MISCOUNTED),
        };
        let is_for_a_task = matches!(goal, Goal::Task | Goal::Ended(_));
        let fits = match kind.filter(|kind| kind.is_certain).map(|kind| kind.letter) {
            Some(kind::HANDLE) => is_for_a_task,
            Some(kind::SIGNAL) => matches!(goal, Goal::Signal | Goal::Tick | Goal::Drain),
            // It may have been any `Wait` before a patch.
            Some(kind::CONDITION) => !is_for_a_task,
            Some(_) => !is_for_a_task && goal != Goal::Signal,
            None => true,
        };
        (!fits).then_some("its wait is of another kind than its state has")
    }

    /// Adds to `shares` what runs in `wait`: that itself, or else its parts if it is a combinator.
    pub(super) fn share(
        self,
        wait: Raw<'a>,
        shapes: &'a Shapes<'a>,
        depth: u16,
        shares: &mut Shares<'a>,
    ) -> Read<Contradiction> {
        let parts = (!wait.is_null())
            .then(|| wait.variant(shapes))
            .transpose()?;
        let parts = parts.flatten().filter(|(name, _)| *name == "parts");
        let parts = parts.and_then(|(_, parts)| parts).map(|it| it.node(shapes));
        let Some(Node::List(mut parts)) = parts.transpose()? else {
            shares.push(Self {
                address: wait.address(),
                ..self
            });
            return Ok(None);
        };
        let (mut rest, mut contradiction) = (self.waits, None);
        while let Some(part) = parts.next()? {
            let [Some(stage), Some(work)] = part.fields(["stage", "work"], shapes)? else {
                return Ok(None);
            };
            let count = match stage.variant(shapes)? {
                Some(("Over", _)) => {
                    return Ok(Some("a combinator that has ended cannot be resumed"));
                }
                Some(("Waiting", Some(count))) if !self.waits.is_empty() => count
                    .unsigned()
                    .map_or(0, |it| it.try_into().unwrap_or(usize::MAX)),
                Some(("Done", _)) => continue,
                _ => 0,
            };
            let Some((waits, others)) = rest.split_at_checked(count) else {
                return Ok(Some(MISCOUNTED));
            };
            rest = others;
            if let Some((_, Some(held))) = work.variant(shapes)? {
                let part = Self {
                    waits,
                    is_part: true,
                    ..self
                };
                contradiction =
                    contradiction.or(part.share(held, shapes, deeper(depth)?, shares)?);
            }
        }
        Ok(contradiction.or((!rest.is_empty()).then_some(MISCOUNTED)))
    }

    /// Drops them, so that it goes on in the next drain of its point.
    pub(super) fn land(&self) {
        let point = self.waits.first().map(|wait| wait.get().point);
        for (wait, point) in self.waits.iter().zip(core::iter::repeat(point).flatten()) {
            wait.set(Awaited::plain(point, Goal::Drain, false));
        }
    }

    /// The ids of the signals that it waits for.
    pub(super) fn signals(&self) -> impl Iterator<Item = u64> {
        let waits = self.waits.iter().map(Cell::get);
        waits
            .filter(|wait| wait.goal == Goal::Signal)
            .map(|wait| wait.value)
    }

    /// Has it wait for the second signal of a pair in place of the first.
    pub(super) fn replace_signals(&self, pairs: &[(u64, u64)]) {
        for cell in self.waits {
            let mut wait = cell.get();
            if let Some(&(_, is)) = pairs
                .iter()
                .find(|it| (Goal::Signal, it.0) == (wait.goal, wait.value))
            {
                wait.value = is;
                cell.set(wait);
            }
        }
    }
}

/// No patch explains it if the function is as it was.
#[cold]
pub(super) fn contradicted(how: &str, is_unchanged: bool) -> ValueError {
    match is_unchanged {
        true => ValueError::damage(how),
        false => ValueError::new(how),
    }
}
