//! `map_entities` reaches every entity that a script holds, once.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::support::*;

/// Logs the entity's name.
fn see(world: &mut World, entity: Entity) {
    let name = world.get::<Name>(entity).map(Name::to_string);
    log(world, name.unwrap_or_else(|| "nobody".into()));
}

/// Runs the script for `before` frames on "old", maps that to "new", and gives the rest of the log.
/// The map goes on to "twice", so a value that is mapped again shows.
fn after_mapping<C>(before: usize, script: impl FnOnce(Entity) -> C) -> Vec<String>
where
    C: Coroutine<World, Output = ()> + Send + 'static,
{
    let mut app = app();
    let [old, new, twice] =
        ["old", "new", "twice"].map(|it| app.world_mut().spawn(Name::new(it)).id());
    app.world_mut().entity_mut(old).spawn_coroutine(script(old));
    (0..before).for_each(|_| _ = app.frame());
    let mut map = EntityHashMap::from([(old, new), (new, twice)]);
    app.scheduler(|scheduler| scheduler.map_entities(&mut map).unwrap());
    let log = (0..12).flat_map(|_| app.frame()).collect();
    assert_eq!(app.running(), 0);
    log
}

#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    target: Entity,
}

impl Instruction<World> for Plan {
    type Output = ();

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<()> {
        see(world, self.target);
        Poll::Ready(())
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn look(#[world] world: &mut World, target: Entity) {
    yield_!(ticks(2));
    see(world, target);
}

/// It has no world, so nothing ties it to Bevy but its parameter.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn pick(target: Entity, frames: u32) -> Entity {
    yield_!(ticks(frames));
    target
}

#[test]
fn parameters_before_and_after_the_start() {
    assert_eq!(after_mapping(0, look), ["new"]);
    assert_eq!(after_mapping(1, look), ["new"]);
}

#[test]
fn locals_of_every_type_that_maps_and_no_others() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn hold(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, me: Entity) {
        let (list, maybe, plan, owner) = (vec![me], Some(me), Plan { target: me }, cx.owner());
        let (bits, nobody) = (me.to_bits(), Entity::PLACEHOLDER);
        yield_!();
        let owners = [owner, cx.owner()].map(|owner| owner.unwrap().entity().unwrap());
        for entity in [list[0], maybe.unwrap(), plan.target, owners[0], owners[1]] {
            see(world, entity);
        }
        see(world, Entity::from_bits(bits));
        assert_eq!(nobody, Entity::PLACEHOLDER);
    }

    assert_eq!(
        after_mapping(1, hold),
        ["new", "new", "new", "new", "new", "old"]
    );
}

/// Holds a value over a yield, and logs the entities that `Held` finds in it then.
#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn carry<T: Held>(#[world] world: &mut World, value: T) {
    yield_!();
    value
        .entities()
        .into_iter()
        .for_each(|entity| see(world, entity));
}

trait Held: Serialize + DeserializeOwned + Send + 'static {
    fn entities(self) -> Vec<Entity>;
}

