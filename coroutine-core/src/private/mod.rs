//! What only generated code uses. None of it is covered by the promise of compatibility.

#![allow(missing_docs)]

pub mod advice;
mod body;
pub mod borrowed;
pub mod boxed;
pub mod chapters;
pub mod cursor;
pub mod ends;
pub mod exit;
mod held;
mod ignored;
mod locals;
mod machine;
pub mod order;
#[cfg(feature = "map-owners")]
pub mod owners;
pub mod probe;
#[cfg(feature = "serde")]
pub mod saved;
mod slot;
pub mod stand_in;
mod state;
mod suspend;
#[cfg(feature = "__testing")]
pub mod testing;

// The user's crate may have no prelude, or may have given these names to something else.
pub use core::cell::Cell;
pub use core::clone::Clone;
pub use core::cmp::{Eq, PartialEq};
pub use core::convert::{Infallible, identity};
pub use core::default::Default;
pub use core::fmt::{self, Debug};
pub use core::hash::{Hash, Hasher};
pub use core::iter::{FusedIterator, IntoIterator, Iterator};
pub use core::marker::{Copy, PhantomData, Send, Sized, Sync};
pub use core::mem::drop;
pub use core::ops::ControlFlow::{Break, Continue};
pub use core::ops::{Drop, Fn};
pub use core::option::Option::{self, None, Some};
pub use core::result::Result::{self, Ok};

#[cfg(feature = "serde")]
pub use serde::{self, Deserialize, Serialize, de::DeserializeOwned};

/// Keeps a reference from lending its own lifetime to a trait object.
pub type Same<T> = T;

pub use self::advice::{Nests, nested};
pub use self::body::Next::{self, Again, Return, Yield};
pub use self::body::{Body, coroutine, generate, generator};
pub use self::held::{HeldOverYield, held};
pub use self::ignored::{Ignored, OnDrop};
pub use self::locals::{Held, Local, Locals, Table, Visitor, debug, show};
pub use self::machine::machine;
pub use self::probe::{Probe, Settled, only_for_types, still_borrowed};
pub use self::slot::{Unheld, occupy, replace};
pub use self::state::{
    Cloner, Debugger, State, bug, is_at_an_end, jumped, resumed_after_end, store, take,
};
pub use self::suspend::{
    NoClones, begin, begin_plain, begin_whole, begun, describe, tween_body, until_body,
};
pub use crate::base::step::Step::{self, Complete, Yielded};
pub use crate::base::wait::{Wait, begin_polling, next_tick, polled, seconds};
pub use crate::script::cleanup::deferred;
pub use crate::script::coroutine::Coroutine;
pub use crate::script::cx::Cx;
pub use crate::script::diagram::{At, Diagram, diagram};
pub use crate::script::generator::Generator;
pub use crate::script::inspector::Inspector;
pub use crate::script::lent::{Lend, Lent};
pub use crate::script::stateless::stateless;
pub use crate::script::yieldable::{Pending, Plain, Yieldable};
pub use crate::waits::either::Either;
pub use crate::waits::every::{LentBeat, lend_beat, return_beats};
pub use crate::waits::polled::{Captured, tween, until};
