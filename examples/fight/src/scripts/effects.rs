//! Effects that the hero and the Warden share.

use coroutine_core::prelude::*;

use crate::arena::Arena;

/// Freezes the game for a moment of real time, to give a blow some weight.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn hit_stop(#[cx] cx: &mut Cx<Arena>, duration: f32) {
    cx.set_time_scale(0.0);
    defer! { cx.set_time_scale(1.0); }
    yield_!('frozen: unscaled_seconds(duration));
}
