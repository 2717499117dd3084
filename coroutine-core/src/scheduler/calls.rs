//! The calls that a [`Remote`](super::remote::Remote) has queued. They are data, so that snapshots
//! and saves can hold them.

use alloc::boxed::Box;

use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::script::control::Control;
use crate::script::cx::Cx;
use crate::script::pool::Pool;

pub(crate) enum Call<W: ?Sized> {
    /// The machine is in slot 0 of a pool of its own.
    Spawn(SpawnOptions, Box<Pool<W>>),
    Command(Command),
}

/// A call that holds no machine. Each `bool` is whether the thing is switched on, and each time
/// scale has been checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Command {
    Notify(Signal),
    Cancel(TaskHandle),
    Pause(TaskHandle, bool),
    FastForward(TaskHandle, bool),
    CancelOwner(Owner),
    RemoveOwner(Owner),
    PauseOwner(Owner, bool),
    OwnerParent(Owner, Option<Owner>),
    OwnerTimeScale(Owner, f32),
    TimeScale(f32),
    PauseAll(bool),
}

impl<W: ?Sized> Call<W> {
    pub(super) fn make(self, cx: &mut Cx<W>) {
        match self {
            Self::Spawn(options, mut machine) => cx.spawn_from(options, &mut machine),
            Self::Command(command) => command.make(cx),
        }
    }

    /// Whether it concerns only a transient coroutine, and so is left out of snapshots and saves.
    pub(crate) fn is_transient(&self) -> bool {
        match *self {
            Self::Spawn(options, _) => options.transient,
            Self::Command(
                Command::Cancel(handle)
                | Command::Pause(handle, _)
                | Command::FastForward(handle, _),
            ) => handle.is_transient(),
            Self::Command(_) => false,
        }
    }

    /// The name of the machine that it holds, if that cannot be copied.
    pub(super) fn not_clone(&self) -> Option<&'static str> {
        match self {
            Self::Spawn(_, machine) if !machine.can_copy() => Some(machine.name(0)),
            _ => None,
        }
    }

    pub(super) fn copy(&self) -> Self {
        match self {
            Self::Spawn(options, machine) => {
                let mut copy = Box::new(Pool::new(*machine.kind()));
                copy.push_copy(machine, 0);
                Self::Spawn(*options, copy)
            }
            Self::Command(command) => Self::Command(*command),
        }
    }

    /// Renames the owners that it names, but none that its machine holds.
    pub(crate) fn map_owners(&mut self, map: &mut dyn FnMut(Owner) -> Owner) {
        match self {
            Self::Spawn(options, _) => options.owner = options.owner.map(map),
            Self::Command(Command::OwnerParent(owner, parent)) => {
                (*owner, *parent) = (map(*owner), parent.map(map));
            }
            Self::Command(
                Command::CancelOwner(owner)
                | Command::RemoveOwner(owner)
                | Command::PauseOwner(owner, _)
                | Command::OwnerTimeScale(owner, _),
            ) => *owner = map(*owner),
            Self::Command(_) => {}
        }
    }
}

impl Command {
    fn make<W: ?Sized>(self, cx: &mut Cx<W>) {
        match self {
            Self::Notify(signal) => _ = cx.notify(signal),
            Self::Cancel(handle) => _ = cx.cancel(handle),
            Self::Pause(handle, true) => cx.pause(handle),
            Self::Pause(handle, false) => cx.unpause(handle),
            Self::FastForward(handle, on) => cx.set_fast_forward(handle, on),
            Self::CancelOwner(owner) => _ = cx.cancel_owner(owner),
            Self::RemoveOwner(owner) => _ = cx.remove_owner(owner),
            Self::PauseOwner(owner, true) => cx.pause_owner(owner),
            Self::PauseOwner(owner, false) => cx.unpause_owner(owner),
            // Nobody is there to be told of a cycle.
            Self::OwnerParent(owner, parent) => _ = cx.kernel_mut().set_owner_parent(owner, parent),
            Self::OwnerTimeScale(owner, scale) => cx.set_owner_time_scale(owner, scale),
            Self::TimeScale(scale) => cx.set_time_scale(scale),
            Self::PauseAll(true) => cx.pause_all(),
            Self::PauseAll(false) => cx.unpause_all(),
        }
    }
}
