//! The scheduler and its toolkit, stepped by hand and compared by whole logs.

mod beats;
mod by_hand;
mod cancelling;
mod cleanup;
mod combinators;
mod crowds;
mod faults;
mod inspector;
mod order;
mod outside;
mod pausing;
mod scene;
mod snapshots;
mod time;
mod timeouts;
