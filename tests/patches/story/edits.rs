//! The edits of a patch.

use super::{Author, Form, Line, Story, Style, Way};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Insert,
    Delete,
    /// Within its block.
    Shift,
    /// To any block.
    Move,
    Retune,
    Reword,
    Name,
    Wrap,
    AddOption,
    SwapWays,
    /// Into or out of a nested function.
    Transfer,
    /// Some lines become a nested function.
    Extract,
    /// A line is moved, and enters or leaves a combinator.
    Enclose,
    /// A local's name passes to another value.
    Rename,
    /// A guard is turned round, and all the lines under it are reworded.
    Turn,
}

const EDITS: [Edit; 19] = {
    use Edit::*;
    [
        Insert, Insert, Delete, Delete, Shift, Move, Retune, Reword, Reword, Name, Wrap, AddOption,
        SwapWays, Transfer, Transfer, Extract, Enclose, Rename, Turn,
    ]
};

pub struct Patch {
    pub old: Story,
    pub new: Story,
    pub edits: Vec<Edit>,
}

impl Author {
    /// It also has a landing somewhere, which changes nothing that a player sees.
    pub fn patch(&mut self, old: &Story, edits: usize) -> Patch {
        let (mut new, mut made) = (old.clone(), Vec::new());
        while made.len() < edits {
            let edit = EDITS[self.rng.usize(..EDITS.len())];
            made.extend((0..20).any(|_| self.edit(&mut new.0, edit)).then_some(edit));
        }
        let landing = self.line(Form::Landing);
        self.insert(&mut new.0, landing);
        Patch {
            old: old.clone(),
            new,
            edits: made,
        }
    }

    /// A block, and a line of it.
    fn pick<'s>(&mut self, mut block: &'s mut Vec<Line>) -> (&'s mut Vec<Line>, usize) {
        let mut at = self.rng.usize(..block.len());
        while !block[at].ways.is_empty() && self.rng.u8(..3) > 0 {
            let way = self.rng.usize(..block[at].ways.len());
            block = &mut block[at].ways[way].lines;
            at = self.rng.usize(..block.len());
        }
        (block, at)
    }

    fn insert(&mut self, story: &mut Vec<Line>, line: Line) {
        let (block, at) = self.pick(story);
        block.insert(at + self.rng.usize(..2), line);
    }

    fn reword(&mut self, outer: &mut Line) {
        for line in outer.ways.iter_mut().flat_map(|way| &mut way.lines) {
            if matches!(line.form, Form::Say | Form::Sound | Form::Reward) {
                line.words = 1000 + self.id();
            }
            self.reword(line);
        }
    }

    /// Says whether the edit could be made where it fell.
    fn edit(&mut self, story: &mut Vec<Line>, edit: Edit) -> bool {
        let (block, at) = self.pick(story);
        let (length, line) = (block.len(), &mut block[at]);
        match (edit, line.form) {
            (Edit::Insert, _) => {
                let line = self.simple();
                self.insert(story, line);
            }
            (Edit::Delete, _) if length > 1 => drop(block.remove(at)),
            (Edit::Shift, _) if length > 1 => {
                let line = block.remove(at);
                block.insert((at + self.rng.usize(1..length)) % length, line);
            }
            (Edit::Move, _) if length > 1 => {
                let line = block.remove(at);
                self.insert(story, line);
            }
            (Edit::Retune, Form::Pause | Form::Reward | Form::Loop) => {
                line.number += self.rng.u32(1..3)
            }
            (Edit::Reword, Form::Say | Form::Sound | Form::Signal) => line.words = 1000 + self.id(),
            (Edit::Name, _) if line.yields() && !line.is_named => line.is_named = true,
            (Edit::Transfer, Form::Call) => {
                let inner = &mut block[at].ways[0].lines;
                if self.rng.bool() && inner.len() > 1 {
                    let line = inner.remove(self.rng.usize(..inner.len()));
                    self.insert(story, line);
                } else if length > 1 {
                    let other = (at + self.rng.usize(1..length)) % length;
                    let line = block.remove(other);
                    let inner = &mut block[at - usize::from(other < at)].ways[0].lines;
                    inner.insert(self.rng.usize(..=inner.len()), line);
                } else {
                    return false;
                }
            }
            (Edit::Enclose, Form::Say | Form::Call) if length > 1 => {
                let mut line = block.remove(at);
                line.style = if line.style == Style::Timed {
                    Style::Plain
                } else {
                    Style::Timed
                };
                self.insert(story, line);
            }
            (Edit::Rename, Form::Locals) => line.is_turned ^= true,
            (Edit::Turn, Form::If) if line.style == Style::Indirect => {
                line.is_turned ^= true;
                line.ways.swap(0, 1);
                self.reword(line);
            }
            (Edit::Wrap | Edit::Extract, _) => {
                let end = (at + self.rng.usize(1..4)).min(length);
                let (id, lines) = (self.id(), block.drain(at..end).collect());
                let ways = vec![Way { id, lines }];
                block.insert(
                    at,
                    Line {
                        ways,
                        ..self.line(if edit == Edit::Wrap {
                            Form::If
                        } else {
                            Form::Call
                        })
                    },
                );
            }
            (Edit::AddOption, Form::Menu) => {
                let way = self.way(2);
                line.ways.insert(self.rng.usize(..=line.ways.len()), way);
            }
            (Edit::SwapWays, Form::If | Form::Menu) if line.ways.len() > 1 => line.ways.swap(0, 1),
            _ => return false,
        }
        true
    }
}
