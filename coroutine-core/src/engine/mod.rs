//! What a plugin needs to keep a scheduler in step with an engine's world.
//!
//! A plugin feeds the clocks with [`Scheduler::begin_frame_scaled`] and [`Scheduler::begin_step`],
//! calls [`Scheduler::drain`] at four places in the frame, and names its entities as [`Owner`]s,
//! with an [owner check](Scheduler::set_owner_check). The rest is here.
//!
//! The scheduler is out of the world during a drain, so a call that a coroutine makes through the
//! world has to wait in a queue. A hook empties that before the next coroutine runs:
//!
//! ```
//! use coroutine_core::engine::{self, Hooks};
//! use coroutine_core::prelude::*;
//! use std::time::Duration;
//!
//! #[derive(Default)]
//! struct World {
//!     despawned: Vec<Owner>,
//! }
//!
//! #[co::coroutine]
//! fn bomb(#[world] world: &mut World, victim: Owner) {
//!     world.despawned.push(victim);
//! }
//!
//! #[co::coroutine]
//! fn retaliate() {
//!     unreachable!("it was despawned earlier in the same drain");
//! }
//!
//! enum Plugin {}
//!
//! impl Hooks<World> for Plugin {
//!     fn after_resume(world: &mut World, cx: &mut Cx<World>) {
//!         for owner in world.despawned.drain(..) {
//!             cx.remove_owner(owner);
//!         }
//!     }
//! }
//!
//! let (mut scheduler, victim) = (Scheduler::new(), Owner::new(7));
//! engine::set_hooks::<Plugin, _>(&mut scheduler);
//! scheduler.spawn(bomb(victim));
//! scheduler.spawn_with(SpawnOptions::new().owner(victim), retaliate());
//! scheduler.run_frame(Duration::ZERO, &mut World::default());
//! assert_eq!(scheduler.running_count(), 0);
//! ```
//!
//! Code that must work both inside a drain and outside one takes a [`Control`].
//!
//! | the engine | the plugin uses |
//! |---|---|
//! | runs several schedulers | [`set_hook_data`], [`set_handle_range`] and [`begin_step_scaled`] |
//! | tracks changes for each of its systems | [`Hooks::around_resume`] and [`stamp`] |
//! | must hear of the entities that get a coroutine | [`named_owners`], [`note_owners`], [`owners`] and [`take_changes`] |
//! | has a component that stands for a coroutine | [`primary_task`] |
//! | has waits that are tied to the world | [`wake`] and [`gather`] |
//! | gives entities new ids in a load or a rollback | [`replace`], [`map_owners`] and the feature `map-owners` |
//! | keeps state for each part of a combinator | [`set_part_hook`] |
//! | pauses the game by rules of its own | [`hold_all`] |
//! | has names for its entities | [`set_owner_names`] and [`set_remarks`] |

mod mapping;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::num::NonZeroU64;
use core::time::Duration;

pub use self::mapping::{MapError, Unsearched, map_no_owners, map_owners};
use crate::base::id::{Owner, TaskHandle};
use crate::base::length::sealed::Nanos;
use crate::base::options::SpawnOptions;
use crate::scheduler::Scheduler;
use crate::scheduler::inspect::TaskInfo;
pub use crate::scheduler::snapshot::Changes;
use crate::script::control::Control;
use crate::script::control::sealed::Sealed;
use crate::script::coroutine::Coroutine;
use crate::script::cx::{Cx, Kinship};
use crate::script::hold::Hold;
pub use crate::script::hooks::{Hooks, PartEdge};
use crate::script::inspector::Inspector;
use crate::script::output::TaskOutput;
pub use crate::script::owners::{HeldAs, IdForm, OwnerMap, SkippedFields};

/// Replaces the scheduler's hooks by those of the type `H`.
pub fn set_hooks<H: Hooks<W>, W: ?Sized + 'static>(scheduler: &mut Scheduler<W>) {
    scheduler.set_hooks::<H>();
}

/// Has `hook` called before and after each run of a part of a combinator, so that a plugin can tell
/// apart the parts of one coroutine. A part that panics is not left.
///
/// # Panics
///
/// Unless [`set_hooks`] has been called first.
#[track_caller]
pub fn set_part_hook<W: ?Sized>(scheduler: &mut Scheduler<W>, hook: fn(PartEdge)) {
    assert!(scheduler.cx.hooks.is_some(), "call `set_hooks` first");
    scheduler.cx.part_hook = Some(hook);
}

