//! The uses of a local that a `defer!` names.
//!
//! A panic may come anywhere, and then the block needs the local in its slot. Liveness does not show that.
//! So the `defer!` counts here as a use of the local, which from then on leaves its slot only to be moved
//! as a whole.

use super::{Statements, Use, Uses, content, leading_to, needs_its_name};
use crate::analyse::contents::Content;
use crate::analyse::{Carry, Facts, Plan};
use crate::errors::Errors;
use crate::ir::graph::NodeId;
use crate::ir::{Defer, DeferId, LocalId, PanicNeeds, Role, Shape, StmtId, Usage, YieldId};

/// Each `defer!` that names `local` and comes after its first value, with the node at which it stands.
pub fn naming(local: LocalId, facts: &Facts<'_>, plan: &Plan<'_>) -> Vec<(DeferId, NodeId)> {
    let all = plan.cancels.iter().filter(|it| it.1.held.contains(&local));
    let with_node = |(&id, _): (&DeferId, _)| {
        let node = facts.graph.statements[&facts.body.defers[id.0].guarded.end];
        (!content(local, node, facts)?.may_be(Content::UNSET)).then_some((id, node))
    };
    all.filter_map(with_node).collect()
}

impl Uses<'_> {
    /// A panic loses the local while it is out, so where syntax leaves a doubt it stays in. If it or a part
    /// of it is moved after all, that is a compile error.
    pub fn for_a_defer(&self, needs: &mut PanicNeeds, errors: &mut Errors) -> Statements {
        let moving = self.taking_out(&|it| self.may_move(it));
        let is_moved = moving.keys().any(|&stmt| self.is_awaited(stmt));
        let assigns = |it: &Use<'_>| it.mention.usage == Usage::Assign;
        // An assignment needs the slot to be filled, as a reference to it shows.
        let must = |it: &Use<'_>| {
            self.may_move(it) || (assigns(it) && !self.is_in_its_slot(it.stmt, &moving))
        };
        for it in &self.all {
            // Once a move is a statement of its own, any assignment may find the slot empty.
            let is_at_risk = must(it) || (assigns(it) && is_moved);
            if is_at_risk && (self.is_awaited(it.stmt) || it.starts_borrowed) {
                needs.exposed.insert(it.mention.site);
            }
        }
        // Nothing can leave its slot while it is borrowed, so a mere suspicion would only draw an error.
        let is_stuck = |it: &Use<'_>| {
            it.starts_borrowed && it.mention.usage == Usage::Unknown && !needs_its_name(it.mention)
        };
        let taken_out = self.taking_out(&|it| must(it) && !is_stuck(it));
        self.refuse_assignments_in_operands(&taken_out, errors);
        self.find_yields_that_end_it(needs, errors);
        taken_out
    }

    fn may_move(&self, it: &Use<'_>) -> bool {
        let (usage, role) = (it.mention.usage, it.mention.role);
        match usage {
            _ if self.local.is_generated() || self.is_in_a_look_up(it) => false,
            _ if needs_its_name(it.mention) => true,
            Usage::Assign | Usage::Read | Usage::Change => false,
            _ if self.local.is_copy() => false,
            Usage::Unknown if it.is_still_borrowed => false,
            _ if self.is_awaited(it.stmt) => match (usage, role) {
                (Usage::Move, _) => !it.is_used_again,
                // As in `title = title.promoted()`.
                (Usage::Unknown, Role::Receiver { consumes }) => {
                    let is_assigned = self.usages(it.stmt).any(|it| it == Usage::Assign);
                    consumes != Some(false) && !it.is_used_again && is_assigned
                }
                _ => false,
            },
            Usage::Borrow | Usage::BorrowMut if !self.may_hold_unique => false,
            _ if self.local.shape == Shape::Scalar => false,
            _ => {
                !it.is_used_again || it.mention.may_hide_a_move || self.put_back(it.stmt).is_empty()
            }
        }
    }

    fn usages(&self, stmt: StmtId) -> impl Iterator<Item = Usage> {
        let own = self.all.iter().filter(move |it| it.stmt == stmt);
        own.map(|it| it.mention.usage)
    }

    /// Whether `stmt` does nothing else with the local, while a `defer!` awaits that.
    pub(super) fn is_only_assigned(&self, stmt: StmtId) -> bool {
        self.is_awaited(stmt) && self.usages(stmt).all(|it| it == Usage::Assign)
    }

    /// Whether a `defer!` that is pending at `stmt` names the local.
    pub(super) fn is_awaited(&self, stmt: StmtId) -> bool {
        let mut pending = self.body.pending_at(stmt);
        pending.any(|id| (self.plan.cancels.get(&id)).is_some_and(|it| it.held.contains(&self.id)))
    }

    /// Whether it is awaited at `stmt`, and so is in its slot there unless it has been moved away.
    pub fn is_kept_for_a_defer(&self, stmt: StmtId) -> bool {
        let content = content(self.id, self.facts.graph.statements[&stmt], self.facts);
        self.is_awaited(stmt)
            && content.is_some_and(|it| !it.may_be(Content::UNSET.or(Content::DROPPED)))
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
    fn refuse_assignments_in_operands(&self, taken_out: &Statements, errors: &mut Errors) {
        for Use { mention, stmt, .. } in &self.all {
            if taken_out.contains_key(stmt)
                && self.is_awaited(*stmt)
                && mention.usage == Usage::Assign
                && mention.role == (Role::Assignee { is_followed: true })
            {
                let name = &self.local.ident;
                errors.at(mention.span, format!("a panic later in this expression would skip the `defer!` that names `{name}`; give the block, `if` or `match` around this assignment a `let` of its own"));
            }
        }
    }

    /// A yield holds only what is used without a panic. After a trial it holds these too, unless it is saved.
    fn find_yields_that_end_it(&self, needs: &mut PanicNeeds, errors: &mut Errors) {
        let (graph, name) = (&self.facts.graph, &self.local.ident);
        for (defer, node) in naming(self.id, self.facts, self.plan) {
            let leads = leading_to([node].into_iter(), self.id, self.facts);
            let Defer { guarded, span, .. } = &self.body.defers[defer.0];
            let ends_it = |(id, carry): &(&YieldId, &Carry)| {
                let resume = graph.nodes[graph.yields[id].0].next[0];
                (leads[resume.0] || guarded.contains(&carry.at)) && !carry.held.contains(&self.id)
            };
            let ending = Vec::from_iter(self.plan.yields.iter().filter(ends_it).map(|it| *it.0));
            let kept = ending
                .iter()
                .filter_map(|&id| Some((id, self.local.binding?)));
            needs.kept.extend(kept);
            if let Some(id) = ending.first() {
                let source = &self.body.yields[id.0].source;
                errors.at(*span, format!("`{source}` ends the value of `{name}`, so a panic could skip this `defer!`; to keep the value, write `let _ = &{name};` after that yield"));
            }
        }
    }
}
