//! Finds the uses that may move a local although the flow goes on to use it again.
//!
//! A pattern moves only in the arm that is taken, which may be one that leaves. And an arm that ends
//! in a call may never return. A local cannot be moved from its slot, so these are not used in place.

use syn::{Expr, Pat, Stmt};

use crate::ir::{Event, Flow};
use crate::lower::shapes::is_constructor;
use crate::syntax::macros::Known;
use crate::syntax::patterns;
use crate::syntax::place::{Place, bare};

/// Says of each use in `flow` that it may hide a move.
pub fn suspect(flow: &mut Flow) {
    for event in flow {
        match event {
            Event::Mention(mention) => mention.may_hide_a_move = true,
            Event::Either(ways) => ways.iter_mut().for_each(suspect),
            Event::Repeat(inner) | Event::Labelled(_, inner) => suspect(inner),
            Event::Jump(_) | Event::Return | Event::Panic => {}
        }
    }
}

/// Whether matching `pat` may move a part of the local that `scrutinee` is in.
pub fn takes_from(scrutinee: &Expr, pat: &Pat) -> bool {
    Place::of(scrutinee).is_some_and(|place| !place.is_indexed())
        && patterns::bindings(pat).iter().any(|it| it.by_ref.is_none())
}

/// Whether `arm` ends in a function or a macro of the user's, as in `game_over(hero.name)`.
pub fn may_not_return(arm: &Expr) -> bool {
    match bare(arm) {
        Expr::Call(call) => !is_constructor(&call.func),
        Expr::Macro(call) => Known::of(&call.mac).is_none(),
        Expr::Block(inner) => block_may_not_return(&inner.block),
        _ => false,
    }
}

pub fn block_may_not_return(arm: &syn::Block) -> bool {
    matches!(arm.stmts.last(), Some(Stmt::Expr(last, _)) if may_not_return(last))
}
