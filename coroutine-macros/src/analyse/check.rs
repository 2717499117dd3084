//! What emitting relies on, in the body and in its plan. Every test that compiles a function checks it.

use std::collections::BTreeSet;

use super::{Entry, Facts, Plan};
use crate::ir::{Block, Kind, LabelId, graph};

pub fn invariants(facts: &Facts<'_>, plan: &Plan<'_>) {
    let (body, count) = (facts.body, facts.body.block.all().count());
    assert_eq!(facts.graph.statements.len(), count, "a number is shared");
    check_block(&body.block, &[], facts, plan);

    let resumes = plan.segments.iter().filter_map(|it| match it.entry {
        Entry::Resume(id) => Some(id),
        _ => None,
    });
    let is_in_order = resumes.eq(plan.yields.keys().copied());
    assert!(is_in_order, "each yield has one arm, in source order");

    for carry in plan.carries() {
        for local in carry.held.iter().map(|&id| &body.locals[id]) {
            let can_be_held = local.is_stored() && local.in_scope_at(carry.at);
            assert!(can_be_held, "`{}` cannot be held", local.ident);
        }
        let slots = carry.held.iter().filter_map(|&id| plan.slots.slot_of(id));
        let are_in_order = slots.is_sorted_by(|outer, inner| outer < inner);
        assert!(are_in_order, "slots are dropped innermost first");
    }
}

/// `outer` has the labels of the blocks around it.
fn check_block(block: &Block, outer: &[LabelId], facts: &Facts<'_>, plan: &Plan<'_>) {
    let open = [outer, block.label.as_slice()].concat();
    for stmt in &block.stmts {
        let node = facts.graph.statements[&stmt.id];
        let is_reached = facts.contents.at(node).is_some();
        let is_written = plan.first_copies.contains_key(&stmt.id);
        assert!(
            is_written == is_reached || (is_reached && !plan.cancels.is_empty()),
            "the segments have just the statements that a resume can reach"
        );
        let mut jumps = BTreeSet::new();
        for code in stmt.code() {
            graph::goes_on(&code.flow, &mut jumps);
            for local in code.mentions().map(|it| &facts.locals[it.local]) {
                let name = &local.ident;
                assert!(local.in_scope_at(stmt.id), "`{name}` is out of scope");
            }
        }
        if let Kind::Yield(id) = stmt.kind {
            jumps.extend(facts.body.yields[id.0].on_cancel);
        }
        let are_open = jumps.iter().all(|label| open.contains(label));
        assert!(are_open, "a jump leaves no block");
        (stmt.blocks().iter()).for_each(|inner| check_block(inner, &open, facts, plan));
    }
}