/// Switches the plugin's own [`pause_all`](Control::pause_all) on or off. It is independent of the
/// game's: the coroutines are held while either is on.
///
/// `mark` is an owner that nothing else uses. It is paused while the plugin alone holds the coroutines,
/// which is how snapshots and saves tell the two pauses apart. Call this again after each restore or
/// load.
pub fn hold_all<W: ?Sized>(control: &mut (impl Control<W> + ?Sized), mark: Owner, is_on: bool) {
    control.cx_mut(Sealed(())).set_hold(Hold { mark, is_on });
}

/// Keeps a value for the hooks, which find it with [`hook_data`]. It is no part of a snapshot or a save.
pub fn set_hook_data<W: ?Sized>(scheduler: &mut Scheduler<W>, data: impl Any + Send) {
    scheduler.cx.hook_data = Some(Box::new(data));
}

/// What [`set_hook_data`] has kept, if it is a `T`.
#[inline]
pub fn hook_data<T: Any, W: ?Sized>(cx: &mut Cx<W>) -> Option<&mut T> {
    cx.hook_data.as_mut()?.downcast_mut()
}

/// A number of the plugin's own for the coroutine that is running, zero until it is [set](set_stamp).
///
/// A snapshot holds it, and a save does not.
#[inline]
pub fn stamp<W: ?Sized>(cx: &Cx<W>) -> u64 {
    cx.kernel().current_stamp()
}

/// Sets the [`stamp`] of the coroutine that is running.
#[inline]
pub fn set_stamp<W: ?Sized>(cx: &mut Cx<W>, stamp: u64) {
    cx.kernel_mut().set_current_stamp(stamp);
}

/// For [`Hooks::after_resume`]: the owners that spawns on `cx` have named since it last ran.
/// Those that the hook itself names are forgotten when it returns.
#[inline]
pub fn named_owners<W: ?Sized>(cx: &Cx<W>) -> &[Owner] {
    &cx.named_owners
}

/// Has the scheduler note each owner that gets a coroutine or a setting, until [`take_noted_owners`].
pub fn note_owners<W: ?Sized>(scheduler: &mut Scheduler<W>) {
    scheduler.cx.kernel_mut().noted_owners = Some(Vec::new());
}

/// The owners since [`note_owners`]. Some may come more than once.
pub fn take_noted_owners<W: ?Sized>(scheduler: &mut Scheduler<W>) -> Vec<Owner> {
    (scheduler.cx.kernel_mut().noted_owners.take()).unwrap_or_default()
}

/// Gives the scheduler handles that no other has, unless it has already issued one. A coroutine
/// that yields a handle of another range panics. At first the range is zero.
pub fn set_handle_range<W: ?Sized>(scheduler: &mut Scheduler<W>, range: u16) {
    scheduler.cx.kernel_mut().set_handle_range(range);
}

/// Whether `handle` lies in the scheduler's [range](set_handle_range).
pub fn is_in_range<W: ?Sized>(control: &(impl Control<W> + ?Sized), handle: TaskHandle) -> bool {
    control.cx(Sealed(())).kernel().handle_range() == handle.range()
}

/// Begins a fixed step that is `scaled` long. Unscaled seconds that follow the steps count `real`.
pub fn begin_step_scaled<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    real: Duration,
    scaled: Duration,
) {
    (scheduler.cx.kernel_mut()).begin_step(real.whole_nanos(), scaled.whole_nanos());
}

/// Has the instructions that [doze on](crate::Instruction::dozes_on) `token` polled again, in their
/// old order, and in the drain under way if their turn is still to come. Those of the running
/// coroutine wait a tick.
pub fn wake<W: ?Sized>(control: &mut (impl Control<W> + ?Sized), token: u64) {
    control.cx_mut(Sealed(())).kernel_mut().wake_dozers(token);
}

/// As [`wake`], for every token. It must follow a `restore`, since a snapshot has them dozing.
pub fn wake_all<W: ?Sized>(scheduler: &mut Scheduler<W>) {
    scheduler.cx.kernel_mut().wake_all_dozers();
}

/// Whether a dozing instruction may have its turn ahead in this drain. If not, a [`wake`] can be put
/// off until the next drain.
#[inline]
pub fn has_dozers_ahead<W: ?Sized>(cx: &Cx<W>) -> bool {
    cx.kernel().has_dozers_ahead()
}

