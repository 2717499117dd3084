//! Finds the statements without a yield that are taken apart all the same, for the sake of a `defer!`.
//!
//! A local that a `defer!` names leaves its slot for a statement that may move it, and a panic meanwhile
//! skips the block. So in `if tired { hero = rested(hero); may_panic(); }`, the `if` must not count as
//! one statement. The operands of a larger expression stay whole, since to hoist them could change what
//! they mean, so such a move is refused there.

use quote::ToTokens;
use syn::Expr;

use super::Lowerer;
use crate::resolve::{Position, Site};
use crate::syntax::search::Search;

impl Lowerer<'_> {
    /// Whether a block or a statement is taken apart, as far as it has statements inside.
    pub(super) fn is_cut(&self, code: &(impl Search + ToTokens)) -> bool {
        let site = |it: &Site| Some(it.id).filter(|_| it.position != Position::Call);
        let exposed = &self.panic_needs.exposed;
        let is_exposed = |it: &&Site| exposed.contains(&site(it));
        code.needs_lowering()
            || (!exposed.is_empty() && self.env.sites.within(code).iter().any(is_exposed))
    }

    /// The same for a whole statement's expression, or the value of a `let`.
    pub(super) fn cuts(&self, expr: &Expr) -> bool {
        expr.needs_lowering() || (has_statements(expr) && self.is_cut(expr))
    }

    /// As [`Self::value`], for an expression that it `cuts`.
    pub(super) fn whole_value(&mut self, expr: Expr) -> Expr {
        match expr.needs_lowering() {
            true => self.value(expr),
            false => self.branching_value(expr, None),
        }
    }
}

/// Whether they are the first thing that it evaluates.
fn has_statements(expr: &Expr) -> bool {
    use Expr::{Block, ForLoop, If, Loop, Match, Unsafe, While};
    match expr {
        Expr::Assign(syn::ExprAssign { right: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. }) => has_statements(inner),
        Expr::Return(it) => it.expr.as_deref().is_some_and(has_statements),
        _ => matches!(
            expr,
            Block(_) | Unsafe(_) | If(_) | Match(_) | Loop(_) | While(_) | ForLoop(_)
        ),
    }
}
