//! `let`.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Pat, PatIdent, Token, Type};

use super::{Lowerer, shapes};
use crate::effects::{Dest, chains, moves};
use crate::ir::locals::{Borrow, Borrowed, FirstValue, LocalId, Origin, Shape};
use crate::ir::{Arm, Branch, Code, Form, Kind};
use crate::syntax::macros::Known;
use crate::syntax::place::{Place, bare, bare_mut, is_constructor, is_projection};
use crate::syntax::search::Search;
use crate::syntax::{build, generated_at, patterns, types};

impl Lowerer<'_> {
    /// Declares one binding of `pat`.
    pub(super) fn declare(&mut self, binding: &PatIdent, pat: &Pat) -> LocalId {
        let id = self
            .env
            .scopes
            .declare(binding.ident.clone(), Origin::User, self.next);
        let signature = &self.env.context.signature;
        let local = &mut self.locals()[id];
        local.field = signature.saved_name(&local.ident);
        local.mutable = binding.mutability.is_some() && binding.by_ref.is_none();
        local.ty = patterns::annotation(pat)
            .and_then(|ty| patterns::type_of(&|name| *name == binding.ident, pat, ty))
            .cloned();
        local.shape = match (&binding.by_ref, &binding.mutability) {
            (Some(_), Some(_)) => Shape::UniqueRef,
            (Some(_), None) => Shape::SharedRef,
            (None, _) => local.ty.as_ref().map_or(Shape::Unknown, shapes::of_type),
        };
        id
    }

    /// Declares `bindings` of `pat`, whose values may borrow `borrows`.
    pub(super) fn declare_all(
        &mut self,
        bindings: &[PatIdent],
        pat: &Pat,
        borrows: &BTreeSet<LocalId>,
    ) -> Vec<LocalId> {
        let first = self.locals().next_id();
        let declare = |binding| {
            let id = self.declare(binding, pat);
            let local = &mut self.locals()[id];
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
        if init.expr.needs_lowering() {
            // The value is dropped before the statement's temporaries, so it cannot wait in a slot.
            if matches!(local.pat, Pat::Wild(_)) && !extends_temporaries(&init.expr) {
                let value = build::take(&mut init.expr);
                return self.nested(None, |lowerer| {
                    let rest = lowerer.value(value);
                    lowerer.plain_let(build::let_statement(local.pat, rest));
                });
            }
            if init.diverge.is_none() && leaves_a_part(&local.pat, &init.expr) {
                let value = build::take(&mut init.expr);
                return self.partial_let(local, value);
            }
            *init.expr = self.initialiser(build::take(&mut init.expr), &local.pat);
        }
        match init
            .diverge
            .take_if(|(_, otherwise)| otherwise.needs_lowering())
        {
            Some((_, otherwise)) => self.let_else(local, *otherwise),
            None => {
                self.name_indexed_temporary(&mut local);
                self.plain_let(local);
            }
        }
    }

    /// `let (a, _) = value;`. What the pattern leaves is dropped before the statement's temporaries,
    /// so only the bindings wait in a slot.
    fn partial_let(&mut self, mut local: syn::Local, value: Expr) {
        let (span, bindings) = (local.pat.span(), patterns::bindings(&local.pat));
        let names = bindings.iter().map(|it| build::name(it.ident.clone()));
        let parts = syn::Stmt::Expr(build::tuple(names, span), None);
        let whole = build::tuple_pattern(bindings.iter().cloned().map(Pat::Ident), span);
        let pat = patterns::without_mut(std::mem::replace(&mut local.pat, whole));
        let slot = self.slot("value", None, span);
        self.nested(None, |lowerer| {
            let rest = lowerer.value(value);
            let taken_apart = syn::Stmt::Local(build::let_statement(pat, rest));
            let block = build::block_expr(build::block(vec![taken_apart, parts], span));
            lowerer.store(&Dest::Local(slot.clone()), block);
        });
        if let Some(init) = &mut local.init {
            *init.expr = build::paren(
                build::block_expr(build::block_of(build::name(slot), span)),
                span,
            );
        }
        self.plain_let(local);
    }

    /// `let x;`
    fn declaration(&mut self, pat: &Pat) {
        for binding in patterns::let_bindings(pat) {
            let statement = self.reserve();
            let id = self.declare(&binding, pat);
            self.locals()[id].late_init = true;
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
            *borrow.expr = build::block_expr(build::block_of(made, span));
            return value;
        }
        let binds_in_place = is_projection(&value) && patterns::single_name(pat).is_none();
        if binds_in_place || extends_temporaries(&value) {
            let outer = std::mem::replace(&mut self.outlives_its_statement, true);
            let value = self.value(value);
            self.outlives_its_statement = outer;
            return value;
        }
        let value = self.finished_value(value, patterns::annotation(pat), span);
        match patterns::single_name(pat) {
            Some(_) => value,
            // What the pattern leaves must not stay behind in the temporary.
            None => build::paren(build::block_expr(build::block_of(value, span)), span),
        }
    }

    /// Evaluates all of `value`, drops its temporaries, and returns a name for the result.
    pub(super) fn finished_value(&mut self, value: Expr, ty: Option<&Type>, span: Span) -> Expr {
        if matches!(&value, Expr::Macro(call) if Known::of(&call.mac).is_some_and(Known::suspends))
        {
            return self.value(value);
        }
        let shape = self.shape_of(&value);
        let slot = self.slot("value", ty, span);
        if let (None, Some(id)) = (ty, self.env.scopes.find(&slot)) {
            self.locals()[id].shape = shape;
        }
        self.put(&Dest::Local(slot.clone()), value);
        build::name(slot)
    }

    /// A `let` with a value and no yield.
    pub(super) fn plain_let(&mut self, mut local: syn::Local) -> Vec<LocalId> {
        self.walk_let(&mut local)
    }

    /// The same, and leaves `walked` as the walk has rewritten it.
    fn walk_let(&mut self, walked: &mut syn::Local) -> Vec<LocalId> {
        let local = walked.clone();
        let pat = local.pat.clone();
        let has_attributes = !local.attrs.is_empty();
        let can_fail = local
            .init
            .as_ref()
            .is_some_and(|init| init.diverge.is_some());
        let value = local
            .init
            .as_ref()
            .filter(|_| !can_fail && patterns::single_name(&pat).is_some())
            .map(|init| &*init.expr);
        let (shape, ty) = value.map_or((Shape::Unknown, None), |value| {
            (self.shape_of(value), self.spelt_type(value))
        });
        let lender = local
            .init
            .as_ref()
            .and_then(|init| self.lender(&pat, &init.expr));
        let is_guessed = shape == Shape::Scalar
            && value.is_some_and(|it| matches!(bare(it), Expr::MethodCall(_)));
        let first_value = value.map_or(FirstValue::Other, shapes::first_value);
        let borrowed = value.and_then(|value| self.borrowed_place(value));

        let statement = self.reserve();
        let hides = local
            .init
            .as_ref()
            .filter(|init| keeps_a_temporary(&pat, &init.expr))
            .map(|init| init.expr.span());
        let mut stmt = syn::Stmt::Local(local);
        let code = Code {
            hides_a_local: hides,
            ..self.code(&mut stmt)
        };
        let offered = match &stmt {
            syn::Stmt::Local(local) => self.offer_let(statement, local),
            _ => None,
        };
        let bindings = if can_fail {
            patterns::bindings(&pat)
        } else {
            patterns::let_bindings(&pat)
        };
        let borrows = if shape == Shape::Scalar {
            BTreeSet::new()
        } else {
            self.locals().borrowed_by(&code)
        };
        let binds = self.declare_all(&bindings, &pat, &borrows);
        for &id in &binds {
            let local = &mut self.locals()[id];
            (local.has_attributes, local.lender) = (has_attributes, lender.clone());
        }
        if let [id] = binds[..] {
            let local = &mut self.locals()[id];
            (local.first_value, local.offered) = (first_value, offered);
            if patterns::annotation(&pat).is_none() && patterns::single_name(&pat).is_some() {
                (local.shape, local.ty, local.is_guessed) = (shape, ty, is_guessed);
            }
            if let (Some(place), false) = (borrowed, local.mutable) {
                local.origin = Origin::Borrow(Borrow::of(code.tokens.clone(), place));
            }
        }
        self.push_at(statement, Kind::Code(code, binds.clone()));
        if let syn::Stmt::Local(local) = stmt {
            *walked = local;
        }
        binds
    }

    /// The local and the fields of `&a.b.c`, a borrow that can be taken again.
    fn borrowed_place(&self, value: &Expr) -> Option<Borrowed> {
        let Expr::Reference(borrow) = bare(value) else {
            return None;
        };
        let place = Place::of(&borrow.expr).filter(|place| !place.is_indexed())?;
        let root = self.env.scopes.find(place.root)?;
        Some(Borrowed::new(root, place.steps))
    }

    /// `let name = value;` for a part of an expression.
    pub(super) fn temporary(
        &mut self,
        field: &str,
        ty: Option<&Type>,
        value: Expr,
    ) -> (LocalId, Ident) {
        self.checked_temporary(field, ty, value, false)
    }

    /// The same, where the value itself may be `dropped_out_of_turn`, and so must have no destructor.
    pub(super) fn checked_temporary(
        &mut self,
        field: &str,
        ty: Option<&Type>,
        value: Expr,
        dropped_out_of_turn: bool,
    ) -> (LocalId, Ident) {
        let (name, written) = (self.fresh_name(field, value.span()), value.clone());
        let pat = build::binding(name.clone(), Some(Token![mut](generated_at(name.span()))));
        let pat = ty.into_iter().fold(pat, |pat, ty| {
            build::typed(pat, types::with_impl_inferred(ty))
        });
        let mut statement = build::let_statement(pat, value);
        self.walk_let(&mut statement);
        // What a borrow extends is a local of the block, and is checked as one.
        if let Some(init) = statement
            .init
            .as_mut()
            .filter(|_| !extends_temporaries(&written))
        {
            self.check_temporaries(&mut init.expr, &written, dropped_out_of_turn);
        }
        if let Some(Kind::Code(code, _)) = self.block.stmts.last_mut().map(|it| &mut it.kind) {
            code.tokens = statement.into_token_stream();
        }
        let id = LocalId(self.locals().count() - 1);
        let local = &mut self.locals()[id];
        (local.origin, local.field) = (Origin::Temporary, field.into());
        (id, name)
    }

    fn let_else(&mut self, local: syn::Local, otherwise: Expr) {
        let pat = local.pat.clone();
        let statement = self.reserve();
        let takes = (local.init.iter()).any(|init| moves::takes_from(&init.expr, &pat));
        let written = local.init.as_ref().map(|init| (*init.expr).clone());
        let mut head = self.code(&mut syn::Stmt::Local(local));
        // The `else` sees the value whole.
        written
            .iter()
            .for_each(|it| moves::note_emptied(&mut head.flow, it, patterns::is_full_some(&pat)));
        if takes {
            moves::suspect(&mut head.flow);
        }
        let mut tokens: Vec<_> = head.tokens.into_token_stream().into_iter().collect();
        tokens.pop();
        head.tokens = tokens.into_iter().collect();
        let block = self.scoped(|lowerer| {
            lowerer.put(&Dest::Never, otherwise);
            lowerer.unreachable();
        });
        let borrows = self.locals().borrowed_by(&head);
        let binds = self.declare_all(&patterns::bindings(&pat), &pat, &borrows);
        let arms = vec![Arm {
            pattern: Code::default(),
            block,
        }];
        let branch = Branch {
            form: Form::LetElse(binds),
            head,
            head_if_joined: None,
            arms,
            borrows: BTreeSet::new(),
        };
        self.push_at(statement, Kind::Branch(branch));
    }
}

/// Whether `pat` ignores a part of a value that is made from operands.
fn leaves_a_part(pat: &Pat, value: &Expr) -> bool {
    let is_plain = |it: &PatIdent| it.by_ref.is_none() && it.subpat.is_none();
    matches!(
        bare(value),
        Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::MethodCall(_)
    ) && !extends_temporaries(value)
        && patterns::annotation(pat).is_none()
        && patterns::ignores_a_part(pat)
        && patterns::bindings(pat).iter().all(is_plain)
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
        Expr::Struct(literal) => literal
            .fields
            .iter()
            .any(|field| extends_temporaries(&field.expr)),
        _ => false,
    }
}
