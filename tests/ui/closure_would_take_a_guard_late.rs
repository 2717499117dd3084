use coroutine_core::prelude::*;

struct Music;

impl Drop for Music {
    fn drop(&mut self) {}
}

fn schedule(_: impl FnOnce(), _: u32) {}

#[co::generator(yields = (), resume = u32)]
fn fade(music: Music) {
    schedule(move || drop(music), yield_!(()));
}

fn main() {}
