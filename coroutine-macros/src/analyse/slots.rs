//! Chooses the locals that live in slots beside the state enum, and how each segment gets at them.
//!
//! Going from one variant to the next moves the locals, which for a large one costs far more than
//! the resume. A local in a slot is used through a reference wherever no use can move it. A last use,
//! which may, takes it out first, and a segment for which neither will do takes it out at its start.

use std::collections::{BTreeMap, BTreeSet};

use super::carry::{Carry, Facts};
use super::contents::Content;
use super::graph::{Effect, Graph, NodeId};
use super::{Entry, Plan, Segment, sizes};
use crate::ir::locals::{FirstValue, Local, LocalId, Origin, Shape};
use crate::ir::{Block, Body, Kind, Mention, Role, StmtId, Usage};
use crate::syntax::place::{Projection, without_derefs};

#[derive(Default)]
pub struct Slots {
    /// The locals of each slot, of which it holds one at a time. Later slots are dropped first.
    pub locals: Vec<Vec<LocalId>>,
    /// Which are in their slots at each yield and join. A join may pass one by value instead.
    held: BTreeSet<(StmtId, LocalId)>,
}

impl Slots {
    pub fn slot_of(&self, local: LocalId) -> Option<usize> {
        self.locals
            .iter()
            .position(|locals| locals.contains(&local))
    }

    pub fn holds(&self, carry: &Carry, local: LocalId) -> bool {
        self.held.contains(&(carry.at, local))
    }
}

/// The locals that a segment uses in place, each with the statements that take it out first.
pub type InPlace = BTreeMap<LocalId, BTreeSet<StmtId>>;

/// `may_hold_unique` says whether the function is given anything that could contain a `&mut`.
pub fn assign(body: &Body, facts: &Facts<'_>, may_hold_unique: bool, plan: &mut Plan<'_>) {
    let mut slotted = BTreeSet::new();
    let mut found = Vec::new();
    for local in sizes::worth_a_slot(body, facts, plan) {
        let study = Study::of(local, body, facts, plan, may_hold_unique);
        let visits = plan.segments.iter().enumerate();
        let visits: Vec<_> = visits
            .filter_map(|(index, segment)| Some((index, study.visit(segment)?)))
            .collect();
        if let (Some(outer), false) = (outer_locals(local, body, plan), visits.is_empty()) {
            slotted.extend(outer.into_iter().chain([local]));
            found.push((local, study.joins(), visits));
        }
    }

    let mut slots = Slots::default();
    let mut beside: BTreeMap<LocalId, BTreeSet<StmtId>> = BTreeMap::new();
    for carry in plan.yields.values() {
        slots.held.extend(
            carry
                .held
                .intersection(&slotted)
                .map(|&local| (carry.at, local)),
        );
    }
    for (local, joins, visits) in found {
        slots
            .held
            .extend(joins.into_iter().map(|join| (join, local)));
        for (index, visit) in visits {
            // Its slot is borrowed until its scope ends, even where it is no longer held.
            let in_scope = visit
                .exits
                .iter()
                .filter(|&&at| body.locals[local].in_scope_at(at));
            beside.entry(local).or_default().extend(in_scope);
            plan.segments[index]
                .in_place
                .insert(local, visit.taken_out_at);
        }
    }
    for &(at, local) in &slots.held {
        beside.entry(local).or_default().insert(at);
    }
    for &local in &slotted {
        // Above every slot that is in use at the same time, since it has to be dropped before them.
        let meets = |other: &LocalId| {
            let are_parameters = [local, *other]
                .iter()
                .all(|it| body.parameters.contains(it));
            are_parameters || !beside[&local].is_disjoint(&beside[other])
        };
        let above = slots
            .locals
            .iter()
            .rposition(|others| others.iter().any(meets));
        let index = above.map_or(0, |highest| highest + 1);
        slots
            .locals
            .resize(slots.locals.len().max(index + 1), Vec::new());
        slots.locals[index].push(local);
    }
    plan.slots = slots;
}

/// The enum is dropped before the slots. So what is declared before `local`, held with it, and has
/// to be dropped after it, needs a slot too. There is none if some of that cannot have one.
fn outer_locals(local: LocalId, body: &Body, plan: &Plan<'_>) -> Option<BTreeSet<LocalId>> {
    let (mut outer, mut open) = (BTreeSet::new(), vec![local]);
    while let Some(inner) = open.pop() {
        if matches!(body.locals[inner].origin, Origin::Item(_)) {
            return None;
        }
        let holding = plan
            .yields
            .values()
            .filter(|carry| carry.held.contains(&inner));
        let earlier = holding.flat_map(|carry| carry.held.range(..inner));
        // The start holds every parameter.
        let parameters = body
            .parameters
            .iter()
            .filter(|&&other| other < inner && body.parameters.contains(&inner));
        for &other in earlier.chain(parameters) {
            let both_matter =
                body.locals[inner].drop_matters() && body.locals[other].drop_matters();
            if both_matter && outer.insert(other) {
                open.push(other);
            }
        }
    }
    Some(outer)
}

