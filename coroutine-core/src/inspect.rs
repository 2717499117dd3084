//! What a coroutine tells the inspector.

use alloc::{format, string::String, vec::Vec};
use core::fmt::Debug;

/// Collects the stack of one coroutine, outermost first.
#[derive(Debug, Default)]
pub struct Inspector {
    lines: Vec<String>,
}

impl Inspector {
    /// Starts the frame of the coroutine `name`.
    pub fn frame(&mut self, name: &'static str) {
        self.lines.push(name.into());
    }

    /// Says where the latest frame stands.
    pub fn state(&mut self, name: &'static str, file: &'static str, line: u32) {
        self.lines.push(format!("{name} {file}:{line}"));
    }

    /// Adds a local to the latest frame.
    pub fn local(&mut self, name: &'static str, value: &dyn Debug) {
        self.lines.push(format!("{name} = {value:?}"));
    }
}
