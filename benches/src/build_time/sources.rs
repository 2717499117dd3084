//! The programs whose builds are timed. In a template, `@` stands for a number.

const GAME: &str = "
use std::cell::Cell;

#[derive(Default)]
pub struct Game { score: Cell<u32> }

impl Game {
    fn act(&self, me: u32, action: u32) { self.score.set(self.score.get() ^ me ^ action) }
    fn sees(&self, me: u32) -> bool { self.score.get() % 3 == me % 3 }
}
";

/// Five yields, two loops and a branch, annotated as diapause needs.
const BODY: &str = "{
    let mut hits: u32 = @;
    yield_!(0.5);
    for round in 0u32..3u32 {
        game.act(me, round);
        if game.sees(me) {
            hits += 1;
            yield_!(0.25);
        } else {
            yield_!(1.0);
        }
    }
    while !game.sees(hits) {
        hits += 1;
        yield_!(0.0);
    }
    game.act(me, hits);
    yield_!(2.0);
    game.act(me, @);
}
";

fn repeat(template: &str, count: u32) -> String {
    let copies = (0..count).map(|index| template.replace('@', &index.to_string()));
    copies.collect()
}

/// Spawns each function, so that the scheduler's code for its type is built too.
fn on_a_scheduler(functions: &str, count: u32) -> String {
    let spawns = repeat("scheduler.spawn(script_@(@));\n", count);
    format!(
        "use coroutine_core::prelude::*;
        {GAME} {functions}
        fn main() {{
            let mut scheduler = Scheduler::new();
            {spawns}
            scheduler.run_frame(std::time::Duration::ZERO, &mut Game::default());
        }}"
    )
}

const HEAD: &str = "#[co::coroutine] fn script_@(#[world] game: &mut Game, me: u32)";

pub fn typical(count: u32) -> String {
    on_a_scheduler(&repeat(&format!("{HEAD} {BODY}"), count), count)
}

/// diapause has no scheduler, so its machines go in a list of boxes.
pub fn typical_in_diapause(count: u32) -> String {
    let head = "#[diapause::coroutine(yield = f32)] fn script_@(game: &'static Game, me: u32)";
    let functions = repeat(&format!("{head} {BODY}"), count);
    let spawns = repeat("scripts.push(Box::new(script_@(game, @)));\n", count);
    format!(
        "use diapause::Coroutine;
        {GAME} {functions}
        fn main() {{
            let game: &'static Game = Box::leak(Box::default());
            let mut scripts: Vec<Box<dyn Coroutine<Yield = f32, Return = ()>>> = Vec::new();
            {spawns}
            for script in &mut scripts {{
                _ = (script.start(), script.resume(()));
            }}
        }}"
    )
}

pub fn long(yields: u32) -> String {
    let steps = "hits += @; game.act(me, hits); yield_!(0.5);\n";
    let (head, steps) = (repeat(HEAD, 1), repeat(steps, yields));
    on_a_scheduler(&format!("{head} {{ let mut hits = 0; {steps} }}"), 1)
}
