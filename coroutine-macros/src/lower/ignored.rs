//! What a parameter's pattern does not bind. In a plain function that lives to the end, after the
//! bindings, but a machine cannot hold a value that has been partly moved.

use proc_macro2::{Ident, TokenStream};
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, Type};

use crate::syntax::{build, generated_at, patterns, types};

/// A pattern that binds the parts which it used to ignore.
pub struct Completed {
    pat: Pat,
    parts: Vec<Ident>,
    /// The types of those parts, where the signature spells them.
    types: Vec<Option<Type>>,
    /// Whether all of the argument is held if it can be: the fields of a `..` cannot be listed, and
    /// those of a struct with a destructor cannot be moved.
    may_stay_whole: bool,
}

impl Completed {
    /// There is none if nothing that could have a destructor is ignored. `is_kept` says that `pat`
    /// is a tuple whose own `_` are held apart, and `is_named` that all types have to be spelt.
    pub fn of(pat: &Pat, ty: &Type, is_kept: bool, is_named: bool) -> Option<Self> {
        let mut survey = Survey::default();
        survey.visit_pat_mut(&mut pat.clone());
        if survey.is_unusual
            || types::is_plain_data(ty)
            || matches!(types::bare(ty), Type::Reference(_))
        {
            return None;
        }
        let mut completed = Self {
            pat: pat.clone(),
            parts: Vec::new(),
            types: Vec::new(),
            may_stay_whole: false,
        };
        let mut pat = pat.clone();
        match (&mut pat, types::bare(ty)) {
            (Pat::Tuple(tuple), Type::Tuple(types)) if is_kept => {
                let parts = tuple.elems.iter_mut().zip(&types.elems);
                for (part, ty) in parts.filter(|(part, _)| !matches!(part, Pat::Wild(_))) {
                    completed.complete(part, Some(ty));
                }
            }
            (pat, _) => completed.complete(pat, Some(ty)),
        }
        completed.pat = pat;
        completed.may_stay_whole &= !is_kept;
        let can_be_held = !is_named || completed.types.iter().all(Option::is_some);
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

    fn complete(&mut self, pat: &mut Pat, ty: Option<&Type>) {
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
            Pat::Paren(paren) => self.complete(&mut paren.pat, ty),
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
                    self.complete(&mut part, types.get(index).copied());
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
                        self.complete(part, None);
                    }
                }
            }
            Pat::TupleStruct(fields) => self.complete_fields(fields.elems.iter_mut()),
            Pat::Struct(fields) => {
                self.may_stay_whole |= fields.rest.is_some();
                self.complete_fields(fields.fields.iter_mut().map(|field| &mut *field.pat));
            }
            _ => {}
        }
    }

    fn complete_fields<'p>(&mut self, fields: impl Iterator<Item = &'p mut Pat>) {
        let before = self.parts.len();
        fields.for_each(|field| self.complete(field, None));
        self.may_stay_whole |= self.parts.len() > before;
    }

    /// An expression for the ignored parts of `argument`, and a tuple of what `pat` binds.
    pub fn split(&self, argument: &Ident, pat: &Pat) -> TokenStream {
        let names: Vec<_> = patterns::let_bindings(pat)
            .into_iter()
            .map(|it| it.ident)
            .collect();
        let (mut pat, mut completed, parts) = (pat.clone(), self.pat.clone(), &self.parts);
        Immutable.visit_pat_mut(&mut pat);
        Immutable.visit_pat_mut(&mut completed);
        let whole = (!self.may_stay_whole).then(|| code!(::<(), _>));
        let bound = code!((#(#names,)*));
        let moved = code! {
            let #completed = #argument;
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

struct Immutable;

impl VisitMut for Immutable {
    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        binding.mutability = None;
    }
}
