//! Random scripts, edits to them, and what a player must see of them. Every line keeps its id through
//! each edit, so the truth is known.
//!
//! The compiler's own tests include this too, and play far more patches than can be compiled.

mod edits;
mod play;
mod source;
mod truth;

use fastrand::Rng;

pub use self::edits::Patch;
#[allow(unused_imports, reason = "each test uses its own part")]
pub use self::{
    play::{Run, Stop, play, resume},
    source::Function,
};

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
    /// A nested function, whose body is its one way.
    Call,
    /// Locals that are held over a pause, and then checked.
    Locals,
}

/// Another way to write a line of some form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    /// It is a part of a `timeout`.
    Timed,
    /// A menu's answer is held over a pause.
    Held,
    /// A signal is a type's constant, and is passed to a function. A menu stands in a nested function,
    /// and its answer is held. An `if` is a `match` with a guard. One local may hide another.
    Indirect,
    /// A plain function gives a menu's options.
    Computed,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub id: u32,
    pub form: Form,
    /// Which words it has, and which number.
    pub words: u32,
    pub number: u32,
    pub is_named: bool,
    pub style: Style,
    /// Whether its guard is negated, or its locals have passed their names on.
    pub is_turned: bool,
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
        use Style::{Computed, Held, Indirect, Plain, Timed};
        let styles: &[_] = match form {
            Form::Say | Form::Call => &[Plain, Plain, Plain, Plain, Plain, Plain, Plain, Timed],
            Form::Signal | Form::Locals => &[Plain, Indirect],
            Form::Menu => &[Plain, Held, Indirect, Computed],
            _ => &[Plain],
        };
        Line {
            style: styles[self.rng.usize(..styles.len())],
            is_turned: false,
            id: self.id(),
            form,
            words: self.rng.u32(..if form == Form::Say { 200 } else { 8 }),
            number: self.rng.u32(1..4),
            is_named: self.rng.u8(..8) == 0,
            ways: Vec::new(),
        }
    }

    fn simple(&mut self) -> Line {
        use Form::{Locals, Lock, Pause, Reward, Say, Signal, Sound};
        let forms = [
            Say, Say, Say, Say, Say, Pause, Pause, Pause, Signal, Sound, Sound, Reward, Reward,
            Reward, Lock, Locals,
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
                5 | 6 => (Form::Call, 1),
                _ => return self.simple(),
            };
            let line = self.line(form);
            let has_guard = (form, ways) == (Form::If, 2) && self.rng.bool();
            Line {
                style: if has_guard {
                    Style::Indirect
                } else {
                    line.style
                },
                ways: (0..ways).map(|_| self.way(depth)).collect(),
                ..line
            }
        };
        (0..length).map(line).collect()
    }
}

impl Line {
    pub fn yields(&self) -> bool {
        matches!(
            self.form,
            Form::Say | Form::Pause | Form::Signal | Form::Menu | Form::Landing | Form::Call
        )
    }

    /// Whether it has a pause of its own, at which it holds an answer or locals.
    pub fn holds_a_value(&self) -> bool {
        self.form == Form::Locals
            || self.form == Form::Menu && matches!(self.style, Style::Held | Style::Indirect)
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
}

/// A line, and the lines and the ways that it is inside, outermost first.
pub struct Placed<'s> {
    pub line: &'s Line,
    pub around: Vec<(&'s Line, &'s Way)>,
}

impl<'s> Placed<'s> {
    /// The lines that call the functions which it is nested in, outermost first.
    pub fn calls(&self) -> Vec<&'s Line> {
        let around = self.around.iter().map(|it| it.0);
        around.filter(|it| it.form == Form::Call).collect()
    }

    /// The id of the last of those, or zero.
    pub fn function(&self) -> u32 {
        self.calls().last().map_or(0, |it| it.id)
    }
}

impl Story {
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
}
