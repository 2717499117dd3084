//! The traits that a machine promises, and what that asks of its parameters and locals.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Type, TypeParamBound};

use crate::front::context::Context;
use crate::front::derives::Derive;
use crate::syntax::tokens::{contains_one_of, contains_word, respan};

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
        Behind::Nothing => quote!(#private::Send),
        Behind::Shared => quote!(#private::Sync),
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
    let derives = (context.derives.iter()).filter(|it| applies(it) && !is_implied(it));
    let derives = derives.map(|derive| derive.bound(private));
    threads.into_iter().chain(derives).collect()
}

/// The generics and the stored parameters, with the bounds that a derive would add.
pub fn bounded(context: &Context) -> (Generics, Vec<TokenStream>) {
    let signature = &context.signature;
    let mut generics = signature.item.generics.clone();
    let declared = generics.type_params().map(|it| it.ident.clone());
    let declared = declared
        .chain(context.outer.type_parameters.clone())
        .chain([format_ident!("Self")]);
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
        let ty = (stored.argument != "self").then(|| quote!(: #ty));
        quote!(#declaration #ty)
    });
    let parameters = parameters.collect();
    for ((_, behind), ty) in finder.found {
        let bounds = required(context, behind);
        if !bounds.is_empty()
            && let Ok(predicate) = syn::parse2(quote!(#ty: #(#bounds)+*))
        {
            generics.make_where_clause().predicates.push(predicate);
        }
    }
    (generics, parameters)
}

struct Finder<'c> {
    context: &'c Context,
    declared: Vec<Ident>,
    behind: Behind,
    found: BTreeMap<(String, Behind), TokenStream>,
}

impl VisitMut for Finder<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Reference(reference) => {
                let outer = self.behind;
                if reference.mutability.is_none() {
                    self.behind = Behind::Shared;
                }
                self.visit_type_mut(&mut reference.elem);
                if let Type::ImplTrait(any) = &*reference.elem {
                    *reference.elem = Type::Verbatim(code!((#any)));
                }
                self.behind = outer;
            }
            Type::ImplTrait(any) => {
                // `impl Into<String>` is given literals, which a load makes as it does any `&'static str`.
                let is_text = contains_one_of(&*any, &["String", "str", "Display"]);
                let private = &self.context.args.private;
                for mut bound in required(self.context, self.behind) {
                    if is_text && contains_word(&bound, "DeserializeOwned") {
                        bound = quote!(#private::Deserialize<'static>);
                    }
                    any.bounds.push(TypeParamBound::Verbatim(bound));
                }
            }
            Type::Path(path)
                if path.qself.is_none()
                    && path.path.segments.first().is_some_and(|it| {
                        it.arguments.is_none() && self.declared.contains(&it.ident)
                    }) =>
            {
                let words = path.path.segments.iter().map(|it| it.ident.to_string());
                let key = (Vec::from_iter(words).join("::"), self.behind);
                let ty = respan(quote!(#path), Span::call_site());
                self.found.insert(key, ty);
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
    let checks = (threads.into_iter().chain(derives)).map(|check| Ident::new(check, span));
    code_at!(span=> #(.#checks())*)
}
