//! Plain values and containers, which know nothing of scheduling.

pub(crate) mod beat;
pub(crate) mod clock;
pub(crate) mod hints;
pub(crate) mod id;
pub(crate) mod index;
pub(crate) mod length;
pub(crate) mod lists;
#[cfg(feature = "serde")]
pub(crate) mod literals;
pub(crate) mod marked;
pub(crate) mod options;
pub(crate) mod own_clocks;
pub(crate) mod point;
#[cfg(feature = "map-owners")]
pub(crate) mod probe;
pub(crate) mod ranked;
pub(crate) mod slab;
pub(crate) mod step;
pub(crate) mod sync;
pub(crate) mod timing;
pub(crate) mod unwind;
pub(crate) mod wait;
