//! Finds the states of a record that would not load, by loading a sample of each.
//!
//! The samples go through the same reader as a save does, so the two cannot disagree about a rule.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::RefCell;

use super::Conflict;
use super::parse::{Record, Script, State};
use super::shape::{Form, Shape};
use super::trace::trace;
use crate::save::Move;
use crate::save::machine::{
    Case, Compiled, Decision, Explorer, Held, Load, Moves, Reader, Rules, Scope, Scripts, Slots,
    bare_name,
};
use crate::save::value::samples::fields;
use crate::save::value::{Raw, Read, Shapes, ValueError};

/// How many places a conflict offers to go on at.
const MOST_OFFERED: usize = 4;

struct Checker<'a> {
    record: &'a Record<'a>,
    /// The names of the present functions that have been met, by number.
    met: RefCell<Vec<&'static str>>,
    /// Each recorded function, one that it has been compared with, and what was handed down to it.
    compared: RefCell<BTreeSet<(String, [usize; 2], usize)>>,
    conflicts: RefCell<Vec<Conflict>>,
}

pub(super) fn check(record: &Record<'_>, scripts: &Scripts, moves: &Moves) -> Vec<Conflict> {
    let checker = Checker {
        record,
        met: RefCell::default(),
        compared: RefCell::default(),
        conflicts: RefCell::default(),
    };
    let functions = record.functions.iter().map(|(key, it)| it.described(key));
    let functions: Vec<_> = functions.collect();
    let mut load = Load::new(Rules::Format3, Shapes::NONE, &functions);
    (load.scripts, load.moves) = (scripts, moves);
    load.explorer = Some(&checker);
    for script in &record.scripts {
        if let Err(cause) = checker.script(script, &load) {
            checker.strand(script, &cause, &load);
        }
    }
    // The instances of a generic function have the same conflicts.
    let (mut conflicts, mut seen) = (checker.conflicts.take(), BTreeSet::new());
    conflicts.retain(|it| seen.insert((it.subject.clone(), it.message.clone())));
    conflicts.sort_by(|a, b| (&a.function, a.line).cmp(&(&b.function, b.line)));
    conflicts
}

impl Checker<'_> {
    fn script(&self, old: &Script, load: &Load<'_>) -> Result<(), String> {
        let (new, scope) = (load.scripts.find(&old.name, &load.former)?, Scope::of(load));
        if old.can_be_spawned && new.without_output.is_none() {
            return Err("it now returns a value, and so cannot be spawned".into());
        }
        let mut read = |raw: Raw<'_>| (new.read)(Reader::root(raw, &scope)).map(drop);
        let shape = self.trace(&mut read);
        fits(&old.shape, &shape, &mut read).map_err(|error| error.to_string())
    }

    /// Reports each state of a script that cannot be loaded at all.
    fn strand(&self, script: &Script, cause: &str, load: &Load<'_>) {
        const CAUSE: &str = "script";
        let key = &*script.shape.name;
        let recorded = self
            .record
            .functions
            .get(key)
            .filter(|_| script.shape.form == Form::Machine);
        let mut states = Vec::new();
        match recorded {
            Some(function) => {
                let described = function.described(key);
                states.extend(function.states.iter().map(|state| {
                    let subject = Decision::subject(bare_name(key), &function.version, state.name);
                    (
                        subject,
                        described
                            .source(state.name)
                            .unwrap_or(state.name)
                            .to_string(),
                        Some(state.line),
                    )
                }));
            }
            None => states.push((
                Decision::subject(&script.name, "00000000", "any"),
                "any state".into(),
                None,
            )),
        }
        for (subject, state, line) in states
            .into_iter()
            .filter(|it| !load.moves.leaves_stale(&it.0, CAUSE))
        {
            self.report(Conflict {
                function: script.name.clone(),
                message: format!("in `{}`, at `{state}`: {cause}", script.name),
                state,
                line,
                subject,
                causes: [CAUSE.into()].into(),
                destinations: None,
                advice: Vec::new(),
                obstacles: Vec::new(),
            });
        }
    }

    fn report(&self, mut conflict: Conflict) {
        let stale = conflict.decision(Move::Stale);
        conflict
            .advice
            .push(("To leave it to `Registry::on_stale`".into(), stale));
        self.conflicts.borrow_mut().push(conflict);
    }

    fn trace(&self, read: &mut dyn FnMut(Raw<'_>) -> Read<()>) -> Shape {
        trace(read, &|number| self.met.borrow()[number].into())
    }
}

