//! What keeps a state from going on rightly at a place.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use super::classes::{Matcher, NEW, OLD};
use super::items::{Item, Role, mix, short};
use super::program::bare;
use super::sources::items;
use super::transfers::Shift;

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    /// What a move calls it. A later patch that changes the same thing again gives another.
    pub(crate) id: String,
    pub(crate) message: String,
    pub(crate) weight: Weight,
}

/// What an author's decision can do about a cause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Weight {
    /// It concerns what has happened so far, and so matters wherever the state goes.
    Story,
    /// It concerns this place alone, and may be accepted.
    Place,
    /// The state cannot run at this place.
    Fatal,
}

impl Cause {
    pub(crate) fn new(weight: Weight, id: impl Display, message: impl Display) -> Self {
        Self {
            id: id.to_string(),
            message: message.to_string(),
            weight,
        }
    }

    pub(super) fn no_place() -> Self {
        let message = "the function's yields have changed so that it has no place";
        Self::new(Weight::Fatal, "lost", message)
    }

    pub(super) fn two_places() -> Self {
        let message = "the function's yields have changed so that it has two places";
        Self::new(Weight::Fatal, "lost", message)
    }

    pub(crate) fn name_is_gone(name: &str) -> Self {
        let message = format!(
            "the function no longer has a state of that name; write `landing!('{name})` where it should go on"
        );
        Self::new(Weight::Fatal, "lost", message)
    }
}

/// Names something by its kind and its words.
pub(super) fn id<'w>(kind: &str, words: impl IntoIterator<Item = &'w str>) -> String {
    let hash = words
        .into_iter()
        .fold(0, |hash, word| mix(hash, word.as_bytes()));
    format!("{kind}:{}", short(hash))
}

/// Whether an item that both lists have stands elsewhere in the new one.
pub(super) fn has_shifted(old: &[&str], new: &[&str]) -> bool {
    let is_changed = |&(nth, item): &(usize, &&str)| new.get(nth) != Some(item);
    let mut arrived: Vec<_> = (new.iter().enumerate())
        .filter(|&(nth, it)| old.get(nth) != Some(it))
        .map(|it| it.1)
        .collect();
    arrived.sort_unstable();
    (old.iter().enumerate().filter(is_changed))
        .any(|(_, item)| arrived.binary_search(&item).is_ok())
}

impl Matcher {
    /// All that is wrong if the state at the old item `from` goes on at the new item `to`.
    /// `outer` is what the state that nests it has [handed down](Self::handed_down).
    pub(crate) fn causes(&self, from: usize, to: usize, outer: &[Shift]) -> Vec<Cause> {
        let (mut causes, is_landing) = (Vec::new(), self.new.is_landing(to));
        let nesting = self.nesting([from, to]);
        if is_landing {
            causes.extend(self.dropped_defer_cause(from));
        } else {
            causes.extend(self.wait_causes(from, to));
            causes.extend(self.operands_cause(from, to));
            let moved = [
                (nesting.has_changed_branch, "branch"),
                (nesting.has_changed_loop, "loop"),
            ];
            for (_, what) in moved.into_iter().filter(|(has_changed, _)| *has_changed) {
                let message = format!("it now stands in another {what}");
                causes.push(Cause::new(Weight::Place, what, message));
            }
        }
        for [old, new] in self.crossings(&self.relations([from, to], &nesting.loops)) {
            let id = format!("crossed:{}", short(self.old.items[old].keys[0]));
            let message = format!("`{}` has crossed it", self.new.items[new].text);
            causes.push(Cause::new(Weight::Story, id, message));
        }
        for cause in self.transfers([from, to], &nesting.loops, outer).0 {
            if causes.iter().all(|it| it.message != cause.message) {
                causes.push(cause);
            }
        }
        causes.extend(self.defers_cause(from, to));
        causes.extend(
            nesting
                .loops
                .iter()
                .filter_map(|&pair| self.list_cause(pair)),
        );
        if !self.old.is_flat {
            causes.extend(self.held_causes(from, to));
        }
        causes
    }

    /// What the function that the state waits for must know, to tell whether a line has crossed it.
    pub(crate) fn handed_down(&self, from: usize, to: usize, outer: &[Shift]) -> Vec<Shift> {
        (self.transfers([from, to], &self.nesting([from, to]).loops, outer)).1
    }

    /// The `defer!` blocks that are pending at an item.
    fn pending(&self, side: usize, at: usize) -> Vec<&Item> {
        let outline = self.side(side);
        let is_open = |item: &&Item| item.parent.is_none_or(|it| outline.is_inside(at, it));
        let defers = outline.items[..at]
            .iter()
            .filter(|it| it.role == Role::Defer);
        defers.filter(is_open).collect()
    }

