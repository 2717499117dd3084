//! Whether the values that a state holds still mean what they did.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use super::causes::{Cause, Weight, has_shifted, id};
use super::classes::{Matcher, NEW, OLD};
use super::items::{Item, Role, mix, short};
use super::kind;
use super::sources::{Source, items};

/// A local, and where its first value came from.
#[derive(Clone, Copy)]
struct Declared<'a> {
    /// `x'2` for the second local that is called `x`.
    local: &'a str,
    line: Source<'a>,
    /// Hashes of its pattern and its value: exactly, and literals aside unless that leaves nothing.
    exact: &'a str,
    shape: Option<&'a str>,
    /// Its place in that pattern.
    slot: usize,
    is_held: bool,
}

/// The name that a local has in the source.
fn name(local: &str) -> &str {
    local.split('\'').next().unwrap_or(local)
}

/// Whether a yield waits for a `join` or a `join_all`, also as a part of another combinator.
fn has_join(item: &Item) -> bool {
    let parts = item
        .list("parts")
        .filter_map(|it| it.split('=').nth(1)?.bytes().next());
    parts
        .chain([item.kind])
        .any(|it| matches!(it, kind::JOIN | kind::JOIN_ALL))
}

fn written<'a>(line: Source<'a>, name: &str) -> core::str::SplitTerminator<'a, char> {
    line.item().get(name).unwrap_or("").split_terminator('.')
}

/// The items of the lists that a line spells or names.
fn listed(line: Source<'_>) -> impl Iterator<Item = &str> {
    written(line, "options").chain(line.constants().filter_map(items).flatten())
}

/// Whether a menu has lost an option, or may have gained one before its last.
fn is_resized(old: &[&str], new: &[&str]) -> bool {
    new.len() < old.len() || new.len() > old.len() && new[..old.len()].last() != old.last()
}

/// The locals that are in scope at a state, or are hidden there by a namesake.
fn declared(state: Source<'_>) -> Vec<Declared<'_>> {
    let (outline, held) = (
        state.outline,
        BTreeSet::from_iter(state.item().list("holds")),
    );
    let mut all = Vec::new();
    for line in (0..state.at).map(|at| outline.source(at)) {
        let is_open = line
            .item()
            .parent
            .is_none_or(|it| outline.is_inside(state.at, it));
        if let Some(origin) = line.item().get("origin").filter(|_| is_open) {
            let (exact, shape) = origin
                .split_once('/')
                .map_or((origin, None), |it| (it.0, Some(it.1)));
            all.extend(
                line.item()
                    .list("into")
                    .enumerate()
                    .map(|(slot, local)| Declared {
                        local,
                        line,
                        exact,
                        shape,
                        slot,
                        is_held: held.contains(local),
                    }),
            );
        }
    }
    all
}

impl Declared<'_> {
    fn is_namesake(&self, other: &Self) -> bool {
        name(self.local) == name(other.local)
    }

    fn is_alike(&self, other: &Self) -> bool {
        self.shape.is_some() && (self.shape, self.slot) == (other.shape, other.slot)
    }

    /// Whether the value of `other`, its namesake in the other version, is that of another local in
    /// this one. `own` and `others` are the locals of the two versions.
    fn has_displaced(&self, other: &Self, own: &[Self], others: &[Self]) -> bool {
        // `let x = x + 1` is only a new line about the same `x`.
        let is_derived = |it: &Self| {
            self.line
                .trail()
                .iter()
                .any(|source| source.at == it.line.at)
        };
        let is_hidden = |it: &Self| {
            it.is_namesake(other)
                && (it.exact, it.slot) == (other.exact, other.slot)
                && !it.is_held
                && !is_derived(it)
        };
        let is_renamed = |it: &Self| {
            let was_so = others
                .iter()
                .any(|old| old.is_namesake(it) && old.is_alike(it));
            it.is_held
                && it.is_alike(other)
                && !self.is_alike(other)
                && !it.is_namesake(other)
                && !was_so
        };
        (self.shape.is_some() && self.shape == other.shape && self.slot != other.slot)
            || own.iter().any(|it| is_hidden(it) || is_renamed(it))
    }
}

