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

type Word = (Class, String);

pub struct Words(Vec<Word>, TokenStream);

impl Words {
    pub fn of(tokens: TokenStream) -> Self {
        let mut words = Self(Vec::new(), tokens.clone());
        words.add(tokens);
        words
    }

    /// A formatter adds and removes braces, and a comma or semicolon at the end.
    fn add(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let is_last = index + 1 == tokens.len();
            let word = match token {
                TokenTree::Group(group) => {
                    let visible = !matches!(group.delimiter(), Delimiter::Brace | Delimiter::None);
                    self.0.extend(visible.then(|| (Class::Code, "(".into())));
                    self.add(group.stream());
                    self.0.extend(visible.then(|| (Class::Code, ")".into())));
                    continue;
                }
                TokenTree::Punct(end) if is_last && ",;".contains(end.as_char()) => continue,
                TokenTree::Punct(_) if is_sign(&tokens, index) => continue,
                TokenTree::Literal(literal) if !is_field(&tokens, index) => {
                    match Lit::new(literal.clone()) {
                        Lit::Str(text) => (Class::Text, text.value()),
                        Lit::Int(_) | Lit::Float(_) => {
                            let signed = index > 0 && is_sign(&tokens, index - 1);
                            (Class::Number, format!("{}{literal}", &"-"[..signed.into()]))
                        }
                        _ => (Class::Constant, literal.to_string()),
                    }
                }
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
        self.without(is_float)
    }

    pub fn exact(&self) -> String {
        hash(self.0.iter())
    }

    pub fn numbers_aside(&self) -> String {
        self.without(|word| word.0 == Class::Number)
    }

    pub fn literals_aside(&self) -> String {
        self.without(|word| word.0 != Class::Code)
    }

    /// Those by which a statement or a yield is found again, from the strictest to the loosest.
    pub fn keys(&self) -> Vec<String> {
        vec![self.exact(), self.numbers_aside(), self.literals_aside()]
    }

    /// There is none if it has no string.
    pub fn strings(&self) -> Option<String> {
        let strings = self.0.iter().filter(|word| word.0 == Class::Text);
        strings.clone().next().map(|_| hash(strings))
    }

    fn without(&self, is_aside: fn(&Word) -> bool) -> String {
        let blank = &(Class::Constant, String::new());
        hash((self.0.iter()).map(|it| if is_aside(it) { blank } else { it }))
    }
}

fn is_float((class, word): &Word) -> bool {
    let has_suffix = word.ends_with("f32") || word.ends_with("f64");
    let has_exponent = word.contains('e') && !word.ends_with("size");
    *class == Class::Number
        && !word.contains('x')
        && (word.contains('.') || has_suffix || has_exponent)
}

/// Whether the token at `index` is the minus of a negative literal.
pub fn is_sign(tokens: &[TokenTree], index: usize) -> bool {
    is_punct(tokens.get(index), '-')
        && matches!(tokens.get(index + 1), Some(TokenTree::Literal(_)))
        && matches!(tokens[..index].last(), None | Some(TokenTree::Punct(_)))
}

/// Whether it follows one dot, as the `0` of `pair.0` does.
pub fn is_field(tokens: &[TokenTree], index: usize) -> bool {
    let mut before = tokens[..index].iter().rev();
    is_punct(before.next(), '.') && !is_punct(before.next(), '.')
}

/// The arguments of a yield, without a `'name:` before them.
pub fn without_label(tokens: &[TokenTree]) -> &[TokenTree] {
    let label = if is_punct(tokens.first(), '\'') { 3 } else { 0 };
    tokens.get(label..).unwrap_or_default()
}

/// Eight letters and digits, which are 40 bits of FNV-1a.
fn hash<'w>(words: impl Iterator<Item = &'w Word>) -> String {
    // No UTF-8 has the bytes that end a word.
    let bytes = words.flat_map(|(class, word)| word.bytes().chain([0xf8 + *class as u8]));
    let fnv1a = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, fnv1a);
    let folded = hash ^ hash >> 24;
    let digit = |nth: u64| char::from_digit((folded >> (5 * nth) & 31) as u32, 32);
    (0..8).filter_map(digit).collect()
}
