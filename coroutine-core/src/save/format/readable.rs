//! Writes the readable form of a save, which [`document`](super::document) reads.
//!
//! It is made of maps, lists, strings and numbers alone, whatever the format. What stands once in it
//! goes by way of a value. The coroutines, which are many, are written directly.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::document::{Function, SavedOwner};
use super::pieces::{
    Readings, SavedBequest, SavedClocks, SavedPauseAll, SavedTime, SavedWait, Settings,
};
use super::{Contents, SavedCall};
use crate::base::clock::Unit;
use crate::base::point::ResumePoint;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::image::TaskImage;
use crate::save::value::text::Text;
use crate::save::value::{Raw, Shapes, encode};

/// How many levels down in the document a coroutine's state stands.
const STATE_DEPTH: usize = 3;

/// Any data, with the escapes of a readable value.
struct Escaped<T>(T);

impl<T: Serialize> Serialize for Escaped<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let bytes = encode(&self.0).map_err(S::Error::custom)?;
        let raw = Raw::whole(&bytes).map_err(S::Error::custom)?;
        Text::of(raw, Shapes::NONE, 0)?.serialize(to)
    }
}

/// A list of what an iterator gives.
struct Listed<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Listed<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.clone())
    }
}

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let image = &self.head.image;
        let mut running: Vec<_> = image.running.iter().enumerate().collect();
        running.sort_unstable_by_key(|(nth, task)| (task.order, *nth));
        let cancelled = (image.running.len()..).zip(&image.cancelled);
        let coroutine = |(nth, task)| Coroutine(self, nth, task);
        let owners: Vec<_> = image.owners.iter().map(SavedOwner::of).collect();
        let functions = self
            .head
            .functions
            .iter()
            .map(|it| (&it.key, Function::of(it)));

        let mut map = to.serialize_map(None)?;
        map.serialize_entry("version", &self.head.version)?;
        map.serialize_entry("settings", &Escaped(Settings::of(&image.time)))?;
        map.serialize_entry("time", &Escaped(SavedTime::of(&image.time)))?;
        map.serialize_entry("spawned", &Text::number(image.spawned))?;
        if image.pause_all != Default::default() {
            let (on, missed) = (image.pause_all.is_on, Readings::of(image.pause_all.missed));
            map.serialize_entry("pause_all", &Escaped(SavedPauseAll { on, missed }))?;
        }
        map.serialize_entry("owners", &Escaped(owners))?;
        map.serialize_entry("running", &Listed(running.iter().copied().map(coroutine)))?;
        map.serialize_entry("cancelled", &Listed(cancelled.map(coroutine)))?;
        if !self.head.calls.is_empty() {
            let mut queued = self.queued().map(|(nth, _)| nth);
            let call = |&call: &SavedCall| {
                Call(self, call, call.is_spawn().then(|| queued.next()).flatten())
            };
            map.serialize_entry(
                "calls",
                &self.head.calls.iter().map(call).collect::<Vec<_>>(),
            )?;
        }
        map.serialize_entry("functions", &Escaped(functions.collect::<BTreeMap<_, _>>()))?;
        map.end()
    }
}

/// A task, and the position of its machine.
struct Coroutine<'a>(&'a Contents<'a>, usize, &'a TaskImage);

impl Serialize for Coroutine<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(contents, nth, task) = *self;
        let (image, mut map) = (&contents.head.image, to.serialize_map(None)?);
        map.serialize_entry("name", contents.name(nth))?;
        let numbers = [
            ("handle", Some(task.handle.serial)),
            ("parent", task.parent.map(|parent| parent.serial)),
            ("owner", task.owner.map(|owner| owner.id())),
        ];
        for (key, number) in numbers {
            if let Some(number) = number {
                map.serialize_entry(key, &Text::number(number))?;
            }
        }
        let flags = [
            ("paused", task.switches.paused),
            ("fast_forward", task.switches.fast_forward),
            ("ignores_pause_all", task.ignores_pause_all),
        ];
        for (key, _) in flags.into_iter().filter(|(_, is_set)| *is_set) {
            map.serialize_entry(key, &true)?;
        }
        if let Some(clocks) = image.clocks_of(task) {
            map.serialize_entry("clocks", &Escaped(SavedClocks::of(clocks)))?;
        }
        if let Some(bequest) = task.bequest {
            let (at, disowned) = (bequest.point, bequest.is_disowned);
            map.serialize_entry("bequest", &Escaped(SavedBequest { at, disowned }))?;
        }
        map.serialize_entry("waits", &Listed(image.waits_of(task).iter().map(Wait)))?;
        map.serialize_entry("state", &state::<S::Error>(contents, nth)?)?;
        map.end()
    }
}

fn state<'a, E: Error>(contents: &'a Contents<'a>, nth: usize) -> Result<Text<'a>, E> {
    Text::of(contents.machines[nth].state, &contents.shapes, STATE_DEPTH)
}

/// A queued call, and the position of its machine if it is a spawn.
struct Call<'a>(&'a Contents<'a>, SavedCall, Option<usize>);

impl Serialize for Call<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (Self(contents, call, machine), mut map) = (self, to.serialize_map(None)?);
        map.serialize_entry("call", &Escaped(call))?;
        if let Some(nth) = *machine {
            map.serialize_entry("name", contents.name(nth))?;
            map.serialize_entry("state", &state::<S::Error>(contents, nth)?)?;
        }
        map.end()
    }
}

/// As [`SavedWait`] is written.
struct Wait<'a>(&'a Awaited);

impl Serialize for Wait<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (wait, mut map) = (self.0, to.serialize_map(None)?);
        match wait.point {
            ResumePoint::Update => map.serialize_entry("at", "Update"),
            point => map.serialize_entry("at", &Escaped(point)),
        }?;
        let counted = |name| Variant(name, Text::number(wait.value));
        match wait.goal {
            Goal::Tick => map.serialize_entry("for", "Tick"),
            Goal::Poll => map.serialize_entry("for", "Condition"),
            Goal::Timer(Unit::Scaled) => map.serialize_entry("for", &counted("Scaled")),
            Goal::Timer(Unit::Ticks) => map.serialize_entry("for", &counted("Ticks")),
            Goal::Signal => map.serialize_entry("for", &counted("Signal")),
            _ => map.serialize_entry("for", &Escaped(SavedWait::of(wait).goal)),
        }?;
        if wait.owes_tick {
            map.serialize_entry("owes_tick", &true)?;
        }
        map.end()
    }
}

struct Variant<'a>(&'static str, Text<'a>);

impl Serialize for Variant<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([(self.0, self.1)])
    }
}
