//! The world's schedulers.
//!
//! The [`Host`] has a [`Lane`] for each scheduler, the main one included. A lane stays in the world,
//! and queues the calls that come while its [`Runner`], which holds the scheduler, is lent out.

mod activity;
pub(crate) mod calls;
pub(crate) mod names;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Fault, Scheduler, TaskHandle, engine};

use self::activity::Activity;
use self::calls::{Access, Queued};
use self::names::SharedNames;
use crate::base::lane_id::{LaneId, NoScheduler};
use crate::params::Cache;

/// The [`Host`] as a resource. The mutex is never locked, and only makes it `Sync`.
#[derive(Resource, Default)]
pub(crate) struct HostCell(Mutex<Host>);

/// Every scheduler of a world, and what they share.
#[derive(Default)]
pub(crate) struct Host {
    /// The lanes, in the order that they were added.
    pub(crate) all: Vec<Lane>,
    /// The places of the lanes whose runners are lent out, innermost last.
    lent: Vec<(usize, Loan)>,
    /// The entities to watch once a command has spawned them.
    pub(crate) unborn: BTreeMap<Entity, Role>,
    pub(crate) names: SharedNames,
    /// Work that waits until no runner is lent out.
    when_idle: Vec<WhenIdle>,
}

/// Why an entity is watched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Awaited,
    Owner,
}

/// What a scheduler has been taken out of the world for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loan {
    Drain,
    Other,
}

/// The part of a scheduler's state that stays in the world while the scheduler is lent out.
pub(crate) struct Lane {
    pub(crate) id: LaneId,
    /// The name of this lane in a save.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) name: String,
    /// The range of its handles.
    pub(crate) range: u16,
    /// Whether its handles are in the main scheduler's range, as those of an older save are.
    pub(crate) has_main_range: bool,
    /// `None` while it is lent out.
    pub(crate) runner: Option<Box<Runner>>,
    pub(crate) shared: Arc<Shared>,
    queued: Vec<Queued>,
    pub(crate) after_drain: Vec<AfterDrain>,
    /// The entities whose pause or time scale a lane holds. The main scheduler holds them all.
    pub(crate) paced: EntityHashSet,
}

/// A scheduler, and what is used only along with it.
pub(crate) struct Runner {
    pub(crate) id: LaneId,
    /// The index of its lane in the host.
    pub(crate) place: usize,
    pub(crate) scheduler: Scheduler<World>,
    pub(crate) shared: Arc<Shared>,
    /// Faults wait until the scheduler is back in the world, since Bevy's handler may panic.
    pub(crate) faults: Receiver<Fault>,
    pub(crate) params: Cache,
    /// What the game has done to the scheduler in the loan that is ending.
    pub(crate) changes: engine::Changes,
    pub(crate) unsettled: Unsettled,
}

/// What a restore, a load or a mapping has left for the next drain, when the entities must be back.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Unsettled {
    /// Its owners may be unwatched, gone, or in other groups.
    pub(crate) owners: bool,
    /// Some of its owners' components could not yet be made to match the scheduler.
    pub(crate) components: bool,
    /// Its scripts may hold ids from another app, which this one has yet to give out.
    pub(crate) foreign_ids: bool,
}

/// What a scheduler's hooks share with its [`Lane`], since looking the lane up in each turn is slow.
/// Both need `&mut World`, so relaxed atomics are enough.
pub(crate) struct Shared {
    pub(crate) has_queued: AtomicBool,
    /// The world's change tick, in 64 bits so that a script can sleep while that wraps around.
    pub(crate) now: AtomicU64,
    pub(crate) activity: Activity,
    /// The listeners that have ended in this loan, for a script's next wait to go on from.
    pub(crate) ended: Mutex<BTreeMap<EndedKey, Box<dyn Any + Send>>>,
}

/// A script, its stamp in one turn, a type of listener, and an entity.
pub(crate) type EndedKey = (TaskHandle, u64, TypeId, Entity);

/// What the plugin keeps in each scheduler, for its hooks and its waits.
pub(crate) struct TurnData {
    pub(crate) lane: usize,
    pub(crate) shared: Arc<Shared>,
}

type WhenIdle = Box<dyn FnOnce(&mut World) + Send>;

pub(crate) type AfterDrain = Box<dyn FnOnce(&mut Scheduler<World>, &mut World) + Send>;

