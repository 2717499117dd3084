//! What a game adds and calls: the plugins, and the methods on Bevy's types.

pub(crate) mod access;
pub(crate) mod commands;
pub(crate) mod lane;
#[cfg(feature = "serde")]
pub(crate) mod mapping;
pub(crate) mod pause;
pub(crate) mod plugin;
#[cfg(feature = "serde")]
pub(crate) mod saves;
