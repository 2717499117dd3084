//! The world's schedulers. One is taken out while it is used along with the world.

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

/// Holds the schedulers. The mutex is never locked, and only makes them `Sync`.
#[derive(Resource, Default)]
pub(crate) struct Host(Mutex<Lanes>);

#[derive(Default)]
pub(crate) struct Lanes {
    /// In the order that they were added.
    pub(crate) all: Vec<Lane>,
    /// The places of those that are lent out, innermost last.
    lent: Vec<(usize, Loan)>,
    /// The entities to watch once a command has spawned them.
    pub(crate) unborn: BTreeMap<Entity, Role>,
    pub(crate) names: SharedNames,
    /// Work that waits until none is lent out.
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

/// What stays in the world of the main scheduler, or of a lane's.
pub(crate) struct Lane {
    pub(crate) id: LaneId,
    /// What a save calls it.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) name: String,
    /// The range of its handles.
    pub(crate) range: u16,
    /// Whether a save from before lanes had ranges has given it that of the main scheduler.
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
    /// Its place among the world's.
    pub(crate) place: usize,
    pub(crate) scheduler: Scheduler<World>,
    pub(crate) shared: Arc<Shared>,
    /// Faults wait until the scheduler is back in the world, since Bevy's handler may panic.
    pub(crate) faults: Receiver<Fault>,
    pub(crate) params: Cache,
    /// What the loan that is ending has done to it.
    pub(crate) upheavals: engine::Upheavals,
    pub(crate) unsettled: Unsettled,
}

/// What a restore, a load or a mapping has left for the next drain, when the entities must be back.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Unsettled {
    /// Its owners may be unwatched, gone, or in other groups.
    pub(crate) owners: bool,
    /// The components of some could not be brought into line yet.
    pub(crate) components: bool,
    /// Its scripts may hold ids from another app, which this one has yet to give out.
    pub(crate) foreign_ids: bool,
}

/// What a scheduler's hooks share with its [`Lane`], which would take them much longer to find.
/// Each side has the world to itself, which orders their reads and writes.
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
            // No stamp is zero then, which stands for a first run.
            now: AtomicU64::new(1 << 32),
            activity: Activity::default(),
            ended: Mutex::default(),
        }
    }
}

impl Host {
    pub(crate) fn lanes(host: Option<Mut<'_, Self>>) -> Option<&mut Lanes> {
        let lanes = host?.into_inner().0.get_mut();
        Some(lanes.unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn of(world: &mut World) -> Option<&mut Lanes> {
        Self::lanes(world.get_resource_mut())
    }

    pub(crate) fn lane(world: &mut World, id: LaneId) -> Option<&mut Lane> {
        Self::of(world)?.get(id)
    }
}

impl Lanes {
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

    /// It follows from the name, so that peers and later releases agree whatever other lanes they have.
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

    /// The one that is being drained, or else the innermost that is lent out.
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

    /// Returns the latest that was taken, and makes the calls that are still queued for it.
    /// Gives the work that has waited for that.
    pub(crate) fn put_back(&mut self, mut runner: Box<Runner>) -> Vec<AfterDrain> {
        let Some(lane) = self.lent.pop().map(|(place, _)| &mut self.all[place]) else {
            return Vec::new();
        };
        lane.apply_queued(Access::Outside(&mut runner.scheduler));
        lane.runner = Some(runner);
        std::mem::take(&mut lane.after_drain)
    }
}
