//! Plays a scene on the real scheduler.

mod bystander;
mod erased;
mod futures;
mod game;
mod script;

use std::array;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};

use coroutine_core::__private::testing;
use coroutine_core::prelude::*;

use self::futures::UNSAVABLE;
use self::game::{BrokenCheck, Game, blamed, options};
use self::script::script;
use crate::scene::{Call, Interruption, POINTS, Scene, Setup};
use crate::world::{Event, OwnerState, Status, World};

/// All that can be seen of a run.
pub struct Record {
    pub log: Vec<Event>,
    /// As they are serialised, since those of transients are not rolled back.
    pub handles: String,
    /// One from the place of each interruption, and one from the end, unless a future is held.
    pub saves: Vec<Option<Vec<u8>>>,
}

/// What is thrown in, and must make no difference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extra {
    Nothing,
    Interruptions,
    Transients,
}

pub fn run(scene: &Scene, extra: Extra) -> Record {
    let interrupted = extra == Extra::Interruptions;
    let mut run = Run::new(scene.setup, World::new(scene));
    let mut snapshot = run.scheduler.snapshot().expect("nothing is running");
    let mut saves = Vec::new();
    for (index, &call) in scene.calls.iter().enumerate() {
        if let Call::Interrupt(how) = call {
            if interrupted && !run.game.has_transients && run.save().is_some() {
                run.interrupt(how, scene, &mut snapshot);
            }
            saves.push(run.save_bytes());
        }
        if interrupted && index % 16 == 7 {
            testing::use_up_orders(&mut run.scheduler, index as u32 % 5);
        }
        if extra == Extra::Transients {
            bystander::arrive(&mut run.scheduler, scene.setup, index);
        }
        run.call(call);
        run.report(index);
    }
    saves.push(run.save_bytes());
    let World { log, handles, .. } = run.game.world;
    Record {
        log,
        handles: serde_json::to_string(&handles).unwrap(),
        saves,
    }
}

fn registry() -> Registry<Game> {
    Registry::new().with(script)
}

struct Run {
    scheduler: Scheduler<Game>,
    game: Game,
    faults: Receiver<Fault>,
}

impl Run {
    fn new(setup: Setup, world: World<TaskHandle>) -> Self {
        let mut scheduler = if setup.steps_only {
            Scheduler::fixed_step()
        } else {
            Scheduler::new()
        };
        scheduler.set_fixed_step(setup.fixed_step);
        if setup.owner_check {
            scheduler.set_owner_check(Game::check_owner);
        }
        let (sender, faults) = mpsc::channel();
        if setup.fault_handler {
            scheduler.on_fault(move |fault| sender.send(fault).expect("the run is listening"));
        }
        let game = Game {
            world,
            remote: scheduler.remote(),
            has_transients: false,
        };
        Self {
            scheduler,
            game,
            faults,
        }
    }

    /// Makes a call, and logs its faults.
    fn call(&mut self, call: Call) {
        let result = panic::catch_unwind(AssertUnwindSafe(|| self.dispatch(call)));
        let world = &mut self.game.world;
        for fault in self.faults.try_iter() {
            let name = world.name(fault.handle);
            assert_eq!((fault.name, blamed(&fault.to_string())), ("script", name));
            let owner = fault.owner.map(Owner::id);
            world.log.push(Event::Fault(name, owner, fault.is_panic()));
        }
        world.log.extend(
            result
                .err()
                .map(|payload| match payload.is::<BrokenCheck>() {
                    true => Event::CheckPanicked,
                    false => Event::Unhandled(blamed(crate::message(&*payload))),
                }),
        );
    }

