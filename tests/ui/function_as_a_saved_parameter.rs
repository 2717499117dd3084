use coroutine_core::prelude::*;

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn fade(#[world] opacity: &mut f32, ease: fn(f32) -> f32, then: impl FnOnce(&mut f32)) {
    yield_!(1.0);
    *opacity = ease(1.0);
    then(opacity);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn scene(#[world] _: &mut f32) {
    yield_!(fade(|t| t, |opacity| *opacity = opacity.min(1.0)));
}

fn main() {}
