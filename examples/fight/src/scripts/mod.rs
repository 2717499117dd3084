//! Everything in the fight that takes time. Start at [`boss::encounter`].
//!
//! Each script derives `Clone` for rollback, `Serialize` and `Deserialize` for saves, and `Debug`
//! to show its locals in the inspector. A label, as in `yield_!('dazed: 4.0)`, names a state.

pub mod attacks;
pub mod boss;
pub mod effects;
pub mod hero;
pub mod wisps;
