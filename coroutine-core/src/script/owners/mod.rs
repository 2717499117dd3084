//! Renaming the ids that machines hold, for a world whose entities have come back under new ones.
//!
//! Serde reaches every value in a machine that can be saved. So the machine is written to a
//! tape, the ids on that are replaced, and it is read back. Serde shows an id as a plain
//! `u64`, so `base::probe` finds out which numbers are ids.

#[cfg(feature = "map-owners")]
pub(crate) mod boxes;
#[cfg(feature = "map-owners")]
pub(crate) mod nested;
#[cfg(feature = "map-owners")]
mod search;
#[cfg(feature = "map-owners")]
pub(crate) mod tape;

use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::base::id::Owner;

/// How to tell an engine's ids from other numbers. Its type for them must be serialised as a `u64`.
#[derive(Clone, Copy, Debug)]
pub struct IdForm {
    /// The `type_name` of the engine's type.
    pub type_name: &'static str,
    /// Whether a number could be an id. No other is ever renamed.
    pub could_be_id: fn(u64) -> bool,
    /// A number, other than zero, that the engine's type refuses to be deserialised from.
    pub never_an_id: u64,
    /// Two ids that differ in most bits. A type that refuses either is not an id, but a number with
    /// rules of its own.
    pub samples: [u64; 2],
}

/// The type in which a script holds an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeldAs {
    /// An [`Owner`].
    Owner,
    /// The engine's own type.
    Entity,
}

/// What a mapping does to the fields that serde skips, which it cannot search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkippedFields {
    /// They get their defaults in every coroutine, as in a load, so that none keeps an old id.
    Reset,
    /// They are reset only in a coroutine where another id changes. This is quicker, and suits a
    /// scheduler that has just been loaded, or a `rename` that only takes notes.
    Keep,
}

/// Gives the ids in a coroutine their new values, for [`Coroutine::map_owners`].
///
/// [`Coroutine::map_owners`]: crate::Coroutine::map_owners
pub struct OwnerMap<'a> {
    form: IdForm,
    rename: &'a mut dyn FnMut(u64, HeldAs) -> u64,
    /// With `None` nothing is searched, and a coroutine only refuses if it could not be.
    #[cfg_attr(not(feature = "map-owners"), expect(dead_code))]
    skipped: Option<SkippedFields>,
    /// How many times an id has had a new value.
    pub(crate) changes: u64,
    /// How many `u64`s have been met, ids or not.
    pub(crate) numbers: usize,
    /// Why the present coroutine could not be searched whole.
    pub(crate) refusal: Option<String>,
    #[cfg(feature = "map-owners")]
    search: search::Memory,
}

impl<'a> OwnerMap<'a> {
    pub(crate) fn new(
        form: IdForm,
        skipped: Option<SkippedFields>,
        rename: &'a mut dyn FnMut(u64, HeldAs) -> u64,
    ) -> Self {
        Self {
            form,
            rename,
            skipped,
            changes: 0,
            numbers: 0,
            refusal: None,
            #[cfg(feature = "map-owners")]
            search: search::Memory::default(),
        }
    }

    /// The new name of one owner.
    #[must_use]
    pub fn owner(&mut self, owner: Owner) -> Owner {
        match (self.form.could_be_id)(owner.id()) {
            true => Owner::new(self.new_id(owner.id(), HeldAs::Owner)),
            false => owner,
        }
    }

    fn new_id(&mut self, old: u64, held_as: HeldAs) -> u64 {
        let new = (self.rename)(old, held_as);
        self.changes += u64::from(new != old);
        new
    }

    /// Says that the coroutine may hold ids that have not been renamed.
    pub fn refuse(&mut self, cause: impl Display) {
        self.refusal.get_or_insert_with(|| cause.to_string());
    }
}

impl fmt::Debug for OwnerMap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnerMap").finish_non_exhaustive()
    }
}
