//! Walks over raw tokens.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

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

/// Copies `tokens` at any depth. After each, `edit` may change what has been copied within the same
/// brackets, and is shown what is yet to come there.
pub fn edited(
    tokens: TokenStream,
    edit: &mut dyn FnMut(&mut Vec<TokenTree>, &[TokenTree]),
) -> TokenStream {
    let (mut done, mut rest) = (Vec::new(), Vec::from_iter(tokens).into_iter());
    while let Some(token) = rest.next() {
        done.push(match token {
            TokenTree::Group(group) => refill(&group, edited(group.stream(), edit)),
            other => other,
        });
        edit(&mut done, rest.as_slice());
    }
    done.into_iter().collect()
}

pub fn for_each_ident(tokens: TokenStream, visit: &mut dyn FnMut(&Ident)) {
    for_each(tokens, &mut |token, _| {
        if let TokenTree::Ident(ident) = token {
            visit(ident);
        }
    });
}

/// Whether a token at any depth passes `test`.
pub fn any(tokens: TokenStream, mut test: impl FnMut(&TokenTree) -> bool) -> bool {
    let mut found = false;
    for_each(tokens, &mut |token, _| found = found || test(token));
    found
}

pub fn contains_word(tokens: impl ToTokens, word: &str) -> bool {
    contains_one_of(tokens, &[word])
}

pub fn contains_one_of(tokens: impl ToTokens, words: &[&str]) -> bool {
    any(tokens.into_token_stream(), |token| is_one_of(token, words))
}

pub fn is_one_of(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(it) if words.iter().any(|word| it == word))
}

pub fn starts_with(tokens: TokenStream, words: &[&str]) -> bool {
    (tokens.into_iter().next()).is_some_and(|first| is_one_of(&first, words))
}

/// Whether it has brackets of any kind. Without them, an expression calls nothing by name.
pub fn has_group(tokens: TokenStream) -> bool {
    any(tokens, |token| matches!(token, TokenTree::Group(_)))
}

/// Whether `tokens` start with `::`.
pub fn is_path_separator(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.first(), ':') && is_punct(tokens.get(1), ':')
}

/// Where the path starts with which `tokens` end.
pub fn start_of_path(tokens: &[TokenTree]) -> usize {
    let name = tokens.len() - 1;
    let separator = name.saturating_sub(2);
    if !is_path_separator(&tokens[separator..name]) {
        return name;
    }
    match tokens[..separator].last() {
        Some(word @ TokenTree::Ident(_)) if !is_one_of(word, &["return", "in"]) => {
            start_of_path(&tokens[..separator])
        }
        _ => separator,
    }
}

/// The `brackets` of a macro call and what is between them, as they are written, on one line.
pub fn as_written(brackets: Span, arguments: impl FnOnce() -> TokenStream) -> String {
    let written = brackets.source_text();
    let written = written.filter(|text| text.starts_with(['(', '[', '{']));
    let text = written.unwrap_or_else(|| format!("({})", arguments()));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn is_one_word(tokens: &TokenStream) -> bool {
    matches!(Vec::from_iter(tokens.clone())[..], [TokenTree::Ident(_)])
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
    edited(tokens, &mut |done, _| {
        done.last_mut().into_iter().for_each(|it| it.set_span(span))
    })
}
