//! Names for generated locals.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream};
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

/// What tells two locals of one name apart when a `macro_rules!` wrote one of them.
///
/// Stable Rust shows it only in a span's `Debug` output. Where that has another form, all
/// contexts are equal and the innermost local of a name wins.
pub fn context(ident: &Ident) -> String {
    let debug = format!("{:?}", ident.span());
    debug
        .split(' ')
        .next()
        .filter(|word| word.starts_with('#'))
        .unwrap_or("")
        .into()
}

/// Rust's naming convention is all that tells a new local from a constant or a variant.
pub fn is_capitalised(ident: &Ident) -> bool {
    text(ident)
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// One place where a name is written, which is the same in each lowering of a body.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence(String);

impl Occurrence {
    pub fn at(name: &Ident, span: Span) -> Self {
        Self(format!("{name} {span:?}"))
    }
}
