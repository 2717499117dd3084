//! Iterators that are split in two: a place, which is plain data, and what it is a place in, which is
//! borrowed afresh on each resume. They give the same items as the standard ones of their names.

mod adapters;
mod maps;
mod sources;
mod starts;
#[cfg(test)]
mod tests;

pub use self::adapters::*;
pub use self::maps::*;
pub use self::sources::*;
pub use self::starts::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

impl End {
    #[inline(always)]
    fn other(self) -> Self {
        match self {
            Self::Front => Self::Back,
            Self::Back => Self::Front,
        }
    }
}

/// A place in the data `D`.
///
/// rustc has checked the same loop over the standard iterators, so the back and the length are only
/// asked of walks that have them. A place from a damaged save may give wrong items, but never panics.
pub trait Walk<D> {
    /// Passes up to `count` items at one end, and says how many were missing.
    fn pass(&mut self, data: &D, end: End, count: usize) -> usize;

    /// How many items are left. The pieces of a string are not counted, and no adapter is put around a count.
    fn remaining(&self, _data: &D) -> usize {
        unreachable!("this walk has no length")
    }
}

/// An item is wanted for the first time.
pub struct First;
/// It is wanted for its borrows, after a resume.
pub struct Again;

/// Only an item of a map that is borrowed mutably is bound to `'d`.
pub trait Fetch<'d, D, Time> {
    type Item;

    /// The item that was passed last.
    fn item(&self, data: &'d mut D, end: End) -> Option<Self::Item>;
}