/// What one segment does with a local that it can use in place.
#[derive(Default)]
struct Visit {
    taken_out_at: BTreeSet<StmtId>,
    /// The yields and joins at which it ends.
    exits: BTreeSet<StmtId>,
}

/// One local, over all of the body.
struct Study<'s> {
    local: LocalId,
    body: &'s Body,
    facts: Facts<'s>,
    plan: &'s Plan<'s>,
    /// At the start of each node, whether some yield will hold it with no new value on the way.
    will_be_held: Vec<bool>,
    /// The parts of it that are assigned to, which may have been moved away before.
    refilled: Vec<&'s [Projection]>,
    /// The parts of it that some use shows to be `Copy`.
    copied: Vec<&'s [Projection]>,
    /// Whether it may be, or contain, a `&mut`.
    may_hold_unique: bool,
}

impl<'s> Study<'s> {
    fn of(
        id: LocalId,
        body: &'s Body,
        facts: &Facts<'s>,
        plan: &'s Plan<'s>,
        may_hold_unique: bool,
    ) -> Self {
        let local = &body.locals[id];
        let all = facts.graph.nodes.iter().flat_map(|node| &node.effects);
        let refilled = all.filter_map(|effect| match effect {
            Effect::Mention(mention) if mention.local == id && mention.role == Role::Assignee => {
                Some(&mention.steps[..])
                    .filter(|steps| !steps.is_empty() && !steps.contains(&Projection::Index))
            }
            _ => None,
        });
        let holding = plan
            .yields
            .iter()
            .filter(|(_, carry)| carry.held.contains(&id));
        let mut study = Self {
            local: id,
            body,
            facts: *facts,
            plan,
            will_be_held: leading_to(
                holding.map(|(id, _)| facts.graph.yields[id]),
                id,
                facts.graph,
            ),
            refilled: refilled.collect(),
            copied: Vec::new(),
            may_hold_unique: match local.shape {
                Shape::Scalar => false,
                Shape::Owned => may_hold_unique,
                _ => true,
            },
        };
        for node in (0..facts.graph.nodes.len()).map(NodeId) {
            // A `&mut` is used again without being `Copy`.
            let is_copy = |&(index, it): &(usize, &Mention)| {
                it.usage == Usage::Take
                    && !may_hold_unique
                    && !it.indirect
                    && !it.may_hide_a_move
                    && study.is_not_moved(it, node, index)
            };
            let parts: Vec<_> = study.mentions(node).filter(is_copy).collect();
            study
                .copied
                .extend(parts.iter().map(|(_, it)| &it.steps[..]));
        }
        study
    }

    /// The joins at which it stays in its slot.
    fn joins(&self) -> Vec<StmtId> {
        let joins = self.plan.joins.values();
        joins
            .filter(|carry| self.stays_at(carry))
            .map(|carry| carry.at)
            .collect()
    }

    fn stays_at(&self, carry: &Carry) -> bool {
        carry.held.contains(&self.local)
            && self.will_be_held[self.facts.graph.statements[&carry.at].0]
    }

