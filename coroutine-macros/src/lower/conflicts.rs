//! Whether the later operands of an expression touch the place of an earlier one.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro};

use crate::resolve::Sites;
use crate::syntax::build;
use crate::syntax::macros::{Arguments, Known, Suspension};
use crate::syntax::place::{Operator, Place, without_derefs};
use crate::syntax::tokens::for_each_ident;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// It may be read, or changed by a method.
    Mentioned,
    /// It is assigned to or mutably borrowed.
    Written,
}

pub fn find(sites: &Sites, place: &Place<'_>, later: &mut [&mut Expr]) -> Conflict {
    scan(sites, place, later, false)
}

/// Makes each mention read-only, so that a change, which would come too early, does not compile.
pub fn forbid_changes(sites: &Sites, place: &Place<'_>, later: &mut [&mut Expr]) {
    scan(sites, place, later, true);
}

pub fn names_a_changed_local(
    sites: &Sites,
    closure: &syn::ExprClosure,
    later: &mut [&mut Expr],
) -> bool {
    sites.free_in(closure.to_token_stream()).iter().any(|site| {
        let (root, steps) = (&site.tag, Vec::new());
        find(sites, &Place { root, steps }, later) == Conflict::Written
    })
}

fn scan(sites: &Sites, place: &Place<'_>, later: &mut [&mut Expr], freeze: bool) -> Conflict {
    let mut scan = Scan {
        sites,
        place,
        found: Conflict::None,
        freeze,
    };
    later
        .iter_mut()
        .for_each(|operand| scan.visit_expr_mut(operand));
    scan.found
}

struct Scan<'p> {
    sites: &'p Sites,
    place: &'p Place<'p>,
    found: Conflict,
    freeze: bool,
}

impl Scan<'_> {
    fn is_root(&self, name: &Ident) -> bool {
        let binding = self.sites.binding(self.place.root);
        self.sites
            .get(name)
            .is_some_and(|site| Some(site.binding) == binding)
    }

    fn overlaps(&self, expr: &Expr) -> bool {
        Place::of(expr).is_some_and(|other| {
            self.is_root(other.root)
                && without_derefs(&other.steps)
                    .into_iter()
                    .zip(without_derefs(&self.place.steps))
                    .all(|(a, b)| a == b)
        })
    }

    fn writes(&self, target: &Expr) -> bool {
        match target {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Call(syn::ExprCall { args: elems, .. }) => {
                elems.iter().any(|part| self.writes(part))
            }
            Expr::Struct(parts) => parts.fields.iter().any(|part| self.writes(&part.expr)),
            place => self.overlaps(place),
        }
    }
}

impl VisitMut for Scan<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let written = match &*expr {
            Expr::Assign(assign) => self.writes(&assign.left),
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
        } else if Place::of(expr)
            .is_none_or(|other| other.is_indexed() && !self.is_root(other.root))
        {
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
        let mut is_named = false;
        for_each_ident(mac.tokens.clone(), &mut |word| {
            is_named |= self.is_root(word)
        });
        if !is_named {
            return;
        }
        let known = Known::of(mac);
        if let (true, Ok(mut inside)) = (known.is_some_and(Known::suspends), Suspension::parse(mac))
        {
            inside
                .exprs()
                .for_each(|operand| self.visit_expr_mut(operand));
            if self.freeze {
                mac.tokens = inside.tokens();
            }
        } else if let Ok(mut arguments) = Arguments::parse(mac.tokens.clone()) {
            arguments.list.iter_mut().for_each(|argument| {
                self.visit_expr_mut(crate::syntax::macros::format_value(argument))
            });
            if self.freeze && known.is_some() {
                mac.tokens = arguments.tokens();
            }
        } else {
            self.found = self.found.max(Conflict::Mentioned);
        }
    }
}
