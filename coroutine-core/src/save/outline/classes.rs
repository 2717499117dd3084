//! Sorts the items of two versions into classes, and counts how a class lies around a state.
//!
//! Items are never paired one to one, since repeated lines leave that a guess. A state is safe at a
//! place if no class has lost a member on one side of it and gained one on the other.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::items::{Item, LEVELS, Outline, Role, mix};
use super::program::Program;
use super::transfers::Transfers;

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

/// Two versions of a function.
pub(crate) struct Matcher {
    pub(crate) old: Outline,
    pub(crate) new: Outline,
    /// The functions that each may nest.
    pub(super) programs: [Arc<Program>; 2],
    pub(super) transfers: Transfers,
    /// For each version and item, its class at each level. The first is its identity.
    classes: [Vec<[u32; LEVELS]>; 2],
    /// For each class, how many members it has in each version, and the last of them.
    members: Vec<[(u32, usize); 2]>,
}

/// How an item lies to a state: twice the number of loops around both, plus one if it is ahead.
pub(super) type Relation = u16;

/// That of the state itself.
const HERE: Relation = Relation::MAX;

/// A place in each version, and how each item lies to it.
pub(super) type Relations = [Vec<Relation>; 2];

impl Matcher {
    pub(crate) fn new(old: Outline, mut new: Outline, programs: [Arc<Program>; 2]) -> Self {
        if old.is_flat {
            new.flatten_keys();
        }
        let label = |item: &Item| {
            let label = item
                .label()
                .filter(|it| old.find(it).and(new.find(it)).is_some());
            label.map(|label| mix(1, label.as_bytes()))
        };
        let [mut shapes, mut texts] = [(); 2].map(|()| BTreeMap::<u64, [u32; 2]>::new());
        for (side, outline) in [&old, &new].into_iter().enumerate() {
            for item in outline.items.iter().filter(|item| label(item).is_none()) {
                shapes.entry(item.keys[1]).or_default()[side] += 1;
                texts.entry(item.keys[0]).or_default()[side] += 1;
            }
        }
        let is_edited_menu = |item: &Item| {
            item.has("used") && label(item).is_none() && texts[&item.keys[0]].contains(&0)
        };
        let mut menus = BTreeMap::<u64, [u32; 2]>::new();
        for (side, outline) in [&old, &new].into_iter().enumerate() {
            for item in outline.items.iter().filter(|item| is_edited_menu(item)) {
                menus.entry(item.keys[3]).or_default()[side] += 1;
            }
        }
        // A name settles an item. So does its shape if no other has that, whatever its numbers, and so
        // does being the one edited menu of its kind.
        let identity = |item: &Item| match label(item) {
            Some(label) => label,
            None if shapes[&item.keys[1]] == [1, 1] && !item.is_pause() => mix(item.keys[1], &[]),
            None if is_edited_menu(item) && menus[&item.keys[3]] == [1, 1] => {
                mix(item.keys[3], &[3])
            }
            None => item.keys[0],
        };
        let (mut numbers, mut members) = (BTreeMap::new(), Vec::new());
        let classes = [OLD, NEW].map(|side| {
            let items = [&old, &new][side].items.iter().enumerate();
            let classes = items.map(|(at, item)| {
                core::array::from_fn(|level| {
                    let key = match (level, item.keys[0]) {
                        (_, 0) => item.head,
                        (0, _) => identity(item),
                        _ => item.keys[level],
                    };
                    let class = *numbers.entry((level, key)).or_insert_with(|| {
                        members.push([(0, 0); 2]);
                        members.len() as u32 - 1
                    });
                    let (count, last) = &mut members[class as usize][side];
                    (*count, *last) = (*count + 1, at);
                    class
                })
            });
            classes.collect()
        });
        let transfers = match old.is_flat {
            true => Transfers::default(),
            false => Transfers::new([&old, &new], [&programs[OLD], &programs[NEW]]),
        };
        Self {
            programs,
            transfers,
            old,
            new,
            classes,
            members,
        }
    }

    pub(super) fn side(&self, side: usize) -> &Outline {
        [&self.old, &self.new][side]
    }

    pub(super) fn class(&self, side: usize, at: usize, level: usize) -> u32 {
        self.classes[side][at][level]
    }

    /// How many items like this one its own version has, and how many the other has.
    pub(super) fn counts(&self, side: usize, at: usize) -> (u32, u32) {
        let members = &self.members[self.class(side, at, 0) as usize];
        (members[side].0, members[1 - side].0)
    }

    /// Whether the other version has fewer like it, so that it may have been cut or added.
    pub(super) fn is_spare(&self, side: usize, at: usize) -> bool {
        let (own, other) = self.counts(side, at);
        own > other
    }

    /// The same item in the other version, if each has just one like it.
    pub(super) fn twin(&self, side: usize, at: usize) -> Option<usize> {
        let members = &self.members[self.class(side, at, 0) as usize];
        (self.counts(side, at) == (1, 1)).then_some(members[1 - side].1)
    }

