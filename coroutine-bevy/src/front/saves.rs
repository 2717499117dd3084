//! Saving and loading all of a world's schedulers at once.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, MapError};
use coroutine_core::{LoadError, LoadReport, OnStale, Owner, Registry, Save, SaveError, Scheduler};
use serde::{Deserialize, Serialize};

use super::mapping::moves_of_a_load;
use crate::base::ids::rename;
use crate::base::lane_id::{LaneId, NoScheduler};
use crate::base::owner::{EntityOwnerExt, is_or_will_be};
use crate::drive::loan::lend_to_game;
use crate::host::Host;

/// The scripts of the main scheduler and of every lane, to be a field of the game's own file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedScripts {
    /// By the `Debug` name of each lane, and the empty name for the main scheduler.
    schedulers: BTreeMap<String, Save>,
    /// The entities that scripts hold, and that had been despawned. No map of the game's has them.
    gone: BTreeSet<Entity>,
}

/// Why the scripts could not be saved, loaded or given a checksum. Nothing has changed.
#[derive(Debug)]
#[non_exhaustive]
pub enum ScriptsError {
    /// A scheduler is missing or in use.
    NoScheduler(NoScheduler),
    /// A script cannot be saved.
    Save(SaveError),
    /// The save is damaged, or a script in it no longer fits its function.
    Load(LoadError),
    /// A script cannot be searched for entities.
    Map(MapError),
    /// The save lacks the main scheduler, which the app has, or has no scheduler at all.
    Incomplete,
    /// For a checksum, two keys of a script's map or set have the same shared id, or none.
    SameSharedId,
    /// The save has a lane of this name, and the app has not.
    UnknownLane(String),
    /// Two of the app's lanes have this name.
    SameName(String),
}

/// Saves and loads every script in a [`World`].
///
/// Call these from an exclusive system. A script asks for a checkpoint with [`when_idle`](crate::when_idle).
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// #[derive(Serialize, Deserialize)]
/// fn fuse(#[world] world: &mut World, bomb: Entity) {
///     world.despawn(bomb);
/// }
///
/// let (registry, [mut old, mut new]) = (Registry::new().with(fuse), [App::new(), App::new()]);
/// old.add_plugins((TimePlugin, CoroutinePlugin));
/// let bomb = old.world_mut().spawn_empty().id();
/// old.world_mut().spawn_coroutine(fuse(bomb));
/// let saved = old.world_mut().save_scripts(&registry)?;
///
/// new.add_plugins((TimePlugin, CoroutinePlugin));
/// let [player, new_bomb] = [(); 2].map(|()| new.world_mut().spawn_empty().id());
/// new.world_mut().load_scripts(&registry, &saved, &mut (bomb, new_bomb))?;
/// new.update();
/// assert!(new.world().get_entity(player).is_ok() && new.world().get_entity(new_bomb).is_err());
/// # Ok::<(), ScriptsError>(())
/// ```
pub trait WorldScriptsExt: sealed::Sealed {
    /// Saves the main scheduler and every lane. Transient coroutines are left out.
    ///
    /// # Errors
    ///
    /// If a scheduler is lent or draining, or has a script that could not be loaded again.
    fn save_scripts(&mut self, registry: &Registry<World>) -> Result<SavedScripts, ScriptsError>;

    /// Replaces the scripts of every scheduler, and gives their entities the ids that `mapper` says.
    /// A lane that the save lacks is emptied. Put the entities back first.
    ///
    /// An entity that had been despawned, or that is missing now, gets an id that no entity will have.
    ///
    /// # Errors
    ///
    /// If a scheduler is lent or draining, or any part of the save does not load. No scheduler has
    /// changed then.
    fn load_scripts<M: EntityMapper + ?Sized>(
        &mut self,
        registry: &Registry<World>,
        saved: &SavedScripts,
        mapper: &mut M,
    ) -> Result<LoadReport, ScriptsError> {
        self.load_scripts_with(registry, saved, mapper, OnStale::Fail)
    }

    /// As [`load_scripts`](Self::load_scripts), with a choice of what becomes of scripts that a patch
    /// has removed or changed. The report covers all schedulers, and gives owners by their new ids.
    ///
    /// # Errors
    ///
    /// As for `load_scripts`.
    fn load_scripts_with<M: EntityMapper + ?Sized>(
        &mut self,
        registry: &Registry<World>,
        saved: &SavedScripts,
        mapper: &mut M,
        on_stale: OnStale,
    ) -> Result<LoadReport, ScriptsError>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::World {}
}

/// The world's schedulers by name, if each can be lent.
fn idle_schedulers(world: &mut World) -> Result<BTreeMap<String, LaneId>, ScriptsError> {
    let (host, mut all) = (
        Host::of(world).ok_or(NoScheduler::NoPlugin)?,
        BTreeMap::new(),
    );
    for lane in &host.all {
        host.find_idle(lane.id)?;
        if all.insert(lane.name.clone(), lane.id).is_some() {
            return Err(ScriptsError::SameName(lane.name.clone()));
        }
    }
    Ok(all)
}

