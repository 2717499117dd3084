//! Builds a scene as a dynamic library, and carries its progress from one build to the next.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use libloading::Library;

/// One build of a scene, loaded and ready to play. There can be many at once.
pub struct Build {
    frame: extern "C" fn(u64) -> *const c_char,
    save: extern "C" fn() -> *const c_char,
    load: unsafe extern "C" fn(*const c_char) -> *const c_char,
}

impl Build {
    /// Compiles the file `scene`. The compiler's messages go to the terminal.
    pub fn of(scene: &Path) -> Result<Self> {
        let built = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--package", "live-script"])
            .arg("--message-format=json-render-diagnostics")
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .env("LIVE_SCENE", scene)
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(built.status.success(), "the scene does not compile");
        let events = serde_json::Deserializer::from_slice(&built.stdout).into_iter();
        let is_script = |event: &serde_json::Value| event["target"]["name"] == "live_script";
        let event = events.flatten().find(is_script).unwrap_or_default();
        let file = event["filenames"][0]
            .as_str()
            .context("cargo built no library")?;

        // The operating system would give back the old library if the path were the same.
        let copy = tempfile::Builder::new()
            .suffix(std::env::consts::DLL_SUFFIX)
            .tempfile()?;
        let copy = copy.into_temp_path();
        std::fs::copy(file, &copy)?;
        // SAFETY: it is the crate in `script/`, which has these functions. It is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&*copy)?));
            Ok(Self {
                frame: *library.get(b"scene_frame")?,
                save: *library.get(b"scene_save")?,
                load: *library.get(b"scene_load")?,
            })
        }
    }

    /// Runs a frame, and returns the lines that it shows.
    pub fn frame(&mut self, delta: Duration) -> Vec<String> {
        // SAFETY: it returns a C string, which lasts until the next call.
        let shown = unsafe { CStr::from_ptr((self.frame)(delta.as_millis() as u64)) };
        shown.to_string_lossy().lines().map(String::from).collect()
    }

    /// Goes on in `new` from where this build stands. If the scene has to start again, says why.
    pub fn switch_to(&mut self, new: Self) -> Option<String> {
        // SAFETY: each returns a C string, which lasts until the next call into the same build.
        let why = unsafe { CStr::from_ptr((new.load)((self.save)())) };
        *self = new;
        (!why.is_empty()).then(|| why.to_string_lossy().into())
    }
}
