//! Which statements can use a local in its slot, and which have to take it out.
//!
//! Nothing can be moved from behind a reference, and syntax seldom shows a move. But a use cannot
//! have moved a local that is still needed whole afterwards.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::Content;
use super::{Facts, Plan};
use crate::errors::Errors;
use crate::ir::graph::{Effect, NodeId, Way};
use crate::ir::{
    Body, Exposed, Kind, Lender, Local, LocalId, Mention, Role, Shape, Stmt, StmtId, Usage,
};
use crate::syntax::place::{Projection, without_derefs};

/// A local that one statement uses by name.
pub struct TakenOut {
    pub local: LocalId,
    pub span: proc_macro2::Span,
    /// Whether it surely has a value before the statement.
    pub is_there: bool,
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
        let leads_to_a_holder = leading_to_a_holder(id, facts, plan);
        let borrows = body.locals.iter().filter(|it| it.1.is_a_borrow_of(id));
        let borrows = Vec::from_iter(borrows.map(|it| it.0));
        let mut all = Vec::new();
        for node in &graph.nodes {
            let is_still_borrowed =
                (borrows.iter()).any(|&it| facts.liveness.is_live_after(node, it));
            let start = graph
                .statements
                .get(&node.within)
                .copied()
                .unwrap_or_default();
            let starts_borrowed = borrows
                .iter()
                .any(|it| facts.liveness.at(start).contains(it));
            let mut is_used_again = facts.liveness.is_live_after(node, id);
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

    /// For a local that a `defer!` names. A panic loses it while it is out, so where syntax leaves a
    /// doubt it stays in. If a part of it is moved after all, that is a compile error.
    pub fn for_a_defer(&self, exposed: &mut Exposed, errors: &mut Errors) -> Statements {
        let assignments = (self.all.iter()).filter(|it| it.mention.usage == Usage::Assign);
        let assigned: BTreeSet<_> = assignments.map(|it| it.stmt).collect();
        let may_move = |it: &Use<'_>| {
            let Mention { usage, role, .. } = *it.mention;
            let is_last = !it.is_used_again || it.mention.may_hide_a_move;
            match usage {
                _ if self.local.is_generated() || self.is_in_a_look_up(it) => false,
                _ if needs_its_name(it.mention) => true,
                Usage::Assign | Usage::Read | Usage::Change => false,
                _ if self.local.is_copy() => false,
                Usage::Unknown if it.is_still_borrowed => false,
                _ if self.is_awaited(it.stmt) => match (usage, role) {
                    (Usage::Move, _) => !it.is_used_again,
                    (Usage::Unknown, Role::Receiver { consumes }) => {
                        consumes != Some(false) && !it.is_used_again && assigned.contains(&it.stmt)
                    }
                    (Usage::Unknown, Role::Other) => is_last && !assigned.is_empty(),
                    _ => false,
                },
                Usage::Borrow | Usage::BorrowMut if !self.may_hold_unique => false,
                _ if self.local.shape == Shape::Scalar => false,
                _ => is_last || self.put_back(it.stmt).is_empty(),
            }
        };
        let moving = self.taking_out(&may_move);
        self.refuse_moves_in_operands(&moving, errors);
        self.refuse_defers_after_its_end(errors);
        // An assignment needs the slot to be filled, as a reference to it shows.
        let must = |it: &Use<'_>| {
            may_move(it)
                || (it.mention.usage == Usage::Assign && !self.is_in_its_slot(it.stmt, &moving))
        };
        let uses = self
            .all
            .iter()
            .filter(|it| must(it) && (self.is_awaited(it.stmt) || it.starts_borrowed));
        exposed.extend(uses.map(|it| it.mention.site));
        self.taking_out(&must)
    }

    /// Whether it is in a look-up that may be made again before its statement. That uses a local in
    /// place, and not every statement has a way out on which one would be put back.
    fn is_in_a_look_up(&self, it: &Use<'_>) -> bool {
        let repeated = self.body.looked_up_at.get(&it.stmt).into_iter().flatten();
        let look_ups = repeated.filter_map(|&id| self.body.locals[id].look_up(id));
        let mut mentions = look_ups.flat_map(|it| it.code.mentions());
        it.mention.site.is_some() && mentions.any(|other| other.site == it.mention.site)
    }

    /// An operand is not taken apart, so the local would be out of its slot for the rest of that.
    fn refuse_moves_in_operands(&self, moving: &Statements, errors: &mut Errors) {
        for Use { mention, stmt, .. } in &self.all {
            if moving.contains_key(stmt)
                && self.is_awaited(*stmt)
                && mention.usage == Usage::Assign
                && mention.role == (Role::Assignee { is_followed: true })
            {
                let name = &self.local.ident;
                errors.at(mention.span, format!("a panic later in this expression would skip the `defer!` that names `{name}`; give the block, `if` or `match` around this assignment a `let` of its own"));
            }
        }
    }

    /// A yield holds only what is used without a panic, and to hold more would change what a save has.
    fn refuse_defers_after_its_end(&self, errors: &mut Errors) {
        let naming = (self.plan.cancels.iter()).filter(|it| it.1.held.contains(&self.id));
        for defer in naming.map(|(id, _)| &self.body.defers[id.0]) {
            if let Some(&start) = self.facts.graph.statements.get(&defer.guarded.start)
                && self
                    .content(start)
                    .is_some_and(|it| it.may_be(Content::DROPPED))
                && !self.has_a_value(start)
            {
                let name = &self.local.ident;
                errors.at(defer.span, format!("an earlier yield has ended the value of `{name}`, so a panic would skip this `defer!`; assign `{name}` just above it, or write `let _ = &{name};` there"));
            }
        }
    }

    /// Whether it surely is, when `stmt` starts.
    pub fn is_in_its_slot(&self, stmt: StmtId, taken_out: &Statements) -> bool {
        let node = self.facts.graph.statements[&stmt];
        let is_left_out = |(&stmt, it): (&StmtId, &TakenOut)| {
            let mut ways = self.ways(stmt);
            self.is_awaited(stmt) && ways.any(|(way, _)| !it.put_back.contains(&way))
        };
        let never_left = |content: Content| {
            !content.may_be(Content::UNSET.or(Content::DROPPED))
                && self.is_awaited(stmt)
                && !taken_out.iter().any(is_left_out)
                && self.was_needed_by_its_defer(stmt)
        };
        let content = self.content(node);
        self.local.in_scope_at(stmt) && (self.has_a_value(node) || content.is_some_and(never_left))
    }

    /// Nothing is known of it in the code of a cancellation, which also runs after a panic.
    fn content(&self, node: NodeId) -> Option<Content> {
        let stmt = self.facts.graph.nodes[node.0].within;
        let cancels = (self.body.defers.iter()).any(|it| it.on_cancel.contains(&stmt));
        let known = self.facts.contents.at(node).filter(|_| !cancels);
        known.map(|it| it.get(self.id))
    }

    fn has_a_value(&self, node: NodeId) -> bool {
        let content = self.content(node);
        content != Some(Content::UNSET) && self.facts.liveness.at(node).contains(&self.id)
            || content.is_some_and(Content::surely_has_value)
    }

    /// The outermost `defer!` that is pending at `stmt`, and names the local.
    fn awaiting(&self, stmt: StmtId) -> Option<StmtId> {
        let names_it =
            |id: &_| (self.plan.cancels.get(id)).is_some_and(|it| it.held.contains(&self.id));
        let outermost = self.body.pending_at(stmt).filter(names_it).last();
        outermost.map(|id| self.body.defers[id.0].guarded.end)
    }

    fn is_awaited(&self, stmt: StmtId) -> bool {
        self.awaiting(stmt).is_some()
    }

    fn was_needed_by_its_defer(&self, stmt: StmtId) -> bool {
        let rest = self.awaiting(stmt);
        rest.is_some_and(|rest| self.has_a_value(self.facts.graph.statements[&rest]))
    }

    fn taking_out(&self, must: &dyn Fn(&Use<'_>) -> bool) -> Statements {
        let each = self.all.iter().filter(|it| must(it)).map(|it| {
            let taken_out = TakenOut {
                local: self.id,
                span: it.mention.span,
                is_there: self.has_a_value(self.facts.graph.statements[&it.stmt]),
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

/// The nodes from whose start a yield that holds `local` can be reached while it keeps its value.
fn leading_to_a_holder(local: LocalId, facts: &Facts<'_>, plan: &Plan<'_>) -> Vec<bool> {
    let mut leads = vec![false; facts.graph.nodes.len()];
    for (id, carry) in &plan.yields {
        leads[facts.graph.yields[id].0] = carry.held.contains(&local);
    }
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
