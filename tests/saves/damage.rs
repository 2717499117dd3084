//! A damaged save is refused with its cause, and one that a tool has only rewritten is not.

use coroutine_core::prelude::*;
use serde_json::{Value, json};

use crate::formats::{FORMATS, Format};
use crate::golden;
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
        r#"{"version": 2}"#,
        r#"{"version": 0}"#,
    ] {
        let error = refusal(Format::Json, text.as_bytes(), OnStale::Skip);
        assert_eq!(error.kind, LoadErrorKind::Damaged, "{text}");
    }
}

#[test]
fn a_byte_order_mark_is_named() {
    let message = |text: String| refusal(Format::Json, text.as_bytes(), OnStale::Skip).to_string();
    assert!(message(format!("\u{feff}{}", document())).contains("byte order mark"));
    assert!(!message("{".into()).contains("byte order mark"));
}

/// A binary save has it once, and the report would have it for each coroutine.
#[test]
fn a_name_past_the_limit_is_neither_loaded_nor_saved() {
    let long = "x".repeat(1025);
    damaged("/running/0/name", json!(long), "1024 bytes");
    let mut scheduler = Scheduler::new();
    scheduler.spawn(sleeper(1.0));
    let error = scheduler.save(&Registry::new().with_name(&long, sleeper));
    assert!(error.unwrap_err().to_string().contains("1024 bytes"));
}

