//! The cost of the generated code alone: a `Vec` of machines, each resumed once a frame.
//!
//! These are generators, which every peer can express. Coroutines come from the same compiler.

mod large;
mod nested;
mod small;

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};
use coroutine_core::prelude::*;
use diapause::CoroutineState;
use genawaiter::GeneratorState;
use genawaiter::rc::{Co, Gen};

use crate::workload::{Build, Subject, Workload};

pub fn workloads() -> [Workload; 3] {
    [small::workload(), large::workload(), nested::workload()]
}

fn workload(
    name: &'static str,
    description: &'static str,
    [by_hand, ours, diapause, genawaiter, corosensei]: [Build; 5],
) -> Workload {
    Workload {
        name,
        description,
        count: 10_000,
        warm_up: 20,
        sample: 10,
        baseline: ("an enum", by_hand),
        ours,
        peers: vec![
            ("diapause", diapause),
            ("genawaiter", genawaiter),
            ("corosensei", corosensei),
        ],
    }
}

/// The work between two yields: little, so that the cost of resuming shows.
#[inline(always)]
fn mix(x: u32) -> u32 {
    x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)
}

/// How often a loop goes round: 0 to 3 times, in no pattern that a processor can learn.
#[inline(always)]
fn rounds(x: u32) -> u32 {
    x >> 30
}

/// As hard to predict.
#[inline(always)]
fn heads(x: u32) -> bool {
    x & (1 << 20) != 0
}

struct Machines<M, F> {
    machines: Vec<M>,
    resume: F,
    sum: u64,
}

impl<M, F: Fn(&mut M) -> u32> Subject for Machines<M, F> {
    fn frame(&mut self) {
        let mut sum = self.sum;
        for machine in &mut self.machines {
            sum = sum.wrapping_add((self.resume)(machine).into());
        }
        self.sum = sum;
    }

    fn result(&mut self) -> u64 {
        self.sum
    }
}

/// Each is resumed once here, since diapause starts a machine by a call of its own.
fn machines<M: 'static>(
    count: u32,
    new: impl Fn(u32) -> M,
    resume: impl Fn(&mut M) -> u32 + 'static,
) -> Box<dyn Subject> {
    let mut subject = started((0..count).map(new).collect(), resume);
    subject.frame();
    subject.sum = 0;
    subject
}

fn started<M, F>(machines: Vec<M>, resume: F) -> Box<Machines<M, F>> {
    Box::new(Machines {
        machines,
        resume,
        sum: 0,
    })
}

fn with_ours<G>(count: u32, new: impl Fn(u32) -> G) -> Box<dyn Subject>
where
    G: Generator<Yield = u32> + 'static,
{
    machines(count, new, |machine| match machine.resume(()) {
        Step::Yielded(value) => value,
        Step::Complete(_) => 0,
    })
}

fn with_diapause<G>(count: u32, new: impl Fn(u32) -> G) -> Box<dyn Subject>
where
    G: diapause::Coroutine<Yield = u32> + 'static,
{
    let mut machines: Vec<_> = (0..count).map(new).collect();
    for machine in &mut machines {
        _ = machine.start();
    }
    started(machines, |machine: &mut G| match machine.resume(()) {
        CoroutineState::Yielded(value) => value,
        CoroutineState::Complete(_) => 0,
    })
}

fn with_genawaiter<F>(count: u32, body: fn(Co<u32>, u32) -> F) -> Box<dyn Subject>
where
    F: Future + 'static,
{
    let new = |seed| Gen::new(|co| body(co, seed));
    machines(count, new, |machine| match machine.resume() {
        GeneratorState::Yielded(value) => value,
        GeneratorState::Complete(_) => 0,
    })
}

fn with_corosensei(count: u32, body: fn(&Yielder<(), u32>, u32)) -> Box<dyn Subject> {
    let new = |seed| {
        let stack = DefaultStack::new(64 << 10).expect("no memory for a stack");
        corosensei::Coroutine::with_stack(stack, move |yielder, ()| body(yielder, seed))
    };
    machines(count, new, |machine| match machine.resume(()) {
        CoroutineResult::Yield(value) => value,
        CoroutineResult::Return(()) => 0,
    })
}
