//! Why a value cannot be written or read.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt::{self, Display, Write};

use super::MAX_DEPTH;

/// Messages quote the input, which may be of any length.
const MAX_MESSAGE: usize = 600;

/// Boxed, since every frame of a deep read holds several.
#[derive(Debug)]
pub(in crate::save) struct ValueError(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    names_a_local: bool,
    names_a_coroutine: bool,
}

impl ValueError {
    pub(in crate::save) fn new(message: impl Display) -> Self {
        let mut text = Clipped(String::new());
        if write!(text, "{message}").is_err() {
            text.0.push_str("...");
        }
        Self(Box::new(Details {
            message: text.0,
            names_a_local: false,
            names_a_coroutine: false,
        }))
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!(
            "it is nested too deep: the limit is {MAX_DEPTH} levels, and a nested coroutine takes two"
        ))
    }

    /// Names the local at fault, unless one further in is named already.
    pub(super) fn in_local(mut self, state: &str, local: &str) -> Self {
        if !self.0.names_a_coroutine && !core::mem::replace(&mut self.0.names_a_local, true) {
            self.0.message = alloc::format!("`{local}` in state `{state}`: {self}");
        }
        self
    }

    /// Names the nested coroutine at fault, unless one further in is named already.
    pub(super) fn in_nested(mut self, name: &str) -> Self {
        if !core::mem::replace(&mut self.0.names_a_coroutine, true) {
            self.0.message = alloc::format!("in nested `{name}`: {self}");
        }
        self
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
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}
