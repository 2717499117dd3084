//! Tells a save's own serializer and deserializer from those of any other format.
//!
//! A machine is reached only through serde's traits, which are generic. On its own it must be
//! written as it was released, and in a save it must hand over its outline, which serde has no word
//! for. Safe Rust can only downcast a type that has no lifetime, so the casts are made here.

use core::mem::ManuallyDrop;

use serde::{Deserializer, Serializer};

use super::ser::ALREADY_WRITTEN;
use super::{ValueDeserializer, ValueError, ValueSerializer};
use crate::base::literals::Keep;

/// Whether two types are the same but for their lifetimes.
#[inline(always)]
fn same<A, B>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// The value that `from` stands at, if it reads a save.
#[inline]
pub(crate) fn reader<'a, 'de, D: Deserializer<'de>>(from: &'a D) -> Option<ValueDeserializer<'a>> {
    if !same::<D, ValueDeserializer<'_>>() && !same::<D, Keep<'_, ValueDeserializer<'_>>>() {
        return None;
    }
    // SAFETY: it is one, or a transparent wrapper of one. Its lifetime outlives the borrow of it,
    // and it is covariant in that, as `shorten` proves.
    Some(unsafe { *core::ptr::from_ref(from).cast::<ValueDeserializer<'a>>() })
}

const _: () = {
    #[expect(dead_code, reason = "it only has to compile")]
    fn shorten<'short, 'long: 'short>(from: ValueDeserializer<'long>) -> ValueDeserializer<'short> {
        from
    }
};

/// Where `to` is about to write, if that is in a save. [`written`] must follow.
#[inline]
pub(crate) fn writer<S: Serializer>(to: &mut S) -> Option<ValueSerializer<'_>> {
    if !same::<S, ValueSerializer<'_>>() {
        return None;
    }
    // SAFETY: it is one. Its only lifetime is that of `out`, which is borrowed again for less.
    let own = unsafe { &mut *core::ptr::from_mut(to).cast::<ValueSerializer<'_>>() };
    let (out, depth) = (&mut *own.out, own.depth);
    Some(ValueSerializer { out, depth })
}

/// Ends a value that has gone through [`writer`].
pub(crate) fn written<S: Serializer>(
    to: S,
    outcome: Result<(), ValueError>,
) -> Result<S::Ok, S::Error> {
    match outcome {
        Ok(()) => to.serialize_unit_struct(ALREADY_WRITTEN),
        Err(error) => Err(cast(error).unwrap_or_else(serde::ser::Error::custom)),
    }
}

/// The error of a read, as that of the deserializer around it.
pub(crate) fn refused<E: serde::de::Error>(error: ValueError) -> E {
    cast(error).unwrap_or_else(E::custom)
}

fn cast<E>(error: ValueError) -> Result<E, ValueError> {
    if !same::<E, ValueError>() {
        return Err(error);
    }
    // SAFETY: `ValueError` has no lifetime, so `E` is that very type. The original is not dropped.
    Ok(unsafe { core::mem::transmute_copy(&ManuallyDrop::new(error)) })
}
