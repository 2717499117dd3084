//! Futures and remote calls.

use std::future::{poll_fn, ready};
use std::sync::mpsc::{self, Sender};
use std::task::{Poll, Waker};
use std::thread;

use ResumePoint::{EndOfFrame, LateUpdate, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

/// Waits for a future that sends its waker at each poll, and is done at the third.
#[co::coroutine]
fn download(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, wakers: Sender<Waker>) {
    let mut polls = 0;
    let third_time = poll_fn(move |context| {
        polls += 1;
        wakers.send(context.waker().clone()).unwrap();
        if polls == 3 {
            Poll::Ready("done")
        } else {
            Poll::Pending
        }
    });
    let output = yield_!(future(third_time));
    log.note(cx, output);
}

#[test]
fn a_future_is_polled_once_however_often_it_is_woken_and_keeps_its_place() {
    let (sender, wakers) = mpsc::channel();
    let mut scene = Scene::new();
    scene.start(download(sender));
    scene.start(after(ticks(4), "timer"));
    let waker = wakers.try_recv().unwrap();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| waker.wake_by_ref());
        }
    });
    assert_eq!(scene.run(3), "");
    assert_eq!(wakers.try_iter().count(), 1);
    waker.wake_by_ref();
    assert_eq!(scene.run(1), "done@4 timer@4");
}

#[test]
fn a_late_wake_does_not_reach_the_next_tenant() {
    let (sender, wakers) = mpsc::channel();
    let mut scene = Scene::new();
    let first = scene.start(download(sender.clone()));
    let late = wakers.try_recv().unwrap();
    scene.scheduler.cancel(first);
    scene.start(download(sender));
    late.wake();
    scene.run(2);
    assert_eq!(wakers.try_iter().count(), 1);
}

#[test]
fn a_ready_future_costs_a_drain_but_no_tick() {
    #[co::coroutine]
    fn eager(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let first = yield_!(future(ready("first")).at(LateUpdate));
        log.note(cx, first);
        let second = yield_!(timeout(0.0, future(ready("second"))));
        log.note(cx, second.unwrap());
    }
    let mut scene = Scene::new();
    scene.start(eager());
    assert_eq!(scene.drain(Update), "");
    assert_eq!(scene.drain(LateUpdate), "first@0");
    assert_eq!(scene.drain(LateUpdate), "second@0");
}

#[test]
fn remote_calls_take_effect_in_order_in_the_drain_that_takes_them() {
    let mut scene = Scene::new();
    scene.start(after(bell(), "bell"));
    scene.start_with(OWNED, guarded(next_tick(), "old"));
    let remote = scene.scheduler.remote();
    let worker = thread::spawn(move || {
        remote.cancel_owner(HERO);
        remote.spawn_with(OWNED, after(next_tick(), "new"));
        remote.notify(BELL);
    });
    worker.join().unwrap();
    assert_eq!(scene.scheduler.running_count(), 2);
    scene.scheduler.begin_frame(FRAME);
    assert_eq!(scene.drain(Update), "~old@1 bell@1");
    assert_eq!(scene.run(1), "new@2");
}

#[test]
fn a_remote_spawn_uses_the_home_point_whichever_drain_takes_it() {
    let mut scene = Scene::new();
    scene.scheduler.remote().spawn(ticker("t"));
    scene.drain(EndOfFrame);
    assert_eq!(scene.scheduler.waiting_count(Update), 1);
}

#[test]
fn the_types_cross_threads_whatever_the_world_is() {
    fn sent<T: Send>(_: &T) {}
    fn shared<T: Clone + Send + Sync>(_: &T) {}
    let scheduler = Scheduler::<[std::rc::Rc<()>]>::new();
    sent(&scheduler);
    shared(&scheduler.remote());
    shared(&scheduler.snapshot().unwrap());
}

#[test]
fn a_future_that_was_begun_by_hand_wakes_the_scheduler_that_takes_it_over() {
    let (sender, wakers) = mpsc::channel();
    let mut machine = download(sender);
    let _ = machine.resume(&mut Log::default(), &mut Cx::detached());
    let mut scene = Scene::new();
    scene.start(machine);
    wakers.try_iter().last().unwrap().wake();
    assert_eq!(scene.run(1), "done@1");
}
