//! The `#[derive(..)]` under the attribute, which applies to the machine.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Path, Token};

use crate::errors::Errors;
use crate::front::args::Args;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Derive {
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
}

/// With its name, and the runtime's method that checks a held value for it.
const ALL: [(Derive, &str, &str); 8] = [
    (Derive::Clone, "Clone", "must_be_clone"),
    (Derive::Copy, "Copy", "must_be_copy"),
    (Derive::Debug, "Debug", "must_be_debug"),
    (Derive::PartialEq, "PartialEq", "must_be_partial_eq"),
    (Derive::Eq, "Eq", "must_be_eq"),
    (Derive::Hash, "Hash", "must_be_hash"),
    (Derive::Serialize, "Serialize", "must_be_serialize"),
    (Derive::Deserialize, "Deserialize", "must_be_deserialize"),
];

#[derive(Default)]
pub struct Derives(Vec<(Derive, Ident)>);

impl Derives {
    /// Takes the derives out of `attrs`.
    pub fn extract(attrs: &mut Vec<Attribute>, args: &Args, errors: &mut Errors) -> Self {
        let mut derives = Self::default();
        for attr in attrs.extract_if(.., |attr| attr.path().is_ident("derive")) {
            match attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated) {
                Ok(paths) => paths.iter().for_each(|path| derives.add(path, errors)),
                Err(error) => errors.push(error),
            }
        }
        match &args.listing {
            Some(listing) if !cfg!(feature = "serde") => {
                errors.on(
                    &listing.key,
                    "`save` needs the feature `serde` of `coroutine-core`",
                );
            }
            Some(listing) => {
                for derive in [Derive::Clone, Derive::Serialize, Derive::Deserialize] {
                    if !derives.has(derive) {
                        derives.0.push((
                            derive,
                            Ident::new(ALL[derive as usize].1, listing.key.span()),
                        ));
                    }
                }
            }
            None => {}
        }
        let is_structural = |(derive, _): &mut (Derive, Ident)| {
            args.boxed
                && matches!(
                    derive,
                    Derive::Copy | Derive::PartialEq | Derive::Eq | Derive::Hash
                )
        };
        for (_, name) in derives.0.extract_if(.., is_structural) {
            let message = format!(
                "a `boxed` machine cannot derive `{name}`; it can derive `Clone`, `Debug`, `Serialize` and `Deserialize`"
            );
            errors.on(name, message);
        }
        if let (Some(name), true) = (
            derives.get(Derive::Deserialize),
            attrs.iter().any(enables_features),
        ) {
            errors.on(name, "a function with `#[target_feature]` cannot derive `Deserialize`: a load would run it with no check of the processor; move the code that needs the feature to a function of its own");
        }
        for (derive, needed) in [
            (Derive::Copy, Derive::Clone),
            (Derive::Eq, Derive::PartialEq),
        ] {
            let name = ALL[needed as usize].1;
            if let (Some(written), None) = (derives.get(derive), derives.get(needed)) {
                errors.on(
                    written,
                    format!("`{written}` needs `{name}`; derive that too"),
                );
                derives
                    .0
                    .push((needed, Ident::new(name, Span::call_site())));
            }
        }
        derives
    }

    fn add(&mut self, path: &Path, errors: &mut Errors) {
        let Some(name) = path.segments.last().map(|segment| &segment.ident) else {
            return;
        };
        match ALL.iter().find(|(_, known, _)| name == known) {
            Some(&(derive, ..)) if self.has(derive) => errors.on(name, format!("`{name}` is derived twice")),
            Some((Derive::Serialize | Derive::Deserialize, ..)) if !cfg!(feature = "serde") => {
                errors.on(name, format!("deriving `{name}` needs the feature `serde` of `coroutine-core`"));
            }
            Some(&(derive, known, _)) => self.0.push((derive, Ident::new(known, name.span()))),
            None => errors.on(
                path,
                format!(
                    "a machine cannot derive `{name}`; it can derive `Clone`, `Copy`, `Debug`, `PartialEq`, `Eq`, `Hash`, `Serialize` and `Deserialize`"
                ),
            ),
        }
    }

    fn get(&self, derive: Derive) -> Option<&Ident> {
        self.0
            .iter()
            .find(|(known, _)| *known == derive)
            .map(|(_, name)| name)
    }

    pub fn has(&self, derive: Derive) -> bool {
        self.get(derive).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = Derive> {
        self.0.iter().map(|&(derive, _)| derive)
    }

    pub fn has_serde(&self) -> bool {
        self.has(Derive::Serialize) || self.has(Derive::Deserialize)
    }

    /// Whether anything is derived that the standard iterators lack.
    pub fn needs_own_cursors(&self) -> bool {
        self.iter()
            .any(|derive| !matches!(derive, Derive::Clone | Derive::Debug))
    }

    /// The attribute for the state. The other traits go through its visitor of locals.
    pub fn structural(&self, private: &TokenStream) -> Option<TokenStream> {
        let is_visited = |derive: &Derive| {
            matches!(
                derive,
                Derive::Debug | Derive::Serialize | Derive::Deserialize
            )
        };
        let traits: Vec<_> = self
            .iter()
            .filter(|derive| !is_visited(derive))
            .map(|derive| derive.bound(private))
            .collect();
        (!traits.is_empty()).then(|| quote!(#[derive(#(#traits),*)]))
    }

    /// The attributes for the clones that an `until!` or a `tween!` holds.
    pub fn attributes(&self, private: &TokenStream) -> TokenStream {
        let names = self
            .0
            .iter()
            .map(|(_, name)| Ident::new(&name.to_string(), Span::call_site()));
        let serde = self.has_serde().then(|| {
            let path = quote!(#private::serde).to_string().replace(' ', "");
            quote!(#[serde(crate = #path, rename = "__Captured", deny_unknown_fields)])
        });
        if self.0.is_empty() {
            return TokenStream::new();
        }
        quote!(#[derive(#(#private::#names),*)] #serde)
    }
}

/// `#[target_feature(..)]`, alone or inside `unsafe(..)` or `cfg_attr(..)`, but not as a condition.
fn enables_features(attr: &Attribute) -> bool {
    let (mut follows_name, mut found) = (false, false);
    crate::syntax::tokens::for_each(quote!(#attr), &mut |token, _| {
        found |= follows_name && matches!(token, TokenTree::Group(_));
        follows_name = matches!(token, TokenTree::Ident(word) if word == "target_feature");
    });
    found
}

impl Derive {
    pub fn check(self) -> &'static str {
        ALL[self as usize].2
    }

    /// The trait that stands for it in a bound.
    pub fn bound(self, private: &TokenStream) -> TokenStream {
        let name = match self {
            Self::Deserialize => "DeserializeOwned",
            _ => ALL[self as usize].1,
        };
        let name = Ident::new(name, Span::call_site());
        quote!(#private::#name)
    }
}
