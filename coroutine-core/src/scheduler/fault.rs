//! How a spawned coroutine can end badly.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::convert::Infallible;
use core::fmt::{self, Display};

use crate::{Owner, TaskHandle};

/// What a spawned coroutine may return: `()`, `Infallible`, `Option<()>`, or a `Result` whose error
/// is `Display + Send`. An `Err` is a [`Fault`], and `None` ends it quietly.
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

/// A panic or a returned `Err` that ended a coroutine. See [`on_fault`](crate::Scheduler::on_fault).
#[non_exhaustive]
pub struct Fault {
    /// The name of the coroutine that was spawned.
    pub name: &'static str,
    /// Its handle, which is no longer running.
    pub handle: TaskHandle,
    /// Its owner.
    pub owner: Option<Owner>,
    pub(crate) cause: Cause,
}

pub(crate) enum Cause {
    Error(Box<dyn sealed::AnyError>),
    Panic(Box<dyn Any + Send>),
}

impl Fault {
    /// Whether the coroutine panicked, rather than returned an `Err`.
    pub fn is_panic(&self) -> bool {
        matches!(self.cause, Cause::Panic(_))
    }

    /// The error that the coroutine returned, unless it panicked.
    pub fn error(&self) -> Option<&dyn Display> {
        match &self.cause {
            Cause::Error(error) => Some(&**error),
            Cause::Panic(_) => None,
        }
    }

    /// The error or the panic's payload, for downcasting.
    pub fn payload(&self) -> &(dyn Any + Send) {
        match &self.cause {
            Cause::Error(error) => &**error,
            Cause::Panic(payload) => &**payload,
        }
    }

    /// The error or the panic's payload, for downcasting or for `resume_unwind`.
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        match self.cause {
            Cause::Error(error) => error,
            Cause::Panic(payload) => payload,
        }
    }

    fn panic_message(&self) -> Option<&str> {
        let payload = self.payload();
        let owned = || payload.downcast_ref::<String>().map(String::as_str);
        payload.downcast_ref::<&str>().copied().or_else(owned)
    }

    /// What becomes of a fault that has no handler.
    #[track_caller]
    pub(crate) fn raise(self) -> ! {
        // A payload that is not text is meant for someone further up to catch.
        #[cfg(feature = "std")]
        if self.is_panic() && self.panic_message().is_none() {
            std::panic::resume_unwind(self.into_payload());
        }
        panic!("{self}");
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "coroutine `{}` {}", self.name, self.handle)?;
        if let Some(owner) = self.owner {
            write!(f, " of owner {}", owner.id())?;
        }
        match (self.error(), self.panic_message()) {
            (Some(error), _) => write!(f, " failed: {error}"),
            (None, Some(message)) => write!(f, " panicked: {message}"),
            (None, None) => f.write_str(" panicked"),
        }
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fault({self})")
    }
}

impl core::error::Error for Fault {}
