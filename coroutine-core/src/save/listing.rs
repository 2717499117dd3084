//! The functions that `#[co::coroutine(save)]` has listed, from every crate of the program.

use core::any::Any;
use core::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Registry;
use super::machine::Script;
use super::registry::Constructor;
use crate::script::coroutine::Coroutine;
use crate::script::output::TaskOutput;

/// Adds one function to a registry, if that is for its world.
pub struct Listed(pub fn(&mut dyn Any));

inventory::collect!(Listed);

/// The type that a listed function returns, and its world.
pub struct Listing<W: ?Sized, C>(PhantomData<fn(&W) -> C>);

/// The function is never called.
pub fn listing<W: ?Sized, Arguments, C: Coroutine<W>>(
    _: impl Constructor<Arguments, C>,
) -> Listing<W, C> {
    Listing(PhantomData)
}

/// Method resolution on `&&&listing` takes the first of these that applies.
pub trait AddTo {
    /// Under its own name, unless it is given one.
    fn add_to(&self, registry: &mut dyn Any, name: Option<&str>);
}

impl<W: ?Sized + 'static, C> AddTo for &&Listing<W, C>
where
    C: Coroutine<W, Output: TaskOutput + 'static> + Serialize + DeserializeOwned + Send + 'static,
{
    fn add_to(&self, registry: &mut dyn Any, name: Option<&str>) {
        if let Some(registry) = registry.downcast_mut::<Registry<W>>() {
            registry.add_spawnable::<C>(name.unwrap_or(C::type_name()));
        }
    }
}

/// One whose value cannot be spawned may still be boxed and nested.
impl<W: ?Sized + 'static, C> AddTo for &Listing<W, C>
where
    C: Coroutine<W, Output: 'static> + Serialize + DeserializeOwned + Send + 'static,
{
    fn add_to(&self, registry: &mut dyn Any, name: Option<&str>) {
        if let Some(registry) = registry.downcast_mut::<Registry<W>>() {
            registry.add(name.unwrap_or(C::type_name()), Script::of::<W, C>());
        }
    }
}

/// A trait's method may promise less than its implementation derives.
impl<W: ?Sized, C> AddTo for Listing<W, C> {
    fn add_to(&self, _: &mut dyn Any, _: Option<&str>) {}
}

impl<W: ?Sized + 'static> Registry<W> {
    /// A registry of each function for this world that has `#[co::coroutine(save)]`, or stands in a
    /// `#[coroutines(save)]`, in any crate of the program. It needs the feature `std`.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    ///
    /// #[co::coroutine(save)]
    /// fn fuse(#[world] damage: &mut u32, power: u32) {
    ///     yield_!(2.0);
    ///     *damage += power;
    /// }
    ///
    /// let mut scheduler = Scheduler::new();
    /// scheduler.spawn(fuse(30));
    /// assert!(scheduler.save(&Registry::all()).is_ok());
    /// ```
    ///
    /// A generic function is not listed, and needs [`with`](Self::with). One that takes neither a
    /// world nor `cx` is generic in the world, and is listed only for `()`.
    ///
    /// # Panics
    ///
    /// If two of them have the same name. `#[co::coroutine(save = "other_name")]` tells them apart.
    pub fn all() -> Self {
        let mut registry = Self::new();
        inventory::iter::<Listed>().for_each(|listed| (listed.0)(&mut registry));
        registry
    }
}
