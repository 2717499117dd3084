//! Waiting on futures, against polling each one when its waker has been called.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use coroutine_core::prelude::*;

use super::{World, by_hand, scheduled};
use crate::workload::{Subject, Workload};

pub fn workload() -> Workload {
    super::workload(
        ("futures", "1,000 wait on futures, 10% wake"),
        1000,
        ("bare wakers", readers_by_hand),
        readers,
    )
}

/// A letter, and who waits for it.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<(Option<u32>, Option<Waker>)>>);

impl Mailbox {
    fn poll(&self, context: &Context<'_>) -> Poll<u32> {
        let (letter, reader) = &mut *self.0.lock().unwrap();
        if letter.is_none() {
            *reader = Some(context.waker().clone());
        }
        letter.take().map_or(Poll::Pending, Poll::Ready)
    }

    fn next(&self) -> impl Future<Output = u32> + use<> {
        let mailbox = self.clone();
        std::future::poll_fn(move |context| mailbox.poll(context))
    }
}

fn mailboxes(count: u32) -> Vec<Mailbox> {
    (0..count).map(|_| Mailbox::default()).collect()
}

fn deliver(mailboxes: &[Mailbox], frame: u32) {
    for mailbox in mailboxes.iter().skip(frame as usize % 10).step_by(10) {
        let (letter, reader) = &mut *mailbox.0.lock().unwrap();
        *letter = Some(frame);
        reader.take().expect("it was polled since").wake();
    }
}

#[co::coroutine]
fn read(#[world] world: &mut World, id: u32, mailbox: Mailbox) {
    loop {
        let letter = yield_!(future(mailbox.next()));
        world.note(id, letter);
    }
}

fn readers(count: u32) -> Box<dyn Subject> {
    let ours = mailboxes(count);
    let theirs = ours.clone();
    scheduled(
        count,
        |scheduler, world, id| _ = scheduler.start(read(id, theirs[id as usize].clone()), world),
        move |_, world| deliver(&ours, world.frame),
    )
}

struct Reader {
    id: u32,
    woken: Arc<Mutex<Vec<u32>>>,
}

impl Wake for Reader {
    fn wake(self: Arc<Self>) {
        self.woken.lock().unwrap().push(self.id);
    }
}

fn readers_by_hand(count: u32) -> Box<dyn Subject> {
    let (mailboxes, woken, mut due) = (mailboxes(count), Arc::default(), Vec::new());
    let mut wakers = Vec::new();
    for (id, mailbox) in (0..).zip(&mailboxes) {
        let woken = Arc::clone(&woken);
        let waker = Waker::from(Arc::new(Reader { id, woken }));
        _ = mailbox.poll(&Context::from_waker(&waker));
        wakers.push(waker);
    }
    by_hand(count, move |world| {
        deliver(&mailboxes, world.frame);
        std::mem::swap(&mut due, &mut woken.lock().unwrap());
        for id in due.drain(..) {
            let context = Context::from_waker(&wakers[id as usize]);
            while let Poll::Ready(letter) = mailboxes[id as usize].poll(&context) {
                world.note(id, letter);
            }
        }
    })
}
