//! Tokens as one line of source, much as a formatter would write them. Layout cannot change it.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::words::{YIELD, is_sign};
use crate::syntax::tokens::is_punct;

const KEYWORDS: [&str; 9] = [
    "if", "in", "let", "match", "while", "for", "return", "mut", "else",
];

/// At most `length` characters of it.
pub fn of(tokens: TokenStream, length: usize) -> String {
    let mut text = String::new();
    write(tokens, &mut text);
    let text = text.trim_end_matches([';', ' ']);
    let text = text.trim_end_matches(" { .. }");
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{} ..", &text[..end]),
        None => text.into(),
    }
}

fn write(tokens: TokenStream, text: &mut String) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    // How many `<` of a turbofish are open, and where the last token that was one of its brackets is.
    let (mut angles, mut bracket) = (0, None);
    for (index, token) in tokens.iter().enumerate() {
        if is_punct(Some(token), ',') && index + 1 == tokens.len() {
            break;
        }
        let opens = is_punct(Some(token), '<') && (angles > 0 || text.ends_with("::"));
        let closes = is_punct(Some(token), '>') && angles > 0 && !text.ends_with('-');
        let follows = bracket.is_some_and(|at| at + 1 == index)
            && (text.ends_with('<')
                || matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis));
        if opens || closes {
            (angles, bracket) = (if opens { angles + 1 } else { angles - 1 }, Some(index));
        } else if !follows && is_spaced(&tokens, index) {
            text.push(' ');
        }
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace if group.stream().is_empty() => ("{ ..", " }"),
                    Delimiter::Brace => ("{ ", " }"),
                    Delimiter::None => ("", ""),
                };
                text.push_str(open);
                write(group.stream(), text);
                text.push_str(close);
            }
            TokenTree::Ident(name) if name == YIELD => text.push_str("yield_!(..)"),
            _ => text.push_str(&token.to_string().replace("\r", "").replace('\n', "\\n")),
        }
    }
}

/// Whether it ends a value, so that an operator after it has two sides.
fn is_value(token: Option<&TokenTree>) -> bool {
    match token {
        Some(TokenTree::Ident(word)) => !KEYWORDS.iter().any(|keyword| word == keyword),
        Some(TokenTree::Punct(punct)) => punct.as_char() == '?',
        other => other.is_some(),
    }
}

/// Whether a space goes before the token at `index`.
fn is_spaced(tokens: &[TokenTree], index: usize) -> bool {
    let [earlier @ .., last, token] = &tokens[..=index] else {
        return false;
    };
    let is_bang = |name: Option<&TokenTree>, bang, arguments: Option<&TokenTree>| {
        is_value(name)
            && is_punct(Some(bang), '!')
            && matches!(arguments, Some(TokenTree::Group(_)))
    };
    let is_brace = matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    if let TokenTree::Punct(punct) = last {
        let symbol = punct.as_char();
        let ends_pair = matches!(earlier.last(), Some(TokenTree::Punct(it)) if it.spacing() == Spacing::Joint && it.as_char() != '<');
        let is_prefix = "&*!-#".contains(symbol) && !is_value(earlier.last()) && !ends_pair;
        let is_joined = punct.spacing() == Spacing::Joint
            && !",;".contains(symbol)
            && matches!(token, TokenTree::Punct(_));
        let ends_path = symbol == ':' && is_punct(earlier.last(), ':');
        let is_call = is_bang(earlier.last(), last, Some(token)) && !is_brace;
        let is_tight = ".'".contains(symbol) || is_sign(tokens, index - 1);
        if is_prefix || is_joined || ends_path || is_call || is_tight {
            return false;
        }
    }
    match token {
        TokenTree::Punct(punct) => {
            !".,;:?".contains(punct.as_char()) && !is_bang(Some(last), token, tokens.get(index + 1))
        }
        TokenTree::Group(group) => {
            is_brace || group.delimiter() == Delimiter::None || !is_value(Some(last))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn everyday_code_is_quoted_as_it_is_formatted() {
        for source in [
            "yield_!('ask: choose(vec![\"Kill him\", \"Spare him\"]))",
            "game.gold += 2 * price(&items[0], -1)?",
            "for item in LOOT.iter()",
            "yield_!(grant::<Vec<u8>, 3>(Bag::<&str>::EMPTY, a < b))",
            "if !game.has(Item::Key) && *hp != 0",
            "let hero = Hero { name: names[0..2].to_vec() }",
        ] {
            assert_eq!(super::of(source.parse().unwrap(), 72), source);
        }
    }
}
