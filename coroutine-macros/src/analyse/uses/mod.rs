//! Which statements can use a local in its slot, and which have to take it out.
//!
//! Nothing can be moved from behind a reference, and syntax seldom shows a move. But a use cannot
//! have moved a local that is still needed whole afterwards.

mod deferred;

use std::collections::{BTreeMap, BTreeSet};

use super::contents::Content;
use super::{Facts, Plan};
use crate::ir::graph::{Effect, NodeId, Way};
use crate::ir::{Body, Kind, Lender, Local, LocalId, Mention, Role, Shape, Stmt, StmtId, Usage};
use crate::syntax::place::{Projection, without_derefs};

/// A local that one statement uses by name.
pub struct TakenOut {
    pub local: LocalId,
    pub span: proc_macro2::Span,
    /// Whether it surely has a value before the statement.
    pub is_there: bool,
    /// Whether the statement only gives it a new value, and a `defer!` needs any old one until then.
    pub is_overwritten: bool,
    /// The ways out of the statement on which it returns to its slot.
    pub put_back: BTreeSet<Way>,
}

type Statements = BTreeMap<StmtId, TakenOut>;

struct Use<'u> {
    mention: &'u Mention,
    stmt: StmtId,
    is_used_again: bool,
    /// Whether a reference to it is used afterwards.
    is_still_borrowed: bool,
    /// Whether one is in use where its statement starts, if only for another way through that.
    starts_borrowed: bool,
    /// Whether some yield will hold the local, with no new value on the way.
    will_be_held: bool,
}

/// Those of one local.
pub struct Uses<'u> {
    id: LocalId,
    local: &'u Local,
    all: Vec<Use<'u>>,
    /// For each node, whether the value there gets to a `defer!` that names the local.
    leads_to_a_defer: Vec<bool>,
    /// Whether it may be, or contain, a `&mut`.
    may_hold_unique: bool,
    is_given_a_borrow: bool,
    body: &'u Body,
    facts: &'u Facts<'u>,
    plan: &'u Plan<'u>,
}

impl<'u> Uses<'u> {
    pub fn of(
        id: LocalId,
        facts: &'u Facts<'u>,
        plan: &'u Plan<'u>,
        is_given_a_borrow: bool,
    ) -> Self {
        let (body, local, graph) = (facts.body, &facts.locals[id], &facts.graph);
        let holders = plan.yields.iter().filter(|it| it.1.held.contains(&id));
        let leads_to_a_holder = leading_to(holders.map(|it| graph.yields[it.0]), id, facts);
        let defers = deferred::naming(id, facts, plan).into_iter();
        let leads_to_a_defer = leading_to(defers.map(|it| it.1), id, facts);
        let borrows = body.locals.iter().filter(|it| it.1.is_a_borrow_of(id));
        let borrows = Vec::from_iter(borrows.map(|it| it.0));
        let mut all = Vec::new();
        for node in &graph.nodes {
            let is_still_borrowed =
                (borrows.iter()).any(|&it| facts.liveness.is_live_after(node, it));
            let start = graph.statements.get(&node.within).copied();
            let live_at_start = facts.liveness.at(start.unwrap_or_default());
            let starts_borrowed = borrows.iter().any(|it| live_at_start.contains(it));
            let mut is_used_again = facts.liveness.is_live_after(node, id)
                || node.next.iter().any(|next| leads_to_a_defer[next.0]);
            let mut will_be_held = node.next.iter().any(|next| leads_to_a_holder[next.0]);
            for effect in node.effects.iter().rev() {
                if let Effect::Mention(mention) = effect {
                    all.extend((mention.local == id).then_some(Use {
                        mention,
                        stmt: node.within,
                        is_used_again,
                        is_still_borrowed,
                        starts_borrowed,
                        will_be_held,
                    }));
                    is_used_again |= body.locals.with_needs([mention.local]).contains(&id);
                }
                if renews(effect, id) {
                    (is_used_again, will_be_held) = (false, false);
                }
            }
        }
        Self {
            id,
            local,
            all,
            leads_to_a_defer,
            may_hold_unique: match local.shape {
                Shape::Scalar | Shape::SharedRef => false,
                Shape::Owned => is_given_a_borrow,
                Shape::UniqueRef | Shape::Unknown => true,
            },
            is_given_a_borrow,
            body,
            facts,
            plan,
        }
    }

