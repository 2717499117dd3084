//! Colours and text.

use macroquad::prelude::*;

pub const NIGHT: Color = Color::from_hex(0x0d1020);
pub const SLATE: Color = Color::from_hex(0x151a2e);
pub const CARD: Color = Color::from_hex(0x1e2542);
pub const INK: Color = Color::from_hex(0xe8ecff);
pub const FADED: Color = Color::from_hex(0x8f9ac4);
pub const ROSE: Color = Color::from_hex(0xff5c8a);
pub const AMBER: Color = Color::from_hex(0xffb454);
pub const MINT: Color = Color::from_hex(0x6ef0b8);
pub const ICE: Color = Color::from_hex(0x66d4ff);
pub const LILAC: Color = Color::from_hex(0xb794ff);

/// The built-in font has a fixed width, and is sharp at this size and its multiples.
pub const FONT_SIZE: f32 = 16.0;
pub const LETTER: f32 = 7.0;
pub const LINE: f32 = 16.0;

/// Writes on the baseline `y`, and returns the `x` at which the text ends.
pub fn write(text: &str, x: f32, y: f32, color: Color) -> f32 {
    draw_text(text, x, y, FONT_SIZE, color);
    x + LETTER * text.chars().count() as f32
}

/// As much of `text` as fits in `width`.
pub fn clipped(text: &str, width: f32) -> String {
    let room = (width / LETTER) as usize;
    if text.chars().count() <= room {
        return text.into();
    }
    let start = text.chars().take(room.saturating_sub(2));
    start.chain("..".chars()).collect()
}
