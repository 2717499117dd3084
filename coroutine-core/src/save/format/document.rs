//! Reads the readable form of formats 2 and 3, once its text has become a value.
//!
//! Every name here is in players' files. A change takes a new version, and these must still load.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::num::NonZeroU64;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::pieces::{SavedBequest, SavedClocks, SavedPauseAll, SavedTime, SavedWait, Settings};
use super::validate::require;
use super::{Contents, Head, SavedCall, SavedMachine};
use crate::base::id::{MachineId, Owner, TaskHandle};
use crate::base::own_clocks::ClockRate;
use crate::kernel::image::{Bequest, Image, OwnerImage, PauseAll, Switches, TaskImage};
use crate::save::LoadError;
use crate::save::machine::Description;
use crate::save::value::{Node, Raw, Read, Shapes, ValueError, decode};

/// The lists are read an item at a time, so that an error can say which.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
#[allow(dead_code, reason = "some fields only have to be there")]
struct Outside<'a> {
    version: u64,
    settings: Settings,
    time: SavedTime,
    spawned: u64,
    pause_all: Option<SavedPauseAll>,
    owners: IgnoredAny,
    running: IgnoredAny,
    cancelled: IgnoredAny,
    #[serde(default)]
    calls: IgnoredAny,
    #[serde(borrow)]
    functions: BTreeMap<&'a str, Function<'a>>,
}

pub(super) struct Document<'a> {
    pub(super) version: u64,
    pub(super) settings: Settings,
    pub(super) time: SavedTime,
    /// The latest serial number.
    pub(super) spawned: u64,
    pub(super) pause_all: Option<SavedPauseAll>,
    pub(super) owners: Vec<SavedOwner>,
    /// In the order that their waits were made, each with its state.
    pub(super) running: Vec<(Coroutine<'a>, Raw<'a>)>,
    /// In the order that they will clean up.
    pub(super) cancelled: Vec<(Coroutine<'a>, Raw<'a>)>,
    pub(super) calls: Vec<(Call<'a>, Raw<'a>)>,
    pub(super) functions: BTreeMap<&'a str, Function<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an owner")]
pub(super) struct SavedOwner {
    pub(super) owner: Owner,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<Owner>,
    pub(super) paused: bool,
    pub(super) time_scale: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) lead: Option<NonZeroU64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine")]
pub(super) struct Coroutine<'a> {
    pub(super) name: &'a str,
    pub(super) handle: u64,
    pub(super) parent: Option<u64>,
    pub(super) owner: Option<Owner>,
    #[serde(default)]
    pub(super) paused: bool,
    #[serde(default)]
    pub(super) fast_forward: bool,
    #[serde(default)]
    pub(super) ignores_pause_all: bool,
    pub(super) clocks: Option<SavedClocks>,
    pub(super) bequest: Option<SavedBequest>,
    pub(super) waits: SmallVec<[SavedWait<u64>; 1]>,
    #[serde(default, rename = "state")]
    pub(super) _state: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a queued call")]
pub(super) struct Call<'a> {
    call: SavedCall,
    /// These two are for a spawn.
    name: Option<&'a str>,
    #[serde(default, rename = "state")]
    _state: IgnoredAny,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a function")]
pub(super) struct Function<'a> {
    #[serde(default, skip_serializing_if = "str::is_empty")]
    path: &'a str,
    waits: &'a str,
    outline: &'a str,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    constants: &'a str,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    nests: &'a str,
    #[serde(default, borrow, skip_serializing_if = "BTreeMap::is_empty")]
    sources: BTreeMap<&'a str, &'a str>,
}

impl<'a> Function<'a> {
    pub(super) fn of(described: &'a Description<'_>) -> Self {
        Self {
            path: &described.path,
            waits: &described.waits,
            outline: described.outline,
            constants: &described.constants,
            instructions: &described.instructions,
            nests: &described.nests,
            sources: described.sources.iter().copied().collect(),
        }
    }

