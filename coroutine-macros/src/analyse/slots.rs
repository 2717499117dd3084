//! Chooses the locals that live in slots beside the state enum.
//!
//! A *resident* is in its slot from its binding on, and is used through a reference. That spares a large
//! local a copy on each resume, and lets what a `defer!` names outlast a panic. The enum is dropped
//! before the slots, so what has to be dropped after a resident needs a slot too. It may be a mere
//! *passenger*, which is there only while the machine is suspended.

use std::collections::{BTreeMap, BTreeSet};

use super::carry::Facts;
use super::uses::{TakenOut, Uses};
use super::{Plan, sizes};
use crate::errors::Errors;
use crate::ir::{DeferId, LocalId, Origin, PanicNeeds, Shape, StmtId, Usage};

#[derive(Default)]
pub struct Slots {
    /// The locals of each slot, no two of which are in scope together. Later slots are dropped first.
    pub locals: Vec<Vec<LocalId>>,
    pub residents: BTreeSet<LocalId>,
    /// The residents that a statement has to use by name.
    pub taken_out: BTreeMap<StmtId, Vec<TakenOut>>,
    /// The residents that a join passes on for a `defer!`, although they may have been moved away.
    pub maybe_gone: BTreeSet<(StmtId, LocalId)>,
    pub panic_needs: PanicNeeds,
    /// How many slots belong to the locals before each `defer!`.
    pub pinned: BTreeMap<DeferId, usize>,
}

impl Slots {
    pub fn slot_of(&self, local: LocalId) -> Option<usize> {
        self.locals.iter().position(|it| it.contains(&local))
    }
}

/// `may_hold_unique` says whether the function is given anything that could contain a `&mut`.
pub fn assign(facts: &Facts<'_>, may_hold_unique: bool, plan: &mut Plan<'_>, errors: &mut Errors) {
    let (body, large) = (facts.body, sizes::worth_a_slot(facts, plan));
    if large.is_empty() && plan.cancels.is_empty() {
        return;
    }
    let copied = copied(facts);
    let matters = |id: &LocalId| body.locals[*id].drop_matters() && !copied.contains(id);
    let cancels = plan.cancels.values();
    let named = cancels.flat_map(|it| it.held.iter().chain(it.dropped.keys()));
    let named = BTreeSet::from_iter(named.copied());
    let mut after_a_defer = BTreeSet::new();
    for carry in plan.yields.values() {
        if let Some(defer) = body.pending_at(carry.at).next() {
            let outer = carry.held.range(..body.defers[defer.0].first_inner);
            after_a_defer.extend(outer.copied().filter(matters));
        }
    }

    let mut slots = Slots::default();
    let mut slotted = &named | &after_a_defer;
    let mut joined = Vec::new();
    for id in &slotted | &(&large - &copied) {
        let uses = Uses::of(id, facts, plan, may_hold_unique);
        let taken_out = match body.locals[id].origin {
            Origin::Item(_) => None,
            _ if named.contains(&id) => Some(uses.for_a_defer(&mut slots.panic_needs, errors)),
            Origin::User => uses.if_all_is_plain(),
            _ => None,
        };
        let Some(taken_out) = taken_out else { continue };
        for &join in plan.joins.keys() {
            if uses.is_in_its_slot(join, &taken_out) {
                joined.push((join, id));
            } else if uses.is_kept_for_a_defer(join) {
                joined.push((join, id));
                slots.maybe_gone.insert((join, id));
            }
        }
        for (stmt, taken_out) in taken_out {
            slots.taken_out.entry(stmt).or_default().push(taken_out);
        }
        slots.residents.insert(id);
        slotted.insert(id);
    }
    add_passengers(&mut slotted, &matters, plan);
    // A resident stays in its slot across a join, so the join need not drop it.
    for (join, id) in joined {
        plan.joins.entry(join).and_modify(|carry| {
            carry.dropped.remove(&id);
            carry.held.insert(id);
        });
    }

    let in_use = |slots: &Slots, before: LocalId, at: StmtId| {
        let is_seen = |&id: &LocalId| id < before && body.locals[id].scope.end > at;
        let highest = slots.locals.iter().rposition(|it| it.iter().any(is_seen));
        highest.map_or(0, |index| index + 1)
    };
    for id in slotted {
        let index = in_use(&slots, id, body.locals[id].scope.start);
        match slots.locals.get_mut(index) {
            Some(sharers) => sharers.push(id),
            None => slots.locals.push(vec![id]),
        }
    }
    for &id in plan.cancels.keys() {
        let defer = &body.defers[id.0];
        let count = in_use(&slots, defer.first_inner, defer.guarded.start);
        slots.pinned.insert(id, count);
    }
    plan.slots = slots;
}

/// What is passed by value and used again is `Copy` or a reference. It has no destructor, and people do
/// not pass large things so.
fn copied(facts: &Facts<'_>) -> BTreeSet<LocalId> {
    let mut copied = BTreeSet::new();
    facts.for_each_use(&|_| true, |mention, live| {
        if mention.usage == Usage::Move
            && !mention.may_hide_a_move
            && live.contains(&mention.local)
            && facts.locals[mention.local].shape != Shape::Scalar
        {
            copied.insert(mention.local);
        }
    });
    copied
}

/// Adds what is declared before a local that has a slot, is held with it, and so is dropped after it.
fn add_passengers(
    slotted: &mut BTreeSet<LocalId>,
    matters: &dyn Fn(&LocalId) -> bool,
    plan: &Plan<'_>,
) {
    let start = BTreeSet::from_iter(plan.body.parameters.iter().copied());
    let mut open: Vec<_> = slotted.iter().copied().filter(matters).collect();
    while let Some(inner) = open.pop() {
        let states = plan.yields.values().map(|it| &it.held).chain([&start]);
        let beside = states.filter(|held| held.contains(&inner));
        let outer = beside.flat_map(|held| held.range(..inner)).copied();
        open.extend(outer.filter(|id| matters(id) && slotted.insert(*id)));
    }
}
