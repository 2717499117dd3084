//! Reads a record.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use super::HEADER;
use super::shape::{self, Form, Shape, name_of};
use crate::save::LineError;
use crate::save::machine::{Description, START, lines};
use crate::save::outline::{Outline, state_on};

#[derive(Default)]
pub(super) struct Record<'a> {
    pub(super) scripts: Vec<Script>,
    /// By key.
    pub(super) functions: BTreeMap<&'a str, Function<'a>>,
}

/// A registered coroutine.
pub(super) struct Script {
    pub(super) name: String,
    pub(super) can_be_spawned: bool,
    pub(super) shape: Shape,
}

#[derive(Default)]
pub(super) struct Function<'a> {
    /// The lines that are no part of its outline, by their first word.
    facts: BTreeMap<&'a str, &'a str>,
    outline: String,
    /// The source text of each yield, by the name of its state.
    sources: BTreeMap<&'a str, &'a str>,
    pub(super) states: Vec<State<'a>>,
    /// The number of its first line in the record, and then of each item of its outline.
    numbers: Vec<usize>,
    /// Tells this version of it from others.
    pub(super) version: String,
}

pub(super) struct State<'a> {
    pub(super) name: &'a str,
    /// In the source.
    pub(super) line: u32,
    pub(super) locals: Vec<(String, Shape)>,
}

/// It need not be whole, so that a damaged one is not passed over.
#[cfg(feature = "std")]
pub(super) fn looks_like_record(text: &str) -> bool {
    let is_header = |line: &str| {
        line.strip_prefix("record ")
            .is_some_and(|it| it.starts_with(char::is_numeric))
    };
    lines(text).any(|(_, line)| is_header(line) || line.starts_with("state Start, line "))
}

pub(super) fn record(text: &str) -> Result<Record<'_>, LineError> {
    let mut lines = lines(text).map(|(number, line)| {
        let (code, comment) = line.split_once(" #").unwrap_or((line, ""));
        (number, code.trim_end(), comment.trim())
    });
    let mut last = match lines.next() {
        Some((number, HEADER, _)) => number,
        Some((number, line, _)) if line.starts_with("record ") => {
            return Err(LineError::new(
                number,
                format_args!("this release reads `{HEADER}`, and not `{line}`"),
            ));
        }
        other => {
            let cause = format!(
                "it is not a record, which begins with `{HEADER}`; `Registry::record` writes one"
            );
            return Err(LineError::new(
                other.map_or(1, |(number, ..)| number),
                cause,
            ));
        }
    };
    let (mut parser, mut is_whole) = (Parser::default(), false);
    for (number, line, comment) in lines {
        if is_whole {
            return Err(LineError::new(
                number,
                "there is more after the record's `end`",
            ));
        }
        (last, is_whole) = (number, line == "end");
        if !is_whole && parser.line(number, line, comment).is_none() {
            return Err(LineError::new(
                number,
                format_args!("a record cannot have `{line}` here"),
            ));
        }
    }
    match is_whole {
        true => parser.finish(),
        false => Err(LineError::new(
            last,
            "the record is cut short: its last line is not `end`",
        )),
    }
}

#[derive(Default)]
struct Parser<'a> {
    record: Record<'a>,
    /// The key of the function that is being read.
    open: Option<&'a str>,
    /// The key of each function that a shape names, with the number of that line.
    named: Vec<(usize, String)>,
}

impl<'a> Parser<'a> {
    /// `None` if it is malformed, or out of place.
    fn line(&mut self, number: usize, line: &'a str, comment: &'a str) -> Option<()> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "unchecked:" if rest.contains('`') => {}
            "script" | "nested" if self.open.is_none() => {
                let (name, shape) = self.named_shape(number, rest)?;
                self.record.scripts.push(Script {
                    name,
                    can_be_spawned: word == "script",
                    shape,
                });
            }
            "function" if !rest.is_empty() && !self.record.functions.contains_key(rest) => {
                self.record
                    .functions
                    .entry(rest)
                    .or_default()
                    .numbers
                    .push(number);
                self.open = Some(rest);
            }
            "path" | "waits" | "constants" | "instructions" | "nests" => {
                self.function()?
                    .facts
                    .insert(word, rest)
                    .is_none()
                    .then_some(())?;
            }
            "|" => {
                let function = self.function()?;
                function.outline.extend([rest, "\n"]);
                function
                    .numbers
                    .extend((!rest.starts_with('!')).then_some(number));
                function.sources.extend(
                    state_on(rest)
                        .filter(|_| !comment.is_empty())
                        .map(|(_, name)| (name, comment)),
                );
            }
            "state" => {
                let (name, line) = rest.split_once(", line ")?;
                let (line, locals) = (line.parse().ok()?, Vec::new());
                self.function()?.states.push(State { name, line, locals });
            }
            _ => {
                let local = self.named_shape(number, line)?;
                let locals = &mut self.function()?.states.last_mut()?.locals;
                locals
                    .iter()
                    .all(|(name, _)| *name != local.0)
                    .then(|| locals.push(local))?;
            }
        }
        Some(())
    }

    fn function(&mut self) -> Option<&mut Function<'a>> {
        self.record.functions.get_mut(self.open?)
    }

    fn named_shape(&mut self, number: usize, text: &str) -> Option<(String, Shape)> {
        let (name, shape) = text
            .split_once(':')
            .filter(|(name, _)| !name.contains(' '))?;
        let shape = shape::parse(shape)?;
        shape.any(&mut |it| {
            self.named
                .extend((it.form == Form::Machine).then(|| (number, it.name.clone())));
            false
        });
        Some((name_of(name)?, shape))
    }

    fn finish(mut self) -> Result<Record<'a>, LineError> {
        if let Some((number, key)) = self
            .named
            .iter()
            .find(|(_, key)| !self.record.functions.contains_key(&**key))
        {
            return Err(LineError::new(
                *number,
                format_args!("the record has no function `{key}`"),
            ));
        }
        for (key, function) in &mut self.record.functions {
            function.version = function.validate(key)?;
        }
        Ok(self.record)
    }
}

impl Function<'_> {
    pub(super) fn described<'s>(&'s self, key: &'s str) -> Description<'s> {
        let fact = |word| self.facts.get(word).copied().unwrap_or("").into();
        Description {
            key: key.into(),
            outline: &self.outline,
            waits: fact("waits"),
            path: fact("path"),
            constants: fact("constants"),
            instructions: fact("instructions"),
            nests: fact("nests"),
            sources: self
                .sources
                .iter()
                .map(|(name, source)| (*name, *source))
                .collect(),
        }
    }

    /// Gives its version.
    fn validate(&self, key: &str) -> Result<String, LineError> {
        let described = self.described(key);
        let refuse = |nth: usize, cause: &dyn Display| {
            LineError::new(
                self.numbers[nth],
                format_args!("in the function `{key}`, {cause}"),
            )
        };
        let outline = Outline::parse(described.written(false, ""))
            .map_err(|item| refuse(item.map_or(0, |item| item + 1), &"the outline is malformed"))?;
        let listed: BTreeSet<_> = self.states.iter().map(|state| state.name).collect();
        let outlined: BTreeSet<_> = self
            .outline
            .lines()
            .filter_map(|line| Some(state_on(line)?.1))
            .chain([START])
            .collect();
        match listed.symmetric_difference(&outlined).next() {
            Some(name) => Err(refuse(
                0,
                &format_args!("the state `{name}` is not both outlined and listed"),
            )),
            None if listed.len() != described.waits.len() + 1 => {
                Err(refuse(0, &"the states and the waits differ in number"))
            }
            None => Ok(outline.version()),
        }
    }
}
