//! A mixed scene, as a game has: owned, nested scripts of twelve types, with many kinds of wait.

mod by_hand;
mod crowds;
mod futures;
mod keeping;
mod ours;
mod scripts;
mod world;

use self::by_hand::ByHand;
use self::ours::Ours;
use self::world::World;
use crate::workload::{Subject, Workload};

/// Ten seconds, by when the scripts are out of step.
const SETTLED: u32 = 620;

pub fn workloads() -> impl Iterator<Item = Workload> {
    let scene = |name, description, count, sample| Workload {
        name,
        description,
        count,
        warm_up: SETTLED,
        sample,
        baseline: ("enums", Scene::<ByHand>::boxed),
        ours: Scene::<Ours>::boxed,
        peers: vec![("koryto", futures::scene)],
    };
    let scenes = [
        scene("scene", "2,000 units", 2000, 100),
        scene("big-scene", "20,000 units", 20_000, 20),
    ];
    let rest = keeping::workloads().into_iter().chain(crowds::workloads());
    scenes.into_iter().chain(rest)
}

/// All the scripts of a scene, in an implementation that can roll them back and save them.
trait Scripts: 'static {
    type Snapshot: Default;

    /// With none running.
    fn new() -> Self;
    /// Spawns the script of a unit, for its present life.
    fn spawn(&mut self, world: &World, me: u32);
    fn frame(&mut self, world: &mut World);
    fn snapshot_into(&self, snapshot: &mut Self::Snapshot);
    fn restore(&mut self, snapshot: &Self::Snapshot);
    fn save(&self, format: Format) -> Vec<u8>;
    fn load(&mut self, format: Format, bytes: &[u8]);
    /// What the players of a networked game compare.
    fn checksum(&self) -> u64;
    /// A line for each script.
    fn describe(&self) -> Vec<String>;
}

#[derive(Clone, Copy)]
enum Format {
    Postcard,
    Json,
}

impl Format {
    fn write(self, value: &impl serde::Serialize) -> Vec<u8> {
        match self {
            Self::Postcard => postcard::to_allocvec(value).expect("postcard can write it"),
            Self::Json => serde_json::to_vec(value).expect("JSON can hold it"),
        }
    }
}

struct Scene<S> {
    scripts: S,
    world: World,
}

impl<S: Scripts> Scene<S> {
    fn new(count: u32) -> Self {
        let (mut scripts, world) = (S::new(), World::new(count));
        (0..count).for_each(|me| scripts.spawn(&world, me));
        Self { scripts, world }
    }

    fn boxed(count: u32) -> Box<dyn Subject> {
        Box::new(Self::new(count))
    }
}

impl<S: Scripts> Subject for Scene<S> {
    fn frame(&mut self) {
        self.scripts.frame(&mut self.world);
    }

    fn result(&mut self) -> u64 {
        self.world.checksum()
    }
}
