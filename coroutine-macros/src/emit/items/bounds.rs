//! The traits that a machine promises, and what that asks of its parameters and locals.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, PathSegment, Type, TypeParamBound};

use crate::front::{Context, Derive};
use crate::syntax::tokens::{contains_one_of, contains_word, respan};

/// `Send` and the derives, as bounds on a type that `is_shared`, behind a `&`, or else is held itself.
pub fn required(context: &Context, is_shared: bool) -> Vec<TokenStream> {
    let private = &context.args.private;
    let threads = context.args.is_send().then(|| match is_shared {
        true => quote!(#private::Sync),
        false => quote!(#private::Send),
    });
    let derives = context.derives.iter().filter(|derive| match derive {
        Derive::Clone | Derive::Copy | Derive::Deserialize if is_shared => false,
        Derive::Clone => !context.derives.has(Derive::Copy),
        Derive::PartialEq => !context.derives.has(Derive::Eq),
        _ => true,
    });
    let derives = derives.map(|derive| derive.bound(private));
    threads.into_iter().chain(derives).collect()
}

/// The generics and the stored parameters, with the bounds that a derive would add. `with_world` keeps
/// the type parameter for any world.
pub fn bounded(context: &Context, with_world: bool) -> (Generics, Vec<TokenStream>) {
    let signature = &context.signature;
    let mut generics = signature.item.generics.clone();
    let mut declared = vec![format_ident!("Self")];
    declared.extend(generics.type_params().map(|it| it.ident.clone()));
    declared.extend(context.args.outer.type_parameters.clone());
    if signature.any_world && !with_world {
        generics.params.pop();
    }
    let mut finder = Finder {
        context,
        declared,
        is_shared: false,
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
    for ((_, is_shared), ty) in finder.found {
        let bounds = required(context, is_shared);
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
    is_shared: bool,
    found: BTreeMap<(String, bool), TokenStream>,
}

impl VisitMut for Finder<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let is_parameter =
            |it: &PathSegment| it.arguments.is_none() && self.declared.contains(&it.ident);
        match ty {
            Type::Reference(reference) => {
                let outer = self.is_shared;
                self.is_shared |= reference.mutability.is_none();
                self.visit_type_mut(&mut reference.elem);
                if let Type::ImplTrait(any) = &*reference.elem {
                    *reference.elem = Type::Verbatim(code!((#any)));
                }
                self.is_shared = outer;
            }
            Type::ImplTrait(any) => {
                // `impl Into<String>` is given literals, which a load makes as it does any `&'static str`.
                let is_text = contains_one_of(&*any, &["String", "str", "Display"]);
                let private = &self.context.args.private;
                for mut bound in required(self.context, self.is_shared) {
                    if is_text && contains_word(&bound, "DeserializeOwned") {
                        bound = quote!(#private::Deserialize<'static>);
                    }
                    any.bounds.push(TypeParamBound::Verbatim(bound));
                }
            }
            Type::Path(path)
                if path.qself.is_none() && path.path.segments.first().is_some_and(is_parameter) =>
            {
                let words = path.path.segments.iter().map(|it| it.ident.to_string());
                let key = (Vec::from_iter(words).join("::"), self.is_shared);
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
