//! The channels that a scene's futures read.

use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};
use std::{future, mem};

use crate::scene::{CHANNELS, Promise};

/// A clone has channels of its own, as a rollback needs.
#[derive(Default)]
pub struct Post(Arc<Mutex<State>>);

#[derive(Clone, Default)]
struct State {
    channels: [Channel; CHANNELS],
    polls: u32,
}

#[derive(Clone, Default)]
struct Channel {
    sent: u32,
    taken: u32,
    receivers: Vec<Waker>,
}

impl Clone for Post {
    fn clone(&self) -> Self {
        Self(Arc::new(Mutex::new(self.state().clone())))
    }
}

impl Post {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics under this lock")
    }

    pub fn polls(&self) -> u32 {
        self.state().polls
    }

    pub fn send(&self, channel: usize, count: u32) {
        let channel = &mut self.state().channels[channel];
        channel.sent += count;
        for waker in mem::take(&mut channel.receivers) {
            waker.wake();
        }
    }

    /// One poll, less the waking, which the model does for itself.
    pub fn poll(&self, promise: &mut Promise) -> Option<u32> {
        let mut state = self.state();
        state.polls += 1;
        match promise {
            Promise::ReadyAfter(0) => Some(0),
            Promise::ReadyAfter(left) => {
                *left -= 1;
                None
            }
            Promise::Receive(channel) => {
                let channel = &mut state.channels[*channel];
                (channel.taken < channel.sent).then(|| {
                    channel.taken += 1;
                    channel.taken
                })
            }
        }
    }

    pub fn future(&self, mut promise: Promise) -> impl Future<Output = u32> + use<> {
        let post = Self(Arc::clone(&self.0));
        future::poll_fn(move |context| {
            if let Some(output) = post.poll(&mut promise) {
                return Poll::Ready(output);
            }
            let waker = context.waker().clone();
            match promise {
                Promise::ReadyAfter(_) => waker.wake(),
                Promise::Receive(channel) => post.state().channels[channel].receivers.push(waker),
            }
            Poll::Pending
        })
    }
}
