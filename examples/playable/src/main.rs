//! The boss fight in a window: `cargo run --release -p playable`. The keys are on the screen.
//!
//! It runs the same scripts as the `boss_fight` example, from `examples/fight/src/scripts/`. None
//! of them knows that it can be rewound, saved or inspected.

mod inspector;
mod panel;
mod playthrough;
mod scene;
mod style;

use fight::arena::{HEIGHT, WIDTH};
use fight::math::{Point, point};
use fight::{FRAME, autopilot};
use macroquad::prelude::*;

use crate::playthrough::Playthrough;

const NOTICE_SECONDS: f64 = 3.0;

fn window() -> Conf {
    Conf {
        window_title: "The Warden".into(),
        window_width: (WIDTH + panel::WIDTH) as i32,
        window_height: HEIGHT as i32,
        window_resizable: false,
        sample_count: 4,
        ..Conf::default()
    }
}

#[macroquad::main(window)]
async fn main() {
    let program = std::env::current_exe().unwrap_or_default();
    let save_file = program.with_file_name("warden-save.json");
    let mut game = Playthrough::new();
    let (mut inspecting, mut paused, mut piloted) = (true, false, false);
    let mut notice = (String::new(), 0.0);
    // Half a frame in hand absorbs the jitter of a 60 Hz display.
    let mut seconds_owed = FRAME.as_secs_f32() / 2.0;

    while !is_key_pressed(KeyCode::Escape) {
        inspecting ^= is_key_pressed(KeyCode::Tab);
        paused ^= is_key_pressed(KeyCode::P);
        piloted ^= is_key_pressed(KeyCode::O);
        if is_key_pressed(KeyCode::N) {
            game = Playthrough::new();
        }
        if is_key_pressed(KeyCode::K) {
            notice = match game.save(&save_file) {
                Ok(()) => (format!("Saved to {}", save_file.display()), get_time()),
                Err(error) => (format!("Cannot save: {error}"), get_time()),
            };
        }
        if is_key_pressed(KeyCode::L) {
            notice = match game.load(&save_file) {
                Ok(()) => ("Loaded".into(), get_time()),
                Err(error) => (format!("Cannot load: {error}"), get_time()),
            };
        }

        // The fight runs at 60 Hz whatever the display does, and does not make up for a stall.
        let rewinding = is_key_down(KeyCode::R);
        seconds_owed += get_frame_time().min(0.1);
        while seconds_owed >= FRAME.as_secs_f32() {
            seconds_owed -= FRAME.as_secs_f32();
            if rewinding {
                game.rewind(2);
            } else if !paused {
                let arena = &game.fight.arena;
                game.advance(if piloted {
                    autopilot(arena)
                } else {
                    steering()
                });
            }
        }

        scene::draw(&game.fight.arena);
        if rewinding {
            scene::banner("<< REWIND", "");
        } else if paused {
            scene::banner("PAUSED", "");
        } else {
            scene::outcome(&game.fight.arena);
        }
        panel::draw(&game.fight.arena.timeline, piloted);
        if inspecting {
            inspector::draw(&game.fight.scheduler);
        }
        if get_time() - notice.1 < NOTICE_SECONDS {
            panel::notice(&notice.0);
        }
        next_frame().await;
    }
}

fn steering() -> Point {
    use KeyCode::{A, D, Down, Left, Right, S, Up, W};
    let held = |arrow, letter| f32::from(is_key_down(arrow) || is_key_down(letter));
    point(held(Right, D) - held(Left, A), held(Down, S) - held(Up, W))
}
