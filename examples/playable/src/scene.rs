//! Draws the arena. All of it is read from the world, so the picture rewinds with the fight.

use fight::arena::{Arena, Beam, Boss, Bullet, HEIGHT, Hero, Outcome, Shot, WIDTH, Wisp};
use fight::math::Point;
use macroquad::prelude::*;

use crate::style::*;

pub fn draw(arena: &Arena) {
    let time = arena.now.as_secs_f32();
    clear_background(NIGHT);
    floor();
    if let Some(beam) = arena.beam {
        light(beam);
    }
    for arrow in &arena.arrows {
        draw_line(
            arrow.x,
            arrow.y,
            arrow.x,
            arrow.y + 26.0,
            2.0,
            ICE.with_alpha(0.3),
        );
        draw_line(arrow.x, arrow.y, arrow.x, arrow.y + 10.0, 2.0, ICE);
    }
    for it in &arena.wisps {
        wisp(it, &arena.boss, time);
    }
    for it in &arena.bullets {
        bullet(it);
    }
    if arena.outcome != Some(Outcome::Victory) {
        boss(&arena.boss, time);
    }
    if arena.outcome != Some(Outcome::Defeat) {
        hero(&arena.hero, time);
    }
    for blast in &arena.blasts {
        let (radius, fade) = (blast.radius * (0.3 + 0.7 * blast.age), 1.0 - blast.age);
        disc(blast.at, radius, INK.with_alpha(0.12 * fade));
        ring(blast.at, radius, 2.0, INK.with_alpha(fade));
    }
    gauges(arena);
}

pub fn outcome(arena: &Arena) {
    match arena.outcome {
        Some(Outcome::Victory) => banner("VICTORY", "Press N for a new fight"),
        Some(Outcome::Defeat) => banner("DEFEAT", "Hold R to take it back"),
        None => {}
    }
}

pub fn banner(title: &str, hint: &str) {
    let centred =
        |text: &str, scale: f32| ((WIDTH - LETTER * scale * text.len() as f32) / 2.0).round();
    let height = if hint.is_empty() { 52.0 } else { 76.0 };
    draw_rectangle(0.0, 290.0, WIDTH, height, CARD.with_alpha(0.8));
    draw_text(title, centred(title, 2.0), 324.0, 2.0 * FONT_SIZE, INK);
    write(hint, centred(hint, 1.0), 350.0, FADED);
}

fn floor() {
    for line in (1..16).map(|nth| 40.0 * nth as f32) {
        draw_rectangle(line, 0.0, 1.0, HEIGHT, SLATE);
        draw_rectangle(0.0, line, WIDTH, 1.0, SLATE);
    }
}

fn light(beam: Beam) {
    let column = |radius, color| draw_rectangle(beam.x - radius, 0.0, 2.0 * radius, HEIGHT, color);
    column(Beam::RADIUS, ROSE.with_alpha(0.14));
    column(0.5, ROSE);
    if beam.burning {
        column(Beam::RADIUS + 10.0, ROSE.with_alpha(0.12));
        column(Beam::RADIUS, ROSE.with_alpha(0.6));
        column(Beam::RADIUS * 0.55, INK.with_alpha(0.45));
        column(Beam::RADIUS * 0.25, INK);
    }
}

fn phase_color(boss: &Boss) -> Color {
    match boss.phase {
        0 | 1 => LILAC,
        2 => MINT,
        _ => ROSE,
    }
}

fn boss(boss: &Boss, time: f32) {
    let (Point { x, y }, color) = (boss.at, phase_color(boss));
    let spin = time * 25.0 * boss.phase as f32;
    glow(boss.at, Boss::RADIUS * 2.0, color);
    draw_poly(x, y, 6, Boss::RADIUS, spin, NIGHT);
    draw_poly_lines(x, y, 6, Boss::RADIUS, spin, 3.0, color);
    for corner in [0.0, 60.0] {
        draw_poly(
            x,
            y,
            3,
            Boss::RADIUS * 0.75,
            corner - spin,
            color.with_alpha(0.55),
        );
    }
    disc(boss.at, 10.0, INK);
    disc(boss.at, 5.0, NIGHT);
    if boss.shielded {
        disc(boss.at, Boss::RADIUS + 14.0, ICE.with_alpha(0.15));
        ring(boss.at, Boss::RADIUS + 14.0, 2.0, ICE);
    }
}

