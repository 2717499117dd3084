//! A few bytes of state, and three yields: one in a counted loop, and one in a branch.

use corosensei::Yielder;
use coroutine_core::prelude::*;
use genawaiter::rc::Co;

use super::{
    heads, machines, mix, rounds, with_corosensei, with_diapause, with_genawaiter, with_ours,
};
use crate::workload::Workload;

pub fn workload() -> Workload {
    super::workload(
        "resume",
        "10,000 with unpredictable branches",
        [
            |count| machines(count, |x| ByHand::Top { x }, ByHand::resume),
            |count| with_ours(count, ours),
            |count| with_diapause(count, in_diapause),
            |count| with_genawaiter(count, in_genawaiter),
            |count| with_corosensei(count, in_corosensei),
        ],
    )
}

#[co::generator(yields = u32)]
fn ours(mut x: u32) {
    loop {
        x = mix(x);
        yield_!(x);
        for i in 0..rounds(x) {
            x = x.wrapping_add(i);
            yield_!(x);
        }
        if heads(x) {
            x = x.rotate_left(5);
            yield_!(x);
        }
    }
}

/// A person sees that states with the same future can be one.
enum ByHand {
    Top { x: u32 },
    Counting { x: u32, i: u32, end: u32 },
}

impl ByHand {
    #[inline]
    fn resume(&mut self) -> u32 {
        match self {
            Self::Counting { x, i, end } if *i < *end => {
                *x = x.wrapping_add(*i);
                *i += 1;
                *x
            }
            Self::Counting { x, .. } if heads(*x) => {
                let x = x.rotate_left(5);
                *self = Self::Top { x };
                x
            }
            Self::Top { x } | Self::Counting { x, .. } => {
                let x = mix(*x);
                let (i, end) = (0, rounds(x));
                *self = Self::Counting { x, i, end };
                x
            }
        }
    }
}

#[diapause::coroutine(yield = u32)]
fn in_diapause(seed: u32) {
    let mut x: u32 = seed;
    loop {
        x = mix(x);
        yield_!(x);
        let end: u32 = rounds(x);
        for i in 0u32..end {
            x = x.wrapping_add(i);
            yield_!(x);
        }
        if heads(x) {
            x = x.rotate_left(5);
            yield_!(x);
        }
    }
}

async fn in_genawaiter(co: Co<u32>, mut x: u32) {
    loop {
        x = mix(x);
        co.yield_(x).await;
        for i in 0..rounds(x) {
            x = x.wrapping_add(i);
            co.yield_(x).await;
        }
        if heads(x) {
            x = x.rotate_left(5);
            co.yield_(x).await;
        }
    }
}

fn in_corosensei(yielder: &Yielder<(), u32>, mut x: u32) {
    loop {
        x = mix(x);
        yielder.suspend(x);
        for i in 0..rounds(x) {
            x = x.wrapping_add(i);
            yielder.suspend(x);
        }
        if heads(x) {
            x = x.rotate_left(5);
            yielder.suspend(x);
        }
    }
}
