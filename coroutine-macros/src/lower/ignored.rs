//! What a parameter's pattern does not bind. In a plain function that lives to the end, after the
//! bindings, but a machine cannot hold a value that has been partly moved.

use proc_macro2::{Ident, TokenStream};
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, Type};

use crate::front::context::Context;
use crate::syntax::{build, generated_at, patterns, types};

/// A pattern that binds the parts which it used to ignore.
pub struct Completed {
    pat: Pat,
    parts: Vec<Ident>,
    /// The parts that are structs, whose patterns are matched in a second step. Such a struct may have
    /// a destructor, and then has to stay whole although other parts are moved.
    inner: Vec<(Ident, Pat, Completed)>,
    /// The types of those parts, where the signature spells them.
    types: Vec<Option<Type>>,
    /// Whether all of the argument is held if it can be: the fields of a `..` cannot be listed, and
    /// those of a struct with a destructor cannot be moved.
    may_stay_whole: bool,
}

impl Completed {
    /// There is none if nothing that could have a destructor is ignored.
    pub fn of(pat: &Pat, ty: &Type, context: &Context) -> Option<Self> {
        let mut survey = Survey::default();
        survey.visit_pat_mut(&mut pat.clone());
        if survey.is_unusual
            || types::is_plain_data(ty)
            || matches!(types::bare(ty), Type::Reference(_))
        {
            return None;
        }
        let mut completed = Self {
            pat: Pat::Verbatim(TokenStream::new()),
            parts: Vec::new(),
            inner: Vec::new(),
            types: Vec::new(),
            may_stay_whole: false,
        };
        let mut pat = pat.clone();
        completed.complete(&mut pat, Some(ty), context);
        completed.pat = pat;
        // Under `name =`, all types have to be spelt.
        let can_be_held =
            context.args.name.is_none() || completed.types.iter().all(Option::is_some);
        (can_be_held && (completed.may_stay_whole || !completed.parts.is_empty()))
            .then_some(completed)
    }

