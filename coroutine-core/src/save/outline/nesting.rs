//! Whether two places are in the same branch, and in the same loops.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::classes::{Matcher, NEW, OLD};
use super::items::Role;

/// What is around a state in both versions.
#[derive(Default)]
pub(super) struct Nesting {
    /// The old and the new item of each loop.
    pub(super) loops: Vec<[usize; 2]>,
    /// It has left a branch, or entered one that was there before.
    pub(super) has_changed_branch: bool,
    /// The same for a loop.
    pub(super) has_changed_loop: bool,
}

impl Nesting {
    pub(super) fn is_kept(&self) -> bool {
        !self.has_changed_branch && !self.has_changed_loop
    }

    fn spoil(&mut self, role: Role) {
        match role {
            Role::Loop => self.has_changed_loop = true,
            _ => self.has_changed_branch = true,
        }
    }
}

impl Matcher {
    pub(super) fn nesting(&self, places: [usize; 2]) -> Nesting {
        let mut nesting = Nesting::default();
        if self.old.is_flat {
            return nesting;
        }
        let (old, new) = (&self.old.items, &self.new.items);
        let [mut left, mut entered] = [OLD, NEW].map(|side| {
            let outline = self.side(side);
            let encloses = |at: &usize| matches!(outline.items[*at].role, Role::Way | Role::Loop);
            outline
                .around(places[side])
                .filter(encloses)
                .collect::<Vec<_>>()
        });
        let (mut pairs, mut next) = (Vec::new(), 0);
        left.retain(|&from| {
            let is_same =
                |&to: &usize| (old[from].head, old[from].arm()) == (new[to].head, new[to].arm());
            let Some(skipped) = entered[next..].iter().position(is_same) else {
                return true;
            };
            next += skipped;
            pairs.push([from, entered.remove(next)]);
            false
        });

        let is_doubtful = |&[from, to]: &[usize; 2]| {
            old[from].role == Role::Way
                && self.has_other_test(from, to)
                && !self.is_vouched_for(from, to)
        };
        // Of two choices with one head, either may be the new one.
        let is_other_arm = |&to: &usize| {
            let is_other =
                |from: usize| old[from].head == new[to].head && old[from].arm() != new[to].arm();
            pairs.iter().any(|pair: &[usize; 2]| is_other(pair[OLD]))
        };
        nesting.has_changed_branch =
            pairs.iter().any(is_doubtful) || entered.iter().any(is_other_arm);

        for from in left {
            let role = old[from].role;
            let is_fresh = |to: usize| new[to].role == role && self.is_spare_head(NEW, to);
            let is_gone = self.is_spare_head(OLD, from);
            let is_successor = |&to: &usize| match new[to].head == old[from].head {
                true => role == Role::Way && self.is_same_arm(from, to),
                false => {
                    is_gone
                        && is_fresh(to)
                        && new[to].arm() == old[from].arm()
                        && self.is_vouched_for(from, to)
                }
            };
            match entered.iter().position(is_successor) {
                Some(nth) => pairs.push([from, entered.remove(nth)]),
                // Its `if` has been taken away.
                None if role == Role::Way && is_gone && !entered.iter().any(|&to| is_fresh(to)) => {
                }
                None => nesting.spoil(role),
            }
        }
        for to in entered
            .into_iter()
            .filter(|&to| !self.is_spare_head(NEW, to))
        {
            nesting.spoil(new[to].role);
        }
        pairs.retain(|pair| old[pair[OLD]].role == Role::Loop);
        nesting.loops = pairs;
        nesting
    }

    /// Whether the other version has fewer choices or loops with the head of this one.
    fn is_spare_head(&self, side: usize, at: usize) -> bool {
        let head = self.side(side).items[at].head;
        let [own, other] = [side, 1 - side].map(|side| {
            let items = self.side(side).items.iter().enumerate();
            let alike = items.filter(|(_, item)| item.head == head);
            // The ways of one choice count once.
            let choices = alike.map(|(at, item)| match item.role {
                Role::Way => item.parent,
                _ => Some(at),
            });
            choices.collect::<BTreeSet<_>>().len()
        });
        own > other
    }

    /// Whether a way that reads as it did is now taken for another reason: an arm above it has changed,
    /// or what has gone into a local that its head names.
    fn has_other_test(&self, from: usize, to: usize) -> bool {
        let ways = [self.old.source(from), self.new.source(to)];
        let [old, new] = ways.map(|way| {
            let earlier = way.outline.items[..way.at].iter();
            let arms =
                earlier.filter(|it| (it.parent, it.head) == (way.item().parent, way.item().head));
            arms.map(|it| it.arm()).collect::<BTreeSet<_>>()
        });
        let [before, after] = ways.map(|way| {
            let values = way.own_trail().into_iter();
            let values =
                values.filter(|it| it.item().role == Role::Value && !it.is_item_around(way));
            values.map(|it| it.words()).collect::<Vec<_>>()
        });
        !old.is_subset(&new) && !new.is_subset(&old) || before != after
    }

    /// A new test may be the opposite of the old one. So among several ways, one is the same as before
    /// only if a line of it has stayed.
    fn is_vouched_for(&self, from: usize, to: usize) -> bool {
        let (items, way) = (&self.old.items, &self.old.items[from]);
        let ways = items
            .iter()
            .filter(|it| (it.parent, it.head) == (way.parent, way.head));
        let stays = |at: usize| {
            items[at].has_effect()
                && self
                    .twin(OLD, at)
                    .is_some_and(|it| self.new.is_inside(it, to))
        };
        way.role == Role::Loop || ways.count() == 1 || (from..way.end).any(stays)
    }

    /// Whether an arm has only been given another pattern, as when a menu gains an option above it.
    fn is_same_arm(&self, from: usize, to: usize) -> bool {
        let arms = [(OLD, from), (NEW, to)].map(|(side, way)| {
            let items = &self.side(side).items;
            let (parent, head) = (items[way].parent, items[way].head);
            let siblings = items
                .iter()
                .filter(|it| (it.parent, it.head) == (parent, head));
            siblings.map(|it| it.arm()).collect::<BTreeSet<_>>()
        });
        let (old, new) = (&self.old.items[from], &self.new.items[to]);
        let is_reworded = !arms[NEW].contains(&old.arm()) && !arms[OLD].contains(&new.arm());
        let is_renumbered = old.has("numbered") && new.has("numbered") && arms[OLD] != arms[NEW];
        let stays = |at: usize| {
            let twin = self
                .twin(OLD, at)
                .filter(|_| self.old.items[at].has_effect());
            twin.is_none_or(|twin| self.old.is_inside(at, from) == self.new.is_inside(twin, to))
        };
        (is_reworded && self.is_vouched_for(from, to) || is_renumbered)
            && (0..self.old.items.len()).all(stays)
    }
}
