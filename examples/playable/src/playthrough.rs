//! A fight with a past to rewind into, and a file to save to.

use std::collections::VecDeque;
use std::error::Error;
use std::fs;
use std::path::Path;

use fight::math::Point;
use fight::{Fight, Moment};

const SEED: u64 = 6;
/// Twenty seconds.
const FRAMES_KEPT: usize = 20 * 60;

pub struct Playthrough {
    pub fight: Fight,
    past: VecDeque<Moment>,
}

impl Playthrough {
    pub fn new() -> Self {
        Self {
            fight: Fight::new(SEED),
            past: VecDeque::new(),
        }
    }

    pub fn advance(&mut self, steering: Point) {
        // Time spent looking at the result is not worth rewinding through.
        if self.fight.arena.outcome.is_none() {
            if self.past.len() == FRAMES_KEPT {
                self.past.pop_front();
            }
            self.past.push_back(self.fight.snapshot());
        }
        self.fight.advance(steering);
    }

    /// Goes back by `frames`, or as far as it can.
    pub fn rewind(&mut self, frames: usize) {
        let kept = self.past.len().saturating_sub(frames);
        if let Some(moment) = self.past.drain(kept..).next() {
            self.fight.restore(&moment);
        }
    }

    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        fs::write(path, serde_json::to_vec_pretty(&self.fight.save())?)?;
        Ok(())
    }

    pub fn load(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        self.fight.load(serde_json::from_slice(&fs::read(path)?)?)?;
        self.past.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn played(frames: usize) -> Playthrough {
        let mut game = Playthrough::new();
        for _ in 0..frames {
            game.advance(fight::autopilot(&game.fight.arena));
        }
        game
    }

    fn state(game: &Playthrough) -> String {
        serde_json::to_string(&game.fight.save()).unwrap()
    }

    #[test]
    fn rewinding_goes_back_as_far_as_is_kept() {
        let mut game = played(FRAMES_KEPT + 200);
        game.rewind(50);
        assert_eq!(state(&game), state(&played(FRAMES_KEPT + 150)));
        game.rewind(usize::MAX);
        game.rewind(1);
        assert_eq!(state(&game), state(&played(200)));
    }

    #[test]
    fn a_whole_file_loads_and_a_damaged_one_changes_nothing() {
        let path = std::env::temp_dir().join(format!("warden-{}.json", std::process::id()));
        let (saved, mut game) = (played(200), played(100));
        saved.save(&path).unwrap();
        let json = fs::read_to_string(&path).unwrap();

        fs::write(&path, json.replace("\"encounter\"", "\"picnic\"")).unwrap();
        assert!(game.load(&path).unwrap_err().to_string().contains("picnic"));
        assert_eq!(state(&game), state(&played(100)));

        fs::write(&path, json).unwrap();
        game.load(&path).unwrap();
        fs::remove_file(&path).unwrap();
        assert_eq!(state(&game), state(&saved));
    }
}
