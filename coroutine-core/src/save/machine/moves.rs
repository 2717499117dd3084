//! An author's decisions about states that a patch strands, and the lines of text that hold them.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::save::value::clipped;

/// What becomes of a saved state that has a [`Conflict`](crate::Conflict) with a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Move<'a> {
    /// It goes on at the place that was found.
    Accept,
    /// It goes on at the [`landing!`](crate::landing) or the yield of this name. A yield keeps the
    /// saved wait, so that must fit it.
    To(&'a str),
    /// It is left to [`Registry::on_stale`](crate::Registry::on_stale).
    Stale,
}

/// A line of a record, or of a file of moves, that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineError {
    /// Its number, from 1.
    pub line: usize,
    cause: String,
}

impl LineError {
    pub(in crate::save) fn new(line: usize, cause: impl Display) -> Self {
        let cause = clipped(&cause);
        Self { line, cause }
    }
}

impl Display for LineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl core::error::Error for LineError {}

/// The lines of a file that say something, trimmed and with their numbers.
pub(in crate::save) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let lines = lines.flat_map(|line| line.split('\r')).map(str::trim);
    (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// One line of a file of moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::save) struct Decision {
    /// The old function's name and version, and the state's name, as they are written.
    pub(in crate::save) subject: String,
    /// Where it goes, if that is not the place that was found.
    target: Option<String>,
    is_stale: bool,
    /// The ids of the causes that the author has seen.
    causes: Vec<String>,
    /// The state's source text.
    pub(super) text: String,
}

const USAGE: &str = "a move is `function@version state`, then `accept`, `stale` or `to name`, then \
    `despite` and its causes; `Conflict::decide` writes one";

impl Decision {
    pub(in crate::save) fn subject(function: &str, version: &str, state: &str) -> String {
        let function = function.replace(|it: char| it.is_whitespace() || "#@".contains(it), "_");
        alloc::format!("{function}@{version} {state}")
    }

    pub(in crate::save) fn new(
        subject: &str,
        action: Move<'_>,
        causes: &[String],
        text: &str,
    ) -> Self {
        Self {
            subject: subject.into(),
            target: match action {
                Move::To(name) => Some(name.trim_start_matches('\'').into()),
                _ => None,
            },
            is_stale: action == Move::Stale,
            causes: causes.to_vec(),
            text: text.into(),
        }
    }

    pub(super) fn action(&self) -> Move<'_> {
        match &self.target {
            Some(name) => Move::To(name),
            None if self.is_stale => Move::Stale,
            None => Move::Accept,
        }
    }

    pub(super) fn knows(&self, cause: &str) -> bool {
        self.causes.iter().any(|known| known == cause)
    }

    fn parse(line: &str) -> Result<Self, String> {
        let (code, text) = line.split_once('#').unwrap_or((line, ""));
        let words: Vec<_> = code.split_whitespace().collect();
        let [function, state, rest @ ..] = &words[..] else {
            return Err(USAGE.into());
        };
        let is_hash = |text: &str| text.len() == 8 && text.bytes().all(|it| it.is_ascii_hexdigit());
        let Some((function, version)) = function
            .split_once('@')
            .filter(|it| !it.0.is_empty() && is_hash(it.1))
        else {
            return Err(alloc::format!(
                "`{function}` is not a function and its version; {USAGE}"
            ));
        };
        let (action, rest) = match rest {
            ["accept", rest @ ..] => (Move::Accept, rest),
            ["stale", rest @ ..] => (Move::Stale, rest),
            ["to", name, rest @ ..] if *name != "despite" => (Move::To(name), rest),
            _ => return Err(alloc::format!("`{}` is no move; {USAGE}", rest.join(" "))),
        };
        let causes: Vec<_> = match rest {
            [] => Vec::new(),
            ["despite", causes @ ..] if !causes.is_empty() => {
                causes.iter().map(ToString::to_string).collect()
            }
            _ => {
                return Err(alloc::format!(
                    "`{}` is no list of causes; {USAGE}",
                    rest.join(" ")
                ));
            }
        };
        Ok(Self::new(
            &Self::subject(function, version, state),
            action,
            &causes,
            text.trim(),
        ))
    }
}

impl Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.subject)?;
        match self.action() {
            Move::Accept => f.write_str(" accept"),
            Move::To(name) => write!(f, " to {name}"),
            Move::Stale => f.write_str(" stale"),
        }?;
        if !self.causes.is_empty() {
            write!(f, " despite {}", self.causes.join(" "))?;
        }
        write!(f, "  # {}", self.text)
    }
}

/// The decisions of a registry, by their subject, in the order that they were written.
#[derive(Clone, Default)]
pub(in crate::save) struct Moves(BTreeMap<String, Vec<Decision>>);

impl Moves {
    pub(in crate::save) const NONE: &'static Self = &Self::new();

    pub(in crate::save) const fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub(in crate::save) fn add(&mut self, text: &str) -> Result<(), LineError> {
        for (number, line) in lines(text) {
            let decision = Decision::parse(line).map_err(|cause| LineError::new(number, cause))?;
            self.0
                .entry(decision.subject.clone())
                .or_default()
                .push(decision);
        }
        Ok(())
    }

    pub(super) fn about(&self, subject: &str) -> &[Decision] {
        self.0.get(subject).map_or(&[], Vec::as_slice)
    }

    /// Whether the latest decision about `subject` leaves it stale, knowing of `cause`.
    pub(in crate::save) fn leaves_stale(&self, subject: &str, cause: &str) -> bool {
        (self.about(subject).last()).is_some_and(|it| it.is_stale && it.knows(cause))
    }
}
