//! A compiled function's state in a save: how it is written, and how it is fitted to the function
//! as that is now.
//!
//! A machine is a variant named after its function, around a variant of [`STATE`] whose fields are
//! its locals.
//!
//! | file | job |
//! |---|---|
//! | [`function`] | What the compiler says of a function, and what a save says of one. |
//! | [`catalogue`] | The functions that a registry can reach, and which nests which. |
//! | [`write`](mod@write), [`read`], [`fill`] | One machine. |
//! | [`plans`] | Spares the search for a state that has been met before. |
//! | [`patch`], [`programs`], [`moves`] | Where a state goes, by its outline and by the author's decisions. |
//! | [`locals`], [`waits`] | What it gets there: its values, and its share of the scheduler's waits. |
//! | [`scripts`] | The registered types, by which a `.boxed()` machine is written and read. |
//! | [`packed`] | A `boxed` machine outside a save. |
//! | [`own`] | How a machine knows a save from any other format. |

mod catalogue;
pub(crate) mod constants;
mod fill;
mod function;
mod load;
mod locals;
mod moves;
pub(crate) mod own;
mod packed;
mod patch;
mod plans;
mod programs;
mod read;
mod scripts;
mod waits;
mod write;

pub(super) use self::catalogue::{Catalogue, Entry};
pub use self::function::{Compiled, Constants, Function, Kind};
pub(super) use self::function::{Description, bare_name};
pub(super) use self::load::{Explorer, Load, Rules};
pub use self::load::{Reader, Scope};
pub(super) use self::locals::{outermost_local, outermost_state};
pub(super) use self::moves::{Decision, Moves, lines};
pub use self::moves::{LineError, Move};
pub(crate) use self::packed::Packed;
pub(super) use self::patch::{Case, Destinations};
pub(crate) use self::read::{Held, Slots};
pub(super) use self::scripts::{FormerNames, Script, Scripts};
pub(super) use self::waits::Resumed;
pub use self::write::{Gathered, Saver, StateWriter};

/// The names by which serde knows a machine's two enums.
pub(crate) const WRAPPER: &str = "__Coroutine";
pub(crate) const STATE: &str = "__CoroutineState";

/// The first state and the last.
pub(super) const START: &str = "Start";
pub(super) const FINISHED: &str = "Done";

/// The field of a state that holds what it waits for.
pub(super) const WAITING: &str = "waiting";

#[cold]
fn finished() -> super::value::ValueError {
    super::value::ValueError::damage(
        "it is in state `Done`, and a finished coroutine cannot be resumed",
    )
}
