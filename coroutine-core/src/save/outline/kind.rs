//! The kinds of wait. A save has one of these letters for each yield of a function.

/// Also the next tick.
pub(crate) const TIMER: u8 = b't';
pub(crate) const BEAT: u8 = b'b';
pub(crate) const CONDITION: u8 = b'c';
pub(crate) const TWEEN: u8 = b'w';
pub(crate) const INSTRUCTION: u8 = b'i';
pub(crate) const SIGNAL: u8 = b's';
pub(crate) const HANDLE: u8 = b'h';
pub(crate) const NESTED: u8 = b'n';
pub(crate) const JOIN: u8 = b'j';
pub(crate) const JOIN_ALL: u8 = b'J';
pub(crate) const RACE: u8 = b'r';
pub(crate) const RACE_ALL: u8 = b'R';
pub(crate) const TIMEOUT: u8 = b'o';
/// An instruction or a nested coroutine under `name =`, which only their saved shapes tell apart.
pub(crate) const STORED: u8 = b'x';
/// A generator's `yield_!`, which waits for nothing.
pub(crate) const VALUE: u8 = b'v';
/// A `landing!`, where a load goes on in the next drain.
pub(crate) const LANDING: u8 = b'l';

/// Whether a wait that was saved as `old` can go on as `new`.
pub(super) fn goes_on(old: u8, new: u8) -> bool {
    old == new
        || matches!(
            (old, new),
            (TIMER, CONDITION) | (STORED, INSTRUCTION | NESTED) | (INSTRUCTION | NESTED, STORED)
        )
}

pub(crate) fn has_parts(kind: u8) -> bool {
    matches!(kind, JOIN | JOIN_ALL | RACE | RACE_ALL | TIMEOUT)
}

pub(super) fn describe(kind: u8) -> &'static str {
    match kind {
        TIMER => "a timer or the next tick",
        BEAT => "a beat",
        CONDITION => "a condition",
        TWEEN => "a tween",
        INSTRUCTION => "an instruction",
        SIGNAL => "a signal",
        HANDLE => "a handle",
        NESTED => "a nested function",
        JOIN => "a `join`",
        JOIN_ALL => "a `join_all`",
        RACE => "a `race`",
        RACE_ALL => "a `race_all`",
        TIMEOUT => "a `timeout`",
        STORED => "an instruction or a nested coroutine",
        LANDING => "nothing",
        VALUE => "its next resume",
        _ => "something unknown",
    }
}
