//! Tells a save's own serializer and deserializer from those of any other format.
//!
//! A machine is reached only through serde's traits, which are generic. On its own it must be
//! written as it was released. In a save it must hand over its outline, which serde has no word for,
//! and a `boxed` one must pass the serializer through a `dyn`. Safe Rust can only downcast a type
//! that has no lifetime, so two casts are made here.

use serde::de::IgnoredAny;
use serde::{Deserializer, Serializer, ser};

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
    // It is wrapped for a local, again for a clone or an output in that, and again for a hint.
    type Kept<D = ValueDeserializer<'static>> = Keep<'static, D>;
    let is_own = same::<D, ValueDeserializer<'_>>()
        || same::<D, Kept>()
        || same::<D, Kept<Kept>>()
        || same::<D, Kept<Kept<Kept>>>();
    // SAFETY: `D` is a `ValueDeserializer<'x>`, or `repr(transparent)` wrappers around one. `&'a D`
    // implies that `'x` outlives `'a`, and the type is `Copy` and, as `shorten` proves, covariant.
    is_own.then(|| unsafe { *core::ptr::from_ref(from).cast::<ValueDeserializer<'a>>() })
}

const _: () = {
    #[allow(dead_code, reason = "it only has to compile")]
    fn shorten<'short, 'long: 'short>(from: ValueDeserializer<'long>) -> ValueDeserializer<'short> {
        from
    }
};

/// The error of a read through [`reader`], as that of `from`. More than its text must get through.
#[cold]
pub(crate) fn refused<'de, D: Deserializer<'de>>(from: D, error: ValueError) -> D::Error {
    let own = reader(&from).expect("it has read a save");
    own.scope.load.refusal.set(Some(error));
    from.deserialize_ignored_any(IgnoredAny)
        .expect_err("it returns the refusal")
}

/// Where `to` is about to write, if that is in a save. [`written`] must follow.
#[inline]
pub(crate) fn writer<S: Serializer>(to: &mut S) -> Option<ValueSerializer<'_>> {
    if !same::<S, ValueSerializer<'_>>() {
        return None;
    }
    // SAFETY: `S` is a `ValueSerializer<'x>`, and `'x` outlives the borrow of `to`. Nothing is stored
    // through `own`: its `out`, which points to a type with no lifetime, is only borrowed again.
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
        Err(error) => Err(ser::Error::custom(error)),
    }
}
