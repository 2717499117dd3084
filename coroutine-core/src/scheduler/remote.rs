//! Calls on a scheduler from other threads, or from inside the world.

use alloc::boxed::Box;
use alloc::sync::Weak;
use core::fmt;

use crate::base::clock::checked_scale;
use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::sync::Inbox;
use crate::script::control::Control;
use crate::script::coroutine::Coroutine;
use crate::script::cx::Cx;
use crate::script::output::TaskOutput;

pub(super) type Call<W> = Box<dyn FnOnce(&mut Cx<W>) + Send>;

/// Queues calls for a [`Scheduler`](crate::Scheduler), from any thread or from inside the world.
///
/// The next drain of any point takes them, in order, before it resumes anything, so they take
/// effect in that drain. Once the scheduler has been dropped they do nothing.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn greet(#[world] chat: &mut Vec<&'static str>) {
///     chat.push("hello");
/// }
///
/// let (mut scheduler, mut chat) = (Scheduler::new(), Vec::new());
/// let remote = scheduler.remote();
/// std::thread::spawn(move || remote.spawn(greet())).join().unwrap();
/// scheduler.drain(ResumePoint::Update, &mut chat);
/// assert_eq!(chat, ["hello"]);
/// ```
pub struct Remote<W: ?Sized>(pub(crate) Weak<Inbox<Call<W>>>);

impl<W: ?Sized + 'static> Remote<W> {
    fn post<R>(&self, call: impl FnOnce(&mut Cx<W>) -> R + Send + 'static) {
        if let Some(inbox) = self.0.upgrade() {
            inbox.post(Box::new(move |cx| drop(call(cx))));
        }
    }

    /// Queues [`Scheduler::spawn`](crate::Scheduler::spawn), at the home point.
    pub fn spawn<C>(&self, coroutine: C)
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_with(SpawnOptions::new(), coroutine);
    }

    /// Queues [`Scheduler::spawn_with`](crate::Scheduler::spawn_with).
    pub fn spawn_with<C>(&self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.post(move |cx| cx.spawn_with(options, coroutine));
    }

    /// Queues [`Control::notify`].
    pub fn notify(&self, signal: Signal) {
        self.post(move |cx| cx.notify(signal));
    }

    /// Queues [`Control::cancel`].
    pub fn cancel(&self, handle: TaskHandle) {
        self.post(move |cx| cx.cancel(handle));
    }

    /// Queues [`Control::cancel_owner`].
    pub fn cancel_owner(&self, owner: Owner) {
        self.post(move |cx| cx.cancel_owner(owner));
    }

    /// Queues [`Control::remove_owner`].
    pub fn remove_owner(&self, owner: Owner) {
        self.post(move |cx| cx.remove_owner(owner));
    }

    /// Queues [`Control::pause`].
    pub fn pause(&self, handle: TaskHandle) {
        self.post(move |cx| cx.pause(handle));
    }

    /// Queues [`Control::unpause`].
    pub fn unpause(&self, handle: TaskHandle) {
        self.post(move |cx| cx.unpause(handle));
    }

    /// Queues [`Control::pause_owner`].
    pub fn pause_owner(&self, owner: Owner) {
        self.post(move |cx| cx.pause_owner(owner));
    }

    /// Queues [`Control::unpause_owner`].
    pub fn unpause_owner(&self, owner: Owner) {
        self.post(move |cx| cx.unpause_owner(owner));
    }

    /// Queues [`Control::set_fast_forward`].
    pub fn set_fast_forward(&self, handle: TaskHandle, on: bool) {
        self.post(move |cx| cx.set_fast_forward(handle, on));
    }

    /// Queues [`Control::set_owner_parent`]. One that would
    /// make a cycle is ignored.
    pub fn set_owner_parent(&self, owner: Owner, parent: Option<Owner>) {
        self.post(move |cx| cx.kernel_mut().set_owner_parent(owner, parent));
    }

    /// Queues [`Control::set_time_scale`].
    ///
    /// # Panics
    ///
    /// At once, if `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&self, scale: f32) {
        let scale = checked_scale(scale);
        self.post(move |cx| cx.set_time_scale(scale));
    }

    /// Queues [`Control::set_owner_time_scale`].
    ///
    /// # Panics
    ///
    /// At once, if `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_owner_time_scale(&self, owner: Owner, scale: f32) {
        let scale = checked_scale(scale);
        self.post(move |cx| cx.set_owner_time_scale(owner, scale));
    }
}

impl<W: ?Sized> Clone for Remote<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W: ?Sized> fmt::Debug for Remote<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
