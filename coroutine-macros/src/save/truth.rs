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
use super::words::Words;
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

/// A line as it is written.
struct Written {
    id: u32,
    text: String,
    /// Its text, literals aside.
    shape: String,
}

/// The source of a block. Its lines are added to `lines`.
fn write(block: &[Line], lines: &mut Vec<Written>) -> String {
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
        lines.push(Written {
            id: line.id,
            text: text.clone(),
            shape: Words::of(text.parse().unwrap()).literals_aside(),
        });
        match line.form {
            Form::If | Form::Loop => text + &write(&line.inside, lines),
            _ => text,
        }
    };
    format!("{{ {} }}", block.iter().map(line).collect::<String>())
}

struct Version {
    outline: String,
    lines: Vec<Written>,
    /// The line of each yield.
    yields: Vec<usize>,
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
    let yields = (0..lines.len()).filter(|&at| lines[at].text.contains('!'));
    Version {
        outline: Outline::of(&body, &Sites::default()).text(&fingerprint, &states),
        yields: yields.collect(),
        lines,
    }
}

/// How few lines must be added, removed or given other literals to turn `old` into `new`.
fn distance(old: &[Written], new: &[Written]) -> usize {
    let mut row: Vec<_> = (0..=new.len()).collect();
    for from in old {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, to) in new.iter().enumerate() {
            let paired = diagonal + change(from, to);
            diagonal = row[at + 1];
            row[at + 1] = paired.min(row[at].min(diagonal) + 1);
        }
    }
    row[new.len()]
}

fn change(from: &Written, to: &Written) -> usize {
    usize::from(from.text != to.text) + usize::from(from.shape != to.shape)
}

#[derive(Default, Debug)]
struct Tally {
    surviving: u32,
    found: u32,
    /// Taken to another yield, where a shortest diff of the two texts would do the same.
    as_a_diff_would: u32,
    /// Taken to one that differs at most in literals, where no shortest diff would.
    against_a_diff: u32,
    /// Taken to one that is written otherwise, or away from a line of dialogue that is still there.
    astray: u32,
}

impl Tally {
    fn add(&mut self, old: &Version, new: &Version) {
        let [from, to] = [old, new].map(|it| places::Outline::parse(&it.outline).unwrap());
        for (&from, place) in old.yields.iter().zip(places::places(&from, &to)) {
            let (old, line) = (&old.lines[..], &old.lines[from]);
            self.surviving += u32::from(new.lines.iter().any(|it| it.id == line.id));
            let Some(to) = place.map(|place| new.yields[place]) else {
                continue;
            };
            let (new, there) = (&new.lines[..], &new.lines[to]);
            let through = || {
                distance(&old[..from], &new[..to])
                    + change(line, there)
                    + distance(&old[from + 1..], &new[to + 1..])
            };
            let is_known = |line: &Written| {
                let once =
                    |lines: &[Written]| lines.iter().filter(|it| it.text == line.text).count() == 1;
                line.text.contains('"') && once(old) && once(new)
            };
            let is_other = line.text != there.text && (is_known(line) || is_known(there));
            *if line.id == there.id {
                &mut self.found
            } else if line.shape != there.shape || is_other {
                &mut self.astray
            } else if through() == distance(old, new) {
                &mut self.as_a_diff_would
            } else {
                &mut self.against_a_diff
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
    assert!(tally.share() >= 0.98 && tally.astray == 0);
    assert!(200 * (tally.as_a_diff_would + tally.against_a_diff) < tally.surviving);
}

#[test]
fn after_three_edits_most_are_found() {
    let tally = tally(3);
    assert!(tally.share() >= 0.94 && tally.astray == 0);
    assert!(100 * (tally.as_a_diff_would + tally.against_a_diff) < tally.surviving);
}
