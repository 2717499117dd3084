//! Writes a record. `docs/saves-format.md` describes its text.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::RefCell;

use super::HEADER;
use super::shape::{Form, Word};
use super::trace::trace;
use crate::save::machine::{
    Compiled, Description, Explorer, Load, Reader, Rules, Scope, Scripts, Slots, bare_name,
};
use crate::save::value::Raw;

const PREAMBLE: &str = "# What the scripts of one release could have saved, for `Registry::check`.";

#[derive(Default)]
struct Recorder(RefCell<Vec<Met>>);

/// A function, in one instance if it is generic.
struct Met {
    described: Description<'static>,
    locals: TypeId,
    /// Empty while it is being traced.
    text: String,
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
    text.extend(functions.iter().flat_map(|it| ["\n", &it.text]));
    text + "\nend\n"
}

impl Recorder {
    fn key(&self, number: usize) -> String {
        self.0.borrow()[number].described.key.to_string()
    }

    /// Each state with what it holds, and then the locals that cannot be looked into.
    fn states(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> Vec<String> {
        let (function, scope) = (compiled.function, Scope::of(from.context.load));
        let (mut lines, mut shapes, mut unseen) =
            (Vec::new(), BTreeMap::new(), BTreeSet::<&&str>::new());
        for index in 0..function.end() {
            lines.push(format!(
                "state {}, line {}",
                function.states[index],
                slots.line(index)
            ));
            let (names, numbers) = slots.held(index).unwrap_or((&[], &[]));
            for (name, &number) in names.iter().zip(numbers) {
                let mut read =
                    |raw: Raw<'_>| slots.fill(number, Reader::root(raw, &scope).below()?);
                let shape = shapes
                    .entry(number)
                    .or_insert_with(|| trace(&mut read, &|it| self.key(it)));
                unseen.extend(shape.any(&mut |it| it.form == Form::Unseen).then_some(name));
                lines.push(format!("  {}: {shape}", Word(name)));
            }
        }
        lines.extend(
            unseen
                .iter()
                .map(|name| format!("unchecked: `{name}`, where it has `?`")),
        );
        lines
    }
}

impl Explorer for Recorder {
    fn meet(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> usize {
        let entry = from.context.load.scripts.catalogue.entry(compiled);
        let (mut described, name) = (entry.described.clone(), compiled.function.name);
        let is_it = |met: &Met| met.locals == (compiled.id)() && met.described.is_same(&described);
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
            described: described.clone(),
            locals: (compiled.id)(),
            text: String::new(),
        });
        let mut lines = outline(&described, compiled.function.texts);
        lines.extend(self.states(compiled, from, slots));
        let text = format!("function {}\n  {}\n", described.key, lines.join("\n  "));
        self.0.borrow_mut()[number].text = text;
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
