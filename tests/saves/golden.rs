//! Saves of format version 1, which every later release must open.
//!
//! The files are never written again: a new version of the format gets new ones beside them.

use std::fs;
use std::path::PathBuf;

use crate::formats::{FORMATS, Format};
use crate::scene::{busy, play, registry};

const FRAMES: usize = 20;

fn path(extension: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/saves/golden");
    folder.join("v1").with_extension(extension)
}

fn save_path(format: Format) -> PathBuf {
    path(&format!("{format:?}").to_lowercase())
}

#[test]
fn version_1_loads_and_goes_on_as_it_did() {
    let expected = fs::read_to_string(path("log")).unwrap();
    // Which row a later handle gets is not promised.
    let mut pieces = expected.split(" in row ");
    let first = pieces.next().unwrap().to_owned();
    let expected = pieces.fold(first, |log, rest| {
        log + rest.trim_start_matches(char::is_numeric)
    });
    for format in FORMATS {
        let bytes = fs::read(save_path(format)).unwrap();
        let log = play(&mut format.load(&registry(), &bytes).unwrap(), FRAMES);
        assert_eq!(log, expected.lines().collect::<Vec<_>>(), "{format:?}");
    }
}

#[test]
#[ignore = "writes the files that are missing"]
fn write_golden_files() {
    let save = busy().save(&registry()).unwrap();
    let files = [
        (path("json"), serde_json::to_vec_pretty(&save).unwrap()),
        (path("ron"), Format::Ron.save(&busy(), &registry())),
        (
            path("postcard"),
            Format::Postcard.save(&busy(), &registry()),
        ),
        (
            path("log"),
            (play(&mut busy(), FRAMES).join("\n") + "\n").into(),
        ),
    ];
    for (path, bytes) in files {
        if !path.exists() {
            fs::write(path, bytes).unwrap();
        }
    }
    version_1_loads_and_goes_on_as_it_did();
}
