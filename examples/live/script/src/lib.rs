//! One build of the scene, with a scheduler of its own.
//!
//! Two builds share no Rust types, so only text passes in and out. What a function returns is valid
//! until the next call.

use std::ffi::{CStr, CString, c_char};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use coroutine_core::Stale;
use coroutine_core::prelude::*;

/// The lines that a frame shows.
type Screen = Vec<String>;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn say(#[world] screen: &mut Screen, who: &'static str, line: &'static str) {
    screen.push(format!("{who}: {line}"));
    yield_!(2.0);
}

include!(env!("SCENE"));

static SCHEDULER: LazyLock<Mutex<Scheduler<Screen>>> = LazyLock::new(|| {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(scene());
    Mutex::new(scheduler)
});

/// If the line that was playing has been cut, the scene starts again.
fn registry() -> Registry<Screen> {
    (Registry::new().with(scene)).on_stale("scene", |_: &Stale| Some(scene()))
}

fn reply(text: String) -> *const c_char {
    static LAST: Mutex<Option<CString>> = Mutex::new(None);
    let text = CString::new(text).unwrap_or_default();
    LAST.lock().unwrap().insert(text).as_ptr()
}

/// Runs a frame, and returns the lines that it shows.
#[unsafe(no_mangle)]
pub extern "C" fn scene_frame(milliseconds: u64) -> *const c_char {
    let (mut screen, delta) = (Screen::new(), Duration::from_millis(milliseconds));
    SCHEDULER.lock().unwrap().run_frame(delta, &mut screen);
    reply(screen.join("\n"))
}

/// Returns a save in JSON.
#[unsafe(no_mangle)]
pub extern "C" fn scene_save() -> *const c_char {
    let save = SCHEDULER.lock().unwrap().save(&registry());
    reply(serde_json::to_string(&save.expect("the scene is registered")).unwrap())
}

/// Goes on from a save, and returns why the scene starts again, if it does.
///
/// # Safety
///
/// `save` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scene_load(save: *const c_char) -> *const c_char {
    // SAFETY: as the caller promises.
    let json = unsafe { CStr::from_ptr(save) }.to_bytes();
    let source = &mut serde_json::Deserializer::from_slice(json);
    reply(
        match SCHEDULER
            .lock()
            .unwrap()
            .load_with(&registry(), source, OnStale::Accept)
        {
            Ok(report) => {
                (report.replaced.first()).map_or(String::new(), |it| it.error.to_string())
            }
            Err(error) => error.to_string(),
        },
    )
}
