//! The scene on a scheduler, with an owner for each life of a unit.

use coroutine_core::prelude::*;

use super::scripts::*;
use super::world::{Kind, Life, World};
use super::{Format, Scripts};
use crate::workload::FRAME;

pub struct Ours {
    scheduler: Scheduler<World>,
    registry: Registry<World>,
}

pub fn owner_of(life: Life) -> Owner {
    Owner::new(u64::from(life.generation) << 32 | u64::from(life.me))
}

pub fn owner_lives(world: &World, owner: Owner) -> bool {
    let (me, generation) = (owner.id() as u32, (owner.id() >> 32) as u32);
    world.alive(Life { me, generation })
}

impl Scripts for Ours {
    type Snapshot = Snapshot<World>;

    fn new() -> Self {
        let mut scheduler = Scheduler::new();
        scheduler.set_owner_check(owner_lives);
        let registry = Registry::new()
            .with(patrol)
            .with(turret)
            .with(bullet)
            .with(door)
            .with(blinker)
            .with(guard)
            .with(regen)
            .with(spinner)
            .with(trap)
            .with(poison)
            .with(villager)
            .with(boss);
        Self {
            scheduler,
            registry,
        }
    }

    fn spawn(&mut self, world: &World, me: u32) {
        let owned = SpawnOptions::new().owner(owner_of(world.life(me)));
        let scheduler = &mut self.scheduler;
        match world.kind(me) {
            Kind::Patrol => scheduler.spawn_with(owned, patrol(me)),
            Kind::Turret => scheduler.spawn_with(owned, turret(me)),
            Kind::Door => scheduler.spawn_with(owned, door(me)),
            Kind::Blinker => scheduler.spawn_with(owned, blinker(me)),
            Kind::Guard => scheduler.spawn_with(owned, guard(me)),
            Kind::Regen => scheduler.spawn_with(owned, regen(me)),
            Kind::Spinner => scheduler.spawn_with(owned, spinner(me)),
            Kind::Trap => scheduler.spawn_with(owned, trap(me)),
            Kind::Villager => scheduler.spawn_with(owned, villager(me)),
            Kind::Boss => scheduler.spawn_with(owned, boss(me)),
        };
    }

    fn frame(&mut self, world: &mut World) {
        world.begin_frame(|world, ended| {
            self.scheduler.remove_owner(owner_of(ended));
            self.spawn(world, ended.me);
        });
        self.scheduler.notify(Signal::new(world.sounding().into()));
        self.scheduler.run_frame(FRAME, world);
    }

    fn snapshot_into(&self, snapshot: &mut Snapshot<World>) {
        let taken = self.scheduler.snapshot_into(snapshot);
        taken.expect("every script derives `Clone`");
    }

    fn restore(&mut self, snapshot: &Snapshot<World>) {
        self.scheduler.restore(snapshot);
    }

    fn save(&self, format: Format) -> Vec<u8> {
        format.write(&self.saved())
    }

    fn load(&mut self, format: Format, bytes: &[u8]) {
        let Self {
            scheduler,
            registry,
        } = self;
        let loaded = match format {
            Format::Postcard => {
                scheduler.load(registry, &mut postcard::Deserializer::from_bytes(bytes))
            }
            Format::Json => {
                scheduler.load(registry, &mut serde_json::Deserializer::from_slice(bytes))
            }
        };
        loaded.expect("this build made the save");
    }

    fn checksum(&self) -> u64 {
        self.saved().checksum()
    }

    fn describe(&self) -> Vec<String> {
        self.scheduler.tasks().map(|it| it.to_string()).collect()
    }
}

impl Ours {
    fn saved(&self) -> Save {
        let save = self.scheduler.save(&self.registry);
        save.expect("every script is registered")
    }
}
