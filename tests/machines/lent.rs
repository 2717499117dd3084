//! A world that borrows.

use std::task::Poll;
use std::time::Duration;

use coroutine_core::prelude::*;
use coroutine_core::{Lend, Lent};

const FRAME: Duration = Duration::from_millis(100);

#[derive(Lend)]
struct Frame<'a> {
    number: u32,
    log: &'a mut Vec<String>,
}

type World = Lent<Frame<'static>>;

impl Frame<'_> {
    fn say(&mut self, what: &str) {
        self.log.push(format!("{what} {}", self.number));
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn beep(#[world(lent)] &mut self) -> u32 {
        defer! { self.say("quiet"); }
        yield_!(10.0);
        self.number
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Even;

impl Instruction<World> for Even {
    type Output = u32;

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<u32> {
        match world.with_ref(|frame| frame.number) {
            number if number % 2 == 0 => Poll::Ready(number),
            _ => Poll::Pending,
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn scene(
    #[world(lent)] frame: &mut Frame<'_>,
    #[cx] cx: &mut Cx<Frame<'_>>,
    limit: u32,
) -> Option<()> {
    defer! { frame.say("end"); }
    let even = yield_!(Even);
    frame.say(&format!("even {even}"));
    yield_!(race((Frame::beep(), until!(frame.number > limit))));
    yield_!(tween!(0.2, |t| frame.say(&format!("{t}"))));
    let log = &mut frame.log;
    wait_until!(cx.frame() > 7);
    log.last_mut()?.push('!');
    Some(())
}

fn play(between_frames: impl Fn(&mut Scheduler<World>)) -> Vec<String> {
    let (mut scheduler, mut log) = (Scheduler::new(), Vec::new());
    scheduler.spawn(scene(3));
    for number in 1..10 {
        scheduler.run_frame(
            FRAME,
            Frame {
                number,
                log: &mut log,
            }
            .lend(),
        );
        between_frames(&mut scheduler);
    }
    log
}

#[test]
fn each_resume_sees_the_present_frame() {
    assert_eq!(
        play(|_| {}),
        ["even 2 2", "quiet 4", "0.5 5", "1 6!", "end 8"]
    );
}

#[test]
fn it_is_rolled_back_and_saved() {
    let again = play(|scheduler| {
        let (snapshot, registry) = (scheduler.snapshot().unwrap(), Registry::new().with(scene));
        scheduler.restore(&snapshot);
        let save = scheduler.save(&registry).unwrap();
        scheduler.load(&registry, &save).unwrap();
    });
    assert_eq!(again, play(|_| {}));
}

#[derive(Lend)]
struct Slice<'a, T>(&'a mut [T]);

#[co::coroutine(name = Fill)]
fn fill<T: Copy + 'static>(#[world(lent)] slice: &mut Slice<'_, T>, value: T) {
    yield_!();
    slice.0.fill(value);
}

#[test]
fn it_may_be_generic_and_serve_a_named_machine() {
    let (mut machine, mut cx, mut items): (Fill<u8>, _, _) = (fill(7), Cx::detached(), [0; 2]);
    while machine
        .resume(Slice(&mut items).lend(), &mut cx)
        .complete()
        .is_none()
    {}
    assert_eq!(items, [7, 7]);
}
