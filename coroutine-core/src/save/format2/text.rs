//! The readable form of format 2.
//!
//! Every name here is in players' files. A change takes a new version, and this one must still load.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::binary;
use crate::base::id::{MachineId, Owner, TaskHandle};
use crate::base::own_clocks::ClockRate;
use crate::kernel::image::{Image, OwnerImage, Switches, TaskImage};
use crate::save::contents::{Contents, SavedMachine};
use crate::save::document::{SavedClocks, SavedTime, SavedWait, Settings, is_false};
use crate::save::patch::Load;
use crate::save::value::{Read, Shapes, Verbatim, decode, encode};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
pub(in crate::save) struct Document {
    pub version: u64,
    pub settings: Settings,
    pub time: SavedTime,
    /// The latest serial number.
    pub spawned: u64,
    pub owners: Vec<SavedOwner>,
    /// In the order that their waits were made.
    pub running: Vec<Coroutine>,
    /// In the order that they will clean up.
    pub cancelled: Vec<Coroutine>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an owner")]
pub(in crate::save) struct SavedOwner {
    pub owner: Owner,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Owner>,
    pub paused: bool,
    pub time_scale: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead: Option<NonZeroU64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine")]
pub(in crate::save) struct Coroutine {
    pub name: String,
    pub handle: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub paused: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub fast_forward: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clocks: Option<SavedClocks>,
    pub waits: Vec<SavedWait<u64>>,
    pub state: Verbatim,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a function")]
pub(in crate::save) struct Function {
    waits: String,
    outline: String,
}

/// The document as a value, whose states still use the shapes of `load`.
pub(in crate::save) fn document(contents: &Contents<'_>, load: &Load<'_>) -> Read<Vec<u8>> {
    let image = &contents.image;
    let coroutines = contents.tasks().map(|(task, machine)| {
        let coroutine = Coroutine {
            name: contents.names[machine.name].into(),
            handle: task.handle.serial,
            parent: task.parent.map(|parent| parent.serial),
            owner: task.owner,
            paused: task.switches.paused,
            fast_forward: task.switches.fast_forward,
            clocks: image.clocks_of(task).map(SavedClocks::of),
            waits: image.waits_of(task).iter().map(SavedWait::of).collect(),
            state: Verbatim::of(machine.state),
        };
        (task.order, coroutine)
    });
    let mut running: Vec<_> = coroutines.collect();
    let cancelled = running.split_off(image.running.len());
    running.sort_by_key(|&(order, _)| order);
    let owners = image.owners.iter().map(|image| SavedOwner {
        owner: image.owner,
        parent: image.parent,
        paused: image.rate.paused,
        time_scale: image.rate.scale,
        lead: image.lead,
    });
    let functions = load.functions.iter().map(|function| {
        let (waits, outline) = (function.waits.into(), function.outline.into());
        (function.key.into(), Function { waits, outline })
    });
    encode(&Document {
        version: 2,
        settings: Settings::of(&image.time),
        time: SavedTime::of(&image.time),
        spawned: image.spawned,
        owners: owners.collect(),
        running: running.into_iter().map(|(_, it)| it).collect(),
        cancelled: cancelled.into_iter().map(|(_, it)| it).collect(),
        functions: functions.collect(),
    })
}

/// The binary form of a document that was read from text. It has no shapes.
pub(in crate::save) fn to_binary(document: &[u8]) -> Read<Vec<u8>> {
    let document = decode(document, |from| Document::deserialize(from))?;
    let functions = document.functions.iter();
    let functions = functions.map(|(key, it)| [key.as_str(), &it.outline, &it.waits]);
    let functions: Vec<_> = functions.collect();
    Ok(binary::write(
        &document.contents(),
        Shapes::NONE,
        &functions,
    ))
}

impl Document {
    pub(in crate::save) fn contents(&self) -> Contents<'_> {
        let mut image = Image::new(self.settings.home);
        (image.time, image.spawned) = (self.time.time(&self.settings), self.spawned);
        image.owners = self.owners.iter().map(SavedOwner::image).collect();
        image.owners.sort_by_key(|it| it.owner);

        let mut running: Vec<_> = self.running.iter().zip(0..).collect();
        running.sort_by_key(|(it, _)| it.handle);
        let tasks = running
            .iter()
            .map(|(it, order)| it.task(*order, &mut image));
        image.running = tasks.collect();
        let tasks = self.cancelled.iter().map(|it| it.task(0, &mut image));
        image.cancelled = tasks.collect();

        let (mut names, mut numbers) = (Vec::new(), BTreeMap::new());
        let all = running.into_iter().map(|(it, _)| it).chain(&self.cancelled);
        let machines = all.map(|it| SavedMachine {
            name: *numbers.entry(&it.name).or_insert_with(|| {
                names.push(it.name.as_str());
                names.len() - 1
            }),
            state: it.state.raw(),
        });
        Contents {
            image,
            machines: machines.collect(),
            names,
        }
    }
}

impl SavedOwner {
    fn image(&self) -> OwnerImage {
        OwnerImage {
            owner: self.owner,
            parent: self.parent,
            lead: self.lead,
            rate: ClockRate {
                paused: self.paused,
                scale: self.time_scale,
            },
        }
    }
}

impl Coroutine {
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
            ignores_pause_all: false,
            bequest: None,
            stamp: 0,
        }
    }
}
