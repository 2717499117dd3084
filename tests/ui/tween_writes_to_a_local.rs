use coroutine_core::prelude::*;

#[co::coroutine]
fn fade() -> f32 {
    let mut opacity = 0.0;
    yield_!(tween!(0.5, |t| opacity = t));
    opacity
}

fn main() {}
