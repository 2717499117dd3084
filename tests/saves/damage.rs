//! A damaged save is refused with its cause, and one that a tool has only rewritten is not.

use coroutine_core::prelude::*;
use serde_json::{Value, json};

use crate::formats::{FORMATS, Format};
use crate::scene::{Log, busy, play, registry, sleeper};

fn document() -> Value {
    serde_json::to_value(busy().save(&registry()).unwrap()).unwrap()
}

/// Also checks that the scheduler is left as it was.
#[track_caller]
fn refusal(format: Format, bytes: &[u8], on_stale: OnStale) -> LoadError {
    let registry = registry();
    let mut scheduler = Scheduler::new();
    scheduler.start(sleeper(0.1), &mut Log::new());
    let before = format.save(&scheduler, &registry);
    let error = format
        .load_into(&mut scheduler, &registry, bytes, on_stale)
        .unwrap_err();
    assert!(format.save(&scheduler, &registry) == before);
    error
}

fn edited(pointer: &str, value: Value) -> Vec<u8> {
    let mut document = document();
    *document.pointer_mut(pointer).expect(pointer) = value;
    document.to_string().into_bytes()
}

/// Damage is refused even where stale coroutines are skipped.
#[track_caller]
fn damaged(pointer: &str, value: Value, cause: &str) {
    let error = refusal(Format::Json, &edited(pointer, value), OnStale::Skip);
    assert_eq!(error.kind, LoadErrorKind::Damaged, "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}

/// The pointer to the first running coroutine that has `text` in its JSON.
fn running_with(text: &str) -> String {
    let document = document();
    let mut running = document["running"].as_array().unwrap().iter();
    let nth = running.position(|one| one.to_string().contains(text));
    format!("/running/{}", nth.expect(text))
}

#[test]
fn a_truncated_save_is_refused() {
    let mut scheduler = Scheduler::new();
    scheduler.start(sleeper(1.0), &mut Log::new());
    for format in FORMATS {
        let bytes = format.save(&scheduler, &registry());
        for length in 0..bytes.len() {
            let error = refusal(format, &bytes[..length], OnStale::Skip);
            assert_eq!(error.kind, LoadErrorKind::Damaged);
        }
    }
}

#[test]
fn other_files_are_refused() {
    for text in [
        "null",
        "7",
        "[]",
        "{}",
        r#"{"version": 1}"#,
        r#"{"version": 0}"#,
    ] {
        let error = refusal(Format::Json, text.as_bytes(), OnStale::Skip);
        assert_eq!(error.kind, LoadErrorKind::Damaged, "{text}");
    }
}

#[test]
fn a_newer_version_is_named_whatever_else_it_holds() {
    let mut binary = Format::Postcard.save(&busy(), &registry());
    binary[0] = 2;
    let saves = [
        (Format::Json, edited("/version", json!(2))),
        (
            Format::Json,
            br#"{"running": 5, "new": [], "version": 2}"#.into(),
        ),
        (Format::Ron, br#"{"version": 2}"#.into()),
        (Format::Postcard, binary),
    ];
    for (format, bytes) in saves {
        let error = refusal(format, &bytes, OnStale::Skip);
        assert_eq!(error.kind, LoadErrorKind::NewerVersion);
        assert!(error.to_string().contains("version 2"), "{error}");
    }
}

#[test]
fn handles_must_be_consistent() {
    let first = &document()["running"][0]["handle"];
    damaged("/running/1/handle", first.clone(), "two handles");
    damaged(
        "/cancelled/0/handle/serial",
        first["serial"].clone(),
        "repeated",
    );
    damaged("/handles/free_rows", json!([first["row"]]), "two handles");
    damaged("/running/0/handle/row", json!(u32::MAX), "rows are listed");
    damaged("/running/0/handle/serial", json!(0), "never issued");
    damaged("/handles/spawned", json!(3), "never issued");
}

#[test]
fn a_wait_must_be_for_something() {
    let goal = running_with(r#""name":"watcher""#) + "/waits/0/for";
    let cancelled = &document()["cancelled"][0]["handle"];
    damaged(&goal, json!({ "Coroutine": cancelled }), "`watcher`");
    damaged(
        &goal,
        json!({"Coroutine": {"serial": 1, "row": 99999}}),
        "not running",
    );
    damaged(&goal, json!("Godot"), "unknown variant");
    damaged("/running/0/waits", json!([]), "waits for nothing");
    damaged(
        "/cancelled/0/waits",
        json!([{"at": "Update", "for": "Tick"}]),
        "cancelled",
    );
}

#[test]
fn counters_at_their_maximum_are_refused() {
    for name in document()["time"].as_object().unwrap().keys() {
        damaged(
            &format!("/time/{name}"),
            json!(u64::MAX),
            &format!("`{name}`"),
        );
    }
    damaged("/handles/spawned", json!(u64::MAX), "`spawned`");
}

#[test]
fn settings_and_paces_must_be_possible() {
    let paced = running_with(r#""stopped":true"#);
    damaged("/settings/fixed_step", json!(0), "`fixed_step`");
    damaged("/settings/fixed_step", json!("fast"), "field `fixed_step`");
    damaged("/settings/home", json!("LateUpdate"), "home point");
    damaged("/settings/time_scale", json!(-1.0), "time scale");
    damaged("/owners/0/time_scale", json!({"$f32": "inf"}), "time scale");
    damaged("/owners/1/owner", json!(1), "owner 1 is repeated");
    damaged(&format!("{paced}/clocks/stopped"), json!(false), "disagree");
    damaged(&format!("{paced}/clocks/since/frame"), json!(99), "ahead");
}

#[test]
fn escapes_must_be_well_formed() {
    let state = "/running/0/state";
    damaged(state, json!({"$int": "seven"}), "`$int`");
    damaged(state, json!({"$bytes": "abc"}), "`$bytes`");
    damaged(state, json!({"$packed": "0b7f"}), "`$packed`");
    damaged(state, json!({"$map": [1]}), "keys and values");
    damaged(state, json!({"$int": "7", "other": 1}), "only key");
    damaged(state, json!({"$what": 1}), "unknown escape");
}

#[test]
fn a_finished_machine_is_refused_wherever_it_would_be_resumed() {
    let finish = |from: &str, within: &str| {
        let pointer = running_with(from) + "/state";
        let mut state = document().pointer(&pointer).unwrap().clone();
        let locals = state.as_object_mut().unwrap().values_mut().next().unwrap();
        *locals.pointer_mut(within).expect(within) = json!("Done");
        edited(&pointer, state)
    };
    for bytes in [
        edited("/running/0/state", json!("Done")),
        finish(r#""waiting":{"nap""#, "/waiting/nap"),
        finish(
            r#"[{"stage":{"Waiting":1},"work":{"Held":{"nap""#,
            "/waiting/parts/0/work/Held/nap",
        ),
    ] {
        let error = refusal(Format::Json, &bytes, OnStale::Fail);
        assert!(error.to_string().contains("finished"), "{error}");
    }
}

#[test]
fn deep_nesting_and_huge_lengths_are_refused() {
    let deep = format!(r#"{{"version": 1, "running": {}"#, "[".repeat(1_000_000));
    let error = refusal(Format::Json, deep.as_bytes(), OnStale::Skip);
    assert!(error.to_string().contains("too deep"), "{error}");

    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    let outer = [&[1][..], &huge].concat();
    let inner = [&[1, 9, 12][..], &huge].concat();
    assert_eq!(
        refusal(Format::Postcard, &outer, OnStale::Skip).kind,
        LoadErrorKind::Damaged
    );
    let error = refusal(Format::Postcard, &inner, OnStale::Skip);
    assert!(error.to_string().contains("cut short") || cfg!(target_pointer_width = "32"));
}

#[test]
fn an_error_quotes_only_the_start_of_a_long_string() {
    let long = json!("é".repeat(100_000));
    for pointer in ["/version", "/running/0/name", "/running/0/state"] {
        let error = refusal(Format::Json, &edited(pointer, long.clone()), OnStale::Fail);
        assert!(error.to_string().len() < 1000);
    }
}

fn with_keys_reversed(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(",\r\n\t");
    match value {
        Value::Array(items) => {
            format!("[{}]", list(items.iter().map(with_keys_reversed).collect()))
        }
        Value::Object(entries) => {
            let entry = |(key, value)| format!("{} : {}", json!(key), with_keys_reversed(value));
            format!("{{{}}}", list(entries.iter().rev().map(entry).collect()))
        }
        leaf => leaf.to_string(),
    }
}

#[test]
fn json_that_a_tool_has_rewritten_loads_as_the_original() {
    let sorted = format!("{:#}\n", document());
    let rewritten = [
        sorted.replace('\n', "\r\n"),
        sorted.replace(".0,", ",").replace(".0\n", "\n"),
        with_keys_reversed(&document()),
    ];
    for json in rewritten {
        let mut scheduler = Format::Json.load(&registry(), json.as_bytes()).unwrap();
        assert!(
            Format::Json.save(&scheduler, &registry()) == Format::Json.save(&busy(), &registry())
        );
        assert_eq!(play(&mut scheduler, 20), play(&mut busy(), 20));
    }
}
