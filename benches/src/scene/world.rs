//! The world of the scene, which every implementation shares.
//!
//! Scripts only add to `marks`, and a unit's `x` has one writer, so their order does not show.

use crate::workload::{checksum, scramble};

const CHANNELS: u32 = 512;

#[derive(Clone, Copy)]
pub struct Unit {
    generation: u32,
    /// Arbitrary and fixed, to keep units out of step.
    phase: u32,
    pub x: f32,
    pub marks: u32,
}

/// One life of a unit. Scripts end with the life that they were spawned in.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Life {
    pub me: u32,
    pub generation: u32,
}

/// Which script a unit runs.
pub enum Kind {
    Patrol,
    Turret,
    Door,
    Blinker,
    Guard,
    Regen,
    Spinner,
    Trap,
    Villager,
    Boss,
}

#[derive(Clone)]
pub struct World {
    pub frame: u32,
    deaths: u32,
    units: Vec<Unit>,
}

impl World {
    pub fn new(count: u32) -> Self {
        let unit = |me| Unit {
            generation: 0,
            phase: scramble(me) >> 16,
            x: 0.0,
            marks: 0,
        };
        Self {
            frame: 0,
            deaths: 0,
            units: (0..count).map(unit).collect(),
        }
    }

    /// Begins a frame, in which one unit in 2,000 dies and is born again. `reborn` is given the
    /// life that has ended.
    pub fn begin_frame(&mut self, mut reborn: impl FnMut(&Self, Life)) {
        self.frame += 1;
        while u64::from(self.deaths) < u64::from(self.frame) * u64::from(self.count()) / 2000 {
            self.deaths += 1;
            let ended = self.life(scramble(self.deaths) % self.count());
            self.at(ended.me).generation += 1;
            reborn(self, ended);
        }
    }

    /// A derived `clone_from` would allocate.
    pub fn copy_from(&mut self, other: &Self) {
        (self.frame, self.deaths) = (other.frame, other.deaths);
        self.units.clone_from(&other.units);
    }

    pub fn count(&self) -> u32 {
        self.units.len() as u32
    }

    pub fn at(&mut self, me: u32) -> &mut Unit {
        &mut self.units[me as usize]
    }

    pub fn life(&self, me: u32) -> Life {
        let generation = self.units[me as usize].generation;
        Life { me, generation }
    }

    pub fn alive(&self, life: Life) -> bool {
        self.units[life.me as usize].generation == life.generation
    }

    /// Records that a unit did `what` in this frame.
    pub fn mark(&mut self, me: u32, what: u32) {
        let mark = what.wrapping_mul(self.frame);
        let marks = &mut self.at(me).marks;
        *marks = marks.wrapping_add(mark);
    }

    /// True in 4 frames of 400.
    pub fn sees(&self, me: u32) -> bool {
        (self.frame + self.phase(me)) % 400 < 4
    }

    /// A length between `least` and twice that.
    pub fn about(&self, me: u32, least: u32) -> u32 {
        least + ((self.phase(me) ^ self.frame.wrapping_mul(97)) & 255) * least / 256
    }

    /// The channel that a unit listens to.
    pub fn channel(&self, me: u32) -> u32 {
        (self.phase(me) >> 4) % CHANNELS
    }

    /// The channel that sounds in this frame.
    pub fn sounding(&self) -> u32 {
        self.frame.wrapping_mul(197) % CHANNELS
    }

    pub fn kind(&self, me: u32) -> Kind {
        match (self.phase(me).wrapping_mul(2_654_435_761) >> 16) % 20 {
            0..4 => Kind::Patrol,
            4..6 => Kind::Turret,
            6..8 => Kind::Door,
            8..10 => Kind::Blinker,
            10..12 => Kind::Guard,
            12..14 => Kind::Regen,
            14 => Kind::Spinner,
            15 => Kind::Trap,
            16..19 => Kind::Villager,
            _ => Kind::Boss,
        }
    }

    pub fn checksum(&self) -> u64 {
        checksum(
            self.units
                .iter()
                .flat_map(|unit| [unit.x.to_bits(), unit.marks]),
        )
    }

    fn phase(&self, me: u32) -> u32 {
        self.units[me as usize].phase
    }
}
