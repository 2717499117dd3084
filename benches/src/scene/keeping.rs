//! Rolling back, saving and loading the scripts of the scene. The world is left out of the time.

use super::by_hand::ByHand;
use super::ours::Ours;
use super::{SETTLED, Scene, Scripts};
use crate::measure::run;
use crate::workload::{Subject, Workload};

/// How long a scene plays on, to show that its scripts came back whole.
const PLAY_ON: u32 = 120;

pub fn workloads() -> [Workload; 3] {
    let workload = |name, description, sample, baseline, ours| Workload {
        name,
        description,
        count: 2000,
        warm_up: 3,
        sample,
        baseline,
        ours,
        peers: Vec::new(),
    };
    [
        workload(
            "rollback",
            "`snapshot_into` and `restore` of the 2,000",
            20,
            ("`clone_from` each way", rollback::<ByHand>),
            rollback::<Ours>,
        ),
        workload(
            "save",
            "the 2,000 to postcard",
            2,
            ("serde's derive", save::<ByHand>),
            save::<Ours>,
        ),
        workload(
            "load",
            "the 2,000 from postcard",
            2,
            ("serde's derive", load::<ByHand>),
            load::<Ours>,
        ),
    ]
}

fn settled<S: Scripts>(count: u32) -> Scene<S> {
    let mut scene = Scene::new(count);
    run(&mut scene, SETTLED);
    scene
}

fn play_on<S: Scripts>(scene: &mut Scene<S>) -> u64 {
    run(scene, PLAY_ON);
    scene.result()
}

struct Rollback<S: Scripts>(Scene<S>, S::Snapshot);

fn rollback<S: Scripts>(count: u32) -> Box<dyn Subject> {
    Box::new(Rollback::<S>(settled(count), Default::default()))
}

impl<S: Scripts> Subject for Rollback<S> {
    fn frame(&mut self) {
        let Self(scene, snapshot) = self;
        scene.scripts.snapshot_into(snapshot);
        scene.scripts.restore(snapshot);
    }

    fn result(&mut self) -> u64 {
        let Self(scene, snapshot) = self;
        let world = scene.world.clone();
        let first = play_on(scene);
        scene.scripts.restore(snapshot);
        scene.world = world;
        assert_eq!(play_on(scene), first, "the replay differs");
        first
    }
}

struct Save<S>(Scene<S>, Vec<u8>);

fn save<S: Scripts>(count: u32) -> Box<dyn Subject> {
    Box::new(Save::<S>(settled(count), Vec::new()))
}

impl<S: Scripts> Subject for Save<S> {
    fn frame(&mut self) {
        self.1 = self.0.scripts.save();
    }

    fn result(&mut self) -> u64 {
        let Self(scene, bytes) = self;
        scene.scripts = S::new();
        scene.scripts.load(bytes);
        play_on(scene)
    }

    fn bytes(&self) -> Option<usize> {
        Some(self.1.len())
    }
}

struct Load<S>(Scene<S>, Vec<u8>);

fn load<S: Scripts>(count: u32) -> Box<dyn Subject> {
    let mut scene = settled::<S>(count);
    let bytes = std::mem::replace(&mut scene.scripts, S::new()).save();
    Box::new(Load(scene, bytes))
}

impl<S: Scripts> Subject for Load<S> {
    fn frame(&mut self) {
        self.0.scripts.load(&self.1);
    }

    fn result(&mut self) -> u64 {
        play_on(&mut self.0)
    }
}
