//! Rolling back, saving, loading and listing the scripts of the scene.
//!
//! Only `netcode` has the world in its time.

use super::Format::{self, Json, Postcard};
use super::by_hand::ByHand;
use super::ours::Ours;
use super::world::World;
use super::{SETTLED, Scene, Scripts};
use crate::measure::run;
use crate::workload::{Build, Subject, Workload};

/// How long a scene plays on, to show that its scripts came back whole.
const PLAY_ON: u32 = 120;

pub fn workloads() -> [Workload; 8] {
    let workload = |name, description, sample, baseline: (_, Build), ours: Build| Workload {
        name,
        description,
        count: 2000,
        warm_up: 3,
        sample,
        baseline,
        ours,
        peers: Vec::new(),
    };
    let serde = "serde";
    [
        workload(
            "rollback",
            "`snapshot_into` and `restore`",
            20,
            ("`clone_from`", rollback::<ByHand>),
            rollback::<Ours>,
        ),
        workload(
            "netcode",
            "every frame is kept, and each tenth replays four",
            40,
            ("`clone_from`", netcode::<ByHand>),
            netcode::<Ours>,
        ),
        workload(
            "save",
            "to postcard",
            2,
            (serde, |count| save::<ByHand>(count, Postcard)),
            |count| save::<Ours>(count, Postcard),
        ),
        workload(
            "load",
            "from postcard",
            2,
            (serde, |count| load::<ByHand>(count, Postcard)),
            |count| load::<Ours>(count, Postcard),
        ),
        workload(
            "json-save",
            "to JSON",
            1,
            (serde, |count| save::<ByHand>(count, Json)),
            |count| save::<Ours>(count, Json),
        ),
        workload(
            "json-load",
            "from JSON",
            1,
            (serde, |count| load::<ByHand>(count, Json)),
            |count| load::<Ours>(count, Json),
        ),
        workload(
            "checksum",
            "of a new save",
            2,
            ("hashed postcard", checksum::<ByHand>),
            checksum::<Ours>,
        ),
        workload(
            "inspector",
            "`tasks` as text",
            1,
            ("`Debug`", inspector::<ByHand>),
            inspector::<Ours>,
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

/// A scene, and how it stood ahead of each of its last frames.
struct Netcode<S: Scripts>(Scene<S>, [(S::Snapshot, World); 8]);

fn netcode<S: Scripts>(count: u32) -> Box<dyn Subject> {
    let ring = std::array::from_fn(|_| (Default::default(), World::new(0)));
    let mut netcode = Netcode::<S>(settled(count), ring);
    (0..32).for_each(|_| netcode.keep_and_play());
    Box::new(netcode)
}

impl<S: Scripts> Netcode<S> {
    fn keep_and_play(&mut self) {
        let Self(scene, ring) = self;
        let (snapshot, world) = &mut ring[scene.world.frame as usize % ring.len()];
        scene.scripts.snapshot_into(snapshot);
        world.copy_from(&scene.world);
        scene.frame();
    }
}

impl<S: Scripts> Subject for Netcode<S> {
    fn frame(&mut self) {
        const LATE: u32 = 4;
        let Self(scene, ring) = self;
        if scene.world.frame.is_multiple_of(10) {
            let (snapshot, world) = &ring[(scene.world.frame - LATE) as usize % ring.len()];
            scene.scripts.restore(snapshot);
            scene.world.copy_from(world);
            (0..LATE).for_each(|_| self.keep_and_play());
        }
        self.keep_and_play();
    }

    fn result(&mut self) -> u64 {
        self.0.result()
    }
}

struct Save<S>(Scene<S>, Format, Vec<u8>);

fn save<S: Scripts>(count: u32, format: Format) -> Box<dyn Subject> {
    Box::new(Save::<S>(settled(count), format, Vec::new()))
}

impl<S: Scripts> Subject for Save<S> {
    fn frame(&mut self) {
        self.2 = self.0.scripts.save(self.1);
    }

    fn result(&mut self) -> u64 {
        let Self(scene, format, bytes) = self;
        scene.scripts = S::new();
        scene.scripts.load(*format, bytes);
        play_on(scene)
    }

    fn bytes(&self) -> Option<usize> {
        Some(self.2.len())
    }
}

struct Load<S>(Scene<S>, Format, Vec<u8>);

fn load<S: Scripts>(count: u32, format: Format) -> Box<dyn Subject> {
    let mut scene = settled::<S>(count);
    let bytes = std::mem::replace(&mut scene.scripts, S::new()).save(format);
    Box::new(Load(scene, format, bytes))
}

impl<S: Scripts> Subject for Load<S> {
    fn frame(&mut self) {
        self.0.scripts.load(self.1, &self.2);
    }

    fn result(&mut self) -> u64 {
        play_on(&mut self.0)
    }
}

struct Checksum<S>(Scene<S>, u64);

fn checksum<S: Scripts>(count: u32) -> Box<dyn Subject> {
    Box::new(Checksum::<S>(settled(count), 0))
}

impl<S: Scripts> Subject for Checksum<S> {
    fn frame(&mut self) {
        self.1 = self.0.scripts.checksum();
    }

    /// Each implementation has a number of its own, so this sees only that it does its job.
    fn result(&mut self) -> u64 {
        let Self(scene, sum) = self;
        let twin = settled::<S>(scene.world.count());
        assert_eq!(*sum, twin.scripts.checksum(), "equal scenes differ");
        let result = play_on(scene);
        assert_ne!(*sum, scene.scripts.checksum(), "a change does not show");
        result
    }
}

struct Inspector<S>(Scene<S>, Vec<String>);

fn inspector<S: Scripts>(count: u32) -> Box<dyn Subject> {
    Box::new(Inspector::<S>(settled(count), Vec::new()))
}

impl<S: Scripts> Subject for Inspector<S> {
    fn frame(&mut self) {
        self.1 = self.0.scripts.describe();
    }

    fn result(&mut self) -> u64 {
        self.1.len() as u64
    }
}
