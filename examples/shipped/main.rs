//! A game that has shipped twice, and that still opens the saves of both releases.
//!
//! `saves/` has the record of each release, and the moves for the states that later patches stranded.
//! `players/` has a save of each, made at the open menu. `cargo run --example shipped` plays them on.
//! With `-- record` it prints the record of the present scripts, which is what a release commits.

mod scripts;

use std::error::Error;
use std::time::Duration;

use coroutine_core::prelude::*;

use self::scripts::Game;

const PLAYERS: [(&str, &str); 2] = [
    ("1.0", include_str!("players/1.0.json")),
    ("1.1", include_str!("players/1.1.json")),
];

#[derive(serde::Deserialize)]
struct SaveFile {
    game: Game,
    scripts: Save,
}

fn registry() -> Registry<Game> {
    let moves = include_str!("saves/moves.txt");
    Registry::all()
        .with_moves(moves)
        .expect("the test has read them")
}

/// Loads a save, and plays it to the end.
fn play_on(file: &str) -> Result<Game, Box<dyn Error>> {
    let (SaveFile { mut game, scripts }, mut scheduler) =
        (serde_json::from_str(file)?, Scheduler::new());
    scheduler.load(&registry(), &scripts)?;
    while scheduler.running_count() > 0 {
        scheduler.run_frame(Duration::from_millis(100), &mut game);
    }
    Ok(game)
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().any(|argument| argument == "record") {
        print!("{}", registry().record());
        return Ok(());
    }
    for (release, file) in PLAYERS {
        let game = play_on(file)?;
        println!(
            "A player of {release} ends with {} gold, having seen:",
            game.gold
        );
        game.seen.iter().for_each(|line| println!("  {line}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shipped/saves");

    /// This is the test that guards a game. When it fails, it prints the lines that would mend it.
    #[test]
    fn every_save_of_every_release_loads() {
        registry().assert_compatible(RECORDS);
    }

    #[test]
    #[should_panic = "its value is used"]
    fn without_the_moves_some_would_not() {
        Registry::<Game>::all().assert_compatible(RECORDS);
    }

    #[test]
    fn each_player_is_paid_once_and_gets_what_was_chosen() {
        for (_, file) in PLAYERS {
            let game = play_on(file).unwrap();
            assert_eq!(
                (game.gold, game.seen.last().unwrap().as_str()),
                (50, "He runs off.")
            );
        }
    }
}
