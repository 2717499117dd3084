//! Refuses a macro that declares `let x` in a block that yields, where an outer `x` is still needed.
//!
//! Nothing in the syntax shows such a `let`. But a closure that borrows the `x` from before the call
//! and the `x` from after it is one pointer long only if they are one local.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;

use super::facts::Facts;
use crate::ir::locals::LocalId;
use crate::ir::offers::MacroCall;
use crate::ir::{Block, Body, Kind, StmtId};

/// The code to put before and after it, if a yield or a `defer!` could mix such locals up.
pub fn check(call: &MacroCall, facts: &Facts, body: &Body) -> Option<[TokenStream; 2]> {
    let (end, repeats_from) = surroundings(&body.block, call.stmt, StmtId(usize::MAX), None)?;
    let is_at_risk = |&&id: &&LocalId| {
        let scope = &body.locals[id].scope;
        let mut later = facts.graph.statements.range(end.min(scope.end)..scope.end);
        let is_needed_outside = repeats_from.is_some_and(|head| scope.contains(&head))
            || later.any(|(_, &node)| facts.is_in_use(node, id));
        let mut yields = facts.yields(id, &body.locals);
        let mut pending = body.pending_at(call.stmt);
        (is_needed_outside && yields.any(|(at, _)| (call.stmt..end).contains(&at)))
            || pending.any(|it| body.defers[it.0].needs.contains(&id))
    };
    let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
    for &id in call.named.iter().filter(is_at_risk) {
        let name = &body.locals[id].ident;
        let outer = format_ident!("outer_{}_{}", id.0, call.stmt.0, span = Span::mixed_site());
        before.extend(code!(macro_rules! #outer { () => { #name }; }));
        after.extend(code_at! {call.span=> {
            let both = __co::Probe::UNKNOWN;
            if false {
                __co::only_for_types();
                both.is_type_of(&|| { let _both = (&#name, &#outer!()); });
            }
            both.borrows_one_local();
        }});
    }
    (!before.is_empty()).then_some([before, after])
}

/// The end of the block that `wanted` is in, and the innermost loop around that.
fn surroundings(
    block: &Block,
    wanted: StmtId,
    end: StmtId,
    repeats: Option<StmtId>,
) -> Option<(StmtId, Option<StmtId>)> {
    block.stmts.iter().enumerate().find_map(|(index, stmt)| {
        if stmt.id == wanted {
            return Some((end, repeats));
        }
        let end = block.stmts.get(index + 1).map_or(end, |next| next.id);
        let repeats = if matches!(stmt.kind, Kind::Loop(_)) {
            Some(stmt.id)
        } else {
            repeats
        };
        stmt.blocks()
            .into_iter()
            .find_map(|it| surroundings(it, wanted, end, repeats))
    })
}
