//! How a spawned coroutine can end badly.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;
use core::fmt::{self, Display};

use crate::base::id::{Owner, TaskHandle};
use crate::script::output::sealed;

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
