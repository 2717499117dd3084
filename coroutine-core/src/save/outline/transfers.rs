//! Lines that cross a state by moving into or out of a nested function or a combinator.
//!
//! What a nested function has lost or gained counts at each yield that waits for it. The function that
//! a state itself waits for may be on either side of it. So the state hands its count down, and the
//! nested state completes that with its own.
//!
//! A line that a function has kept counts only against one that was added or cut elsewhere, as when a
//! call is written out in full. Otherwise every `say` would be the same line.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::causes::{Cause, Weight};
use super::classes::{Matcher, NEW, OLD};
use super::items::{Item, Outline, mix, short};
use super::kind;
use super::program::{ANY, Program, bare};

/// A count that is handed down stays within this, so that a recursive function meets only a few.
const MOST_HANDED_DOWN: i32 = 4;

/// Takes the place of a relation for what may be on either side of a state.
const UNDER_WAY: i32 = i32::MAX;

/// How many more of a line there now are on one side of a state, in the functions that nest it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shift {
    key: u64,
    /// Its [relation](super::classes::Relation), which is negative outside a loop around the state.
    relation: i32,
    count: i32,
    text: String,
}

/// What has moved between a function and those that it nests.
#[derive(Default)]
pub(super) struct Transfers {
    /// The key and the text of each line that has.
    moved: BTreeMap<u64, String>,
    /// For each version and path, how many of each line the nested function had, and has.
    lines: [BTreeMap<String, BTreeMap<u64, [i32; 2]>>; 2],
    /// For each version, the paths of the functions that it can reach only through a box.
    boxed: [Vec<String>; 2],
}

/// How many more of a line a yield now waits for.
struct Change {
    key: u64,
    count: i32,
    ground: Ground,
}

#[derive(Clone, Copy, PartialEq)]
enum Ground {
    /// A function that it nests has lost or gained the line.
    Edited,
    /// One that it may nest has.
    Doubtful,
    /// One that it nests has kept the line, which comes and goes with the yield.
    Kept,
}

/// Where a line is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Home<'a> {
    Body,
    Part,
    /// By the path of that function, or by its name if it has moved.
    Nested(&'a str),
}

/// Something that an item does: all of it, or one part of its combinators.
struct Deed {
    /// Exactly, and numbers aside.
    keys: [u64; 2],
    is_part: bool,
}

fn deeds(item: &Item) -> impl Iterator<Item = Deed> {
    let parts = item.list("alone").filter_map(|it| it.split_once('/'));
    let parts = parts.map(|(exact, shape)| ([exact, shape].map(|it| mix(0, it.as_bytes())), true));
    let whole = item
        .has_effect()
        .then_some(([item.keys[0], item.keys[1]], false));
    (whole.into_iter().chain(parts)).map(|([exact, shape], is_part)| Deed {
        keys: [exact, mix(shape, &[])],
        is_part,
    })
}

