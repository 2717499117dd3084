//! The scripts as they are now. Release 1.1 added the option to ask why, and this one has added
//! another, and a line at the start.

use coroutine_core::prelude::*;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Game {
    pub gold: u32,
    pub seen: Vec<String>,
}

#[co::coroutine(save)]
fn say(#[world] game: &mut Game, line: &'static str) {
    game.seen.push(line.into());
    yield_!(2.0);
}

/// Stands in for a menu, at which the player always has mercy.
#[co::coroutine(save)]
fn choose(#[world] game: &mut Game, options: Vec<&'static str>) -> usize {
    game.seen.push(format!("[{}]", options.join(" / ")));
    yield_!(3.0);
    (options.iter().position(|option| *option == "Spare him")).unwrap_or(0)
}

#[co::coroutine(save)]
pub fn bandit(#[world] game: &mut Game) {
    yield_!(say("His sword falls."));
    yield_!(say("Take my gold!"));
    game.gold += 50;
    landing!('verdict);
    match yield_!(choose(vec!["Hire him", "Ask why", "Kill him", "Spare him"])) {
        0 => yield_!(say("He takes your bag.")),
        1 => yield_!(say("He was hungry.")),
        2 => yield_!(say("He is dead.")),
        _ => yield_!(say("He runs off.")),
    }
}
