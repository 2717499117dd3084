//! Tries the matching of outlines on random scripts and edits, whose true matching is known.
//!
//! `TRUTH_COUNT` sets how many scripts are tried. Run it with `--nocapture` for the figures.

#[allow(dead_code, reason = "the runtime uses the rest")]
#[path = "../../../coroutine-core/src/save/patch/places.rs"]
mod places;

use fastrand::Rng;
use syn::visit::Visit;

use super::fingerprint;
use super::outline::{Outline, State};
use crate::resolve::Sites;

/// A line of a script, which keeps its `id` through every edit.
#[derive(Clone)]
struct Line {
    id: u32,
    form: Form,
    /// Which words it has, and which number.
    words: u32,
    number: u32,
    inside: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Say,
    Pause,
    Walk,
    Wait,
    Sound,
    Act,
    If,
    Loop,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Insert,
    Delete,
    Move,
    Retune,
    Reword,
    Wrap,
}

const EDITS: [Edit; 6] = [
    Edit::Insert,
    Edit::Delete,
    Edit::Move,
    Edit::Retune,
    Edit::Reword,
    Edit::Wrap,
];

struct Author {
    rng: Rng,
    lines: u32,
}

impl Author {
    /// Lines of dialogue seldom repeat. Pauses, sounds and actions often do.
    fn line(&mut self, forms: &[Form]) -> Line {
        self.lines += 1;
        let form = forms[self.rng.usize(..forms.len())];
        let variety = if form == Form::Say { 500 } else { 12 };
        Line {
            id: self.lines,
            form,
            words: self.rng.u32(..variety),
            number: self.rng.u32(1..4),
            inside: Vec::new(),
        }
    }

    fn simple(&mut self) -> Line {
        use Form::{Act, Pause, Say, Sound, Wait, Walk};
        self.line(&[Say, Say, Say, Pause, Pause, Walk, Wait, Sound, Act, Act])
    }

    fn block(&mut self, length: usize, depth: u32) -> Vec<Line> {
        let line = |_| match depth < 2 && self.rng.u8(..8) == 0 {
            true => {
                let length = self.rng.usize(1..5);
                let inside = self.block(length, depth + 1);
                Line {
                    inside,
                    ..self.line(&[Form::If, Form::If, Form::Loop])
                }
            }
            false => self.simple(),
        };
        (0..length).map(line).collect()
    }

    /// Says whether the edit could be made where it fell.
    fn edit(&mut self, mut block: &mut Vec<Line>, edit: Edit) -> bool {
        let mut at = self.rng.usize(..block.len());
        while !block[at].inside.is_empty() && self.rng.u8(..4) > 0 {
            block = &mut block[at].inside;
            at = self.rng.usize(..block.len());
        }
        match (edit, block[at].form) {
            (Edit::Insert, _) => block.insert(at + self.rng.usize(..2), self.simple()),
            (Edit::Delete, _) if block.len() > 1 => drop(block.remove(at)),
            (Edit::Move, _) if block.len() > 1 => {
                let to = (at + self.rng.usize(1..block.len())) % block.len();
                let line = block.remove(at);
                block.insert(to, line);
            }
            (Edit::Retune, Form::Pause | Form::Walk | Form::Act | Form::Loop) => {
                block[at].number += self.rng.u32(1..4);
            }
            (Edit::Reword, Form::Say | Form::Sound) => block[at].words += self.rng.u32(500..1000),
            (Edit::Wrap, _) => {
                let end = (at + self.rng.usize(1..4)).min(block.len());
                let inside = block.drain(at..end).collect();
                let head = self.line(&[Form::If]);
                block.insert(at, Line { inside, ..head });
            }
            _ => return false,
        }
        true
    }
}

/// The source of a block, and for each of its lines the id and, for a yield, its text.
fn write(block: &[Line], lines: &mut Vec<(u32, Option<String>)>) -> String {
    let line = |line: &Line| {
        let Line { words, number, .. } = line;
        let text = match line.form {
            Form::Say => format!("yield_!(say(\"line {words}\"));"),
            Form::Pause => format!("yield_!({number}.0);"),
            Form::Walk => format!("yield_!(walk(actor{}, {number}.0));", words % 3),
            Form::Wait => format!("wait_until!(game.flag{});", words % 4),
            Form::Sound => format!("game.play(\"sound {words}\");"),
            Form::Act => format!("game.act{words}({number});"),
            Form::If => format!("if game.choice{words}"),
            Form::Loop => format!("for _ in 0..{number}"),
        };
        lines.push((line.id, text.contains('!').then(|| text.clone())));
        match line.form {
            Form::If | Form::Loop => text + &write(&line.inside, lines),
            _ => text,
        }
    };
    format!("{{ {} }}", block.iter().map(line).collect::<String>())
}