    /// There is none if the segment does not find the local in its slot, or has to take it out.
    fn visit(&self, segment: &Segment<'_>) -> Option<Visit> {
        let (graph, locals) = (self.facts.graph, self.facts.locals);
        let carry = self.plan.carried_to(segment.entry);
        let first = match segment.entry {
            Entry::Start if self.body.parameters.contains(&self.local) => NodeId(0),
            Entry::Resume(id) if carry?.held.contains(&self.local) => {
                graph.nodes[graph.yields[&id].0].next[0]
            }
            Entry::Join(stmt) if self.stays_at(carry?) => graph.statements[&stmt],
            _ => return None,
        };
        let needs_it = |(id, other): (LocalId, &Local)| {
            let is_rebuilt = carry.is_some_and(|carry| carry.rebuilt.contains(&id));
            let is_macro = matches!(other.origin, Origin::Macro(..));
            (is_macro || (is_rebuilt && !self.reference_will_do()))
                && other.needs().contains(&self.local)
        };
        if locals.iter().any(needs_it) {
            return None;
        }

        let mut visit = Visit::default();
        let mut uses: BTreeMap<StmtId, Vec<NodeId>> = BTreeMap::new();
        let (mut stays, mut must_be_known, mut bound) = (false, false, BTreeSet::new());
        let (mut seen, mut open) = (BTreeSet::new(), vec![(first, segment.starts_at())]);
        while let Some((id, within)) = open.pop() {
            let node = &graph.nodes[id.0];
            let within = node.starts.unwrap_or(within);
            let join = node
                .starts
                .and_then(|stmt| self.plan.joins.get(&stmt))
                .filter(|_| !seen.is_empty());
            if let Some(carry) = join {
                visit.exits.insert(carry.at);
                stays |= self.stays_at(carry);
                must_be_known |= carry.held.contains(&self.local) && !self.stays_at(carry);
            } else if let Some(at) = node.suspends {
                visit.exits.insert(at);
                stays |= self.will_be_held[id.0];
            } else if seen.insert(id) {
                uses.entry(within).or_default().push(id);
                bound.extend(node.effects.iter().filter_map(|effect| match effect {
                    Effect::Bind(it) | Effect::Declare(it) => Some(*it),
                    Effect::Mention(_) => None,
                }));
                for (index, mention) in self.mentions(id) {
                    must_be_known |= mention.usage == Usage::Assign;
                    if !self.works_in_place(mention, id, index) {
                        visit.taken_out_at.insert(within);
                    }
                }
                // rustc's errors for a borrow of it that is held have to name it, and not its slot.
                if node
                    .effects
                    .iter()
                    .any(|effect| self.may_hold_a_borrow(effect))
                {
                    return None;
                }
                // Past a new binding it is another value, which is not in the slot.
                let is_bound = |effect: &Effect| matches!(effect, Effect::Bind(it) | Effect::Declare(it) if *it == self.local);
                if id == NodeId(0) || !node.effects.iter().any(is_bound) {
                    open.extend(node.next.iter().map(|&next| (next, within)));
                }
            }
        }
        // Where some paths have taken it out and others have not, nothing may use it.
        let in_place = uses
            .iter()
            .filter(|(stmt, _)| !visit.taken_out_at.contains(stmt));
        // What comes from a state and goes back to one has a type that can take no such borrow.
        let is_stored_again = |id: &LocalId| {
            let mut yields = self.plan.yields.values();
            !bound.contains(id)
                && yields.any(|it| visit.exits.contains(&it.at) && it.held.contains(id))
        };
        let keepers = in_place.flat_map(|(_, nodes)| self.keepers(nodes));
        let keepers: Vec<_> = keepers.filter(|id| !is_stored_again(id)).collect();
        let can_take_out = |&stmt: &StmtId| {
            !must_be_known
                && self.is_last_use(stmt)
                && !keepers.iter().any(|&it| locals[it].in_scope_at(stmt))
        };
        (stays && visit.taken_out_at.iter().all(can_take_out)).then_some(visit)
    }

    /// Whether `effect` binds a local that a yield holds, and that seems to borrow this one.
    fn may_hold_a_borrow(&self, effect: &Effect) -> bool {
        let &Effect::Bind(id) = effect else {
            return false;
        };
        let bound = &self.body.locals[id];
        bound.borrows.contains(&self.local)
            && self.plan.yields.values().any(|it| it.held.contains(&id))
    }

    fn mentions(&self, node: NodeId) -> impl Iterator<Item = (usize, &'s Mention)> {
        let effects = self.facts.graph.nodes[node.0].effects.iter().enumerate();
        effects.filter_map(|(index, effect)| match effect {
            Effect::Mention(mention) if mention.local == self.local => Some((index, mention)),
            _ => None,
        })
    }

    /// The locals in which one statement may leave a borrow of it, as in `names.push(&hero.name)`.
    fn keepers(&self, statement: &[NodeId]) -> Vec<LocalId> {
        let mut own = statement.iter().flat_map(|&node| self.mentions(node));
        if !own.any(|(_, it)| matches!(it.usage, Usage::Borrow | Usage::BorrowMut | Usage::Unknown))
        {
            return Vec::new();
        }
        let effects = statement
            .iter()
            .flat_map(|node| &self.facts.graph.nodes[node.0].effects);
        let changed = effects.filter_map(|effect| match effect {
            Effect::Mention(it) if it.local != self.local && it.usage != Usage::Read => {
                Some(it.local)
            }
            _ => None,
        });
        changed
            .filter(|&id| {
                let it = &self.body.locals[id];
                !it.is_lent() && (it.shape != Shape::Scalar || it.first_value == FirstValue::Text)
            })
            .collect()
    }

