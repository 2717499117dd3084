use std::thread;

use async_channel::{Receiver, unbounded};
use coroutine_core::prelude::*;

use crate::scene::*;

async fn receive(channel: Receiver<u32>) -> u32 {
    channel.recv().await.expect("the sender outlives the test")
}

#[co::coroutine]
fn listen(#[world] heard: &mut Vec<u32>, chat: Receiver<u32>, input: Receiver<u32>) {
    loop {
        let (chat, input) = (receive(chat.clone()), receive(input.clone()));
        let (Either::First(message) | Either::Second(message)) =
            yield_!(race((future(chat), future(input))));
        heard.push(message);
    }
}

#[test]
fn a_race_of_two_receivers_loses_no_message() {
    // All at once; faster than they are taken; and slowly, so that both receivers are asleep.
    for frames_between in [0, 1, 5] {
        let ((chat, chat_end), (input, input_end)) = (unbounded(), unbounded());
        let (mut scheduler, mut heard) = (Scheduler::new(), Vec::new());
        scheduler.spawn(listen(chat_end, input_end));
        for nth in 0..100 {
            thread::scope(|scope| {
                scope.spawn(|| chat.send_blocking(nth).unwrap());
                input.send_blocking(100 + nth).unwrap();
            });
            (0..frames_between).for_each(|_| scheduler.run_frame(FRAME, &mut heard));
        }
        (0..=200).for_each(|_| scheduler.run_frame(FRAME, &mut heard));
        // The sort is stable, so each channel's order is checked too.
        heard.sort_by_key(|&message| message >= 100);
        assert_eq!(heard, Vec::from_iter(0..200));
    }
}

#[test]
fn a_timeout_that_expires_leaves_the_message_in_its_channel() {
    #[co::coroutine]
    fn ask(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, channel: Receiver<u32>) {
        let late = future(receive(channel)).at(ResumePoint::LateUpdate);
        let answer = yield_!(timeout(ticks(1), late));
        log.note(cx, format_args!("{answer:?}"));
    }
    let (mut scene, (sender, receiver)) = (Scene::new(), unbounded());
    sender.send_blocking(7).unwrap();
    scene.start(ask(receiver.clone()));
    assert_eq!(scene.run(1), "None@1");
    assert_eq!(receiver.try_recv(), Ok(7));
}

#[test]
fn only_outside_a_race_is_a_future_polled_when_it_is_yielded() {
    #[co::coroutine]
    fn take(channel: Receiver<u32>) {
        yield_!(join((future(receive(channel)), ticks(1))));
    }
    #[co::coroutine]
    fn take_in_time(channel: Receiver<u32>) {
        yield_!(timeout(5.0, take(channel)));
    }
    let (mut scene, (sender, receiver)) = (Scene::new(), unbounded());
    (0..2).for_each(|message| sender.send_blocking(message).unwrap());
    scene.start(take(receiver.clone()));
    assert_eq!(receiver.len(), 1);
    scene.start(take_in_time(receiver.clone()));
    assert_eq!(receiver.len(), 1);
    scene.drain(ResumePoint::Update);
    assert_eq!(receiver.len(), 0);
}
