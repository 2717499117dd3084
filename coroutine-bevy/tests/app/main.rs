//! The plugin in a real headless `App`. One binary, since each one links Bevy.

mod clocks;
mod despawning;
mod faults;
mod listening;
mod names;
mod pace;
mod rollback;
#[cfg(feature = "serde")]
mod saves;
mod spawning;
mod support;
