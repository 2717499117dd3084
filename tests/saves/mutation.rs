//! No mutated save panics, whether in the load or in the run that follows it.
//!
//! `SAVE_MUTATIONS` sets how many are tried, and `SAVE_SEED` the seed of the first.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::prelude::*;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::formats::Format;
use crate::golden;
use crate::scene::{Log, play, registry, sleeper};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn mutate_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    let end = (at + rng.usize(1..40)).min(bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(at + 1),
        1 => drop(bytes.drain(at + 1..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at..end].fill(0xff),
        4 => bytes[at] = rng.u8(..),
        _ => bytes[at] ^= 1 << rng.u8(..4),
    }
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    let parts: Vec<_> = match value {
        Value::Array(items) => items
            .iter()
            .zip(0..)
            .map(|(item, n)| (format!("{n}"), item))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, item)| (key.clone(), item))
            .collect(),
        _ => Vec::new(),
    };
    for (key, part) in parts {
        pointers(part, format!("{here}/{key}"), all);
    }
    all.push(here);
}

/// Keeps the JSON well formed and mostly well typed, so that it gets past the parser.
fn mutate_tree(document: &mut Value, pointers: &[String], rng: &mut Rng) {
    let pointer = &pointers[rng.usize(..pointers.len())];
    let key = pointer.rsplit('/').next();
    let alike = pointers
        .iter()
        .filter(|other| other.rsplit('/').next() == key);
    let donor = rng.choice(alike.collect::<Vec<_>>()).unwrap();
    let donor = document.pointer(donor).cloned().unwrap_or_default();
    let Some(value) = document.pointer_mut(pointer) else {
        return;
    };
    match value {
        _ if rng.u8(..4) == 0 => *value = donor,
        Value::Number(number) if number.is_f64() => {
            *value = json!([0.0, -1.0, 1e-30, 0.5, 3e38, 1e300][rng.usize(..6)]);
        }
        Value::Number(number) => {
            let old = number.as_u64().unwrap_or(0);
            let edge = u64::MAX >> [0, 1, 2, 32, 33, 56][rng.usize(..6)];
            let choices = [
                0,
                1,
                old.wrapping_add(1),
                old.wrapping_sub(1),
                edge,
                edge - 1,
            ];
            *value = json!(choices[rng.usize(..choices.len())]);
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::Array(items) if !items.is_empty() => {
            let (a, b) = (rng.usize(..items.len()), rng.usize(..items.len()));
            match rng.u8(..3) {
                0 => drop(items.remove(a)),
                1 => items.insert(a, items[b].clone()),
                _ => items.swap(a, b),
            }
        }
        Value::Object(entries) if !entries.is_empty() && rng.bool() => {
            let key = rng.choice(entries.keys().cloned()).unwrap();
            entries.remove(&key);
        }
        Value::String(_) if rng.u8(..4) == 0 => *value = json!("Done"),
        _ => *value = donor,
    }
}

/// Says whether it loaded. With no fault handler, a panic in a coroutine comes out here too.
fn try_save(format: Format, bytes: &[u8], on_stale: OnStale, registry: &Registry<Log>) -> bool {
    // A checksum reads the bytes in its own way, and without checking them first.
    _ = postcard::from_bytes::<Save>(bytes).map(|save| save.checksum());
    let mut scheduler = Scheduler::new();
    scheduler.spawn(sleeper(1.0));
    let before = format.save(&scheduler, registry);
    if format
        .load_into(&mut scheduler, registry, bytes, on_stale)
        .is_err()
    {
        assert!(format.save(&scheduler, registry) == before);
        return false;
    }
    // The settings are the save's to choose, and these two together make a frame of any length.
    scheduler.set_max_steps_per_frame(scheduler.max_steps_per_frame().min(8));
    let saved_again = Format::Postcard.save(&scheduler, registry);
    let mut twin = Format::Postcard.load(registry, &saved_again).unwrap();
    assert!(scheduler.tasks().all(|task| !task.to_string().is_empty()));
    assert_eq!(play(&mut scheduler, 12), play(&mut twin, 12));
    scheduler.clear(&mut Log::new());
    assert_eq!(scheduler.running_count(), 0);
    true
}

/// Mutates what the checksum covers and mends that, as only someone who means to could.
fn mutate_behind_checksum(original: &[u8], edits: usize, rng: &mut Rng) -> Vec<u8> {
    let (version, sealed): (u64, &[u8]) = postcard::from_bytes(original).unwrap();
    let mut body = sealed[..sealed.len() - 8].to_vec();
    (0..edits).for_each(|_| mutate_bytes(&mut body, rng));
    body.extend(xxhash_rust::xxh64::xxh64(&body, version).to_le_bytes());
    postcard::to_allocvec(&(version, body)).unwrap()
}

fn mutated_saves_are_refused_or_run(version: u64) {
    let (first, count) = (setting("SAVE_SEED", 0), setting("SAVE_MUTATIONS", 300));
    let (registry, formats) = (registry(), golden::formats(version));
    let originals: Vec<_> = formats
        .iter()
        .map(|&it| golden::bytes(version, it))
        .collect();
    let document: Value = serde_json::from_slice(&originals[0]).unwrap();
    let mut all = Vec::new();
    pointers(&document, String::new(), &mut all);

    let mut loaded = 0;
    for seed in first..first + count {
        let mut rng = Rng::with_seed(seed);
        let edits = rng.usize(1..4);
        let (format, bytes) = match rng.u8(..4) {
            0 | 1 => {
                let mut document = document.clone();
                (0..edits).for_each(|_| mutate_tree(&mut document, &all, &mut rng));
                (Format::Json, document.to_string().into_bytes())
            }
            2 if version > 1 => {
                let bytes = mutate_behind_checksum(&originals[2], edits, &mut rng);
                (Format::Postcard, bytes)
            }
            _ => {
                let nth = rng.usize(..formats.len());
                let mut bytes = originals[nth].clone();
                (0..edits).for_each(|_| mutate_bytes(&mut bytes, &mut rng));
                (formats[nth], bytes)
            }
        };
        let on_stale = [OnStale::Skip, OnStale::Fail][rng.usize(..2)];
        let attempt = AssertUnwindSafe(|| try_save(format, &bytes, on_stale, &registry));
        loaded += u64::from(catch_unwind(attempt).unwrap_or_else(|_| panic!("SAVE_SEED={seed}")));
    }
    println!(
        "format {version}, {count} mutated saves from seed {first}: {loaded} loaded and ran on"
    );
    assert!(
        count < 100 || loaded > count / 20,
        "too few got past the loader"
    );
}

#[test]
fn a_loop_may_have_counted_to_any_number() {
    let mut document: Value = serde_json::from_slice(&golden::bytes(2, Format::Json)).unwrap();
    let mut all = Vec::new();
    pointers(&document, String::new(), &mut all);
    all.retain(|pointer| pointer.contains("_loop") && pointer.ends_with("/index"));
    assert!(!all.is_empty());
    for pointer in all {
        *document.pointer_mut(&pointer).unwrap() = json!(usize::MAX);
    }
    let bytes = document.to_string().into_bytes();
    assert!(try_save(Format::Json, &bytes, OnStale::Fail, &registry()));
}

#[test]
fn of_format_1() {
    mutated_saves_are_refused_or_run(1);
}

#[test]
fn of_format_2() {
    mutated_saves_are_refused_or_run(2);
}

#[test]
fn of_format_3() {
    mutated_saves_are_refused_or_run(3);
}
