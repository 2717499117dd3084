//! The baseline of the scene: a `Vec` for each type of script, with no handles and no order.

pub mod states;

use serde::{Deserialize, Serialize};

use self::states::*;
use super::world::{Kind, Life, World};
use super::{Format, Scripts};

type List<T> = Vec<(Life, T)>;

macro_rules! lists {
    ($($list:ident: $state:ty,)*) => {
        #[derive(Default, Serialize, Deserialize)]
        pub struct ByHand {
            $($list: List<$state>,)*
        }

        impl ByHand {
            /// A derived `clone_from` would allocate.
            fn copy_from(&mut self, other: &Self) {
                $(self.$list.clone_from(&other.$list);)*
            }

            fn lines(&self) -> Vec<String> {
                let mut lines = Vec::new();
                $(lines.extend(self.$list.iter().map(|it| format!("{it:?}")));)*
                lines
            }
        }
    };
}

lists! {
    patrols: Patrol,
    turrets: Turret,
    bullets: Bullet,
    doors: Door,
    blinkers: Blinker,
    guards: Guard,
    regens: Regen,
    spinners: Spinner,
    traps: Trap,
    poisons: Poison,
    villagers: Villager,
    bosses: Boss,
}

/// Updates those whose unit lives, and drops the rest.
#[inline(always)]
fn each<T>(list: &mut List<T>, w: &mut World, mut update: impl FnMut(&mut T, &mut World, Life)) {
    sift(list, |state, life| {
        let alive = w.alive(life);
        if alive {
            update(state, w, life);
        }
        alive
    });
}

/// As `retain_mut`, but it does not keep the order.
#[inline(always)]
fn sift<T>(list: &mut List<T>, mut keep: impl FnMut(&mut T, Life) -> bool) {
    let mut index = 0;
    while let Some((life, state)) = list.get_mut(index) {
        if keep(state, *life) {
            index += 1;
        } else {
            list.swap_remove(index);
        }
    }
}

impl Scripts for ByHand {
    type Snapshot = Self;

    fn new() -> Self {
        Self::default()
    }

    fn spawn(&mut self, world: &World, me: u32) {
        let life = world.life(me);
        match world.kind(me) {
            Kind::Patrol => self.patrols.push((life, Patrol::Start)),
            Kind::Turret => self.turrets.push((life, Turret::Start)),
            Kind::Door => self.doors.push((life, Door::Start)),
            Kind::Blinker => self.blinkers.push((life, Blinker { left: 0 })),
            Kind::Guard => self.guards.push((life, Guard::Start)),
            Kind::Regen => self.regens.push((life, Regen { frames: 1 })),
            Kind::Spinner => self.spinners.push((life, Spinner)),
            Kind::Trap => self.traps.push((life, Trap::Start)),
            Kind::Villager => self.villagers.push((life, Villager::Start)),
            Kind::Boss => self.bosses.push((life, Boss::Start)),
        }
    }

    fn frame(&mut self, w: &mut World) {
        w.begin_frame(|w, ended| self.spawn(w, ended.me));
        let sounding = w.sounding();
        // These go first, so that those spawned below begin in the next frame.
        sift(&mut self.bullets, |it, life| {
            w.alive(life) && it.flies(w, life.me)
        });
        sift(&mut self.poisons, |it, life| it.lasts(w, life));

        each(&mut self.patrols, w, |it, w, life| it.update(w, life.me));
        each(&mut self.turrets, w, |it, w, life| {
            it.update(w, life.me, || {
                self.bullets.push((life, Bullet { flown: 0 }))
            });
        });
        each(&mut self.doors, w, |it, w, life| {
            it.update(w, life.me, sounding)
        });
        each(&mut self.blinkers, w, |it, w, life| it.update(w, life.me));
        each(&mut self.guards, w, |it, w, life| it.update(w, life.me));
        each(&mut self.regens, w, |it, w, life| it.update(w, life.me));
        each(&mut self.spinners, w, |it, w, life| it.update(w, life.me));
        each(&mut self.traps, w, |it, w, life| {
            it.update(w, life.me, || self.poisons.push((life, Poison::NEW)));
        });
        each(&mut self.villagers, w, |it, w, life| {
            it.update(w, life.me, sounding)
        });
        each(&mut self.bosses, w, |it, w, life| it.update(w, life.me));
    }

    fn snapshot_into(&self, snapshot: &mut Self) {
        snapshot.copy_from(self);
    }

    fn restore(&mut self, snapshot: &Self) {
        self.copy_from(snapshot);
    }

    fn save(&self, format: Format) -> Vec<u8> {
        format.write(self)
    }

    fn load(&mut self, format: Format, bytes: &[u8]) {
        *self = match format {
            Format::Postcard => postcard::from_bytes(bytes).expect("this build made the save"),
            Format::Json => serde_json::from_slice(bytes).expect("this build made the save"),
        };
    }

    fn checksum(&self) -> u64 {
        xxhash_rust::xxh64::xxh64(&self.save(Format::Postcard), 0)
    }

    fn describe(&self) -> Vec<String> {
        self.lines()
    }
}
