//! The calls that a [`Scheduler`](crate::Scheduler) and a [`Cx`] share.

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::output::TaskOutput;
use crate::base::clock::{GameTime, checked_scale};
use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::options::SpawnOptions;

pub(crate) mod sealed {
    use super::Cx;

    /// Only this crate can make one, and so call the methods that take it.
    pub struct Sealed(pub(crate) ());

    pub trait HasCx<W: ?Sized> {
        fn cx(&self, _: Sealed) -> &Cx<W>;
        fn cx_mut(&mut self, _: Sealed) -> &mut Cx<W>;
    }
}

use self::sealed::{HasCx, Sealed};

/// What a [`Scheduler`](crate::Scheduler) and a [`Cx`] can both do: spawn, cancel, pause, notify
/// and read the clocks. Take it as a bound in code that is called from outside a drain and from
/// inside one.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// fn freeze<W>(control: &mut impl Control<W>, victim: Owner) {
///     control.pause_owner(victim);
///     control.notify(Signal::named("frozen"));
/// }
///
/// #[co::coroutine]
/// fn ice_bolt(#[cx] cx: &mut Cx<()>, victim: Owner) {
///     freeze(cx, victim);
/// }
///
/// let (mut scheduler, goblin, orc) = (Scheduler::new(), Owner::new(1), Owner::new(2));
/// freeze(&mut scheduler, goblin);
/// scheduler.start(ice_bolt(orc), &mut ());
/// assert!(scheduler.is_owner_paused(goblin) && scheduler.is_owner_paused(orc));
/// ```
pub trait Control<W: ?Sized>: HasCx<W> {
    /// [`Scheduler::spawn`](crate::Scheduler::spawn), or [`Cx::spawn`].
    fn spawn<C>(&mut self, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
        Self: Sized,
    {
        self.spawn_with(SpawnOptions::new(), coroutine)
    }

    /// [`Scheduler::spawn_with`](crate::Scheduler::spawn_with), or [`Cx::spawn_with`].
    fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
        Self: Sized;

    /// Whether the coroutine has neither ended nor been cancelled. A paused one is running.
    #[inline]
    fn is_running(&self, handle: TaskHandle) -> bool {
        self.cx(Sealed(())).kernel().find(handle).is_some()
    }

    /// Whether the coroutine is running but paused: by its handle, by that of an
    /// ancestor, by its owner, or by [`pause_all`](Self::pause_all).
    #[inline]
    fn is_paused(&self, handle: TaskHandle) -> bool {
        let kernel = self.cx(Sealed(())).kernel();
        kernel
            .find(handle)
            .is_some_and(|task| kernel.is_paused(task))
    }

    /// Whether the owner itself is paused, whatever its ancestors are.
    #[inline]
    fn is_owner_paused(&self, owner: Owner) -> bool {
        self.cx(Sealed(())).kernel().owner(owner).rate.paused
    }

    /// Whether [`pause_all`](Self::pause_all) is on.
    #[inline]
    fn is_all_paused(&self) -> bool {
        self.cx(Sealed(())).kernel().is_all_paused()
    }

    /// The owner's own time scale, or 1.
    #[inline]
    fn owner_time_scale(&self, owner: Owner) -> f32 {
        self.cx(Sealed(())).kernel().owner(owner).rate.scale
    }

    /// What [`set_owner_parent`](Self::set_owner_parent) has set.
    #[inline]
    fn owner_parent(&self, owner: Owner) -> Option<Owner> {
        self.cx(Sealed(())).kernel().owner(owner).parent
    }

    /// The scale that was set last, or 1. An engine that owns the time scale can read it
    /// after each drain.
    #[inline]
    fn time_scale(&self) -> f32 {
        self.cx(Sealed(())).kernel().time().scale
    }

    /// The readings of the scheduler's clocks.
    #[inline]
    fn time(&self) -> GameTime {
        self.cx(Sealed(())).kernel().time().game_time()
    }

    /// How many frames have begun.
    #[inline]
    fn frame(&self) -> u64 {
        self.cx(Sealed(())).kernel().time().frames()
    }

    /// How many fixed steps have begun.
    #[inline]
    fn step(&self) -> u64 {
        self.cx(Sealed(())).kernel().time().steps()
    }

    /// Cancels a coroutine and its [children](crate::Cx::spawn_child), and says whether
    /// it was running.
    ///
    /// It never resumes again, though one that cancels itself runs on to its next wait.
    /// Its `defer!` blocks need the world. They run as soon as the running coroutine
    /// suspends, or else at the start of the next drain of any point or the next `start`.
    fn cancel(&mut self, handle: TaskHandle) -> bool {
        let kernel = self.cx_mut(Sealed(())).kernel_mut();
        kernel
            .find(handle)
            .map(|task| kernel.cancel(task))
            .is_some()
    }

    /// Cancels the coroutines of the owner and of its descendants in spawn order, and
    /// counts them. What is spawned afterwards is not touched.
    fn cancel_owner(&mut self, owner: Owner) -> usize {
        self.cx_mut(Sealed(())).kernel_mut().cancel_owner(owner)
    }

    /// As [`cancel_owner`](Self::cancel_owner), and forgets the pause, time scale and
    /// parent of the owner and of each descendant.
    fn remove_owner(&mut self, owner: Owner) -> usize {
        self.cx_mut(Sealed(())).kernel_mut().remove_owner(owner)
    }

    /// Stops a coroutine, its descendants and all their clocks, the count of ticks
    /// included. A signal or an ending that it waits for is kept for it. One that pauses
    /// itself runs on to its next wait.
    fn pause(&mut self, handle: TaskHandle) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_handle(handle, |switches| switches.paused = true);
    }

