//! Writes the items around the closures: the state enum, its tables, and the function itself.

pub mod bounds;
mod boxed;
pub mod function;
pub mod listing;
pub mod named;
mod owners;
mod saved;
mod state;
mod table;
