//! Refuses a macro that declares `let x` in a block that yields, where an outer `x` is still needed.
//!
//! Nothing in the syntax shows such a `let`. But a closure that borrows the `x` from before the call
//! and the `x` from after it is one pointer long only if they are one local.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;

use super::Change;
use super::in_use::InUse;
use crate::ir::{Kind, LocalId, MacroCall, Stmt, StmtId};
use crate::syntax::build;

/// The code to put before and after it, if a yield or a `defer!` could mix such locals up.
pub fn check(call: &MacroCall, in_use: &InUse<'_>) -> Option<(StmtId, Change)> {
    let (body, graph) = (in_use.facts.body, &in_use.facts.graph);
    let around = body.block.around(call.stmt);
    // The statement after the block that the call is in.
    let (mut end, mut blocks) = (StmtId(usize::MAX), vec![&body.block]);
    for outer in &around {
        let mut pairs = blocks.iter().flat_map(|it| it.stmts.windows(2));
        let next = pairs.find(|it| it[0].id == outer.id).map(|it| it[1].id);
        (end, blocks) = (next.unwrap_or(end), outer.blocks());
    }
    let is_at_risk = |&&id: &&LocalId| {
        let scope = &body.locals[id].scope;
        let repeats = |it: &&Stmt| matches!(it.kind, Kind::Loop(_)) && scope.contains(&it.id);
        let mut later = graph.statements.range(end.min(scope.end)..scope.end);
        let is_needed_outside = around.iter().any(repeats) || later.any(|it| in_use.at(*it.1, id));
        let (mut yields, mut pending) = (in_use.yields(id), body.pending_at(call.stmt));
        (is_needed_outside && yields.any(|(at, _)| (call.stmt..end).contains(at)))
            || pending.any(|it| body.defers[it.0].needs.contains(&id))
    };
    let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
    for &id in call.named.iter().filter(is_at_risk) {
        let name = &body.locals[id].ident;
        let outer = format_ident!("outer_{}_{}", id.0, call.stmt.0, span = Span::mixed_site());
        before.extend(code!(macro_rules! #outer { () => { #name }; }));
        let tie = code_at!(call.span=> both.is_type_of(&|| { let _both = (&#name, &#outer!()); }););
        let tie = build::only_for_types(tie, call.span);
        after.extend(code_at! {call.span=> {
            let both = __co::Probe::UNKNOWN;
            #tie
            both.borrows_one_local();
        }});
    }
    (!before.is_empty()).then_some((call.stmt, Change::Surround(before, after)))
}
