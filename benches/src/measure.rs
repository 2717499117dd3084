//! Times the implementations of a workload in turns, and checks that they agree.

use std::hint::black_box;
#[cfg(not(unix))]
use std::time::Instant as Stopwatch;

// It leaves out the time that other processes take, but is too coarse on Windows.
#[cfg(unix)]
use cpu_time::ThreadTime as Stopwatch;

use crate::allocations;
use crate::workload::{Build, Subject, Workload};

/// Every workload is also measured with this count, where fixed costs show.
pub const FEW: u32 = 10;

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many times each implementation is set up anew, since where its memory lies matters.
    pub setups: u32,
    /// The samples that are taken of each, after each set-up.
    pub samples: u32,
    /// Divides the number of coroutines.
    pub shrink: u32,
    /// How many frames a sample of [`FEW`] may grow to, so that it is long enough for the clock.
    pub stretch: u32,
    pub peers: bool,
}

impl Effort {
    pub const FULL: Self = Self {
        setups: 3,
        samples: 10,
        shrink: 1,
        stretch: 1000,
        peers: true,
    };
    pub const CHECK: Self = Self {
        setups: 1,
        samples: 1,
        shrink: 50,
        stretch: 0,
        peers: true,
    };
}

pub struct Figure {
    pub name: &'static str,
    /// For one frame, in the fastest sample.
    pub nanos: f64,
    /// For one frame, on average over all samples.
    pub allocations: f64,
    pub bytes: Option<usize>,
}

pub struct Row {
    pub workload: Workload,
    pub baseline: Figure,
    pub ours: Figure,
    /// The fastest first.
    pub peers: Vec<Figure>,
    pub ratio_of_few: f64,
}

impl Row {
    pub fn ratio(&self, figure: &Figure) -> f64 {
        figure.nanos / self.baseline.nanos
    }
}

/// Panics if any implementation's result differs from the baseline's.
pub fn measure(workload: Workload, effort: Effort) -> Row {
    let mut builds = vec![workload.baseline, ("ours", workload.ours)];
    let sample = (workload.sample * workload.count / FEW)
        .min(effort.stretch)
        .max(workload.sample);
    let few = compare(
        &Workload {
            count: FEW,
            sample,
            peers: Vec::new(),
            ..workload
        },
        &builds,
        effort,
    );
    if effort.peers {
        builds.extend(&workload.peers);
    }
    let count = workload.count.div_ceil(effort.shrink).max(FEW);
    let workload = Workload { count, ..workload };
    let mut figures = compare(&workload, &builds, effort);
    figures[2..].sort_by(|a, b| a.nanos.total_cmp(&b.nanos));
    Row {
        workload,
        baseline: figures.remove(0),
        ours: figures.remove(0),
        peers: figures,
        ratio_of_few: few[1].nanos / few[0].nanos,
    }
}

/// A figure for each of the builds, of which the first is the baseline.
fn compare(workload: &Workload, builds: &[(&'static str, Build)], effort: Effort) -> Vec<Figure> {
    let unmeasured = |&(name, _): &_| Figure {
        name,
        nanos: f64::INFINITY,
        allocations: 0.0,
        bytes: None,
    };
    let mut figures: Vec<_> = builds.iter().map(unmeasured).collect();
    let timed_frames = f64::from(effort.setups * effort.samples * workload.sample);
    for _ in 0..effort.setups {
        let mut subjects = Vec::new();
        for (_, build) in builds {
            let mut subject = build(workload.count);
            run(&mut *subject, workload.warm_up);
            subjects.push(subject);
        }
        for _ in 0..effort.samples {
            for (subject, figure) in subjects.iter_mut().zip(&mut figures) {
                // The others have had the cache since its last turn.
                run(&mut **subject, 2);
                let before = allocations::count();
                figure.nanos = figure.nanos.min(run(&mut **subject, workload.sample));
                figure.allocations += (allocations::count() - before) as f64 / timed_frames;
                figure.bytes = subject.bytes();
            }
        }
        let results: Vec<_> = subjects.iter_mut().map(|one| one.result()).collect();
        assert_ne!(results[0], 0, "{} did no work", workload.name);
        for (result, figure) in results.iter().zip(&figures) {
            let (name, workload) = (figure.name, workload.name);
            assert_eq!(*result, results[0], "{name} differs in {workload}");
        }
    }
    figures
}

/// Runs frames, and returns the mean nanoseconds of one.
pub fn run(subject: &mut dyn Subject, frames: u32) -> f64 {
    let subject = black_box(subject);
    time(|| (0..frames).for_each(|_| subject.frame())) / f64::from(frames)
}

/// In nanoseconds.
pub fn time(work: impl FnOnce()) -> f64 {
    let start = Stopwatch::now();
    work();
    start.elapsed().as_nanos() as f64
}
