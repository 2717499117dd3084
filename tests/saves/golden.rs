//! A busy scheduler in each version of the format, which every later release must open.
//!
//! The files are never written again: a new version of the format gets new ones beside them.

use std::fs;
use std::path::PathBuf;

use crate::formats::{FORMATS, Format};
use crate::scene::{busy, play, registry};

const FRAMES: usize = 20;

fn path(version: u64, extension: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/saves/golden");
    folder.join(format!("v{version}.{}", extension.to_lowercase()))
}

/// Those that `version` was recorded in.
pub fn formats(version: u64) -> &'static [Format] {
    if version == 1 {
        &FORMATS[..3]
    } else {
        &FORMATS
    }
}

pub fn bytes(version: u64, format: Format) -> Vec<u8> {
    fs::read(path(version, &format!("{format:?}"))).unwrap()
}

#[test]
fn each_version_loads_and_goes_on_as_it_did() {
    let expected = fs::read_to_string(path(1, "log")).unwrap();
    // Which row a later handle gets is not promised.
    let mut pieces = expected.split(" in row ");
    let first = pieces.next().unwrap().to_owned();
    let expected = pieces.fold(first, |log, rest| {
        log + rest.trim_start_matches(char::is_numeric)
    });
    for version in [1, 2, 3] {
        for &format in formats(version) {
            let loaded = format.load(&registry(), &bytes(version, format));
            let log = play(&mut loaded.unwrap(), FRAMES);
            assert_eq!(
                log,
                expected.lines().collect::<Vec<_>>(),
                "{version} {format:?}"
            );
        }
    }
}

/// If they differed, an update of this crate would look to a save like a patch of every script.
#[test]
fn the_same_source_has_the_outlines_that_were_recorded() {
    let functions = |json: &[u8]| {
        serde_json::from_slice::<serde_json::Value>(json).unwrap()["functions"].clone()
    };
    let recorded = functions(&bytes(3, Format::Json));
    assert!(recorded.as_object().unwrap().len() > 5);
    assert_eq!(
        functions(&Format::Json.save(&busy(), &registry())),
        recorded
    );
}

/// So a move, which names the version that a record has, also serves a save in format 2.
#[test]
fn format_2_has_the_same_hashes_in_the_same_order() {
    let functions = |version| {
        serde_json::from_slice::<serde_json::Value>(&bytes(version, Format::Json)).unwrap()["functions"].take()
    };
    let (flat, nested) = (functions(2), functions(3));
    for (name, function) in flat.as_object().unwrap() {
        let words = function["outline"]
            .as_str()
            .unwrap()
            .split(' ')
            .filter(|it| !it.starts_with('!'))
            .skip(1);
        let old = words.map(|word| match word.starts_with('@') {
            true => word.split('/').nth(2),
            false => word.rsplit('/').next(),
        });
        let lines = nested[name]["outline"].as_str().unwrap().lines();
        let keys = lines
            .filter_map(|line| line.split_whitespace().nth(1))
            .filter(|it| !it.contains('='));
        assert!(old.eq(keys.map(|keys| keys.split('/').next())), "{name}");
    }
}

#[test]
fn a_save_keeps_its_format_inside_a_file_that_is_written_again() {
    for version in [1, 2, 3] {
        let save: coroutine_core::Save =
            serde_json::from_slice(&bytes(version, Format::Json)).unwrap();
        let original = Format::Json.load(&registry(), &bytes(version, Format::Json));
        let expected = play(&mut original.unwrap(), FRAMES);
        for format in FORMATS {
            let loaded = format.load(&registry(), &format.write(&save));
            assert_eq!(play(&mut loaded.unwrap(), FRAMES), expected);
        }
    }
}

#[test]
#[ignore = "writes the files that are missing"]
fn write_golden_files() {
    let save = busy().save(&registry()).unwrap();
    let version = Format::Postcard.write(&save)[0].into();
    for format in FORMATS {
        let path = path(version, &format!("{format:?}"));
        let bytes = match format {
            Format::Json => serde_json::to_vec_pretty(&save).unwrap(),
            _ => format.write(&save),
        };
        if !path.exists() {
            fs::write(path, bytes).unwrap();
        }
    }
}
