//! What the compiler says of a function, and what a save or a record says of one.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;

use super::constants::Digest;
use crate::save::outline::{self, Written};

/// What a yield waits for.
#[derive(Clone, Copy)]
pub struct Kind {
    pub(crate) letter: u8,
    /// Whether the scheduler's wait must be of this kind. A `Wait` in a variable may be of any.
    pub(crate) is_certain: bool,
    /// The name of its type, if it is an instruction or is stored under `name =`.
    pub(crate) type_name: Option<fn() -> &'static str>,
}

/// What a save needs to know of a compiled function.
pub struct Function {
    /// Its bare name.
    pub name: &'static str,
    /// The name of a type inside it, which tells it from its namesakes.
    pub inner_type: fn() -> &'static str,
    /// The name of each state in a save, the end included, and after those the aliases.
    pub states: &'static [&'static str],
    /// The state that each alias stands for. A named state also answers to its position.
    pub aliases: &'static [usize],
    /// For each yield.
    pub waits: &'static [Kind],
    /// Its statements, branches, loops and yields, as hashes.
    pub outline: &'static str,
    /// The source of each line of that.
    pub texts: &'static str,
    /// What `#[save(was = ..)]` says of the local with each number. Number 0 is the function.
    pub was: &'static [(usize, &'static str)],
}

/// Works out the constants that an outline refers to. Only the function itself can name them all.
pub type Constants = Option<fn() -> Vec<Digest>>;

/// A function, in one instance if it is generic.
#[derive(Clone, Copy)]
pub struct Compiled {
    pub(crate) function: &'static Function,
    pub(crate) constants: Constants,
    /// That of its state, which has the types of all that it holds.
    pub(crate) id: fn() -> TypeId,
}

/// A function as a save has it.
#[derive(Clone, Default, PartialEq, PartialOrd)]
pub(in crate::save) struct Description<'a> {
    /// Its bare name, with `#2` and so on for others of that name.
    pub(in crate::save) key: Cow<'a, str>,
    pub(in crate::save) outline: &'a str,
    pub(in crate::save) waits: Cow<'a, str>,
    /// The rest is from format 3 on.
    pub(in crate::save) path: Cow<'a, str>,
    pub(in crate::save) constants: Cow<'a, str>,
    pub(in crate::save) instructions: Cow<'a, str>,
    pub(in crate::save) nests: Cow<'a, str>,
    /// The name and the source text of each state that is in use, by name.
    pub(in crate::save) sources: Vec<(&'a str, &'a str)>,
}

/// The name of the function that has this key.
pub(in crate::save) fn bare_name(key: &str) -> &str {
    key.split('#').next().unwrap_or(key)
}

impl<'a> Description<'a> {
    pub(in crate::save) fn written<'s>(&'s self, is_flat: bool, texts: &'s str) -> Written<'s> {
        Written {
            path: &self.path,
            nests: &self.nests,
            outline: self.outline,
            is_flat,
            waits: &self.waits,
            constants: &self.constants,
            instructions: &self.instructions,
            texts,
        }
    }

    /// Whether a state of one can go on as it is in the other.
    pub(in crate::save) fn is_like(&self, other: &Description<'_>) -> bool {
        (
            self.outline,
            &self.waits,
            &self.constants,
            &self.instructions,
        ) == (
            other.outline,
            &other.waits,
            &other.constants,
            &other.instructions,
        )
    }

    /// Whether it is also in the same place, and nests the same functions.
    pub(in crate::save) fn is_same(&self, other: &Description<'_>) -> bool {
        self.is_like(other) && (&self.path, &self.nests) == (&other.path, &other.nests)
    }

    /// The same under another `key`, without its sources.
    pub(super) fn borrowed<'s>(&'s self, key: &'s str) -> Description<'s> {
        Description {
            key: key.into(),
            outline: self.outline,
            waits: (&*self.waits).into(),
            path: (&*self.path).into(),
            constants: (&*self.constants).into(),
            instructions: (&*self.instructions).into(),
            nests: (&*self.nests).into(),
            sources: Vec::new(),
        }
    }

