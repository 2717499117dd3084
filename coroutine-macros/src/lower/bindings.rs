//! `let`.

use std::collections::BTreeSet;

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Pat, PatIdent, Type};

use super::{Lowerer, shapes};
use crate::effects::{Dest, chains, moves};
use crate::ir::{Borrow, Borrowed, Branch, FirstValue, Form, Kind, LocalId, Origin, Shape};
use crate::syntax::place::{Place, bare, bare_mut, endings, is_constructor, is_projection};
use crate::syntax::search::Search;
use crate::syntax::{build, macros, patterns, types};

impl Lowerer<'_> {
    /// Declares one binding of `pat`.
    pub(super) fn declare(&mut self, binding: &PatIdent, pat: &Pat) -> LocalId {
        let id = (self.env).declare(binding.ident.clone(), Origin::User, self.next);
        let local = &mut self.env.locals[id];
        local.field = self.env.context.signature.saved_name(&local.ident);
        local.mutable = binding.mutability.is_some() && binding.by_ref.is_none();
        let own_part = |ty| patterns::type_of(&|name| *name == binding.ident, pat, ty);
        local.set_type(patterns::annotation(pat).and_then(own_part).cloned());
        if binding.by_ref.is_some() {
            local.shape = Shape::reference(binding.mutability.is_some());
        }
        id
    }

    /// Declares `bindings` of `pat`, whose values may borrow `borrows`.
    pub(super) fn declare_all(
        &mut self,
        bindings: &[PatIdent],
        pat: &Pat,
        borrows: &BTreeSet<LocalId>,
    ) -> Vec<LocalId> {
        let first = self.env.locals.next_id();
        let declare = |binding| {
            let id = self.declare(binding, pat);
            let local = &mut self.env.locals[id];
            local.declared_with = first;
            if local.shape != Shape::Scalar {
                local.borrows.clone_from(borrows);
            }
            id
        };
        bindings.iter().map(declare).collect()
    }

    pub(super) fn let_statement(&mut self, mut local: syn::Local) {
        let Some(init) = &mut local.init else {
            return self.declaration(&local.pat);
        };
        let is_exposed = self.is_cut(&*init.expr) && !init.expr.needs_lowering();
        if self.cuts(&init.expr) {
            // The value is dropped before the statement's temporaries, so it cannot wait in a temporary.
            let extends = endings(&init.expr).into_iter().any(extends_temporaries);
            if matches!(local.pat, Pat::Wild(_)) && !extends {
                let value = build::take(&mut init.expr);
                return self.nested(None, |lowerer| {
                    let rest = lowerer.whole_value(value);
                    lowerer.plain_let(build::let_statement(local.pat, rest));
                });
            }
            if init.diverge.is_none() && leaves_a_part(&local.pat, &init.expr) {
                let value = build::take(&mut init.expr);
                return self.partial_let(local, value);
            }
            *init.expr = self.initialiser(build::take(&mut init.expr), &local.pat);
        }
        match init.diverge.take_if(|it| is_exposed || self.is_cut(&*it.1)) {
            Some((_, otherwise)) => self.let_else(local, *otherwise),
            None => {
                self.name_indexed_temporary(&mut local);
                self.plain_let(local);
            }
        }
    }

    /// `let (a, _) = value;`. What the pattern leaves is dropped before the statement's temporaries,
    /// so only the bindings wait in a temporary.
    fn partial_let(&mut self, mut local: syn::Local, value: Expr) {
        let (span, bindings) = (local.pat.span(), patterns::bindings(&local.pat));
        let names = bindings.iter().map(|it| build::name(it.ident.clone()));
        let parts = syn::Stmt::Expr(build::tuple(names, span), None);
        let whole = build::tuple_pattern(bindings.iter().cloned().map(Pat::Ident), span);
        let pat = patterns::without_mut(std::mem::replace(&mut local.pat, whole));
        let late = self.late_let("value", None, span);
        self.nested(None, |lowerer| {
            let rest = lowerer.value(value);
            let taken_apart = syn::Stmt::Local(build::let_statement(pat, rest));
            let block = build::block_expr(build::block(vec![taken_apart, parts], span));
            lowerer.store(&Dest::Local(late.clone()), block);
        });
        if let Some(init) = &mut local.init {
            *init.expr = build::paren(build::braced(build::name(late), span), span);
        }
        self.plain_let(local);
    }

    /// `let x;`
    fn declaration(&mut self, pat: &Pat) {
        for binding in patterns::let_bindings(pat) {
            let statement = self.reserve();
            let id = self.declare(&binding, pat);
            self.env.locals[id].late_init = true;
            self.push_at(statement, Kind::Declare(id));
        }
    }

    /// What to bind `pat` to. Temporaries end with the statement, unless the binding extends them.
    fn initialiser(&mut self, mut value: Expr, pat: &Pat) -> Expr {
        let span = pat.span();
        // In `&make(..)`, only the result is extended. An annotation may have to reach the call.
        if let (Expr::Reference(borrow), None) = (bare_mut(&mut value), patterns::annotation(pat))
            && matches!(*borrow.expr, Expr::Call(_) | Expr::MethodCall(_))
            && !extends_temporaries(&borrow.expr)
        {
            let made = self.finished_value(build::take(&mut borrow.expr), None, span);
            *borrow.expr = build::braced(made, span);
            return value;
        }
        let binds_in_place = is_projection(&value) && patterns::single_name(pat).is_none();
        if binds_in_place || extends_temporaries(&value) {
            let outer = std::mem::replace(&mut self.operands.ends_out_of_turn, true);
            let value = self.value(value);
            self.operands.ends_out_of_turn = outer;
            return value;
        }
        let value = self.finished_value(value, patterns::annotation(pat), span);
        match patterns::single_name(pat) {
            Some(_) => value,
            // What the pattern leaves must not stay behind in the temporary.
            None => build::paren(build::braced(value, span), span),
        }
    }

    /// Evaluates all of `value`, drops its temporaries, and returns a name for the result.
    pub(super) fn finished_value(&mut self, value: Expr, ty: Option<&Type>, span: Span) -> Expr {
        if macros::is_a_yield(&value) {
            return self.value(value);
        }
        let shape = self.shape_of(&value);
        let late = self.late_let("value", ty, span);
        if let (None, Some(id)) = (ty, self.env.find(&late)) {
            self.env.locals[id].shape = shape;
        }
        self.put(&Dest::Local(late.clone()), value);
        build::name(late)
    }

    /// The same for a `bool`.
    pub(super) fn finished_test(&mut self, test: Expr, span: Span) -> Expr {
        self.finished_value(test, Some(&build::named_type("bool", span)), span)
    }

    /// A `let` with a value and no yield.
    pub(super) fn plain_let(&mut self, local: syn::Local) -> Vec<LocalId> {
        self.checked_let(local, |_, _| {})
    }

    /// The same, where `check` may add to the value once its effects are known.
    fn checked_let(
        &mut self,
        local: syn::Local,
        check: impl FnOnce(&mut Self, &mut Expr),
    ) -> Vec<LocalId> {
        let (pat, Some(init)) = (&local.pat, &local.init) else {
            return Vec::new();
        };
        let (value, lender) = (&*init.expr, self.lender(pat, &init.expr));
        let is_single = patterns::single_name(pat).is_some();
        let whole = Some(value).filter(|_| is_single && init.diverge.is_none());
        let shape = whole.map_or(Shape::Unknown, |it| self.shape_of(it));
        let is_guessed = shape == Shape::Scalar && self.is_guessed(value);
        let ty = whole.and_then(|it| self.spelt_type(it));
        let borrowed = whole.and_then(|it| self.borrowed_place(it));

        let (statement, mut walked) = (self.reserve(), syn::Stmt::Local(local.clone()));
        let (mut code, mut offered) = (self.code(&mut walked), None);
        code.hides_a_local = keeps_a_temporary(pat, value).then(|| value.span());
        if let syn::Stmt::Local(walked) = &mut walked {
            offered = self.offer_let(statement, walked);
            if let Some(init) = &mut walked.init {
                check(self, &mut init.expr);
            }
        }
        code.tokens = walked.into_token_stream();
        let mut borrows = self.env.locals.borrowed_by(&code);
        borrows.retain(|_| shape != Shape::Scalar);
        let binds = self.declare_all(&patterns::bindings_of(&local), pat, &borrows);
        for &id in &binds {
            let bound = &mut self.env.locals[id];
            (bound.has_attributes, bound.lender) = (!local.attrs.is_empty(), lender.clone());
        }
        if let [id] = binds[..] {
            let bound = &mut self.env.locals[id];
            bound.first_value = whole.map_or(FirstValue::Other, shapes::first_value);
            bound.offered = offered;
            if patterns::annotation(pat).is_none() && is_single {
                (bound.shape, bound.ty) = (shape, ty);
                bound.is_guessed = is_guessed;
            }
            if let (Some(place), false) = (borrowed, bound.mutable) {
                bound.origin = Origin::Borrow(Borrow::of(code.tokens.clone(), place));
            }
        }
        self.push_at(statement, Kind::Code(code, binds.clone()));
        binds
    }

    /// The local and the fields of `&a.b.c`, a borrow that can be taken again.
    fn borrowed_place(&self, value: &Expr) -> Option<Borrowed> {
        let Expr::Reference(borrow) = bare(value) else {
            return None;
        };
        let place = Place::of(&borrow.expr).filter(|place| !place.is_indexed())?;
        Some(Borrowed::new(self.env.find(place.root)?, place.steps))
    }

    /// `let name = value;` for a part of an expression.
    pub(super) fn temporary(&mut self, field: &str, ty: Option<&Type>, value: Expr) -> LocalId {
        let pat = build::mutable(&self.fresh_name(field, value.span()));
        let pat = (ty.map(types::with_impl_inferred).into_iter()).fold(pat, build::typed);
        self.checked_temporary(field, pat, value, false)
    }

    /// The same, where the value itself may be `dropped_out_of_turn`, and so must have no destructor.
    pub(super) fn checked_temporary(
        &mut self,
        field: &str,
        pat: Pat,
        value: Expr,
        dropped_out_of_turn: bool,
    ) -> LocalId {
        let check = |lowerer: &mut Self, walked: &mut Expr| {
            // What a borrow extends is a local of the block, and is checked as one.
            if !extends_temporaries(&value) {
                lowerer.check_temporaries(walked, &value, dropped_out_of_turn);
            }
        };
        // A call that is a whole statement may run in a closure, where no check sees its temporaries.
        let operand = match value.clone() {
            call @ Expr::Macro(_) => build::group(call),
            other => other,
        };
        let id = self.checked_let(build::let_statement(pat, operand), check)[0];
        let local = &mut self.env.locals[id];
        (local.origin, local.field) = (Origin::Temporary, field.into());
        id
    }

    pub(super) fn name_of(&self, id: LocalId) -> Expr {
        build::name(self.env.locals[id].ident.clone())
    }

    fn let_else(&mut self, local: syn::Local, otherwise: Expr) {
        let (statement, pat) = (self.reserve(), &local.pat);
        let mut head = self.code(&mut syn::Stmt::Local(local.clone()));
        if let Some(init) = &local.init {
            // The `else` sees the value whole.
            let binds_all = patterns::is_full_some(pat);
            moves::note_taken(&mut head.flow, &init.expr, &[pat], binds_all);
        }
        let mut tokens = Vec::from_iter(head.tokens);
        tokens.pop();
        head.tokens = tokens.into_iter().collect();
        let block = self.scoped(|lowerer| lowerer.diverge(otherwise));
        let borrows = self.env.locals.borrowed_by(&head);
        let binds = self.declare_all(&patterns::bindings(pat), pat, &borrows);
        let (form, arms) = (Form::LetElse(binds), vec![block.into()]);
        let branch = Branch::new(form, head, arms, BTreeSet::new());
        self.push_at(statement, Kind::Branch(branch));
    }

    /// Pushes the `else` of a `let else`.
    pub(super) fn diverge(&mut self, otherwise: Expr) {
        self.put(&Dest::Never, otherwise);
        self.unreachable();
    }
}

