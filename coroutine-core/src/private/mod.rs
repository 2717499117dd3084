//! What only generated code and plugins use. None of it is covered by the promise of compatibility.

#![allow(missing_docs)]

pub mod cursor;
pub mod engine;
pub mod exit;
mod held;
mod machine;
pub mod probe;
mod resident;
#[cfg(feature = "serde")]
pub mod saved;
mod state;
mod stateless;
mod suspend;

// The user's crate may have no prelude, or may have given these names to something else.
pub use core::clone::Clone;
pub use core::cmp::{Eq, PartialEq};
pub use core::convert::{Infallible, identity};
pub use core::default::Default;
pub use core::fmt::{self, Debug};
pub use core::hash::{Hash, Hasher};
pub use core::iter::{FusedIterator, IntoIterator, Iterator};
pub use core::marker::{Copy, PhantomData, Send, Sized, Sync};
pub use core::ops::ControlFlow::{Break, Continue};
pub use core::option::Option::{self, None, Some};
pub use core::result::Result::{self, Ok};

#[cfg(feature = "serde")]
pub use serde::{self, Deserialize, Serialize, de::DeserializeOwned};

pub use self::held::HeldOverYield;
pub use self::machine::{Machine, coroutine_body, generator_body, machine};
pub use self::probe::{Probe, only_for_types, still_borrowed};
pub use self::resident::{Resident, resident};
pub use self::state::{
    Run, State, Suspended, debug, diagram_of, inspect, resumed_after_end, store, take, wrong_state,
};
pub use self::stateless::Stateless;
pub use self::suspend::{begin, begin_plain, begin_whole, tween_body, until_body};
pub use crate::diagram::{StateInfo, diagram};
pub use crate::yieldable::{Pending, Plain};
pub use crate::{
    Coroutine, Cx, Diagram, Generator, Inspector, Step, Wait, Yieldable, next_tick, seconds,
};

// The waits that macros expand to.
pub use crate::toolkit::every::{LentBeat, lend_beat, return_beats};
pub use crate::toolkit::tween::tween;
pub use crate::toolkit::until::until;
pub use crate::wait::{begin_polling, polled};
