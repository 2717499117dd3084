//! Why a scheduler cannot be saved, or a save cannot be loaded.

use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use super::value::{ValueError, clipped};

/// Why [`Scheduler::save`](crate::Scheduler::save) failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveError {
    /// The kind of cause.
    pub kind: SaveErrorKind,
    /// The coroutine at fault, if it is one.
    pub coroutine: Option<String>,
    cause: String,
}

/// The kinds of [`SaveError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveErrorKind {
    /// A coroutine is neither in the registry nor transient.
    Unregistered,
    /// Something cannot be written, or could not be loaded again.
    Unsavable,
}

impl SaveError {
    pub(super) fn unregistered(coroutine: &str, is_boxed: bool) -> Self {
        let cause = if is_boxed {
            "it is boxed, and what is in the box is not in the registry; add its function with \
             `Registry::with`, and box it with `.boxed()` or `.boxed_clone()`"
        } else {
            "it is not in the registry; add it with `Registry::with`, or spawn it with \
             `SpawnOptions::new().transient()` to leave it out. `Registry::all` has those with \
             `#[co::coroutine(save)]` that take this world and are not generic"
        };
        Self {
            kind: SaveErrorKind::Unregistered,
            coroutine: Some(coroutine.into()),
            cause: cause.into(),
        }
    }

    /// The loader would refuse it for this reason.
    pub(super) fn unloadable(refusal: LoadError) -> Self {
        Self::unsavable(refusal.coroutine.as_deref(), refusal.cause)
    }

    pub(super) fn unsavable(coroutine: Option<&str>, cause: impl Display) -> Self {
        Self {
            kind: SaveErrorKind::Unsavable,
            coroutine: coroutine.map(String::from),
            cause: cause.to_string(),
        }
    }
}

impl Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.coroutine {
            Some(name) => write!(f, "cannot save coroutine `{name}`: {}", self.cause),
            None => write!(f, "cannot save the scheduler: {}", self.cause),
        }
    }
}

impl core::error::Error for SaveError {}

/// Why [`Scheduler::load`](crate::Scheduler::load) failed, or why a coroutine was skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadError {
    /// The kind of cause.
    pub kind: LoadErrorKind,
    /// The saved name of the coroutine at fault, if it is one.
    pub coroutine: Option<String>,
    cause: String,
    /// The source text of the state at fault, if it is one.
    pub(super) state: Option<String>,
}

/// The kinds of [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// The input is not a save, is cut short, or contradicts itself.
    Damaged,
    /// A later release wrote it, in a format that this one does not know.
    NewerVersion,
    /// A saved coroutine is not in the registry.
    Unregistered,
    /// A saved coroutine no longer fits its function.
    Stale,
}

impl LoadError {
    pub(super) fn new(kind: LoadErrorKind, cause: impl Display) -> Self {
        Self {
            kind,
            coroutine: None,
            cause: clipped(&cause),
            state: None,
        }
    }

    pub(super) fn damaged(cause: impl Display) -> Self {
        Self::new(LoadErrorKind::Damaged, cause)
    }

    /// Why a saved machine cannot be read.
    pub(super) fn of_machine(error: &ValueError) -> Self {
        Self {
            kind: match error.is_damage() {
                true => LoadErrorKind::Damaged,
                false => LoadErrorKind::Stale,
            },
            coroutine: None,
            cause: error.to_string(),
            state: error.refusal().map(|it| it.state.clone()),
        }
    }

    /// Ends the message with the call that gets past a coroutine which no longer fits.
    pub(super) fn add_way_out(&mut self, is_running: bool) {
        self.cause += match is_running {
            true => {
                ". `Registry::check` finds this before a patch ships, and `Registry::on_stale` can start another coroutine in its place"
            }
            false => ". It has been cancelled, and `OnStale::Skip` does without its clean-up",
        };
    }

    pub(super) fn of(mut self, coroutine: &str) -> Self {
        self.coroutine = Some(clipped(&coroutine));
        self
    }
}

impl Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.coroutine {
            Some(name) => write!(f, "cannot load coroutine `{name}`: ")?,
            None => f.write_str("cannot load the save: ")?,
        }
        if self.kind == LoadErrorKind::Damaged {
            f.write_str("the save is damaged: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl core::error::Error for LoadError {}
