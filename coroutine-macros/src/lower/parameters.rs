//! The function's parameters, as the first locals of its body.

use proc_macro2::{Ident, TokenStream};
use syn::spanned::Spanned;
use syn::{Expr, Pat, Type};

use super::Lowerer;
use super::shapes;
use crate::effects::moves;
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

    /// Binds `pat`. What that leaves of the argument lives to the end, like any unused parameter, if it is
    /// a `_` in a tuple, or if the bindings are only copies. Any other rest ends at the first yield.
    fn take_apart(&mut self, (id, whole): (LocalId, Ident), pat: &Pat, ty: &Type) {
        let is_owned = |ty| !types::is_plain_data(ty) && shapes::of_type(ty) == Shape::Owned;
        let is_moved = |it: &syn::PatIdent| it.by_ref.is_none() && it.subpat.is_none();
        let wildcards = wildcards(pat, ty);
        for &(index, ty) in wildcards.iter().rev() {
            self.temporary(
                "ignored",
                Some(ty),
                build::field(build::name(whole.clone()), index),
            );
        }
        let keeps_a_rest = wildcards.is_empty()
            && is_owned(ty)
            && patterns::ignores_a_part(pat)
            && patterns::let_bindings(pat).iter().all(is_moved);
        let mut copies = None;
        if keeps_a_rest {
            let [rest, bound] = [IGNORED_PARTS, "bound"].map(|it| self.fresh_name(it, pat.span()));
            let split = split(&whole, pat);
            let taken = Event::Mention(Mention::generated(id, Usage::Take, pat.span()));
            let code = Code::generated(code!(let (#rest, #bound) = #split;), taken);
            let binds = vec![LocalId(self.locals().count())];
            self.push(Kind::Code(code, binds));
            let (rest, private) = (
                self.declare_temporary(rest, IGNORED_PARTS),
                &self.env.context.args.private,
            );
            self.locals()[rest].ty = Some(Type::Verbatim(code!(#private::Ignored<#ty>)));
            let names = patterns::let_bindings(pat).into_iter();
            copies = Some(code!(let (#(#names,)*) = #bound;));
        }
        // The locals are those of the plain `let`, whichever statement binds them.
        self.bind_argument(pat, ty, build::name(whole.clone()));
        if let Some(Kind::Code(code, _)) = self.block.stmts.last_mut().map(|it| &mut it.kind) {
            if let (Pat::Tuple(tuple), false) = (pat, wildcards.is_empty()) {
                let is_taken = |part: &Pat| matches!(part, Pat::Wild(_) | Pat::Ident(_));
                moves::note_emptied(
                    &mut code.flow,
                    &build::name(whole),
                    tuple.elems.iter().all(is_taken),
                );
            }
            code.tokens = copies.unwrap_or_else(|| code.tokens.clone());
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

/// The position and type of each `_` of a tuple. Saves have each as a local of its own.
fn wildcards<'p>(pat: &Pat, ty: &'p Type) -> Vec<(usize, &'p Type)> {
    match (pat, types::bare(ty)) {
        (Pat::Tuple(pats), Type::Tuple(types)) if pats.elems.len() == types.elems.len() => {
            let is_wild = |&(index, _): &(usize, _)| matches!(pats.elems[index], Pat::Wild(_));
            types.elems.iter().enumerate().filter(is_wild).collect()
        }
        _ => Vec::new(),
    }
}

/// An expression for what can be kept of `argument`, and a tuple of what `pat` binds. Their types decide
/// whether the bindings are copies. The way that is ruled out starts with a call that never returns, so
/// its moves are not checked.
fn split(argument: &Ident, pat: &Pat) -> TokenStream {
    let names = patterns::let_bindings(pat).into_iter().map(|it| it.ident);
    let (bound, pat) = (code!((#(#names,)*)), patterns::without_mut(pat.clone()));
    code!({
        use __co::ignored::{IsCopy as _, IsNotCopy as _};
        let bound = if true {
            __co::Probe::UNKNOWN
        } else {
            __co::bug();
            let #pat = #argument;
            __co::Probe::of(&#bound)
        };
        let #pat = #argument;
        if (&bound).is_copy() {
            (&bound).only_if_copy();
            (__co::Ignored::Kept(#argument), #bound)
        } else {
            (&bound).only_if_not_copy();
            (__co::Ignored::Gone, #bound)
        }
    })
}
