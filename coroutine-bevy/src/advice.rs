//! The error for a system parameter among a coroutine's own. Only generated code uses it.
//!
//! The macro sees only a type's name. A call passes over an inherent method whose `impl` does not
//! apply, so a game's own type of that name goes on through `Deref` to a check that does nothing.

#![allow(missing_docs)]

use std::marker::PhantomData;
use std::ops::Deref;

use bevy_ecs::system::SystemParam;

pub struct Stored<T>(PhantomData<fn() -> T>);

impl<T> Stored<T> {
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: SystemParam> Stored<T> {
    pub fn check<U: Storable>(&self, _: U) -> U::Unknown {
        unreachable!("no type is `Storable`")
    }
}

/// Has no implementation. Its unknown type silences the errors that would follow.
#[diagnostic::on_unimplemented(
    message = "a coroutine cannot take a system parameter, since it would be held from frame to frame",
    label = "lent to a system for one run",
    note = "take `#[world] world: &mut World`, and ask for it where it is needed: `world.with_params(|query: Query<..>, mut commands: Commands| ..)`"
)]
pub trait Storable {
    type Unknown;
}

pub struct Namesake;

impl Namesake {
    pub fn check<T>(&self, value: T) -> T {
        value
    }
}

impl<T> Deref for Stored<T> {
    type Target = Namesake;

    fn deref(&self) -> &Namesake {
        &Namesake
    }
}
