//! Golden files for all that decides what a save holds: the compiler's names, the loops' cursors
//! and the runtime's types.
//!
//! Neither the files nor the scripts that they hold may change. To pin more, add a group or a
//! scene, and run `cargo test --test saves pinned -- --ignored`, which writes only missing files.

mod alone;
mod coverage;
mod ended;
mod loops;
mod names;
mod scenes;
mod script;
mod third;
mod waits;

use std::fs;
use std::path::PathBuf;

use crate::formats::Format;

const FORMATS: [Format; 2] = [Format::Json, Format::Postcard];

/// A file under `golden/`.
struct Golden(PathBuf);

impl Golden {
    fn new(name: &str, extension: impl std::fmt::Debug) -> Self {
        let extension = format!("{extension:?}").to_lowercase();
        let root = env!("CARGO_MANIFEST_DIR");
        Self(format!("{root}/tests/saves/golden/{name}.{extension}").into())
    }

    fn log(name: &str) -> Self {
        Self::new(name, format_args!("log"))
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(&self.0).unwrap_or_else(|error| panic!("{}: {error}", self.0.display()))
    }

    fn lines(&self) -> Vec<String> {
        let text = String::from_utf8(self.bytes()).unwrap();
        text.lines().map(String::from).collect()
    }

    fn write_if_missing(&self, bytes: impl AsRef<[u8]>) {
        if !self.0.exists() {
            fs::create_dir_all(self.0.parent().unwrap()).unwrap();
            fs::write(&self.0, bytes).unwrap();
        }
    }
}

/// Shows the first difference alone, since the lists are long.
#[track_caller]
fn assert_same_lines(found: &[String], expected: &[String], what: &str) {
    for line in 0..found.len().max(expected.len()) {
        let number = line + 1;
        assert_eq!(found.get(line), expected.get(line), "{what}, line {number}");
    }
}
