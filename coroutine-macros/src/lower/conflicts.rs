//! Whether the later operands of an expression touch the place of an earlier one.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro};

use crate::syntax::build;
use crate::syntax::macros::{Arguments, Known, Suspension};
use crate::syntax::names::context;
use crate::syntax::place::{Operator, Place, without_derefs};
use crate::syntax::tokens::{contains_word, for_each_ident};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// It may be read, or changed by a method.
    Mentioned,
    /// It is assigned to or mutably borrowed.
    Written,
}

pub fn find(place: &Place<'_>, later: &mut [&mut Expr]) -> Conflict {
    scan(place, later, false)
}

/// Makes each mention read-only, so that a change, which would come too early, does not compile.
pub fn forbid_changes(place: &Place<'_>, later: &mut [&mut Expr]) {
    scan(place, later, true);
}

pub fn names_a_changed_local(closure: &syn::ExprClosure, later: &mut [&mut Expr]) -> bool {
    let mut found = false;
    for_each_ident(closure.body.to_token_stream(), &mut |root| {
        found = found
            || find(
                &Place {
                    root,
                    steps: Vec::new(),
                },
                later,
            ) == Conflict::Written;
    });
    found
}

fn scan(place: &Place<'_>, later: &mut [&mut Expr], freeze: bool) -> Conflict {
    let mut scan = Scan {
        place,
        found: Conflict::None,
        freeze,
        hidden: false,
    };
    later
        .iter_mut()
        .for_each(|operand| scan.visit_expr_mut(operand));
    scan.found
}

struct Scan<'p> {
    place: &'p Place<'p>,
    found: Conflict,
    freeze: bool,
    /// Whether a binding inside the operand has taken over the name.
    hidden: bool,
}

impl Scan<'_> {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        if !self.hidden {
            visit(self);
            self.hidden = false;
        }
    }

    fn overlaps(&self, expr: &Expr) -> bool {
        Place::of(expr).is_some_and(|other| {
            other.root == self.place.root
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
        if self.hidden {
            return;
        }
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
            .is_none_or(|other| other.is_indexed() && other.root != self.place.root)
        {
            match expr {
                Expr::Let(test) => {
                    self.visit_expr_mut(&mut test.expr);
                    self.visit_pat_mut(&mut test.pat);
                }
                Expr::If(branch) => {
                    self.scoped(|scan| {
                        scan.visit_expr_mut(&mut branch.cond);
                        scan.visit_block_mut(&mut branch.then_branch);
                    });
                    if let Some((_, otherwise)) = &mut branch.else_branch {
                        self.visit_expr_mut(otherwise);
                    }
                }
                Expr::ForLoop(repeat) => self.scoped(|scan| {
                    scan.visit_expr_mut(&mut repeat.expr);
                    scan.visit_pat_mut(&mut repeat.pat);
                    scan.visit_block_mut(&mut repeat.body);
                }),
                // What a link of a chain binds stays in scope.
                Expr::Binary(_) => visit_mut::visit_expr_mut(self, expr),
                _ => self.scoped(|scan| visit_mut::visit_expr_mut(scan, expr)),
            }
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|scan| visit_mut::visit_arm_mut(scan, arm));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        let root = self.place.root;
        self.hidden |= binding.ident == *root && context(&binding.ident) == context(root);
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.scoped(|scan| visit_mut::visit_item_mut(scan, item));
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        if !contains_word(mac.tokens.clone(), &self.place.root.to_string()) {
            return;
        }
        let known = Known::of(mac);
        if let (true, Ok(mut inside)) = (known.is_some_and(Known::suspends), Suspension::parse(mac))
        {
            inside
                .operands
                .iter_mut()
                .for_each(|operand| self.visit_expr_mut(operand));
            let (name, operands) = (inside.name.iter(), inside.operands);
            if self.freeze {
                mac.tokens = code!(#(#name:)* #(#operands),*);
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
