//! The script whose turn it is. Calls through the world have no `cx` to ask.

use std::cell::Cell;

use bevy_ecs::prelude::*;
use bevy_ecs::world::WorldId;
use coroutine_core::TaskHandle;
use coroutine_core::engine::PartEdge;

/// The scheduler that is running its scripts.
#[derive(Clone, Copy)]
pub(crate) struct Running {
    pub(crate) world: WorldId,
    /// The index of its lane in the host.
    pub(crate) lane: usize,
    /// The world's change tick when it began, widened to 64 bits.
    pub(crate) began: u64,
}

/// Tells apart the parts of a script's combinators that can be under way together.
#[derive(Clone, Copy)]
struct Part {
    /// A hash of the part's number in each combinator around it. A first part has the id of the code
    /// that waits for it, so a `timeout` around a function does not make it another reader.
    id: u64,
    depth: u32,
}

impl Part {
    const WHOLE: Self = Self { id: 0, depth: 0 };
}

// A resource would cost a look-up in every turn.
thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
    static SCRIPT: Cell<Option<TaskHandle>> = const { Cell::new(None) };
    static PART: Cell<Part> = const { Cell::new(Part::WHOLE) };
    static HAS_MADE_CALLS: Cell<bool> = const { Cell::new(false) };
}

/// Puts back what was running before, also after a panic.
pub(crate) struct Scope(Option<Running>, Option<TaskHandle>, Part);

/// Says what is running until the scope is dropped: a scheduler, or with `None` the game's own code.
#[must_use]
pub(crate) fn enter(running: Option<Running>) -> Scope {
    Scope(RUNNING.replace(running), SCRIPT.take(), PART.get())
}

impl Drop for Scope {
    fn drop(&mut self) {
        RUNNING.set(self.0);
        SCRIPT.set(self.1);
        PART.set(self.2);
        // The inner scope may have queued calls for the scheduler that goes on now.
        set_made_calls(true);
    }
}

/// When the scheduler that is running began.
#[inline]
pub(crate) fn began() -> Option<u64> {
    RUNNING.with(|running| running.get().map(|running| running.began))
}

/// The index of the lane whose script is running in `world`. That covers the script's commands and
/// the observers that it triggers.
#[inline]
pub(crate) fn lane(world: &World) -> Option<usize> {
    let running = RUNNING.get().filter(|running| running.world == world.id());
    running.map(|running| running.lane)
}

#[inline]
pub(crate) fn begin_turn(script: TaskHandle) {
    SCRIPT.set(Some(script));
    PART.set(Part::WHOLE);
}

/// The scheduler's hook for the parts of combinators.
pub(crate) fn follow_part(edge: PartEdge) {
    let Part { id, depth } = PART.get();
    let share = |nth: usize, depth| {
        (nth as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15_u64.wrapping_pow(depth))
    };
    PART.set(match edge {
        PartEdge::Enter(nth) => Part {
            id: id.wrapping_add(share(nth, depth)),
            depth: depth + 1,
        },
        PartEdge::Leave(nth) => Part {
            id: id.wrapping_sub(share(nth, depth - 1)),
            depth: depth - 1,
        },
    });
}

/// The script that is running, and the id of the part of it.
pub(crate) fn script() -> Option<(TaskHandle, u64)> {
    Some((SCRIPT.get()?, PART.get().id))
}

/// Whether a call through the world may be waiting for the scheduler that is running.
#[inline]
pub(crate) fn has_made_calls() -> bool {
    HAS_MADE_CALLS.get()
}

pub(crate) fn set_made_calls(has: bool) {
    HAS_MADE_CALLS.set(has);
}
