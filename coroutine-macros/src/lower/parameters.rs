//! The function's parameters, as the first locals of its body.

use proc_macro2::{Ident, TokenStream};
use syn::spanned::Spanned;
use syn::{Expr, Pat, Type};

use super::ignored::Completed;
use super::{Lowerer, shapes};
use crate::ir::Kind;
use crate::locals::{LocalId, Origin, Shape};
use crate::signature::Lent;
use crate::syntax::names::text;
use crate::syntax::{build, patterns, types};

/// The field that holds what a parameter's pattern does not bind.
pub const IGNORED_PARTS: &str = "ignored_parts";

impl Lowerer<'_> {
    /// Declares the stored parameters and a generator's first argument, and returns them.
    pub(super) fn parameters(&mut self) -> (Vec<LocalId>, Option<LocalId>) {
        let signature = &self.env.context.signature;
        self.lent(signature.world.as_ref(), &code!(world));
        self.lent(signature.cx.as_ref(), &code!(cx));
        let arguments = signature
            .stored
            .iter()
            .map(|stored| (&stored.pat, &stored.ty, Some(&stored.argument)));
        let arguments: Vec<_> = arguments
            .chain(signature.resume.iter().map(|(pat, ty)| (pat, ty, None)))
            .collect();
        let mut arrived = Vec::new();
        let mut follows_pattern = false;
        for (position, (pat, ty, name)) in arguments.into_iter().enumerate() {
            let has_attributes = signature
                .stored
                .get(position)
                .is_some_and(|it| it.has_attributes);
            let typed = build::typed(pat.clone(), ty.clone());
            let local = match patterns::single_name(pat) {
                Some(binding) if !follows_pattern => self.declare(binding, &typed),
                // It is bound again, so that it is dropped before what an earlier pattern binds.
                Some(binding) => {
                    let (local, whole) = self.argument(&text(&binding.ident), pat, ty);
                    for id in self.bind_argument(pat, ty, build::name(whole)) {
                        let bound = &mut self.locals()[id];
                        (bound.ty, bound.shape) = (Some(ty.clone()), shapes::of_type(ty));
                        bound.has_attributes = has_attributes;
                        bound.borrows.clear();
                    }
                    local
                }
                None => {
                    let field = name.map_or("argument".into(), Ident::to_string);
                    let (local, whole) = self.argument(&field, pat, ty);
                    if !matches!(pat, Pat::Wild(_)) {
                        follows_pattern = true;
                        self.take_apart(whole, pat, ty);
                    } else if follows_pattern {
                        let again = self.temporary(&field, Some(ty), build::name(whole)).0;
                        self.locals()[again].ty = Some(ty.clone());
                    }
                    local
                }
            };
            let whole = &mut self.locals()[local];
            (whole.scope.start.0, whole.has_attributes) = (0, has_attributes);
            arrived.push(local);
        }
        self.block.binds.clone_from(&arrived);
        let first_argument = signature.resume.as_ref().and_then(|_| arrived.pop());
        (arrived, first_argument)
    }

    /// Declares the temporary in which an argument arrives.
    fn argument(&mut self, field: &str, pat: &Pat, ty: &Type) -> (LocalId, Ident) {
        let name = self.fresh_name(field, pat.span());
        let id = self.declare_temporary(name.clone(), field);
        let whole = &mut self.locals()[id];
        (whole.ty, whole.shape) = (Some(ty.clone()), shapes::of_type(ty));
        (id, name)
    }

    fn bind_argument(&mut self, pat: &Pat, ty: &Type, value: Expr) -> Vec<LocalId> {
        let typed = build::typed(pat.clone(), types::with_impl_inferred(ty));
        self.plain_let(build::let_statement(typed, value))
    }

    /// Binds `pat`. What that leaves of the argument lives to the end, like any unused parameter.
    fn take_apart(&mut self, whole: Ident, pat: &Pat, ty: &Type) {
        let is_kept = self.keep_ignored_elements(&whole, pat, ty);
        let Some(completed) = Completed::of(pat, ty, is_kept, self.env.context.args.name.is_some())
        else {
            self.bind_argument(pat, ty, build::name(whole));
            return;
        };
        // The locals are those of the plain `let`, but a statement that also keeps the rest binds them.
        let name = self.fresh_name(IGNORED_PARTS, pat.span());
        let ignored = self.declare_temporary(name.clone(), IGNORED_PARTS);
        self.locals()[ignored].ty = completed.spelt_type(ty, &self.env.context.args.private);
        let statement = self.block.stmts.len();
        self.bind_argument(pat, ty, build::name(whole.clone()));
        if let Some(Kind::Code(code, binds)) =
            self.block.stmts.get_mut(statement).map(|it| &mut it.kind)
        {
            let bindings = patterns::let_bindings(pat).into_iter().map(|binding| {
                let (mutability, name) = (binding.mutability, binding.ident);
                code!(#mutability #name)
            });
            let split = completed.split(&whole, pat);
            code.tokens = code!(let (#name, (#(#bindings,)*)) = #split;);
            binds.insert(0, ignored);
        }
    }

    /// Holds each `_` of a tuple as a local of its own, which saves have. Says whether there was one.
    fn keep_ignored_elements(&mut self, whole: &Ident, pat: &Pat, ty: &Type) -> bool {
        let (Pat::Tuple(parts), Type::Tuple(types)) = (pat, types::bare(ty)) else {
            return false;
        };
        let mut found = false;
        for (index, (part, ty)) in parts.elems.iter().zip(&types.elems).enumerate().rev() {
            if matches!(part, Pat::Wild(_)) && parts.elems.len() == types.elems.len() {
                self.temporary(
                    "ignored",
                    Some(ty),
                    build::field(build::name(whole.clone()), index),
                );
                found = true;
            }
        }
        found
    }

    fn lent(&mut self, parameter: Option<&Lent>, source: &TokenStream) {
        let Some(Lent {
            name: Some(name),
            mutable,
            has_attributes,
            ..
        }) = parameter
        else {
            return;
        };
        let mutability = mutable.then(|| code!(mut));
        let statement = code_at!(name.span()=> let #name = &#mutability *#source;);
        let id = self
            .env
            .scopes
            .declare(name.clone(), Origin::Lent(statement), self.next);
        self.locals()[id].has_attributes = *has_attributes;
        self.locals()[id].shape = if *mutable {
            Shape::UniqueRef
        } else {
            Shape::SharedRef
        };
    }
}
