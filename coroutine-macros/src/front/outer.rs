//! What `#[coroutines]` tells each function of the `impl` around it, which an attribute cannot see.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{ImplItem, Item, ReceiverKind, ReturnType};

use crate::syntax::tokens::is_one_of;
use crate::syntax::types;

#[derive(Default)]
pub struct Outer {
    /// What stands for `Self`, unless the function is a free one. It is `_` where that has no name.
    pub owner: Option<TokenStream>,
    pub type_parameters: Vec<Ident>,
    /// The methods whose result borrows from `self`.
    pub lending_methods: Vec<Ident>,
}

impl Outer {
    /// For the items in the braces `body`, if their `head` is that of an `impl` or a trait.
    pub fn of(head: &[TokenTree], body: &Group) -> Option<Self> {
        let keyword = (head.iter()).find(|it| is_one_of(it, &["fn", "mod", "impl", "trait"]));
        keyword.filter(|it| is_one_of(it, &["impl", "trait"]))?;
        let whole = syn::parse2(quote!(#(#head)* #body));
        let (mut owner, mut members) = (quote!(_), Vec::new());
        let generics = match whole.or_else(|_| syn::parse2(quote!(#(#head)* {}))) {
            Ok(Item::Impl(item)) => {
                let (ty, path) = (item.self_ty, item.trait_.iter().map(|(path, _)| path));
                if item.generics.params.is_empty() {
                    owner = quote!(#ty #(as #path)*);
                }
                members = item.items;
                item.generics
            }
            Ok(Item::Trait(item)) => item.generics,
            _ => Default::default(),
        };
        Some(Self {
            owner: Some(owner),
            type_parameters: generics.type_params().map(|it| it.ident.clone()).collect(),
            lending_methods: members.into_iter().filter_map(lending_method).collect(),
        })
    }
}

fn lending_method(member: ImplItem) -> Option<Ident> {
    let ImplItem::Fn(syn::ImplItemFn { attrs, sig, .. }) = member else {
        return None;
    };
    // An attribute may change a signature, as ours does.
    let lends = attrs.iter().all(|it| it.path().is_ident("doc"))
        && matches!(sig.receiver()?.kind, ReceiverKind::Reference(..))
        && matches!(&sig.output, ReturnType::Type(_, ty) if types::has_elided(ty, true));
    lends.then_some(sig.ident)
}

/// As an argument of the function's attribute.
impl ToTokens for Outer {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (owner, types, methods) = (&self.owner, &self.type_parameters, &self.lending_methods);
        tokens.extend(quote!(__within (#owner) (#(#types)*) (#(#methods)*)));
    }
}

/// From what follows that `__within`.
impl Parse for Outer {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let group = || input.parse().map(|it: Group| it.stream());
        let names = |list: TokenStream| list.into_iter().map(|it| syn::parse2(it.into()));
        Ok(Self {
            owner: Some(group()?),
            type_parameters: names(group()?).collect::<Result<_, _>>()?,
            lending_methods: names(group()?).collect::<Result<_, _>>()?,
        })
    }
}
