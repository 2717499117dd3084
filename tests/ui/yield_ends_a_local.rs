use coroutine_core::prelude::*;

struct Music(u8);

impl Music {
    fn play(&self) {}

    fn len(&self) -> Self {
        Self(self.0)
    }
}

impl Drop for Music {
    fn drop(&mut self) {}
}

#[co::coroutine]
fn used_by_a_method() {
    let music = Some(Box::new(Music(1)));
    music.iter().for_each(|it| it.play());
    yield_!(5.0);
}

#[co::coroutine]
fn only_borrowed(preloaded: Vec<Music>) {
    preloaded[0].play();
    yield_!(5.0);
}

#[co::coroutine]
fn taken_for_a_number(music: Music) {
    let _echo = music.len();
    yield_!(5.0);
    drop(music);
}

#[co::coroutine]
fn passed_on_as_a_number(music: Music) {
    let echo = music.len();
    let _pair = (echo, 1);
    yield_!(5.0);
    drop(music);
}

fn main() {}
