//! The function's parameters, as the first locals of its body.

use proc_macro2::{Ident, TokenStream};
use syn::spanned::Spanned;
use syn::{Pat, Type};

use super::Lowerer;
use crate::effects::moves;
use crate::front::Lent;
use crate::ir::{Code, Kind, LocalId, Origin, Shape, Usage};
use crate::syntax::names::text;
use crate::syntax::{build, patterns, types};

/// The field that holds what a parameter's pattern does not bind.
pub const IGNORED_PARTS: &str = "ignored_parts";

impl Lowerer<'_> {
    /// Declares the stored parameters and a generator's first argument.
    pub(super) fn parameters(&mut self) {
        let signature = &self.env.context.signature;
        self.lent(signature.world.as_ref(), &code!(world));
        self.lent(signature.cx.as_ref(), &code!(cx));
        let stored = signature.stored.iter();
        let stored = stored.map(|it| (&it.pat, &it.ty, it.argument.to_string(), it.has_attributes));
        let resume = (signature.resume.iter()).map(|(pat, ty)| (pat, ty, "argument".into(), false));
        let mut follows_pattern = false;
        for (pat, ty, field, has_attributes) in stored.chain(resume) {
            let local = match patterns::single_name(pat) {
                Some(binding) if !follows_pattern => {
                    self.declare(binding, &build::typed(pat.clone(), ty.clone()))
                }
                // It is bound again, so that it is dropped before what an earlier pattern binds.
                Some(binding) => {
                    let whole = self.argument(&text(&binding.ident), pat, ty);
                    for id in self.bind_argument(pat, ty, whole) {
                        let bound = &mut self.env.locals[id];
                        bound.set_type(Some(ty.clone()));
                        bound.has_attributes = has_attributes;
                        bound.borrows.clear();
                    }
                    whole
                }
                None => {
                    let whole = self.argument(&field, pat, ty);
                    if !matches!(pat, Pat::Wild(_)) {
                        follows_pattern = true;
                        self.take_apart(whole, pat, ty);
                    } else if follows_pattern {
                        let again = self.temporary(&field, Some(ty), self.name_of(whole));
                        self.env.locals[again].ty = Some(ty.clone());
                    }
                    whole
                }
            };
            let whole = &mut self.env.locals[local];
            (whole.scope.start.0, whole.has_attributes) = (0, has_attributes);
            self.block.binds.push(local);
        }
        self.body.parameters.clone_from(&self.block.binds);
        self.body.first_argument = self.body.parameters.pop_if(|_| signature.resume.is_some());
    }

    /// Declares the temporary in which an argument arrives.
    fn argument(&mut self, field: &str, pat: &Pat, ty: &Type) -> LocalId {
        let name = self.fresh_name(field, pat.span());
        let id = self.declare_temporary(name, field);
        self.env.locals[id].set_type(Some(ty.clone()));
        id
    }

    fn bind_argument(&mut self, pat: &Pat, ty: &Type, whole: LocalId) -> Vec<LocalId> {
        let typed = build::typed(pat.clone(), types::with_impl_inferred(ty));
        self.plain_let(build::let_statement(typed, self.name_of(whole)))
    }

    /// Binds `pat`. What that leaves of the argument lives to the end, like any unused parameter, if it is
    /// a `_` in a tuple, or if the bindings are only copies. Any other rest ends at the first yield.
    fn take_apart(&mut self, whole: LocalId, pat: &Pat, ty: &Type) {
        let (wildcards, names) = (wildcards(pat, ty), patterns::let_bindings(pat));
        for &(index, ty) in wildcards.iter().rev() {
            let part = build::field(self.name_of(whole), index);
            self.temporary("ignored", Some(ty), part);
        }
        let keeps_a_rest = wildcards.is_empty()
            && Shape::of_type(ty) == Shape::Owned
            && patterns::ignores_a_part(pat)
            && names.iter().all(patterns::moves_all);
        let copies = keeps_a_rest.then(|| {
            let [rest, bound] = [IGNORED_PARTS, "bound"].map(|it| self.fresh_name(it, pat.span()));
            let split = split(&self.env.locals[whole].ident, pat);
            let tokens = code!(let (#rest, #bound) = #split;);
            let code = Code::using(tokens, whole, Usage::Take, pat.span());
            self.push(Kind::Code(code, vec![self.env.locals.next_id()]));
            let rest = self.declare_temporary(rest, IGNORED_PARTS);
            let private = &self.env.context.args.private;
            self.env.locals[rest].ty = Some(Type::Verbatim(code!(#private::Ignored<#ty>)));
            code!(let (#(#names,)*) = #bound;)
        });
        // The locals are those of the plain `let`, whichever statement binds them.
        self.bind_argument(pat, ty, whole);
        let whole = self.name_of(whole);
        if let Some(Kind::Code(code, _)) = self.block.stmts.last_mut().map(|it| &mut it.kind) {
            if let (Pat::Tuple(tuple), false) = (pat, wildcards.is_empty()) {
                let is_taken = |part: &Pat| matches!(part, Pat::Wild(_) | Pat::Ident(_));
                moves::note_taken(
                    &mut code.flow,
                    &whole,
                    &[],
                    tuple.elems.iter().all(is_taken),
                );
            }
            code.tokens = copies.unwrap_or_else(|| code.tokens.clone());
        }
    }

    fn lent(&mut self, parameter: Option<&Lent>, source: &TokenStream) {
        let Some((lent, Some(name))) = parameter.map(|it| (it, &it.name)) else {
            return;
        };
        let mutability = lent.mutable.then(|| code!(mut));
        let origin = Origin::Lent(code_at!(name.span()=> let #name = &#mutability *#source;));
        let id = self.env.declare(name.clone(), origin, self.next);
        self.env.locals[id].has_attributes = lent.has_attributes;
        self.env.locals[id].shape = Shape::reference(lent.mutable);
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
        let bound = if true {
            __co::Probe::UNKNOWN
        } else {
            __co::bug();
            let #pat = #argument;
            __co::Probe::of(&#bound)
        };
        let #pat = #argument;
        match bound.is_copy() {
            __co::Ok(proof) => { __co::identity(proof); (__co::Ignored::Kept(#argument), #bound) }
            __co::Result::Err(proof) => { __co::identity(proof); (__co::Ignored::Gone, #bound) }
        }
    })
}
