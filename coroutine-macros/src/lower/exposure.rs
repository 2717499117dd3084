//! Has the statements around a move taken apart for the sake of a `defer!`, although they do not yield.
//!
//! A local that a `defer!` names leaves its slot for a statement that may move it, and a panic meanwhile
//! skips the block. So in `if tired { hero = rested(hero); may_panic(); }`, the `if` must not count as
//! one statement. It gets a mark, which lowering treats as it does a yield, and then leaves out.

use std::mem;

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, LocalInit, parse_quote};

use super::Lowerer;
use crate::effects::Env;
use crate::ir::{LocalId, Shape};
use crate::syntax::build;
use crate::syntax::macros::Known;
use crate::syntax::place::single_name;
use crate::syntax::search::runs_apart;

impl Lowerer<'_> {
    /// Marks all that is around a statement of `block` which may move a local of a pending `defer!`.
    pub(super) fn mark_exposure(&self, block: &mut Block) {
        let (env, defers) = (&self.env, &self.body.defers);
        let pending = std::iter::successors(self.pending, |id| defers[id.0].outer);
        let mut named = Vec::from_iter(pending.flat_map(|id| &defers[id.0].needs).copied());
        named.retain(|&id| !env.locals.is_lent(id) && env.locals[id].shape != Shape::Scalar);
        let found = false;
        Marker { env, named, found }.visit_block_mut(block);
    }
}

struct Marker<'m> {
    env: &'m Env<'m>,
    named: Vec<LocalId>,
    found: bool,
}

impl Marker<'_> {
    /// The `defer!` needs a value in the end, so any move that shows is followed by an assignment.
    fn may_move(&self, expr: &Expr) -> bool {
        let locals = match expr {
            Expr::Assign(it) => {
                Vec::from_iter(single_name(&it.left).and_then(|it| self.env.find(it)))
            }
            Expr::Macro(it) if Known::of(&it.mac).is_none() => self.env.free_in(&it.mac.tokens),
            _ => return false,
        };
        locals.iter().any(|id| self.named.contains(id))
    }

    /// Whether `visit` meets such a move.
    fn finds(&mut self, visit: impl FnOnce(&mut Self)) -> bool {
        let before = mem::take(&mut self.found);
        visit(self);
        let found = self.found;
        self.found |= before;
        found
    }
}

fn mark(block: &mut Block) {
    let call = Expr::Macro(parse_quote!(__apart!()));
    let span = block.brace_token.span.join();
    block.stmts.insert(0, build::statement(call, span));
}

/// Marks the code that a head may lead to, or else that would count as a part of the head.
fn mark_branch(expr: &mut Expr) {
    match expr {
        Expr::Block(syn::ExprBlock { block, .. })
        | Expr::If(syn::ExprIf {
            then_branch: block, ..
        })
        | Expr::While(syn::ExprWhile { body: block, .. })
        | Expr::ForLoop(syn::ExprForLoop { body: block, .. }) => mark(block),
        Expr::Match(choice) => choice.arms.iter_mut().take(1).for_each(|arm| {
            *arm.body = build::braced(build::take(&mut arm.body), arm.fat_arrow_token.spans[0]);
            mark_branch(&mut arm.body);
        }),
        _ => {}
    }
}

impl VisitMut for Marker<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        if self.finds(|it| visit_mut::visit_block_mut(it, block)) {
            mark(block);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.found |= self.may_move(expr);
        if !runs_apart(expr) && self.finds(|it| visit_mut::visit_expr_mut(it, expr)) {
            mark_branch(expr);
        }
    }

    fn visit_local_init_mut(&mut self, init: &mut LocalInit) {
        if self.finds(|it| visit_mut::visit_local_init_mut(it, init)) {
            init.diverge
                .iter_mut()
                .for_each(|it| mark_branch(&mut it.1));
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