    fn dispatch(&mut self, call: Call) {
        if matches!(call, Call::RestoreInPlace | Call::LoadInPlace) && self.save().is_none() {
            return self.game.world.log.push(Event::Refused);
        }
        let (scheduler, game) = (&mut self.scheduler, &mut self.game);
        match call {
            Call::RunFrame(real) => scheduler.run_frame(real, game),
            Call::RunStep(step) => scheduler.run_step(step, game),
            Call::BeginFrame(real) => scheduler.begin_frame(real),
            Call::BeginFrameScaled(real, scaled) => scheduler.begin_frame_scaled(real, scaled),
            Call::BeginStep(step) => scheduler.begin_step(step),
            Call::Skip(count, delta) => {
                for _ in 0..count {
                    scheduler.begin_frame(delta);
                    scheduler.begin_step(delta);
                }
            }
            Call::Drain(point) => scheduler.drain(point, game),
            Call::SetFixedStep(step) => scheduler.set_fixed_step(step),
            Call::SetMaxSteps(steps) => scheduler.set_max_steps_per_frame(steps),
            Call::Start(launch) => {
                game.has_transients |= launch.transient;
                let handle = scheduler.start_with(options(launch), script(launch.script), game);
                game.world.name(handle);
            }
            Call::Clear => scheduler.clear(game),
            Call::RestoreInPlace => scheduler.restore(&scheduler.snapshot().unwrap()),
            Call::LoadInPlace => {
                let save = scheduler.save(&registry()).unwrap();
                scheduler.load(&registry(), &save).unwrap();
            }
            Call::Do(action) => game.act_outside(scheduler, action),
            Call::Interrupt(_) => {}
        }
    }

    fn report(&mut self, call: usize) {
        let (scheduler, world) = (&self.scheduler, &mut self.game.world);
        testing::check_invariants(scheduler);
        let time = scheduler.time();
        assert_eq!(scheduler.tasks().count(), scheduler.running_count());
        world.log.push(Event::Status(Status {
            call,
            frame: scheduler.frame(),
            step: scheduler.step(),
            elapsed: [time.elapsed, time.unscaled_elapsed, time.step_elapsed],
            running_count: scheduler.running_count(),
            waiting_counts: POINTS.map(|point| scheduler.waiting_count(point)),
            running: world.those(|handle| scheduler.is_running(handle)),
            paused: world.those(|handle| scheduler.is_paused(handle)),
            owners: array::from_fn(|id| Owner::new(id as u64)).map(|owner| OwnerState {
                paused: scheduler.is_owner_paused(owner),
                scale: scheduler.owner_time_scale(owner),
                parent: scheduler.owner_parent(owner).map(Owner::id),
            }),
            polls: world.post.polls(),
        }));
    }

    fn interrupt(&mut self, how: Interruption, scene: &Scene, snapshot: &mut Snapshot<Game>) {
        match how {
            Interruption::Rollback {
                from,
                count,
                reuse_snapshot,
            } => {
                if reuse_snapshot {
                    self.scheduler.snapshot_into(snapshot).unwrap();
                } else {
                    *snapshot = self.scheduler.snapshot().unwrap();
                }
                let game = self.game.clone();
                // Twice, since a snapshot must survive being restored.
                for from in [from, from / 2] {
                    for &call in scene.calls.iter().cycle().skip(from).take(count) {
                        self.call(call);
                    }
                    self.scheduler.restore(snapshot);
                    self.game = game.clone();
                }
            }
            Interruption::Transplant => {
                let snapshot = self.scheduler.snapshot().unwrap().clone();
                *self = Self::new(scene.setup, self.game.world.clone());
                self.scheduler.restore(&snapshot);
            }
            Interruption::ReloadJson => {
                let json = serde_json::to_string(&self.save().unwrap()).unwrap();
                self.reload(scene, &mut serde_json::Deserializer::from_str(&json));
            }
            Interruption::ReloadPostcard => {
                let bytes = self.save_bytes().unwrap();
                self.reload(scene, &mut postcard::Deserializer::from_bytes(&bytes));
            }
        }
    }

    /// `None` if it would have to hold a future.
    fn save(&self) -> Option<Save> {
        let save = self.scheduler.save(&registry());
        save.map_err(|error| assert!(error.to_string().contains(UNSAVABLE), "{error}"))
            .ok()
    }

    fn save_bytes(&self) -> Option<Vec<u8>> {
        Some(postcard::to_allocvec(&self.save()?).unwrap())
    }

    fn reload<'de>(&mut self, scene: &Scene, source: impl serde::Deserializer<'de>) {
        *self = Self::new(scene.setup, self.game.world.clone());
        let report = self.scheduler.load(&registry(), source);
        assert!(report.unwrap().skipped.is_empty());
    }
}
