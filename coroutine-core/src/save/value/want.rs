//! What a type asks of a deserializer, which is how its shape is found.

use core::any::TypeId;

/// The outermost layer of a type, as serde sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::save) enum Form {
    /// It cannot be looked into.
    Unseen,
    Unit,
    Bool,
    /// These three have a number of bits.
    Unsigned(u8),
    Signed(u8),
    Float(u8),
    Char,
    String,
    Bytes,
    Option,
    List,
    Tuple,
    Map,
    Struct,
    Enum,
    /// What a unit variant holds.
    Nothing,
    /// A compiled function.
    Machine,
    /// Any coroutine of the registry.
    Boxed,
    /// A type that it is itself a part of.
    Again,
}

/// A form, and what is known of its parts. The id of a type shows when it holds itself.
#[derive(Clone, Copy, Debug)]
pub(in crate::save) enum Want {
    /// A form with no parts.
    Leaf(Form),
    Option(fn() -> TypeId),
    List(fn() -> TypeId),
    Tuple(usize, fn() -> TypeId),
    Map(fn() -> TypeId),
    Struct(&'static str, &'static [&'static str], fn() -> TypeId),
    Enum(&'static str, &'static [&'static str], fn() -> TypeId),
    /// A compiled function, by the number that its explorer has given it.
    Machine(usize),
}

impl Want {
    pub(in crate::save) const ANYTHING: Self = Self::Leaf(Form::Unseen);
}
