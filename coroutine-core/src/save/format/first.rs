//! Reads format 1, which is one value in either form. Nothing writes it.
//!
//! Every name here is in players' files, and none may change.

use alloc::vec;
use alloc::vec::Vec;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::pieces::{Goal, SavedClocks, SavedTime, SavedWait, Settings};
use super::validate::require;
use super::{Contents, document};
use crate::base::id::{Owner, SavedHandle, TaskHandle};
use crate::save::LoadError;
use crate::save::value::{Raw, decode};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
#[allow(
    dead_code,
    reason = "the lists of coroutines are read an item at a time"
)]
struct Outside {
    version: u64,
    settings: Settings,
    time: SavedTime,
    handles: Handles,
    owners: Vec<OwnerPace>,
    running: IgnoredAny,
    cancelled: IgnoredAny,
}

struct Document<'a> {
    outside: Outside,
    /// In the order that their waits were made, each with its state.
    running: Vec<(Coroutine<'a>, Raw<'a>)>,
    /// In the order that they will clean up.
    cancelled: Vec<(Coroutine<'a>, Raw<'a>)>,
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
struct Coroutine<'a> {
    name: &'a str,
    handle: SavedHandle,
    owner: Option<Owner>,
    #[serde(default)]
    paused: bool,
    clocks: Option<SavedClocks>,
    waits: Vec<SavedWait<SavedHandle>>,
    #[serde(default, rename = "state")]
    _state: IgnoredAny,
}

pub(super) fn read(whole: Raw<'_>) -> Result<Contents<'_>, LoadError> {
    let mut document = Document {
        outside: decode(whole).map_err(LoadError::damaged)?,
        running: document::items(whole, "running")?,
        cancelled: document::items(whole, "cancelled")?,
    };
    require!(
        document.outside.version == 1,
        "it gives two format versions"
    );
    document.outside.owners.sort_by_key(|pace| pace.owner);
    let rows = document.rows()?;
    for (coroutine, _) in &document.running {
        (coroutine.check(&rows, &document.outside.owners))
            .map_err(|error| error.of(coroutine.name))?;
    }
    Ok(document.migrate().contents())
}

impl<'a> Document<'a> {
    fn migrate(self) -> document::Document<'a> {
        let owners = self.outside.owners.iter().map(|pace| document::SavedOwner {
            owner: pace.owner,
            parent: None,
            paused: pace.paused,
            time_scale: pace.time_scale,
            lead: None,
        });
        let migrate = |(coroutine, state): (Coroutine<'a>, _)| (coroutine.migrate(), state);
        document::Document {
            version: 1,
            settings: self.outside.settings,
            time: self.outside.time,
            spawned: self.outside.handles.spawned,
            pause_all: None,
            owners: owners.collect(),
            running: self.running.into_iter().map(migrate).collect(),
            cancelled: self.cancelled.into_iter().map(migrate).collect(),
            calls: Vec::new(),
            functions: Default::default(),
        }
    }

    /// The serial number that runs in each row, or zero. Every row is listed exactly once.
    fn rows(&self) -> Result<Vec<Option<u64>>, LoadError> {
        let count =
            self.running.len() + self.cancelled.len() + self.outside.handles.free_rows.len();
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
        let running = self.running.iter().map(|(it, _)| (it, it.handle.serial));
        for (it, serial) in running.chain(self.cancelled.iter().map(|(it, _)| (it, 0))) {
            claim(it.handle.row, serial).map_err(|error| error.of(it.name))?;
        }
        (self.outside.handles.free_rows.iter()).try_for_each(|&row| claim(row, 0))?;
        Ok(rows)
    }
}

impl<'a> Coroutine<'a> {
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

    fn migrate(self) -> document::Coroutine<'a> {
        let waits = self.waits.iter().map(|wait| wait.awaited(|it| it.serial));
        document::Coroutine {
            name: self.name,
            handle: self.handle.serial,
            parent: None,
            owner: self.owner,
            paused: self.paused,
            fast_forward: false,
            ignores_pause_all: false,
            clocks: self.clocks,
            bequest: None,
            waits: waits.map(|wait| SavedWait::of(&wait)).collect(),
            _state: IgnoredAny,
        }
    }
}
