//! A function's statements, branches, loops and yields, nested as in the source and mostly as hashes.
//!
//! A load compares the outline in a save with the present one, to find where each state has gone.
//! `docs/saves-format.md` describes the text that is written here.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Block, Macro};

use super::cutter::Cutter;
use super::values::RESULT;
use super::words::Words;
use crate::resolve::{Binding, Sites};
use crate::syntax::macros;
use crate::syntax::tokens::{for_each, is_one_of, is_punct};

#[derive(Default)]
pub struct Outline {
    lines: Vec<Line>,
    /// What its lines call each local.
    locals: BTreeMap<Binding, String>,
    /// An expression for each constant that a line depends on, which gives a digest of its value.
    pub constants: Vec<TokenStream>,
    /// Whether an `until!` or a `tween!` is anything but a yield's operand or a written part of that.
    pub clones_early: bool,
    /// Whether there is a string literal outside macros.
    pub has_text: bool,
}

/// One item of a body, without those inside it.
#[derive(Default)]
pub(super) struct Line {
    pub depth: usize,
    pub role: &'static str,
    /// Its hashes, from the strictest to the loosest.
    pub keys: Vec<String>,
    pub attributes: Vec<String>,
    /// For people.
    pub text: String,
    /// Tells a yield from any that is written otherwise, or has another name.
    pub call: Option<String>,
    /// The locals that take its value, and those that it is worked out from.
    pub into: Vec<String>,
    pub from: Vec<String>,
    /// One for each constant that it names.
    pub probes: Vec<TokenStream>,
}

impl Line {
    /// Adds `name=value`, unless there is no value.
    pub fn set(&mut self, name: &str, value: impl AsRef<str>) {
        let value = value.as_ref();
        (self.attributes).extend((!value.is_empty()).then(|| format!("{name}={value}")));
    }

    pub fn flag(&mut self, name: &str, is_set: bool) {
        self.attributes.extend(is_set.then(|| name.into()));
    }

    /// A key that is the same as the one before is left empty.
    fn written(&self) -> String {
        let is_new = |nth: usize| nth == 0 || self.keys[nth - 1] != self.keys[nth];
        let keys = (0..self.keys.len()).map(|nth| if is_new(nth) { &self.keys[nth] } else { "" });
        let keys = keys.collect::<Vec<_>>().join("/");
        let words = [self.role, keys.trim_end_matches('/')].into_iter();
        let words = words.chain(self.attributes.iter().map(String::as_str));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        " ".repeat(self.depth) + &words.join(" ")
    }
}

/// A yield that has been lowered.
pub struct State<'s> {
    pub call: &'s Macro,
    /// Its index and its name in a save, unless it cannot be reached.
    pub saved: Option<(usize, &'s str)>,
    /// The names of what it holds, and the variables among that.
    pub held: Vec<String>,
    pub bindings: Vec<Binding>,
}

/// An outline as a save has it, and the source text of each of its lines.
pub struct Written {
    pub outline: String,
    pub texts: String,
}

impl Outline {
    /// `gives_value` says whether the value of the body is anything but `()`.
    pub fn of(body: &Block, parameters: &[Ident], gives_value: bool, sites: &Sites) -> Self {
        let mut cutter = Cutter::new(body, gives_value, sites);
        parameters.iter().for_each(|name| cutter.parameter(name));
        cutter.visit_block_mut(&mut body.clone());
        let (mut polled, mut is_name) = (0, false);
        for_each(body.to_token_stream(), &mut |token, _| {
            polled += usize::from(is_name && is_punct(Some(token), '!'));
            is_name = is_one_of(token, &["until", "tween"]);
        });
        Self {
            constants: link(&mut cutter.lines),
            lines: cutter.lines,
            locals: cutter.locals,
            clones_early: polled > cutter.polled,
            has_text: cutter.has_text,
        }
    }

    /// Yields that are written alike are lowered in source order, as `states` are.
    pub fn write(&self, states: &[State<'_>]) -> Written {
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        for state in states {
            waiting.entry(key(state.call)).or_default().push_back(state);
        }
        let (mut outline, mut texts) = (String::new(), String::new());
        for line in &self.lines {
            let state = (line.call.as_ref()).and_then(|call| waiting.get_mut(call)?.pop_front());
            let state = state.map(|state| self.attributes(state));
            outline.extend([&line.written(), &state.unwrap_or_default(), "\n"]);
            texts.extend([&line.text, "\n"]);
        }
        // One that was not seen is still found by its name.
        for state in waiting.into_values().flatten() {
            outline.extend(["yield ", &key(state.call), &self.attributes(state), "\n"]);
            texts.extend([&Words::of(state.call.to_token_stream()).text(), "\n"]);
        }
        Written { outline, texts }
    }

    fn attributes(&self, state: &State<'_>) -> String {
        let Some((index, name)) = state.saved else {
            return String::new();
        };
        let mut attributes = format!(" state={index}:{name}");
        let is_temporary = |name: &String| {
            let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
            ["operand", "reply", "value"].contains(&name)
        };
        if state.held.iter().any(is_temporary) {
            attributes += " operands";
        }
        let held = state.bindings.iter().filter_map(|it| self.locals.get(it));
        for (nth, name) in held.enumerate() {
            attributes.extend([if nth == 0 { " holds=" } else { "," }, name]);
        }
        attributes
    }
}

/// Writes out the locals and the constants of each line, and gives the probes of those constants.
/// Only a constant that can reach a yield, a loop or the result is probed.
fn link(lines: &mut [Line]) -> Vec<TokenStream> {
    let is_needed = |line: &Line, needed: &BTreeSet<String>| {
        matches!(line.role, "yield" | "loop") || line.into.iter().any(|it| needed.contains(it))
    };
    let (mut needed, mut count) = (BTreeSet::from([RESULT.to_owned()]), 0);
    while std::mem::replace(&mut count, needed.len()) < needed.len() {
        for line in lines.iter().rev() {
            if is_needed(line, &needed) {
                needed.extend(line.from.clone());
            }
        }
    }
    let (mut probes, mut numbers) = (Vec::new(), BTreeMap::new());
    for line in lines {
        let own = line.probes.iter().filter(|_| is_needed(line, &needed));
        let own = own.map(|probe| {
            let number = numbers.entry(probe.to_string()).or_insert_with(|| {
                probes.push(probe.clone());
                probes.len() - 1
            });
            number.to_string()
        });
        line.set("constants", own.collect::<Vec<_>>().join(","));
        line.set("into", line.into.join(","));
        line.set("from", line.from.join(","));
    }
    probes
}

pub(super) fn key(call: &Macro) -> String {
    let (name, tokens) = (macros::name(call), &call.tokens);
    Words::of(code!(#name #tokens)).exact()
}
