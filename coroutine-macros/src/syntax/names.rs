//! Names for generated locals.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;

use super::tokens::for_each_ident;

/// Hands out names that the function does not use, so that the expansion reads right as text too.
#[derive(Clone)]
pub struct Names {
    taken: BTreeSet<String>,
    last_number: BTreeMap<String, usize>,
}

impl Names {
    pub fn beside(function: TokenStream) -> Self {
        let mut taken = BTreeSet::new();
        for_each_ident(function, &mut |ident| {
            taken.insert(text(ident));
        });
        Self {
            taken,
            last_number: BTreeMap::new(),
        }
    }

    /// Whether the function has this word anywhere, or it has been handed out.
    pub fn has(&self, word: &str) -> bool {
        self.taken.contains(word)
    }

    pub fn fresh(&mut self, base: &str) -> String {
        let number = self.last_number.entry(base.into()).or_insert(1);
        let mut name = base.to_string();
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{base}{number}");
        }
        name
    }
}

/// The name without `r#`.
pub fn text(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Whether the two are one name. They are not if a `macro_rules!` wrote only one of them.
///
/// Stable Rust shows that only in a span's `Debug` output. Where that has another form, equal text
/// is enough.
pub fn is_same(a: &Ident, b: &Ident) -> bool {
    let context = |ident: &Ident| {
        let debug = format!("{:?}", ident.span());
        let first = debug.split(' ').next().filter(|it| it.starts_with('#'));
        first.map(String::from)
    };
    text(a) == text(b) && context(a) == context(b)
}

/// Rust's naming convention is all that tells a new local from a constant or a variant.
pub fn is_capitalised(ident: &Ident) -> bool {
    text(ident)
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// As the name of a type or a variant.
pub fn camel_case(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .map(|first| first.to_ascii_uppercase())
            .into_iter()
            .chain(letters)
            .collect::<String>()
    };
    let name: String = name.split('_').map(capitalise).collect();
    if name.starts_with(|first: char| first.is_ascii_uppercase()) && name != "Self" {
        name
    } else {
        format!("T{name}")
    }
}
