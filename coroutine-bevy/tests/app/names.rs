//! Every name of the prelude, used beside the preludes of the core and of Bevy's crates. Two globs
//! that give one name different meanings make each use of it a compile error.

use std::task::Poll;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use coroutine_bevy::prelude::*;
#[allow(unused_imports, reason = "the plugin's prelude has all of it")]
use coroutine_core::prelude::*;

use crate::listening::{Hit, Score};
use crate::support::Harness;

/// The names that no code below makes rustc look up: the attribute replaces its macros before that.
#[allow(unused_imports)]
mod imported {
    use super::{BoxedCloneCoroutine, BoxedCoroutine, SnapshotError};
    use super::{defer, tween, until, wait_until, wait_while, yield_, yield_from};
}

struct Ready;

impl Instruction<World> for Ready {
    type Output = ();

    fn poll(&mut self, _: &mut World, _: &mut Cx<World>) -> Poll<()> {
        Poll::Ready(())
    }
}

#[coroutines]
mod numbers {
    #[generator(yields = u32)]
    pub fn one() {
        yield_!(1);
    }
}

#[co::generator(yields = u32)]
fn two() {
    yield_from!(numbers::one());
    yield_!(2);
}

#[co::coroutine]
fn tour(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, me: Entity) {
    defer! { world.despawn(me); }
    let wait: Wait = next_tick();
    yield_!(join((
        wait,
        ticks(1),
        seconds(0.1),
        unscaled_seconds(0.1),
        Ready
    )));
    let mut beat: Every = every(0.1);
    yield_!(&mut beat);
    wait_until!(cx.frame() > 0);
    wait_while!(world.resource::<Time<Virtual>>().is_paused());
    yield_!(until!(cx.owner() == Some(Owner::from_entity(me))));
    yield_!(tween!(0.1, |t| assert_eq!(t, 1.0)));
    yield_!(future(async {}));
    yield_!(join_all([0.1]));
    yield_!(race_all([0.1]));
    let _: Either<(), ()> = yield_!(race((0.1, Signal::new(1))));
    let _: Either3<(), Score, Hit> =
        yield_!(race((0.1, message::<Score>(), entity_event::<Hit>(me))));
    let _: Either4<(), (), (), ()> = yield_!(race((0.1, 0.2, 0.3, 0.4)));
    let _: Option<Ended> = yield_!(timeout(0.1, TaskHandle::default()));
}

fn spawn(world: &mut World, script: impl Coroutine<World, Output = ()> + Send + 'static) {
    CoroutinesExt::spawn_coroutine_with(world, SpawnOptions::new(), script);
}

#[cfg(feature = "serde")]
fn save_and_load(scheduler: &mut Scheduler<World>) {
    let saved: Result<Save, SaveError> = scheduler.save(&Registry::new());
    let _: SaveErrorKind = saved.unwrap_err().kind;
    let loaded: Result<LoadReport, LoadError> =
        scheduler.load_with(&Registry::new(), serde_json::Value::Null, OnStale::Skip);
    let _: LoadErrorKind = loaded.unwrap_err().kind;
}

#[test]
fn every_name_can_be_used() {
    assert!(matches!(
        Generator::resume(&mut two(), ()),
        Step::Yielded(1)
    ));

    let mut app = crate::support::app();
    assert!(app.is_plugin_added::<CoroutinePlugin>());
    app.add_message::<Score>();
    app.configure_sets(Update, CoroutineSystems(ResumePoint::Update));
    let mut entity = app
        .world_mut()
        .spawn((CoroutinesPaused, CoroutineTimeScale(1.0)));
    let me = entity.remove::<CoroutinesPaused>().id();
    EntityCoroutinesExt::spawn_coroutine(&mut entity, tour(me));
    assert_eq!(
        <Owner as EntityOwnerExt>::from_entity(me).entity(),
        Some(me)
    );
    spawn(app.world_mut(), crate::support::say("hello"));
    with_scheduler(app.world_mut(), |scheduler: &mut Scheduler<World>, _| {
        let _: (GameTime, Remote<World>) = (scheduler.time(), scheduler.remote());
        let _: Option<Snapshot<World>> = scheduler.snapshot().ok();
        let _: Vec<TaskInfo> = scheduler.tasks().collect();
        #[cfg(feature = "serde")]
        save_and_load(scheduler);
        scheduler.on_fault(|fault: Fault| panic!("{fault}"));
    })
    .unwrap();
    (0..20).for_each(|_| app.update());
    assert!(app.world().get_entity(me).is_err());
    assert_eq!(app.running(), 0);
}
