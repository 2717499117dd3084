//! A value in a readable format, made of nothing but what JSON has.
//!
//! What JSON lacks, or what its parsers and tools get wrong, becomes an escape: a map whose one key
//! starts with `$`. A key of the user's that starts with `$` is given a second one.

mod read;
mod write;

pub(in crate::save) use self::read::read;
pub(in crate::save) use self::write::Text;

const INTEGER: &str = "$int";
const F32: &str = "$f32";
const F64: &str = "$f64";
const CHAR: &str = "$char";
const BYTES: &str = "$bytes";
const SOME: &str = "$some";
const MAP: &str = "$map";
const PACKED: &str = "$packed";

/// Leads the bits of a NaN, in hexadecimal.
const NAN: &str = "nan:";
