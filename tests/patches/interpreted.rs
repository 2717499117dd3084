//! Plays random patches against the truth: the outlines and the matcher are the real ones, and an
//! interpreter stands in for the machines. It is a test of `coroutine-macros`, whose outlines it needs.
//!
//! `TRUTH_COUNT` sets how many patches are tried, and `TRUTH_SEED` the first seed. Run it with
//! `--nocapture` for the figures.

#[allow(dead_code, unused_imports, reason = "the runtime uses the rest")]
#[path = "../../coroutine-core/src/save/outline/mod.rs"]
mod matcher;
#[path = "story/mod.rs"]
mod story;

use std::collections::BTreeMap;
use std::sync::Arc;

use quote::ToTokens;
use syn::visit::Visit;

use self::matcher::{Matcher, Program, Written};
use self::story::{Author, Form, Function, Line, Patch, Stop, Story, Style};
use super::outline::{Outline, State};
use crate::resolve::{self, Position};
use crate::syntax::macros::{self, Known};
use crate::syntax::names::Names;

struct Calls(Vec<syn::Macro>);

impl Visit<'_> for Calls {
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.extend(
            Known::of(call)
                .is_some_and(Known::suspends)
                .then(|| call.clone()),
        );
    }
}

fn state_name((line, is_held): (&Line, bool), index: usize) -> String {
    match is_held {
        true => format!("held{}", line.id),
        false if line.is_named || line.form == Form::Landing => format!("at{}", line.id),
        false => format!("Yield{index}"),
    }
}

/// The function that a yield of `function` waits for.
fn callee(function: &Function<'_>, (line, is_held): (&Line, bool)) -> Option<String> {
    match function.gives_answer {
        true => Some("choose".into()),
        false => line.callee().filter(|_| !is_held),
    }
}

/// What the runtime would say of a function.
struct Compiled {
    name: String,
    written: super::outline::Written,
    waits: String,
    constants: String,
    nests: String,
}

impl Compiled {
    fn of(function: &Function<'_>) -> Self {
        let call = syn::parse_str(&format!("m!{}", function.body)).unwrap();
        let (mut body, mut calls) = (macros::parse_statements(&call).unwrap(), Calls(Vec::new()));
        calls.visit_block(&body);
        let sites = resolve::resolve(&mut body, Vec::new(), &mut Names::beside(call.tokens));
        let mut uses = sites.within(body.to_token_stream());
        uses.retain(|it| it.position != Position::Declaration);
        let yields = || function.yields.iter().copied().zip(1..);
        let names: Vec<_> = yields().map(|(it, index)| state_name(it, index)).collect();
        let states = calls
            .0
            .iter()
            .zip(yields())
            .map(|(call, ((line, is_held), index))| {
                let is_own = |name: String| {
                    name.trim_start_matches(char::is_alphabetic) == line.id.to_string()
                };
                let held = uses
                    .iter()
                    .filter(|it| is_held && is_own(it.name.to_string()));
                State {
                    call,
                    saved: Some((index, &names[index - 1])),
                    held: Vec::new(),
                    bindings: held.map(|it| it.binding).collect(),
                }
            });
        let outline = Outline::of(&body, &[], function.gives_answer, &sites);
        let kind = |(it @ (line, _), _): ((&Line, bool), _)| match line.form {
            _ if line.style == Style::Timed => 'o',
            _ if callee(function, it).is_some() => 'n',
            Form::Signal => 's',
            Form::Landing => 'l',
            _ => 't',
        };
        let signal = |probe: &proc_macro2::TokenStream| {
            let text = probe.to_string();
            let number: u32 = text
                .matches(char::is_numeric)
                .collect::<String>()
                .parse()
                .unwrap();
            let door = function
                .yields
                .iter()
                .find(|it| text.contains("Doors") && it.0.id == number);
            format!("s{:x} ", door.map_or(number, |it| it.0.words))
        };
        let nest = |(it, index)| Some(format!("{}={index} ", callee(function, it)?));
        Self {
            name: function.name.clone(),
            written: outline.write(&states.collect::<Vec<_>>()),
            waits: yields().map(kind).collect(),
            constants: outline.constants.iter().map(signal).collect(),
            nests: yields().filter_map(nest).collect(),
        }
    }

    fn outline(&self) -> matcher::Outline {
        let written = Written {
            path: &self.name,
            outline: &self.written.outline,
            waits: &self.waits,
            constants: &self.constants,
            nests: &self.nests,
            texts: &self.written.texts,
            ..Written::default()
        };
        matcher::Outline::parse(written).unwrap()
    }
}

/// The two versions of each function that both stories have.
struct Comparison<'s>(BTreeMap<String, (Matcher, [Function<'s>; 2])>);

