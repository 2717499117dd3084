//! How a coroutine is spawned.

use super::id::Owner;
use super::point::ResumePoint;

/// Where a coroutine first runs, who owns it, and whether snapshots and `pause_all` hold it.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// let options = SpawnOptions::new().at(ResumePoint::LateUpdate).owner(Owner::new(7));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct SpawnOptions {
    pub(crate) point: Option<ResumePoint>,
    pub(crate) owner: Option<Owner>,
    /// Whether an `owner` of `None` means none, rather than that of the coroutine that spawns it.
    pub(crate) unowned: bool,
    pub(crate) transient: bool,
    pub(crate) ignores_pause_all: bool,
}

impl SpawnOptions {
    /// The home point and no owner. Inside a coroutine, that one's point and owner.
    pub const fn new() -> Self {
        Self {
            point: None,
            owner: None,
            unowned: false,
            transient: false,
            ignores_pause_all: false,
        }
    }

    /// It first runs at `point`.
    pub const fn at(mut self, point: ResumePoint) -> Self {
        self.point = Some(point);
        self
    }

    /// It belongs to `owner`, along with all that is nested in it.
    pub const fn owner(mut self, owner: Owner) -> Self {
        (self.owner, self.unowned) = (Some(owner), false);
        self
    }

    /// It has no owner, not even that of the coroutine that spawns it, and so outlives that owner.
    pub const fn unowned(mut self) -> Self {
        (self.owner, self.unowned) = (None, true);
        self
    }

    /// Snapshots and saves leave it out, as if it had been cancelled, so it need not be `Clone`.
    ///
    /// Its [children](crate::Cx::spawn_child) are transient too. Whatever else it spawns is not.
    pub const fn transient(mut self) -> Self {
        self.transient = true;
        self
    }

    /// It runs on under [`pause_all`](crate::Control::pause_all), as a pause menu must. So does all
    /// that it spawns through its `cx`. Other pauses still hold it.
    pub const fn ignoring_pause_all(mut self) -> Self {
        self.ignores_pause_all = true;
        self
    }
}
