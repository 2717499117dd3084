//! A cutscene that can be skipped at any moment, and leaves the game as if it had been watched.
//!
//! `cargo run --example cutscene` plays it twice: once watched, and once skipped.

use std::time::Duration;

use coroutine_core::prelude::*;

/// Nothing here knows of skipping: a fast-forward runs all of it, only sooner.
#[co::coroutine]
fn cutscene(#[world] stage: &mut Stage, #[cx] cx: &mut Cx<Stage>) {
    stage.has_controls = false;
    stage.show("[the controls are taken away]");
    defer! {
        stage.has_controls = true;
        stage.show("[the controls are yours]");
    }

    // A child skips with its parent, and ends with it.
    cx.spawn_child(burn_torch());
    yield_!(pan_to(TOWER));
    yield_!(say("Keeper", "Nobody crosses after dark."));
    yield_!(say("Ada", "I have brought your supper."));
    yield_!(0.5);
    yield_!(join((
        say("Keeper", "Why didn't you say so?"),
        tween!(3.0, |t| stage.bridge = LOWERED * t),
    )));
    stage.has_key = true;
    stage.show("[the bridge is down, and Ada has the key]");
    yield_!(pan_to(HERO));
}

#[co::coroutine]
fn burn_torch(#[world] stage: &mut Stage) -> ! {
    let mut second = every(1.0);
    loop {
        stage.oil_burnt += yield_!(&mut second);
    }
}

/// Shows a subtitle for as long as it takes to read.
#[co::coroutine]
fn say(
    #[world] stage: &mut Stage,
    #[cx] cx: &mut Cx<Stage>,
    speaker: &'static str,
    line: &'static str,
) {
    stage.subtitle = Some(line);
    defer! { stage.subtitle = None; }
    // Nobody wants to hear all the remaining lines at once.
    if !cx.is_fast_forwarding() {
        stage.show(&format!("{speaker}: {line}"));
    }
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
    has_key: bool,
    oil_burnt: u32,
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
    // The length of a skipped frame.
    scheduler.set_fixed_step(FRAME);
    let handle = scheduler.start(cutscene(), &mut stage);
    while scheduler.running_count() > 0 {
        if skip_at == Some(stage.now) {
            stage.show("[the player skips]");
            scheduler.set_fast_forward(handle, true);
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
        assert!(
            stage.has_controls && stage.has_key,
            "{:#?}",
            stage.transcript
        );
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
        let watched = play(None);
        let frames = watched.now.div_duration_f32(FRAME).round() as u32;
        assert!(frames > 400 && watched.oil_burnt > 5);
        for skip_at in (0..frames).map(|frame| FRAME * frame) {
            let stage = play(Some(skip_at));
            assert_ready_to_play(&stage);
            assert_eq!(stage.oil_burnt, watched.oil_burnt);
            assert_eq!(stage.now, skip_at + FRAME);
        }
    }
}
