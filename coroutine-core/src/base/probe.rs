//! Watches what a value does with one number while it is deserialised.
//!
//! An engine's id and a plain number look the same to serde, also when a wrapper or an untagged enum
//! hides their types. But only the id refuses certain numbers. An untagged enum swallows that error,
//! so errors are counted where they are made.

use core::cell::Cell;

/// What has happened on this thread.
#[derive(Clone, Copy)]
pub(crate) struct Seen {
    /// The number that has been planted, to see which type reads it.
    bait: u64,
    pub(crate) errors: u32,
    pub(crate) is_owner: bool,
}

std::thread_local! {
    static SEEN: Cell<Seen> = const { Cell::new(Seen::nothing(0)) };
}

impl Seen {
    const fn nothing(bait: u64) -> Self {
        let (errors, is_owner) = (0, false);
        Self {
            bait,
            errors,
            is_owner,
        }
    }
}

/// Runs `read`. A panic counts as an error, since that is how some conversions refuse a number.
pub(crate) fn watch(bait: u64, read: impl FnOnce()) -> Seen {
    SEEN.set(Seen::nothing(bait));
    if std::panic::catch_unwind(core::panic::AssertUnwindSafe(read)).is_err() {
        note_error();
    }
    SEEN.get()
}

pub(crate) fn note_error() {
    let seen = SEEN.get();
    SEEN.set(Seen {
        errors: seen.errors.wrapping_add(1),
        ..seen
    });
}

/// Reads the id of an owner. An owner refuses no number, so it reports that it has read the bait.
pub(super) fn read_owner<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    let (id, seen) = (serde::Deserialize::deserialize(from)?, SEEN.get());
    if id == seen.bait {
        SEEN.set(Seen {
            is_owner: true,
            ..seen
        });
    }
    Ok(id)
}
