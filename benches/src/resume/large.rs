//! The small machine, with an array that it holds over every yield.

use corosensei::Yielder;
use coroutine_core::prelude::*;
use genawaiter::rc::Co;

use super::{
    heads, machines, mix, rounds, with_corosensei, with_diapause, with_genawaiter, with_ours,
};
use crate::workload::Workload;

pub fn workload() -> Workload {
    super::workload(
        "large",
        "the same, holding 1 KiB",
        [
            |count| machines(count, ByHand::new, ByHand::resume),
            |count| with_ours(count, ours),
            |count| with_diapause(count, in_diapause),
            |count| with_genawaiter(count, in_genawaiter),
            |count| with_corosensei(count, in_corosensei),
        ],
    )
}

/// Exchanges `x` with an element that depends on it.
#[inline(always)]
fn trade(table: &mut [u32; 256], x: u32) -> u32 {
    x ^ std::mem::replace(&mut table[(x >> 24) as usize], x) >> 1
}

#[co::generator(yields = u32)]
fn ours(mut x: u32) {
    let mut table = [0u32; 256];
    loop {
        x = trade(&mut table, mix(x));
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

struct ByHand {
    phase: Phase,
    x: u32,
    table: [u32; 256],
}

enum Phase {
    Top,
    Counting { i: u32, end: u32 },
}

impl ByHand {
    fn new(x: u32) -> Self {
        let (phase, table) = (Phase::Top, [0; 256]);
        Self { phase, x, table }
    }

    #[inline]
    fn resume(&mut self) -> u32 {
        match &mut self.phase {
            Phase::Counting { i, end } if *i < *end => {
                self.x = self.x.wrapping_add(*i);
                *i += 1;
            }
            Phase::Counting { .. } if heads(self.x) => {
                self.x = self.x.rotate_left(5);
                self.phase = Phase::Top;
            }
            _ => {
                self.x = trade(&mut self.table, mix(self.x));
                let (i, end) = (0, rounds(self.x));
                self.phase = Phase::Counting { i, end };
            }
        }
        self.x
    }
}

#[diapause::coroutine(yield = u32)]
fn in_diapause(seed: u32) {
    let mut x: u32 = seed;
    let mut table: [u32; 256] = [0; 256];
    loop {
        x = trade(&mut table, mix(x));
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
    let mut table = [0; 256];
    loop {
        x = trade(&mut table, mix(x));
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
    let mut table = [0; 256];
    loop {
        x = trade(&mut table, mix(x));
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
