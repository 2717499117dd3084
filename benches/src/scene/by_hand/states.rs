//! The scene's scripts as state machines. Their countdowns are in milliseconds.

use serde::{Deserialize, Serialize};

use crate::scene::world::{Life, World};
use crate::workload::{FRAME, FRAME_MS};

/// Counts down by a frame.
pub fn over(left: &mut u32) -> bool {
    *left = left.saturating_sub(FRAME_MS);
    *left == 0
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Walk {
    from: f32,
    by: f32,
    gone: u32,
}

impl Walk {
    fn new(w: &mut World, me: u32, by: f32) -> Self {
        Self {
            from: w.at(me).x,
            by,
            gone: 0,
        }
    }

    fn done(&mut self, w: &mut World, me: u32) -> bool {
        self.gone += FRAME_MS;
        w.at(me).x = self.from + self.by * (self.gone as f32 / 800.0).min(1.0);
        self.gone >= 800
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Attack {
    WindUp(u32),
    Active(u32),
    Recover(u32),
}

impl Attack {
    const NEW: Self = Self::WindUp(300);

    fn done(&mut self, w: &mut World, me: u32) -> bool {
        match self {
            Self::WindUp(left) => {
                if over(left) {
                    w.mark(me, 1);
                    *self = Self::Active(1)
                }
            }
            Self::Active(6) => *self = Self::Recover(500),
            Self::Active(hits) => {
                w.mark(me, 1);
                *hits += 1
            }
            Self::Recover(left) => return over(left),
        }
        false
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Patrol {
    Start,
    Rest(u32),
    Walk(Walk),
}

impl Patrol {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        match self {
            Self::Start => *self = Self::Rest(w.about(me, 1500)),
            Self::Rest(left) => {
                if over(left) {
                    *self = Self::Walk(Walk::new(w, me, 3.0))
                }
            }
            Self::Walk(walk) => {
                if walk.done(w, me) {
                    *self = Self::Rest(w.about(me, 1500))
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Turret {
    Start,
    Watch,
    Fire { shots: u32, left: u32 },
    Reload(u32),
}

impl Turret {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32, mut shoot: impl FnMut()) {
        let mut fire = |shots| {
            shoot();
            Self::Fire { shots, left: 150 }
        };
        match self {
            Self::Start => *self = Self::Watch,
            Self::Watch => {
                if w.sees(me) {
                    *self = fire(1)
                }
            }
            Self::Fire { shots, left } => {
                if over(left) {
                    *self = if *shots < 3 {
                        fire(*shots + 1)
                    } else {
                        Self::Reload(2000)
                    }
                }
            }
            Self::Reload(left) => {
                if over(left) {
                    *self = Self::Watch
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bullet {
    pub flown: u32,
}

impl Bullet {
    #[inline]
    pub fn flies(&mut self, w: &mut World, me: u32) -> bool {
        let flies = self.flown < 30;
        if flies {
            w.mark(me, self.flown);
            self.flown += 1;
        }
        flies
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Door {
    Start,
    Shut(u32),
    Opening(Walk),
    Open(u32),
}

impl Door {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32, sounding: u32) {
        match self {
            Self::Start => *self = Self::Shut(w.channel(me)),
            Self::Shut(channel) => {
                if *channel == sounding {
                    *self = Self::Opening(Walk::new(w, me, 1.0))
                }
            }
            Self::Opening(walk) => {
                if walk.done(w, me) {
                    *self = Self::Open(3000)
                }
            }
            Self::Open(left) => {
                if over(left) {
                    w.mark(me, 2);
                    *self = Self::Shut(w.channel(me))
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blinker {
    pub left: u32,
}

impl Blinker {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        if over(&mut self.left) {
            w.mark(me, 3);
            self.left = w.about(me, 250);
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Guard {
    Start,
    Rest(u32),
    Watch(u32),
    Attack(Attack),
}

impl Guard {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        match self {
            Self::Start => *self = Self::Rest(w.about(me, 2000)),
            Self::Rest(left) => {
                if over(left) {
                    *self = Self::Watch(2000)
                }
            }
            Self::Watch(_) if w.sees(me) => *self = Self::Attack(Attack::NEW),
            Self::Watch(left) => {
                if over(left) {
                    *self = Self::Rest(w.about(me, 2000))
                }
            }
            Self::Attack(attack) => {
                if attack.done(w, me) {
                    *self = Self::Rest(w.about(me, 2000))
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Regen {
    pub frames: u32,
}

impl Regen {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        self.frames -= 1;
        if self.frames == 0 {
            w.mark(me, 4);
            self.frames = w.about(me, 30);
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spinner;

impl Spinner {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        w.at(me).x += FRAME.as_secs_f32();
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Trap {
    Start,
    Armed(u32),
}

impl Trap {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32, spring: impl FnOnce()) {
        match self {
            Self::Start => *self = Self::Armed(w.about(me, 5000)),
            Self::Armed(left) => {
                if over(left) {
                    spring();
                    *left = w.about(me, 5000);
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Poison {
    doses: u32,
    left: u32,
}

impl Poison {
    pub const NEW: Self = Self { doses: 0, left: 0 };

    /// Once it has begun, it leaves a last mark however it ends.
    #[inline]
    pub fn lasts(&mut self, w: &mut World, life: Life) -> bool {
        let alive = w.alive(life);
        if alive && !over(&mut self.left) {
            return true;
        }
        if alive && self.doses < 5 {
            w.mark(life.me, 6);
            (self.doses, self.left) = (self.doses + 1, 500);
            return true;
        }
        if self.doses > 0 {
            w.mark(life.me, 5);
        }
        false
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Villager {
    Start,
    Idle(u32, u32),
    Flee(Walk),
}

impl Villager {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32, sounding: u32) {
        let idle = |w: &World| Self::Idle(w.channel(me), w.about(me, 3000));
        match self {
            Self::Start => *self = idle(w),
            Self::Idle(channel, _) if *channel == sounding => {
                *self = Self::Flee(Walk::new(w, me, -5.0))
            }
            Self::Idle(_, left) => {
                if over(left) {
                    w.mark(me, 7);
                    *self = idle(w)
                }
            }
            Self::Flee(walk) => {
                if walk.done(w, me) {
                    *self = idle(w)
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Boss {
    Start,
    Rest(u32),
    Attack(u32, Attack),
    Walk(Walk),
}

impl Boss {
    #[inline]
    pub fn update(&mut self, w: &mut World, me: u32) {
        match self {
            Self::Start => *self = Self::Rest(w.about(me, 4000)),
            Self::Rest(left) => {
                if over(left) {
                    *self = Self::Attack(1, Attack::NEW)
                }
            }
            Self::Attack(nth, attack) => {
                if attack.done(w, me) {
                    *self = if *nth < 2 {
                        Self::Attack(2, Attack::NEW)
                    } else {
                        Self::Walk(Walk::new(w, me, 2.0))
                    };
                }
            }
            Self::Walk(walk) => {
                if walk.done(w, me) {
                    *self = Self::Rest(w.about(me, 4000))
                }
            }
        }
    }
}
