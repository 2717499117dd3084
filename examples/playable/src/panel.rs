//! The panel beside the arena: the timeline, the keys and notices.

use fight::arena::{self, Entry, HEIGHT};
use macroquad::prelude::*;

use crate::style::*;

pub const WIDTH: f32 = 520.0;
/// The edges of the text.
pub const LEFT: f32 = arena::WIDTH + 24.0;
pub const RIGHT: f32 = arena::WIDTH + WIDTH - 24.0;
/// Where the timeline ends and the keys begin.
pub const FOOTER: f32 = HEIGHT - 76.0;

pub fn draw(timeline: &[Entry], piloted: bool) {
    draw_rectangle(arena::WIDTH, 0.0, WIDTH, HEIGHT, SLATE);
    let rows = (FOOTER / LINE) as usize - 1;
    for (age, entry) in timeline.iter().rev().take(rows).enumerate() {
        let y = FOOTER - 12.0 - LINE * age as f32;
        let time = format!("{:5.1}s  ", entry.time.as_secs_f32());
        let x = write(&time, LEFT, y, FADED);
        write(&entry.text, x, y, if age == 0 { INK } else { FADED });
    }

    draw_rectangle(arena::WIDTH, FOOTER, WIDTH, HEIGHT - FOOTER, NIGHT);
    let autopilot = if piloted {
        "autopilot: on"
    } else {
        "autopilot: off"
    };
    let keys = [
        [
            ("Arrows", "move"),
            ("Hold R", "rewind"),
            ("Tab", "inspector"),
        ],
        [("K", "save"), ("L", "load"), ("P", "pause")],
        [("N", "new fight"), ("O", autopilot), ("Esc", "quit")],
    ];
    for (row, keys) in keys.iter().enumerate() {
        let y = FOOTER + 24.0 + 18.0 * row as f32;
        for (column, (key, action)) in keys.iter().enumerate() {
            let x = write(key, LEFT + 165.0 * column as f32, y, AMBER);
            write(action, x + LETTER, y, FADED);
        }
    }
}

/// Covers the keys with a message of up to three lines.
pub fn notice(text: &str) {
    if text.is_empty() {
        return;
    }
    draw_rectangle(arena::WIDTH, FOOTER, WIDTH, HEIGHT - FOOTER, CARD);
    let letters: Vec<_> = text.chars().collect();
    let lines = letters.chunks(((RIGHT - LEFT) / LETTER) as usize);
    for (row, line) in lines.take(3).enumerate() {
        let y = FOOTER + 24.0 + 18.0 * row as f32;
        write(&String::from_iter(line), LEFT, y, INK);
    }
}
