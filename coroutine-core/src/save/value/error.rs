//! Why a value cannot be written or read.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt::{self, Display, Write};

use super::MAX_DEPTH;

/// Messages quote the input, which may be of any length.
const MAX_MESSAGE: usize = 600;

const NESTED: &str = "in nested `";
const IN_STATE: &str = "` in state `";

/// Boxed, since every frame of a deep read holds several.
#[derive(Debug)]
pub(in crate::save) struct ValueError(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    located: Located,
}

/// How much of the way to the fault a message names. Only the innermost of each kind is named, so
/// that a message stays short at any depth.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Located {
    Nowhere,
    Field,
    Local,
    Coroutine,
}

impl ValueError {
    pub(in crate::save) fn new(message: impl Display) -> Self {
        let mut text = Clipped(String::new());
        if write!(text, "{message}").is_err() {
            text.0.push_str("...");
        }
        Self(Box::new(Details {
            message: text.0,
            located: Located::Nowhere,
        }))
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!(
            "it is nested too deep: the limit is {MAX_DEPTH} levels, and a nested coroutine takes two"
        ))
    }

    pub(super) fn in_field(self, field: &str) -> Self {
        self.locate(Located::Field, format_args!("field `{field}`"))
    }

    pub(super) fn in_local(self, state: &str, local: &str) -> Self {
        self.locate(Located::Local, format_args!("`{local}{IN_STATE}{state}`"))
    }

    pub(super) fn in_nested(self, name: &str) -> Self {
        self.locate(Located::Coroutine, format_args!("{NESTED}{name}`"))
    }

    fn locate(self, kind: Located, place: fmt::Arguments<'_>) -> Self {
        if self.0.located >= kind {
            return self;
        }
        let mut error = Self::new(format_args!("{place}: {self}"));
        error.0.located = kind;
        error
    }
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
        f.write_str(&self.0.message)
    }
}

impl core::error::Error for ValueError {}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for ValueError {
    /// An error comes out of a boxed machine as text, and must not be given its place again.
    fn custom<T: Display>(message: T) -> Self {
        let mut error = Self::new(message);
        if error.0.message.starts_with(NESTED) {
            error.0.located = Located::Coroutine;
        } else if error.0.message.contains(IN_STATE) {
            error.0.located = Located::Local;
        }
        error
    }
}
