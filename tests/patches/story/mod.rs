//! Random scripts, edits to them, and what a player must see of them. Every line keeps its id through
//! each edit, so the truth is known.
//!
//! The compiler's own tests include this too, and play far more patches than can be compiled.

mod edits;
mod play;
mod truth;

use fastrand::Rng;

pub use self::edits::Patch;
#[allow(unused_imports, reason = "each test uses its own part")]
pub use self::play::{Stop, play, resume};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Say,
    Pause,
    Signal,
    Sound,
    Reward,
    /// A lock, and the `defer!` that releases it.
    Lock,
    Landing,
    If,
    Loop,
    Menu,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub id: u32,
    pub form: Form,
    /// Which words it has, and which number.
    pub words: u32,
    pub number: u32,
    pub is_named: bool,
    pub ways: Vec<Way>,
}

/// The body of a loop, or one branch. In a menu, its id is also its option.
#[derive(Clone, Debug)]
pub struct Way {
    pub id: u32,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Story(pub Vec<Line>);

pub struct Author {
    rng: Rng,
    ids: u32,
}

impl Author {
    pub fn new(seed: u64) -> Self {
        let rng = Rng::with_seed(seed);
        Self { rng, ids: 0 }
    }

    pub fn story(&mut self) -> Story {
        let length = self.rng.usize(5..16);
        Story(self.block(length, 0))
    }

    fn id(&mut self) -> u32 {
        self.ids += 1;
        self.ids
    }

    /// Lines of dialogue seldom repeat. All others often do.
    fn line(&mut self, form: Form) -> Line {
        Line {
            id: self.id(),
            form,
            words: self.rng.u32(..if form == Form::Say { 200 } else { 8 }),
            number: self.rng.u32(1..4),
            is_named: self.rng.u8(..8) == 0,
            ways: Vec::new(),
        }
    }

    fn simple(&mut self) -> Line {
        use Form::{Lock, Pause, Reward, Say, Signal, Sound};
        let forms = [
            Say, Say, Say, Say, Say, Pause, Pause, Pause, Signal, Sound, Sound, Reward, Reward,
            Reward, Lock,
        ];
        let form = forms[self.rng.usize(..forms.len())];
        self.line(form)
    }

    fn way(&mut self, depth: u32) -> Way {
        let length = self.rng.usize(1..4);
        Way {
            id: self.id(),
            lines: self.block(length, depth + 1),
        }
    }

    fn block(&mut self, length: usize, depth: u32) -> Vec<Line> {
        let line = |_| {
            let (form, ways) = match self.rng.u8(..if depth < 2 { 20 } else { 1 }) {
                1 => (Form::If, 1),
                2 => (Form::If, 2),
                3 => (Form::Loop, 1),
                4 => (Form::Menu, self.rng.usize(2..4)),
                _ => return self.simple(),
            };
            Line {
                ways: (0..ways).map(|_| self.way(depth)).collect(),
                ..self.line(form)
            }
        };
        (0..length).map(line).collect()
    }
}

impl Line {
    pub fn yields(&self) -> bool {
        matches!(
            self.form,
            Form::Say | Form::Pause | Form::Signal | Form::Menu | Form::Landing
        )
    }

    /// What the player sees of it.
    pub fn effect(&self) -> Option<String> {
        let Self { words, number, .. } = self;
        match self.form {
            Form::Say => Some(format!("line {words}")),
            Form::Sound => Some(format!("sound {words}")),
            Form::Reward => Some(format!("item {words} x{number}")),
            Form::Lock => Some(format!("lock {words}")),
            Form::Menu => Some(format!(
                "menu {}",
                self.ways.iter().map(|way| way.id).min()?
            )),
            _ => None,
        }
    }

    fn source(&self) -> String {
        let Self {
            id, words, number, ..
        } = self;
        let name = if self.is_named {
            format!("'at{id}: ")
        } else {
            String::new()
        };
        let ways: Vec<_> = self.ways.iter().map(|way| source(&way.lines)).collect();
        match self.form {
            Form::Say => format!("yield_!({name}say(\"line {words}\"));"),
            Form::Pause => format!("yield_!({name}0.{number});"),
            Form::Signal => format!("yield_!({name}Signal::new({words}));"),
            Form::Sound => format!("game.play(\"sound {words}\");"),
            Form::Reward => format!("game.give(\"item {words}\", {number});"),
            Form::Lock => format!("game.lock({words}); defer! {{ game.unlock({words}); }}"),
            Form::Landing => format!("landing!('at{id});"),
            Form::If => format!("if game.flag({words}) {}", ways.join(" else ")),
            Form::Loop => format!("for _ in 0..{number} {}", ways[0]),
            Form::Menu => {
                let options: Vec<_> = self
                    .ways
                    .iter()
                    .map(|way| format!("\"{}\"", way.id))
                    .collect();
                let (last, others) = ways.split_last().expect("a menu has options");
                let arms = others
                    .iter()
                    .enumerate()
                    .map(|(nth, way)| format!("{nth} => {way}\n"));
                let arms: String = arms.collect();
                format!(
                    "match yield_!({name}choose(vec![{}])) {{\n{arms}_ => {last}\n}}",
                    options.join(", ")
                )
            }
        }
    }
}

fn source(lines: &[Line]) -> String {
    let lines: Vec<_> = lines.iter().map(Line::source).collect();
    format!("{{\n{}\n}}", lines.join("\n"))
}

/// A line, and the lines and the ways that it is inside, outermost first.
pub struct Placed<'s> {
    pub line: &'s Line,
    pub around: Vec<(&'s Line, &'s Way)>,
}

impl Story {
    /// The body of its function.
    pub fn source(&self) -> String {
        source(&self.0)
    }

    /// In source order.
    pub fn lines(&self) -> Vec<Placed<'_>> {
        fn add<'s>(lines: &'s [Line], around: &[(&'s Line, &'s Way)], all: &mut Vec<Placed<'s>>) {
            for line in lines {
                all.push(Placed {
                    line,
                    around: around.to_vec(),
                });
                for way in &line.ways {
                    add(&way.lines, &[around, &[(line, way)]].concat(), all);
                }
            }
        }

        let mut all = Vec::new();
        add(&self.0, &[], &mut all);
        all
    }

    /// In the order of their states.
    pub fn yields(&self) -> Vec<&Line> {
        self.lines()
            .iter()
            .map(|it| it.line)
            .filter(|it| it.yields())
            .collect()
    }
}
