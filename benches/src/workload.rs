//! What a row of the table is made of.

/// One implementation of a workload, set up and ready to run.
pub trait Subject {
    fn frame(&mut self);
    /// A checksum of all the work so far, the same in every implementation.
    fn result(&mut self) -> u64;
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
    /// The most that ours should take, as a multiple of the baseline.
    pub target: f64,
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
