//! A three-phase boss fight, played by an autopilot and told as a timeline.
//!
//! `cargo run --example boss_fight`, or with `-- 42` for another seed. The scripts are in
//! `examples/fight/src/scripts/`: start with `boss.rs`. The `playable` package lets you play them.

#[cfg(test)]
mod tests;

use std::process::ExitCode;

use coroutine_core::Control;
use fight::arena::{Boss, Entry, Hero};
use fight::{Fight, autopilot};

const SEED: u64 = 6;

fn main() -> ExitCode {
    let argument = std::env::args().nth(1);
    let Ok(seed) = argument.map_or(Ok(SEED), |text| text.parse()) else {
        eprintln!("usage: boss_fight [SEED], where SEED is a whole number, 0 or more");
        return ExitCode::FAILURE;
    };

    let mut fight = Fight::new(seed);
    let outcome = loop {
        fight.advance(autopilot(&fight.arena));
        if let Some(outcome) = fight.arena.outcome {
            break outcome;
        }
    };

    println!("  time  Warden        hero");
    for entry in &fight.arena.timeline {
        println!("{}", row(entry));
    }
    let frames = fight.scheduler.frame();
    println!("\n{outcome:?} after {frames} frames, with seed {seed}.");
    ExitCode::SUCCESS
}

fn row(entry: &Entry) -> String {
    let time = entry.time.as_secs_f32();
    let boss = bar((entry.boss_health * 12).div_ceil(Boss::HEALTH), 12);
    let hero = bar(entry.lives, Hero::LIVES);
    format!("{time:5.1}s  {boss}  {hero}  {}", entry.text)
}

fn bar(full: u32, length: u32) -> String {
    let cell = |nth| if nth < full { '#' } else { '.' };
    (0..length).map(cell).collect()
}
