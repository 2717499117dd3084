//! Picks the arrays that live beside the state enum, and are used in place.
//!
//! Moving a local from one variant to the next copies it, which for a large array costs far more
//! than the resume. Only an array that is surely `Copy` qualifies: any use of it works through a
//! reference, and it is never dropped.

use std::collections::BTreeSet;

use super::Plan;
use crate::context::Context;
use crate::derives::Derive;
use crate::ir::{Block, Body, Kind, StmtId};

/// The numbers, among the large arrays of the body, of those that would be copied more than once.
pub fn choose(context: &Context, body: &Body, plan: &Plan<'_>) -> BTreeSet<usize> {
    // The others read all of a state, and would have to know when the slot counts.
    let is_supported = |derive| matches!(derive, Derive::Clone | Derive::Copy | Derive::Debug);
    if context.args.name.is_some() || !context.derives.iter().all(is_supported) {
        return BTreeSet::new();
    }
    let candidates = body
        .locals
        .iter()
        .filter(|(_, local)| !local.named_indirectly);
    let chosen = candidates.filter_map(|(id, local)| {
        let number = local.large_array?;
        let holding: Vec<_> = plan
            .yields
            .values()
            .filter(|carry| carry.held.contains(&id))
            .collect();
        let repeats = |at| is_in_loop(&body.block, at, local.scope.start);
        (holding.len() > 1 || holding.iter().any(|carry| repeats(carry.at))).then_some(number)
    });
    chosen.collect()
}

/// Whether the statement `at` is in a loop that starts no earlier than `from`.
fn is_in_loop(block: &Block, at: StmtId, from: StmtId) -> bool {
    block.stmts.iter().any(|stmt| match stmt.kind {
        Kind::Loop(_) if stmt.id >= from => stmt.any(&|inner| inner.id == at),
        _ => stmt
            .blocks()
            .into_iter()
            .any(|inner| is_in_loop(inner, at, from)),
    })
}
