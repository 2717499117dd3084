//! A body means what it means as a plain function.

#![allow(
    clippy::needless_late_init,
    clippy::useless_vec,
    clippy::cmp_owned,
    reason = "the forms are what is tested"
)]

#[macro_use]
mod oracle;

mod borrows;
mod control;
mod drops;
mod expressions;
mod generators;
mod look_ups;
mod machines;
mod more_loops;
mod named;
mod names;
mod rebuilt;
mod signatures;