impl<'s> Comparison<'s> {
    fn of(stories: [&'s Story; 2]) -> Self {
        let [old, new] = stories.map(|story| {
            let functions = story.functions().into_iter();
            functions
                .map(|it| (it.name.clone(), (Compiled::of(&it), it)))
                .collect::<BTreeMap<_, _>>()
        });
        let programs = [&old, &new].map(|all| {
            Arc::new(Program::new(
                all.values().map(|it| it.0.outline()),
                usize::MAX,
            ))
        });
        let mut new = new;
        let pairs = old.into_iter().filter_map(|(name, (was, before))| {
            let (is, after) = new.remove(&name)?;
            Some((
                name,
                (
                    Matcher::new(was.outline(), is.outline(), programs.clone()),
                    [before, after],
                ),
            ))
        });
        Self(pairs.collect())
    }

    /// Where a save goes on, if it loads. `calls` are the lines that it is nested in.
    fn place(&self, calls: &[&Line], stop: &Stop) -> Option<(u32, bool)> {
        let own = (stop.line.id, stop.is_held);
        let asked =
            (stop.line.style == Style::Indirect && stop.line.form == Form::Menu && !stop.is_held)
                .then_some(own);
        let (mut name, mut handed_down, mut place) = ("scene".to_owned(), Vec::new(), None);
        for state in calls
            .iter()
            .map(|it| (it.id, false))
            .chain([own])
            .chain(asked)
        {
            let (matcher, [old, new]) = self.0.get(&name)?;
            let nth = old
                .yields
                .iter()
                .position(|it| (it.0.id, it.1) == state)
                .unwrap();
            let from = matcher
                .old
                .find(&state_name(old.yields[nth], nth + 1))
                .unwrap();
            let to = matcher.place(from).ok()?;
            let (arrival, waited) = (
                new.yields[matcher.new.index(to) - 1],
                callee(old, old.yields[nth]),
            );
            let lacks_locals = arrival.1 && (arrival.0.id, arrival.1) != state;
            if !matcher.causes(from, to, &handed_down).is_empty()
                || callee(new, arrival) != waited
                || lacks_locals
            {
                return None;
            }
            (name, handed_down) = (
                waited.unwrap_or_default(),
                matcher.handed_down(from, to, &handed_down),
            );
            place = Some((arrival.0.id, arrival.1));
        }
        place
    }
}

#[derive(Default, Debug)]
struct Tally {
    saves: u32,
    loaded: u32,
    /// Those whose states the patch neither removes nor crosses.
    spared: u32,
    spared_and_loaded: u32,
}

/// What is wrong if a save at `stop` goes on at `place`. The outer `None` is a loop with no place there.
fn outcome(
    patch: &Patch,
    run: &story::Run,
    stop: &Stop,
    place: (u32, bool),
) -> Option<Option<String>> {
    let before = run.effects[..stop.seen].iter().map(|it| it.1.clone());
    let rest = story::resume(&patch.new, stop, place)?;
    Some(patch.fault(&before.chain(rest).collect::<Vec<_>>()))
}

fn patch_of(seed: u64, edits: usize) -> Patch {
    let mut author = Author::new(seed);
    let story = author.story();
    author.patch(&story, edits)
}

impl Tally {
    /// Saves at every yield of one run, loads, and plays on.
    fn add(&mut self, patch: &Patch, seed: u64) {
        let (comparison, run) = (
            Comparison::of([&patch.old, &patch.new]),
            story::play(&patch.old),
        );
        let (lines, mut places) = (patch.old.lines(), BTreeMap::new());
        for stop in &run.stops {
            let (id, is_held) = (stop.line.id, stop.is_held);
            let (place, is_spared) = *places.entry((id, is_held)).or_insert_with(|| {
                let calls = lines.iter().find(|it| it.line.id == id).unwrap().calls();
                (comparison.place(&calls, stop), patch.spares(id))
            });
            let outcome = place.and_then(|place| outcome(patch, &run, stop, place));
            self.saves += 1;
            self.loaded += u32::from(outcome.is_some());
            self.spared += u32::from(is_spared);
            self.spared_and_loaded += u32::from(is_spared && outcome.is_some());
            if let Some(Some(fault)) = outcome {
                let (old, new, edits, line) = (
                    patch.old.source(),
                    patch.new.source(),
                    &patch.edits,
                    &stop.line,
                );
                panic!("TRUTH_SEED={seed}, {edits:?}: from {line:?}, {fault}\n{old}\n{new}");
            }
        }
    }

    fn share(&self) -> f64 {
        f64::from(self.spared_and_loaded) / f64::from(self.spared)
    }
}

fn tally(edits: usize) -> Tally {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (setting("TRUTH_SEED", 0), setting("TRUTH_COUNT", 150));
    let mut tally = Tally::default();
    (first..first + count).for_each(|seed| tally.add(&patch_of(seed, edits), seed));
    let share = 100.0 * tally.share();
    println!(
        "{count} patches of {edits} edits: none wrong, {share:.1}% of the spared load; {tally:?}"
    );
    tally
}

#[test]
fn without_an_edit_every_save_loads() {
    let tally = tally(0);
    assert_eq!(tally.loaded, tally.saves);
}

#[test]
fn after_one_edit_none_is_wrong_and_nearly_all_load() {
    assert!(tally(1).share() >= 0.98);
}

#[test]
fn after_three_edits_none_is_wrong_and_most_load() {
    assert!(tally(3).share() >= 0.95);
}

/// So the generator does draw what could go wrong, and the judge does see it.
#[test]
fn going_on_at_the_same_line_regardless_is_seen_to_be_wrong() {
    let mut wrong = BTreeMap::<_, u32>::new();
    for patch in (0..400).map(|seed| patch_of(seed, 1)) {
        let run = story::play(&patch.old);
        let is_wrong = |stop: &Stop| {
            matches!(
                outcome(&patch, &run, stop, (stop.line.id, stop.is_held)),
                Some(Some(_))
            )
        };
        *wrong.entry(format!("{:?}", patch.edits[0])).or_default() +=
            u32::from(run.stops.iter().any(is_wrong));
    }
    for edit in [
        "AddOption",
        "Enclose",
        "Move",
        "Reword",
        "Shift",
        "Transfer",
        "Rename",
    ] {
        assert!(wrong[edit] > 0, "{wrong:?}");
    }
}
