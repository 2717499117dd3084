//! What a body sees when the macro compiles it.

pub use std::cell::RefCell;

pub use coroutine_core::prelude::*;

pub use crate::{machine_script as script, *};

/// A function that is written by a macro of another crate than the one that it is in.
#[macro_export]
macro_rules! machine_script {
    ($value:expr) => {
        #[co::generator(yields = i64)]
        fn script() {
            let value = $value;
            yield_!(Loud::get(&value));
        }
    };
}

#[co::generator(yields = i64, resume = i64)]
#[derive(Clone, Serialize, Deserialize)]
pub fn delegate(value: i64) -> i64 {
    let _outer = guard(0);
    defer! { say(value); }
    let _inner = guard(1);
    yield_!(value) + yield_!(1)
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn ask(#[world] _: &mut World, value: i64) -> i64 {
    say(value);
    yield_!();
    answer()
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn child(#[world] _: &mut World, value: i64) -> i64 {
    let _outer = guard(0);
    defer! { say(value); }
    let _inner = guard(1);
    if odd(value) { yield_!(ask(value)) } else { 1 }
}
