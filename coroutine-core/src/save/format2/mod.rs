//! Format 2. A [`Save`](super::Save) holds the [`binary`] form, and the [`text`] one is made from that.

pub(super) mod binary;
pub(super) mod text;
