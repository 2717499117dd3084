//! Saving and loading whole schedulers, in JSON, RON and postcard.

mod compact;
mod damage;
mod formats;
mod golden;
mod literals;
mod locals;
mod mutation;
mod patches;
mod pinned;
mod places;
mod recovery;
mod resuming;
mod scene;
mod values;
mod waits;
