//! Saving and loading whole schedulers, in JSON, RON and postcard.

mod across;
mod compact;
mod conflicts;
mod damage;
mod formats;
mod golden;
mod indirect;
mod listing;
mod literals;
mod locals;
mod moves;
mod mutation;
mod patches;
mod pinned;
mod places;
mod records;
mod recovery;
mod resuming;
mod scene;
mod strays;
mod values;
mod waits;