    fn described(self, key: &'a str) -> Description<'a> {
        Description {
            key: key.into(),
            outline: self.outline,
            waits: self.waits.into(),
            path: self.path.into(),
            constants: self.constants.into(),
            instructions: self.instructions.into(),
            nests: self.nests.into(),
            sources: self.sources.into_iter().collect(),
        }
    }
}

/// The items of the list under `key`, each with the value under its `state`.
pub(super) fn items<'a, T: Deserialize<'a>>(
    document: Raw<'a>,
    key: &str,
) -> Result<Vec<(T, Raw<'a>)>, LoadError> {
    let field = |raw: Raw<'a>, name| raw.field(name, Shapes::NONE);
    let list = field(document, key).and_then(|it| it.map(|it| it.node(Shapes::NONE)).transpose());
    let mut items = match list.map_err(LoadError::damaged)? {
        Some(Node::List(items)) => items,
        None => return Ok(Vec::new()),
        Some(_) => return Err(LoadError::damaged(format_args!("`{key}` is not a list"))),
    };
    let mut all = Vec::new();
    while let Some(item) = items.next().map_err(LoadError::damaged)? {
        // Some formats leave out a state that is null.
        let read = || Read::Ok((decode(item)?, field(item, "state")?.unwrap_or(Raw::NULL)));
        let located = |error: ValueError| {
            let error =
                LoadError::damaged(format_args!("item {} of `{key}`: {error}", all.len() + 1));
            match field(item, "name")
                .ok()
                .flatten()
                .and_then(|it| decode(it).ok())
            {
                Some(name) => error.of(name),
                None => error,
            }
        };
        let item = read().map_err(located)?;
        all.push(item);
    }
    Ok(all)
}

pub(super) fn read(document: Raw<'_>) -> Result<Contents<'_>, LoadError> {
    let outside: Outside<'_> = decode(document).map_err(LoadError::damaged)?;
    let owners = items(document, "owners")?.into_iter();
    let document = Document {
        version: outside.version,
        settings: outside.settings,
        time: outside.time,
        spawned: outside.spawned,
        pause_all: outside.pause_all,
        owners: owners.map(|(owner, _)| owner).collect(),
        running: items(document, "running")?,
        cancelled: items(document, "cancelled")?,
        calls: items(document, "calls")?,
        functions: outside.functions,
    };
    require!(
        document
            .calls
            .iter()
            .all(|(it, _)| it.call.is_spawn() == it.name.is_some()),
        "a queued call must have a `name` if it is a spawn, and only then"
    );
    Ok(document.contents())
}

impl<'a> Document<'a> {
    pub(super) fn contents(self) -> Contents<'a> {
        let mut image = Image::new(self.settings.home);
        (image.time, image.spawned) = (self.time.time(&self.settings), self.spawned);
        image.pause_all = self.pause_all.map_or(PauseAll::default(), |it| PauseAll {
            is_on: it.on,
            missed: it.missed.by_clock(),
        });
        image.owners = self.owners.iter().map(SavedOwner::image).collect();
        image.owners.sort_by_key(|it| it.owner);

        let mut running: Vec<_> = self.running.iter().zip(0..).collect();
        running.sort_by_key(|((it, _), _)| it.handle);
        let tasks = running
            .iter()
            .map(|((it, _), order)| it.task(*order, &mut image));
        image.running = tasks.collect();
        let tasks = self.cancelled.iter().map(|(it, _)| it.task(0, &mut image));
        image.cancelled = tasks.collect();

        let (mut names, mut numbers) = (Vec::new(), BTreeMap::new());
        let tasks = running.into_iter().map(|(it, _)| it).chain(&self.cancelled);
        let queued = self
            .calls
            .iter()
            .filter_map(|(it, state)| Some((it.name?, *state)));
        let all = tasks.map(|(it, state)| (it.name, *state)).chain(queued);
        let machines = all.map(|(name, state)| SavedMachine {
            name: *numbers.entry(name).or_insert_with(|| {
                names.push(name);
                names.len() - 1
            }),
            state,
        });
        let functions = self
            .functions
            .into_iter()
            .map(|(key, it)| it.described(key));
        Contents {
            machines: machines.collect(),
            head: Head {
                version: self.version,
                image,
                calls: self.calls.iter().map(|(it, _)| it.call).collect(),
                names,
                functions: functions.collect(),
            },
            shapes: Shapes::default(),
        }
    }
}

impl SavedOwner {
    pub(super) fn of(image: &OwnerImage) -> Self {
        Self {
            owner: image.owner,
            parent: image.parent,
            paused: image.rate.paused,
            time_scale: image.rate.scale,
            lead: image.primary_task,
        }
    }

    fn image(&self) -> OwnerImage {
        OwnerImage {
            owner: self.owner,
            parent: self.parent,
            primary_task: self.lead,
            rate: ClockRate {
                paused: self.paused,
                scale: self.time_scale,
            },
        }
    }
}

impl Coroutine<'_> {
    /// Its waits and clocks are added to `image`.
    fn task(&self, order: u32, image: &mut Image) -> TaskImage {
        let start = image.waits.len();
        image
            .waits
            .extend(self.waits.iter().map(|wait| wait.awaited(|serial| serial)));
        TaskImage {
            handle: TaskHandle::lasting(self.handle),
            machine: MachineId::NONE,
            owner: self.owner,
            parent: self.parent.map(TaskHandle::lasting),
            switches: Switches {
                paused: self.paused,
                fast_forward: self.fast_forward,
            },
            clocks: (self.clocks.as_ref()).map(|it| image.add_clocks(it.clocks())),
            order,
            waits: start..image.waits.len(),
            ignores_pause_all: self.ignores_pause_all,
            bequest: self.bequest.map(|it| Bequest {
                point: it.at,
                is_disowned: it.disowned,
            }),
            stamp: 0,
        }
    }
}
