//! A few bytes of state, and three yields of which one is in a counted loop.

use corosensei::Yielder;
use coroutine_core::prelude::*;
use genawaiter::rc::Co;

use super::{machines, mix, with_corosensei, with_diapause, with_genawaiter, with_ours};
use crate::workload::Workload;

pub fn workload() -> Workload {
    let mut workload = super::workload(
        "resume",
        "10,000 small machines with three yields",
        1.2,
        [
            |count| machines(count, |x| ByHand::Top { x }, ByHand::resume),
            |count| with_ours(count, ours),
            |count| with_diapause(count, in_diapause),
            |count| with_genawaiter(count, in_genawaiter),
            |count| with_corosensei(count, in_corosensei),
        ],
    );
    workload.peers.push(("variant per yield", |count| {
        machines(count, PerYield::Start, PerYield::resume)
    }));
    workload
}

#[co::generator(yields = u32)]
fn ours(mut x: u32) {
    loop {
        x = mix(x);
        yield_!(x);
        for i in 0..3 {
            x = x.wrapping_add(i);
            yield_!(x);
        }
        x = x.rotate_left(5);
        yield_!(x);
    }
}

/// A person sees that states with the same future can be one.
enum ByHand {
    Top { x: u32 },
    Counting { x: u32, i: u32 },
}

impl ByHand {
    #[inline]
    fn resume(&mut self) -> u32 {
        match self {
            Self::Top { x } => {
                let x = mix(*x);
                *self = Self::Counting { x, i: 0 };
                x
            }
            Self::Counting { x, i } if *i < 3 => {
                *x = x.wrapping_add(*i);
                *i += 1;
                *x
            }
            Self::Counting { x, .. } => {
                let x = x.rotate_left(5);
                *self = Self::Top { x };
                x
            }
        }
    }
}

/// Also by hand, but with the states that a compiler would make.
enum PerYield {
    Start(u32),
    Mixed(u32),
    Counting(u32, u32),
    Rotated(u32),
}

impl PerYield {
    #[inline]
    fn resume(&mut self) -> u32 {
        let (next, x) = match *self {
            Self::Start(x) | Self::Rotated(x) => (Self::Mixed(mix(x)), mix(x)),
            Self::Mixed(x) => (Self::Counting(x, 1), x),
            Self::Counting(x, i @ ..3) => {
                let x = x.wrapping_add(i);
                (Self::Counting(x, i + 1), x)
            }
            Self::Counting(x, _) => (Self::Rotated(x.rotate_left(5)), x.rotate_left(5)),
        };
        *self = next;
        x
    }
}

#[diapause::coroutine(yield = u32)]
fn in_diapause(seed: u32) {
    let mut x: u32 = seed;
    loop {
        x = mix(x);
        yield_!(x);
        for i in 0u32..3u32 {
            x = x.wrapping_add(i);
            yield_!(x);
        }
        x = x.rotate_left(5);
        yield_!(x);
    }
}

async fn in_genawaiter(co: Co<u32>, mut x: u32) {
    loop {
        x = mix(x);
        co.yield_(x).await;
        for i in 0..3 {
            x = x.wrapping_add(i);
            co.yield_(x).await;
        }
        x = x.rotate_left(5);
        co.yield_(x).await;
    }
}

fn in_corosensei(yielder: &Yielder<(), u32>, mut x: u32) {
    loop {
        x = mix(x);
        yielder.suspend(x);
        for i in 0..3 {
            x = x.wrapping_add(i);
            yielder.suspend(x);
        }
        x = x.rotate_left(5);
        yielder.suspend(x);
    }
}
