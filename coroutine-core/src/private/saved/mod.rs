//! A machine in serde's data model: its state, under the name of its function.
//!
//! On its own, its shape is that of a derive on the state enum, inside a newtype variant. Machines
//! have been saved so, and it never changes. In a [`Save`](crate::Save), it also hands over its
//! [`Function`], by which it is found again after a patch.

mod alone;
mod boxed;
mod extras;
mod hinted;
pub mod kinds;
mod parts;
mod read;
mod waits;
mod write;

pub use self::boxed::{Destination, boxed_with_constants, loadable, pack};
pub use self::extras::{with_constants, with_defaults};
pub use self::hinted::hinted;
pub use self::parts::{Load, Parts, loaded};
pub use self::read::deserialize;
pub use self::waits::Waited;
pub use self::write::{Saving, serialize};
pub use crate::base::literals::WithLiterals;
#[cfg(feature = "std")]
pub use crate::save::listing::{AddTo, Listed, listing};
pub use crate::save::machine::constants::{Constant, Digest, Probed};
pub use crate::save::machine::{Constants, Function, Saver};
pub use crate::save::value::Read;
pub use core::any::type_name;
#[cfg(feature = "std")]
pub use inventory;

pub type Packer<S> = Option<fn(&S, Destination<'_>) -> Read<()>>;

#[inline]
fn compiled<S: super::State>(constants: Constants) -> crate::save::machine::Compiled {
    crate::save::machine::Compiled {
        function: S::FUNCTION,
        constants,
        id: typeid::of::<S>,
    }
}

/// Lists a function for `Registry::all`.
#[cfg(feature = "std")]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($world:ty, $function:expr, $name:expr) => {
        $crate::__private::saved::inventory::submit! {
            $crate::__private::saved::Listed(|registry| {
                use $crate::__private::saved::AddTo as _;
                #[allow(deprecated)]
                let listing = $crate::__private::saved::listing::<$world, _, _>($function);
                (&&&listing).add_to(registry, $name);
            })
        }
    };
}

#[cfg(not(feature = "std"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($($unlisted:tt)*) => {};
}

pub use __list as list;
