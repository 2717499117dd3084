//! Running a scheduler along with the world.

mod faults;
pub(crate) mod loan;
pub(crate) mod pause;
mod settle;
pub(crate) mod turn;
