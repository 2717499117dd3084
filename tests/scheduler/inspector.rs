use coroutine_core::WaitingFor;
use coroutine_core::prelude::*;

use crate::scene::*;

const PATROL_LINE: u32 = line!() + 5;

#[co::coroutine]
#[derive(Debug)]
fn patrol(#[world] _: &mut Log, laps: u32) {
    yield_!('walking: join((after(ticks(5), "left"), after(seconds(2.0), "right"), BELL)));
    assert!(laps > 0);
}

#[test]
fn it_shows_the_stack_the_locals_and_what_is_left() {
    let mut scene = Scene::new();
    let handle = scene.start_with(OWNED, patrol(3));
    scene.run(2);
    scene.scheduler.pause(handle);
    scene.run(5);
    let [task] = scene
        .scheduler
        .tasks()
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert_eq!(
        (task.name, task.handle, task.owner, task.paused),
        ("patrol", handle, Some(HERO), true)
    );
    let stack: Vec<_> = task
        .stack
        .iter()
        .map(|frame| (frame.name, frame.depth))
        .collect();
    assert_eq!(stack, [("patrol", 0), ("after", 1), ("after", 1)]);
    let top = &task.stack[0];
    assert!(top.state.unwrap().eq_ignore_ascii_case("walking"));
    assert_eq!((top.file, top.line), (Some(file!()), Some(PATROL_LINE)));
    assert!(top.locals.contains(&("laps", "3".to_string())));
    assert_eq!(task.waits[2].until, WaitingFor::Signal(BELL));
    let line = task.to_string();
    let start = "#1 patrol of owner 1 (paused) waits for 3 ticks, 1.80 s, a signal in `yield_!(";
    assert_eq!(line.matches(" at Update").count(), 1, "{line}");
    assert!(line.starts_with(start) && !line.contains('\n'), "{line}");
}

#[test]
fn it_lists_the_live_ones_in_spawn_order() {
    #[co::coroutine]
    fn waiter() {
        wait_until!(false);
    }
    let mut scene = Scene::new();
    let gone = scene.start(ticker("gone"));
    let endless = scene.start(after(seconds(f32::INFINITY), ""));
    scene.scheduler.cancel(gone);
    scene.start(watch(endless));
    scene.start(waiter());
    scene.start(ticker(""));
    scene.scheduler.spawn(ticker(""));
    let waits: Vec<_> = scene
        .scheduler
        .tasks()
        .map(|task| task.waits[0].until)
        .collect();
    assert_eq!(
        waits,
        [
            WaitingFor::Forever,
            WaitingFor::Task(endless),
            WaitingFor::Poll,
            WaitingFor::Ticks(1),
            WaitingFor::Drain
        ]
    );
}

#[test]
fn held_waits_are_shown_as_they_were_written() {
    let late = ResumePoint::LateUpdate;
    let handle = Scene::new().start(ticker(""));
    let shown = [
        format!("{:?}", (next_tick(), ticks(3), Signal::new(7).at(late))),
        format!("{:?}", (seconds(0.5), unscaled_seconds(f32::INFINITY))),
        format!("{:?}", (every(0.25), every(2.0).at(late), handle)),
    ];
    let written = [
        "(next_tick(), ticks(3), Signal(7).at(LateUpdate))",
        "(seconds(0.5), unscaled_seconds(inf))",
        "(every(0.25), every(2.0).at(LateUpdate), TaskHandle(#1))",
    ];
    assert_eq!(shown, written);
}