    /// Without nesting, an `else` or a pattern that crosses a state shows a change of branch.
    pub(super) fn counts_as_effect(&self, item: &Item) -> bool {
        item.has_effect() || self.old.is_flat && item.role == Role::Way && item.keys[0] != 0
    }

    /// Whether `other` comes after the state `at`, and not in another branch.
    pub(super) fn is_ahead(&self, side: usize, at: usize, other: usize) -> bool {
        other > at
            && !self
                .other_ways(side, at)
                .any(|way| self.side(side).is_inside(other, way))
    }

    /// The later ways of each choice that the state is in.
    fn other_ways(&self, side: usize, at: usize) -> impl Iterator<Item = usize> {
        let outline = self.side(side);
        let is_way = move |at: &usize| outline.items[*at].role == Role::Way && !self.old.is_flat;
        (outline.around(at).filter(is_way)).flat_map(|way| outline.ways_from(way).skip(1))
    }

    /// `loops` are those around the state that both versions have.
    pub(super) fn relations(&self, places: [usize; 2], loops: &[[usize; 2]]) -> Relations {
        [OLD, NEW].map(|side| {
            let (items, at) = (&self.side(side).items, places[side]);
            let mut relations = vec![0; items.len()];
            relations[at..].fill(1);
            for way in self.other_ways(side, at) {
                relations[way..items[way].end].fill(0);
            }
            // A statement finishes after its yield, so a landing above it repeats nothing of it.
            if side == OLD && self.new.is_landing(places[NEW]) {
                let own = items[at].parent.filter(|_| items[at].has("used"));
                own.inspect(|&it| relations[it] = 1);
            }
            for pair in loops {
                let inside = &mut relations[pair[side]..items[pair[side]].end];
                inside.iter_mut().for_each(|relation| *relation += 2);
            }
            relations[at] = HERE;
            relations
        })
    }

    /// For each `key` that items have, how many more have it in the new version.
    fn shifts<K: Ord>(&self, key: impl Fn(usize, usize, &Item) -> Option<K>) -> BTreeMap<K, i32> {
        let mut shifts = BTreeMap::new();
        for (side, step) in [(OLD, -1), (NEW, 1)] {
            let items = self.side(side).items.iter().enumerate();
            for key in items.filter_map(|(at, item)| key(side, at, item)) {
                *shifts.entry(key).or_default() += step;
            }
        }
        shifts
    }

    /// For each item, a hash of the ways that it is in and the state is not.
    fn conditions(&self, side: usize, relations: &[Relation]) -> Vec<u64> {
        let outline = self.side(side);
        let state = relations.iter().position(|&it| it == HERE);
        let mut conditions: Vec<u64> = Vec::with_capacity(outline.items.len());
        for (at, item) in outline.items.iter().enumerate() {
            let outer = item.parent.map_or(0, |parent| conditions[parent]);
            let is_apart = state.is_some_and(|state| !outline.is_inside(state, at));
            conditions.push(match item.role {
                Role::Way if is_apart => mix(outer ^ item.head, &item.arm().to_le_bytes()),
                _ => outer,
            });
        }
        conditions
    }

    /// An old and a new item for each class that has crossed the state, in the new order.
    ///
    /// A line under another condition is a loss and a gain, so it cannot stand in for one that has left.
    pub(super) fn crossings(&self, relations: &Relations) -> Vec<[usize; 2]> {
        let conditions = [OLD, NEW].map(|side| match self.old.is_flat {
            true => vec![0; relations[side].len()],
            false => self.conditions(side, &relations[side]),
        });
        let shifts = self.shifts(|side, at, item| {
            let relation = relations[side][at];
            (relation != HERE && self.counts_as_effect(item))
                .then(|| (self.class(side, at, 0), relation, conditions[side][at]))
        });
        let mut moved = BTreeMap::<_, [BTreeSet<Relation>; 2]>::new();
        for ((class, relation, _), shift) in shifts.into_iter().filter(|it| it.1 != 0) {
            moved.entry(class).or_default()[usize::from(shift > 0)].insert(relation);
        }
        moved
            .retain(|_, [lost, gained]| lost.iter().any(|from| gained.iter().any(|to| from != to)));
        let members = |class: u32| self.members[class as usize].map(|(_, last)| last);
        let mut crossings: Vec<_> = moved.into_keys().map(members).collect();
        crossings.sort_unstable_by_key(|pair| pair[NEW]);
        crossings
    }

    /// How much must have been added and cut if the two places are the same, summed over the levels.
    pub(super) fn distance(&self, relations: &Relations) -> u32 {
        let shifts = (0..LEVELS).flat_map(|level| {
            self.shifts(move |side, at, item| {
                let key = (self.class(side, at, level), relations[side][at]);
                (item.role != Role::Value).then_some(key)
            })
        });
        shifts.map(|(_, shift)| shift.unsigned_abs()).sum()
    }
}