impl WorldScriptsExt for World {
    fn save_scripts(&mut self, registry: &Registry<World>) -> Result<SavedScripts, ScriptsError> {
        // A command that is still queued may spawn a script, or its entity.
        self.flush();
        let (mut schedulers, mut gone) = (BTreeMap::new(), BTreeSet::new());
        for (name, id) in idle_schedulers(self)? {
            let save = lend_to_game(self, id, |scheduler, world| {
                let save = scheduler.save(registry)?;
                let searched = rename(scheduler, |entity| {
                    gone.extend((!is_or_will_be(world, entity)).then_some(entity));
                    entity
                });
                if let Err(mut error) = searched {
                    error.unsearched.retain(|script| !script.is_transient);
                    if !error.unsearched.is_empty() {
                        return Err(ScriptsError::Map(error));
                    }
                }
                Ok(save)
            })??;
            schedulers.insert(name, save);
        }
        Ok(SavedScripts { schedulers, gone })
    }

    fn load_scripts_with<M: EntityMapper + ?Sized>(
        &mut self,
        registry: &Registry<World>,
        saved: &SavedScripts,
        mapper: &mut M,
        on_stale: OnStale,
    ) -> Result<LoadReport, ScriptsError> {
        self.flush();
        let present = idle_schedulers(self)?;
        match saved
            .schedulers
            .keys()
            .find(|&name| !present.contains_key(name))
        {
            Some(name) if name.is_empty() => return Err(NoScheduler::NoPlugin.into()),
            Some(name) => return Err(ScriptsError::UnknownLane(name.clone())),
            None => {}
        }
        if present.contains_key("") && !saved.schedulers.contains_key("") {
            return Err(ScriptsError::Incomplete);
        }
        let moves = moves_of_a_load(mapper);
        let mut map = |entity| match saved.gone.contains(&entity) {
            true => entity,
            false => mapper.get_mapped(entity),
        };

        // All that can fail is done to schedulers that are no part of the world.
        let (mut loaded, mut reports, mut moves) = (Vec::new(), Vec::new(), moves);
        for (name, id) in present {
            let mut scheduler = if id == LaneId::Main {
                Scheduler::new()
            } else {
                Scheduler::fixed_step()
            };
            if let Some(save) = saved.schedulers.get(&name) {
                reports.push(scheduler.load_with(registry, save, on_stale)?);
            }
            moves.ask(&mut scheduler, &mut map)?;
            loaded.push((id, scheduler));
        }
        let is_lost = |old| saved.gone.contains(&old) || !self.entities().contains_spawned(old);
        for (_, scheduler) in &mut loaded {
            rename(scheduler, |old| moves.new_id(old, is_lost(old)))?;
        }
        let mut report = merged(reports).ok_or(ScriptsError::Incomplete)?;
        for stale in report.skipped.iter_mut().chain(&mut report.replaced) {
            if let Some(old) = stale.owner.and_then(Owner::entity) {
                let new = Some(map(old)).filter(|&new| new != old);
                stale.owner = Some(Owner::from_entity(
                    new.unwrap_or_else(|| moves.new_id(old, is_lost(old))),
                ));
            }
        }
        replace_all(self, &mut loaded)?;
        Ok(report)
    }
}

/// Lends every scheduler before it gives any back, so that no component's hook finds a partial load.
fn replace_all(
    world: &mut World,
    loaded: &mut Vec<(LaneId, Scheduler<World>)>,
) -> Result<(), NoScheduler> {
    let Some((id, new)) = loaded.pop() else {
        return Ok(());
    };
    lend_to_game(world, id, |scheduler, world| {
        engine::replace(scheduler, new);
        replace_all(world, loaded)
    })?
}

fn merged(reports: Vec<LoadReport>) -> Option<LoadReport> {
    reports.into_iter().reduce(|mut all, report| {
        all.loaded += report.loaded;
        all.skipped.extend(report.skipped);
        all.replaced.extend(report.replaced);
        all
    })
}

impl fmt::Display for ScriptsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoScheduler(NoScheduler::Draining | NoScheduler::Lent) => f.write_str(
                "a scheduler is in use: save or load from a system, or inside `when_idle`",
            ),
            Self::NoScheduler(error) => error.fmt(f),
            Self::Save(error) => error.fmt(f),
            Self::Load(error) => error.fmt(f),
            Self::Map(error) => error.fmt(f),
            Self::Incomplete => f.write_str("the save lacks the main scheduler"),
            Self::SameSharedId => f.write_str("a script has a map or a set in which two entities have the same shared id, or none: give each its own, also after it has died"),
            Self::UnknownLane(name) => write!(
                f,
                "the save has the lane `{name}`, and the app has no lane of that name"
            ),
            Self::SameName(name) => write!(
                f,
                "a save cannot tell apart the two lanes that are called `{name}`: rename one"
            ),
        }
    }
}

impl std::error::Error for ScriptsError {}

macro_rules! causes {
    ($($variant:ident($cause:ty))*) => {$(
        impl From<$cause> for ScriptsError {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}

causes!(NoScheduler(NoScheduler) Save(SaveError) Load(LoadError) Map(MapError));
