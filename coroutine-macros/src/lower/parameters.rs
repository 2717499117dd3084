//! The function's parameters, as the first locals of its body.

use proc_macro2::{Ident, TokenStream};
use syn::spanned::Spanned;
use syn::{Expr, Pat, Type};

use super::Lowerer;
use super::ignored::Completed;
use super::shapes;
use crate::front::signature::Lent;
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::ir::{Code, Event, Kind, Mention, Usage};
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
                        self.take_apart((local, whole), pat, ty);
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
    fn take_apart(&mut self, (id, whole): (LocalId, Ident), pat: &Pat, ty: &Type) {
        let context = self.env.context;
        let (mut lets, mut keeps_a_rest) = (Vec::new(), false);
        for (pat, ty, place) in parts(pat, ty, &whole).into_iter().rev() {
            if matches!(pat, Pat::Wild(_)) {
                self.temporary("ignored", Some(ty), place);
            } else if let Some(completed) = Completed::of(pat, ty, context) {
                let [rest, bound] =
                    [IGNORED_PARTS, "bound"].map(|it| self.fresh_name(it, pat.span()));
                let split = completed.split(&code!(#place), pat);
                let taken = Event::Mention(Mention::generated(id, Usage::Take, pat.span()));
                let code = Code::generated(code!(let (#rest, #bound) = #split;), taken);
                self.push(Kind::Code(
                    code,
                    vec![LocalId(self.env.scopes.locals.count())],
                ));
                let rest = self.declare_temporary(rest, IGNORED_PARTS);
                self.locals()[rest].ty = completed.spelt_type(ty, &context.args.private);
                let bindings = patterns::let_bindings(pat).into_iter().map(|binding| {
                    let (mutability, name) = (binding.mutability, binding.ident);
                    code!(#mutability #name)
                });
                lets.push(code!(let (#(#bindings,)*) = #bound;));
                keeps_a_rest = true;
            } else {
                lets.push(code!(let #pat = #place;));
            }
        }
        // The locals are those of the plain `let`, whichever statements bind them.
        self.bind_argument(pat, ty, build::name(whole));
        let last = self.block.stmts.last_mut().filter(|_| keeps_a_rest);
        if let Some(Kind::Code(code, _)) = last.map(|it| &mut it.kind) {
            code.tokens = lets.into_iter().rev().collect();
        }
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

/// The pattern of the argument `whole`, with its type and place. Saves have each `_` of a tuple as a
/// local of its own, so such a tuple is taken element by element.
fn parts<'p>(pat: &'p Pat, ty: &'p Type, whole: &Ident) -> Vec<(&'p Pat, &'p Type, Expr)> {
    let whole = build::name(whole.clone());
    match (pat, types::bare(ty)) {
        (Pat::Tuple(pats), Type::Tuple(types))
            if pats.elems.len() == types.elems.len()
                && pats.elems.iter().any(|it| matches!(it, Pat::Wild(_))) =>
        {
            let elements = pats.elems.iter().zip(&types.elems).enumerate();
            let part = |(index, (pat, ty))| match pat {
                &Pat::Rest(_) => None,
                pat => Some((pat, ty, build::field(whole.clone(), index))),
            };
            elements.filter_map(part).collect()
        }
        _ => vec![(pat, ty, whole)],
    }
}
