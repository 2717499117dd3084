//! What a save holds, whatever its format.

use alloc::vec::Vec;

use super::value::Raw;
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

impl<'a> Contents<'a> {
    /// The running tasks and then the cancelled ones, each with its machine.
    pub(super) fn tasks(&self) -> impl Iterator<Item = (&TaskImage, &SavedMachine<'a>)> {
        let tasks = self.image.running.iter().chain(&self.image.cancelled);
        tasks.zip(&self.machines)
    }
}
