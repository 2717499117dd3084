//! Saves in the middle of a cutscene, and goes on from the file in a new process.
//!
//! `cargo run --example save_game` does both. Given the path of a save, it only goes on from that.

use std::error::Error;
use std::path::Path;
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs};

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

const FRAME: Duration = Duration::from_millis(50);

#[derive(Default, Serialize, Deserialize)]
struct Stage {
    controls_locked: bool,
    gate_height: f32,
}

/// The scheduler saves the scripts. The world is the game's to save, here in the same file.
#[derive(Serialize, Deserialize)]
struct SaveFile {
    stage: Stage,
    scripts: Save,
}

fn show(cx: &Cx<Stage>, text: &str) {
    println!("{:5.2}s  {text}", cx.time().elapsed.as_secs_f32());
}

#[co::coroutine(save)]
fn speak(#[cx] cx: &mut Cx<Stage>, #[world] _: &mut Stage, speaker: String, lines: Vec<String>) {
    for line in lines {
        show(cx, &format!("{speaker}: {line}"));
        yield_!('reading: 1.0);
    }
}

#[co::coroutine(save)]
fn cutscene(#[world] stage: &mut Stage, #[cx] cx: &mut Cx<Stage>, hero: String) {
    stage.controls_locked = true;
    defer! {
        stage.controls_locked = false;
        show(cx, "You have the controls again.");
    }
    let challenge = vec!["Halt!".into(), "Who goes there?".into(), "Speak up!".into()];
    yield_!('challenge: speak("Guard".into(), challenge));
    yield_!('answer: speak(hero.clone(), vec!["A friend.".into()]));
    yield_!('opening: tween!(2.0, |t| stage.gate_height = 3.0 * t));
    show(
        cx,
        &format!("The gate is {} m up. {hero} walks in.", stage.gate_height),
    );
}

fn play_and_save(path: &Path) -> Result<(), Box<dyn Error>> {
    let mut stage = Stage::default();
    let mut scheduler = Scheduler::new();
    scheduler.start(cutscene("Ada".into()), &mut stage);
    while scheduler.time().elapsed < Duration::from_millis(1500) {
        scheduler.run_frame(FRAME, &mut stage);
    }
    let scripts = scheduler.save(&Registry::all())?;
    let json = serde_json::to_string_pretty(&SaveFile { stage, scripts })?;
    fs::write(path, &json)?;
    println!("-- process {} saves:\n{json}", process::id());
    Ok(())
}

fn load_and_finish(path: &Path) -> Result<(), Box<dyn Error>> {
    let SaveFile { mut stage, scripts } = serde_json::from_slice(&fs::read(path)?)?;
    let mut scheduler = Scheduler::new();
    scheduler.load(&Registry::all(), &scripts)?;
    println!("-- process {} goes on:", process::id());
    while stage.controls_locked && scheduler.running_count() > 0 {
        scheduler.run_frame(FRAME, &mut stage);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(path) = env::args_os().nth(1) {
        return load_and_finish(path.as_ref());
    }
    let path = env::temp_dir().join(format!("save_game-{}.json", process::id()));
    play_and_save(&path)?;
    let status = Command::new(env::current_exe()?).arg(&path).status();
    fs::remove_file(&path)?;
    if status?.success() {
        Ok(())
    } else {
        Err("the second process failed".into())
    }
}
