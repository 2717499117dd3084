//! The plugin in a real headless `App`. One binary, since each one links Bevy.

mod batches;
mod clocks;
mod despawning;
mod faults;
mod frame;
#[cfg(feature = "serde")]
mod fresh_app;
mod groups;
mod lanes;
mod listening;
mod mapping;
mod names;
mod netcode;
mod pace;
mod params;
mod rollback;
#[cfg(feature = "serde")]
mod saves;
mod script_timelines;
mod scripts;
mod spawning;
mod support;
