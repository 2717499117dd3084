//! A cutscene that can be skipped at any moment, and always leaves the game in the same state.
//!
//! `cargo run --example cutscene` plays it twice: once watched, and once skipped.

use std::time::Duration;

use coroutine_core::prelude::*;

const SKIP: Signal = Signal::named("skip");

#[co::coroutine]
fn cutscene(#[world] stage: &mut Stage) {
    stage.has_controls = false;
    stage.show("[the controls are taken away]");
    defer! {
        stage.has_controls = true;
        stage.show("[the controls are yours]");
    }

    // The loser of a race is cancelled, however deep in nested scripts it stands.
    if let Either::Second(()) = yield_!(race((at_the_bridge(), SKIP))) {
        stage.show("[skipped]");
    }
}

#[co::coroutine]
fn at_the_bridge(#[world] stage: &mut Stage) {
    // What the story needs to have happened goes in a `defer!`, so that skipping cannot lose it.
    defer! {
        stage.camera = HERO;
        stage.bridge = LOWERED;
        stage.show("[the bridge is down, and the camera is on the hero]");
    }

    yield_!(pan_to(TOWER));
    yield_!(say("Keeper", "Nobody crosses after dark."));
    yield_!(say("Ada", "I have brought your supper."));
    yield_!(0.5);
    yield_!(join((
        say("Keeper", "Why didn't you say so?"),
        tween!(3.0, |t| stage.bridge = LOWERED * t),
    )));
    yield_!(pan_to(HERO));
}

/// Shows a subtitle for as long as it takes to read.
#[co::coroutine]
fn say(#[world] stage: &mut Stage, speaker: &'static str, line: &'static str) {
    stage.subtitle = Some(line);
    defer! { stage.subtitle = None; }
    stage.show(&format!("{speaker}: {line}"));
    yield_!(0.5 + 0.05 * line.len() as f32);
}

#[co::coroutine]
fn pan_to(#[world] stage: &mut Stage, target: f32) {
    let start = stage.camera;
    stage.show(&format!("[the camera pans to {target} m]"));
    yield_!(tween!(1.0, |t| stage.camera = start + (target - start) * t));
}

const HERO: f32 = 0.0;
const TOWER: f32 = 40.0;
const LOWERED: f32 = 90.0;
const FRAME: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Stage {
    has_controls: bool,
    /// In metres along the road.
    camera: f32,
    /// In degrees from upright.
    bridge: f32,
    subtitle: Option<&'static str>,
    now: Duration,
    transcript: Vec<String>,
}

impl Stage {
    fn show(&mut self, text: &str) {
        let now = self.now.as_secs_f32();
        self.transcript.push(format!("{now:5.1}s  {text}"));
    }
}

/// Plays the cutscene for someone who presses the skip button at `skip_at`, if ever.
fn play(skip_at: Option<Duration>) -> Stage {
    let mut stage = Stage::default();
    let mut scheduler = Scheduler::new();
    scheduler.start(cutscene(), &mut stage);
    while scheduler.running_count() > 0 {
        if skip_at == Some(stage.now) {
            scheduler.notify(SKIP);
        }
        stage.now += FRAME;
        scheduler.run_frame(FRAME, &mut stage);
    }
    stage
}

fn main() {
    println!("Watched:\n{}", play(None).transcript.join("\n"));
    let skipped = play(Some(Duration::from_secs(2)));
    println!("\nSkipped:\n{}", skipped.transcript.join("\n"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ready_to_play(stage: &Stage) {
        assert!(stage.has_controls, "{:#?}", stage.transcript);
        assert_eq!(stage.subtitle, None);
        assert_eq!((stage.camera, stage.bridge), (HERO, LOWERED));
    }

    #[test]
    fn watching_shows_every_line() {
        let stage = play(None);
        assert_ready_to_play(&stage);
        let lines = stage.transcript.iter().filter(|line| !line.contains('['));
        assert_eq!(lines.count(), 3);
    }

    #[test]
    fn a_skip_in_any_frame_ends_it_at_once_in_the_same_state() {
        let frames = play(None).now.div_duration_f32(FRAME).round() as u32;
        assert!(frames > 400);
        for skip_at in (0..frames).map(|frame| FRAME * frame) {
            let stage = play(Some(skip_at));
            assert_ready_to_play(&stage);
            assert_eq!(stage.now, skip_at + FRAME);
        }
    }
}
