//! Format 2 lists the state of a yield apart from it, if its operand mentions a receiver that waits for it.

use coroutine_core::prelude::*;

use crate::formats::Format;
use crate::scene::{Log, play};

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
    // One coroutine waits at each of the four yields.
    let save = include_bytes!("golden/strays.v2.json");
    let loaded = Format::Json.load(&Registry::new().with(gamble), save);
    assert_eq!(play(&mut loaded.unwrap(), 4), ["81", "162", "243", "324"]);
}
