//! Plays a story by the rules of Rust, with no machine.

use super::{Form, Line, Story};

/// What a save at a yield holds.
#[derive(Clone, Debug)]
pub struct Stop {
    pub line: Line,
    /// Whether it is at the pause over which the line holds a value.
    pub is_held: bool,
    /// The function of each loop around it, and how many passes that has still to begin, outermost first.
    pub passes: Vec<(u32, u32)>,
    /// How many effects have been seen.
    pub seen: usize,
}

#[derive(Default)]
pub struct Run {
    /// Each with the id of its line.
    pub effects: Vec<(u32, String)>,
    pub stops: Vec<Stop>,
    passes: Vec<(u32, u32)>,
    /// The id of the line that has called the present function.
    function: u32,
    /// The line to go on at, and what was saved, until that is reached.
    seeking: Option<((u32, bool), Stop)>,
}

pub fn play(story: &Story) -> Run {
    let mut run = Run::default();
    run.block(&story.0);
    run
}

/// What is seen after going on from `stop` at a line, or at the pause in that. `None` if a loop there
/// has no place.
pub fn resume(story: &Story, stop: &Stop, place: (u32, bool)) -> Option<Vec<String>> {
    let (lines, mut stop) = (story.lines(), stop.clone());
    let (mut function, mut loops) = (0, Vec::new());
    for (line, _) in &lines.iter().find(|it| it.line.id == place.0)?.around {
        function = if line.form == Form::Call {
            line.id
        } else {
            function
        };
        loops.extend((line.form == Form::Loop).then_some(function));
    }
    stop.passes.retain(|(function, _)| loops.contains(function));
    stop.passes.iter().map(|it| it.0).eq(loops).then_some(())?;
    let mut run = Run {
        seeking: Some((place, stop)),
        ..Run::default()
    };
    run.block(&story.0);
    Some(run.effects.into_iter().map(|(_, effect)| effect).collect())
}

/// The position of the way that a game takes at a line, which an `if` may lack.
pub fn taken(line: &Line) -> usize {
    match line.form {
        Form::Menu => pick(line),
        Form::If => usize::from(line.words.is_multiple_of(3) != line.is_turned),
        _ => 0,
    }
}

/// The position of the option that the player takes. It is the oldest, wherever that stands.
fn pick(menu: &Line) -> usize {
    (0..menu.ways.len())
        .min_by_key(|&nth| menu.ways[nth].id)
        .unwrap_or(0)
}

fn holds(line: &Line, id: u32) -> bool {
    line.id == id
        || line
            .ways
            .iter()
            .flat_map(|way| &way.lines)
            .any(|it| holds(it, id))
}

impl Run {
    fn block(&mut self, lines: &[Line]) {
        for line in lines {
            match &self.seeking {
                Some(((place, _), _)) if !holds(line, *place) => {}
                Some(((place, _), _)) if line.id != *place => self.enter(line, *place),
                Some(_) => self.arrive(line),
                None => self.line(line),
            }
        }
        let locks = lines.iter().rev().filter(|line| line.form == Form::Lock);
        (self.effects).extend(locks.map(|line| (line.id, format!("unlock {}", line.words))));
    }

    fn enter(&mut self, line: &Line, place: u32) {
        let way = (line.ways.iter()).find(|way| way.lines.iter().any(|it| holds(it, place)));
        match (line.form, &self.seeking) {
            (Form::Loop, Some((_, stop))) => {
                self.repeat(line, stop.passes[self.passes.len()].1 + 1)
            }
            (Form::Call, _) => self.call(line),
            _ => self.block(&way.expect("it holds the place").lines),
        }
    }

    /// The wait that goes on is the one that was saved.
    fn arrive(&mut self, line: &Line) {
        let (_, Stop { line: old, .. }) = self.seeking.take().expect("it was sought");
        match line.form {
            Form::Menu => self.block(&line.ways[pick(&old).min(line.ways.len() - 1)].lines),
            Form::Locals if line.is_turned != old.is_turned => {
                self.effects.push((line.id, "mixed up".into()))
            }
            Form::Signal if line.words != old.words => self.effects.push((line.id, "stuck".into())),
            _ => {}
        }
    }

    fn repeat(&mut self, line: &Line, count: u32) {
        for left in (0..count).rev() {
            self.passes.push((self.function, left));
            self.block(&line.ways[0].lines);
            self.passes.pop();
        }
    }

    fn line(&mut self, line: &Line) {
        self.effects
            .extend(line.effect().map(|effect| (line.id, effect)));
        let stops = line.yields() && !matches!(line.form, Form::Landing | Form::Call);
        for (is_held, _) in [(false, stops), (true, line.holds_a_value())]
            .into_iter()
            .filter(|it| it.1)
        {
            let (line, passes, seen) = (line.clone(), self.passes.clone(), self.effects.len());
            self.stops.push(Stop {
                line,
                is_held,
                passes,
                seen,
            });
        }
        match line.form {
            Form::Loop => self.repeat(line, line.number),
            Form::Call => self.call(line),
            _ => {
                _ = line
                    .ways
                    .get(taken(line))
                    .inspect(|way| self.block(&way.lines))
            }
        }
    }

    fn call(&mut self, line: &Line) {
        let outer = std::mem::replace(&mut self.function, line.id);
        self.block(&line.ways[0].lines);
        self.function = outer;
    }
}
