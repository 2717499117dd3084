//! Names for generated locals.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use syn::ext::IdentExt;

use super::tokens::{for_each, for_each_ident};

/// Hands out names that the function does not use, so that the expansion reads right as text too.
#[derive(Clone, Default)]
pub struct Names {
    taken: BTreeSet<String>,
    last_number: BTreeMap<String, usize>,
}

impl Names {
    pub fn beside(function: TokenStream) -> Self {
        let mut names = Self::default();
        for_each_ident(function, &mut |ident| _ = names.taken.insert(text(ident)));
        names
    }

    /// Whether the function has this word anywhere, or it has been handed out.
    pub fn has(&self, word: &str) -> bool {
        self.taken.contains(word)
    }

    pub fn fresh(&mut self, base: &str) -> String {
        self.numbered(base, "")
    }

    /// `base`, or if that is taken, the same with `separator` and a number from 2 on.
    pub fn numbered(&mut self, base: &str, separator: &str) -> String {
        let number = self.last_number.entry(base.into()).or_insert(1);
        let mut name = base.to_string();
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{base}{separator}{number}");
        }
        name
    }
}

/// The name without `r#`.
pub fn text(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Whether the two are one name. They are not if a `macro_rules!` wrote only one of them.
pub fn is_same(a: &Ident, b: &Ident) -> bool {
    text(a) == text(b) && expansion(a.span()) == expansion(b.span())
}

/// The number of the macro call that wrote a token, which is 0 for source text.
///
/// Stable Rust shows that only in a span's `Debug` output. Where that has another form, there is none.
fn expansion(span: Span) -> Option<u32> {
    let debug = format!("{span:?}");
    debug.split(' ').next()?.strip_prefix('#')?.parse().ok()
}

/// The span of a token of `function` that no macro has written, or else that of its `name`.
pub fn in_source(name: &Ident, function: TokenStream) -> Span {
    let (mut found, is_written) = (name.span(), |span| expansion(span).is_none_or(|it| it == 0));
    if !is_written(found) {
        for_each(function, &mut |token, _| {
            if is_written(token.span()) {
                found = token.span();
            }
        });
    }
    found
}

/// Rust's naming convention is all that tells a new local from a constant or a variant.
pub fn is_capitalised(ident: &Ident) -> bool {
    let name = text(ident);
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether it is a name such as `Silence`, and not that of a local or of a `CONSTANT`.
pub fn is_camel_case(ident: &Ident) -> bool {
    is_capitalised(ident) && ident.to_string().contains(char::is_lowercase)
}

/// As the name of a type or a variant.
pub fn camel_case(name: &str) -> String {
    let capitalise = |word: &str| {
        let (first, rest) = word.split_at_checked(1).unwrap_or(("", word));
        first.to_ascii_uppercase() + rest
    };
    let name: String = name.split('_').map(capitalise).collect();
    if name.starts_with(|first: char| first.is_ascii_uppercase()) && name != "Self" {
        name
    } else {
        format!("T{name}")
    }
}

/// Stands for `words` in a type.
pub fn number(words: impl Iterator<Item = String>) -> Literal {
    let hash = |hash: u32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    Literal::u32_unsuffixed(words.flat_map(String::into_bytes).fold(0, hash))
}

/// The same for the parameter of `function` at `position`.
pub fn parameter_number(function: &Ident, position: usize) -> Literal {
    number([text(function), position.to_string()].into_iter())
}