/// Checks what a script sees in a value of its own type, which is made from the entity `$me`.
macro_rules! holds {
    ($(#[$meta:meta])* $kind:ident $shape:tt $($semicolon:literal)?, |$me:ident| $make:expr, |$it:pat_param| $find:expr, $seen:expr) => {{
        holds!(@define [$(#[$meta])*] $kind $shape);
        impl Held for Own {
            fn entities(self) -> Vec<Entity> {
                let $it = self else { panic!("it has become another variant") };
                Vec::from_iter($find)
            }
        }
        assert_eq!(after_mapping(1, |$me| carry($make)), $seen, "{}", stringify!($shape));
    }};
    (@define [$($meta:tt)*] struct ($($field:tt)*)) => {
        #[derive(Serialize, Deserialize)] $($meta)* struct Own($($field)*);
    };
    (@define [$($meta:tt)*] $kind:ident $shape:tt) => {
        #[derive(Serialize, Deserialize)] $($meta)* $kind Own $shape
    };
}

#[test]
#[allow(irrefutable_let_patterns, reason = "the macro also serves enums")]
fn tuples_maps_sets_and_the_games_own_types() {
    holds!(struct (Vec<(Entity, u64)>), |me| Own(vec![(me, me.to_bits())]), |Own(it)| [it[0].0, Entity::from_bits(it[0].1)], ["new", "old"]);
    holds!(struct (HashMap<Entity, f32>), |me| Own([(me, f32::NAN)].into()), |Own(it)| it.into_keys(), ["new"]);
    holds!(struct (BTreeMap<(u8, Entity), Box<Entity>>), |me| Own([((1, me), me.into())].into()), |Own(it)| it.into_iter().flat_map(|(key, value)| [key.1, *value]), ["new"; 2]);
    holds!(struct (HashSet<Entity>, EntityHashSet), |me| Own([me].into(), [me].into()), |Own(a, b)| a.into_iter().chain(b), ["new"; 2]);
    holds!(struct (Result<Option<Entity>, ()>, ChildOf, u128, Timer), |me| Own(Ok(Some(me)), ChildOf(me), u128::MAX, Timer::default()), |Own(a, b, ..)| [a.unwrap().unwrap(), b.0], ["new"; 2]);
    holds!(enum { Idle, Guard { ward: Entity, name: String } }, |me| Own::Guard { ward: me, name: "a".into() }, |Own::Guard { ward, .. }| [ward], ["new"]);
}

#[test]
#[allow(irrefutable_let_patterns, reason = "the macro also serves enums")]
fn types_whose_serde_attributes_hide_the_entity() {
    #[derive(Serialize, Deserialize)]
    enum Order {
        Escort(Entity, u64),
    }

    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Seed(u64);

    #[derive(Clone, Serialize, Deserialize)]
    #[serde(into = "u64", from = "u64")]
    struct Converted(Entity);

    impl From<u64> for Converted {
        fn from(bits: u64) -> Self {
            Self(Entity::from_bits(bits))
        }
    }

    impl From<Converted> for u64 {
        fn from(it: Converted) -> Self {
            it.0.to_bits()
        }
    }

    holds!(#[serde(transparent)] struct (Entity), |me| Own(me), |Own(it)| [it], ["new"]);
    holds!(#[serde(transparent)] struct (Owner), |me| Own(Owner::from_entity(me)), |Own(it)| it.entity(), ["new"]);
    holds!(struct (Seed, Signal, Converted), |me| Own(Seed(me.to_bits()), Signal::new(me.to_bits()), Converted(me)), |Own(a, b, c)| [Entity::from_bits(a.0), Entity::from_bits(b.id()), c.0], ["old", "old", "new"]);
    holds!(#[serde(untagged)] enum { Spot { x: f32 }, At(Entity) }, |me| Own::At(me), |Own::At(it)| [it], ["new"]);
    holds!(#[serde(untagged)] enum { At(Entity), Number(u64) }, |me| Own::At(me), |Own::At(it)| [it], ["new"]);
    holds!(#[serde(tag = "kind")] enum { Flee, Chase { prey: Entity } }, |me| Own::Chase { prey: me }, |Own::Chase { prey }| [prey], ["new"]);
    holds!(#[serde(tag = "kind", content = "of")] enum { Flee, Chase(Entity) }, |me| Own::Chase(me), |Own::Chase(it)| [it], ["new"]);
    holds!(struct { #[serde(flatten)] plan: Plan, #[serde(flatten)] order: Order }, |me| Own { plan: Plan { target: me }, order: Order::Escort(me, me.to_bits()) },
        |Own { plan, order: Order::Escort(ward, number) }| [plan.target, ward, Entity::from_bits(number)], ["new", "new", "old"]);
}

#[test]
fn numbers_with_rules_of_their_own_are_no_entities() {
    /// Bit 31 makes both look like an entity's bits.
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(try_from = "u64", into = "u64")]
    struct Ruled<const IS_ODD: bool>(u64);

    impl<const IS_ODD: bool> TryFrom<u64> for Ruled<IS_ODD> {
        type Error = &'static str;

        fn try_from(number: u64) -> Result<Self, &'static str> {
            let is_valid = if IS_ODD {
                number % 2 == 1
            } else {
                number < 1 << 40
            };
            is_valid.then_some(Self(number)).ok_or("against the rules")
        }
    }

    impl<const IS_ODD: bool> From<Ruled<IS_ODD>> for u64 {
        fn from(it: Ruled<IS_ODD>) -> Self {
            it.0
        }
    }

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn count(#[world] world: &mut World, odd: Ruled<true>, gold: Ruled<false>) {
        log(world, format!("{} {}", odd.0, gold.0));
    }

    let (mut app, registry) = (app(), Registry::new().with(count));
    let world = app.world_mut();
    world.spawn_coroutine(count(Ruled(1442695040888963407), Ruled(3_000_000_000)));
    let saved = world.save_scripts(&registry).unwrap();
    world.load_scripts(&registry, &saved, &mut ()).unwrap();
    assert_eq!(app.frame(), ["1442695040888963407 3000000000"]);
}

#[test]
#[allow(irrefutable_let_patterns, reason = "the macro also serves enums")]
fn a_field_that_is_not_read_back_says_nothing_of_others_of_its_type() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Target(Entity);

    holds!(struct { #[serde(skip_deserializing)] _seen: Option<Entity>, next: Option<Entity> }, |me| Own { _seen: Some(me), next: Some(me) }, |Own { next, .. }| next, ["new"]);
    holds!(struct { #[serde(skip_deserializing)] _seen: Option<Target>, next: Target }, |me| Own { _seen: Some(Target(me)), next: Target(me) }, |Own { next, .. }| [next.0], ["new"]);
}

#[test]
fn nested_named_boxed_and_recursive_coroutines() {
    #[co::coroutine(name = Named)]
    #[derive(Clone, Serialize, Deserialize)]
    fn named(#[world] world: &mut World, target: Entity) {
        yield_!(ticks(2));
        see(world, target);
    }

    #[co::coroutine(boxed)]
    #[derive(Clone, Serialize, Deserialize)]
    fn descend(#[world] world: &mut World, target: Entity, depth: u32) {
        let (bits, owner) = (target.to_bits(), Owner::from_entity(target));
        match depth {
            0 => yield_!(named(target)),
            _ => yield_!(descend(target, depth - 1)),
        }
        assert!(bits != target.to_bits() && owner.entity() == Some(target));
        see(world, target);
    }

    assert_eq!(after_mapping(1, |me| descend(me, 2)), ["new"; 4]);
    assert_eq!(after_mapping(1, named), ["new"]);
    assert_eq!(after_mapping(1, |me| look(me).boxed()), ["new"]);
}

#[test]
fn parts_of_combinators_and_the_outputs_that_a_join_keeps() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn combine(#[world] world: &mut World, me: Entity) {
        let early = join((pick(me, 1), race((pick(me, 1), 9.0)), pick(me, 3)));
        let ((first, second, third), list, ..) = yield_!(join((
            early,
            join_all([pick(me, 1), pick(me, 4)]),
            timeout(9.0, race_all([look(me)])),
            timeout(9.0, look(me)),
        )));
        let Either::First(second) = second else {
            return;
        };
        for entity in [first, second, third, list[0], list[1]] {
            see(world, entity);
        }
    }

    assert_eq!(after_mapping(2, combine), ["new"; 7]);
}

#[test]
fn a_games_own_instruction_alone_placed_and_in_a_combinator() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn alone(#[world] _: &mut World, target: Entity) {
        yield_!(Plan { target });
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn all(#[world] _: &mut World, target: Entity) {
        let plan = Plan { target };
        let placed = plan.clone().at(ResumePoint::Update);
        yield_!(join((
            alone(target),
            timeout(9.0, race((placed, 9.0))),
            plan
        )));
    }

    assert_eq!(after_mapping(1, all), ["new"; 3]);
}

#[test]
fn waits_that_have_not_been_yielded_yet() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn later(#[world] _: &mut World, target: Entity) {
        let (one, several) = (look(target), vec![look(target), look(target)]);
        let both = join((look(target), Plan { target }));
        yield_!();
        yield_!(one);
        yield_!(join_all(several));
        yield_!(both);
    }

    assert_eq!(after_mapping(1, later), ["new"; 5]);
}

#[test]
fn the_rest_of_a_loop() {
    macro_rules! check {
        ($me:ident, $list:ident: $pattern:pat => $item:expr, in $items:expr) => {{
            #[co::coroutine]
            #[derive(Clone, Serialize, Deserialize)]
            fn each(#[world] world: &mut World, $me: Entity, $list: Vec<Entity>) {
                let _ = (&$me, &$list);
                for $pattern in $items {
                    yield_!();
                    see(world, $item);
                }
            }

            let log = after_mapping(1, |me| each(me, vec![me, me]));
            assert_eq!(log, ["new"; 2], "{}", stringify!($items));
        }};
    }

    #[co::generator(yields = Entity)]
    #[derive(Clone, Serialize, Deserialize)]
    fn once(target: Entity) {
        yield_!(target);
    }

    #[co::generator(yields = Entity)]
    #[derive(Clone, Serialize, Deserialize)]
    fn twice(target: Entity) {
        yield_!(target);
        yield_from!(once(target));
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn adapted(#[world] world: &mut World, list: Vec<Entity>) {
        for (_, it) in list.into_iter().rev().enumerate() {
            yield_!();
            see(world, it);
        }
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn borrowed(#[world] world: &mut World, list: Vec<Entity>) {
        for it in &list[1..] {
            yield_!();
            see(world, *it);
        }
    }

    check!(me, list: it => it, in list);
    check!(me, list: it => it, in [me, me]);
    check!(me, list: it => it, in VecDeque::from(list));
    check!(me, list: (it, _) => it, in [(me, 1), (me, 2)]);
    check!(me, list: it => it, in twice(me));
    assert_eq!(after_mapping(1, |me| adapted(vec![me; 2])), ["new"; 2]);
    assert_eq!(after_mapping(1, |me| borrowed(vec![me; 3])), ["new"; 2]);
}

#[test]
fn the_clones_of_until_and_tween() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn poll(#[world] world: &mut World, me: Entity) {
        let (plan, scale) = (Plan { target: me }, 2.0);
        let (found, ()) = yield_!(join((
            until!(scale > 0.0 => me),
            tween!(0.1, |_| see(world, plan.target)),
        )));
        see(world, found);
    }

    assert_eq!(after_mapping(1, poll), ["new"; 2]);
}

#[test]
fn a_clone_whose_type_is_only_inferred_later_compiles() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn late(#[world] world: &mut World, me: Entity) {
        let (mut count, mut target) = (None, None);
        for _ in 0..2 {
            yield_!(until!(count.is_some() == target.is_some()));
            (count, target) = (Some(1_u8), Some(me));
        }
        see(world, target.unwrap());
    }

    assert_eq!(after_mapping(2, late), ["new"]);
}

#[test]
fn a_clean_up_that_is_pending() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn doomed(#[world] world: &mut World, me: Entity) {
        defer! { see(world, me); }
        yield_!(9.0);
    }

    let mut app = app();
    let (old, new) = (app.entity(), app.world_mut().spawn(Name::new("new")).id());
    let handle = app.scheduler(|scheduler| scheduler.spawn(doomed(old)));
    app.frame();
    app.scheduler(|scheduler| {
        scheduler.cancel(handle);
        scheduler.map_entities(&mut (old, new)).unwrap();
    });
    assert_eq!(app.frame(), ["new"]);
}

#[test]
fn a_listener_moves_to_the_new_entity_with_what_it_has_heard() {
    #[derive(EntityEvent, Clone, Serialize, Deserialize)]
    struct Poke(Entity);

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn feel(#[world] world: &mut World, me: Entity) {
        for Poke(poked) in yield_!(timeout(9.0, entity_events::<Poke>(me))).unwrap() {
            see(world, poked);
        }
    }

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn mourn(#[world] world: &mut World, friend: Entity) {
        yield_!(despawned(friend));
        log(world, "gone");
    }

    let mut app = app();
    let (old, new) = (app.entity(), app.world_mut().spawn(Name::new("new")).id());
    app.world_mut().spawn_coroutine(feel(old));
    app.world_mut().spawn_coroutine(mourn(old));
    app.frame();
    app.world_mut().trigger(Poke(old));
    app.scheduler(|scheduler| scheduler.map_entities(&mut (old, new)).unwrap());
    app.world_mut().trigger(Poke(old));
    app.world_mut().trigger(Poke(new));
    assert_eq!(app.frame(), ["new", "new"]);
    app.world_mut().despawn(new);
    assert_eq!(app.frame(), ["gone"]);
}

#[test]
fn an_owner_that_did_not_come_back_hands_nothing_to_the_entity_that_has_its_id() {
    let mut app = app();
    let (kept, lost) = (app.entity(), app.entity());
    app.world_mut()
        .entity_mut(kept)
        .spawn_coroutine(ticker("kept"));
    app.world_mut()
        .entity_mut(lost)
        .spawn_coroutine(ticker("lost"));
    app.frame();
    app.scheduler(|scheduler| {
        scheduler.pause_owner(Owner::from_entity(lost));
        scheduler.map_entities(&mut (kept, lost)).unwrap();
    });
    assert_eq!(app.frame(), ["lost ends", "kept"]);
}

#[test]
fn scripts_that_were_chosen_at_run_time_at_any_depth() {
    type Chosen = BoxedCloneCoroutine<'static, World>;

    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn run_all(#[world] _: &mut World, scripts: Vec<Chosen>) {
        yield_!(join_all(scripts));
    }

    #[co::coroutine(boxed)]
    #[derive(Serialize, Deserialize)]
    fn on_the_heap(#[world] _: &mut World, script: Chosen) {
        yield_!(script);
    }

    let nested = |me| {
        run_all(vec![
            look(me).boxed_clone(),
            run_all(vec![look(me).boxed_clone()]).boxed_clone(),
        ])
    };
    assert_eq!(after_mapping(1, nested), ["new"; 2]);
    assert_eq!(
        after_mapping(1, |me| on_the_heap(look(me).boxed_clone())),
        ["new"]
    );

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn run_one(#[world] _: &mut World, script: BoxedCoroutine<'static, World>) {
        yield_!(script);
    }

    let mut app = app();
    app.world_mut()
        .spawn_coroutine(run_one(look(Entity::PLACEHOLDER).boxed()));
    let error = app
        .scheduler(|it| it.map_entities(&mut (Entity::PLACEHOLDER, Entity::PLACEHOLDER)))
        .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("a `look` from `.boxed()`, so write `.boxed_clone()`"),
        "{error}"
    );
}

#[test]
fn combinators_however_they_were_built() {
    use coroutine_bevy::coroutine_core::race as first_of;

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn roundabout(#[world] _: &mut World, target: Entity) {
        let (mut plans, either) = (Vec::new(), first_of((Plan { target }, 9.0)));
        plans.push(timeout(9.0, Plan { target }));
        yield_!();
        yield_!(join((join_all(plans), either)));
    }

    assert_eq!(after_mapping(1, roundabout), ["new"; 2]);
}

#[test]
fn each_script_that_cannot_be_searched_is_named_and_the_rest_are_mapped() {
    #[co::coroutine]
    #[derive(Clone)]
    fn unsaved(#[world] world: &mut World, target: Entity) {
        see(world, target);
    }

    #[derive(Serialize, Deserialize)]
    struct ByHand<const MAPS: bool>(Entity);

    impl Coroutine<World> for ByHand<false> {
        type Output = ();

        fn resume(&mut self, _: &mut World, _: &mut Cx<World>) -> Step<Wait, ()> {
            Step::Complete(())
        }
    }

    impl Coroutine<World> for ByHand<true> {
        type Output = ();

        fn resume(&mut self, world: &mut World, _: &mut Cx<World>) -> Step<Wait, ()> {
            see(world, self.0);
            Step::Complete(())
        }

        fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
            map.value(self);
        }
    }

    let mut app = app();
    let [old, new] = ["old", "new"].map(|it| app.world_mut().spawn(Name::new(it)).id());
    let world = app.world_mut();
    world.spawn_coroutine(unsaved(old));
    world.spawn_coroutine(ByHand::<false>(old));
    world.spawn_coroutine(ByHand::<true>(old));
    let error = app
        .scheduler(|it| it.map_entities(&mut (old, new)))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "`ByHand` cannot be searched for entities: it is written by hand, and does not implement \
         `Coroutine::map_owners`; `unsaved` cannot be searched for entities: it cannot be saved, so \
         derive `Serialize` and `Deserialize` for it"
    );
    let unchanged = app.scheduler(|it| it.map_entities(&mut EntityHashMap::from([(old, old)])));
    assert_eq!(unchanged, Err(error));
    assert_eq!(app.frame(), ["old", "new"]);
}

#[test]
fn the_scripts_of_an_owner_that_is_mapped_to_the_placeholder_are_cancelled() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn mourn(#[world] world: &mut World, friend: Entity) {
        yield_!(despawned(friend));
        log(world, friend);
    }

    let mut app = app();
    let lost = app
        .world_mut()
        .spawn_empty()
        .spawn_coroutine(sleeper("lost"))
        .id();
    app.world_mut().spawn_coroutine(mourn(lost));
    app.frame();
    app.scheduler(|it| it.map_entities(&mut (lost, Entity::PLACEHOLDER)).unwrap());
    app.world_mut()
        .spawn_coroutine_with(owned_by(Entity::PLACEHOLDER), say("never"));
    assert_eq!(
        (app.frame(), app.running()),
        (vec!["lost ends".into(), "PLACEHOLDER".into()], 0)
    );
}

#[test]
fn a_field_that_serde_skips_is_reset_unless_no_id_can_have_changed() {
    #[derive(Serialize, Deserialize)]
    struct Cached(u32, #[serde(skip)] Option<Entity>);

    impl Held for Cached {
        fn entities(self) -> Vec<Entity> {
            self.1.into_iter().collect()
        }
    }

    assert_eq!(after_mapping(1, |me| carry(Cached(7, Some(me)))), NOTHING);

    let mut app = app();
    let kept = app.world_mut().spawn(Name::new("kept")).id();
    app.world_mut()
        .spawn_coroutine(carry(Cached(7, Some(kept))));
    app.frame();
    app.scheduler(|it| {
        it.map_entities(&mut ()).unwrap();
        it.map_entities(&mut EntityHashMap::from([(kept, kept)]))
            .unwrap();
    });
    assert_eq!(app.frame(), ["kept"]);
}

#[test]
fn a_conversion_that_panics_on_other_bits_is_mapped_and_sees_them_only_once() {
    static PANICS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone, Serialize, Deserialize)]
    #[serde(into = "u64", from = "u64")]
    struct Strict(Entity);

    impl From<u64> for Strict {
        fn from(bits: u64) -> Self {
            PANICS.fetch_add(Entity::try_from_bits(bits).is_none().into(), Relaxed);
            Self(Entity::from_bits(bits))
        }
    }

    impl From<Strict> for u64 {
        fn from(it: Strict) -> Self {
            it.0.to_bits()
        }
    }

    impl Held for Strict {
        fn entities(self) -> Vec<Entity> {
            vec![self.0]
        }
    }

    for _ in 0..3 {
        assert_eq!(after_mapping(1, |me| carry(Strict(me))), ["new"]);
    }
    assert_eq!(PANICS.load(Relaxed), 1);
}

#[test]
fn a_nested_boxed_machine_is_read_a_few_times_however_many_entities_it_holds() {
    static READS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Serialize)]
    struct Counted;

    impl<'de> Deserialize<'de> for Counted {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            READS.fetch_add(1, Relaxed);
            <()>::deserialize(from).map(|()| Self)
        }
    }

    #[derive(Clone, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Target(Entity);

    #[co::coroutine(boxed)]
    #[derive(Serialize, Deserialize)]
    fn army(#[world] world: &mut World, all: Vec<(Entity, Target)>, counted: Counted) {
        yield_!();
        let Counted = counted;
        for (entity, Target(target)) in all {
            see(world, entity);
            see(world, target);
        }
    }

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn general(#[world] _: &mut World, me: Entity) {
        yield_!(army(vec![(me, Target(me)); 200], Counted));
    }

    assert_eq!(after_mapping(1, general), ["new"; 400]);
    assert!(READS.load(Relaxed) < 10, "{READS:?}");
}

#[test]
fn boxed_machines_are_mapped_at_any_depth() {
    #[co::coroutine(boxed)]
    #[derive(Serialize, Deserialize)]
    fn descend(#[world] world: &mut World, target: Entity, depth: u32) {
        match depth {
            0 => yield_!(),
            _ => _ = yield_!(timeout(9.0, descend(target, depth - 1))),
        }
        see(world, target);
    }

    assert_eq!(after_mapping(1, |me| descend(me, 19)), ["new"; 20]);
}
