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
use crate::kernel::image::{OwnerImage, Switches, TaskImage};
use crate::save::contents::{Contents, Listed};
use crate::save::document::{SavedClocks, SavedTime, SavedWait, Settings, is_false};
use crate::save::patch::Load;
use crate::save::value::{Read, Shapes, Verbatim, decode, encode};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
struct Document {
    version: u64,
    settings: Settings,
    time: SavedTime,
    /// The latest serial number.
    spawned: u64,
    owners: Vec<SavedOwner>,
    /// In the order that their waits were made.
    running: Vec<Coroutine>,
    /// In the order that they will clean up.
    cancelled: Vec<Coroutine>,
    functions: BTreeMap<String, Function>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an owner")]
struct SavedOwner {
    owner: Owner,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<Owner>,
    paused: bool,
    time_scale: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    lead: Option<NonZeroU64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine")]
struct Coroutine {
    name: String,
    handle: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<Owner>,
    #[serde(default, skip_serializing_if = "is_false")]
    paused: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    fast_forward: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    clocks: Option<SavedClocks>,
    waits: Vec<SavedWait<u64>>,
    state: Verbatim,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a function")]
struct Function {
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
            clocks: task.clocks.as_ref().map(SavedClocks::of),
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
    let mut document = decode(document, |from| Document::deserialize(from))?;
    document.owners.sort_by_key(|saved| saved.owner);
    let mut contents = Contents::of_lists(
        document.time.time(&document.settings),
        document.spawned,
        document.running.iter().map(Coroutine::listed).collect(),
        document.cancelled.iter().map(Coroutine::listed).collect(),
    );
    let owners = document.owners.iter().map(|saved| OwnerImage {
        owner: saved.owner,
        parent: saved.parent,
        lead: saved.lead,
        rate: ClockRate {
            paused: saved.paused,
            scale: saved.time_scale,
        },
    });
    contents.image.owners.extend(owners);
    let functions = document.functions.iter();
    let functions = functions.map(|(key, it)| [key.as_str(), &it.outline, &it.waits]);
    let functions: Vec<_> = functions.collect();
    Ok(binary::write(&contents, Shapes::NONE, &functions))
}

impl Coroutine {
    fn listed(&self) -> Listed<'_> {
        let waits = self.waits.iter();
        Listed {
            name: &self.name,
            state: self.state.raw(),
            task: TaskImage {
                handle: TaskHandle::lasting(self.handle),
                machine: MachineId::NONE,
                owner: self.owner,
                parent: self.parent.map(TaskHandle::lasting),
                switches: Switches {
                    paused: self.paused,
                    fast_forward: self.fast_forward,
                },
                clocks: self.clocks.as_ref().map(SavedClocks::clocks),
                order: 0,
                waits: 0..0,
                stamp: 0,
            },
            waits: waits.map(|wait| wait.awaited(|serial| serial)).collect(),
        }
    }
}
