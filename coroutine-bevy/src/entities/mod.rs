//! The components that tie coroutines to entities. Each file imports only those listed before it:
//! `watch`, `pace`, `group`, `owners`, `script`.

pub(crate) mod group;
pub(crate) mod owners;
pub(crate) mod pace;
pub(crate) mod script;
pub(crate) mod watch;
