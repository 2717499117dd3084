//! Runs both sides of a case with the same resume values, and prints their traces.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::plain::{CANCELS, Stop};
use crate::{RUN, Run, World, YIELDS_LEFT, answer, code, inner, log};

const MOST_YIELDS: u32 = 40;

type Output = Box<dyn Debug>;

/// A generator or a coroutine, and what happens to it between resumes.
pub trait Machine {
    fn resume(&mut self, world: &mut World, is_first: bool) -> Step<i64, Output>;
    fn cancel(&mut self, _: &mut World) {}
}

pub struct AsGenerator<G>(pub G, pub fn(&mut G));
pub struct AsCoroutine<C>(pub C, pub fn(&mut C));

impl<G: Generator<i64, Yield = i64, Return: Debug + 'static>> Machine for AsGenerator<G> {
    fn resume(&mut self, _: &mut World, is_first: bool) -> Step<i64, Output> {
        self.1(&mut self.0);
        match self.0.resume(if is_first { 0 } else { answer() }) {
            Step::Yielded(value) => Step::Yielded(value),
            Step::Complete(output) => Step::Complete(Box::new(output)),
        }
    }
}

impl<C: Coroutine<World, Output: Debug + 'static>> Machine for AsCoroutine<C> {
    fn resume(&mut self, world: &mut World, _: bool) -> Step<i64, Output> {
        self.1(&mut self.0);
        match self.0.resume(world, &mut Cx::detached()) {
            Step::Yielded(wait) => Step::Yielded(code_of(wait)),
            Step::Complete(output) => Step::Complete(Box::new(output)),
        }
    }

    fn cancel(&mut self, world: &mut World) {
        self.0.cancel(world, &mut Cx::detached());
    }
}

fn code_of(wait: Wait) -> i64 {
    use coroutine_core::__private::{begin_polling, polled};

    let known = [
        (next_tick(), code::NEXT_TICK),
        (ticks(2), code::TICKS + 2),
        (ticks(3), code::TICKS + 3),
        (seconds(0.25), code::SECONDS + 1),
        (seconds(0.5), code::SECONDS + 2),
        (begin_polling(), code::FIRST_POLL),
        (polled(), code::LATER_POLL),
    ];
    let found = known.into_iter().find(|(known, _)| *known == wait);
    found.map_or(code::OTHER, |(_, code)| code)
}

pub fn keep<M>(_: &mut M) {}

/// Silently replaces the machine with what a save of its clone loads as.
pub fn reload<M: Clone + Serialize + DeserializeOwned>(machine: &mut M) {
    mute(true);
    let bytes = postcard::to_allocvec(&machine.clone()).unwrap();
    *machine = postcard::from_bytes(&bytes).unwrap();
    mute(false);
}

fn mute(muted: bool) {
    RUN.with_borrow_mut(|run| run.muted = muted);
}

pub struct Case {
    pub index: usize,
    pub can_cancel: bool,
    /// Whether dropping it runs its `defer!` blocks.
    pub cleans_up: bool,
    pub plain: fn(&mut World, i64) -> Output,
    pub machine: fn(i64) -> Box<dyn Machine>,
}

/// Logs a yield, and says whether to go on after it.
pub(crate) fn yielded(value: i64) -> bool {
    log(format_args!("yield {value}"));
    YIELDS_LEFT.set(YIELDS_LEFT.get() - 1);
    YIELDS_LEFT.get() > 0
}

fn trace(seed: i64, yields: u32, fuse: Option<u32>, body: &dyn Fn(&mut World)) -> String {
    RUN.set(Run {
        answers: seed as u64 * 2 + 1,
        fuse,
        ..Run::default()
    });
    YIELDS_LEFT.set(yields);
    let mut world = World {
        n: seed,
        inner: inner(3),
    };
    if catch_unwind(AssertUnwindSafe(|| body(&mut world))).is_err_and(|why| !why.is::<Stop>()) {
        log(format_args!("panic"));
    }
    log(format_args!("{world:?}"));
    RUN.take().trace
}

/// How a run ends, if it does not get to the end of the body.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Dropped,
    Cancelled,
    /// In this call of `say`, and is then cancelled.
    Panics(u32),
}

/// Prints one line, and returns how often the plain function yielded and called `say`.
fn run(case: &Case, seed: i64, yields: u32, end: End) -> (u32, u32) {
    let cancels = end != End::Dropped;
    let fuse = if let End::Panics(call) = end { Some(call) } else { None };
    CANCELS.set(cancels || case.cleans_up);
    let plain = trace(seed, yields, fuse, &|world| {
        let output = (case.plain)(world, seed);
        log(format_args!("return {output:?}"));
    });
    let taken = yields - YIELDS_LEFT.get();
    let machine = trace(seed, yields, fuse, &|world| {
        let mut machine = (case.machine)(seed);
        let mut is_first = true;
        loop {
            let resume = || machine.resume(world, std::mem::take(&mut is_first));
            let step = catch_unwind(AssertUnwindSafe(resume)).unwrap_or_else(|why| {
                machine.cancel(world);
                std::panic::resume_unwind(why)
            });
            match step {
                Step::Yielded(value) if yielded(value) => {}
                Step::Yielded(_) if cancels => return machine.cancel(world),
                Step::Yielded(_) => return,
                Step::Complete(output) => return log(format_args!("return {output:?}")),
            }
        }
    });
    let end = match end {
        End::Dropped => format!("dropped if it gets to yield {yields}"),
        End::Cancelled => format!("cancelled if it gets to yield {yields}"),
        End::Panics(call) => format!("`say` panics in call {call}"),
    };
    println!("{}\tn = {seed}, {end}\t{plain}\t{machine}", case.index);
    (taken, plain.matches("say ").count() as u32)
}

pub fn main(cases: &[Case]) {
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(120));
        eprintln!("the case after the last one printed never ends");
        std::process::exit(1);
    });
    for case in cases {
        for seed in 0..4 {
            let (yields, calls) = run(case, seed, MOST_YIELDS, End::Dropped);
            for stop in (1..=yields).step_by(1 + yields as usize / 8) {
                run(case, seed, stop, End::Dropped);
                if case.can_cancel {
                    run(case, seed, stop, End::Cancelled);
                }
            }
            // A second panic, in the plain function's unwinding from its last yield, would abort.
            if case.can_cancel && yields < MOST_YIELDS {
                for call in (1..=calls).step_by(1 + calls as usize / 8) {
                    run(case, seed, MOST_YIELDS, End::Panics(call));
                }
            }
        }
    }
}
