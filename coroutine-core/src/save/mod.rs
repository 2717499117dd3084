//! Saving a scheduler in a serde format, and loading it again.
//!
//! ```text
//!            capture                 format2::binary          Serialize
//! Scheduler ---------> Contents ------------------------> Save -----------> postcard, JSON, ..
//!           <---------          <------------------------      <-----------
//!            rebuild             format1, format2::binary      Deserialize
//! ```
//!
//! [`contents`] pass [`check`], so that [`rebuild`] may trust them, and are held to the same limits
//! when they are saved. Each coroutine's state in them is a [`value`], which [`patch`] fits
//! to the present code. `docs/saves-format.md` describes the formats.

mod capture;
mod check;
mod contents;
mod document;
mod envelope;
mod error;
mod format1;
mod format2;
pub(crate) mod patch;
mod rebuild;
mod registry;
mod stale;
pub(crate) mod value;

use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserializer;

pub use self::envelope::Save;
pub use self::error::{LoadError, LoadErrorKind, SaveError, SaveErrorKind};
pub use self::registry::Registry;
pub use self::stale::Stale;
use crate::base::id::{Owner, TaskHandle};
use crate::kernel::image::Transients;
use crate::scheduler::Scheduler;
use crate::script::pools::Pools;

/// What [`Scheduler::load_with`] does with a saved coroutine that no longer fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnStale {
    /// Refuses the whole save.
    #[default]
    Fail,
    /// Leaves it out as if it had been cancelled, but without running its `defer!` blocks.
    Skip,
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
    /// Its handle, which is running only if it was replaced.
    pub handle: TaskHandle,
    /// Its owner, for the game to start it afresh.
    pub owner: Option<Owner>,
    /// Why it does not fit.
    pub error: LoadError,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Captures the clocks, settings, coroutines, waits, owners and pending clean-ups, to be
    /// written in a serde format. Equal runs save to equal bytes.
    ///
    /// [Transient](crate::SpawnOptions::transient) coroutines are left out, as if cancelled. Queued
    /// [`Remote`](crate::Remote) calls, the fault handler and the owner check are not part of it.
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
        let image = self.cx.kernel().image(Transients::Leave);
        capture::capture(image, &self.pools, registry)
    }

    /// Goes on from a save, just as the scheduler that made it did.
    ///
    /// `source` is a format's deserializer, or a `&`[`Save`]. The present coroutines are dropped,
    /// and their `defer!` blocks do not run.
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
        let mut pools = Pools::new();
        let (image, mut report) = save.open(|contents, load| {
            check::check(&contents)?;
            rebuild::rebuild(contents, load, registry, on_stale, &mut pools)
        })?;
        self.replace(&image, pools);
        report.loaded = self.running_count();
        Ok(report)
    }
}