    /// Whether a later yield holds what this mention, the effect `index` of `node`, has used. Had
    /// that been moved it could not, unless the part is put back.
    fn is_not_moved(&self, mention: &Mention, node: NodeId, index: usize) -> bool {
        let node = &self.facts.graph.nodes[node.0];
        let used = without_derefs(&mention.steps);
        let puts_back = |part: &&[Projection]| {
            let part = without_derefs(part);
            used.starts_with(&part) || (mention.role != Role::Receiver && part.starts_with(&used))
        };
        node.next.iter().any(|next| self.will_be_held[next.0])
            && !node.effects[index..]
                .iter()
                .any(|effect| renews(effect, self.local))
            && !self.refilled.iter().any(puts_back)
    }

    /// Whether `(*reference)` can stand for the name in that mention.
    fn works_in_place(&self, mention: &Mention, node: NodeId, index: usize) -> bool {
        let is_not_moved = || self.is_not_moved(mention, node, index);
        // A last borrow through a `&mut` inside may outlive the local, as in `rest = &mut rest[1..]`.
        let is_short = || !self.may_hold_unique || is_not_moved();
        let local = &self.body.locals[self.local];
        mention.site.is_some()
            && !mention.indirect
            && match mention.usage {
                Usage::Read => true,
                Usage::Borrow => is_short(),
                Usage::BorrowMut => local.mutable && is_short(),
                Usage::Assign | Usage::Change => local.mutable,
                Usage::Move => local.shape == Shape::Scalar,
                Usage::Take | Usage::Unknown => {
                    let is_copied = |part: &&[Projection]| mention.steps.starts_with(part);
                    (mention.usage == Usage::Take && self.copied.iter().any(is_copied))
                        || (self.reference_will_do() && !mention.may_hide_a_move && is_not_moved())
                }
            }
    }

    /// Whether a reference allows all that its name does. Without `mut` that is a shared one, which
    /// does not reach through a `&mut` inside.
    fn reference_will_do(&self) -> bool {
        self.body.locals[self.local].mutable || !self.may_hold_unique
    }

    /// Whether nothing uses or holds it after `stmt`, or may still borrow it when that starts.
    fn is_last_use(&self, stmt: StmtId) -> bool {
        let (graph, locals) = (self.facts.graph, self.facts.locals);
        let contents = self.facts.contents.at(graph.statements[&stmt]);
        let is_borrower = |(id, other): (LocalId, &Local)| {
            let is_gone =
                other.is_plain() && contents.is_some_and(|it| it.get(id) == Content::DROPPED);
            other.in_scope_at(stmt)
                && !is_gone
                && (other.borrows.contains(&self.local) || other.needs().contains(&self.local))
        };
        if locals.iter().any(is_borrower) || is_lent_to_branch(&self.body.block, stmt, self.local) {
            return false;
        }
        let mut seen = BTreeSet::new();
        let mut open = graph.nodes[graph.statements[&stmt].0].next.clone();
        while let Some(id) = open.pop() {
            let node = &graph.nodes[id.0];
            if node.starts.is_some() || node.suspends.is_some() {
                if self.will_be_held[id.0] || self.facts.liveness.at(id).contains(&self.local) {
                    return false;
                }
            } else if seen.insert(id) {
                open.extend(&node.next);
            }
        }
        true
    }
}

fn renews(effect: &Effect, local: LocalId) -> bool {
    match effect {
        Effect::Bind(it) | Effect::Declare(it) => *it == local,
        Effect::Mention(mention) => mention.local == local && mention.usage == Usage::Assign,
    }
}

/// The nodes from whose start one of `goals` can be reached while `local` keeps its value.
fn leading_to(goals: impl Iterator<Item = NodeId>, local: LocalId, graph: &Graph) -> Vec<bool> {
    let mut leads = vec![false; graph.nodes.len()];
    goals.for_each(|goal| leads[goal.0] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            if !leads[index]
                && node.suspends.is_none()
                && node.next.iter().any(|next| leads[next.0])
                && !node.effects.iter().any(|effect| renews(effect, local))
            {
                (leads[index], changed) = (true, true);
            }
        }
    }
    leads
}

/// Whether the head of a branch around `at` may have left a borrow of `local`.
fn is_lent_to_branch(block: &Block, at: StmtId, local: LocalId) -> bool {
    let around = block
        .stmts
        .iter()
        .filter(|stmt| stmt.id != at && stmt.any(&|inner| inner.id == at));
    around.into_iter().any(|stmt| {
        matches!(&stmt.kind, Kind::Branch(branch) if branch.borrows.contains(&local))
            || stmt
                .blocks()
                .into_iter()
                .any(|inner| is_lent_to_branch(inner, at, local))
    })
}
