//! Three machines inside each other, which are entered and left all the time.

use corosensei::Yielder;
use coroutine_core::prelude::*;
use genawaiter::rc::Co;

use super::{machines, mix, rounds, with_corosensei, with_diapause, with_genawaiter, with_ours};
use crate::workload::Workload;

pub fn workload() -> Workload {
    super::workload(
        "nested",
        "10,000, nested three deep",
        [
            |count| machines(count, Outer::Top, Outer::resume),
            |count| with_ours(count, outer),
            |count| with_diapause(count, diapause_outer),
            |count| with_genawaiter(count, genawaiter_outer),
            |count| with_corosensei(count, corosensei_outer),
        ],
    )
}

#[co::generator(yields = u32)]
fn outer(mut x: u32) {
    loop {
        x = yield_from!(middle(x));
        x = x.rotate_left(5);
        yield_!(x);
    }
}

#[co::generator(yields = u32)]
fn middle(mut x: u32) -> u32 {
    x = mix(x);
    yield_!(x);
    yield_from!(inner(x))
}

#[co::generator(yields = u32)]
fn inner(mut x: u32) -> u32 {
    for i in 0..rounds(x) {
        x = x.wrapping_add(i);
        yield_!(x);
    }
    x
}

enum Outer {
    Top(u32),
    Inside(Middle),
}

enum Middle {
    Start(u32),
    Inside(Inner),
}

struct Inner {
    x: u32,
    i: u32,
    end: u32,
}

impl Outer {
    #[inline]
    fn resume(&mut self) -> u32 {
        loop {
            match self {
                Self::Top(x) => *self = Self::Inside(Middle::Start(*x)),
                Self::Inside(middle) => match middle.resume() {
                    Step::Yielded(x) => return x,
                    Step::Complete(x) => {
                        let x = x.rotate_left(5);
                        *self = Self::Top(x);
                        return x;
                    }
                },
            }
        }
    }
}

impl Middle {
    #[inline]
    fn resume(&mut self) -> Step<u32, u32> {
        match self {
            Self::Start(x) => {
                let x = mix(*x);
                let (i, end) = (0, rounds(x));
                *self = Self::Inside(Inner { x, i, end });
                Step::Yielded(x)
            }
            Self::Inside(inner) => inner.resume(),
        }
    }
}

impl Inner {
    #[inline]
    fn resume(&mut self) -> Step<u32, u32> {
        if self.i == self.end {
            return Step::Complete(self.x);
        }
        self.x = self.x.wrapping_add(self.i);
        self.i += 1;
        Step::Yielded(self.x)
    }
}

#[diapause::coroutine(yield = u32)]
fn diapause_outer(seed: u32) {
    let mut x: u32 = seed;
    loop {
        let last: u32 = yield_all!(diapause_middle(x));
        x = last.rotate_left(5);
        yield_!(x);
    }
}

#[diapause::coroutine(yield = u32)]
fn diapause_middle(seed: u32) -> u32 {
    let x: u32 = mix(seed);
    yield_!(x);
    yield_all!(diapause_inner(x))
}

#[diapause::coroutine(yield = u32)]
fn diapause_inner(seed: u32) -> u32 {
    let mut x: u32 = seed;
    let end: u32 = rounds(x);
    for i in 0u32..end {
        x = x.wrapping_add(i);
        yield_!(x);
    }
    x
}

async fn genawaiter_outer(co: Co<u32>, mut x: u32) {
    loop {
        x = genawaiter_middle(&co, x).await.rotate_left(5);
        co.yield_(x).await;
    }
}

async fn genawaiter_middle(co: &Co<u32>, mut x: u32) -> u32 {
    x = mix(x);
    co.yield_(x).await;
    genawaiter_inner(co, x).await
}

async fn genawaiter_inner(co: &Co<u32>, mut x: u32) -> u32 {
    for i in 0..rounds(x) {
        x = x.wrapping_add(i);
        co.yield_(x).await;
    }
    x
}

fn corosensei_outer(yielder: &Yielder<(), u32>, mut x: u32) {
    loop {
        x = corosensei_middle(yielder, x).rotate_left(5);
        yielder.suspend(x);
    }
}

fn corosensei_middle(yielder: &Yielder<(), u32>, mut x: u32) -> u32 {
    x = mix(x);
    yielder.suspend(x);
    corosensei_inner(yielder, x)
}

fn corosensei_inner(yielder: &Yielder<(), u32>, mut x: u32) -> u32 {
    for i in 0..rounds(x) {
        x = x.wrapping_add(i);
        yielder.suspend(x);
    }
    x
}
