//! `#[coroutines]`: gives the bare attributes inside an item their path, before rustc sees them.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use crate::errors::Errors;
use crate::syntax::tokens::respan;

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !args.is_empty() {
        errors.on(
            &args,
            "`#[coroutines]` takes no arguments; give them to each `#[coroutine]`",
        );
    }
    let is_container = item.clone().into_iter().any(
        |token| matches!(token, TokenTree::Ident(word) if word == "impl" || word == "mod" || word == "trait"),
    );
    let is_function = item
        .clone()
        .into_iter()
        .any(|token| matches!(token, TokenTree::Ident(word) if word == "fn"));
    if is_function || !is_container {
        errors.at(
            proc_macro2::Span::call_site(),
            "`#[coroutines]` goes on an `impl`, a `trait` or an inline `mod`; on a function, write `#[co::coroutine]`",
        );
    }
    let item = qualify(item, &crate::runtime::default_path());
    let item = crate::front::outer::Outer::tell(item);
    quote!(#errors #item)
}

/// Works on tokens, so that a syntax error in one function leaves the others alone.
fn qualify(tokens: TokenStream, runtime: &TokenStream) -> TokenStream {
    let mut after_hash = false;
    let rewrite = |token| {
        let is_attribute = after_hash;
        after_hash = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
        let TokenTree::Group(group) = token else {
            return token;
        };
        let inner = group.stream();
        let inner = match (group.delimiter(), inner.clone().into_iter().next()) {
            (Delimiter::Bracket, Some(TokenTree::Ident(name)))
                if is_attribute && (name == "coroutine" || name == "generator") =>
            {
                let path = respan(quote!(#runtime::), name.span());
                quote!(#path #inner)
            }
            (Delimiter::Brace, _) => qualify(inner, runtime),
            _ => return TokenTree::Group(group),
        };
        let mut rewritten = Group::new(group.delimiter(), inner);
        rewritten.set_span(group.span());
        TokenTree::Group(rewritten)
    };
    tokens.into_iter().map(rewrite).collect()
}
