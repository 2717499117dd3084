//! Checks the fight's story, its clean-up, and that it survives rollbacks and saves.

use coroutine_core::Control;
use fight::arena::{Arena, Outcome};
use fight::math::{Point, point};
use fight::{Fight, autopilot};

use crate::SEED;

/// Lets the autopilot play until `done`, which must come within two minutes of the start.
fn play_until(fight: &mut Fight, done: impl Fn(&Fight) -> bool) {
    while !done(fight) {
        assert!(fight.scheduler.frame() < 120 * 60, "it never happened");
        fight.advance(autopilot(&fight.arena));
    }
}

/// Stops early if the fight ends.
fn play_for(fight: &mut Fight, frames: u64) {
    let end = fight.scheduler.frame() + frames;
    play_until(fight, |it| {
        it.scheduler.frame() == end || is_over(&it.arena)
    });
}

fn fight_until(done: impl Fn(&Arena) -> bool) -> Fight {
    let mut fight = Fight::new(SEED);
    play_until(&mut fight, |fight| done(&fight.arena));
    fight
}

fn is_over(arena: &Arena) -> bool {
    arena.outcome.is_some()
}

fn bytes(fight: &Fight) -> Vec<u8> {
    postcard::to_allocvec(&fight.save()).unwrap()
}

fn assert_tidy(fight: &Fight) {
    let arena = &fight.arena;
    assert_eq!(fight.scheduler.running_count(), 0);
    assert_eq!(fight.scheduler.time_scale(), 1.0);
    assert!(arena.wisps.is_empty() && arena.beam.is_none());
    assert!(!arena.boss.shielded && !arena.hero.invulnerable);
}

#[test]
fn the_autopilot_wins_through_three_phases() {
    let fight = fight_until(is_over);
    assert_eq!(fight.arena.outcome, Some(Outcome::Victory));
    assert_tidy(&fight);

    let timeline = &fight.arena.timeline;
    let phases = timeline.iter().filter(|it| it.text.starts_with("PHASE"));
    let health: Vec<_> = phases.map(|it| it.boss_health).collect();
    assert_eq!(health, [180, 120, 60]);
    assert!(timeline.len() < 60, "the timeline should fit two screens");
}

#[test]
fn a_defeat_dismisses_the_wisps() {
    let mut fight = fight_until(|arena| arena.wisps.len() == 3);
    fight.arena.hero.lives = 1;
    fight.arena.hero.at = point(20.0, 500.0);
    for _ in 0..4 * 60 {
        fight.advance(Point::default());
    }
    assert_eq!(fight.arena.outcome, Some(Outcome::Defeat));
    assert_tidy(&fight);
}

#[test]
fn a_death_in_mid_attack_puts_the_beam_out() {
    let mut fight = fight_until(|arena| arena.beam.is_some_and(|beam| beam.burning));
    fight.arena.boss.health = 0;
    fight.advance(Point::default());
    assert!(fight.arena.beam.is_none());
}

#[test]
fn a_hit_stop_freezes_the_bullets_for_a_quarter_of_a_second() {
    let mut fight = fight_until(|arena| !arena.bullets.is_empty());
    fight.arena.boss.health = 120;
    fight.advance(Point::default());
    let frozen = fight.arena.bullets[0].at;
    for _ in 1..15 {
        fight.advance(Point::default());
        assert_eq!(fight.arena.bullets[0].at, frozen);
    }
    fight.advance(Point::default());
    assert_eq!(fight.scheduler.time_scale(), 1.0);
}

#[test]
fn wrong_turns_that_are_rolled_back_leave_no_trace() {
    let mut fight = Fight::new(SEED);
    while !is_over(&fight.arena) {
        let moment = fight.snapshot();
        for _ in 0..20 {
            fight.advance(Point::DOWN);
        }
        fight.restore(&moment);
        play_for(&mut fight, 23);
    }
    assert!(bytes(&fight) == bytes(&fight_until(is_over)));
}

#[test]
fn a_fight_that_is_saved_and_loaded_again_and_again_ends_the_same() {
    let mut fight = Fight::new(SEED);
    while !is_over(&fight.arena) {
        let json = serde_json::to_string(&fight.save()).unwrap();
        fight = Fight::new(SEED + 1);
        fight.load(serde_json::from_str(&json).unwrap()).unwrap();
        play_for(&mut fight, 23);
    }
    assert!(bytes(&fight) == bytes(&fight_until(is_over)));
}
