//! Tells a save's own serializer and deserializer from those of any other format.
//!
//! A machine is reached only through serde's traits, which are generic. On its own it must be
//! written as it was released. In a save it must hand over its function, which serde has no word for,
//! and a boxed one must pass the serializer through a `dyn`. So a machine asks here whether the format
//! is ours, works on the concrete type if it is, and has its outcome turned back into the generic one.
//! Safe Rust can only downcast a type that has no lifetime, hence the casts.

use core::mem::{ManuallyDrop, transmute_copy};

use serde::{Deserializer, Serializer};

use super::{Reader, Saver};
use crate::base::literals::Keep;
use crate::save::value::{Read, ValueError};

/// Whether two types are the same but for their lifetimes.
#[inline(always)]
fn same<A, B>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// The value that `from` stands at, if it reads a save.
#[inline]
pub(crate) fn reader<'a, 'de, D: Deserializer<'de>>(from: &'a D) -> Option<Reader<'a>> {
    // It is wrapped for a local, again for a clone or an output in that, and again for a hint.
    type Kept<D = Reader<'static>> = Keep<'static, D>;
    let is_own = same::<D, Reader<'_>>()
        || same::<D, Kept>()
        || same::<D, Kept<Kept>>()
        || same::<D, Kept<Kept<Kept>>>();
    // SAFETY: `D` is a `Reader<'x>`, or `repr(transparent)` wrappers around one. `&'a D` implies that
    // `'x` outlives `'a`, and the type is `Copy` and, as `shorten` proves, covariant.
    is_own.then(|| unsafe { *core::ptr::from_ref(from).cast::<Reader<'a>>() })
}

const _: () = {
    #[allow(dead_code, reason = "it only has to compile")]
    fn shorten<'short, 'long: 'short>(from: Reader<'long>) -> Reader<'short> {
        from
    }
};

/// The error of a read through [`reader`], as that of the deserializer.
#[cold]
pub(crate) fn refused<E>(error: ValueError) -> E {
    assert!(same::<E, ValueError>(), "it has read a save");
    // SAFETY: `E` is `ValueError`, which has no lifetime. The original is not dropped.
    unsafe { transmute_copy(&ManuallyDrop::new(error)) }
}

/// Where `to` is about to write, if that is in a save.
#[inline]
pub(crate) fn saver<S: Serializer>(to: &mut S) -> Option<Saver<'_>> {
    if !same::<S, Saver<'_>>() {
        return None;
    }
    // SAFETY: `S` is a `Saver<'x>`, and `'x` outlives the borrow of `to`. Nothing is stored through
    // `own`: its `out`, which points to a type with no lifetime, is only borrowed again.
    let own = unsafe { &mut *core::ptr::from_mut(to).cast::<Saver<'_>>() };
    let (out, depth) = (&mut *own.out, own.depth);
    Some(Saver { out, depth })
}

/// The outcome of a write through [`saver`], as that of the serializer.
#[inline]
pub(crate) fn written<S: Serializer>(outcome: Read<()>) -> Result<S::Ok, S::Error> {
    assert!(same::<S, Saver<'_>>(), "it has written to a save");
    // SAFETY: these are the `Ok` and `Error` of a `Saver`, which have no lifetime. The original is
    // not dropped.
    unsafe { transmute_copy(&ManuallyDrop::new(outcome)) }
}
