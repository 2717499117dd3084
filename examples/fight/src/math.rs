//! Vectors, angles and dice that give the same bits on every platform.
//!
//! IEEE 754 fixes the results of `+`, `-`, `*`, `/`, `sqrt` and `floor`, but not those of `sin` and
//! `cos`, which differ between C libraries. So the sine here is a polynomial.

use std::ops::{Add, AddAssign, Mul, Sub};

use serde::{Deserialize, Serialize};

/// A place or a direction. `y` grows downwards.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

pub const fn point(x: f32, y: f32) -> Point {
    Point { x, y }
}

impl Point {
    pub const DOWN: Self = point(0.0, 1.0);

    pub fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    pub fn distance(self, other: Self) -> f32 {
        (other - self).length()
    }

    /// The unit vector from here to `target`, or zero if they are the same.
    pub fn towards(self, target: Self) -> Self {
        (target - self) * (1.0 / self.distance(target).max(1e-6))
    }

    /// Rotated about the origin. A whole turn is `1.0`.
    pub fn turned(self, turns: f32) -> Self {
        let (sin, cos) = (sine(turns), sine(turns + 0.25));
        point(self.x * cos - self.y * sin, self.x * sin + self.y * cos)
    }

    /// The share `t` of the way to `target`, starting and stopping gently.
    pub fn eased(self, target: Self, t: f32) -> Self {
        self + (target - self) * (t * t * (3.0 - 2.0 * t))
    }
}

/// Within 0.0002 of the sine of an angle in turns.
fn sine(turns: f32) -> f32 {
    // Folds the angle into the quarter turn on either side of zero, where the series is close.
    let shifted = turns + 0.25;
    let folded = 0.25 - (shifted - shifted.floor() - 0.5).abs();
    let x = folded * std::f32::consts::TAU;
    let xx = x * x;
    x * (1.0 - xx / 6.0 * (1.0 - xx / 20.0 * (1.0 - xx / 42.0)))
}

/// Writes a short form, so that it fits in the inspector.
impl std::fmt::Debug for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "({:.1}, {:.1})", self.x, self.y)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

/// A linear congruential generator. It lives in the world, so it is rolled back with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005);
        self.0 = self.0.wrapping_add(1_442_695_040_888_963_407);
        let share = (self.0 >> 40) as f32 / (1 << 24) as f32;
        low + (high - low) * share
    }
}