struct Version {
    outline: String,
    /// The id and the text of each yield.
    yields: Vec<(u32, String)>,
}

fn compile(script: &[Line]) -> Version {
    struct Calls(Vec<syn::Macro>);

    impl Visit<'_> for Calls {
        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0.push(call.clone());
        }
    }

    let (mut lines, mut calls) = (Vec::new(), Calls(Vec::new()));
    let source = write(script, &mut lines);
    let body =
        crate::syntax::macros::parse_statements(&syn::parse_str(&format!("m!{source}")).unwrap());
    let body = body.unwrap();
    calls.visit_block(&body);
    let states = calls.0.iter().zip(1..).map(|(call, index)| State {
        call,
        saved: Some((index, "Yield1")),
    });
    let (states, fingerprint): (Vec<_>, _) = (states.collect(), fingerprint::of(&body, None));
    let yields = lines.into_iter().filter_map(|(id, text)| Some((id, text?)));
    Version {
        outline: Outline::of(&body, &Sites::default()).text(&fingerprint, &states),
        yields: yields.collect(),
    }
}

#[derive(Default, Debug)]
struct Tally {
    surviving: u32,
    found: u32,
    /// Taken to a yield that is written just as it was, or just as it has become.
    to_a_twin: u32,
    /// Taken to one that differs only in literals, as if it had been retuned or reworded.
    to_a_likeness: u32,
    /// Taken anywhere else.
    astray: u32,
}

impl Tally {
    fn add(&mut self, old: &Version, new: &Version) {
        let [from, to] = [old, new].map(|it| places::Outline::parse(&it.outline).unwrap());
        let shape = |text: &str| {
            let tokens = text.parse().unwrap();
            super::words::Words::of(tokens).literals_aside()
        };
        for ((id, text), place) in old.yields.iter().zip(places::places(&from, &to)) {
            let truth = new.yields.iter().find(|(other, _)| other == id);
            self.surviving += u32::from(truth.is_some());
            let Some((other, there)) = place.map(|place| &new.yields[place]) else {
                continue;
            };
            // A line of dialogue that both versions have, once each, can be mistaken for no other.
            let once = |version: &Version, text: &String| {
                version.yields.iter().filter(|it| it.1 == *text).count() == 1
            };
            let is_known = |text: &String| text.contains('"') && once(old, text) && once(new, text);
            *if other == id {
                &mut self.found
            } else if there == text || truth.is_some_and(|(_, now)| now == there) {
                &mut self.to_a_twin
            } else if shape(there) == shape(text) && !is_known(text) && !is_known(there) {
                &mut self.to_a_likeness
            } else {
                &mut self.astray
            } += 1;
        }
    }

    fn share(&self) -> f64 {
        f64::from(self.found) / f64::from(self.surviving)
    }
}

fn tally(edits_at_once: usize) -> Tally {
    let count = std::env::var("TRUTH_COUNT").map_or(200, |count| count.parse().unwrap());
    let mut tally = Tally::default();
    for seed in 0..count {
        let rng = Rng::with_seed(seed);
        let mut author = Author { rng, lines: 0 };
        let length = author.rng.usize(6..30);
        let mut script = author.block(length, 0);
        let old = compile(&script);
        for _ in 0..edits_at_once {
            let edit = EDITS[author.rng.usize(..EDITS.len())];
            let made = (0..50).any(|_| author.edit(&mut script, edit));
            assert!(made || author.edit(&mut script, Edit::Insert));
        }
        tally.add(&old, &compile(&script));
    }
    let share = 100.0 * tally.share();
    println!("{count} scripts, {edits_at_once} edits at once: {share:.1}% found; {tally:?}");
    tally
}

#[test]
fn without_an_edit_every_state_stays() {
    let tally = tally(0);
    assert_eq!(tally.found, tally.surviving);
}

#[test]
fn after_one_edit_nearly_all_are_found() {
    let tally = tally(1);
    assert!(tally.share() >= 0.95 && tally.astray == 0);
    assert!(100 * (tally.to_a_twin + tally.to_a_likeness) < tally.surviving);
}

#[test]
fn after_three_edits_most_are_found() {
    let tally = tally(3);
    assert!(tally.share() >= 0.85 && tally.astray == 0);
    assert!(50 * (tally.to_a_twin + tally.to_a_likeness) < tally.surviving);
}
