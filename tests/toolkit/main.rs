//! Whole logs of children, owner trees, fast-forward, lengths, futures and the inspector.

mod children;
mod conditions;
mod control;
mod engine;
mod futures;
mod inspector;
mod lengths;
mod memory;
mod owners;
#[allow(dead_code, reason = "the scheduler's tests use the rest")]
#[path = "../scheduler/scene.rs"]
mod scene;
mod skipping;
mod threads;
mod watched;
