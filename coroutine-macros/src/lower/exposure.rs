//! Finds the statements without a yield that are taken apart all the same, for the sake of a `defer!`.
//!
//! A local that a `defer!` names leaves its slot for a statement that may move it, and a panic meanwhile
//! skips the block. So the blocks, branches and loops around such a statement must not count as part of it.
//! The value of a `let` stays whole, since its branches coerce to one type and may extend temporaries.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro};

use super::Lowerer;
use crate::effects::{Env, Frame};
use crate::ir::locals::{LocalId, Shape};
use crate::syntax::macros::Known;
use crate::syntax::place::single_name;

impl Lowerer<'_> {
    /// Whether `expr` has statements inside, of which one may move such a local.
    pub(super) fn exposes_a_local(&self, expr: &Expr) -> bool {
        let has_statements = matches!(
            expr,
            Expr::Block(_)
                | Expr::Unsafe(_)
                | Expr::If(_)
                | Expr::Match(_)
                | Expr::Loop(_)
                | Expr::While(_)
                | Expr::ForLoop(_)
        );
        has_statements && self.may_move_one(|finder| finder.visit_expr(expr))
    }

    pub(super) fn block_exposes_a_local(&self, block: &Block) -> bool {
        self.may_move_one(|finder| finder.visit_block(block))
    }

    fn may_move_one(&self, search: impl FnOnce(&mut Finder<'_>)) -> bool {
        let (env, defers) = (&self.env, &self.body.defers);
        // The code of a cancellation is one piece.
        if self.pending.is_none() || env.frames.iter().any(|it| matches!(it, Frame::Deferred)) {
            return false;
        }
        let pending = std::iter::successors(self.pending, |id| defers[id.0].outer);
        let can_move =
            |&id: &LocalId| !env.locals.is_lent(id) && env.locals[id].shape != Shape::Scalar;
        let named = pending.flat_map(|id| &defers[id.0].needs).copied();
        let mut finder = Finder {
            env,
            named: named.filter(can_move).collect(),
            found: false,
        };
        search(&mut finder);
        finder.found
    }
}

struct Finder<'f> {
    env: &'f Env<'f>,
    named: Vec<LocalId>,
    found: bool,
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        // The `defer!` needs a value in the end, so any move that shows is followed by an assignment.
        if let Expr::Assign(it) = expr {
            let assigned = single_name(&it.left).and_then(|name| self.env.find(name));
            self.found |= assigned.is_some_and(|id| self.named.contains(&id));
        }
        if !self.found && !matches!(expr, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_macro(&mut self, mac: &Macro) {
        let is_named = |id| self.named.contains(id);
        self.found |=
            Known::of(mac).is_none() && self.env.free_in(&mac.tokens).iter().any(is_named);
    }
}
