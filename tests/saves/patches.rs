//! A save outlives a patch where it still fits, and is refused by name where it does not.

use coroutine_core::prelude::*;

use crate::formats::{FORMATS, Format};
use crate::scene::{Log, play};

/// Each function is a release of the same script.
macro_rules! scripts {
    ($($script:item)*) => {$(
        #[co::coroutine]
        #[derive(Serialize, Deserialize)]
        $script
    )*};
}

scripts! {
    fn unnamed(#[world] log: &mut Log, gold: u32) {
        yield_!(0.2);
        log.push(format!("old {gold}"));
    }
    fn new_literals_and_code(#[world] log: &mut Log, gold: u32) {
        yield_!(9.0);
        let doubled = gold * 2;
        log.push(format!("new {doubled}"));
    }
    fn given_a_name(#[world] log: &mut Log, gold: u32) {
        yield_!('rest: 0.2);
        log.push(format!("new {gold}"));
    }
    fn one_more_yield(#[world] log: &mut Log, gold: u32) {
        yield_!(0.2);
        log.push(format!("new {gold}"));
        yield_!();
    }
    fn yield_in_a_loop(#[world] log: &mut Log, gold: u32) {
        loop {
            yield_!(0.2);
            log.push(format!("new {gold}"));
        }
    }
    fn other_operand(#[world] log: &mut Log, gold: u32) {
        yield_!(walk());
        log.push(format!("new {gold}"));
    }

    fn named(#[world] log: &mut Log, gold: u32, rival: Option<u8>) {
        yield_!('rest: 0.2);
        log.push(format!("old {gold} {rival:?}"));
    }
    fn moved_and_reordered(#[world] log: &mut Log, rival: Option<i64>, gold: u16) {
        yield_!(5.0);
        loop {
            yield_!('rest: 7.0);
            log.push(format!("new {gold} {rival:?}"));
        }
    }
    fn state_renamed(#[world] log: &mut Log, gold: u32, rival: Option<u8>) {
        yield_!('sleep: 0.2);
        log.push(format!("new {gold} {rival:?}"));
    }
    fn local_removed(#[world] log: &mut Log, gold: u32) {
        yield_!('rest: 0.2);
        log.push(format!("new {gold}"));
    }
    fn option_added(#[world] log: &mut Log, gold: u32, rival: Option<u8>, ally: Option<u8>) {
        yield_!('rest: 0.2);
        log.push(format!("new {gold} {rival:?} {ally:?}"));
    }
    fn local_narrowed(#[world] log: &mut Log, gold: u8, rival: Option<u8>) {
        yield_!('rest: 0.2);
        log.push(format!("new {gold} {rival:?}"));
    }
    fn now_nests(#[world] log: &mut Log, gold: u32, rival: Option<u8>) {
        yield_!('rest: walk());
        log.push(format!("new {gold} {rival:?}"));
    }

    fn lurker(#[world] _: &mut Log, alert: bool) {
        yield_!('lurk: until!(alert));
    }
    fn wary_lurker(#[world] _: &mut Log, alert: bool, prey: Option<u8>) {
        yield_!('lurk: until!(alert || prey.is_none()));
    }

    fn walk() {
        yield_!('moving: 0.2);
    }
    fn swim() {
        yield_!('moving: 0.2);
    }
    fn walker(#[world] _: &mut Log) {
        yield_!('travel: walk());
    }
    fn swimmer(#[world] _: &mut Log) {
        yield_!('travel: swim());
    }
    fn mourner(#[world] log: &mut Log, friend: TaskHandle) {
        let ended = yield_!(friend);
        log.push(format!("friend {ended:?}"));
    }
}

macro_rules! as_hero {
    ($function:expr) => {
        Registry::<Log>::new().with_name("hero", $function)
    };
}

macro_rules! saved {
    ($function:ident $arguments:tt) => {{
        let mut scheduler = Scheduler::new();
        scheduler.start($function $arguments, &mut Log::new());
        $crate::formats::FORMATS.map(|format| (format, format.save(&scheduler, &as_hero!($function))))
    }};
}

pub(crate) use {as_hero, saved, scripts};

pub type Saves = [(Format, Vec<u8>); FORMATS.len()];

#[track_caller]
pub fn goes_on(saves: &Saves, patched: &Registry<Log>, expected: &str) {
    for (format, bytes) in saves {
        let mut scheduler = format.load(patched, bytes).unwrap();
        assert_eq!(play(&mut scheduler, 2), [expected], "{format:?}");
    }
}

#[track_caller]
pub fn refused(saves: &Saves, patched: &Registry<Log>, cause: &str) {
    for (format, bytes) in saves {
        let error = format.load(patched, bytes).err().unwrap();
        assert_eq!(error.kind, LoadErrorKind::Stale);
        let message = error.to_string();
        assert!(
            ["`hero`", cause, "`Registry::on_stale`"]
                .iter()
                .all(|it| message.contains(it)),
            "{format:?}: {message}"
        );
    }
}

#[test]
fn an_unnamed_state_outlives_getting_a_name() {
    goes_on(&saved!(unnamed(300)), &as_hero!(given_a_name), "new 300");
}

#[test]
fn an_unnamed_state_outlives_new_literals_and_code() {
    goes_on(
        &saved!(unnamed(300)),
        &as_hero!(new_literals_and_code),
        "new 600",
    );
}

#[test]
fn an_unnamed_state_is_refused_once_its_place_cannot_be_told() {
    let saves = saved!(unnamed(300));
    goes_on(&saves, &as_hero!(one_more_yield), "new 300");
    goes_on(&saves, &as_hero!(yield_in_a_loop), "new 300");
    refused(&saves, &as_hero!(other_operand), "yields have changed");
}

#[test]
fn a_named_state_is_found_wherever_it_has_moved() {
    let saves = saved!(named(300, Some(1)));
    goes_on(&saves, &as_hero!(moved_and_reordered), "new 300 Some(1)");
    refused(&saves, &as_hero!(state_renamed), "no longer has a state");
}

#[test]
fn a_state_must_have_a_value_for_each_local() {
    let saves = saved!(named(300, None));
    goes_on(&saves, &as_hero!(local_removed), "new 300");
    refused(&saves, &as_hero!(option_added), "now holds `ally`");
    refused(&saves, &as_hero!(local_narrowed), "`gold`: invalid value");
    refused(
        &saves,
        &as_hero!(local_narrowed),
        "a new name and `#[save(default)]`",
    );
    refused(
        &saves,
        &as_hero!(now_nests),
        "now waits for a nested function",
    );
}

#[test]
fn a_condition_must_have_a_value_for_each_clone() {
    refused(
        &saved!(lurker(false)),
        &as_hero!(wary_lurker),
        "`prey` in its `until!` or `tween!`: the save lacks it",
    );
}

#[test]
fn a_nested_coroutine_swapped_for_its_like_is_refused() {
    refused(
        &saved!(walker()),
        &as_hero!(swimmer),
        "the save holds `walk`",
    );
}

#[test]
fn a_second_name_opens_saves_from_before_a_rename() {
    let registry = Registry::new().with(unnamed).with_name("hero", unnamed);
    for (format, bytes) in saved!(unnamed(1)) {
        let scheduler = format.load(&registry, &bytes).unwrap();
        let json = String::from_utf8(Format::Json.save(&scheduler, &registry)).unwrap();
        assert!(
            json.contains("\"unnamed\"") && !json.contains("hero"),
            "{json}"
        );
    }
}

/// Two coroutines that a patch breaks, between two that it spares.
fn before_the_patch(format: Format) -> (Vec<u8>, [TaskHandle; 2]) {
    let log = &mut Log::new();
    let mut scheduler = Scheduler::new();
    scheduler.start(named(1, None), log);
    let stale = scheduler.start(unnamed(2), log);
    let removed = scheduler.start(walker(), log);
    scheduler.start(mourner(stale), log);
    let registry = as_hero!(unnamed).with(named).with(walker).with(mourner);
    (format.save(&scheduler, &registry), [stale, removed])
}

fn after_the_patch() -> Registry<Log> {
    as_hero!(other_operand).with(named).with(mourner)
}

#[test]
fn a_failed_load_changes_nothing() {
    let registry = after_the_patch();
    for format in FORMATS {
        let mut scheduler = Scheduler::new();
        scheduler.start(named(7, None), &mut Log::new());
        let before = format.save(&scheduler, &registry);
        let (bytes, _) = before_the_patch(format);
        let loaded = format.load_into(&mut scheduler, &registry, &bytes, OnStale::Fail);
        assert_eq!(loaded.unwrap_err().coroutine.as_deref(), Some("hero"));
        assert_eq!(format.save(&scheduler, &registry), before);
        assert_eq!(play(&mut scheduler, 3), ["old 7 None"]);
    }
}

#[test]
fn skipped_coroutines_are_reported_and_end_as_if_cancelled() {
    for format in FORMATS {
        let (bytes, [stale, removed]) = before_the_patch(format);
        let mut scheduler = Scheduler::new();
        let loaded = format.load_into(&mut scheduler, &after_the_patch(), &bytes, OnStale::Skip);
        let report = loaded.unwrap();
        let skipped: Vec<_> = report
            .skipped
            .iter()
            .map(|skipped| (skipped.name.as_str(), skipped.handle, skipped.error.kind))
            .collect();
        let expected = [
            ("hero", stale, LoadErrorKind::Stale),
            ("walker", removed, LoadErrorKind::Unregistered),
        ];
        assert_eq!(skipped, expected);
        assert_eq!((report.loaded, scheduler.running_count()), (2, 2));
        assert!(!scheduler.is_running(stale));
        assert_eq!(play(&mut scheduler, 3), ["friend Cancelled", "old 1 None"]);
    }
}
