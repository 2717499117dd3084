//! Format 2 lists the state of a yield apart from it, if its operand mentions a receiver that waits for it.

use coroutine_core::prelude::*;

use crate::formats::Format;
use crate::scene::{Log, play};

/// One coroutine waits at each of the four yields of `gamble`.
const SAVE: &[u8] = include_bytes!("golden/strays.v2.json");

#[derive(serde::Serialize, serde::Deserialize)]
struct Purse(u32);

impl Purse {
    fn gold(&self) -> u32 {
        self.0
    }

    fn with(&self, more: u32) -> u32 {
        self.0 + more
    }
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn double(stake: u32) -> u32 {
    yield_!();
    stake * 2
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn gamble(#[world] log: &mut Log, mut purse: Purse) {
    purse.0 += yield_!(double(purse.gold()));
    purse.0 = purse.with(yield_!(double(purse.gold())));
    purse.0 += yield_!(double(purse.gold()));
    purse.0 = purse.with(yield_!('last: double(purse.gold())));
    log.push(purse.0.to_string());
}

#[test]
fn each_state_goes_on_at_its_own_yield() {
    let loaded = Format::Json.load(&Registry::new().with(gamble), SAVE);
    assert_eq!(play(&mut loaded.unwrap(), 4), ["81", "162", "243", "324"]);
}

mod patched {
    use super::*;

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    pub fn gamble(#[world] log: &mut Log, mut purse: Purse) {
        purse.0 += yield_!(double(purse.gold()));
        purse.0 = purse.with(yield_!(double(purse.gold())));
        purse.0 += yield_!(double(purse.gold()));
        purse.0 = purse.with(yield_!('last: double(purse.gold())));
        log.push(purse.0.to_string());
        yield_!();
    }
}

#[test]
fn a_state_in_doubt_is_stale_once_the_yields_have_changed() {
    let save: Save = serde_json::from_slice(SAVE).unwrap();
    let registry = Registry::new().with(patched::gamble);
    let report = Scheduler::new().load_with(&registry, &save, OnStale::Skip);
    assert_eq!(report.unwrap().skipped.len(), 4);
}