impl Explorer for Checker<'_> {
    fn meet(&self, compiled: Compiled, _: Reader<'_>, _: &mut dyn Slots) -> usize {
        self.met.borrow_mut().push(compiled.function.name);
        self.met.borrow().len() - 1
    }

    fn compare(&self, key: &str, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) {
        let pair = (key.into(), compiled.addresses(), from.context.handed_down);
        let Some(function) = self
            .record
            .functions
            .get(key)
            .filter(|_| self.compared.borrow_mut().insert(pair))
        else {
            return;
        };
        let mut trial = Trial {
            checker: self,
            key,
            compiled,
            load: from.context.load,
            handed_down: from.context.handed_down,
            slots,
            shapes: BTreeMap::new(),
            locals: Vec::new(),
        };
        for state in &function.states {
            if let Err(error) = trial.load(state)
                && !error.refusal().is_some_and(|it| it.is_decided)
            {
                self.report(trial.conflict(state, &function.version, &error));
            }
        }
    }
}

/// Whether every value of the `old` shape can be read as the `new` one.
fn fits(old: &Shape, new: &Shape, read: &mut dyn FnMut(Raw<'_>) -> Read<()>) -> Read<()> {
    let is_unchanged = old.is_like(new);
    for sample in old.samples(Some(new), None) {
        match read(Raw::whole(&sample)?) {
            // It has come to a hole, or to a rule of the type's own that the sample does not keep.
            Err(error) if error.is_damage() || is_unchanged && !error.is_other_function() => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// A recorded function against a present one. It stands in for the slots of that, to try each local
/// with several values.
struct Trial<'a> {
    checker: &'a Checker<'a>,
    key: &'a str,
    compiled: Compiled,
    load: &'a Load<'a>,
    handed_down: usize,
    slots: &'a mut dyn Slots,
    /// Of the present locals, by number.
    shapes: BTreeMap<usize, Shape>,
    /// The address of each value in the state that is being loaded, and its recorded shape.
    locals: Vec<(usize, &'a Shape)>,
}

impl<'a> Trial<'a> {
    fn load(&mut self, state: &'a State<'a>) -> Read<()> {
        let values: Vec<_> = state
            .locals
            .iter()
            .map(|(name, it)| (&**name, it.plain_or_hole()))
            .collect();
        let locals = fields(values.iter().map(|(name, value)| (*name, &**value)));
        let sample = fields([(self.key, &*fields([(state.name, &*locals)]))]);
        // The values lie at the end of the sample, in the same order.
        let mut entries = Raw::whole(&sample[sample.len() - locals.len()..])?
            .entries(Shapes::NONE)?
            .unwrap_or_default();
        self.locals.clear();
        for (_, shape) in &state.locals {
            self.locals
                .extend(entries.next()?.map(|(_, raw)| (raw.address(), shape)));
        }
        let mut scope = Scope::of(self.load);
        scope.handed_down = self.handed_down;
        Reader::root(Raw::whole(&sample)?, &scope)
            .machine(self.compiled, self)
            .map(drop)
    }

    fn load_with(&mut self, state: &'a State<'a>, decision: &Decision) -> Read<()> {
        self.load.trials.borrow_mut().push(decision.clone());
        let outcome = self.load(state);
        self.load.trials.borrow_mut().pop();
        outcome
    }

    fn conflict(&mut self, state: &'a State<'a>, version: &str, error: &ValueError) -> Conflict {
        let destinations = self.load.function(self.key).and_then(|saved| {
            let saved = &self.load.functions[saved];
            let case = Case {
                patch: &*saved.patch(self.compiled, self.load).ok()?,
                saved: saved.described,
                state: state.name,
                load: self.load,
                handed_down: self.handed_down,
            };
            case.destinations().ok()
        });
        let mut causes = error.refusal().map_or(Vec::new(), |it| it.causes.clone());
        if causes.is_empty() {
            causes.extend(
                destinations
                    .iter()
                    .flat_map(|it| it.own_causes())
                    .map(|it| it.id.clone()),
            );
        }
        let mut conflict = Conflict {
            function: bare_name(self.key).into(),
            state: error.refusal().map_or(state.name, |it| &it.state).into(),
            line: Some(state.line),
            message: error.to_string(),
            subject: Decision::subject(bare_name(self.key), version, state.name),
            causes,
            destinations,
            advice: Vec::new(),
            obstacles: Vec::new(),
        };
        (conflict.advice, conflict.obstacles) = self.advice(state, &conflict);
        conflict
    }

    /// The moves that let it go on, of which those that repeat and skip the least come first, and
    /// what stands in the way if there is no place to move it to.
    fn advice(
        &mut self,
        state: &'a State<'a>,
        conflict: &Conflict,
    ) -> (Vec<(String, Decision)>, Vec<String>) {
        let mut offers = conflict
            .destinations
            .as_ref()
            .map_or(Vec::new(), |it| it.offers());
        offers.sort_by_key(|(_, causes)| causes.len());
        let (mut advice, mut obstacles) = (Vec::new(), Vec::new());
        for (name, causes) in offers {
            let decision = conflict.decision(Move::To(name));
            match self.load_with(state, &decision) {
                Ok(()) => {
                    let though = causes.iter().map(|it| &*it.message).take(MOST_OFFERED);
                    let more = causes.len().saturating_sub(MOST_OFFERED);
                    let mut effect = format!("To go on at `'{name}`");
                    for (nth, cause) in though.enumerate() {
                        effect.extend([
                            if nth == 0 {
                                ", though there "
                            } else {
                                ", and "
                            },
                            cause,
                        ]);
                    }
                    effect.extend((more > 0).then(|| format!(", and {more} more")));
                    advice.push((effect, decision));
                }
                Err(error) => obstacles.push(format!("`'{name}` will not do: {}", error.cause())),
            }
            if advice.len() == MOST_OFFERED {
                break;
            }
        }
        obstacles.truncate(if advice.is_empty() { MOST_OFFERED } else { 0 });
        let accept = conflict.decision(Move::Accept);
        if self.load_with(state, &accept).is_ok() {
            advice.push((
                "To go on at its own place, with the wait and the values that were saved".into(),
                accept,
            ));
        }
        (advice, obstacles)
    }
}

impl Slots for Trial<'_> {
    fn held(&self, index: usize) -> Option<Held> {
        self.slots.held(index)
    }

    fn fill(&mut self, number: usize, from: Reader<'_>) -> Read<()> {
        let mut read = |raw: Raw<'_>| self.slots.fill(number, from.at(raw));
        match self
            .locals
            .iter()
            .find(|(address, _)| *address == from.raw.address())
        {
            Some((_, old)) => {
                let new = self
                    .shapes
                    .entry(number)
                    .or_insert_with(|| self.checker.trace(&mut read));
                fits(old, new, &mut read)
            }
            // It is a clone out of the wait, or a wait that needs no value.
            None => read(from.raw).or_else(|error| {
                if error.is_damage() {
                    Ok(())
                } else {
                    Err(error)
                }
            }),
        }
    }

    fn fill_in(&mut self, number: usize) -> bool {
        self.slots.fill_in(number)
    }

    fn line(&self, index: usize) -> u32 {
        self.slots.line(index)
    }
}