impl Transfers {
    pub(super) fn new(roots: [&Outline; 2], programs: [&Program; 2]) -> Self {
        let mut transfers = Self::default();
        let reached = [OLD, NEW].map(|side| {
            let mut reach = programs[side].reach(roots[side].all_nested());
            for other in reach
                .may_be_any
                .then(|| programs[side].all())
                .into_iter()
                .flatten()
            {
                if other.path != roots[side].path
                    && reach.known.insert(&other.path, other).is_none()
                {
                    transfers.boxed[side].push(other.path.clone());
                }
            }
            reach.known
        });
        let home = |path| match reached.iter().all(|it| it.contains_key(path)) {
            true => Home::Nested(path),
            false => Home::Nested(bare(path)),
        };
        // For each key: how many each version has in each home, and how many as whole lines.
        let mut counts = BTreeMap::<u64, (BTreeMap<Home<'_>, [i32; 2]>, i32)>::new();
        let mut new_lines = Vec::new();
        for side in [OLD, NEW] {
            let nested = reached[side]
                .iter()
                .map(|(&path, &it)| (Some(home(path)), it));
            for (nested, outline) in nested.chain([(None, roots[side])]) {
                for (item, deed) in outline
                    .items
                    .iter()
                    .flat_map(|it| deeds(it).map(move |deed| (it, deed)))
                {
                    let home = nested.unwrap_or(if deed.is_part { Home::Part } else { Home::Body });
                    for key in deed.keys {
                        let (homes, wholes) = counts.entry(key).or_default();
                        homes.entry(home).or_default()[side] += 1;
                        *wholes += i32::from(!deed.is_part);
                    }
                    new_lines.extend((side == NEW).then_some((deed.keys, &item.text)));
                }
            }
        }

        let [before, after] = reached
            .each_ref()
            .map(|it| BTreeSet::from_iter(it.keys().map(|&path| home(path))));
        let lasts =
            |home: &Home<'_>| *home == Home::Body || before.contains(home) && after.contains(home);
        let totals =
            |key| [OLD, NEW].map(|side| counts[&key].0.values().map(|it| it[side]).sum::<i32>());
        for ([exact, shape], text) in new_lines {
            let key = if totals(shape) == [1, 1] {
                shape
            } else {
                exact
            };
            let (homes, wholes) = &counts[&key];
            let has_moved = homes.values().any(|[old, new]| old > new)
                && homes.values().any(|[old, new]| old < new);
            let may_be_inlined = homes
                .iter()
                .any(|(home, [old, new])| old != new && lasts(home))
                && homes
                    .iter()
                    .any(|(home, [old, new])| old == new && matches!(home, Home::Nested(_)));
            // A part that many combinators share, such as a signal to skip, is no line of the story.
            let is_line = *wholes > 0 || totals(key) == [1, 1];
            if is_line && (has_moved || may_be_inlined || homes.contains_key(&Home::Part)) {
                transfers.moved.insert(key, text.clone());
            }
        }
        let mut lines = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (&key, (homes, _)) in &counts {
            for (&home, &counts) in homes {
                lines.entry(home).or_default().insert(key, counts);
            }
        }
        transfers.lines = [OLD, NEW].map(|side| {
            let paths = reached[side].keys();
            paths
                .filter_map(|&path| Some((path.into(), lines.get(&home(path))?.clone())))
                .collect()
        });
        transfers
    }
}

impl Matcher {
    /// The lines that have crossed the state in this way, and the count for the function that it waits
    /// for. `outer` is the count that was handed down to it.
    pub(super) fn transfers(
        &self,
        places: [usize; 2],
        loops: &[[usize; 2]],
        outer: &[Shift],
    ) -> (Vec<Cause>, Vec<Shift>) {
        let own = self.transfers.moved.iter().map(|(&key, text)| (key, text));
        let watched: BTreeMap<_, _> = own
            .chain(outer.iter().map(|it| (it.key, &it.text)))
            .collect();
        if watched.is_empty() {
            return Default::default();
        }
        // The parts of a combinator, and a boxed function, are each a side of their own.
        let mut counts = BTreeMap::<u64, BTreeMap<(i32, &str), i32>>::new();
        let mut add =
            |key, side, count| *counts.entry(key).or_default().entry(side).or_default() += count;
        outer
            .iter()
            .for_each(|it| add(it.key, (it.relation, ""), it.count));
        let hands_down = [OLD, NEW].into_iter().all(|side| {
            let (outline, at) = (self.side(side), places[side]);
            matches!(outline.items[at].kind, kind::NESTED | kind::STORED)
                && outline.nested(at).all(|it| !it.starts_with(ANY))
        });
        let (relations, behind) = (self.relations(places, loops), 2 * loops.len() as i32);
        // The lines in the function that it waits for, and whether that has lost or gained some.
        let mut inside = BTreeMap::<u64, BTreeSet<bool>>::new();
        // By key and relation: the kept lines, and whether some may have been lost, or gained.
        let mut kept = BTreeMap::<(u64, i32), i32>::new();
        let mut doubts = BTreeMap::<u64, BTreeSet<(i32, bool)>>::new();
        for (side, step) in [(OLD, -1), (NEW, 1)] {
            let (outline, mut known) = (self.side(side), BTreeMap::new());
            for (at, item) in outline.items.iter().enumerate() {
                // The state's own line has begun.
                let is_here = at == places[side];
                let relation = if is_here {
                    behind
                } else {
                    relations[side][at].into()
                };
                for key in deeds(item)
                    .flat_map(|it| it.keys)
                    .filter(|it| watched.contains_key(it))
                {
                    add(key, (relation, ""), step);
                }
                for path in outline.nested(at) {
                    for &Change { key, count, ground } in &*known
                        .entry(path)
                        .or_insert_with(|| self.changes(side, path, &watched))
                    {
                        match (ground, is_here) {
                            (_, true) if hands_down => {
                                let edit = (ground != Ground::Kept).then_some(count > 0);
                                inside.entry(key).or_default().extend(edit);
                            }
                            (Ground::Edited, true) => add(key, (relation, bare(path)), count),
                            (Ground::Edited, false) => add(key, (relation, ""), count),
                            (Ground::Doubtful, _) => {
                                let relation = if is_here { UNDER_WAY } else { relation };
                                doubts.entry(key).or_default().insert((relation, count > 0));
                                add(key, (behind, ""), 0);
                            }
                            (Ground::Kept, true) => {}
                            (Ground::Kept, false) => {
                                *kept.entry((key, relation)).or_default() += count
                            }
                        }
                    }
                }
            }
        }

        let (mut causes, mut inner) = (Vec::new(), Vec::new());
        for (key, mut sides) in counts {
            let (text, total) = (watched[&key], sides.values().sum::<i32>());
            for (&(_, relation), &count) in kept.range((key, i32::MIN)..=(key, i32::MAX)) {
                if count.signum() == -total.signum() {
                    *sides.entry((relation, "")).or_default() += count;
                }
            }
            let may_have_crossed = doubts.remove(&key).is_some_and(|mut all| {
                let changed = sides.iter().filter(|it| *it.1 != 0);
                all.extend(changed.map(|(&(relation, _), &count)| (relation, count > 0)));
                // A doubt cannot be handed down.
                all.extend(
                    inside
                        .get(&key)
                        .into_iter()
                        .flatten()
                        .map(|&it| (UNDER_WAY, it)),
                );
                let crosses = |&(from, is_gain): &(i32, bool)| {
                    !is_gain
                        && all
                            .iter()
                            .any(|&(to, is_gain)| is_gain && (to != from || to == UNDER_WAY))
                };
                all.iter().any(crosses)
            });
            if may_have_crossed
                || sides.values().any(|&it| it < 0) && sides.values().any(|&it| it > 0)
            {
                causes.push(Cause::new(
                    Weight::Story,
                    format_args!("crossed:{}", short(key)),
                    format!("`{text}` has crossed it"),
                ));
            } else if inside.contains_key(&key) {
                inner.extend(sides.into_iter().filter(|it| it.1 != 0).map(
                    |((relation, _), count)| Shift {
                        key,
                        relation: (relation - behind).max(relation.rem_euclid(2) - 2),
                        count: count.clamp(-MOST_HANDED_DOWN, MOST_HANDED_DOWN),
                        text: text.clone(),
                    },
                ));
            }
        }
        inner.sort_unstable();
        inner.dedup();
        (causes, inner)
    }

    /// The `watched` lines that the functions from `path` down have lost, for the old version, or
    /// gained, for the new one, and those that they have kept.
    fn changes(&self, side: usize, path: &str, watched: &BTreeMap<u64, &String>) -> Vec<Change> {
        let program = &self.programs[side];
        let (reach, sure) = (program.reach([path]), program.sure_reach(path).known);
        let boxed = self.transfers.boxed[side]
            .iter()
            .filter(|_| reach.may_be_any);
        let mut changes = Vec::new();
        for path in reach.known.keys().copied().chain(boxed.map(String::as_str)) {
            let is_sure = sure.contains_key(path);
            let is_doubtful = !is_sure && reach.known.contains_key(path);
            let lines = self.transfers.lines[side].get(path).into_iter().flatten();
            for (&key, &[old, new]) in lines.filter(|it| watched.contains_key(it.0)) {
                let (count, ground) = match new - old {
                    0 if is_sure => ([-old, new][side], Ground::Kept),
                    gain if gain == 0 || (gain > 0) != (side == NEW) => continue,
                    gain if is_doubtful => (gain, Ground::Doubtful),
                    gain => (gain, Ground::Edited),
                };
                changes.push(Change { key, count, ground });
            }
        }
        changes
    }
}
