//! What a save holds, whatever its format.

use alloc::vec::Vec;

use super::SavedCall;
use crate::kernel::image::{Image, TaskImage};
use crate::save::machine::{Description, Rules};
use crate::save::value::{Raw, Shapes};

pub(in crate::save) struct Contents<'a> {
    pub(in crate::save) head: Head<'a>,
    /// For each running task, each cancelled one, and then each queued spawn.
    pub(in crate::save) machines: Vec<SavedMachine<'a>>,
    /// Those that the states use.
    pub(in crate::save) shapes: Shapes<'a>,
}

/// All but the machines.
pub(in crate::save) struct Head<'a> {
    pub(in crate::save) version: u64,
    /// The ids of its machines mean nothing.
    pub(in crate::save) image: Image,
    pub(in crate::save) calls: Vec<SavedCall>,
    /// The names in the registry that are in use, in the order of first use.
    pub(in crate::save) names: Vec<&'a str>,
    /// By key.
    pub(in crate::save) functions: Vec<Description<'a>>,
}

#[derive(Clone, Copy)]
pub(in crate::save) struct SavedMachine<'a> {
    /// Its index among [`Head::names`].
    pub(in crate::save) name: usize,
    pub(in crate::save) state: Raw<'a>,
}

impl Head<'_> {
    /// The running tasks and then the cancelled ones.
    pub(in crate::save) fn tasks(&self) -> impl Iterator<Item = &TaskImage> {
        self.image.running.iter().chain(&self.image.cancelled)
    }

    pub(in crate::save) fn rules(&self) -> Rules {
        match self.version {
            1 => Rules::Format1,
            2 => Rules::Format2,
            _ => Rules::Format3,
        }
    }
}

impl<'a> Contents<'a> {
    /// Those of the queued spawns, with their positions.
    pub(in crate::save) fn queued(
        &self,
    ) -> impl Iterator<Item = (usize, &SavedMachine<'a>)> + Clone {
        let image = &self.head.image;
        self.machines
            .iter()
            .enumerate()
            .skip(image.running.len() + image.cancelled.len())
    }

    /// The registered name of the machine at `nth`.
    pub(in crate::save) fn name(&self, nth: usize) -> &'a str {
        self.head.names[self.machines[nth].name]
    }
}
