//! Whether a machine's trace is that of the plain function, up to the early drops that are allowed.
//!
//! A used local or a temporary may be dropped before a yield, at the earliest on entering the
//! statement that contains it. So the plain trace also has marks: `(` and `)` around each statement
//! that contains a yield, and `~` before each such operand or pass of a loop.
//! Everything else has to match, and so does the drop of a `guard`, which stands for a local that
//! is never used.
//!
//! One known difference is let through. If an expression is abandoned half way, Rust drops the
//! operands that it has moved before any `temporary` that it has borrowed; a machine drops them all
//! in reverse order of evaluation.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

pub fn agree(plain: &str, machine: &str) -> bool {
    let plain: Vec<_> = plain.split_terminator(';').collect();
    let windows = windows(&plain);
    let mut dropped = BTreeSet::new();
    let mut cursor = 0;
    let next = |cursor, dropped: &BTreeSet<usize>| {
        (cursor..plain.len()).find(|at| !is_mark(plain[*at]) && !dropped.contains(at))
    };
    for event in machine.split_terminator(';') {
        let Some(expected) = next(cursor, &dropped) else {
            return false;
        };
        let early = loose_drop(&plain, event).filter(|due| {
            let overtakes = is_made_as(&plain, event, "temporary")
                && plain.get(expected..*due).is_some_and(only_drops);
            let fits = |window: &RangeInclusive<usize>| {
                *window.start() <= expected && (cursor..*due).contains(window.end())
            };
            !dropped.contains(due) && (overtakes || windows.iter().any(fits))
        });
        match early {
            Some(due) => _ = dropped.insert(due),
            None if plain[expected] == event => cursor = expected + 1,
            None => return false,
        }
    }
    // A body that panics is a fault of the generator, and would hide the rest of the body.
    next(cursor, &dropped).is_none() && !plain.contains(&"panic")
}

fn is_mark(event: &str) -> bool {
    matches!(event, "(" | ")" | "~")
}

/// Where the plain function has `event`, if that is a drop which may come early.
fn loose_drop(plain: &[&str], event: &str) -> Option<usize> {
    let is_loose = is_made_as(plain, event, "loud") || is_made_as(plain, event, "temporary");
    is_loose.then(|| plain.iter().position(|other| *other == event))?
}

fn is_made_as(plain: &[&str], drop: &str, kind: &str) -> bool {
    drop.strip_prefix("drop ")
        .is_some_and(|id| plain.contains(&&*format!("{kind} {id}")))
}

/// Whether there are some, and nothing else.
fn only_drops(events: &[&str]) -> bool {
    !events.is_empty()
        && events
            .iter()
            .all(|event| is_mark(event) || event.starts_with("drop"))
}

/// The stretches of the trace within which a value that outlives them may be dropped.
fn windows(plain: &[&str]) -> Vec<RangeInclusive<usize>> {
    let (mut open, mut windows) = (Vec::new(), Vec::new());
    for (at, &event) in plain.iter().enumerate() {
        match event {
            "(" => open.push(at),
            ")" => windows.extend(open.pop().map(|start| start..=at)),
            _ if event == "~" || event.starts_with("yield") => {
                windows.push(open.last().copied().unwrap_or(0)..=at);
            }
            _ => {}
        }
    }
    // A statement that the function is stopped in has no `)`.
    let stop = plain.iter().rposition(|event| event.starts_with("yield"));
    windows.extend(open.first().zip(stop).map(|(&start, stop)| start..=stop));
    windows
}

#[test]
fn a_used_value_may_be_dropped_only_within_the_statement_of_a_yield() {
    let plain = "loud 1;say 1;(;say 2;yield 0;);say 3;drop 1;end;";
    let allowed = (1..=6).map(|at| {
        let mut events = vec!["loud 1", "say 1", "say 2", "yield 0", "say 3", "end"];
        events.insert(at, "drop 1");
        agree(plain, &events.join(";"))
    });
    let allowed: Vec<_> = allowed.collect();
    assert_eq!(allowed, [false, true, true, true, true, false]);
}

#[test]
fn a_guard_is_never_dropped_early() {
    let plain = "guard 1;(;yield 0;);drop 1;";
    assert!(agree(plain, "guard 1;yield 0;drop 1;"));
    assert!(!agree(plain, "guard 1;drop 1;yield 0;"));
}

#[test]
fn drops_after_the_last_yield_keep_their_order_and_number() {
    let plain = "loud 1;loud 2;(;yield 0;drop 2;drop 1;";
    assert!(agree(plain, "loud 1;loud 2;yield 0;drop 2;drop 1;"));
    assert!(!agree(plain, "loud 1;loud 2;yield 0;drop 1;drop 2;"));
    assert!(!agree(plain, "loud 1;loud 2;yield 0;drop 2;"));
    assert!(!agree(plain, "loud 1;loud 2;drop 1;drop 1;yield 0;drop 2;"));
}
