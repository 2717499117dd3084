//! Why a value cannot be written or read.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use super::{MAX_DEPTH, Want};

/// Messages quote the input, which may be of any length.
const MAX_MESSAGE: usize = 700;

/// The advice for a local that a save lacks.
pub(in crate::save) const ADD_A_HINT: &str = "on its `let` or parameter, write `#[save(default)]`, \
    `#[save(default = ..)]` or `#[save(was = \"..\")]`";

/// The outcome of reading or writing a value.
pub type Read<T> = Result<T, ValueError>;

/// Which state of a function cannot go on.
#[derive(Clone, Debug)]
pub(in crate::save) struct Refusal {
    /// Its source text, or else its name.
    pub(in crate::save) state: String,
    /// The ids of the causes.
    pub(in crate::save) causes: Vec<String>,
    /// Whether a move says that it is to be stale.
    pub(in crate::save) is_decided: bool,
}

/// Boxed, since every frame of a deep read holds several.
#[derive(Clone, Debug)]
pub struct ValueError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    /// The change to a script that would let it load, if one is known.
    advice: Option<String>,
    located: Located,
    is_damage: bool,
    /// The save holds another function than the code runs.
    is_other_function: bool,
    /// The local that it is about.
    local: Option<String>,
    refusal: Option<Refusal>,
    /// Set if the value was a [hole](super::Raw::HOLE).
    want: Option<Want>,
}

/// How much of the way to the fault a message names. Only the innermost of each kind is named, so
/// that a message stays short at any depth.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Located {
    Nowhere,
    Field,
    Clone,
    Local,
    Function,
}

impl ValueError {
    #[cold]
    pub(in crate::save) fn new(message: impl Display) -> Self {
        Self(Box::new(Details {
            message: clipped(&message),
            advice: None,
            located: Located::Nowhere,
            is_damage: false,
            is_other_function: false,
            local: None,
            refusal: None,
            want: None,
        }))
    }

    /// Something that no version of the code could have saved.
    #[cold]
    pub(in crate::save) fn damage(message: impl Display) -> Self {
        let mut error = Self::new(message);
        error.0.is_damage = true;
        error
    }

    #[cold]
    pub(in crate::save) fn other_function(message: impl Display) -> Self {
        let mut error = Self::new(message);
        error.0.is_other_function = true;
        error
    }

    pub(in crate::save) fn is_other_function(&self) -> bool {
        self.0.is_other_function
    }

    pub(in crate::save) fn wanting(mut self, want: Want) -> Self {
        self.0.want = Some(want);
        self
    }

    pub(in crate::save) fn want(&self) -> Option<Want> {
        self.0.want
    }

    pub(in crate::save) fn refusing(mut self, refusal: Refusal) -> Self {
        self.0.refusal = Some(refusal);
        self
    }

    pub(in crate::save) fn refusal(&self) -> Option<&Refusal> {
        self.0.refusal.as_ref()
    }

    /// Without any advice.
    pub(in crate::save) fn cause(&self) -> &str {
        &self.0.message
    }

    pub(in crate::save) fn local(&self) -> Option<&str> {
        self.0.local.as_deref()
    }

    /// Whether it has come out of a machine.
    pub(in crate::save) fn has_function(&self) -> bool {
        self.0.located == Located::Function
    }

    /// Says what would mend it, unless that has been said, or it lies in another function.
    #[cold]
    pub(in crate::save) fn advise(mut self, advice: impl Display) -> Self {
        if self.0.located < Located::Function && !self.is_damage() {
            self.0.advice.get_or_insert_with(|| clipped(&advice));
        }
        self
    }

    pub(in crate::save) fn is_damage(&self) -> bool {
        self.0.is_damage || self.0.message.contains(crate::waits::IMPOSSIBLE)
    }

    #[cold]
    pub(in crate::save) fn too_deep() -> Self {
        Self::new(format_args!(
            "it is nested too deep: the limit is {MAX_DEPTH} levels, and a nested coroutine takes two"
        ))
    }

    #[cold]
    pub(crate) fn missing() -> Self {
        Self::new("the save lacks it").advise(ADD_A_HINT)
    }

    #[cold]
    pub(super) fn in_field(self, field: &str) -> Self {
        self.locate(Located::Field, format_args!("field `{field}`"))
    }

    #[cold]
    pub(in crate::save) fn in_clone(self, local: &str) -> Self {
        self.locate(
            Located::Clone,
            format_args!("`{local}` in its `until!` or `tween!`"),
        )
    }

    #[cold]
    pub(in crate::save) fn in_local(mut self, local: &str) -> Self {
        self.0.local = Some(local.into());
        match self
            .0
            .message
            .starts_with(&alloc::format!("it now holds `{local}`"))
        {
            true => self,
            false => self.locate(Located::Local, format_args!("`{local}`")),
        }
    }

    /// `state` is its source text, or else its name.
    #[cold]
    pub(in crate::save) fn in_function(self, name: &str, is_nested: bool, state: &str) -> Self {
        let nested = if is_nested { "nested " } else { "" };
        self.locate(
            Located::Function,
            format_args!("in {nested}`{name}`, at `{state}`"),
        )
    }

    /// Says where it is, whatever has been said.
    #[cold]
    pub(in crate::save) fn within(mut self, place: impl Display) -> Self {
        self.0.message = clipped(&format_args!("{place}: {}", self.0.message));
        self
    }

    fn locate(mut self, kind: Located, place: fmt::Arguments<'_>) -> Self {
        if self.0.located < kind {
            self.0.message = clipped(&format_args!("{place}: {}", self.0.message));
            self.0.located = kind;
        }
        self
    }
}

pub(in crate::save) fn clipped(message: &dyn Display) -> String {
    let mut text = Clipped(String::new());
    if write!(text, "{message}").is_err() {
        text.0.push_str("...");
    }
    text.0
}

struct Clipped(String);

impl Write for Clipped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if self.0.len() >= MAX_MESSAGE {
                return Err(fmt::Error);
            }
            self.0.push(character);
        }
        Ok(())
    }
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        (self.0.advice.iter()).try_for_each(|advice| write!(f, "; {advice}"))
    }
}

impl core::error::Error for ValueError {}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}