impl TurnData {
    /// `None` in a scheduler that is not the plugin's.
    #[inline]
    pub(crate) fn of(cx: &mut Cx<World>) -> Option<&mut Self> {
        engine::hook_data(cx)
    }
}

impl Default for Shared {
    fn default() -> Self {
        Self {
            has_queued: AtomicBool::new(false),
            // A stamp of zero means a first run, so the count begins above that.
            now: AtomicU64::new(1 << 32),
            activity: Activity::default(),
            ended: Mutex::default(),
        }
    }
}

impl Host {
    /// As [`of`](Self::of), for a hook or an observer, which has only a `DeferredWorld`.
    pub(crate) fn in_cell(cell: Option<Mut<'_, HostCell>>) -> Option<&mut Self> {
        let host = cell?.into_inner().0.get_mut();
        Some(host.unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn of(world: &mut World) -> Option<&mut Self> {
        Self::in_cell(world.get_resource_mut())
    }

    pub(crate) fn lane(world: &mut World, id: LaneId) -> Option<&mut Lane> {
        Self::of(world)?.get(id)
    }

    pub(crate) fn add(&mut self, name: String, mut runner: Runner) {
        let range = match runner.id {
            LaneId::Main => 0,
            LaneId::Lane(..) => self.free_range(&name),
        };
        engine::set_handle_range(&mut runner.scheduler, range);
        self.all.push(Lane {
            id: runner.id,
            name,
            range,
            has_main_range: false,
            shared: runner.shared.clone(),
            runner: Some(Box::new(runner)),
            queued: Vec::new(),
            after_drain: Vec::new(),
            paced: EntityHashSet::new(),
        });
    }

    /// A range of handles for a new lane. It follows from the name, so that peers and later releases agree whatever other lanes they have.
    fn free_range(&self, name: &str) -> u16 {
        // Handles stay below 2⁵³, which any reader of JSON keeps exactly.
        const RANGES: u64 = 4095;

        let first = coroutine_core::Signal::named(name).id() % RANGES;
        let mut ranges = (first..first + RANGES).map(|nth| (nth % RANGES) as u16 + 1);
        let free = ranges.find(|&range| self.all.iter().all(|lane| lane.range != range));
        free.expect("too many lanes")
    }

    pub(crate) fn get(&mut self, id: LaneId) -> Option<&mut Lane> {
        self.all.iter_mut().find(|lane| lane.id == id)
    }

    /// The lane that is being drained, or else the innermost that is lent out.
    pub(crate) fn present(&mut self) -> Option<&mut Lane> {
        let draining = self.lent.iter().rfind(|(_, loan)| *loan == Loan::Drain);
        self.all.get_mut(draining.or(self.lent.last())?.0)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.lent.is_empty()
    }

    pub(crate) fn put_off(&mut self, work: WhenIdle) {
        self.when_idle.push(work);
    }

    /// The work that has been put off, if its time has come.
    pub(crate) fn take_put_off(&mut self) -> Vec<WhenIdle> {
        if self.is_idle() {
            std::mem::take(&mut self.when_idle)
        } else {
            Vec::new()
        }
    }

    /// The place of a scheduler that is there to be lent.
    pub(crate) fn find_idle(&self, id: LaneId) -> Result<usize, NoScheduler> {
        let place = self.all.iter().position(|lane| lane.id == id);
        let place = place.ok_or(id.missing())?;
        match self.lent.iter().find(|(lent, _)| *lent == place) {
            Some((_, Loan::Drain)) => Err(NoScheduler::Draining),
            Some((_, Loan::Other)) => Err(NoScheduler::Lent),
            None => Ok(place),
        }
    }

    pub(crate) fn take(&mut self, id: LaneId, loan: Loan) -> Result<Box<Runner>, NoScheduler> {
        let place = self.find_idle(id)?;
        let runner = self.all[place].runner.take().ok_or(NoScheduler::Lent)?;
        self.lent.push((place, loan));
        Ok(runner)
    }

    /// Puts back the runner that was taken last, and makes the calls that are still queued for it.
    /// Returns the closures of `after_drain`, which the caller must run.
    pub(crate) fn put_back(&mut self, mut runner: Box<Runner>) -> Vec<AfterDrain> {
        let Some(lane) = self.lent.pop().map(|(place, _)| &mut self.all[place]) else {
            return Vec::new();
        };
        lane.apply_queued(Access::Outside(&mut runner.scheduler));
        lane.runner = Some(runner);
        std::mem::take(&mut lane.after_drain)
    }
}
