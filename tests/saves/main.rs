//! Saving and loading whole schedulers, in JSON, RON and postcard.

mod damage;
mod formats;
mod golden;
mod mutation;
mod patches;
mod pinned;
mod resuming;
mod scene;
mod values;
