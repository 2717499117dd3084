//! The number by which two peers compare their runs.

use alloc::vec::Vec;

use xxhash_rust::xxh64::xxh64;

use super::binary::Body;
use crate::save::value::{Digest, Floats, Read};

/// A hash of the binary form, with a digest in the place of each state. It is one pass over the bytes,
/// since all but the states can be written in only one way.
pub(super) fn of(version: u64, bytes: &[u8]) -> Read<u64> {
    let body = Body::read(version, bytes)?;
    let (digest, mut from) = (Digest::new(&body.shapes, Floats::Count), body.coroutines);
    let mut hashed = Vec::with_capacity(body.scheduler.len() + from.0.len() + 8 * body.count());
    hashed.extend_from_slice(body.scheduler);
    for nth in 0..body.count() {
        hashed.extend_from_slice(body.skip_to_state(nth, &mut from)?);
        hashed.extend(digest.next(&mut from)?.to_le_bytes());
    }
    from.end()?;
    // What else a function could nest depends on the registry, and not on the run.
    let running = (body.head.functions.iter()).filter(|it| version < 3 || !it.sources.is_empty());
    let code = running.flat_map(|it| [it.outline, &it.constants]);
    Ok(code.fold(xxh64(&hashed, 0), |sum, text| xxh64(text.as_bytes(), sum)))
}