    /// For a local that could do without a slot. There is none unless each use surely leaves it whole,
    /// or is in a last statement before which nothing can have borrowed it.
    pub fn if_all_is_plain(&self) -> Option<Statements> {
        // A part that one use takes and leaves there is `Copy`, unless it is a `&mut`.
        let is_copy = |it: &&Use<'_>| it.mention.usage == Usage::Take && !self.is_given_a_borrow;
        let mut copies: Vec<_> = self.all.iter().filter(is_copy).collect();
        copies.retain(|it| self.surely_leaves_it_whole(it));
        let taken_out = self.taking_out(&|it| {
            let has_its_type = |copy: &&Use<'_>| it.mention.steps.starts_with(&copy.mention.steps);
            let is_copied = is_copy(&it) && !it.mention.indirect && copies.iter().any(has_its_type);
            !is_copied && !self.surely_leaves_it_whole(it)
        });
        let is_last = |(&stmt, it): (&StmtId, &TakenOut)| {
            it.is_there && it.put_back.is_empty() && !self.may_be_borrowed_at(stmt)
        };
        // Only a local with a name lets rustc see that a method has consumed it before a yield.
        let mut remains = (self.plan.carries()).filter_map(|it| it.dropped.get(&self.id));
        let is_unsure = remains.any(|it| it.is_in_doubt());
        // And its errors for a borrow that is held have to name the local, not the slot.
        let is_lent = self.plan.held().map(|id| &self.body.locals[id]).any(|it| {
            it.is_plain()
                && it.borrows.contains(&self.id)
                && (it.is_cursor() || !matches!(it.lender, Some(Lender::Receiver(..))))
        });
        (!self.local.late_init && !is_lent && !is_unsure && taken_out.iter().all(is_last))
            .then_some(taken_out)
    }

    /// Whether it surely is, when `stmt` starts.
    pub fn is_in_its_slot(&self, stmt: StmtId, taken_out: &Statements) -> bool {
        let is_left_out = |(&stmt, it): (&StmtId, &TakenOut)| {
            let mut ways = self.ways(stmt);
            self.is_awaited(stmt) && ways.any(|(way, _)| !it.put_back.contains(&way))
        };
        self.local.in_scope_at(stmt)
            && (self.has_a_value(self.facts.graph.statements[&stmt])
                || (self.is_kept_for_a_defer(stmt) && !taken_out.iter().any(is_left_out)))
    }

    fn has_a_value(&self, node: NodeId) -> bool {
        let content = content(self.id, node, self.facts);
        let is_needed =
            self.facts.liveness.at(node).contains(&self.id) || self.leads_to_a_defer[node.0];
        (is_needed && content != Some(Content::UNSET))
            || content.is_some_and(Content::surely_has_value)
    }