/// Shows `gathered` to each wait that is under way, which finds it with [`Inspector::gathering`].
/// So waits that have come from a snapshot or a save can be tied to the world again.
pub fn gather<W: ?Sized, T: Any + Send + Sync>(scheduler: &Scheduler<W>, gathered: T) -> T {
    let (kernel, mut inspector) = (scheduler.cx.kernel(), Inspector::default());
    inspector.gathered = Some(Box::new(gathered));
    for machine in kernel.all_tasks().map(|task| kernel.machine(task)) {
        if let Some(machine) = scheduler.pools[machine.pool].machine(machine.slot) {
            machine.inspect(&mut inspector);
        }
    }
    let gathered = inspector.gathered.and_then(|it| it.downcast().ok());
    *gathered.expect("a wait can only borrow it")
}

/// The owner that `options` name.
pub fn owner_in(options: SpawnOptions) -> Option<Owner> {
    options.owner
}

/// What [`take_changes`] would give.
pub fn changes<W: ?Sized>(scheduler: &Scheduler<W>) -> Changes {
    scheduler.changes
}

/// What has happened to the scheduler since the last call.
pub fn take_changes<W: ?Sized>(scheduler: &mut Scheduler<W>) -> Changes {
    core::mem::take(&mut scheduler.changes)
}

/// Gives `scheduler` the coroutines and clocks of `loaded`, as a load would. It keeps its own hooks,
/// handlers and remotes. So a plugin can load into spare schedulers, and then take all or none.
pub fn replace<W: ?Sized + 'static>(scheduler: &mut Scheduler<W>, mut loaded: Scheduler<W>) {
    scheduler.assert_whole();
    scheduler.take_over(&mut loaded);
}

/// Spawns as the scheduler itself would, inheriting nothing from the coroutine that is running.
pub fn spawn_unrelated<W: ?Sized, C>(
    cx: &mut Cx<W>,
    options: SpawnOptions,
    coroutine: C,
) -> TaskHandle
where
    C: Coroutine<W, Output: TaskOutput> + Send + 'static,
{
    cx.spawn_as(Kinship::Unrelated, options, coroutine)
}

/// Whether the owner has a coroutine, a pause, a time scale, a parent, a child or a [`primary_task`].
pub fn knows_owner<W: ?Sized>(control: &(impl Control<W> + ?Sized), owner: Owner) -> bool {
    control.cx(Sealed(())).kernel().knows_owner(owner)
}

/// The owners that the scheduler [knows](knows_owner), in no fixed order. Some may come more than once.
///
/// After a `restore` or a `load`, a plugin can remove those whose entities are gone.
pub fn owners<W: ?Sized>(scheduler: &Scheduler<W>) -> impl Iterator<Item = Owner> {
    scheduler.cx.kernel().known_owners()
}

/// Those of the [`owners`] that have a pause, a time scale, a parent or a [`primary_task`], each once.
pub fn owners_with_settings<W: ?Sized>(scheduler: &Scheduler<W>) -> impl Iterator<Item = Owner> {
    scheduler.cx.kernel().owners_with_settings()
}

/// The coroutine that the plugin has [singled out](set_primary_task) for an owner. It may have ended.
///
/// It is part of snapshots and saves, and `remove_owner` forgets it.
pub fn primary_task<W: ?Sized>(
    control: &(impl Control<W> + ?Sized),
    owner: Owner,
) -> Option<TaskHandle> {
    control.cx(Sealed(())).kernel().owner(owner).primary_task()
}

/// Sets an owner's [`primary_task`]. The handle of a transient coroutine counts as `None`.
pub fn set_primary_task<W: ?Sized>(
    control: &mut (impl Control<W> + ?Sized),
    owner: Owner,
    task: Option<TaskHandle>,
) {
    let lasting = task.filter(|handle| !handle.is_transient());
    let serial = lasting.and_then(|handle| NonZeroU64::new(handle.serial));
    let kernel = control.cx_mut(Sealed(())).kernel_mut();
    kernel.edit_owner(owner, |image| image.primary_task = serial);
}

/// Sets what [`Scheduler::tasks`] calls each owner. With `None` it shows the id.
pub fn set_owner_names<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    name: impl Fn(Owner) -> Option<String> + Send + 'static,
) {
    scheduler.owner_names = Some(Box::new(name));
}

/// Sets what [`Scheduler::tasks`] adds to each coroutine's line, from what only the engine knows.
pub fn set_remarks<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    remarks: impl Fn(&Scheduler<W>, &TaskInfo) -> Vec<String> + Send + 'static,
) {
    scheduler.remarks = Some(Box::new(remarks));
}
