//! Plays a story by the rules of Rust, with no machine.

use super::{Form, Line, Story};

/// What a save at a yield holds.
#[derive(Clone, Debug)]
pub struct Stop {
    pub line: Line,
    /// How many passes each loop around it has still to begin, outermost first.
    pub passes: Vec<u32>,
    /// How many effects have been seen.
    pub seen: usize,
}

#[derive(Default)]
pub struct Run {
    /// Each with the id of its line.
    pub effects: Vec<(u32, String)>,
    pub stops: Vec<Stop>,
    passes: Vec<u32>,
    /// The line to go on at, and what was saved, until that is reached.
    seeking: Option<(u32, Stop)>,
}

pub fn play(story: &Story) -> Run {
    let mut run = Run::default();
    run.block(&story.0);
    run
}

/// What is seen after going on from `stop` at the line `place`. `None` if a loop there has no place.
pub fn resume(story: &Story, stop: &Stop, place: u32) -> Option<Vec<String>> {
    let lines = story.lines();
    let around = &lines.iter().find(|it| it.line.id == place)?.around;
    let loops = around
        .iter()
        .filter(|(line, _)| line.form == Form::Loop)
        .count();
    let mut run = Run {
        seeking: Some((place, stop.clone())),
        ..Run::default()
    };
    (loops == stop.passes.len() || loops == 0).then(|| run.block(&story.0))?;
    Some(run.effects.into_iter().map(|(_, effect)| effect).collect())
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
                Some((place, _)) if !holds(line, *place) => {}
                Some((place, _)) if line.id != *place => self.enter(line, *place),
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
            (Form::Loop, Some((_, stop))) => self.repeat(line, stop.passes[self.passes.len()] + 1),
            _ => self.block(&way.expect("it holds the place").lines),
        }
    }

    /// The wait that goes on is the one that was saved.
    fn arrive(&mut self, line: &Line) {
        let (_, Stop { line: old, .. }) = self.seeking.take().expect("it was sought");
        match line.form {
            Form::Menu => self.block(&line.ways[pick(&old).min(line.ways.len() - 1)].lines),
            Form::Signal if line.words != old.words => self.effects.push((line.id, "stuck".into())),
            _ => {}
        }
    }

    fn repeat(&mut self, line: &Line, count: u32) {
        for left in (0..count).rev() {
            self.passes.push(left);
            self.block(&line.ways[0].lines);
            self.passes.pop();
        }
    }

    fn line(&mut self, line: &Line) {
        self.effects
            .extend(line.effect().map(|effect| (line.id, effect)));
        if line.yields() && line.form != Form::Landing {
            self.stops.push(Stop {
                line: line.clone(),
                passes: self.passes.clone(),
                seen: self.effects.len(),
            });
        }
        let way = match line.form {
            Form::Loop => return self.repeat(line, line.number),
            Form::Menu => pick(line),
            Form::If => usize::from(line.words.is_multiple_of(3)),
            _ => return,
        };
        line.ways.get(way).inspect(|way| self.block(&way.lines));
    }
}
