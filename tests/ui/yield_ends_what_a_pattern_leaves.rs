use coroutine_core::prelude::*;

struct Music(u8);

impl Music {
    fn play(&self) {}
}

impl Drop for Music {
    fn drop(&mut self) {}
}

#[co::coroutine]
fn rest_of_a_parameter((name, ..): (String, Music)) {
    yield_!();
    drop(name);
}

#[co::coroutine]
fn own_destructor(music: Music) {
    music.play();
    let Music(volume) = music;
    yield_!(f32::from(volume));
}

fn main() {}
