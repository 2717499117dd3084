//! What `#[coroutines]` tells each function of the `impl` around it, which an attribute cannot see.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Generics, ImplItem, Item, ReceiverKind, ReturnType, TraitItem, parse_quote};

use crate::syntax::types;

#[derive(Default)]
pub struct Outer {
    pub type_parameters: Vec<Ident>,
    /// The methods whose result borrows from `self`.
    pub lending_methods: Vec<Ident>,
}

/// Whether it has added an attribute.
struct Teller(bool);

impl Teller {
    fn tell(&mut self, attrs: &mut Vec<Attribute>, generics: &Generics, lending: &[&Ident]) {
        let is_ours = |it: &Attribute| {
            (it.path().segments.last())
                .is_some_and(|it| it.ident == "coroutine" || it.ident == "generator")
        };
        let parameters: Vec<_> = generics.type_params().map(|it| &it.ident).collect();
        if attrs.iter().any(is_ours) && parameters.len() + lending.len() > 0 {
            attrs.push(parse_quote!(#[__outer(#(#parameters)*; #(#lending)*)]));
            self.0 = true;
        }
    }
}

impl VisitMut for Teller {
    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let functions = item.items.iter_mut().filter_map(|item| match item {
            ImplItem::Fn(function) => Some(function),
            _ => None,
        });
        // An attribute may change a signature, as ours does.
        let (plain, marked): (Vec<_>, Vec<_>) =
            functions.partition(|it| it.attrs.iter().all(|it| it.path().is_ident("doc")));
        let lends = |sig: &&syn::Signature| {
            sig.receiver()
                .is_some_and(|it| matches!(it.kind, ReceiverKind::Reference(..)))
                && matches!(&sig.output, ReturnType::Type(_, ty) if types::has_elided(ty, true))
        };
        let lending = plain.iter().map(|it| &it.sig).filter(lends);
        let lending: Vec<_> = lending.map(|it| &it.ident).collect();
        for function in marked {
            self.tell(&mut function.attrs, &item.generics, &lending);
        }
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        for member in &mut item.items {
            if let TraitItem::Fn(function) = member {
                self.tell(&mut function.attrs, &item.generics, &[]);
            }
        }
    }
}

impl Outer {
    /// `item`, with an attribute on each of our functions that has something to learn.
    pub fn tell(item: TokenStream) -> TokenStream {
        let Ok(mut parsed) = syn::parse2::<Item>(item.clone()) else {
            return item;
        };
        let mut teller = Teller(false);
        teller.visit_item_mut(&mut parsed);
        if teller.0 { code!(#parsed) } else { item }
    }

    pub fn extract(attrs: &mut Vec<Attribute>) -> Self {
        let mut outer = Self::default();
        for attr in attrs.extract_if(.., |it| it.path().is_ident("__outer")) {
            let mut list = &mut outer.type_parameters;
            for token in attr.parse_args::<TokenStream>().unwrap_or_default() {
                match token {
                    TokenTree::Ident(name) => list.push(name),
                    _ => list = &mut outer.lending_methods,
                }
            }
        }
        outer
    }
}
