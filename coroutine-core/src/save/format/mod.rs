//! The forms in which a save is kept. `docs/saves-format.md` describes them.
//!
//! Each is read into [`Contents`], which is all that the rest of a load sees.
//!
//! | form | read by | written by |
//! |---|---|---|
//! | binary, from format 2 on | [`binary`] | [`binary`] |
//! | readable, from format 2 on | [`document`] | [`readable`] |
//! | format 1 | [`first`] | nothing |

pub(super) mod binary;
mod calls;
mod checksum;
mod contents;
mod document;
mod envelope;
mod first;
mod pieces;
mod readable;
pub(super) mod validate;

pub(super) use self::calls::SavedCall;
pub(super) use self::contents::{Contents, Head, SavedMachine};
pub use self::envelope::Save;
pub(super) use self::envelope::VERSION;
