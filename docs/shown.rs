//! The output that `debugging.md` shows is what its examples print.

use coroutine_core::prelude::*;

const PAGE: &str = include_str!("debugging.md");
const DOOR_OPENED: Signal = Signal::named("door opened");

#[co::coroutine]
#[derive(Debug)]
fn reload(#[world] ammo: &mut u32, rounds: u32) {
    yield_!('loading: 1.5);
    *ammo += rounds;
}

#[co::coroutine]
fn ambush(#[world] ammo: &mut u32, #[cx] cx: &mut Cx<u32>) {
    cx.spawn_child(reload(6));
    wait_until!(*ammo > 0);
    yield_!(DOOR_OPENED);
}

#[test]
fn the_inspector_prints_those_lines_but_for_their_places() {
    let mut scheduler = Scheduler::new();
    scheduler.start(ambush(), &mut 0);
    scheduler.drain(ResumePoint::Update, &mut 0);
    assert_eq!(scheduler.running_count(), 2);
    for task in scheduler.tasks() {
        let line = task.to_string();
        let (before, after) = (
            line.rsplit_once(" (").unwrap().0,
            line.rsplit_once(')').unwrap().1,
        );
        let is_shown = |shown: &str| shown.starts_with(before) && shown.ends_with(after);
        assert!(PAGE.lines().any(is_shown), "{line}");
    }
}

#[co::coroutine]
fn turret(#[world] targets: &mut u32) {
    loop {
        yield_!('scanning: 0.5);
        while *targets > 0 {
            *targets -= 1;
            yield_!('firing: 0.1);
        }
    }
}

#[test]
fn the_picture_is_that_of_the_turret() {
    let picture = turret().diagram().unwrap();
    assert!(
        PAGE.replace("\r\n", "\n")
            .contains(&format!("mermaid\n{picture}"))
    );
}
