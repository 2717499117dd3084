//! Faults reach Bevy's error handler, and the scheduler stays in the world.

use std::num::ParseIntError;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::support::*;

#[co::coroutine]
fn explode() {
    yield_!();
    panic!("boom");
}

#[test]
fn each_panic_goes_to_the_handler_and_the_drain_goes_on() {
    let mut app = app();
    record_errors(&mut app);
    let world = app.world_mut();
    world.spawn_coroutine(explode());
    world.spawn_coroutine(explode());
    world.spawn_coroutine(ticker("a"));
    (0..3).for_each(|_| assert_eq!(app.frame(), ["a"]));
    let mut errors = take_errors();
    assert_eq!(errors.len(), 2);
    assert!(
        errors[1]
            .to_string()
            .starts_with("coroutine `explode` #2 panicked: boom")
    );
    assert_eq!(
        errors[0].take_payload().unwrap().downcast_ref(),
        Some(&"boom")
    );
    assert_eq!(app.running(), 1);
}

#[test]
fn the_default_handler_panics_with_the_scheduler_back_in_place() {
    let mut app = app();
    app.world_mut().spawn_coroutine(explode());
    app.world_mut().spawn_coroutine(ticker("a"));
    app.frame();
    let panic = catch_unwind(AssertUnwindSafe(|| app.update())).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"boom"));
    assert_eq!(app.world().resource::<Log>().0, ["a"]);
    assert_eq!(app.running(), 1);
}

#[test]
fn a_returned_error_goes_to_the_handler_and_bevys_own_stays_whole() {
    #[co::coroutine]
    fn plain() -> Result<(), &'static str> {
        Err("no target")
    }

    #[co::coroutine]
    fn parse() -> Result {
        yield_!();
        "x".parse::<u32>().with_severity(Severity::Warning)?;
        Ok(())
    }

    let mut app = app();
    record_errors(&mut app);
    app.world_mut().spawn_coroutine(plain());
    app.world_mut().spawn_coroutine(parse());
    (0..2).for_each(|_| app.update());
    let [plain, parse] = &take_errors()[..] else {
        panic!("there should be two errors");
    };
    assert!(
        plain
            .to_string()
            .starts_with("coroutine `plain` #1 failed: no target")
    );
    assert!(
        parse
            .to_string()
            .starts_with("coroutine `parse` #2 failed: invalid digit")
    );
    assert_eq!(parse.severity(), Severity::Warning);
    assert!(parse.is::<ParseIntError>());
}

#[test]
fn what_a_script_did_before_its_panic_stands() {
    let mut app = app();
    record_errors(&mut app);
    let (victim, world) = (app.entity(), app.world_mut());
    world.spawn_coroutine(next_frame(move |world| {
        world.entity_mut(victim).cancel_coroutines();
        panic!("boom");
    }));
    world.entity_mut(victim).spawn_coroutine(ticker("victim"));
    assert_eq!(app.frame(), ["victim"]);
    assert_eq!(app.frame(), ["victim ends"]);
    assert_eq!(take_errors().len(), 1);
}

#[test]
fn a_panic_while_the_scheduler_is_lent_gives_it_back() {
    let mut app = app();
    app.world_mut().spawn_coroutine(ticker("a"));
    let lend = || app.scheduler(|scheduler| scheduler.set_time_scale(-1.0));
    assert!(catch_unwind(AssertUnwindSafe(lend)).is_err());
    assert_eq!(app.frame(), ["a"]);
}

#[test]
fn a_fault_names_its_entity() {
    let mut app = app();
    record_errors(&mut app);
    let entity = app
        .world_mut()
        .spawn(Name::new("bomb"))
        .spawn_coroutine(explode())
        .id();
    (0..2).for_each(|_| app.update());
    let expected = format!("coroutine `explode` #1 of \"bomb\" (entity {entity}) panicked: boom");
    assert!(take_errors()[0].to_string().starts_with(&expected));
}

/// The payload stays the script's own, so the name has to be printed.
#[test]
fn a_panic_that_reaches_the_default_handler_still_names_its_coroutine() {
    let test = "the_default_handler_panics_with_the_scheduler_back_in_place";
    let mut this_program = std::process::Command::new(std::env::current_exe().unwrap());
    let output = this_program.args([test, "--nocapture"]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(
        printed.contains("coroutine `explode` #1 panicked: boom"),
        "{printed}"
    );
}

#[test]
fn an_error_that_reaches_the_default_handler_names_its_coroutine() {
    #[co::coroutine]
    fn parse() -> Result {
        "x".parse::<u32>()?;
        Ok(())
    }

    let mut app = app();
    app.world_mut().spawn_coroutine(parse());
    let panic = catch_unwind(AssertUnwindSafe(|| app.update())).unwrap_err();
    assert!(
        panic
            .downcast_ref::<String>()
            .unwrap()
            .contains("coroutine `parse` #1 failed")
    );
}
