//! What a save holds, whatever its format.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::value::Raw;
use crate::base::clock::Time;
use crate::kernel::goal::Awaited;
use crate::kernel::image::{Image, TaskImage};

pub(super) struct Contents<'a> {
    /// The ids of its machines mean nothing.
    pub(super) image: Image,
    /// The names in the registry that are in use.
    pub(super) names: Vec<&'a str>,
    /// For each running task, and then each cancelled one.
    pub(super) machines: Vec<SavedMachine<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct SavedMachine<'a> {
    /// Its index among [`Contents::names`].
    pub(super) name: usize,
    pub(super) state: Raw<'a>,
}

/// A coroutine as a readable document lists it. The task's order and range of waits are yet to be set.
pub(super) struct Listed<'a> {
    pub(super) name: &'a str,
    pub(super) state: Raw<'a>,
    pub(super) task: TaskImage,
    pub(super) waits: Vec<Awaited>,
}

impl<'a> Contents<'a> {
    /// From coroutines that are listed in the order of their waits, and of their clean-up.
    pub(super) fn of_lists(
        time: Time,
        spawned: u64,
        mut running: Vec<Listed<'a>>,
        cancelled: Vec<Listed<'a>>,
    ) -> Self {
        for (listed, order) in running.iter_mut().zip(0..) {
            listed.task.order = order;
        }
        running.sort_by_key(|listed| listed.task.handle);
        let (mut image, count) = (Image::new(time.home), running.len());
        (image.time, image.spawned) = (time, spawned);
        let (mut names, mut numbers, mut machines) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (nth, mut listed) in running.into_iter().chain(cancelled).enumerate() {
            let start = image.waits.len();
            image.waits.append(&mut listed.waits);
            listed.task.waits = start..image.waits.len();
            match nth < count {
                true => image.running.push(listed.task),
                false => image.cancelled.push(listed.task),
            }
            let name = *numbers.entry(listed.name).or_insert_with(|| {
                names.push(listed.name);
                names.len() - 1
            });
            let state = listed.state;
            machines.push(SavedMachine { name, state });
        }
        Self {
            image,
            names,
            machines,
        }
    }

    /// The running tasks and then the cancelled ones, each with its machine.
    pub(super) fn tasks(&self) -> impl Iterator<Item = (&TaskImage, &SavedMachine<'a>)> {
        let tasks = self.image.running.iter().chain(&self.image.cancelled);
        tasks.zip(&self.machines)
    }
}
