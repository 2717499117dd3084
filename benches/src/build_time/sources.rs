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

/// Five waits, two loops and a branch.
const BODY: &str = "{
    let mut hits = 0;
    yield_!(0.5);
    for round in 0..3u32 {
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

/// The least that an `async fn` needs to wait, with no executor.
const FUTURES: &str = "
use std::{pin::Pin, task::*};

struct Wait(f32, bool);

impl Future for Wait {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if self.1 && self.0 >= 0.0 { Poll::Ready(()) } else { self.1 = true; Poll::Pending }
    }
}

macro_rules! yield_ { ($seconds:expr) => { Wait($seconds, false).await } }
";

/// They are boxed, and polled once.
pub fn async_functions(count: u32) -> String {
    let function = format!("async fn script_@(game: &'static Game, me: u32) {BODY}");
    let functions = repeat(&function, count);
    let spawns = repeat("all.push(Box::pin(script_@(game, 1)));\n", count);
    format!(
        "{GAME} {FUTURES} {functions}
        fn main() {{
            let game: &'static Game = Box::leak(Box::default());
            let mut all: Vec<Pin<Box<dyn Future<Output = ()>>>> = Vec::new();
            {spawns}
            for one in &mut all {{
                _ = one.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            }}
        }}"
    )
}

pub fn plain(count: u32) -> String {
    on_a_scheduler(count, "", BODY, "")
}

/// They derive what rollback and saves need, and are registered, saved and loaded.
pub fn saved(count: u32) -> String {
    let entries = repeat("let registry = registry.with(script_@);\n", count);
    let saving = format!(
        "let registry = Registry::new();
        {entries}
        scheduler.load(&registry, &scheduler.save(&registry).unwrap()).unwrap();"
    );
    let derives = "#[derive(Clone, Serialize, Deserialize)]";
    on_a_scheduler(count, derives, BODY, &saving)
}

/// One function with that many yields.
pub fn long(yields: u32) -> String {
    let steps = repeat("hits += 1; game.act(me, hits); yield_!(0.5);\n", yields);
    on_a_scheduler(1, "", &format!("{{ let mut hits = 0; {steps} }}"), "")
}

/// Spawns each function, so that the scheduler's code for its type is built too.
fn on_a_scheduler(count: u32, derives: &str, body: &str, ending: &str) -> String {
    let head = "fn script_@(#[world] game: &mut Game, me: u32)";
    let functions = repeat(&format!("#[co::coroutine] {derives} {head} {body}"), count);
    let spawns = repeat("scheduler.spawn(script_@(1));\n", count);
    format!(
        "use coroutine_core::prelude::*;
        {GAME} {functions}
        fn main() {{
            let mut scheduler = Scheduler::new();
            {spawns}
            scheduler.run_frame(std::time::Duration::ZERO, &mut Game::default());
            {ending}
        }}"
    )
}
