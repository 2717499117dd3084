//! What a script can wait for in a Bevy world.

#[cfg(feature = "asset")]
pub(crate) mod asset;
pub(crate) mod despawn;
pub(crate) mod event;
pub(crate) mod listener;
pub(crate) mod message;
#[cfg(feature = "state")]
pub(crate) mod state;
mod topics;
