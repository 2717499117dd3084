//! The world that the scripts act on. It is plain data, so it can be cloned and saved.

use std::time::Duration;

use coroutine_core::prelude::Owner;
use serde::{Deserialize, Serialize};

use crate::math::{Dice, Point, point};

pub const WIDTH: f32 = 560.0;
pub const HEIGHT: f32 = 640.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Arena {
    pub hero: Hero,
    pub boss: Boss,
    pub wisps: Vec<Wisp>,
    /// What the boss and its wisps have fired.
    pub bullets: Vec<Bullet>,
    /// What the hero has fired.
    pub arrows: Vec<Point>,
    pub beam: Option<Beam>,
    pub blasts: Vec<Blast>,
    pub dice: Dice,
    /// Real time, which goes on through a hit-stop.
    pub now: Duration,
    pub timeline: Vec<Entry>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hero {
    pub at: Point,
    pub lives: u32,
    pub invulnerable: bool,
}

impl Hero {
    pub const LIVES: u32 = 5;
    pub const RADIUS: f32 = 4.0;
    pub const SPEED: f32 = 210.0;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Boss {
    pub at: Point,
    pub health: u32,
    /// From 1 to 3, or 0 during its entrance.
    pub phase: u32,
    pub shielded: bool,
}

impl Boss {
    pub const HEALTH: u32 = 180;
    pub const RADIUS: f32 = 36.0;
    pub const HOME: Point = point(WIDTH / 2.0, 140.0);
}

/// A minion. Its scripts belong to `owner`, and end when it does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wisp {
    pub owner: Owner,
    pub at: Point,
    pub health: u32,
}

impl Wisp {
    pub const HEALTH: u32 = 6;
    pub const RADIUS: f32 = 16.0;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet {
    pub kind: Shot,
    pub at: Point,
    pub velocity: Point,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Shot {
    Orb,
    Dart,
    Spark,
    Ember,
}

impl Shot {
    pub fn radius(self) -> f32 {
        match self {
            Self::Orb => 7.0,
            Self::Ember => 5.0,
            Self::Dart | Self::Spark => 4.0,
        }
    }

    fn speed(self) -> f32 {
        match self {
            Self::Orb => 110.0,
            Self::Ember => 125.0,
            Self::Spark => 190.0,
            Self::Dart => 240.0,
        }
    }
}

/// A column of light as tall as the arena. It is only a warning until it burns.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Beam {
    pub x: f32,
    pub burning: bool,
}

impl Beam {
    pub const RADIUS: f32 = 22.0;

    pub fn warning(x: f32) -> Self {
        Self { x, burning: false }
    }

    pub fn ignited(mut self) -> Self {
        self.burning = true;
        self
    }
}

/// A harmless flash.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blast {
    pub at: Point,
    pub radius: f32,
    /// Rises from 0 to 1, when it is gone.
    pub age: f32,
}

/// A line of the timeline.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub time: Duration,
    pub boss_health: u32,
    pub lives: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Victory,
    Defeat,
}

impl Arena {
    pub fn new(seed: u64) -> Self {
        Self {
            hero: Hero {
                at: point(WIDTH / 2.0, HEIGHT - 90.0),
                lives: Hero::LIVES,
                invulnerable: false,
            },
            boss: Boss {
                at: point(WIDTH / 2.0, -80.0),
                health: Boss::HEALTH,
                phase: 0,
                shielded: false,
            },
            wisps: Vec::new(),
            bullets: Vec::new(),
            arrows: Vec::new(),
            beam: None,
            blasts: Vec::new(),
            dice: Dice::new(seed),
            now: Duration::ZERO,
            timeline: Vec::new(),
            outcome: None,
        }
    }

    pub fn narrate(&mut self, text: impl Into<String>) {
        self.timeline.push(Entry {
            time: self.now,
            boss_health: self.boss.health,
            lives: self.hero.lives,
            text: text.into(),
        });
    }

    pub fn fire(&mut self, kind: Shot, at: Point, direction: Point) {
        let velocity = direction * kind.speed();
        self.bullets.push(Bullet { kind, at, velocity });
    }

    pub fn blast(&mut self, at: Point, radius: f32) {
        let age = 0.0;
        self.blasts.push(Blast { at, radius, age });
    }

    pub fn add_wisp(&mut self, owner: Owner, at: Point) {
        let health = Wisp::HEALTH;
        self.wisps.push(Wisp { owner, at, health });
    }

    pub fn wisp(&mut self, owner: Owner) -> &mut Wisp {
        let wisp = self.wisps.iter_mut().find(|wisp| wisp.owner == owner);
        wisp.expect("a wisp is there for as long as its script runs")
    }

    pub fn remove_wisp(&mut self, owner: Owner) {
        let at = self.wisp(owner).at;
        self.blast(at, 50.0);
        self.wisps.retain(|wisp| wisp.owner != owner);
    }
}
