use coroutine_core::prelude::*;

struct Music(u8);

impl Music {
    fn play(&self) {}
}

impl Drop for Music {
    fn drop(&mut self) {}
}

macro_rules! jingle {
    () => {
        let _music = Music(1);
    };
}

#[co::coroutine]
fn declared_by_a_macro() {
    jingle!();
    yield_!();
}

#[co::coroutine]
fn temporary_of_a_match() {
    match Music(1).0 {
        0 => yield_!(),
        _ => Music(2).play(),
    }
}

#[co::coroutine]
fn unbound(track: fn() -> Option<Music>) {
    if let Some(_) = track() {
        yield_!();
    }
}

#[co::coroutine]
fn ignored_item(tracks: Vec<Music>) {
    for _ in tracks {
        yield_!();
    }
}

#[co::coroutine]
fn temporary_of_a_loop(bars: Vec<f32>) {
    for bar in bars.iter().skip(Music(1).0.into()) {
        yield_!(*bar);
    }
}

#[co::coroutine]
fn unbound_in_an_operand(track: fn() -> Option<Music>) {
    Music::play(&Music(match track() {
        None => (yield_!(), 1).1,
        Some(_) => 2,
    }));
}

fn main() {}
