//! The world of the scripts that are built, and what they call.

pub use coroutine_core::prelude::*;

#[derive(Clone, Default)]
pub struct Game(pub Vec<String>);

impl Game {
    pub fn play(&mut self, sound: &str) {
        self.0.push(sound.into());
    }

    pub fn give(&mut self, item: &str, count: u32) {
        self.0.push(format!("{item} x{count}"));
    }

    pub fn lock(&mut self, lock: u32) {
        self.0.push(format!("lock {lock}"));
    }

    pub fn unlock(&mut self, lock: u32) {
        self.0.push(format!("unlock {lock}"));
    }

    pub fn pair(&self) -> (i32, i32) {
        (1, 2)
    }

    pub fn npc(&self, id: i32) -> i32 {
        id
    }

    pub fn expect(&mut self, value: i32, expected: i32) {
        self.0.extend((value != expected).then(|| "mixed up".into()));
    }

    pub fn flag(&self, flag: u32) -> bool {
        flag % 3 != 0
    }
}

#[co::coroutine(save)]
pub fn say(#[world] game: &mut Game, line: &'static str) {
    game.play(line);
    yield_!();
}

/// The player takes the oldest of the options that are shown.
#[co::coroutine(save)]
pub fn choose(#[world] game: &mut Game, options: Vec<&'static str>) -> usize {
    let ids: Vec<u32> = options.iter().map(|option| option.parse().unwrap()).collect();
    game.play(&format!("menu {}", ids.iter().min().unwrap()));
    yield_!();
    (0..ids.len()).min_by_key(|&nth| ids[nth]).unwrap()
}

#[co::coroutine(save)]
pub fn wait_for(#[world] _: &mut Game, signal: Signal) {
    yield_!(signal);
}
