//! Whether the later operands of an expression touch the place of an earlier one.
//!
//! What syntax shows decides whether that operand is evaluated before the yield, and so what a state
//! holds. If it is left for later, a borrow has rustc refuse any change in between.

use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Macro};

use super::Lowerer;
use crate::effects::Env;
use crate::ir::{Code, LocalId, Origin, Shape, Usage};
use crate::resolve::Position;
use crate::syntax::macros::{Arguments, Known, Suspension, format_value};
use crate::syntax::place::{Operator, Place, assignees, bare, overlap, unindexed};
use crate::syntax::{build, tokens};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// It may be read, or changed by a method.
    Mentioned,
    /// It is assigned to or mutably borrowed.
    Written,
}

impl Lowerer<'_> {
    /// Borrows the places that `operand` has yet to read, if the operands `later` could change them.
    /// Gives the code that ends those borrows.
    pub(super) fn forbid_changes(&mut self, operand: &Expr, later: &[&mut Expr]) -> Vec<Code> {
        let sites = self.env.sites;
        let mut places = match bare(operand) {
            Expr::Reference(borrow) => return self.forbid_changes(&borrow.expr, later),
            Expr::Closure(it) => {
                let moved = sites.free_in(it.capture.map(|_| it));
                Vec::from_iter(moved.iter().map(|it| build::name(it.tag.clone())))
            }
            place => vec![unindexed(place).clone()],
        };
        let named = sites.within(code!(#(#later)*));
        let can_change = |id: LocalId| {
            let local = &self.env.locals[id];
            (local.mutable || !matches!(local.shape, Shape::Scalar | Shape::SharedRef))
                && !local.is_generated()
                && !self.env.locals.is_lent(id)
                && (named.iter())
                    .any(|it| Some(it.binding) == local.binding || it.position == Position::Call)
        };
        places.retain(|place| self.env.root(place).is_some_and(can_change));
        let borrow = |place: Expr| {
            let (span, name) = (
                place.span(),
                self.fresh_name("earlier_operand", place.span()),
            );
            let (pat, borrow) = (
                build::binding(name.clone(), None),
                build::reference(place, false, span),
            );
            let id = self.plain_let(build::let_statement(pat, borrow))[0];
            Code::using(
                code_at!(span=> __co::still_borrowed(&#name);),
                id,
                Usage::Read,
                span,
            )
        };
        places.into_iter().map(borrow).collect()
    }
}

pub fn find(env: &Env<'_>, place: &Place<'_>, later: &[&mut Expr]) -> Conflict {
    let found = Conflict::None;
    let mut scan = Scan { env, place, found };
    later.iter().for_each(|it| scan.visit_expr(it));
    scan.found
}

struct Scan<'p> {
    env: &'p Env<'p>,
    place: &'p Place<'p>,
    found: Conflict,
}

impl Scan<'_> {
    fn is_root(&self, name: &Ident) -> bool {
        let binding = self.env.sites.get(name).map(|site| site.binding);
        binding.is_some() && binding == self.env.sites.binding(self.place.root)
    }

    /// Whether `word` is a macro of the body's own, whose definition could change the place.
    fn hides_a_change(&self, word: &Ident) -> bool {
        let (env, root) = (self.env, self.env.find(self.place.root));
        let is_macro = |id: &LocalId| matches!(env.locals[*id].origin, Origin::Macro(..));
        let named = env.locals.with_needs(env.find(word).filter(is_macro));
        root.is_some_and(|id| {
            named.contains(&id) && (env.locals[id].mutable || !self.place.steps.is_empty())
        })
    }

    fn overlaps(&self, expr: &Expr) -> bool {
        Place::of(expr)
            .is_some_and(|it| self.is_root(it.root) && overlap(&it.steps, &self.place.steps))
    }
}

impl Visit<'_> for Scan<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let written = match expr {
            Expr::Assign(it) => assignees(&mut it.left.clone())
                .iter()
                .any(|it| self.overlaps(it)),
            Expr::Binary(binary) => {
                Operator::of(&binary.op) == Operator::Compound && self.overlaps(&binary.left)
            }
            Expr::Reference(borrow) => borrow.mutability.is_some() && self.overlaps(&borrow.expr),
            _ => false,
        };
        if written {
            self.found = Conflict::Written;
        } else if self.overlaps(expr) {
            self.found = self.found.max(Conflict::Mentioned);
        } else if Place::of(expr).is_none_or(|it| it.is_indexed() && !self.is_root(it.root)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_macro(&mut self, mac: &Macro) {
        let hides = |it: &TokenTree| matches!(it, TokenTree::Ident(it) if self.hides_a_change(it));
        if tokens::any(mac.to_token_stream(), hides) {
            self.found = Conflict::Written;
        }
        let is_root = |it: &TokenTree| matches!(it, TokenTree::Ident(word) if self.is_root(word));
        if !tokens::any(mac.tokens.clone(), is_root) {
            return;
        }
        let suspension = Known::of(mac).filter(|it| it.suspends());
        if let Some(mut inside) = suspension.and_then(|_| Suspension::parse(mac).ok()) {
            inside.exprs().for_each(|it| self.visit_expr(it));
        } else if let Ok(mut arguments) = Arguments::parse(mac.tokens.clone()) {
            (arguments.list.iter_mut()).for_each(|it| self.visit_expr(format_value(it)));
        } else {
            self.found = self.found.max(Conflict::Mentioned);
        }
    }
}