impl Matcher {
    pub(super) fn held_causes(&self, from: usize, to: usize) -> Vec<Cause> {
        let states = [self.old.source(from), self.new.source(to)];
        let [old, new] = states.map(declared);
        let mut causes = Vec::from_iter(self.answer_cause(states));
        let mut unpaired: Vec<_> = old.iter().filter(|it| it.is_held).collect();
        for is in new.iter().filter(|it| it.is_held) {
            let Some(nth) = unpaired.iter().position(|it| it.is_namesake(is)) else {
                continue;
            };
            let (was, name) = (unpaired.remove(nth), name(is.local));
            let is_same = (was.exact, was.slot) == (is.exact, is.slot);
            if !is_same && (is.has_displaced(was, &new, &old) || was.has_displaced(is, &old, &new))
            {
                let message = format!(
                    "the name `{name}` has passed to another value; give that another name, and the saved one `#[save(was = \"{name}\")]`"
                );
                causes.push(Cause::new(Weight::Place, id("name", [name]), message));
            }
            causes.extend(self.options_cause(states, [was, is]));
            let [before, after] = [(OLD, was), (NEW, is)]
                .map(|(side, it)| self.held_signals(side, states[side], it.local));
            if !after.is_empty() && !before.iter().all(|it| after.contains(it)) {
                let hash = after.iter().fold(0, |hash, signal| mix(hash ^ signal, &[]));
                let message = format!("`{name}` holds a signal that has changed");
                causes.push(Cause::new(
                    Weight::Place,
                    format_args!("held:{}", short(hash)),
                    message,
                ));
            }
        }
        causes
    }

    /// A held list keeps its saved options, while the code that takes the answer to them is new.
    fn options_cause(&self, states: [Source<'_>; 2], locals: [&Declared<'_>; 2]) -> Option<Cause> {
        let (state, line) = (states[NEW], locals[NEW].line);
        let (outline, items) = (state.outline, &state.outline.items);
        let loops = (outline.around(state.at)).filter(|&it| items[it].role == Role::Loop);
        let asks = |&at: &usize| {
            let trail = || outline.source(at).own_trail().into_iter();
            at != state.at && items[at].has("used") && trail().any(|it| it.at == line.at)
        };
        let [before, after] = [OLD, NEW].map(|side| {
            let trail = states[side].held_trail([locals[side].local].into_iter());
            let mut lines = self.with_results(side, trail);
            lines.retain(|it| it.item().role == Role::Value);
            Vec::from_iter(lines.into_iter().flat_map(listed))
        });
        let has_changed = has_shifted(&before, &after) || is_resized(&before, &after);
        let mut later = loops.last().unwrap_or(state.at)..items.len();
        (has_changed && !line.item().has("item") && later.any(|at| asks(&at))).then(|| {
            let name = name(locals[NEW].local);
            let message = format!("`{name}` keeps its saved options, which have changed places");
            Cause::new(Weight::Place, id("options", after), message)
        })
    }