fn wisp(wisp: &Wisp, boss: &Boss, time: f32) {
    let Point { x, y } = wisp.at;
    let health = wisp.health as f32 / Wisp::HEALTH as f32;
    draw_line(x, y, boss.at.x, boss.at.y, 1.5, ICE.with_alpha(0.3));
    glow(wisp.at, Wisp::RADIUS * 2.0, MINT);
    draw_poly_lines(x, y, 4, Wisp::RADIUS, time * 90.0, 2.0, MINT);
    draw_poly(x, y, 4, 3.0 + 9.0 * health, time * 90.0, INK);
}

fn bullet(bullet: &Bullet) {
    let color = match bullet.kind {
        Shot::Orb => LILAC,
        Shot::Dart => ROSE,
        Shot::Spark => MINT,
        Shot::Ember => AMBER,
    };
    let (Point { x, y }, radius) = (bullet.at, bullet.kind.radius());
    let tail = bullet.at - bullet.velocity * 0.09;
    draw_line(x, y, tail.x, tail.y, radius, color.with_alpha(0.25));
    draw_circle(x, y, radius + 3.0, color.with_alpha(0.18));
    draw_circle(x, y, radius, color);
    draw_circle(x, y, radius * 0.45, INK);
}

fn hero(hero: &Hero, time: f32) {
    let blinking = hero.invulnerable && (time * 8.0).fract() < 0.5;
    let color = ICE.with_alpha(if blinking { 0.3 } else { 1.0 });
    let corner = |x, y| vec2(hero.at.x + x, hero.at.y + y);
    glow(hero.at, 28.0, ICE);
    for side in [-12.0, 12.0] {
        draw_triangle(
            corner(0.0, -16.0),
            corner(side, 12.0),
            corner(0.0, 6.0),
            color,
        );
    }
    // Only this dot can be hit.
    disc(hero.at, Hero::RADIUS + 1.0, NIGHT);
    disc(hero.at, Hero::RADIUS - 1.0, INK);
}

fn gauges(arena: &Arena) {
    let (left, length) = (20.0, WIDTH - 40.0);
    let health = arena.boss.health as f32 / Boss::HEALTH as f32;
    write("THE WARDEN", left, 22.0, INK);
    draw_rectangle(left, 30.0, length, 8.0, CARD);
    draw_rectangle(left, 30.0, length * health, 8.0, phase_color(&arena.boss));
    for threshold in [1.0 / 3.0, 2.0 / 3.0] {
        draw_rectangle(left + length * threshold - 1.0, 30.0, 3.0, 8.0, NIGHT);
    }
    let end = write("LIVES", left, HEIGHT - 16.0, INK);
    for life in 0..Hero::LIVES {
        let color = if life < arena.hero.lives { ICE } else { CARD };
        draw_poly(
            end + 16.0 + 18.0 * life as f32,
            HEIGHT - 20.0,
            4,
            7.0,
            0.0,
            color,
        );
    }
}

fn glow(at: Point, radius: f32, color: Color) {
    for layer in 3..=8 {
        disc(at, radius * layer as f32 / 8.0, color.with_alpha(0.035));
    }
}

fn disc(at: Point, radius: f32, color: Color) {
    draw_poly(at.x, at.y, 48, radius, 0.0, color);
}

fn ring(at: Point, radius: f32, thickness: f32, color: Color) {
    draw_poly_lines(at.x, at.y, 48, radius, 0.0, thickness, color);
}
