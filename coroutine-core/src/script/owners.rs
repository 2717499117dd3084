//! Renaming the owners that machines hold, for a world whose entities have new ids.

use alloc::vec::Vec;

use crate::base::id::Owner;

/// Gives the new id of each owner.
pub type OwnerMap<'a> = dyn FnMut(Owner) -> Owner + 'a;

/// The values that scripts hold. A plugin implements [`MapOwners`] for it.
#[derive(Debug)]
pub enum HeldValues {}

/// Tells [`map_owners`](crate::engine::map_owners) how to rename the entities in a `T`.
///
/// `Plugin` is any type of the plugin's own, which lets it write a blanket implementation. With the
/// feature `map-owners`, each script asks this of every local that it holds, by the type that the
/// local has in the function as written. A type parameter counts only if its bounds say so.
///
/// ```
/// use coroutine_core::Owner;
/// use coroutine_core::engine::{HeldValues, MapOwners, OwnerMap};
///
/// /// The engine's own trait.
/// trait HasIds {
///     fn ids(&mut self) -> Vec<&mut u64>;
/// }
///
/// enum MyPlugin {}
///
/// impl<T: HasIds> MapOwners<MyPlugin, T> for HeldValues {
///     fn map_owners(value: &mut T, map: &mut OwnerMap<'_>) {
///         for id in value.ids() {
///             *id = map(Owner::new(*id)).id();
///         }
///     }
/// }
/// ```
pub trait MapOwners<Plugin, T> {
    /// Passes each entity in `value` through `map`, once.
    fn map_owners(value: &mut T, map: &mut OwnerMap<'_>);
}

impl MapOwners<Owner, Owner> for HeldValues {
    fn map_owners(owner: &mut Owner, map: &mut OwnerMap<'_>) {
        *owner = map(*owner);
    }
}

impl MapOwners<Owner, Option<Owner>> for HeldValues {
    fn map_owners(owner: &mut Option<Owner>, map: &mut OwnerMap<'_>) {
        *owner = owner.map(map);
    }
}

impl MapOwners<Owner, Vec<Owner>> for HeldValues {
    fn map_owners(owners: &mut Vec<Owner>, map: &mut OwnerMap<'_>) {
        for owner in owners {
            *owner = map(*owner);
        }
    }
}

/// A wait that keeps values of a type that it knows nothing about, such as the events that it has
/// heard. The script that yields it does know the type, and asks [`MapOwners`] about it.
pub trait Holds {
    /// What it keeps.
    type Value;

    /// Shows each of them to `visit`.
    fn each_value(&mut self, visit: &mut dyn FnMut(&mut Self::Value));
}

/// As [`Holds`], for the `N`th of several types.
#[doc(hidden)]
pub trait HoldsNth<const N: usize> {
    type Value;

    fn each_nth(&mut self, visit: &mut dyn FnMut(&mut Self::Value));
}

/// Implements [`Holds`] for a type with one field that matters.
macro_rules! holds_field {
    ([$($generics:tt)*] $holder:ty => $($field:tt).+ : $value:ty) => {
        impl<$($generics)*> crate::script::owners::Holds for $holder {
            type Value = $value;

            fn each_value(&mut self, visit: &mut dyn FnMut(&mut $value)) {
                visit(&mut self.$($field).+);
            }
        }
    };
}

pub(crate) use holds_field;
