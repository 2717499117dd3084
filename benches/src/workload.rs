//! What a row of the table is made of, and what several rows share.

use std::time::Duration;

/// The length of a frame, in milliseconds and as a `Duration`.
pub const FRAME_MS: u32 = 16;
pub const FRAME: Duration = ms(FRAME_MS);

pub const fn ms(length: u32) -> Duration {
    Duration::from_millis(length as u64)
}

/// One implementation of a workload, set up and ready to run.
pub trait Subject {
    /// Does the work that is timed, once. In most workloads that is a frame of a game.
    fn frame(&mut self);
    /// A checksum of all the work so far, the same in every implementation.
    fn result(&mut self) -> u64;
    /// The size of what it wrote, if it writes anything.
    fn bytes(&self) -> Option<usize> {
        None
    }
}

/// Sets up a subject with that many coroutines.
pub type Build = fn(u32) -> Box<dyn Subject>;

pub struct Workload {
    /// Selects it on the command line.
    pub name: &'static str,
    pub description: &'static str,
    pub count: u32,
    /// The frames that it takes to reach a steady state.
    pub warm_up: u32,
    /// The frames that are timed together.
    pub sample: u32,
    pub baseline: (&'static str, Build),
    pub ours: Build,
    pub peers: Vec<(&'static str, Build)>,
}

/// A fixed scramble, where a workload needs arbitrary numbers.
pub fn scramble(number: u32) -> u32 {
    let mut bits = u64::from(number) + 1;
    for _ in 0..3 {
        bits = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits ^= bits >> 32;
    }
    bits as u32
}

/// The frames that a looping timer waits: 6 to 120.
pub fn period_of(id: u32) -> u32 {
    6 + scramble(id) % 115
}

/// Depends on each value and on its place. It is zero if they all are, so idle subjects show.
pub fn checksum(values: impl IntoIterator<Item = u32>) -> u64 {
    values.into_iter().fold(0, |sum, value| {
        (sum ^ u64::from(value)).wrapping_mul(0x100_0000_01b3)
    })
}