    fn taking_out(&self, must: &dyn Fn(&Use<'_>) -> bool) -> Statements {
        let each = self.all.iter().filter(|it| must(it)).map(|it| {
            let is_there = self.has_a_value(self.facts.graph.statements[&it.stmt]);
            let taken_out = TakenOut {
                local: self.id,
                span: it.mention.span,
                is_there,
                is_overwritten: !is_there && self.is_only_assigned(it.stmt),
                put_back: self.put_back(it.stmt),
            };
            (it.stmt, taken_out)
        });
        each.collect()
    }

    /// The ways out of `stmt` that lead somewhere, each with that place.
    fn ways(&self, stmt: StmtId) -> impl Iterator<Item = (Way, NodeId)> {
        let graph = &self.facts.graph;
        let ways = graph.ways.get(&stmt).into_iter().flatten();
        ways.filter_map(|(&way, node)| Some((way, *graph.nodes[node.0].next.first()?)))
    }

    fn put_back(&self, stmt: StmtId) -> BTreeSet<Way> {
        // A `defer!` needs it after a panic too, which liveness does not show. So a macro must leave it whole.
        let mut uses = self.all.iter().filter(|it| it.stmt == stmt);
        let is_only_lent =
            self.is_awaited(stmt) && uses.all(|it| it.mention.role == Role::MacroArgument);
        let ways = self
            .ways(stmt)
            .filter(|&(_, next)| is_only_lent || self.has_a_value(next));
        ways.map(|(way, _)| way).collect()
    }

    /// Whether `(*reference)` can stand for the name, whatever the types are.
    fn surely_leaves_it_whole(&self, it: &Use<'_>) -> bool {
        let is_whole = it.will_be_held && !self.may_be_refilled(it.mention);
        // A last borrow through a `&mut` inside may outlive the local, as in `rest = &mut rest[1..]`.
        let is_short = !self.may_hold_unique || is_whole;
        !needs_its_name(it.mention)
            && match it.mention.usage {
                Usage::Read => true,
                Usage::Borrow => is_short,
                Usage::BorrowMut => self.local.mutable && is_short,
                Usage::Change => self.local.mutable,
                Usage::Assign => {
                    self.local.mutable && self.is_in_its_slot(it.stmt, &BTreeMap::new())
                }
                Usage::Move => self.local.is_copy(),
                // Without `mut` the reference is a shared one, which does not reach through a `&mut`.
                Usage::Take | Usage::Unknown => {
                    is_whole
                        && !it.mention.may_hide_a_move
                        && (self.local.mutable || !self.may_hold_unique)
                }
            }
    }

    /// Whether it may move a part that is put back, as in `let name = hero.name; hero.name = name + "!"`.
    fn may_be_refilled(&self, mention: &Mention) -> bool {
        let used = without_derefs(&mention.steps);
        let is_receiver = matches!(mention.role, Role::Receiver { .. });
        let assigned = (self.all.iter().map(|it| it.mention)).filter(|it| {
            matches!(it.role, Role::Assignee { .. }) && !it.steps.contains(&Projection::Index)
        });
        assigned.filter(|it| !it.steps.is_empty()).any(|it| {
            let part = without_derefs(&it.steps);
            used.starts_with(&part) || (!is_receiver && part.starts_with(&used))
        })
    }

    /// A borrow of it could be in any local that no state holds, or in the head of a branch.
    fn may_be_borrowed_at(&self, at: StmtId) -> bool {
        let contents = self.facts.contents.at(self.facts.graph.statements[&at]);
        let may_keep_one = |(id, other): (LocalId, &Local)| {
            let is_gone = contents.is_some_and(|it| it.get(id) == Content::DROPPED);
            let is_held = self.plan.yields.values().any(|it| it.held.contains(&id));
            let is_doubtful = other.is_stored() && !is_gone && !is_held;
            id != self.id
                && other.in_scope_at(at)
                && (is_doubtful || other.needs().contains(&self.id))
        };
        let lends =
            |it: &Stmt| matches!(&it.kind, Kind::Branch(it) if it.borrows.contains(&self.id));
        self.body.locals.iter().any(may_keep_one)
            || self.body.block.around(at).into_iter().any(lends)
    }
}

fn needs_its_name(mention: &Mention) -> bool {
    mention.indirect || (mention.site.is_none() && mention.usage != Usage::Read)
}

fn renews(effect: &Effect, local: LocalId) -> bool {
    match effect {
        Effect::Bind(it) | Effect::Declare(it) => *it == local,
        Effect::Mention(mention) => mention.local == local && mention.usage == Usage::Assign,
    }
}

/// Nothing is known of a local in the code of a cancellation, which also runs after a panic.
fn content(local: LocalId, node: NodeId, facts: &Facts<'_>) -> Option<Content> {
    let stmt = facts.graph.nodes[node.0].within;
    let cancels = (facts.body.defers.iter()).any(|it| it.on_cancel.contains(&stmt));
    let known = facts.contents.at(node).filter(|_| !cancels);
    known.map(|it| it.get(local))
}

/// The nodes from whose start one of the `goals` can be reached with no yield, while `local` keeps its value.
fn leading_to(goals: impl Iterator<Item = NodeId>, local: LocalId, facts: &Facts<'_>) -> Vec<bool> {
    let mut leads = vec![false; facts.graph.nodes.len()];
    goals.for_each(|goal| leads[goal.0] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, node) in facts.graph.nodes.iter().enumerate().rev() {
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