#[test]
fn a_newer_version_is_named_whatever_else_it_holds() {
    let newer: Save = serde_json::from_str(r#"{"running": 5, "new": [], "version": 4}"#).unwrap();
    let saves = FORMATS.map(|format| (format, format.write(&newer)));
    for (format, bytes) in saves
        .into_iter()
        .chain([(Format::Json, edited("/version", json!(4)))])
    {
        let error = refusal(format, &bytes, OnStale::Skip);
        assert_eq!(error.kind, LoadErrorKind::NewerVersion);
        assert!(error.to_string().contains("version 4"), "{error}");
    }
}

#[test]
fn every_flipped_bit_of_a_binary_save_is_damage() {
    let (registry, mut scheduler) = (registry(), Scheduler::new());
    scheduler.start(sleeper(1.0), &mut Log::new());
    for format in &FORMATS[2..] {
        let mut bytes = format.save(&scheduler, &registry);
        for bit in 0..8 * bytes.len() {
            bytes[bit / 8] ^= 1 << (bit % 8);
            let loaded = format.load_into(&mut scheduler, &registry, &bytes, OnStale::Skip);
            let kind = loaded.map_err(|error| error.kind);
            assert_eq!(kind, Err(LoadErrorKind::Damaged), "bit {bit} of {format:?}");
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn handles_must_be_consistent() {
    let first = &document()["running"][0]["handle"];
    damaged("/running/1/handle", first.clone(), "repeated");
    damaged("/cancelled/0/handle", first.clone(), "repeated");
    damaged("/running/0/handle", json!(0), "never issued");
    damaged("/spawned", json!(3), "never issued");
}

#[test]
fn a_wait_must_be_for_something() {
    let goal = running_with(r#""name":"watcher""#) + "/waits/0/for";
    let cancelled = &document()["cancelled"][0]["handle"];
    damaged(&goal, json!({ "Coroutine": cancelled }), "`watcher`");
    damaged(&goal, json!({"Coroutine": 99999}), "not running");
    damaged(&goal, json!("Godot"), "unknown variant");
    damaged("/running/0/waits", json!([]), "waits for nothing");
    let tick = json!([{"at": "Update", "for": "Tick"}]);
    damaged("/cancelled/0/waits", tick, "cancelled");
}

#[test]
fn families_and_owners_must_be_trees() {
    let with_parent = |pointer: &str, parent: &Value| {
        let mut edited = document().pointer(pointer).unwrap().clone();
        edited["parent"] = parent.clone();
        edited
    };
    let document = document();
    for parent in [&document["running"][0], &document["cancelled"][0]] {
        let child = with_parent("/running/0", &parent["handle"]);
        damaged("/running/0", child, "its parent");
    }
    let child = with_parent("/cancelled/0", &document["running"][0]["handle"]);
    damaged("/cancelled/0", child, "cancelled");

    let link =
        |owner, parent| json!({"owner": owner, "parent": parent, "paused": false, "time_scale": 1});
    damaged("/owners", json!([link(1, 1)]), "its own ancestor");
    let ring = (0..5000).map(|owner| link(owner, (owner + 1) % 5000));
    let led = json!([{"owner": 1, "lead": u64::MAX, "paused": false, "time_scale": 1}]);
    damaged("/owners", led, "is no handle");
    damaged("/owners", ring.collect(), "its own ancestor");
}

#[test]
fn format_1_must_agree_with_itself() {
    let document: Value = serde_json::from_slice(&golden::bytes(1, Format::Json)).unwrap();
    let mut running = document["running"].as_array().unwrap().iter();
    let paced = running
        .position(|it| it["clocks"]["stopped"] == true)
        .unwrap();
    let first = &document["running"][0]["handle"];
    let mut with_parent = document["running"][1].clone();
    with_parent["parent"] = first.clone();
    let wait = json!([{"at": "Update", "for": {"Coroutine": {"serial": 1, "row": 99999}}}]);
    for (pointer, value, cause) in [
        ("/running/1/handle", first.clone(), "two handles"),
        (
            "/cancelled/0/handle/serial",
            first["serial"].clone(),
            "repeated",
        ),
        ("/handles/free_rows", json!([first["row"]]), "two handles"),
        ("/running/0/handle/row", json!(u32::MAX), "rows are listed"),
        ("/running/0/handle/serial", json!(0), "never issued"),
        ("/handles/spawned", json!(3), "never issued"),
        ("/running/0/waits", wait, "not running"),
        (
            &format!("/running/{paced}/clocks/stopped"),
            json!(false),
            "disagree",
        ),
        ("/running/1", with_parent, "unknown field `parent`"),
    ] {
        let mut document = document.clone();
        *document.pointer_mut(pointer).unwrap() = value;
        let error = refusal(Format::Json, document.to_string().as_bytes(), OnStale::Skip);
        assert_eq!(error.kind, LoadErrorKind::Damaged, "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_broken_state_in_format_1_is_not_called_stale() {
    let mut bytes = golden::bytes(1, Format::Postcard);
    let name = bytes.windows(7).position(|it| it == b"waiting").unwrap();
    bytes[name] ^= 0x80;
    let error = refusal(Format::Postcard, &bytes, OnStale::Skip);
    assert_eq!(error.kind, LoadErrorKind::Damaged, "{error}");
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
    damaged("/spawned", json!(u64::MAX), "`spawned`");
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

/// The pointer to the locals of the first running coroutine that has `text` in its JSON.
fn locals_with(text: &str) -> String {
    let document = document();
    let only_key = |pointer: String| {
        let map = document.pointer(&pointer).unwrap().as_object().unwrap();
        format!("{pointer}/{}", map.keys().next().unwrap())
    };
    only_key(only_key(running_with(text) + "/state"))
}

#[test]
fn what_has_finished_is_refused_wherever_it_would_be_resumed() {
    let nesting = locals_with(r#""waiting":{"nap""#);
    let (root, _) = nesting.rsplit_once('/').unwrap();
    let parts = locals_with(r#"[{"stage":{"Waiting":1},"work":{"Held":{"nap""#) + "/waiting/parts";
    for machine in [
        root,
        &format!("{nesting}/waiting/nap"),
        &format!("{parts}/0/work/Held/nap"),
    ] {
        damaged(machine, json!("Done"), "finished");
    }
    let count = document()
        .pointer(&parts)
        .unwrap()
        .as_array()
        .unwrap()
        .len();
    let over = vec![json!({"stage": "Over", "work": "Dropped"}); count];
    damaged(&parts, json!(over), "has ended");
    damaged(
        &format!("{parts}/0/work"),
        json!("Dropped"),
        "nothing to run",
    );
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

#[test]
fn an_error_in_a_text_save_leads_to_its_coroutine() {
    let pointer = running_with("\"Ticks\"");
    let name = document()
        .pointer(&format!("{pointer}/name"))
        .unwrap()
        .as_str()
        .unwrap()
        .to_owned();
    let number = 1 + pointer
        .rsplit('/')
        .next()
        .unwrap()
        .parse::<usize>()
        .unwrap();
    let place = format!("`{name}`: the save is damaged: item {number} of `running`: field `for`");
    damaged(
        &format!("{pointer}/waits/0/for"),
        json!({ "Ticks": 7.5 }),
        &place,
    );
}

#[test]
fn waits_must_agree_with_their_state() {
    let document = document();
    for (nth, coroutine) in document["running"].as_array().unwrap().iter().enumerate() {
        let (waits, pointer) = (
            coroutine["waits"].as_array().unwrap(),
            format!("/running/{nth}/waits"),
        );
        damaged(
            &pointer,
            json!([&waits[..], &waits[..1]].concat()),
            "more or fewer",
        );
        if waits.len() > 1 {
            damaged(&pointer, json!(waits[1..]), "more or fewer");
        }
    }
    let watcher = running_with("\"watcher\"");
    damaged(
        &format!("{watcher}/waits/0/for"),
        json!({ "Scaled": 5 }),
        "another kind",
    );
}

/// A unit variant with a long name takes two bytes in a binary save.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
enum Long {
    #[serde(
        rename = "a name of a variant that is so long, and so often used, that a save would swell to many \
        times its size if each use of it were spelt out, as it is in text and in the strings that are read"
    )]
    Name,
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn swollen(#[world] _: &mut Log, _names: Vec<Long>) {}

#[test]
fn a_save_may_swell_only_so_far() {
    let (registry, mut scheduler) = (Registry::new().with(swollen), Scheduler::new());
    scheduler.spawn(swollen(vec![Long::Name; 10_000]));
    let bytes = Format::Postcard.save(&scheduler, &registry);
    assert!(Format::Postcard.load(&registry, &bytes).is_ok());
    scheduler.spawn(swollen(vec![Long::Name; 20_000]));
    assert!(
        scheduler
            .save(&registry)
            .unwrap_err()
            .to_string()
            .contains("64 times its size")
    );

    let (version, sealed): (u64, &[u8]) = postcard::from_bytes(&bytes).unwrap();
    let short = b"a name of a variant";
    let at = sealed
        .windows(short.len())
        .position(|it| it == short)
        .unwrap();
    let length = usize::from(sealed[at - 2] & 0x7f) + 128 * usize::from(sealed[at - 1]);
    let mut body = [
        &sealed[..at - 2],
        &[0x80, 8],
        &[b'x'; 1024],
        &sealed[at + length..sealed.len() - 8],
    ]
    .concat();
    body.extend(xxhash_rust::xxh64::xxh64(&body, version).to_le_bytes());
    let error = refusal(
        Format::Postcard,
        &postcard::to_allocvec(&(version, body)).unwrap(),
        OnStale::Skip,
    );
    assert!(error.to_string().contains("64 times its size"), "{error}");
}
