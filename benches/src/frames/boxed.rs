//! The usual home-made scheduler: a list of boxed closures, each with a deadline.

use super::{LIFE, Runner, work};
use crate::workload::Subject;

/// Returns how many frames to wait, or `None` at its end.
type Script = Box<dyn FnMut(&mut u64) -> Option<u32>>;

#[derive(Default)]
pub struct Boxed {
    now: u64,
    sum: u64,
    scripts: Vec<(u64, Script)>,
}

impl Boxed {
    fn spawn(&mut self, script: impl FnMut(&mut u64) -> Option<u32> + 'static) {
        self.scripts.push((0, Box::new(script)));
    }
}

impl Runner for Boxed {
    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let mut count = 0;
        self.spawn(move |sum| {
            *sum += work::<KIND>(id, &mut count);
            Some(1)
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let mut count = 0;
        self.spawn(move |sum| {
            *sum += work::<0>(id, &mut count);
            Some(period)
        });
    }

    fn brief(&mut self, id: u32) {
        let mut count = 0;
        self.spawn(move |sum| {
            (count < LIFE).then(|| {
                *sum += work::<0>(id, &mut count);
                1
            })
        });
    }
}

impl Subject for Boxed {
    fn frame(&mut self) {
        self.now += 1;
        let now = self.now;
        self.scripts.retain_mut(|(deadline, script)| {
            if *deadline <= now {
                let Some(frames) = script(&mut self.sum) else {
                    return false;
                };
                *deadline = now + u64::from(frames);
            }
            true
        });
    }

    fn result(&mut self) -> u64 {
        self.sum
    }
}
