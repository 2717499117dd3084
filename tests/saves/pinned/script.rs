//! A script with its type erased, so that one list serves the scenes and the lone machines.

use std::fmt::Debug;

use coroutine_core::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::formats::Format;

/// Nothing that is logged may show a handle, whose numbers are not promised across releases.
#[derive(Default)]
pub struct World {
    pub tick: u64,
    pub log: Vec<String>,
}

impl World {
    pub fn note(&mut self, what: impl Debug) {
        self.log.push(format!("{} {what:?}", self.tick));
    }

    /// Also notes where in the frame the script runs.
    pub fn note_at(&mut self, cx: &Cx<Self>, what: impl Debug) {
        self.note(format_args!("{:?} {} {what:?}", cx.point(), cx.step()));
    }
}

pub struct Script {
    pub name: &'static str,
    pub register: fn(Registry<World>) -> Registry<World>,
    pub spawn: fn(&mut Scheduler<World>),
    pub start: fn() -> Box<dyn Machine>,
}

/// Defines `scripts()` from a list of calls.
macro_rules! scripts {
    ($($($function:ident)::+ ($($argument:expr),*)),* $(,)?) => {
        pub fn scripts() -> Vec<super::script::Script> {
            vec![$(super::script::Script {
                name: [$(stringify!($function)),+].last().unwrap(),
                register: |registry| registry.with($($function)::+),
                spawn: |scheduler| _ = scheduler.spawn($($function)::+($($argument),*)),
                start: || Box::new($($function)::+($($argument),*)),
            }),*]
        }
    };
}
pub(super) use scripts;

pub trait Machine {
    /// Resumes it once, and returns whether there is more.
    fn advance(&mut self, world: &mut World) -> bool;
    fn write(&self, format: Format) -> Vec<u8>;
    /// Reads another machine of the same type.
    fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Machine>, String>;
}

impl<C: Coroutine<World> + Serialize + DeserializeOwned + 'static> Machine for C {
    fn advance(&mut self, world: &mut World) -> bool {
        matches!(self.resume(world, &mut Cx::detached()), Step::Yielded(_))
    }

    fn write(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Postcard => postcard::to_allocvec(self).unwrap(),
            _ => serde_json::to_vec(self).unwrap(),
        }
    }

    fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Machine>, String> {
        let machine: C = match format {
            Format::Postcard => postcard::from_bytes(bytes).map_err(|error| error.to_string())?,
            _ => serde_json::from_slice(bytes).map_err(|error| error.to_string())?,
        };
        Ok(Box::new(machine))
    }
}
