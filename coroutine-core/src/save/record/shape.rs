//! What serde makes of a type, its notation in a record, and sample values of it.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use crate::save::machine::{FINISHED, bare_name};
pub(super) use crate::save::value::Form;
use crate::save::value::samples::{Sample, entry, fields, leaf, list, some, zero};
use crate::save::value::{Node, Raw};

/// How many shapes may enclose one another.
pub(super) const MAX_DEPTH: usize = 48;

const WORDS: [(Form, &str); 16] = [
    (Form::Unseen, "?"),
    (Form::Unit, "unit"),
    (Form::Bool, "bool"),
    (Form::Char, "char"),
    (Form::String, "string"),
    (Form::Bytes, "bytes"),
    (Form::Option, "option"),
    (Form::List, "list"),
    (Form::Tuple, "tuple"),
    (Form::Map, "map"),
    (Form::Struct, "struct"),
    (Form::Enum, "enum"),
    (Form::Nothing, "-"),
    (Form::Machine, "fn"),
    (Form::Boxed, "boxed"),
    (Form::Again, "again"),
];

#[derive(Clone)]
pub(super) struct Shape {
    pub(super) form: Form,
    /// The key of a machine's function. That of a struct or an enum is only for people.
    pub(super) name: String,
    /// Those of a struct or an enum have names.
    pub(super) parts: Vec<(String, Shape)>,
}

/// The name of an integer that cannot be zero.
pub(super) const NONZERO: &str = "nonzero";

impl Shape {
    pub(super) fn of(form: Form) -> Self {
        Self {
            form,
            name: String::new(),
            parts: Vec::new(),
        }
    }

    pub(super) fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self) || self.parts.iter().any(|(_, part)| part.any(test))
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self.form, Form::Unsigned(_) | Form::Signed(_))
    }

    /// Whether `other` reads the same values, and at most some more variants.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let are_alike = |own: &(String, Self), other: &(String, Self)| {
            own.0 == other.0 && own.1.is_like(&other.1)
        };
        let has_same_parts = || match self.form {
            Form::Enum => self
                .parts
                .iter()
                .all(|own| other.parts.iter().any(|it| are_alike(own, it))),
            _ => {
                self.parts.len() == other.parts.len()
                    && (self.parts.iter().zip(&other.parts)).all(|(own, it)| are_alike(own, it))
            }
        };
        self.form == other.form
            && (!self.is_integer() || self.name == other.name)
            && (self.form != Form::Machine || bare_name(&self.name) == bare_name(&other.name))
            && has_same_parts()
    }

    /// The least value of it, which a type with rules of its own is the likeliest to accept.
    pub(super) fn plain(&self) -> Option<Sample> {
        let parts = || {
            self.parts
                .iter()
                .map(|(_, part)| part.plain())
                .collect::<Option<Vec<_>>>()
        };
        Some(match self.form {
            Form::Unseen | Form::Boxed | Form::Again | Form::Nothing => return None,
            Form::Unit | Form::Option => leaf(Node::Null),
            Form::Bool => leaf(Node::Bool(false)),
            Form::Unsigned(_) | Form::Signed(_) => leaf(Node::Unsigned(1)),
            Form::Float(_) => leaf(Node::F32(0.5)),
            Form::Char => leaf(Node::Char('a')),
            Form::String => leaf(Node::String("text")),
            Form::Bytes => leaf(Node::Bytes(&[1])),
            Form::List => list([]),
            Form::Map => fields([]),
            Form::Tuple => list(parts()?.iter().map(Vec::as_slice)),
            Form::Struct => {
                fields((self.parts.iter().zip(&parts()?)).map(|(part, it)| (&*part.0, &**it)))
            }
            Form::Machine => fields([(&*self.name, &*leaf(Node::String(FINISHED)))]),
            // The last units of a combinator's enums make a part that has ended, which needs no machine.
            Form::Enum => match self
                .parts
                .iter()
                .rfind(|(_, part)| part.form == Form::Nothing)
            {
                Some((unit, _)) => leaf(Node::String(unit)),
                None => (self.parts.iter())
                    .find_map(|(name, part)| Some(fields([(&**name, &*part.plain()?)])))?,
            },
        })
    }

    /// Where there is none, a hole. A read stops there, and nothing is learnt from that.
    pub(super) fn plain_or_hole(&self) -> Sample {
        self.plain().unwrap_or(Raw::HOLE.bytes().into())
    }

    /// Values of it that try out each way in which `new` differs, and that lead to each machine in it.
    /// The state of such a machine is a hole.
    /// `outermost` is the struct or enum that it is a part of.
    pub(super) fn samples(&self, new: Option<&Self>, outermost: Option<&Self>) -> Vec<Sample> {
        let outermost =
            outermost.or(matches!(self.form, Form::Struct | Form::Enum).then_some(self));
        let has_machine = self.any(&mut |it| it.form == Form::Machine);
        if !has_machine && new.is_some_and(|new| self.is_like(new)) {
            return Vec::new();
        }
        if let Some(new) = new.filter(|new| new.form == Form::Option && self.form != Form::Option) {
            return self.samples(new.parts.first().map(|(_, held)| held), outermost);
        }
        let mut samples = vec![self.plain_or_hole()];
        if self.is_integer() && self.name != NONZERO {
            samples.push(zero());
        }
        match self.form {
            Form::Again => samples.extend(outermost.and_then(Self::plain)),
            Form::Unsigned(bits) => samples.push(leaf(Node::Unsigned(u128::MAX >> (128 - bits)))),
            Form::Signed(bits) => samples.extend([
                leaf(Node::Negative(i128::MIN >> (128 - bits))),
                leaf(Node::Unsigned(u128::MAX >> (129 - bits))),
            ]),
            Form::Machine => samples.push(fields([(&*self.name, Raw::HOLE.bytes())])),
            _ => {}
        }
        for (nth, (name, part)) in self.parts.iter().enumerate() {
            let counterpart = new.and_then(|new| match self.form {
                Form::Struct | Form::Enum => new.parts.iter().find(|(other, _)| other == name),
                _ => new.parts.get(if new.form == Form::List { 0 } else { nth }),
            });
            match part.form {
                Form::Nothing => samples.push(leaf(Node::String(name))),
                _ => {
                    let inner = part.samples(counterpart.map(|(_, part)| part), outermost);
                    let is_needed =
                        inner.is_empty() && new.is_some_and(|new| new.form != self.form);
                    let inner = inner
                        .into_iter()
                        .chain(is_needed.then(|| part.plain_or_hole()));
                    samples.extend(inner.map(|value| self.with_part(nth, &value)));
                }
            }
        }
        samples
    }

    /// The plain value, but for one part.
    fn with_part(&self, nth: usize, value: &[u8]) -> Sample {
        if self.form == Form::Enum {
            return fields([(&*self.parts[nth].0, value)]);
        }
        let mut values: Vec<_> = self
            .parts
            .iter()
            .map(|(name, part)| (&**name, part.plain_or_hole()))
            .collect();
        values[nth].1 = value.into();
        match self.form {
            Form::Option => some(value),
            Form::Map => entry(&values[0].1, &values[1].1),
            Form::Struct => {
                // It goes first, so that no other field can stop the read before it.
                values[..=nth].rotate_right(1);
                fields(values.iter().map(|(name, value)| (*name, &**value)))
            }
            _ => list(values.iter().map(|(_, value)| &**value)),
        }
    }
}