/// Whether `pat` ignores a part of a value that is made from operands.
fn leaves_a_part(pat: &Pat, value: &Expr) -> bool {
    matches!(
        bare(value),
        Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::MethodCall(_)
    ) && !extends_temporaries(value)
        && patterns::annotation(pat).is_none()
        && patterns::ignores_a_part(pat)
        && patterns::bindings(pat).iter().all(patterns::moves_all)
}

/// Whether `let pat = value;` may give a temporary the life of a local.
fn keeps_a_temporary(pat: &Pat, value: &Expr) -> bool {
    let binds_by_reference = patterns::bindings(pat).iter().any(|it| it.by_ref.is_some());
    let borrows = binds_by_reference || extends_temporaries(value);
    borrows
        && (chains::has_a_temporary(value, &|_| false)
            || (binds_by_reference && chains::is_made(value)))
}

/// Whether a `let` of it keeps a borrowed temporary alive.
fn extends_temporaries(value: &Expr) -> bool {
    match bare(value) {
        Expr::Reference(_) => true,
        Expr::Cast(cast) => extends_temporaries(&cast.expr),
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().any(extends_temporaries)
        }
        Expr::Call(call) => is_constructor(&call.func) && call.args.iter().any(extends_temporaries),
        Expr::Struct(it) => it.fields.iter().any(|it| extends_temporaries(&it.expr)),
        _ => false,
    }
}
