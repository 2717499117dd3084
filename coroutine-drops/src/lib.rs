//! Has rustc refuse a yield that would end a value with a destructor. Only generated code uses it.
//!
//! No trait tells a struct with a `String` from one with a lock guard, but the lint
//! `tail_expr_drop_order` does, and it knows what has been moved. It fires where a block's last
//! expression has a temporary with a destructor, and the block has a local with one. These macros make
//! [`TheYield`] one of the two, so that the lint names the other. It runs only in closures and braces of
//! an edition before 2024, which is why this is a crate.

#![no_std]

/// What the lint compares a value with.
pub struct TheYield;

// rustc quotes this line in the error.
#[rustfmt::skip]
impl Drop for TheYield { fn drop(&mut self) {} } // The yield would end the value. To keep `x`, write `drop(x)` after it.

impl TheYield {
    /// Makes `self` a temporary.
    pub fn comes_after<T>(&self, _: T) {}
}

/// For code that is checked, and never run.
#[must_use]
pub fn any<T>() -> T {
    unreachable!("code that is only there to be checked was run")
}

/// Gives `value`, and leaves a temporary of its type for the lint to see.
#[inline(always)]
pub fn all_of<T>(value: T, _: &mut Option<T>) -> T {
    value
}

/// A closure in which the lint runs.
#[macro_export]
macro_rules! closure {
    (#[$attribute:meta] ($($parameters:tt)*) -> $output:ty { $($body:tt)* }) => {
        #[$attribute] |$($parameters)*| -> $output { $($body)* }
    };
}

/// Refuses what the statements own when control gets past them. Only a jump that is never taken does.
#[macro_export]
macro_rules! watch {
    ($the_yield:expr; $($statements:tt)*) => {{
        $($statements)*
        $the_yield.comes_after::<()>(return $crate::any())
    }};
}

/// Refuses the local that the statement binds, if a value of its type could have a destructor.
#[macro_export]
macro_rules! ends {
    ($the_yield:expr; $($statement:tt)*) => {
        let _ = || {
            $($statement)*
            $the_yield.comes_after(())
        };
    };
}

/// Gives the value, and refuses the temporaries that it leaves.
#[macro_export]
macro_rules! temporaries {
    ($the_yield:expr; $value:expr) => {{
        let _the_yield = $the_yield;
        $value
    }};
}
