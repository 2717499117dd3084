//! What each coroutine costs as there come to be more. A quadratic cost would grow with them.

use coroutine_core::prelude::*;

use crate::frames::by_hand::VecLoop;
use crate::frames::ours::{Ours, sleeper, ticker};
use crate::frames::{self, Cells, runner};
use crate::measure::{run, time};
use crate::table::rounded;
use crate::workload::{Subject, period_of, scramble};

const BELL: Signal = Signal::named("bell");

/// Sets up that many coroutines, and returns the nanoseconds of the operation on all of them.
type Operation = fn(u32) -> f64;

const OPERATIONS: [(&str, Operation); 8] = [
    ("a resume in the hand-written loop", |count| {
        fastest_frame(frames::tick::<VecLoop>(count))
    }),
    ("a resume", |count| {
        fastest_frame(frames::tick::<Ours>(count))
    }),
    ("cancel one by one, ticking", |count| {
        cancel_each(count, |scheduler, id| scheduler.spawn(ticker::<0>(id)))
    }),
    ("cancel one by one, on timers", |count| {
        cancel_each(count, |scheduler, id| {
            scheduler.spawn(sleeper(id, period_of(id) * 5))
        })
    }),
    ("cancel one by one, all of one owner", |count| {
        cancel_each(count, |scheduler, id| {
            scheduler.spawn_with(owned_by(0), ticker::<0>(id))
        })
    }),
    ("cancel one by one, all on one signal", |count| {
        cancel_each(count, |scheduler, _| scheduler.spawn(listener()))
    }),
    ("one owner each: pause, unpause, remove", one_owner_each),
    ("all on one signal: notify, resume, wait again", one_signal),
];

pub fn print(counts: [u32; 3], repeats: u32) {
    let [few, some, many] = counts;
    println!("| ns for each coroutine | {few} | {some} | {many} |\n|---|---|---|---|");
    for (name, operation) in OPERATIONS {
        let cells = counts.map(|count| {
            let times = (0..repeats).map(|_| operation(count));
            rounded(times.fold(f64::INFINITY, f64::min) / f64::from(count))
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}

#[co::coroutine]
fn listener(#[world] cells: &mut Cells) {
    loop {
        yield_!(BELL);
        cells[0] += 1;
    }
}

fn owned_by(id: u32) -> SpawnOptions {
    SpawnOptions::new().owner(Owner::new(id.into()))
}

fn fastest_frame(mut subject: Box<dyn Subject>) -> f64 {
    let samples = (0..10).map(|_| run(&mut *subject, 4));
    samples.fold(f64::INFINITY, f64::min)
}

/// A scheduler whose coroutines all wait, and their handles.
fn waiting(
    count: u32,
    spawn: fn(&mut Scheduler<Cells>, u32) -> TaskHandle,
) -> (Ours, Vec<TaskHandle>) {
    let mut ours = runner::<Ours>(count);
    let handles = (0..count).map(|id| spawn(&mut ours.scheduler, id));
    let handles = handles.collect();
    run(&mut ours, 2);
    (ours, handles)
}

fn shuffled(count: u32) -> Vec<u32> {
    let mut ids: Vec<_> = (0..count).collect();
    ids.sort_by_cached_key(|&id| scramble(id));
    ids
}

/// In random order, with the frame that cleans up.
fn cancel_each(count: u32, spawn: fn(&mut Scheduler<Cells>, u32) -> TaskHandle) -> f64 {
    let ((mut ours, handles), ids) = (waiting(count, spawn), shuffled(count));
    let handles: Vec<_> = ids.iter().map(|&id| handles[id as usize]).collect();
    time(|| {
        for handle in handles {
            assert!(ours.scheduler.cancel(handle));
        }
        ours.frame();
    })
}

fn one_owner_each(count: u32) -> f64 {
    let (mut ours, _) = waiting(count, |scheduler, id| {
        scheduler.spawn_with(owned_by(id), ticker::<0>(id))
    });
    let ids = shuffled(count);
    let owners = ids.iter().map(|&id| Owner::new(id.into()));
    time(|| {
        let scheduler = &mut ours.scheduler;
        owners.clone().for_each(|one| scheduler.pause_owner(one));
        owners.clone().for_each(|one| scheduler.unpause_owner(one));
        owners.for_each(|one| assert_eq!(scheduler.remove_owner(one), 1));
        ours.frame();
    })
}

fn one_signal(count: u32) -> f64 {
    let (mut ours, _) = waiting(count, |scheduler, _| scheduler.spawn(listener()));
    let nanos = time(|| {
        ours.scheduler.notify(BELL);
        ours.frame();
    });
    assert_eq!(ours.cells[0], count);
    nanos
}
