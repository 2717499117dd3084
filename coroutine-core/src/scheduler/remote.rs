//! Calls on a scheduler from other threads, or from inside the world.

use alloc::boxed::Box;
use alloc::sync::Weak;
use core::fmt;

use super::calls::{Call, Command};
use crate::base::clock::checked_scale;
use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::sync::Inbox;
#[cfg(doc)]
use crate::script::control::Control;
use crate::script::coroutine::Coroutine;
use crate::script::kind::Kind;
use crate::script::output::TaskOutput;
use crate::script::pool::Pool;

/// Queues calls for a [`Scheduler`](crate::Scheduler), from any thread or from inside the world.
///
/// The next drain of any point takes them, in order, before it resumes anything, so they take
/// effect in that drain. Once the scheduler has been dropped they do nothing.
///
/// The calls that are still queued are part of a snapshot and of a save, and `restore` and `load`
/// drop those that have been made since.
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
    fn post(&self, call: Call<W>) {
        if let Some(inbox) = self.0.upgrade() {
            inbox.post(call);
        }
    }

    fn command(&self, command: Command) {
        self.post(Call::Command(command));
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
        let mut machine = Box::new(Pool::new(Kind::of::<C>()));
        machine.insert(coroutine);
        self.post(Call::Spawn(options, machine));
    }

    /// Queues [`Control::notify`].
    pub fn notify(&self, signal: Signal) {
        self.command(Command::Notify(signal));
    }

    /// Queues [`Control::cancel`].
    pub fn cancel(&self, handle: TaskHandle) {
        self.command(Command::Cancel(handle));
    }

    /// Queues [`Control::cancel_owner`].
    pub fn cancel_owner(&self, owner: Owner) {
        self.command(Command::CancelOwner(owner));
    }

    /// Queues [`Control::remove_owner`].
    pub fn remove_owner(&self, owner: Owner) {
        self.command(Command::RemoveOwner(owner));
    }

    /// Queues [`Control::pause`].
    pub fn pause(&self, handle: TaskHandle) {
        self.command(Command::Pause(handle, true));
    }

    /// Queues [`Control::unpause`].
    pub fn unpause(&self, handle: TaskHandle) {
        self.command(Command::Pause(handle, false));
    }

    /// Queues [`Control::pause_owner`].
    pub fn pause_owner(&self, owner: Owner) {
        self.command(Command::PauseOwner(owner, true));
    }

    /// Queues [`Control::unpause_owner`].
    pub fn unpause_owner(&self, owner: Owner) {
        self.command(Command::PauseOwner(owner, false));
    }

    /// Queues [`Control::pause_all`].
    pub fn pause_all(&self) {
        self.command(Command::PauseAll(true));
    }

    /// Queues [`Control::unpause_all`].
    pub fn unpause_all(&self) {
        self.command(Command::PauseAll(false));
    }

    /// Queues [`Control::set_fast_forward`].
    pub fn set_fast_forward(&self, handle: TaskHandle, on: bool) {
        self.command(Command::FastForward(handle, on));
    }

    /// Queues [`Control::set_owner_parent`]. One that would
    /// make a cycle is ignored.
    pub fn set_owner_parent(&self, owner: Owner, parent: Option<Owner>) {
        self.command(Command::OwnerParent(owner, parent));
    }

    /// Queues [`Control::set_time_scale`].
    ///
    /// # Panics
    ///
    /// At once, if `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&self, scale: f32) {
        self.command(Command::TimeScale(checked_scale(scale)));
    }

    /// Queues [`Control::set_owner_time_scale`].
    ///
    /// # Panics
    ///
    /// At once, if `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_owner_time_scale(&self, owner: Owner, scale: f32) {
        self.command(Command::OwnerTimeScale(owner, checked_scale(scale)));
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
