//! `save` prints a line for each save of each body. `go-on` reads such lines, and prints what
//! each body does from there.
//!
//! `released-saves` builds it as the driver of the release's `tests/differential/support`, once
//! against each library, so it may use nothing that the release lacks.

use std::error::Error;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Inner, RUN, Run, World, inner, log};

const MOST_RESUMES: usize = 40;

type Loaded<T> = Result<T, Box<dyn Error>>;

pub struct Body {
    pub seed: u64,
    pub start: fn(i64) -> Box<dyn Machine>,
    pub spawn: fn(&mut Scheduler<World>, i64),
    pub registry: fn() -> Registry<World>,
}

#[macro_export]
macro_rules! body {
    ($seed:expr, $host:path) => {
        $crate::drive::Body {
            seed: $seed,
            start: |n| Box::new($host(n)),
            spawn: |scheduler, n| _ = scheduler.spawn($host(n)),
            registry: || coroutine_core::Registry::new().with($host),
        }
    };
}

pub fn observe<R: Debug>(step: Step<i64, R>) -> Step<i64, R> {
    log(format_args!("{step:?}"));
    step
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Saved {
    Json(String),
    Postcard(Vec<u8>),
}

fn in_each_format(value: &impl Serialize) -> [Saved; 2] {
    [
        Saved::Json(serde_json::to_string(value).unwrap()),
        Saved::Postcard(postcard::to_allocvec(value).unwrap()),
    ]
}

/// A body under way, alone or in a scheduler.
pub trait Machine {
    /// Resumes it once, and returns whether there is more.
    fn advance(&mut self, world: &mut World) -> bool;
    fn stop(&mut self, world: &mut World);
    fn save(&self) -> [Saved; 2];
    fn load(&mut self, saved: &Saved) -> Loaded<()>;
}

impl<C: Coroutine<World> + Serialize + DeserializeOwned> Machine for C {
    fn advance(&mut self, world: &mut World) -> bool {
        matches!(self.resume(world, &mut Cx::detached()), Step::Yielded(_))
    }

    fn stop(&mut self, world: &mut World) {
        self.cancel(world, &mut Cx::detached());
    }

    fn save(&self) -> [Saved; 2] {
        in_each_format(self)
    }

    fn load(&mut self, saved: &Saved) -> Loaded<()> {
        *self = match saved {
            Saved::Json(text) => serde_json::from_str(text)?,
            Saved::Postcard(bytes) => postcard::from_bytes(bytes)?,
        };
        Ok(())
    }
}

struct Scheduled(Scheduler<World>, Registry<World>);

impl Machine for Scheduled {
    fn advance(&mut self, world: &mut World) -> bool {
        self.0.run_frame(Duration::from_millis(10), world);
        self.0.running_count() > 0
    }

    fn stop(&mut self, world: &mut World) {
        self.0.clear(world);
    }

    fn save(&self) -> [Saved; 2] {
        in_each_format(&self.0.save(&self.1).unwrap())
    }

    fn load(&mut self, saved: &Saved) -> Loaded<()> {
        let Self(scheduler, registry) = self;
        match saved {
            Saved::Json(text) => {
                scheduler.load(registry, &mut serde_json::Deserializer::from_str(text))
            }
            Saved::Postcard(bytes) => {
                scheduler.load(registry, &mut postcard::Deserializer::from_bytes(bytes))
            }
        }?;
        Ok(())
    }
}

impl Body {
    fn machine(&self, alone: bool, n: i64) -> Box<dyn Machine> {
        if alone {
            return (self.start)(n);
        }
        let mut scheduler = Scheduler::new();
        (self.spawn)(&mut scheduler, n);
        Box::new(Scheduled(scheduler, (self.registry)()))
    }
}

/// A save, with all else that decides the rest of the run.
#[derive(Serialize, Deserialize)]
struct Moment {
    seed: u64,
    alone: bool,
    world: (i64, Inner),
    counters: (u32, u32, u64),
    saved: Saved,
}

fn save(body: &Body, alone: bool, n: i64) {
    let (seed, answers) = (body.seed, n as u64 * 2 + 1);
    RUN.set(Run {
        answers,
        ..Run::default()
    });
    let mut world = World { n, inner: inner(3) };
    let mut machine = body.machine(alone, n);
    let place = if alone { "alone" } else { "scheduled" };
    for resumes in 0..MOST_RESUMES {
        for (saved, format) in machine.save().into_iter().zip(["JSON", "postcard"]) {
            let counters = RUN.with_borrow(|run| (run.made, run.passes, run.answers));
            let world = (world.n, world.inner.clone());
            let moment = serde_json::to_string(&Moment {
                seed,
                alone,
                world,
                counters,
                saved,
            })
            .unwrap();
            println!("seed {seed}, n = {n}, {place} in {format} after {resumes} resumes\t{moment}");
        }
        if !machine.advance(&mut world) {
            return;
        }
    }
}

/// The trace of a run that is loaded, and cancelled if it lasts for `resumes`.
fn go_on(body: &Body, moment: &Moment, resumes: usize) -> Loaded<String> {
    let mut machine = body.machine(moment.alone, 0);
    machine.load(&moment.saved)?;
    let (made, passes, answers) = moment.counters;
    RUN.set(Run {
        made,
        passes,
        answers,
        ..Run::default()
    });
    let (n, inner) = moment.world.clone();
    let mut world = World { n, inner };
    let lasts = (0..resumes).all(|_| {
        log(format_args!("resume"));
        machine.advance(&mut world)
    });
    if lasts {
        machine.stop(&mut world);
    }
    drop(machine);
    log(format_args!("{world:?}"));
    Ok(RUN.take().trace)
}

fn print_traces(bodies: &[Body], line: &str) {
    let (label, moment) = line.split_once('\t').unwrap();
    let moment: Moment = serde_json::from_str(moment).unwrap();
    let body = bodies.iter().find(|body| body.seed == moment.seed).unwrap();
    for (how, resumes) in [("resumed", MOST_RESUMES), ("cancelled", 0)] {
        let trace = match catch_unwind(AssertUnwindSafe(|| go_on(body, &moment, resumes))) {
            Ok(trace) => trace.unwrap_or_else(|error| format!("refused: {error}")),
            Err(_) => "panicked".into(),
        };
        println!("{label}, {how}\t{trace}");
    }
}

pub fn main(bodies: &[Body]) {
    match std::env::args().nth(1).as_deref() {
        Some("save") => {
            for body in bodies {
                for n in 0..4 {
                    save(body, true, n);
                    save(body, false, n);
                }
            }
        }
        Some("go-on") => {
            for line in std::io::stdin().lines() {
                print_traces(bodies, &line.unwrap());
            }
        }
        other => panic!("the argument is `save` or `go-on`, not {other:?}"),
    }
}
