//! A boss fight with no graphics and no input device: steering goes in, and an [`Arena`] comes out.
//!
//! The scripts are in `src/scripts/`. The same seed and steering give the same bits on every
//! platform.

pub mod arena;
mod autopilot;
pub mod math;
mod physics;
mod scripts;

use std::time::Duration;

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arena::Arena;
pub use crate::autopilot::autopilot;
use crate::math::Point;
use crate::physics::Collision;
pub use crate::scripts::hero::HIT;
pub use crate::scripts::wisps::VOLLEY;
use crate::scripts::{boss, hero, wisps};

/// How much real time one [`Fight::advance`] stands for.
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub struct Fight {
    pub arena: Arena,
    pub scheduler: Scheduler<Arena>,
}

/// A fight at one moment, in memory.
pub struct Moment {
    arena: Arena,
    scripts: Snapshot<Arena>,
}

/// A fight at one moment, for any serde format.
#[derive(Serialize, Deserialize)]
pub struct SavedFight {
    arena: Arena,
    scripts: Save,
}

/// Only the scripts that are spawned. The nested ones are saved as part of these.
fn registry() -> Registry<Arena> {
    Registry::new()
        .with(boss::encounter)
        .with(hero::hero)
        .with(wisps::wisp)
}

impl Fight {
    pub fn new(seed: u64) -> Self {
        let mut arena = Arena::new(seed);
        let mut scheduler = Scheduler::new();
        scheduler.start(boss::encounter(), &mut arena);
        Self { arena, scheduler }
    }

    /// Runs one frame: the scripts, then the physics.
    pub fn advance(&mut self, steering: Point) {
        let Self { arena, scheduler } = self;
        arena.now += FRAME;
        scheduler.run_frame(FRAME, arena);

        // The scaled delta, so that a hit-stop freezes the bullets too.
        let dt = scheduler.time().delta.as_secs_f32();
        for collision in physics::step(arena, steering, dt) {
            match collision {
                Collision::HeroHit => {
                    scheduler.notify(HIT);
                }
                Collision::WispShotDown(wisp) => {
                    arena.narrate(format!("Wisp {} is shot down.", wisp.id()));
                    scheduler.remove_owner(wisp);
                }
            }
        }
    }

    pub fn snapshot(&self) -> Moment {
        let scripts = self.scheduler.snapshot();
        Moment {
            arena: self.arena.clone(),
            scripts: scripts.expect("every script derives Clone"),
        }
    }

    pub fn restore(&mut self, moment: &Moment) {
        self.arena.clone_from(&moment.arena);
        self.scheduler.restore(&moment.scripts);
    }

    pub fn save(&self) -> SavedFight {
        let scripts = self.scheduler.save(&registry());
        SavedFight {
            arena: self.arena.clone(),
            scripts: scripts.expect("every spawned script is registered"),
        }
    }

    /// Changes nothing if the save is damaged or no longer fits the scripts.
    pub fn load(&mut self, saved: SavedFight) -> Result<(), LoadError> {
        self.scheduler.load(&registry(), &saved.scripts)?;
        self.arena = saved.arena;
        Ok(())
    }
}
