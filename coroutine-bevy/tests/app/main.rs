//! The plugin in a real headless `App`. One binary, since each one links Bevy.

#[cfg(feature = "asset")]
mod assets;
mod batches;
mod clocks;
mod despawning;
mod faults;
mod frame;
#[cfg(feature = "serde")]
mod fresh_app;
mod groups;
mod inspector;
mod lanes;
mod listening;
#[cfg(feature = "serde")]
mod mapping;
mod names;
#[cfg(feature = "serde")]
mod netcode;
mod pace;
mod params;
mod pause_menu;
#[cfg(feature = "serde")]
mod released_saves;
mod rollback;
#[cfg(feature = "serde")]
mod save_scripts;
#[cfg(feature = "serde")]
mod saves;
#[cfg(feature = "serde")]
mod script_timelines;
mod scripts;
mod spawning;
#[cfg(feature = "state")]
mod states;
mod support;
