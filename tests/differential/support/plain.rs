//! What a body sees as a plain function. Nothing here comes from the library under test.

pub use std::cell::RefCell;

pub use crate::{
    plain_defer as defer, plain_tween as tween, plain_until as until, plain_wait_until as wait_until, plain_yield as yield_,
    plain_yield_from as yield_from, *,
};

thread_local! {
    /// Whether unwinding runs `defer!` blocks, as it does unless it stands for dropping a coroutine or a
    /// generator that can be cloned.
    pub(crate) static CANCELS: Cell<bool> = const { Cell::new(false) };
}

/// What unwinds the function from the yield at which the machine is stopped.
pub(crate) struct Stop;

pub fn suspend(value: i64) {
    if !drive::yielded(value) {
        std::panic::resume_unwind(Box::new(Stop));
    }
}

/// The result of a nested coroutine, which has run by the time it is yielded.
pub struct Nested(pub i64);

pub trait Operand {
    fn block(self) -> i64;
}

impl Operand for i64 {
    fn block(self) -> i64 {
        suspend(self);
        answer()
    }
}

impl Operand for Nested {
    fn block(self) -> i64 {
        self.0
    }
}

impl Operand for f64 {
    fn block(self) -> i64 {
        suspend(code::SECONDS + (self * 4.0) as i64);
        0
    }
}

pub fn seconds(length: f64) -> f64 {
    length
}

pub fn ticks(count: u32) -> Nested {
    suspend(code::TICKS + i64::from(count));
    Nested(0)
}

pub fn tick() {
    suspend(code::NEXT_TICK);
}

#[macro_export]
macro_rules! plain_yield {
    () => {
        tick()
    };
    ($operand:expr) => {
        Operand::block($operand)
    };
}

#[macro_export]
macro_rules! plain_yield_from {
    ($call:expr, $first:literal) => {
        $call
    };
}

#[macro_export]
macro_rules! plain_wait_until {
    (let $pattern:pat = $test:expr => $value:expr) => {{
        suspend(code::FIRST_POLL);
        loop {
            if let $pattern = $test {
                break $value;
            }
            suspend(code::LATER_POLL);
        }
    }};
    ($test:expr => $value:expr) => {
        wait_until!(let true = { $test } => $value)
    };
    ($test:expr) => {
        wait_until!($test => ())
    };
}

#[macro_export]
macro_rules! plain_until {
    ($test:expr => $value:expr) => {
        Nested(wait_until!($test => $value))
    };
    ($test:expr) => {
        until!($test => 0)
    };
}

/// With no clock, a tween is over at its first step.
#[macro_export]
macro_rules! plain_tween {
    ($length:literal, |$progress:ident| $step:expr) => {{
        suspend(code::FIRST_POLL);
        let $progress = 1.0_f32;
        $step;
        Nested(0)
    }};
}

pub struct Deferred<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Deferred<F> {
    fn drop(&mut self) {
        if !std::thread::panicking() || CANCELS.get() {
            self.0();
        }
    }
}

/// A drop guard. It reaches the listed numbers through pointers, since a borrow would keep the rest
/// of the block from changing them.
#[macro_export]
macro_rules! plain_defer {
    ([$($shared:ident)*] $($statements:tt)*) => {
        let pointers = [$(&raw mut $shared,)* std::ptr::null_mut::<i64>()];
        let _guard = Deferred(|| {
            // SAFETY: the numbers were declared before the guard, so they outlive it.
            let [$(mut $shared,)* _] = pointers.map(|pointer| unsafe { pointer.as_ref() }.map_or(0, |n| *n));
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| { $($statements)* }));
            unsafe { write_back(&pointers, &[$($shared),*]) };
            outcome.unwrap_or_else(|why| std::panic::resume_unwind(why));
        });
    };
}

/// # Safety
///
/// There must be a valid pointer for each value.
pub unsafe fn write_back(pointers: &[*mut i64], values: &[i64]) {
    for (pointer, value) in pointers.iter().zip(values) {
        unsafe { pointer.write(*value) };
    }
}

pub fn delegate(value: i64) -> i64 {
    let _outer = guard(0);
    // It can be cloned, so a drop does not run its block.
    let _deferred = Deferred(|| _ = (!std::thread::panicking()).then(|| say(value)));
    let _inner = guard(1);
    value.block() + 1.block()
}

pub fn ask(value: i64) -> Nested {
    say(value);
    tick();
    Nested(answer())
}

pub fn child(value: i64) -> Nested {
    let _outer = guard(0);
    let _deferred = Deferred(|| _ = say(value));
    let _inner = guard(1);
    if odd(value) { ask(value) } else { Nested(1) }
}
