//! Tokens as a list of words that layout cannot change, and the hashes of that.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Lit;

use crate::syntax::tokens::is_punct;

/// Stands for a yield in the statement around it.
pub const YIELD: &str = "__yield";

/// The most characters that are quoted of a yield, and of any other statement.
const TEXT_LENGTH: usize = 240;
const SHORT_TEXT_LENGTH: usize = 72;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Code,
    Number,
    Text,
    /// Any other literal.
    Constant,
}

#[derive(Default)]
pub struct Words(Vec<(Class, String)>, TokenStream);

impl Words {
    pub fn of(tokens: TokenStream) -> Self {
        let mut words = Self(Vec::new(), tokens.clone());
        words.add(tokens);
        words
    }

    /// A formatter adds and removes braces, and a comma or semicolon at the end.
    fn add(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let back = |index: usize, by| Some(&tokens[index.checked_sub(by)?]);
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (back(index, 1), tokens.get(index + 1));
            let is_field = is_punct(before, '.') && !is_punct(back(index, 2), '.');
            let word = match token {
                TokenTree::Group(group) => {
                    let visible = !matches!(group.delimiter(), Delimiter::Brace | Delimiter::None);
                    self.0.extend(visible.then(|| (Class::Code, "(".into())));
                    self.add(group.stream());
                    self.0.extend(visible.then(|| (Class::Code, ")".into())));
                    continue;
                }
                TokenTree::Punct(end) if after.is_none() && ",;".contains(end.as_char()) => {
                    continue;
                }
                TokenTree::Punct(_) if is_sign(before, token, after) => continue,
                TokenTree::Literal(literal) if !is_field => match Lit::new(literal.clone()) {
                    Lit::Str(text) => (Class::Text, text.value()),
                    Lit::Int(_) | Lit::Float(_) => {
                        let signed =
                            before.is_some_and(|it| is_sign(back(index, 2), it, Some(token)));
                        (Class::Number, format!("{}{literal}", &"-"[..signed.into()]))
                    }
                    _ => (Class::Constant, literal.to_string()),
                },
                TokenTree::Ident(word) if word == "true" || word == "false" => {
                    (Class::Constant, word.to_string())
                }
                _ => (Class::Code, token.to_string()),
            };
            self.0.push(word);
        }
    }

    /// Whether there is nothing to it but this one word, if that.
    pub fn is_only(&self, word: &str) -> bool {
        self.0.len() <= 1 && self.0.iter().all(|(_, only)| only == word)
    }

    pub fn has(&self, word: &str) -> bool {
        (self.0.iter()).any(|(class, it)| *class == Class::Code && it == word)
    }

    pub fn has_range(&self) -> bool {
        (self.0.windows(2)).any(|pair| pair.iter().all(|it| it.0 == Class::Code && it.1 == "."))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.0[..], [(Class::Number, _)])
    }

    pub fn has_float(&self) -> bool {
        self.0.iter().any(is_float)
    }

    /// Whether it only leads to the blocks and yields that have been cut out of it, and calls nothing.
    pub fn is_bare_head(&self) -> bool {
        const HEADS: [&str; 7] = ["let", "if", "match", "for", "while", "loop", "'"];
        !self.has("(") && (self.0.first()).is_some_and(|(_, word)| HEADS.contains(&word.as_str()))
    }

    pub fn text(&self) -> String {
        super::quotation::of(self.1.clone(), TEXT_LENGTH)
    }

    pub fn short_text(&self) -> String {
        super::quotation::of(self.1.clone(), SHORT_TEXT_LENGTH)
    }

    pub fn floats_aside(&self) -> String {
        hash(self.0.iter().map(|word| match is_float(word) {
            true => (Class::Constant, ""),
            false => (word.0, word.1.as_str()),
        }))
    }

    pub fn exact(&self) -> String {
        self.without(&[])
    }

    pub fn numbers_aside(&self) -> String {
        self.without(&[Class::Number])
    }

    pub fn literals_aside(&self) -> String {
        self.without(&[Class::Number, Class::Text, Class::Constant])
    }

    /// Empty if it has none.
    pub fn strings(&self) -> String {
        let strings = self.0.iter().filter(|(class, _)| *class == Class::Text);
        let mut strings = strings
            .map(|(class, text)| (*class, text.as_str()))
            .peekable();
        match strings.peek() {
            Some(_) => hash(strings),
            None => String::new(),
        }
    }

    fn without(&self, classes: &[Class]) -> String {
        hash(
            self.0
                .iter()
                .map(|(class, word)| match classes.contains(class) {
                    true => (Class::Constant, ""),
                    false => (*class, word.as_str()),
                }),
        )
    }
}

fn is_float((class, word): &(Class, String)) -> bool {
    let has_suffix = word.ends_with("f32") || word.ends_with("f64");
    let has_exponent = word.contains('e') && !word.ends_with("size");
    *class == Class::Number
        && !word.contains('x')
        && (word.contains('.') || has_suffix || has_exponent)
}

/// The minus of a negative literal.
pub fn is_sign(before: Option<&TokenTree>, token: &TokenTree, after: Option<&TokenTree>) -> bool {
    is_punct(Some(token), '-')
        && matches!(after, Some(TokenTree::Literal(_)))
        && matches!(before, None | Some(TokenTree::Punct(_)))
}

/// Eight letters and digits, which are 40 bits of FNV-1a.
fn hash<'w>(words: impl Iterator<Item = (Class, &'w str)>) -> String {
    // No UTF-8 has the bytes that end a word.
    let bytes = words.flat_map(|(class, word)| word.bytes().chain([0xf8 + class as u8]));
    let fnv1a = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, fnv1a);
    let folded = hash ^ hash >> 24;
    let digit = |nth: u64| char::from_digit((folded >> (5 * nth) & 31) as u32, 32);
    (0..8).filter_map(digit).collect()
}
