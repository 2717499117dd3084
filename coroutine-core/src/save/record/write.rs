//! Writes a record. `docs/saves-format.md` describes its text.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::RefCell;

use super::shape::{Form, Shape, Word};
use super::trace::trace;
use super::{HEADER, aliases};
use crate::save::machine::{
    Compiled, Description, Explorer, Held, Load, Reader, Rules, Scope, Script, Scripts, Slots,
    bare_name,
};
use crate::save::value::Raw;

const PREAMBLE: &str = "# What the scripts of one release could have saved, for `Registry::check`.";

#[derive(Default)]
struct Recorder(RefCell<Vec<Met>>);

/// A function, in one instance if it is generic.
struct Met {
    described: Description<'static>,
    id: TypeId,
    /// The source of each line of its outline.
    texts: &'static str,
    /// These two are empty while it is being traced.
    states: Vec<State>,
    /// Of its locals, by number.
    shapes: BTreeMap<usize, Shape>,
}

struct State {
    name: &'static str,
    line: u32,
    held: Held,
}

pub(super) fn record(scripts: &Scripts) -> String {
    let (recorder, mut load) = (Recorder::default(), Load::bare(Rules::Format3));
    load.scripts = scripts;
    load.explorer = Some(&recorder);
    let (scope, mut text) = (Scope::of(&load), format!("{PREAMBLE}\n{HEADER}\n\n"));
    for script in scripts.all() {
        let shape = trace(
            &mut |raw| (script.read)(Reader::root(raw, &scope)).map(drop),
            &|it| recorder.key(it),
        );
        let mut functions = recorder.0.borrow_mut();
        let is_its_own =
            |it: &&mut Met| shape.form == Form::Machine && it.described.key == shape.name;
        functions
            .iter_mut()
            .filter(is_its_own)
            .for_each(|it| it.remove_aliases(script));
        let use_of_it = if script.without_output.is_some() {
            "script"
        } else {
            "nested"
        };
        text += &format!("{use_of_it} {}: {shape}\n", Word(&script.name));
        if shape.any(&mut |it| it.form == Form::Unseen) {
            text += &format!(
                "unchecked: what `{}` holds, where it has `?`\n",
                Word(&script.name)
            );
        }
    }
    let mut functions = recorder.0.take();
    functions.sort_by(|a, b| a.described.key.cmp(&b.described.key));
    text.extend(functions.iter().map(Met::text));
    text + "\nend\n"
}

impl Recorder {
    fn key(&self, number: usize) -> String {
        self.0.borrow()[number].described.key.to_string()
    }
}

impl Met {
    fn remove_aliases(&mut self, script: &Script) {
        let has_enum = |shape: &Shape| shape.any(&mut |it| it.form == Form::Enum);
        let mut open: BTreeSet<_> = self
            .shapes
            .iter()
            .filter(|it| has_enum(it.1))
            .map(|it| *it.0)
            .collect();
        for State {
            name,
            held: (names, numbers),
            ..
        } in &self.states
        {
            for (nth, number) in numbers
                .iter()
                .enumerate()
                .filter(|it| open.contains(it.1))
                .collect::<Vec<_>>()
            {
                let locals = names
                    .iter()
                    .zip(*numbers)
                    .map(|(name, it)| (*name, self.shapes[it].clone()));
                let mut locals: Vec<_> = locals.collect();
                if aliases::remove(script, name, &mut locals, nth) {
                    self.shapes.insert(*number, locals.swap_remove(nth).1);
                    open.remove(number);
                }
            }
        }
    }

    /// Its outline, each state with what it holds, and the locals that cannot be looked into.
    fn text(&self) -> String {
        let (mut lines, mut unseen) = (outline(&self.described, self.texts), BTreeSet::new());
        for State {
            name,
            line,
            held: (names, numbers),
        } in &self.states
        {
            lines.push(format!("state {name}, line {line}"));
            for (&name, shape) in names.iter().zip(numbers.iter().map(|it| &self.shapes[it])) {
                unseen.extend(shape.any(&mut |it| it.form == Form::Unseen).then_some(name));
                lines.push(format!("  {}: {shape}", Word(name)));
            }
        }
        lines.extend(
            unseen
                .iter()
                .map(|name| format!("unchecked: `{name}`, where it has `?`")),
        );
        format!(
            "\nfunction {}\n  {}\n",
            self.described.key,
            lines.join("\n  ")
        )
    }
}

impl Explorer for Recorder {
    fn meet(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> usize {
        let entry = from.context.load.scripts.catalogue.entry(compiled);
        let (mut described, name) = (entry.described.clone(), compiled.function.name);
        let is_it = |met: &Met| met.id == (compiled.id)() && met.described.is_same(&described);
        if let Some(known) = self.0.borrow().iter().position(is_it) {
            return known;
        }
        let namesakes = self
            .0
            .borrow()
            .iter()
            .filter(|it| bare_name(&it.described.key) == name)
            .count();
        if namesakes > 0 {
            described.key = format!("{name}#{}", namesakes + 1).into();
        }
        let number = self.0.borrow().len();
        self.0.borrow_mut().push(Met {
            described,
            id: (compiled.id)(),
            texts: compiled.function.texts,
            states: Vec::new(),
            shapes: BTreeMap::new(),
        });
        let state = |index| State {
            name: compiled.function.states[index],
            line: slots.line(index),
            held: slots.held(index).unwrap_or((&[], &[])),
        };
        let states: Vec<_> = (0..compiled.function.end()).map(state).collect();
        let (scope, mut shapes) = (Scope::of(from.context.load), BTreeMap::new());
        for &local in states.iter().flat_map(|it| it.held.1) {
            let mut read = |raw: Raw<'_>| slots.fill(local, Reader::root(raw, &scope).below()?);
            shapes
                .entry(local)
                .or_insert_with(|| trace(&mut read, &|it| self.key(it)));
        }
        let met = &mut self.0.borrow_mut()[number];
        (met.states, met.shapes) = (states, shapes);
        number
    }
}

fn outline(described: &Description<'_>, texts: &str) -> Vec<String> {
    let facts = [
        ("path", &described.path),
        ("waits", &described.waits),
        ("constants", &described.constants),
        ("instructions", &described.instructions),
        ("nests", &described.nests),
    ];
    let facts = facts.iter().filter(|(_, value)| !value.is_empty());
    let mut lines: Vec<_> = facts.map(|(key, value)| format!("{key} {value}")).collect();
    let mut texts = texts.lines();
    for line in described.outline.lines() {
        lines.push(
            match (!line.starts_with('!')).then(|| texts.next()).flatten() {
                Some(text) if !text.is_empty() => format!("| {line}  # {text}"),
                _ => format!("| {line}"),
            },
        );
    }
    if described.constants.contains('?') {
        lines.push("unchecked: the values of the constants that have `?`".into());
    }
    lines
}
