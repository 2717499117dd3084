//! What a release could have saved, as text, and the check of a patch against that.
//!
//! | file | job |
//! |---|---|
//! | [`shape`] | What serde makes of a type, and sample values of that. |
//! | [`trace`] | Finds a type's shape, by reading values with a hole in them. |
//! | [`aliases`] | Takes the aliases of variants out of that. |
//! | [`write`](mod@write), [`parse`] | The text of a record. |
//! | [`check`], [`conflict`] | Loads a sample of each recorded state, and reports those that are refused. |

mod aliases;
mod check;
mod conflict;
mod parse;
mod shape;
mod trace;
mod write;

use alloc::string::String;
use alloc::vec::Vec;

pub use self::conflict::Conflict;
use super::{LineError, Registry};

/// The first line of a record, with the version of its notation.
const HEADER: &str = "record 1";

impl<W: ?Sized + 'static> Registry<W> {
    /// Describes each registered function and all that it nests, for [`check`](Self::check). Write
    /// it to a file when a release ships, and keep that with the source.
    ///
    /// It has each function's outline, its states, and the serde shape of what they hold. What it
    /// cannot see into, such as an untagged enum, is listed in it as unchecked. No script runs, but
    /// the held types are asked to deserialize sample values.
    pub fn record(&self) -> String {
        write::record(self.scripts())
    }

    /// Finds each state of a [`record`](Self::record) that this registry would refuse to load, and
    /// that [has no move](Self::with_moves). If there is none, every save of that release loads.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    ///
    /// mod shipped {
    ///     # use coroutine_core::prelude::*;
    ///     #[co::coroutine]
    ///     #[derive(Serialize, Deserialize)]
    ///     pub fn gift(#[world] keys: &mut u32) {
    ///         yield_!('offered: 2.0);
    ///         *keys += 1;
    ///     }
    /// }
    ///
    /// mod patched {
    ///     # use coroutine_core::prelude::*;
    ///     #[co::coroutine]
    ///     #[derive(Serialize, Deserialize)]
    ///     pub fn gift(#[world] keys: &mut u32) {
    ///         landing!('give);
    ///         *keys += 1;
    ///         yield_!('offered: 2.0);
    ///     }
    /// }
    ///
    /// let record = Registry::new().with(shipped::gift).record();
    /// let registry = Registry::new().with(patched::gift);
    /// let conflicts = registry.check(&record)?;
    /// assert_eq!(conflicts[0].state(), "yield_!('offered: 2.0)");
    ///
    /// let registry = registry.with_moves(&conflicts[0].decide(Move::To("give")))?;
    /// assert!(registry.check(&record)?.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `record` is not one, or is cut short. The error has the number of the line.
    pub fn check(&self, record: &str) -> Result<Vec<Conflict>, LineError> {
        Ok(check::check(
            &parse::record(record)?,
            self.scripts(),
            self.moves(),
        ))
    }

    /// [Checks](Self::check) each record in a folder, for a test. Other files are passed over. It
    /// needs the feature `std`.
    ///
    /// # Panics
    ///
    /// With every conflict and the lines that would mend it. Also if the folder has no record, or one
    /// that cannot be read.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn assert_compatible(&self, folder: impl AsRef<std::path::Path>) {
        let folder = folder.as_ref();
        let records = match records_in(folder) {
            Ok(records) => records,
            Err(error) => panic!("cannot read the records in {}: {error}", folder.display()),
        };
        assert!(
            !records.is_empty(),
            "{} has no record; write `Registry::record` to a file there when a release ships",
            folder.display()
        );
        let mut faults = Vec::new();
        for (path, record) in &records {
            let mut add = |fault: &dyn core::fmt::Display| {
                faults.push(alloc::format!("{}, {fault}", path.display()))
            };
            match self.check(record) {
                Ok(conflicts) => conflicts.iter().for_each(|conflict| add(conflict)),
                Err(error) => add(&error),
            }
        }
        assert!(
            faults.is_empty(),
            "not every save of a release would load:\n\n{}",
            faults.join("\n\n")
        );
    }
}

#[cfg(feature = "std")]
fn records_in(folder: &std::path::Path) -> std::io::Result<Vec<(std::path::PathBuf, String)>> {
    let mut records = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() {
            let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
            records.extend(parse::looks_like_record(&text).then_some((path, text)));
        }
    }
    records.sort();
    Ok(records)
}
