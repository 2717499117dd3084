//! What emitting relies on, in the body and in its plan. Every test that compiles a function checks it.

use std::collections::BTreeSet;

use super::carry::Facts;
use super::{Entry, Plan};
use crate::ir::graph;
use crate::ir::{Block, Body, Event, Kind, LabelId, StmtId};

pub fn invariants(body: &Body, facts: &Facts<'_>, plan: &Plan<'_>) {
    let mut walk = Walk {
        body,
        facts,
        plan,
        open: Vec::new(),
        seen: BTreeSet::new(),
    };
    walk.block(&body.block);

    let resumes = plan
        .segments
        .iter()
        .filter_map(|segment| match segment.entry {
            Entry::Resume(id) => Some(id),
            _ => None,
        });
    assert!(
        resumes.eq(plan.yields.keys().copied()),
        "each yield has one arm, in source order"
    );

    for carry in plan.yields.values().chain(plan.joins.values()) {
        for &id in &carry.held {
            let local = &body.locals[id];
            assert!(
                local.is_stored() && local.in_scope_at(carry.at),
                "`{}` cannot be held",
                local.ident
            );
        }
        let slots = carry.held.iter().filter_map(|&id| plan.slots.slot_of(id));
        assert!(
            slots.is_sorted_by(|outer, inner| outer < inner),
            "slots are dropped innermost first"
        );
    }
}

struct Walk<'w> {
    body: &'w Body,
    facts: &'w Facts<'w>,
    plan: &'w Plan<'w>,
    /// The labels of the blocks around the present statement.
    open: Vec<LabelId>,
    seen: BTreeSet<StmtId>,
}

impl Walk<'_> {
    fn block(&mut self, block: &Block) {
        self.open.extend(block.label);
        for stmt in &block.stmts {
            assert!(self.seen.insert(stmt.id), "two statements have one number");
            let node = self.facts.graph.statements[&stmt.id];
            let is_reached = self.facts.contents.at(node).is_some();
            let is_written = self.plan.first_copies.contains_key(&stmt.id);
            assert!(
                is_written == is_reached || (is_reached && !self.plan.cancels.is_empty()),
                "the segments have just the statements that a resume can reach"
            );
            let mut jumps = BTreeSet::new();
            for code in stmt.code() {
                graph::goes_on(&code.flow, &mut jumps);
                code.for_each_event(&mut |event| {
                    if let Event::Mention(mention) = event {
                        let local = &self.body.locals[mention.local];
                        assert!(
                            local.in_scope_at(stmt.id),
                            "`{}` is out of scope",
                            local.ident
                        );
                    }
                });
            }
            if let Kind::Yield(id) = stmt.kind {
                jumps.extend(self.body.yields[id.0].on_cancel);
            }
            assert!(
                jumps.iter().all(|label| self.open.contains(label)),
                "a jump leaves no block"
            );
            stmt.blocks()
                .into_iter()
                .for_each(|inner| self.block(inner));
        }
        self.open
            .truncate(self.open.len() - usize::from(block.label.is_some()));
    }
}