    /// Undoes [`pause`](Self::pause), from the next drain on. The pauses of its owner,
    /// its ancestors and its descendants are separate.
    fn unpause(&mut self, handle: TaskHandle) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_handle(handle, |switches| switches.paused = false);
    }

    /// [Pauses](Self::pause) every coroutine, later ones too, but for those that are spawned
    /// [`ignoring_pause_all`](SpawnOptions::ignoring_pause_all). It is separate from all other
    /// pauses, and costs the same however many there are. From inside a drain, it also sets aside
    /// each turn that the drain has yet to give.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    /// use std::time::Duration;
    ///
    /// #[co::coroutine]
    /// fn poison(#[world] health: &mut u32) {
    ///     loop {
    ///         yield_!(1.0);
    ///         *health -= 1;
    ///     }
    /// }
    ///
    /// #[co::coroutine]
    /// fn menu(#[cx] cx: &mut Cx<u32>) {
    ///     cx.pause_all();
    ///     defer! { cx.unpause_all(); }
    ///     yield_!(3.0);
    /// }
    ///
    /// let (mut scheduler, mut health) = (Scheduler::new(), 10);
    /// scheduler.start(poison(), &mut health);
    /// scheduler.start_with(SpawnOptions::new().ignoring_pause_all(), menu(), &mut health);
    /// for _ in 0..5 {
    ///     scheduler.run_frame(Duration::from_secs(1), &mut health);
    /// }
    /// assert_eq!(health, 8);
    /// ```
    fn pause_all(&mut self) {
        self.cx_mut(Sealed(())).set_games_pause(true);
    }

    /// Undoes [`pause_all`](Self::pause_all), from the next drain on.
    fn unpause_all(&mut self) {
        self.cx_mut(Sealed(())).set_games_pause(false);
    }

    /// Skips a coroutine ahead, so that the world ends up as if it had been watched.
    ///
    /// While it is on, each drain of the home point ends by giving the coroutine and its
    /// [descendants](crate::Cx::spawn_child) up to 10,000 extra frames, as if they were
    /// alone. Each is one [fixed step](crate::Scheduler::set_fixed_step) long on all their
    /// clocks, whatever the time scales, and visits the four points. They stop as soon as it
    /// is switched off, or each of them has ended, is paused, or waits only for signals,
    /// handles or futures. [`time`](Self::time), [`frame`](Self::frame) and
    /// [`step`](Self::step) do not count them.
    fn set_fast_forward(&mut self, handle: TaskHandle, on: bool) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_handle(handle, |switches| switches.fast_forward = on);
    }

    /// [Pauses](Self::pause) the coroutines of the owner and of its descendants, and
    /// those that they get later.
    fn pause_owner(&mut self, owner: Owner) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_rate(owner, |rate| rate.paused = true);
    }

    /// Undoes [`pause_owner`](Self::pause_owner). The pauses of handles and of other
    /// owners are separate.
    fn unpause_owner(&mut self, owner: Owner) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_rate(owner, |rate| rate.paused = false);
    }

    /// Multiplies scaled time and [`Cx::delta`](crate::Cx::delta) for the coroutines of
    /// the owner and of its descendants, in waits under way and in those that they get
    /// later. Ticks and unscaled time are not affected.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    fn set_owner_time_scale(&mut self, owner: Owner, scale: f32) {
        let scale = checked_scale(scale);
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .edit_rate(owner, |rate| rate.scale = scale);
    }

    /// Puts an owner under another, or with `None` detaches it.
    ///
    /// Pausing, cancelling or removing an owner reaches all that are under it, and their
    /// time scales multiply. Each keeps its own pause and scale.
    ///
    /// # Panics
    ///
    /// If that would make a cycle. Nothing is changed then.
    #[track_caller]
    fn set_owner_parent(&mut self, owner: Owner, parent: Option<Owner>) {
        assert!(
            self.cx_mut(Sealed(()))
                .kernel_mut()
                .set_owner_parent(owner, parent),
            "owner {} cannot go under owner {}: that would make a cycle",
            owner.id(),
            parent.unwrap_or(owner).id(),
        );
    }

    /// Sets how fast scaled time runs, from the next frame on. Zero stops it, and the
    /// fixed steps of [`run_frame`](crate::Scheduler::run_frame) with it.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    fn set_time_scale(&mut self, scale: f32) {
        self.cx_mut(Sealed(()))
            .kernel_mut()
            .set_time_scale(checked_scale(scale));
    }

    /// Wakes the coroutines that are waiting for `signal` now, and counts them. They
    /// resume in a later drain.
    fn notify(&mut self, signal: Signal) -> usize {
        self.cx_mut(Sealed(())).kernel_mut().notify(signal)
    }
}

impl<W: ?Sized> HasCx<W> for Cx<W> {
    #[inline(always)]
    fn cx(&self, _: Sealed) -> &Self {
        self
    }

    #[inline(always)]
    fn cx_mut(&mut self, _: Sealed) -> &mut Self {
        self
    }
}

impl<W: ?Sized> Control<W> for Cx<W> {
    fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_with(options, coroutine)
    }
}
