//! How a machine describes itself.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::fmt::{self, Debug, Display};

use crate::base::id::Owner;

/// One coroutine in the stack of a [`TaskInfo`](crate::TaskInfo).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// The coroutine's name.
    pub name: &'static str,
    /// How many coroutines it is nested in. The parts of a combinator have the same depth.
    pub depth: usize,
    /// The name of the state that it stands at. One written by hand may not say.
    pub state: Option<&'static str>,
    /// The source file of that state.
    pub file: Option<&'static str>,
    /// Its line there.
    pub line: Option<u32>,
    /// The yield that it stands at, as it was written.
    pub source: Option<&'static str>,
    /// The names and values of what it holds, if it derives `Debug`.
    pub locals: Vec<(&'static str, String)>,
}

/// Collects the stack of one coroutine, outermost first, for [`Coroutine::inspect`].
///
/// [`Coroutine::inspect`]: crate::Coroutine::inspect
#[derive(Debug, Default)]
pub struct Inspector {
    frames: Vec<StackFrame>,
    depth: usize,
    /// The yield of the frame that is being described.
    source: Option<&'static str>,
    /// The yield of each part of a combinator that waits, in argument order.
    part_sources: Vec<Option<&'static str>>,
    pub(crate) awaited: Vec<Owner>,
    /// What a plugin is gathering from the waits. Nothing is described then.
    pub(crate) gathered: Option<Box<dyn Any + Send + Sync>>,
}

impl Inspector {
    /// Starts the frame of the coroutine `name`, nested in the one before.
    pub fn frame(&mut self, name: &'static str) {
        if self.is_gathering() {
            return;
        }
        self.frames.push(StackFrame {
            name,
            depth: self.depth,
            state: None,
            file: None,
            line: None,
            source: None,
            locals: Vec::new(),
        });
        (self.depth, self.source) = (self.depth + 1, None);
    }

    /// Says where the latest frame stands.
    pub fn state(&mut self, name: &'static str, file: &'static str, line: u32) {
        if let Some(frame) = self.frames.last_mut() {
            (frame.state, frame.file, frame.line) = (Some(name), Some(file), Some(line));
        }
    }

    /// Gives the text of the yield that the latest frame stands at.
    pub fn source(&mut self, text: &'static str) {
        if let Some(frame) = self.frames.last_mut().filter(|_| !text.is_empty()) {
            (frame.source, self.source) = (Some(text), Some(text));
        }
    }

    /// Adds a local to the frame that is being described.
    pub fn local(&mut self, name: &'static str, value: &dyn Debug) {
        // After a part that is a coroutine, the next part speaks of their parent again.
        let mut frames = self.frames.iter_mut();
        if let Some(frame) = frames.rfind(|frame| frame.depth + 1 == self.depth) {
            frame.locals.push((name, format!("{value:?}")));
        }
    }

    /// Describes one of several children that run side by side.
    pub fn branch(&mut self, describe: impl FnOnce(&mut Self)) {
        let (depth, source, parts) = (self.depth, self.source, self.part_sources.len());
        describe(self);
        if self.part_sources.len() == parts && !self.is_gathering() {
            self.part_sources.push(self.source);
        }
        (self.depth, self.source) = (depth, source);
    }

    /// Says that a wait depends on `owner`, such as an entity whose event it listens for.
    pub fn awaits(&mut self, owner: Owner) {
        if !self.is_gathering() {
            self.awaited.push(owner);
        }
    }

    /// What a plugin is [gathering](crate::engine::gather) from the waits, if it is a `T`.
    pub fn gathering<T: Any>(&mut self) -> Option<&mut T> {
        self.gathered.as_mut()?.downcast_mut()
    }

    pub(crate) fn is_gathering(&self) -> bool {
        self.gathered.is_some()
    }

    /// The frames so far, for looking into a machine that is driven by hand.
    pub fn frames(&self) -> &[StackFrame] {
        &self.frames
    }

    /// The frames, and the yield behind each of the coroutine's waits, in argument order.
    pub(crate) fn finish(mut self) -> (Vec<StackFrame>, Vec<Option<&'static str>>) {
        if self.part_sources.is_empty() {
            self.part_sources.push(self.source);
        }
        (self.frames, self.part_sources)
    }
}

impl Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if let (Some(state), Some(file), Some(line)) = (self.state, self.file, self.line) {
            write!(f, " in {state} ({file}:{line})")?;
        }
        for (nth, (name, value)) in self.locals.iter().enumerate() {
            let separator = if nth == 0 { " { " } else { ", " };
            write!(f, "{separator}{name}: {}", value.replace(['\n', '\r'], " "))?;
        }
        f.write_str(if self.locals.is_empty() { "" } else { " }" })
    }
}