    pub(in crate::save) fn source(&self, state: &str) -> Option<&'a str> {
        let found = self.sources.binary_search_by_key(&state, |&(name, _)| name);
        found.ok().map(|nth| self.sources[nth].1)
    }
}

impl Compiled {
    #[inline]
    pub(in crate::save) fn addresses(self) -> [usize; 2] {
        let constants = self.constants.map_or(0, |it| it as usize);
        [self.id as usize, constants]
    }

    pub(super) fn digests(self) -> String {
        let digests = self.constants.map_or(Vec::new(), |it| it());
        digests
            .iter()
            .map(Digest::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Without its sources, and without what it nests.
    pub(super) fn describe(self) -> Description<'static> {
        let function = self.function;
        let named = (function.waits.iter().zip(1..)).filter_map(|(kind, index)| {
            Some(format!("{index}={}", without_modules(kind.type_name?())))
        });
        Description {
            key: function.name.into(),
            outline: function.outline,
            waits: function
                .waits
                .iter()
                .map(|it| char::from(it.letter))
                .collect(),
            path: function.path().into(),
            constants: self.digests().into(),
            instructions: named.collect::<Vec<_>>().join(" ").into(),
            ..Description::default()
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// `Give<Gold>` for `game::Give<game::items::Gold>`, since a type may move to another module.
fn without_modules(name: &str) -> String {
    let mut pieces = name.split("::").peekable();
    let mut bare = String::new();
    while let Some(piece) = pieces.next() {
        let piece = if pieces.peek().is_some() {
            piece.trim_end_matches(is_in_word)
        } else {
            piece
        };
        bare.extend(piece.split_whitespace());
    }
    bare
}

impl Function {
    pub(crate) const UNSAVED: Self = Self {
        name: "",
        inner_type: || "",
        states: &[],
        aliases: &[],
        waits: &[],
        outline: "",
        texts: "",
        was: &[],
    };

    /// Its modules and its `impl`, if any, and then its name. The crate is left out.
    pub(in crate::save) fn path(&self) -> String {
        let name = (self.inner_type)();
        // The type is inside the function's state enum, whose name starts so.
        let outside = name.split("::__").next().unwrap_or(name);
        let (own, rest) = outside.split_once(" as ").unwrap_or((outside, ""));
        let own = own
            .split(['<', '>'])
            .find(|it| !it.is_empty())
            .unwrap_or(own);
        let rest = rest.rsplit_once('>').map_or("", |(_, rest)| rest);
        let segments = own.split("::").skip(1).chain(rest.split("::"));
        let mut path: Vec<_> = segments
            .filter(|it| !it.is_empty() && it.chars().all(is_in_word))
            .collect();
        path.pop_if(|last| *last == self.name);
        path.push(self.name);
        path.join("::")
    }

    /// The index of the state that has this name or alias.
    #[inline]
    pub(crate) fn state(&self, name: &str) -> Option<usize> {
        let index = self.states.iter().position(|known| *known == name)?;
        match index.checked_sub(self.end() + 1) {
            Some(alias) => Some(self.aliases[alias]),
            None => Some(index),
        }
    }

    /// The index of the finished state.
    pub(in crate::save) fn end(&self) -> usize {
        self.waits.len() + 1
    }

    /// The index, the name and the source text of each yield.
    pub(super) fn sources(&self) -> Vec<(usize, &'static str, &'static str)> {
        let lines = self.outline.lines().filter(|line| !line.starts_with('!'));
        let source =
            |(line, text)| outline::state_on(line).map(|(index, name)| (index, name, text));
        lines.zip(self.texts.lines()).filter_map(source).collect()
    }

    pub(super) fn former_names(&self, number: usize) -> impl Iterator<Item = &'static str> {
        let named = self.was.iter().filter(move |(of, _)| *of == number);
        named.map(|&(_, name)| name)
    }

    pub(super) fn has_note(&self, note: &str) -> bool {
        outline::notes(self.outline).any(|it| it == note)
    }
}