    /// The type of the ignored parts of an argument of type `whole`, if it is known.
    pub fn spelt_type(&self, whole: &Type, private: &TokenStream) -> Option<Type> {
        let parts = self
            .types
            .iter()
            .map(Option::as_ref)
            .collect::<Option<Vec<_>>>()?;
        let whole = if self.may_stay_whole {
            code!(#whole)
        } else {
            code!(())
        };
        Some(Type::Verbatim(
            code!(#private::Ignored<#whole, (#(#parts,)*)>),
        ))
    }

    fn bind(&mut self, near: &Pat, ty: Option<&Type>) -> Ident {
        self.types.push(ty.cloned());
        let span = generated_at(syn::spanned::Spanned::span(near));
        let name = format_ident!("ignored_part{}", self.parts.len(), span = span);
        self.parts.push(name.clone());
        name
    }

    fn complete_part(&mut self, pat: &mut Pat, ty: Option<&Type>, context: &Context) {
        let is_struct = matches!(pat, Pat::Struct(_) | Pat::TupleStruct(_));
        if !is_struct || patterns::let_bindings(pat).is_empty() {
            return self.complete(pat, ty, context);
        }
        let inner = Self::of(pat, ty.unwrap_or(&Type::Verbatim(code!(_))), context);
        if let Some(inner) = inner.filter(|_| ty.is_some() || context.args.name.is_none()) {
            let spelt = ty.and_then(|ty| inner.spelt_type(ty, &context.args.private));
            let name = self.bind(pat, spelt.as_ref());
            let written = std::mem::replace(pat, build::binding(name.clone(), None));
            self.inner.push((name, written, inner));
        }
    }

    fn complete(&mut self, pat: &mut Pat, ty: Option<&Type>, context: &Context) {
        let ty = ty.map(types::bare);
        let is_rest = |pat: &Pat| matches!(pat, Pat::Rest(_));
        match pat {
            Pat::Rest(_) => self.may_stay_whole = true,
            _ if ty
                .is_some_and(|ty| types::is_plain_data(ty) || matches!(ty, Type::Reference(_))) => {
            }
            Pat::Reference(_) => {}
            _ if patterns::let_bindings(pat).is_empty() => {
                *pat = build::binding(self.bind(pat, ty), None)
            }
            Pat::Paren(paren) => self.complete_part(&mut paren.pat, ty, context),
            Pat::Tuple(tuple) => {
                let types = match ty {
                    Some(Type::Tuple(types)) => types.elems.iter().collect(),
                    _ => Vec::new(),
                };
                let mut parts: Vec<_> = std::mem::take(&mut tuple.elems).into_iter().collect();
                if let (Some(rest), false) = (parts.iter().position(is_rest), types.is_empty()) {
                    let count = (types.len() + 1).saturating_sub(parts.len());
                    parts.splice(rest..=rest, vec![build::wildcard(); count]);
                }
                for (index, mut part) in parts.into_iter().enumerate() {
                    self.complete_part(&mut part, types.get(index).copied(), context);
                    tuple.elems.push_value(part);
                    tuple.elems.push_punct(Default::default());
                }
            }
            Pat::Slice(slice) => {
                for part in &mut slice.elems {
                    if is_rest(part) {
                        let name = self.bind(part, None);
                        *part = Pat::Verbatim(code!(#name @ ..));
                    } else {
                        self.complete_part(part, None, context);
                    }
                }
            }
            Pat::TupleStruct(fields) => self.complete_fields(fields.elems.iter_mut(), context),
            Pat::Struct(fields) => {
                self.may_stay_whole |= fields.rest.is_some();
                self.complete_fields(
                    fields.fields.iter_mut().map(|field| &mut *field.pat),
                    context,
                );
            }
            _ => {}
        }
    }

    fn complete_fields<'p>(
        &mut self,
        fields: impl Iterator<Item = &'p mut Pat>,
        context: &Context,
    ) {
        let before = self.parts.len();
        fields.for_each(|field| self.complete_part(field, None, context));
        self.may_stay_whole |= self.parts.len() > before;
    }

    /// An expression for the ignored parts of `argument`, and a tuple of what `pat` binds.
    pub fn split(&self, argument: &TokenStream, pat: &Pat) -> TokenStream {
        let (bound, parts) = (bound_by(pat), &self.parts);
        let [pat, completed] = [pat, &self.pat].map(|it| patterns::without_mut(it.clone()));
        let whole = (!self.may_stay_whole).then(|| code!(::<(), _>));
        let inner = self.inner.iter().map(|(part, pat, inner)| {
            let (bound, split) = (bound_by(pat), inner.split(&code!(#part), pat));
            code!(let (#part, #bound) = #split;)
        });
        let moved = code! {
            let #completed = #argument;
            #(#inner)*
            (__co::Ignored #whole::Parts((#(#parts,)*)), #bound)
        };
        if !self.may_stay_whole {
            return code!({ #moved });
        }
        // All of it can be held if the bindings are only copies, which their types decide. The way
        // that they rule out starts with a call that never returns, so its moves are not checked.
        let probe = Ident::new("bound", proc_macro2::Span::mixed_site());
        code!({
            use __co::ignored::{IsCopy as _, IsNotCopy as _};
            let #probe = if true {
                __co::Probe::UNKNOWN
            } else {
                __co::bug();
                let #pat = #argument;
                __co::Probe::of(&#bound)
            };
            if (&#probe).is_copy() {
                (&#probe).only_if_copy();
                let #pat = #argument;
                (__co::Ignored::Whole(#argument), #bound)
            } else {
                (&#probe).only_if_not_copy();
                #moved
            }
        })
    }
}

#[derive(Default)]
struct Survey {
    /// It borrows from the argument, binds a part twice, or has a choice or a macro.
    is_unusual: bool,
}

impl VisitMut for Survey {
    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        match pat {
            Pat::Ident(binding) => {
                let is_rest = |(_, inner): &(_, Box<Pat>)| matches!(**inner, Pat::Rest(_));
                self.is_unusual |=
                    binding.by_ref.is_some() || !binding.subpat.as_ref().is_none_or(is_rest);
            }
            Pat::Or(_) | Pat::Macro(_) | Pat::Verbatim(_) => self.is_unusual = true,
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pat);
    }
}

/// A tuple of the names that `pat` binds.
fn bound_by(pat: &Pat) -> TokenStream {
    let names = patterns::let_bindings(pat).into_iter().map(|it| it.ident);
    code!((#(#names,)*))
}
