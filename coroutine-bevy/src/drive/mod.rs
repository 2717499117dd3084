//! Running a scheduler along with the world.

mod faults;
pub(crate) mod loan;
mod settle;
pub(crate) mod turn;
