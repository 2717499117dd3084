//! Plays random patches against the truth: the outlines and the matcher are the real ones, and an
//! interpreter stands in for the machines. `tests/patches` compiles and loads a few of the same.
//!
//! `TRUTH_COUNT` sets how many patches are tried, and `TRUTH_SEED` the first seed. Run it with
//! `--nocapture` for the figures.

#[allow(dead_code, unused_imports, reason = "the runtime uses the rest")]
#[path = "../../../coroutine-core/src/save/outline/mod.rs"]
mod matcher;
#[path = "../../../tests/patches/story/mod.rs"]
mod story;

use std::collections::BTreeMap;

use syn::visit::Visit;

use self::matcher::{Matcher, Written};
use self::story::{Author, Form, Patch, Story};
use super::outline::{Outline, State};
use crate::resolve::Sites;
use crate::syntax::macros::{self, Known};

struct Calls(Vec<syn::Macro>);

impl Visit<'_> for Calls {
    fn visit_macro(&mut self, call: &syn::Macro) {
        (self.0).extend(
            Known::of(call)
                .is_some_and(Known::suspends)
                .then(|| call.clone()),
        );
    }
}

/// Its outline, and the name of the state at each line.
fn compile(story: &Story) -> (matcher::Outline, BTreeMap<u32, String>) {
    let call = syn::parse_str(&format!("m!{}", story.source())).unwrap();
    let (body, mut calls) = (macros::parse_statements(&call).unwrap(), Calls(Vec::new()));
    calls.visit_block(&body);
    let yields = story.yields();
    let name =
        |(line, index): (&&story::Line, usize)| match line.is_named || line.form == Form::Landing {
            true => format!("at{}", line.id),
            false => format!("Yield{index}"),
        };
    let names: Vec<_> = yields.iter().zip(1..).map(name).collect();
    let states = calls
        .0
        .iter()
        .zip(&names)
        .zip(1..)
        .map(|((call, name), index)| State {
            call,
            saved: Some((index, name)),
            held: Vec::new(),
        });
    let outline = Outline::of(&body, false, &Sites::default());
    let written = outline.write(&states.collect::<Vec<_>>());
    let kind = |line: &&story::Line| match line.form {
        Form::Pause => 't',
        Form::Signal => 's',
        Form::Landing => 'l',
        _ => 'n',
    };
    let signal = |probe: &proc_macro2::TokenStream| {
        format!(
            "s{} ",
            probe
                .to_string()
                .matches(char::is_numeric)
                .collect::<String>()
        )
    };
    let parsed = matcher::Outline::parse(Written {
        outline: &written.outline,
        waits: &yields.iter().map(kind).collect::<String>(),
        constants: &outline.constants.iter().map(signal).collect::<String>(),
        texts: &written.texts,
        ..Written::default()
    });
    (
        parsed.unwrap(),
        yields.iter().map(|it| it.id).zip(names).collect(),
    )
}

#[derive(Default, Debug)]
struct Tally {
    saves: u32,
    loaded: u32,
    /// Those whose states the patch neither removes nor crosses.
    spared: u32,
    spared_and_loaded: u32,
}

impl Tally {
    /// Saves at every yield of one run, loads, and plays on.
    fn add(&mut self, patch: &Patch, seed: u64) {
        let ((old, names), (new, _)) = (compile(&patch.old), compile(&patch.new));
        let (matcher, run, yields) = (
            Matcher::new(old, new),
            story::play(&patch.old),
            patch.new.yields(),
        );
        let mut places = BTreeMap::new();
        for stop in &run.stops {
            let (place, is_spared) = *places.entry(stop.line.id).or_insert_with(|| {
                let from = matcher.old.find(&names[&stop.line.id]).unwrap();
                let to = matcher
                    .place(from)
                    .ok()
                    .filter(|&to| matcher.causes(from, to).is_empty());
                (
                    to.map(|to| yields[matcher.new.index(to) - 1].id),
                    patch.spares(stop.line.id),
                )
            });
            let rest = place.and_then(|place| story::resume(&patch.new, stop, place));
            self.saves += 1;
            self.loaded += u32::from(rest.is_some());
            self.spared += u32::from(is_spared);
            self.spared_and_loaded += u32::from(is_spared && rest.is_some());
            let before = run.effects[..stop.seen]
                .iter()
                .map(|(_, effect)| effect.clone());
            if let Some(fault) =
                rest.and_then(|rest| patch.fault(&before.chain(rest).collect::<Vec<_>>()))
            {
                let (old, new, edits, name) = (
                    patch.old.source(),
                    patch.new.source(),
                    &patch.edits,
                    &names[&stop.line.id],
                );
                panic!("TRUTH_SEED={seed}, {edits:?}: from {name}, {fault}\n{old}\n{new}");
            }
        }
    }

    fn share(&self) -> f64 {
        f64::from(self.spared_and_loaded) / f64::from(self.spared)
    }
}

fn tally(edits: usize) -> Tally {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count, mut tally) = (
        setting("TRUTH_SEED", 0),
        setting("TRUTH_COUNT", 150),
        Tally::default(),
    );
    for seed in first..first + count {
        let mut author = Author::new(seed);
        let story = author.story();
        tally.add(&author.patch(&story, edits), seed);
    }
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

#[test]
fn a_menu_that_is_edited_and_moved_at_once_has_crossed() {
    let (seed, mut tally) = (3612, Tally::default());
    let mut author = Author::new(seed);
    let story = author.story();
    tally.add(&author.patch(&story, 3), seed);
}

#[test]
fn going_on_at_the_same_line_regardless_is_seen_to_be_wrong() {
    let faults = (0..100).filter(|&seed| {
        let mut author = Author::new(seed);
        let story = author.story();
        let (patch, run) = (author.patch(&story, 1), story::play(&story));
        run.stops.iter().any(|stop| {
            let before = run.effects[..stop.seen]
                .iter()
                .map(|(_, effect)| effect.clone());
            let rest = story::resume(&patch.new, stop, stop.line.id);
            rest.is_some_and(|rest| {
                patch
                    .fault(&before.chain(rest).collect::<Vec<_>>())
                    .is_some()
            })
        })
    });
    assert!(faults.count() >= 10);
}
