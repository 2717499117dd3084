//! The kinds of wait that the compiler knows from the text of a yield.

use crate::save::machine::Kind;
use crate::save::outline::kind;

pub(super) const fn certainly(letter: u8) -> Kind {
    Kind {
        letter,
        is_certain: true,
        type_name: None,
    }
}

/// For an operand that may be any `Wait`.
pub(super) const fn probably(letter: u8) -> Kind {
    Kind {
        is_certain: false,
        ..certainly(letter)
    }
}

/// What a machine with a name stores whole, if that is no wait of this crate's.
pub const fn stored(type_name: fn() -> &'static str) -> Kind {
    Kind {
        type_name: Some(type_name),
        ..probably(kind::STORED)
    }
}

/// A pause that is written as a number, or as nothing.
pub const PAUSE: Kind = certainly(kind::TIMER);

macro_rules! kinds {
    ($($name:ident)*) => {$(
        pub const $name: Kind = probably(kind::$name);
    )*};
}

kinds!(TIMER BEAT CONDITION TWEEN SIGNAL HANDLE NESTED JOIN JOIN_ALL RACE RACE_ALL TIMEOUT STORED VALUE LANDING);
