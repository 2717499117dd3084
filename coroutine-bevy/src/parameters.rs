//! The error for a system parameter that is passed to a coroutine.
//!
//! The macro sees only a type's name, so it calls `Stored::of(&argument).check()`. For a type of the
//! user's, that goes through `Deref` to a method that does nothing.

use std::marker::PhantomData;
use std::ops::Deref;

use bevy_ecs::system::SystemParam;

pub struct Stored<T>(PhantomData<fn() -> T>);

impl<T> Stored<T> {
    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: SystemParam> Stored<T> {
    pub fn check<U: Storable>(&self)
    where
        T: Is<Itself = U>,
    {
    }
}

/// Has no implementation.
#[diagnostic::on_unimplemented(
    message = "a coroutine cannot take a system parameter, which lasts for only one run of a system",
    label = "this would be stored in the coroutine",
    note = "take `#[world] world: &mut World`, and between yields call `world.with_params(|query: Query<..>, mut commands: Commands| ..)`"
)]
pub trait Storable {}

/// Keeps the bound out of the search for a method.
pub trait Is {
    type Itself;
}

impl<T> Is for T {
    type Itself = T;
}

/// Some other type of the same name.
pub struct Namesake;

impl Namesake {
    #[inline(always)]
    pub fn check(&self) {}
}

impl<T> Deref for Stored<T> {
    type Target = Namesake;

    #[inline(always)]
    fn deref(&self) -> &Namesake {
        &Namesake
    }
}
