//! A state of an earlier release that a patch strands.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use crate::save::Move;
use crate::save::machine::{Decision, Destinations};

/// A state of an earlier release that would not load, as [`Registry::check`](crate::Registry::check)
/// finds it.
///
/// `Display` gives the function, the state's text and line, the causes, and the ways to mend it.
#[derive(Clone)]
pub struct Conflict {
    pub(super) function: String,
    pub(super) state: String,
    /// In the source of that release. There is none for a coroutine that is written by hand.
    pub(super) line: Option<u32>,
    pub(super) message: String,
    /// What a move calls it, and its causes.
    pub(super) subject: String,
    pub(super) causes: Vec<String>,
    /// `None` if its function is gone.
    pub(super) destinations: Option<Destinations>,
    /// Each move that has been tried and that loads, after what it does.
    pub(super) advice: Vec<(String, Decision)>,
    /// Why each landing will not do, if none will.
    pub(super) obstacles: Vec<String>,
}

impl Conflict {
    /// The name that its function had.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The source text of its yield, such as `yield_!(say("Halt!"))`, or `Start`.
    pub fn state(&self) -> &str {
        &self.state
    }

    /// The line for [`Registry::with_moves`](crate::Registry::with_moves) that makes this decision.
    ///
    /// It holds through later patches, until one adds a new cause. If the state cannot go on as it
    /// says, the next check reports that.
    pub fn decide(&self, decision: Move<'_>) -> String {
        self.decision(decision).to_string()
    }

    pub(super) fn decision(&self, action: Move<'_>) -> Decision {
        let causes = match (action, &self.destinations) {
            (Move::To(name), Some(destinations)) => {
                let causes = destinations.causes(name.trim_start_matches('\''));
                causes.into_iter().flatten().map(|cause| cause.id).collect()
            }
            _ => self.causes.clone(),
        };
        Decision::new(&self.subject, action, &causes, &self.state)
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line} of the recorded source: ")?;
        }
        write!(
            f,
            "{}.\n  Undo the change, or add one of these lines to the moves.",
            self.message
        )?;
        for (effect, decision) in &self.advice {
            write!(f, "\n  {effect}:\n    {decision}")?;
        }
        for obstacle in &self.obstacles {
            write!(f, "\n  {obstacle}.")?;
        }
        if self.destinations.is_some() {
            f.write_str(
                "\n  To go on anywhere else, write `landing!('name)` there and check again.",
            )?;
        }
        Ok(())
    }
}

impl fmt::Debug for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Conflict").field(&self.message).finish()
    }
}

impl PartialEq for Conflict {
    fn eq(&self, other: &Self) -> bool {
        (&self.subject, &self.message) == (&other.subject, &other.message)
    }
}

impl Eq for Conflict {}
