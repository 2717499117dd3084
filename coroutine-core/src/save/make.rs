//! Calls a registered function by its name, with arguments that are data.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use serde::Serialize;

use super::Registry;
use super::machine::{Load, Reader, Rules, START, Scope};
use super::value::{MAP, Node, Raw, Read, Writer, encode};
use crate::script::boxed::BoxedCoroutine;

/// Why [`Registry::make`] failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MakeError {
    /// The name that was asked for.
    pub name: String,
    cause: String,
}

impl Display for MakeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot make coroutine `{}`: {}", self.name, self.cause)
    }
}

impl core::error::Error for MakeError {}

impl<W: ?Sized + 'static> Registry<W> {
    /// Calls the function that is registered as `name`, for a script that level data chooses.
    ///
    /// `arguments` is any map or struct with a value for each parameter, such as a `serde_json::Value`.
    /// A parameter with `#[save(default)]` may be left out. What is made can be saved, and is part of
    /// a snapshot if its function derives `Clone`. If it returns an `Err`, it panics with that.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    ///
    /// #[co::coroutine(save)]
    /// fn toll(#[world] gold: &mut u32, price: u32) {
    ///     *gold -= price;
    /// }
    ///
    /// let (mut scheduler, mut gold) = (Scheduler::new(), 10_u32);
    /// let script = Registry::all().make("toll", serde_json::json!({ "price": 3 }))?;
    /// scheduler.start(script, &mut gold);
    /// assert_eq!(gold, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no such function can be spawned, or an argument is missing, unknown or of another type.
    pub fn make(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> Result<BoxedCoroutine<'static, W>, MakeError> {
        let refuse = |cause: &dyn Display| MakeError {
            name: name.into(),
            cause: cause.to_string(),
        };
        let mut load = Load::bare(Rules::Arguments);
        load.scripts = self.scripts();
        let script = load
            .scripts
            .find(name, &load.former)
            .map_err(|cause| refuse(&cause))?;
        let made = encode(&arguments).and_then(|arguments| {
            let start = match script.function() {
                Some(_) => start_state(&arguments)?,
                None => arguments.into(),
            };
            script.boxed(Reader::root(Raw::whole(&start)?, &Scope::of(&load)))
        });
        made.map_err(|error| refuse(&error.cause()))
    }
}

/// The state of a machine that has just been called. No arguments may also be given as `()`.
fn start_state(arguments: &[u8]) -> Read<Box<[u8]>> {
    let mut out = Writer::default();
    let start = out.open();
    out.push(Node::String(START));
    match Raw::whole(arguments)?.is_null() {
        true => out.0.extend([MAP, 0]),
        false => out.0.extend(arguments),
    }
    out.close(MAP, start);
    Ok(out.0.into())
}