/// A name as one word, with `%` and two hexadecimal digits for each byte that could end that.
pub(super) struct Word<'a>(pub(super) &'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_char('%');
        }
        self.0
            .char_indices()
            .try_for_each(|(at, character)| match character {
                '#' if at > 0 => f.write_char('#'),
                '_' | '-' | '.' => f.write_char(character),
                _ if character.is_alphanumeric() => f.write_char(character),
                _ => (character.encode_utf8(&mut [0; 4]).bytes())
                    .try_for_each(|byte| write!(f, "%{byte:02x}")),
            })
    }
}

/// The name that a [`Word`] stands for.
pub(super) fn name_of(word: &str) -> Option<String> {
    let mut pieces = word.strip_suffix('%').unwrap_or(word).split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Unsigned(bits) => write!(f, "u{bits}"),
            Form::Signed(bits) => write!(f, "i{bits}"),
            Form::Float(bits) => write!(f, "f{bits}"),
            form => f.write_str(WORDS.iter().find(|it| it.0 == form).map_or("?", |it| it.1)),
        }?;
        if !self.name.is_empty() {
            write!(f, " {}", Word(&self.name))?;
        }
        for (nth, (name, part)) in self.parts.iter().enumerate() {
            f.write_str(if nth == 0 { "(" } else { ", " })?;
            if matches!(self.form, Form::Struct | Form::Enum) {
                write!(f, "{}: ", Word(name))?;
            }
            write!(f, "{part}")?;
        }
        f.write_str(if self.parts.is_empty() { "" } else { ")" })
    }
}

/// What is left of the notation of a shape.
struct Notation<'a>(&'a str);

impl Notation<'_> {
    fn word(&mut self) -> &str {
        let rest = self.0.trim_start();
        let end = rest.find(|it: char| it.is_whitespace() || "(),:".contains(it));
        let word;
        (word, self.0) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn eat(&mut self, symbol: char) -> bool {
        (self.0.trim_start().strip_prefix(symbol))
            .inspect(|rest| self.0 = rest)
            .is_some()
    }

    fn shape(&mut self, depth: usize) -> Option<Shape> {
        let word = self.word();
        let form = match word
            .split_at_checked(1)
            .map(|(first, bits)| (first, bits.parse()))
        {
            Some(("u", Ok(bits @ (8 | 16 | 32 | 64 | 128)))) => Form::Unsigned(bits),
            Some(("i", Ok(bits @ (8 | 16 | 32 | 64 | 128)))) => Form::Signed(bits),
            Some(("f", Ok(bits @ (32 | 64)))) => Form::Float(bits),
            _ => WORDS.iter().find(|it| it.1 == word)?.0,
        };
        let mut shape = Shape::of(form);
        let has_names = matches!(form, Form::Struct | Form::Enum);
        if has_names || form == Form::Machine {
            shape.name = name_of(self.word())?;
        } else if shape.is_integer() && Notation(self.0).word() == NONZERO {
            shape.name = self.word().into();
        }
        if depth < MAX_DEPTH && self.eat('(') {
            while shape.parts.is_empty() || self.eat(',') {
                let name = if has_names {
                    name_of(self.word()).filter(|_| self.eat(':'))?
                } else {
                    String::new()
                };
                shape.parts.push((name, self.shape(depth + 1)?));
            }
            self.eat(')').then_some(())?;
        }
        let fits = match form {
            Form::Option | Form::List => shape.parts.len() == 1,
            Form::Map => shape.parts.len() == 2,
            _ => has_names || form == Form::Tuple || shape.parts.is_empty(),
        };
        fits.then_some(shape)
    }
}

pub(super) fn parse(text: &str) -> Option<Shape> {
    let mut notation = Notation(text);
    notation.shape(0).filter(|_| notation.0.trim().is_empty())
}
