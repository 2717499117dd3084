//! What a spawned coroutine may return.

use alloc::boxed::Box;
use core::any::Any;
use core::convert::Infallible;
use core::fmt::Display;

/// What a spawned coroutine may return: `()`, `Infallible`, `Option<()>`, or a `Result` whose error
/// is `Display + Send`. An `Err` is a [`Fault`](crate::Fault), and `None` ends it quietly.
#[diagnostic::on_unimplemented(
    message = "a coroutine that returns `{Self}` cannot be spawned",
    label = "nothing would receive its result",
    note = "a spawned coroutine returns `()`, `!`, `Option<()>`, or a `Result` whose error is `Display + Send + 'static`",
    note = "to use the value, nest the coroutine in another: `let value = yield_!(other());`"
)]
pub trait TaskOutput: sealed::IntoError {}

impl TaskOutput for () {}
impl TaskOutput for Infallible {}
impl TaskOutput for Option<()> {}
impl<T, E: Display + Send + 'static> TaskOutput for Result<T, E> {}

pub(crate) mod sealed {
    use super::{Any, Box, Display, Infallible};

    pub trait AnyError: Any + Display + Send {}

    impl<E: Any + Display + Send> AnyError for E {}

    pub trait IntoError: Sized {
        #[inline]
        fn into_task_error(self) -> Option<Box<dyn AnyError>> {
            None
        }
    }

    impl IntoError for () {}
    impl IntoError for Infallible {}
    impl IntoError for Option<()> {}

    impl<T, E: Display + Send + 'static> IntoError for Result<T, E> {
        fn into_task_error(self) -> Option<Box<dyn AnyError>> {
            Some(Box::new(self.err()?))
        }
    }
}
