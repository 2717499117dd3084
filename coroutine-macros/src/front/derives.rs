//! The `#[derive(..)]` under the attribute, which applies to the machine.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Path, Token};

use self::Derive::*;
use crate::errors::Errors;
use crate::front::args::{Args, Listing};
use crate::syntax::tokens;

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
    (Clone, "Clone", "must_be_clone"),
    (Copy, "Copy", "must_be_copy"),
    (Debug, "Debug", "must_be_debug"),
    (PartialEq, "PartialEq", "must_be_partial_eq"),
    (Eq, "Eq", "must_be_eq"),
    (Hash, "Hash", "must_be_hash"),
    (Serialize, "Serialize", "must_be_serialize"),
    (Deserialize, "Deserialize", "must_be_deserialize"),
];

#[derive(Default)]
pub struct Derives(Vec<(Derive, Ident)>);

impl Derives {
    /// Takes the derives out of `attrs`.
    pub fn extract(attrs: &mut Vec<Attribute>, args: &Args, errors: &mut Errors) -> Self {
        let mut derives = Self::default();
        for attr in attrs.extract_if(.., |attr| attr.path().is_ident("derive")) {
            let paths = attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated);
            for path in errors.check(paths).iter().flatten() {
                derives.add(path, errors);
            }
        }
        if let Some(Listing { key, .. }) = &args.listing {
            match cfg!(feature = "serde") {
                true => derives.imply(&[Clone, Serialize, Deserialize], key.span()),
                false => errors.on(key, "`save` needs the feature `serde` of `coroutine-core`"),
            }
        }
        let is_refused =
            |it: &mut (_, _)| args.boxed && matches!(it.0, Copy | PartialEq | Eq | Hash);
        for (_, name) in derives.0.extract_if(.., is_refused) {
            let message = format!(
                "a `boxed` machine cannot derive `{name}`; it can derive `Clone`, `Debug`, `Serialize` and `Deserialize`"
            );
            errors.on(name, message);
        }
        if let (Some(name), true) = (derives.get(Deserialize), attrs.iter().any(enables_features)) {
            errors.on(name, "a function with `#[target_feature]` cannot derive `Deserialize`: a load would run it with no check of the processor; move the code that needs the feature to a function of its own");
        }
        for (derive, needed) in [(Copy, Clone), (Eq, PartialEq)] {
            if let (Some(written), None) = (derives.get(derive), derives.get(needed)) {
                let message = format!("`{written}` needs `{}`; derive that too", needed.ident());
                errors.on(written, message);
                derives.imply(&[needed], Span::call_site());
            }
        }
        derives
    }

    /// Adds those of `implied` that are not written.
    fn imply(&mut self, implied: &[Derive], span: Span) {
        for &derive in implied {
            if !self.has(derive) {
                self.0
                    .push((derive, Ident::new(ALL[derive as usize].1, span)));
            }
        }
    }

    fn add(&mut self, path: &Path, errors: &mut Errors) {
        let Some(name) = path.segments.last().map(|segment| &segment.ident) else {
            return;
        };
        match ALL.iter().find(|(_, known, _)| name == known) {
            Some(&(derive, ..)) if self.has(derive) => {
                errors.on(name, format!("`{name}` is derived twice"));
            }
            Some((Serialize | Deserialize, ..)) if !cfg!(feature = "serde") => {
                errors.on(name, format!("deriving `{name}` needs the feature `serde` of `coroutine-core`"));
            }
            Some(&(derive, ..)) => self.imply(&[derive], name.span()),
            None => errors.on(path, format!("a machine cannot derive `{name}`; it can derive `Clone`, `Copy`, `Debug`, `PartialEq`, `Eq`, `Hash`, `Serialize` and `Deserialize`")),
        }
    }

    fn get(&self, derive: Derive) -> Option<&Ident> {
        Some(&self.0.iter().find(|(known, _)| *known == derive)?.1)
    }

    pub fn has(&self, derive: Derive) -> bool {
        self.get(derive).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Derive> {
        self.0.iter().map(|&(derive, _)| derive)
    }

    pub fn has_serde(&self) -> bool {
        self.has(Serialize) || self.has(Deserialize)
    }

    /// Whether anything is derived that the standard iterators lack.
    pub fn needs_own_cursors(&self) -> bool {
        self.iter().any(|derive| !matches!(derive, Clone | Debug))
    }

    /// The attribute for the state. The other traits go through its visitor of locals.
    pub fn structural(&self, private: &TokenStream) -> Option<TokenStream> {
        let traits = (self.iter()).filter(|it| !matches!(it, Debug | Serialize | Deserialize));
        let traits: Vec<_> = traits.map(|derive| derive.bound(private)).collect();
        (!traits.is_empty()).then(|| quote!(#[derive(#(#traits),*)]))
    }

    /// The attributes for the clones that an `until!` or a `tween!` holds.
    pub fn attributes(&self, private: &TokenStream) -> Option<TokenStream> {
        let names = self.iter().map(Derive::ident);
        let serde = self.has_serde().then(|| {
            let path = quote!(#private::serde).to_string().replace(' ', "");
            quote!(#[serde(crate = #path, rename = "__Captured", deny_unknown_fields)])
        });
        (!self.is_empty()).then(|| quote!(#[derive(#(#private::#names),*)] #serde))
    }
}

/// `#[target_feature(..)]`, alone or inside `unsafe(..)` or `cfg_attr(..)`, but not as a condition.
fn enables_features(attr: &Attribute) -> bool {
    let mut follows_name = false;
    tokens::any(quote!(#attr), |token| {
        let is_name = tokens::is_one_of(token, &["target_feature"]);
        std::mem::replace(&mut follows_name, is_name) && matches!(token, TokenTree::Group(_))
    })
}

impl Derive {
    pub fn ident(self) -> Ident {
        format_ident!("{}", ALL[self as usize].1)
    }

    pub fn check(self) -> &'static str {
        ALL[self as usize].2
    }

    /// The trait that stands for it in a bound.
    pub fn bound(self, private: &TokenStream) -> TokenStream {
        let name = match self {
            Deserialize => format_ident!("DeserializeOwned"),
            _ => self.ident(),
        };
        quote!(#private::#name)
    }
}
