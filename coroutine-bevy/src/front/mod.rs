//! What a game adds and calls: the plugins, and the methods on Bevy's types.

pub(crate) mod access;
pub(crate) mod commands;
pub(crate) mod lane;
pub(crate) mod mapping;
pub(crate) mod plugin;
