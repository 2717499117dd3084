//! Walks over raw tokens.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};

/// Visits every token in order, without recursion, with the depth of the brackets around it.
pub fn for_each(tokens: TokenStream, visit: &mut dyn FnMut(&TokenTree, usize)) {
    let mut open = vec![tokens.into_iter()];
    while let Some(level) = open.last_mut() {
        let Some(token) = level.next() else {
            open.pop();
            continue;
        };
        visit(&token, open.len());
        if let TokenTree::Group(group) = token {
            open.push(group.stream().into_iter());
        }
    }
}

pub fn for_each_ident(tokens: TokenStream, visit: &mut dyn FnMut(&Ident)) {
    for_each(tokens, &mut |token, _| {
        if let TokenTree::Ident(ident) = token {
            visit(ident);
        }
    });
}

pub fn contains_word(tokens: TokenStream, word: &str) -> bool {
    let mut found = false;
    for_each_ident(tokens, &mut |ident| found |= ident == word);
    found
}

pub fn is_one_word(tokens: &TokenStream) -> bool {
    let mut tokens = tokens.clone().into_iter();
    matches!(
        (tokens.next(), tokens.next()),
        (Some(TokenTree::Ident(_)), None)
    )
}

pub fn is_punct(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

/// The same brackets around other contents.
pub fn refill(group: &Group, contents: TokenStream) -> TokenTree {
    let mut refilled = Group::new(group.delimiter(), contents);
    refilled.set_span(group.span());
    refilled.into()
}

pub fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let respan_one = |token| {
        let mut token = match token {
            TokenTree::Group(group) => refill(&group, respan(group.stream(), span)),
            other => other,
        };
        token.set_span(span);
        token
    };
    tokens.into_iter().map(respan_one).collect()
}
