//! Saving a scheduler in a serde format, and loading it again.
//!
//! ```text
//!              capture                  Serialize
//! Scheduler ------------------> Save --------------> postcard, JSON, ..
//!           <--- Contents <----      <--------------
//!        rebuild          format       Deserialize
//! ```
//!
//! Each of these modules imports only those above it. `docs/architecture.md` walks through them.
//!
//! | module | job |
//! |---|---|
//! | [`value`] | The self-describing value that each state is. |
//! | [`outline`] | Compares two versions of a function. |
//! | [`machine`] | Writes one machine, and fits a saved one to the present code. |
//! | [`format`](mod@format) | The forms of a whole save. |
//! | [`registry`], [`capture`], [`rebuild`] | From a scheduler to a save, and back. |
//! | [`record`] | Checks a patch with no save at hand. |

mod capture;
mod error;
mod format;
#[cfg(feature = "std")]
pub(crate) mod listing;
pub(crate) mod machine;
mod make;
pub(crate) mod outline;
mod rebuild;
mod record;
mod registry;
mod stale;
pub(crate) mod value;

use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserializer;

pub use self::error::{LoadError, LoadErrorKind, SaveError, SaveErrorKind};
pub use self::format::Save;
pub use self::machine::{LineError, Move};
pub use self::make::MakeError;
pub use self::record::Conflict;
pub use self::registry::Registry;
pub use self::stale::Stale;
use crate::base::id::{Owner, TaskHandle};
use crate::scheduler::Scheduler;

/// What [`Scheduler::load_with`] does with a saved coroutine that no longer fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnStale {
    /// Refuses the whole save.
    #[default]
    Fail,
    /// Leaves it out as if it had been cancelled, but without running its `defer!` blocks.
    Skip,
    /// Goes on wherever its state has a place, even if a statement has crossed that or its menu has
    /// changed, and refuses the save otherwise. This is for editing a script while it plays.
    Accept,
}

/// What a load did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// How many coroutines are running now.
    pub loaded: usize,
    /// Those that [`OnStale::Skip`] left out, in spawn order.
    pub skipped: Vec<SkippedCoroutine>,
    /// Those whose places [`Registry::on_stale`] gave to others, in spawn order. They count as loaded.
    pub replaced: Vec<SkippedCoroutine>,
}

/// A saved coroutine that no longer fits, and was left out or replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedCoroutine {
    /// The name that it was saved under.
    pub name: String,
    /// Its handle, which is running only if it was replaced. That of a queued spawn is the default.
    pub handle: TaskHandle,
    /// Its owner, for the game to start it afresh.
    pub owner: Option<Owner>,
    /// Why it does not fit.
    pub error: LoadError,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Captures the clocks, settings, coroutines, waits, owners, pending clean-ups and queued
    /// [`Remote`](crate::Remote) calls, to be written in a serde format. Equal runs save to equal bytes.
    ///
    /// [Transient](crate::SpawnOptions::transient) coroutines are left out, as if cancelled. The
    /// fault handler and the owner check are not part of it.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    /// use std::time::Duration;
    ///
    /// #[co::coroutine]
    /// #[derive(Serialize, Deserialize)]
    /// fn fuse(#[world] damage: &mut u32, power: u32) {
    ///     yield_!(2.0);
    ///     *damage += power;
    /// }
    ///
    /// let registry = Registry::new().with(fuse);
    /// let mut damage = 0;
    /// let mut scheduler = Scheduler::new();
    /// scheduler.start(fuse(30), &mut damage);
    /// scheduler.run_frame(Duration::from_millis(1500), &mut damage);
    /// let json = serde_json::to_string(&scheduler.save(&registry)?)?;
    ///
    /// let mut later = Scheduler::new();
    /// later.load(&registry, &mut serde_json::Deserializer::from_str(&json))?;
    /// later.run_frame(Duration::from_millis(500), &mut damage);
    /// assert_eq!(damage, 30);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If any other coroutine is not in `registry`, fails to serialize, or is nested too deep to
    /// be loaded again. The error names it.
    pub fn save(&self, registry: &Registry<W>) -> Result<Save, SaveError> {
        self.assert_whole();
        (self.inbox).lend(|calls| capture::capture(self.cx.kernel(), &self.pools, calls, registry))
    }

    /// Goes on from a save, just as the scheduler that made it did.
    ///
    /// `source` is a format's deserializer, or a `&`[`Save`]. The present coroutines are dropped,
    /// and their `defer!` blocks do not run. The queued calls are dropped too.
    ///
    /// # Errors
    ///
    /// If the save is damaged, has a newer format, or holds a coroutine that is not in `registry`
    /// or no longer fits its function. The scheduler is then left as it was.
    pub fn load<'de>(
        &mut self,
        registry: &Registry<W>,
        source: impl Deserializer<'de>,
    ) -> Result<LoadReport, LoadError> {
        self.load_with(registry, source, OnStale::Fail)
    }

    /// As [`load`](Self::load), with a choice of what becomes of coroutines that a patch has
    /// removed or changed.
    ///
    /// ```
    /// # use coroutine_core::prelude::*;
    /// #[co::coroutine]
    /// #[derive(Serialize, Deserialize)]
    /// fn dragon() {
    ///     yield_!(60.0);
    /// }
    ///
    /// let mut scheduler = Scheduler::<()>::new();
    /// scheduler.spawn(dragon());
    /// let save = scheduler.save(&Registry::new().with(dragon))?;
    ///
    /// // The next release has no dragons.
    /// let report = scheduler.load_with(&Registry::new(), &save, OnStale::Skip)?;
    /// assert_eq!(report.skipped[0].name, "dragon");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `load`. With [`OnStale::Skip`], only if the save is damaged or has a newer format.
    pub fn load_with<'de>(
        &mut self,
        registry: &Registry<W>,
        source: impl Deserializer<'de>,
        on_stale: OnStale,
    ) -> Result<LoadReport, LoadError> {
        let save = Save::read(source)?;
        self.load_save(registry, &save, on_stale)
    }

    fn load_save(
        &mut self,
        registry: &Registry<W>,
        save: &Save,
        on_stale: OnStale,
    ) -> Result<LoadReport, LoadError> {
        self.assert_whole();
        let contents = save.open()?;
        format::validate::all(&contents)?;
        let rebuilt = rebuild::rebuild(contents, registry, on_stale)?;
        self.replace(&rebuilt.image, rebuilt.pools, rebuilt.calls);
        let mut report = rebuilt.report;
        report.loaded = self.running_count();
        Ok(report)
    }
}
