//! A record has the shape of what each state holds, and a check finds the types that no longer fit.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use coroutine_core::prelude::*;
use fastrand::Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::conflicts::{say, versions};
use crate::scene::{self, Log};

#[co::coroutine(save)]
fn holder<T: Send + 'static>(#[world] _: &mut Log, held: T) {
    yield_!('holding: 1.0);
    drop(held);
}

fn holding<T: Clone + Serialize + DeserializeOwned + Send + 'static>() -> Registry<Log> {
    Registry::new().with(holder::<T>)
}

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Serialize, Deserialize)] $item)*};
}

types! {
    struct Hero { name: String, level: NonZeroU8 }
    struct Renamed { level: NonZeroU8, #[serde(alias = "name")] title: String }
    struct Richer { name: String, level: NonZeroU8, #[serde(default)] gold: u32, pet: Option<Box<Hero>> }
    struct Needier { name: String, level: NonZeroU8, gold: u32 }
    enum Mood { Calm, Angry { at: u16 } }
    enum Moodier { Sad(u8), Calm, Angry { at: u32 } }
    enum Calmer { Calm }
    enum Aliased { #[serde(alias = "Quiet")] Calm }
    enum Quieter { Quiet }
    struct Tree { below: Vec<Tree>, weight: u8 }
    #[serde(untagged)] enum Loose { Number(u8), Text(String) }
}

#[test]
fn a_type_may_change_in_the_ways_that_a_load_allows() {
    macro_rules! fits {
        ($($old:ty => $new:ty: $fits:literal,)*) => {$(
            let conflicts = holding::<$new>().check(&holding::<$old>().record()).unwrap();
            assert_eq!(conflicts.is_empty(), $fits, "{}: {conflicts:?}", stringify!($old => $new));
        )*};
    }
    fits! {
        u8 => i64: true,
        u32 => u8: false,
        i8 => u64: false,
        u16 => Option<f32>: true,
        Option<u8> => u8: false,
        Hero => Renamed: true,
        Renamed => Renamed: true,
        Renamed => Hero: false,
        Hero => Richer: true,
        Hero => Needier: false,
        Vec<(Mood, Hero)> => Vec<(Moodier, Richer)>: true,
        BTreeMap<String, Mood> => BTreeMap<String, Calmer>: false,
        Moodier => Mood: false,
        Quieter => Aliased: true,
        (Hero, Vec<Aliased>) => (Hero, Vec<Calmer>): true,
        Aliased => Quieter: false,
        [u8; 2] => Vec<u8>: true,
        Vec<u8> => [u8; 1]: false,
        Tree => Tree: true,
        Tree => Hero: false,
        Loose => Loose: true,
        String => Loose: true,
    }
}

#[test]
fn a_record_shows_shapes_and_lists_what_it_cannot_see() {
    let record = holding::<(Renamed, Tree, Mood, Loose)>().record();
    for part in [
        "struct Renamed(level: u8 nonzero, title: string)",
        "struct Tree(below: list(again), weight: u8)",
        "enum Mood(Calm: -, Angry: struct(at: u16)), ?)",
        "unchecked: `held`",
        "# yield_!('holding: 1.0)",
    ] {
        assert!(record.contains(part), "{part}\n{record}");
    }
}

versions! {
    inner(log) { yield_!(say("one")); log.push("two".into()); }
    outer(_log) { yield_!(race((timeout(1.0, inner::scene()), 2.0))); }
}

mod patched {
    use super::*;

    versions! {
        inner(log) { log.push("two".into()); yield_!(say("one")); }
        outer(_log) { yield_!(race((timeout(1.0, inner::scene()), 2.0))); }
    }
}

#[test]
fn what_a_combinator_nests_is_checked_too() {
    let conflicts = patched::outer::registry()
        .check(&outer::registry().record())
        .unwrap();
    let states: Vec<_> = conflicts.iter().map(Conflict::state).collect();
    assert_eq!(states, ["yield_!(say(\"one\"))"]);
    assert_eq!(
        conflicts,
        patched::inner::registry()
            .check(&inner::registry().record())
            .unwrap()
    );
}

#[test]
fn each_state_of_a_script_that_is_gone_is_a_conflict_until_it_is_decided() {
    let (record, registry) = (inner::registry().record(), Registry::<Log>::new());
    let conflicts = registry.check(&record).unwrap();
    let states: Vec<_> = conflicts.iter().map(Conflict::state).collect();
    assert_eq!(states, ["Start", "yield_!(say(\"one\"))"]);
    let moves: Vec<_> = conflicts.iter().map(|it| it.decide(Move::Stale)).collect();
    assert_eq!(
        registry
            .with_moves(&moves.join("\n"))
            .unwrap()
            .check(&record)
            .unwrap(),
        []
    );
}

#[test]
fn every_kind_of_wait_and_loop_passes_its_own_record_in_any_layout() {
    let (registry, record) = (scene::registry(), scene::registry().record());
    let noted = record.replace('\n', "  # a note\r\n\r\n# another\r\n");
    for text in [&record, &format!("\u{feff}{noted}")] {
        assert_eq!(registry.check(text).unwrap(), []);
    }
}

#[test]
fn a_damaged_record_is_refused_at_its_line_and_none_panics() {
    let (registry, record) = (outer::registry(), outer::registry().record());
    let lines: Vec<_> = record.lines().collect();
    for nth in 0..lines.len() {
        assert!(registry.check(&lines[..nth].join("\n")).is_err());
        let damaged = [&lines[..nth], &["once upon a time"], &lines[nth..]].concat();
        assert_eq!(
            registry.check(&damaged.join("\n")).unwrap_err().line,
            nth + 1
        );
    }
    let (mut rng, mut refused) = (Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut bytes = record.clone().into_bytes();
        let (to, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        bytes[to] = bytes[from];
        refused += usize::from(registry.check(&String::from_utf8_lossy(&bytes)).is_err());
    }
    assert!(refused > 50);
}

#[test]
fn a_folder_of_records_is_checked_whole() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("records-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let complaint = |registry: Registry<Log>| {
        let panic = std::panic::catch_unwind(|| registry.assert_compatible(&folder)).unwrap_err();
        *panic.downcast::<String>().unwrap()
    };
    std::fs::write(folder.join("moves.txt"), "# None so far.").unwrap();
    assert!(complaint(inner::registry()).contains("has no record"));
    std::fs::write(folder.join("1.0.txt"), inner::registry().record()).unwrap();
    inner::registry().assert_compatible(&folder);
    let message = complaint(patched::inner::registry());
    assert!(
        ["1.0.txt", "has crossed it", " accept despite "]
            .iter()
            .all(|it| message.contains(it)),
        "{message}"
    );
    std::fs::remove_dir_all(&folder).unwrap();
}
