//! Whether the later operands of an expression touch the place of an earlier one.

use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro};

use crate::effects::Env;
use crate::ir::{LocalId, Origin};
use crate::syntax::macros::{Arguments, Known, Suspension, format_value};
use crate::syntax::place::{Operator, Place, assignees, overlap};
use crate::syntax::{build, tokens};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// It may be read, or changed by a method.
    Mentioned,
    /// It is assigned to or mutably borrowed.
    Written,
}

pub fn find(env: &Env<'_>, place: &Place<'_>, later: &mut [&mut Expr]) -> Conflict {
    scan(env, place, later, false)
}

/// Makes each mention read-only, so that a change, which would come too early, does not compile.
pub fn forbid_changes(env: &Env<'_>, place: &Place<'_>, later: &mut [&mut Expr]) {
    scan(env, place, later, true);
}

fn scan(env: &Env<'_>, place: &Place<'_>, later: &mut [&mut Expr], freeze: bool) -> Conflict {
    let mut scan = Scan {
        env,
        place,
        found: Conflict::None,
        freeze,
    };
    later.iter_mut().for_each(|it| scan.visit_expr_mut(it));
    scan.found
}

struct Scan<'p> {
    env: &'p Env<'p>,
    place: &'p Place<'p>,
    found: Conflict,
    freeze: bool,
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

impl VisitMut for Scan<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let written = match expr {
            Expr::Assign(it) => assignees(&mut it.left).iter().any(|it| self.overlaps(it)),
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
            if self.freeze {
                let span = expr.span();
                *expr = build::deref(build::reference(build::take(expr), false, span), span);
            }
        } else if Place::of(expr).is_none_or(|it| it.is_indexed() && !self.is_root(it.root)) {
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        let hides = |it: &TokenTree| matches!(it, TokenTree::Ident(it) if self.hides_a_change(it));
        if tokens::any(mac.to_token_stream(), hides) {
            self.found = Conflict::Written;
        }
        let is_root = |it: &TokenTree| matches!(it, TokenTree::Ident(word) if self.is_root(word));
        if !tokens::any(mac.tokens.clone(), is_root) {
            return;
        }
        let known = Known::of(mac);
        let suspension = Suspension::parse(mac).ok();
        if let Some(mut inside) = suspension.filter(|_| known.is_some_and(Known::suspends)) {
            inside.exprs().for_each(|it| self.visit_expr_mut(it));
            if self.freeze {
                mac.tokens = inside.tokens();
            }
        } else if let Ok(mut arguments) = Arguments::parse(mac.tokens.clone()) {
            (arguments.list.iter_mut()).for_each(|it| self.visit_expr_mut(format_value(it)));
            if self.freeze && known.is_some() {
                mac.tokens = arguments.tokens();
            }
        } else {
            self.found = self.found.max(Conflict::Mentioned);
        }
    }
}
