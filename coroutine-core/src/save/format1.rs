//! Reads format 1, which is one value in either form. Nothing writes it.
//!
//! Every name here is in players' files, and none may change.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde::Deserialize;

use super::LoadError;
use super::check::require;
use super::contents::Contents;
use super::document::{Goal, SavedClocks, SavedTime, SavedWait, Settings};
use super::format2::text;
use super::patch::{Load, Rules};
use super::value::{Verbatim, decode};
use crate::base::id::{Owner, SavedHandle, TaskHandle};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
struct Document {
    version: u64,
    settings: Settings,
    time: SavedTime,
    handles: Handles,
    owners: Vec<OwnerPace>,
    /// In the order that their waits were made.
    running: Vec<Coroutine>,
    /// In the order that they will clean up.
    cancelled: Vec<Coroutine>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the state of the handles")]
struct Handles {
    spawned: u64,
    free_rows: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an owner")]
struct OwnerPace {
    owner: Owner,
    paused: bool,
    time_scale: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine")]
struct Coroutine {
    name: String,
    handle: SavedHandle,
    owner: Option<Owner>,
    #[serde(default)]
    paused: bool,
    clocks: Option<SavedClocks>,
    waits: Vec<SavedWait<SavedHandle>>,
    state: Verbatim,
}

pub(super) fn open<T>(
    bytes: &[u8],
    load: impl FnOnce(Contents<'_>, &Load<'_>) -> Result<T, LoadError>,
) -> Result<T, LoadError> {
    let document = decode(bytes, |from| Document::deserialize(from));
    let mut document = document.map_err(LoadError::damaged)?;
    require!(document.version == 1, "it gives two format versions");
    document.owners.sort_by_key(|pace| pace.owner);
    let rows = document.rows()?;
    for coroutine in &document.running {
        (coroutine.check(&rows, &document.owners)).map_err(|error| error.of(&coroutine.name))?;
    }

    load(document.migrate().contents(), &Load::bare(Rules::Format1))
}

impl Document {
    fn migrate(self) -> text::Document {
        let owners = self.owners.iter().map(|pace| text::SavedOwner {
            owner: pace.owner,
            parent: None,
            paused: pace.paused,
            time_scale: pace.time_scale,
            lead: None,
        });
        text::Document {
            version: self.version,
            settings: self.settings,
            time: self.time,
            spawned: self.handles.spawned,
            owners: owners.collect(),
            running: self.running.into_iter().map(Coroutine::migrate).collect(),
            cancelled: self.cancelled.into_iter().map(Coroutine::migrate).collect(),
            functions: Default::default(),
        }
    }

    /// The serial number that runs in each row, or zero. Every row is listed exactly once.
    fn rows(&self) -> Result<Vec<Option<u64>>, LoadError> {
        let count = self.running.len() + self.cancelled.len() + self.handles.free_rows.len();
        let mut rows = vec![None; count];
        let mut claim = |row: u32, serial| {
            let place = rows.get_mut(row as usize);
            require!(
                place.is_some(),
                "a handle has row {row}, but only {count} rows are listed"
            );
            let other = place.and_then(|place: &mut Option<u64>| place.replace(serial));
            require!(other.is_none(), "two handles have row {row}");
            Ok(())
        };
        let running = self.running.iter().map(|it| (it, it.handle.serial));
        for (it, serial) in running.chain(self.cancelled.iter().map(|it| (it, 0))) {
            claim(it.handle.row, serial).map_err(|error| error.of(&it.name))?;
        }
        (self.handles.free_rows.iter()).try_for_each(|&row| claim(row, 0))?;
        Ok(rows)
    }
}

impl Coroutine {
    /// Checks what this format says twice.
    fn check(&self, rows: &[Option<u64>], owners: &[OwnerPace]) -> Result<(), LoadError> {
        for wait in &self.waits {
            if let Goal::Coroutine(handle) = wait.goal {
                require!(
                    rows.get(handle.row as usize) == Some(&Some(handle.serial)),
                    "it waits for the handle {}, which is not running",
                    TaskHandle::from(handle)
                );
            }
        }
        let find = |owner| owners.binary_search_by_key(&owner, |pace| pace.owner).ok();
        let expected = match self.owner.and_then(find).map(|nth| &owners[nth]) {
            Some(owner) => (self.paused || owner.paused, owner.time_scale),
            None => (self.paused, 1.0),
        };
        let clocks = self.clocks.as_ref();
        require!(
            clocks.map_or((false, 1.0), |clocks| (clocks.stopped, clocks.time_scale)) == expected,
            "its clocks disagree with its pause, or with its owner's pause or time scale"
        );
        Ok(())
    }

    fn migrate(self) -> text::Coroutine {
        let waits = self.waits.iter().map(|wait| wait.awaited(|it| it.serial));
        text::Coroutine {
            name: self.name,
            handle: self.handle.serial,
            parent: None,
            owner: self.owner,
            paused: self.paused,
            fast_forward: false,
            clocks: self.clocks,
            waits: waits.map(|wait| SavedWait::of(&wait)).collect(),
            state: self.state,
        }
    }
}