    fn defers_cause(&self, from: usize, to: usize) -> Option<Cause> {
        let (mut old, new) = (self.pending(OLD, from), self.pending(NEW, to));
        let has = |all: &[&Item], item: &Item| all.iter().any(|it| it.keys[0] == item.keys[0]);
        if self.old.is_flat {
            // Format 2 does not mark them, so only one that is new can be seen.
            let before: Vec<_> = self.old.items[..from].iter().collect();
            old = new
                .iter()
                .copied()
                .filter(|item| has(&before, item))
                .collect();
        }
        let keys = |all: &[&Item]| all.iter().fold(0, |hash, it| mix(hash ^ it.keys[0], &[]));
        let message = match new.iter().find(|item| !has(&old, item)) {
            _ if keys(&old) == keys(&new) => return None,
            Some(added) => format!(
                "its pending `defer!` blocks differ: `{}` is new",
                added.text
            ),
            None => "its pending `defer!` blocks differ".into(),
        };
        Some(Cause::new(
            Weight::Story,
            format_args!("defers:{}", short(keys(&new))),
            message,
        ))
    }

    /// At a landing the state's wait is dropped, and a load runs no clean-up.
    fn dropped_defer_cause(&self, from: usize) -> Option<Cause> {
        let program = &self.programs[OLD];
        let reach = program.reach(self.old.nested(from));
        let boxed = reach.may_be_any.then(|| program.all());
        let mut all = reach.known.into_values().chain(boxed.unwrap_or_default());
        let function = all.find(|it| it.items.iter().any(|it| it.role == Role::Defer))?;
        let message = format!("the `defer!` of `{}` would not run", bare(&function.path));
        Some(Cause::new(Weight::Place, "clean-up", message))
    }

    /// A loop that borrows its list has saved only a position in it.
    fn list_cause(&self, [from, to]: [usize; 2]) -> Option<Cause> {
        let (old, new) = (&self.old.items[from], &self.new.items[to]);
        let [before, after] = [(OLD, from), (NEW, to)].map(|(side, at)| {
            // Its bounds may have been worked out from a list.
            let head = self.side(side).source(at);
            let bounds = head.trail().into_iter().flat_map(|it| it.constants());
            let digests = bounds
                .filter(|it| it.starts_with('l'))
                .chain(head.constants());
            digests.filter(|it| *it != "-").collect::<Vec<_>>()
        });
        let id = id(
            "list",
            new.get("walks").into_iter().chain(after.iter().copied()),
        );
        let change = |(before, after): (&&str, &&str)| {
            let Some((before, after)) = items(before).zip(items(after)) else {
                return (before != after).then_some((Weight::Place, "its constant has changed"));
            };
            // Items that cannot be looked into may have moved.
            let is_appended =
                !new.has("reversed") && after.starts_with(&before) && !after.contains(&"?");
            if after.len() < before.len() {
                Some((Weight::Fatal, "its constant list is shorter"))
            } else if has_shifted(&before, &after) || after.len() > before.len() && !is_appended {
                Some((Weight::Place, "the items of its constant list have moved"))
            } else {
                None
            }
        };
        let changes = before.iter().zip(&after).filter_map(change);
        let (weight, how) =
            match old.get("walks") == new.get("walks") && before.len() == after.len() {
                true => changes.max_by_key(|(weight, _)| *weight == Weight::Fatal)?,
                false => (Weight::Place, "it goes over something else"),
            };
        let message = format!("its loop would repeat, skip or lack an item: {how}");
        Some(Cause::new(weight, id, message))
    }

    /// The values of an unfinished expression are saved by their positions in it.
    fn operands_cause(&self, from: usize, to: usize) -> Option<Cause> {
        let (old, new) = (&self.old.items, &self.new.items);
        let statement = new[to].parent.filter(|_| new[to].has("operands"))?;
        let is_same = match self.old.is_flat {
            true => old[..from]
                .iter()
                .any(|it| it.keys[1] == new[statement].keys[1]),
            false => self.expression(OLD, from) == self.expression(NEW, to),
        };
        let id = format!(
            "operands:{}",
            short(
                self.expression(NEW, to)
                    .iter()
                    .fold(0, |hash, it| mix(hash ^ it.0, &[]))
            )
        );
        let message = "the expression that it is a part of has changed, and the values that it holds may have changed places";
        (!is_same).then(|| Cause::new(Weight::Place, id, message))
    }

    /// The statements around a state, literals aside, and the yields that come earlier in them.
    fn expression(&self, side: usize, at: usize) -> Vec<(u64, u32)> {
        let items = &self.side(side).items;
        let mut parts = Vec::new();
        for (nth, outer) in self.side(side).around(at).enumerate() {
            if nth == 0 || items[outer].role == Role::Statement {
                parts.push((items[outer].keys[2], 0));
                let earlier = (outer..at)
                    .filter(|&it| items[it].parent == Some(outer) && items[it].role == Role::Yield);
                parts.extend(earlier.map(|it| (0, self.class(side, it, 0))));
            }
        }
        parts
    }
}