    /// The constant signals that have gone into a local, or else its words if a later yield waits for it.
    fn held_signals<'a>(&'a self, side: usize, state: Source<'a>, local: &'a str) -> Vec<u64> {
        let trail = state.held_trail([local].into_iter());
        let sources = self.with_results(side, trail.clone()).into_iter();
        let signals: Vec<_> = sources
            .filter(|it| it.may_give_a_signal())
            .flat_map(Source::signals)
            .collect();
        let mut later = state.outline.items[state.at + 1..].iter();
        if signals.is_empty()
            && later
                .any(|it| it.kind == kind::SIGNAL && it.list("from").eq([local]) && !it.has("acts"))
        {
            return trail
                .into_iter()
                .filter(|it| !it.is_item_around(state))
                .map(Source::words)
                .collect();
        }
        signals
    }

    /// What the answer of a yield is a position among, and whether that is written as a list.
    fn options<'a>(&'a self, side: usize, menu: Source<'a>) -> (Vec<&'a str>, bool) {
        let mut lines = self.with_results(side, menu.own_trail());
        lines.retain(|it| it.item().role == Role::Value && !it.is_item_around(menu));
        lines.push(menu);
        match Vec::from_iter(lines.iter().copied().flat_map(listed)) {
            listed if listed.is_empty() => (
                lines.iter().flat_map(|&it| written(it, "texts")).collect(),
                false,
            ),
            listed => (listed, true),
        }
    }

    /// The yields whose answers a state holds, also by way of its wait or its unfinished expression.
    fn answered<'a>(&'a self, side: usize, state: Source<'a>) -> Vec<Source<'a>> {
        let (item, outline) = (state.item(), state.outline);
        let mut lines = state.held_trail(item.list("holds").chain(item.list("from")));
        let first = item
            .parent
            .filter(|_| item.has("operands"))
            .unwrap_or(state.at);
        lines.extend((first..state.at).map(|at| outline.source(at)));
        lines = self.with_any_results(side, lines);
        if item.has("used") && has_join(item) {
            // A part that has ended keeps its output until the others have.
            lines.extend(&self.with_any_results(side, [state].into())[1..]);
        }
        lines.retain(|it| it.item().has("used"));
        lines
    }

    /// An answer that is still held is a position among the options that were shown.
    fn answer_cause(&self, states: [Source<'_>; 2]) -> Option<Cause> {
        let answered = [OLD, NEW].map(|side| self.answered(side, states[side]));
        let menus = [OLD, NEW].map(|side| {
            let menus = answered[side].iter().map(|&it| self.options(side, it));
            menus.collect::<Vec<_>>()
        });
        let [old, new] = [OLD, NEW].map(|side| {
            let mut met = BTreeSet::from_iter(&menus[1 - side]);
            Vec::from_iter(menus[side].iter().filter(|&it| met.insert(it)))
        });
        let shifted = new
            .iter()
            .filter(|is| old.iter().any(|was| has_shifted(&was.0, &is.0)));
        // If as many lists have been edited as there were, each is known by its turn.
        let [before, after] = [&old, &new].map(|all| Vec::from_iter(all.iter().filter(|it| it.1)));
        let resized = (before.iter().zip(&after))
            .filter(|(was, is)| before.len() == after.len() && is_resized(&was.0, &is.0));
        let shifted = shifted.min().or(resized.map(|it| *it.1).next());
        let what = (states[NEW].item().list("holds"))
            .find(|&local| {
                states[NEW]
                    .held_trail([local].into_iter())
                    .iter()
                    .any(|it| it.item().has("used"))
            })
            .map_or("it".into(), |local| format!("`{}`", name(local)));
        match shifted {
            Some((options, _)) => {
                let message =
                    format!("{what} holds an answer to options which have changed places");
                Some(Cause::new(
                    Weight::Place,
                    id("answer", options.iter().copied()),
                    message,
                ))
            }
            None => self.arms_cause(states, &answered),
        }
    }

    /// Options that come from a plain function, a parameter or the world cannot be seen. That they have
    /// changed places shows in the arms that take the answer.
    fn arms_cause(
        &self,
        states: [Source<'_>; 2],
        answered: &[Vec<Source<'_>>; 2],
    ) -> Option<Cause> {
        // For each class of line, how many more of it each arm now has.
        let mut counts = BTreeMap::<u32, BTreeMap<u64, i32>>::new();
        let ways =
            [OLD, NEW].map(|side| self.arms_of_unseen_menus(side, states[side], &answered[side]));
        for (side, step) in [(OLD, -1), (NEW, 1)] {
            let items = &self.side(side).items;
            for &way in &ways[side] {
                for at in (way + 1..items[way].end)
                    .filter(|&at| items[at].keys[0] != 0 && items[at].role != Role::Way)
                {
                    *counts
                        .entry(self.class(side, at, 0))
                        .or_default()
                        .entry(items[way].arm())
                        .or_default() += step;
                }
            }
        }
        let has_moved = |arms: &BTreeMap<_, i32>| {
            arms.values().any(|&it| it < 0) && arms.values().any(|&it| it > 0)
        };
        let moved = counts.values().filter(|arms| has_moved(arms)).flatten();
        let hash = moved
            .map(|(&arm, &count)| mix(arm, &count.to_le_bytes()))
            .reduce(u64::wrapping_add)?;
        let message = "the arms that take its answer have changed places";
        Some(Cause::new(
            Weight::Place,
            format_args!("arms:{}", short(hash)),
            message,
        ))
    }

    fn arms_of_unseen_menus(
        &self,
        side: usize,
        state: Source<'_>,
        answered: &[Source<'_>],
    ) -> Vec<usize> {
        let outline = self.side(side);
        let is_unseen = |menu: &&Source<'_>| {
            let is_own = core::ptr::eq(menu.outline, outline) && menu.item().has("used");
            let asked = || self.with_results(side, [**menu].into()).into_iter();
            is_own && !asked().any(|it| it.item().has("used") && self.options(side, it).1)
        };
        let menus: Vec<_> = answered.iter().chain([&state]).filter(is_unseen).collect();
        let takes_an_answer = |way: Source<'_>| {
            let (trail, parent) = (way.trail(), way.item().parent);
            (menus.iter())
                .any(|menu| menu.item().parent == parent || trail.iter().any(|it| it.at == menu.at))
        };
        let ways = (0..outline.items.len())
            .filter(|&at| !menus.is_empty() && outline.items[at].has("numbered"));
        ways.filter(|&way| takes_an_answer(outline.source(way)))
            .collect()
    }
}
