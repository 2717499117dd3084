//! Plays `scene.rs`, or the file that is named, and goes on in the new code whenever that is saved.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use live::Build;
use notify::{Event, RecursiveMode, Watcher};

const FRAME: Duration = Duration::from_millis(50);

fn main() -> Result<()> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/scene.rs");
    let scene = PathBuf::from(std::env::args_os().nth(1).unwrap_or(own.into()));
    let scene = (scene.canonicalize()).with_context(|| format!("no file {}", scene.display()))?;

    // Editors replace a file rather than write to it, so its folder is watched.
    let (changed, changes) = mpsc::channel();
    let watched = scene.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if event.is_ok_and(|it| !it.kind.is_access() && it.paths.contains(&watched)) {
            _ = changed.send(());
        }
    })?;
    watcher.watch(
        scene.parent().unwrap_or(&scene),
        RecursiveMode::NonRecursive,
    )?;

    println!("Edit {} while it plays. Ctrl-C stops it.", scene.display());
    let mut playing = Build::of(&scene)?;

    // The scene keeps playing while the next build is made.
    let (built, builds) = mpsc::channel();
    thread::spawn(move || {
        while changes.recv().is_ok() {
            // One save is several events.
            while changes.recv_timeout(FRAME).is_ok() {}
            _ = built.send(Build::of(&scene));
        }
    });
    loop {
        for build in builds.try_iter() {
            match build.map(|new| playing.switch_to(new)) {
                Ok(None) => println!("-- going on in the new code"),
                Ok(Some(why)) => println!("-- starting again: {why}"),
                Err(error) => println!("-- going on in the old code: {error}"),
            }
        }
        for line in playing.frame(FRAME) {
            println!("{line}");
        }
        thread::sleep(FRAME);
    }
}
