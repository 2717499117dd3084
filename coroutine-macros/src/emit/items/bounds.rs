//! The traits that a machine promises, and what that asks of its parameters and locals.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Type, TypeParamBound, WherePredicate};

use crate::front::context::Context;
use crate::front::derives::Derive;
use crate::syntax::tokens::contains_word;

/// `Send` and the derives, as bounds.
pub fn promised(context: &Context) -> Vec<TokenStream> {
    required(context, Behind::Nothing)
}

/// The kind of reference through which a type parameter is stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Behind {
    Nothing,
    Shared,
}

fn required(context: &Context, behind: Behind) -> Vec<TokenStream> {
    let private = &context.args.private;
    let threads = context.args.is_send().then(|| match behind {
        Behind::Nothing => quote::quote!(#private::Send),
        Behind::Shared => quote::quote!(#private::Sync),
    });
    let is_implied = |derive: &Derive| match derive {
        Derive::Clone => context.derives.has(Derive::Copy),
        Derive::PartialEq => context.derives.has(Derive::Eq),
        _ => false,
    };
    let applies = |derive: &Derive| {
        behind == Behind::Nothing
            || !matches!(derive, Derive::Clone | Derive::Copy | Derive::Deserialize)
    };
    threads
        .into_iter()
        .chain(
            context
                .derives
                .iter()
                .filter(|derive| applies(derive) && !is_implied(derive))
                .map(|derive| derive.bound(private)),
        )
        .collect()
}

/// The generics and the stored parameters, with the bounds that a derive would add.
pub fn bounded(context: &Context) -> (Generics, Vec<TokenStream>) {
    let signature = &context.signature;
    let mut generics = signature.item.generics.clone();
    let declared = generics
        .type_params()
        .map(|parameter| parameter.ident.clone())
        .chain(context.outer.type_parameters.iter().cloned())
        .chain([Ident::new("Self", Span::call_site())]);
    let mut finder = Finder {
        context,
        declared: declared.collect(),
        behind: Behind::Nothing,
        found: BTreeMap::new(),
    };
    let parameters = signature.stored.iter().map(|stored| {
        let (declaration, mut ty) = (&stored.declaration, stored.ty.clone());
        if !signature.refused.contains(&stored.argument) {
            finder.visit_type_mut(&mut ty);
        }
        if stored.argument == "self" {
            declaration.clone()
        } else {
            quote::quote!(#declaration: #ty)
        }
    });
    let parameters = parameters.collect();
    for ((_, behind), ty) in finder.found {
        let bounds: syn::punctuated::Punctuated<_, _> = required(context, behind)
            .into_iter()
            .map(TypeParamBound::Verbatim)
            .collect();
        if !bounds.is_empty() {
            let predicate = syn::PredicateType {
                attrs: Vec::new(),
                lifetimes: None,
                bounded_ty: ty,
                colon_token: Default::default(),
                bounds,
            };
            generics
                .make_where_clause()
                .predicates
                .push(WherePredicate::Type(predicate));
        }
    }
    (generics, parameters)
}

struct Finder<'c> {
    context: &'c Context,
    declared: Vec<Ident>,
    behind: Behind,
    found: BTreeMap<(String, Behind), Type>,
}

impl VisitMut for Finder<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Reference(reference) => {
                let outer = self.behind;
                self.behind = if reference.mutability.is_none() {
                    Behind::Shared
                } else {
                    outer
                };
                self.visit_type_mut(&mut reference.elem);
                if let Type::ImplTrait(any) = &*reference.elem {
                    *reference.elem = Type::Verbatim(code!((#any)));
                }
                self.behind = outer;
            }
            Type::ImplTrait(any) => {
                let mut bounds = required(self.context, self.behind);
                // `impl Into<String>` is given literals, which a load makes as it does any `&'static str`.
                let is_text = ["String", "str", "Display"]
                    .iter()
                    .any(|word| contains_word(any.to_token_stream(), word));
                for bound in bounds
                    .iter_mut()
                    .filter(|it| is_text && contains_word((*it).clone(), "DeserializeOwned"))
                {
                    let private = &self.context.args.private;
                    *bound = quote::quote!(#private::Deserialize<'static>);
                }
                any.bounds
                    .extend(bounds.into_iter().map(TypeParamBound::Verbatim));
            }
            Type::Path(path)
                if path.qself.is_none()
                    && path.path.segments.first().is_some_and(|it| {
                        it.arguments.is_none() && self.declared.contains(&it.ident)
                    }) =>
            {
                let name = path
                    .path
                    .segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect::<Vec<_>>()
                    .join("::");
                let respanned = crate::syntax::tokens::respan(
                    quote::ToTokens::to_token_stream(&*ty),
                    Span::call_site(),
                );
                self.found
                    .insert((name, self.behind), Type::Verbatim(respanned));
            }
            // Neither holds a value of the types that it names.
            Type::FnPtr(_) | Type::TraitObject(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// `value`, passed through a check of each promised trait, so that an error points at `span`.
///
/// A failed method lookup leaves an unknown type, which silences the errors that would follow.
pub fn checked(context: &Context, value: TokenStream, span: Span) -> TokenStream {
    match checks(context, span) {
        checks if checks.is_empty() => value,
        checks => code_at!(span=> __co::held(#value) #checks .0),
    }
}

/// The calls that make those checks, on a `HeldOverYield`.
pub fn checks(context: &Context, span: Span) -> TokenStream {
    let threads = context.args.is_send().then_some("must_be_send");
    let derives = context.derives.iter().map(Derive::check);
    let checks = threads
        .into_iter()
        .chain(derives)
        .map(|check| Ident::new(check, span));
    code_at!(span=> #(.#checks())*)
}
