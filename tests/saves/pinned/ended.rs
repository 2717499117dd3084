//! Combinators that have ended inside one that has not, and are kept for the beats lent to them.

use coroutine_core::prelude::*;

use super::script::{World, scripts};
use super::waits::nap;

scripts! { ended_parts() }

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn ended_parts(#[world] world: &mut World) {
    let (mut raced, mut joined) = (every(0.04), every(0.07));
    let all = yield_!(join((
        race((&mut raced, nap(9))),
        join((&mut joined, ticks(1))),
        nap(3)
    )));
    let after = (yield_!(&mut raced), yield_!(&mut joined));
    world.note(("ended parts", all, after));
}
