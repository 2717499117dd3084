//! `map_entities` reaches every entity that a script holds, once.

use std::collections::VecDeque;
use std::task::Poll;

use bevy_ecs::entity::{EntityHashMap, MapEntities};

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
    app.scheduler(|scheduler| scheduler.map_entities(&mut map));
    let log = (0..12).flat_map(|_| app.frame()).collect();
    assert_eq!(app.running(), 0);
    log
}

#[derive(Clone, MapEntities)]
struct Plan {
    #[entities]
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
#[derive(Clone)]
fn look(#[world] world: &mut World, target: Entity) {
    yield_!(ticks(2));
    see(world, target);
}

/// It has no world, so nothing ties it to Bevy but its parameter.
#[co::coroutine]
#[derive(Clone)]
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

#[test]
fn a_large_local_that_stays_in_place() {
    #[co::coroutine]
    fn crowd(#[world] world: &mut World, me: Entity) {
        let mut many = [me; 200];
        for index in 0..2 {
            many.swap(0, 1);
            yield_!();
            see(world, many[index]);
        }
    }

    assert_eq!(after_mapping(1, crowd), ["new"; 2]);
}

#[test]
fn a_type_parameter_by_its_bounds() {
    #[co::coroutine]
    fn carry<A: MapEntities, B>(known: A, unknown: B) -> (A, B) {
        yield_!();
        (known, unknown)
    }

    #[co::coroutine]
    fn both(#[world] world: &mut World, me: Entity) {
        let (known, unknown) = yield_!(carry(me, me));
        see(world, known);
        see(world, unknown);
    }

    assert_eq!(after_mapping(1, both), ["new", "old"]);
}

#[test]
fn nested_named_boxed_and_recursive_coroutines() {
    #[co::coroutine(name = Named)]
    fn named(#[world] _: &mut World, target: Entity) {
        let inner: BoxedCoroutine<'static, World> = look(target).boxed();
        yield_!(inner);
    }

    #[co::coroutine(boxed)]
    fn descend(#[world] world: &mut World, target: Entity, depth: u32) {
        match depth {
            0 => yield_!(named(target)),
            _ => yield_!(descend(target, depth - 1)),
        }
        see(world, target);
    }

    assert_eq!(after_mapping(1, |me| descend(me, 2)), ["new"; 4]);
}

#[test]
fn parts_of_combinators_and_the_outputs_that_a_join_keeps() {
    #[co::coroutine]
    #[derive(Clone)]
    fn combine(#[world] world: &mut World, me: Entity) {
        let early = join((pick(me, 1), race((pick(me, 1), 9.0)), pick(me, 3)));
        let ((first, second, third), list, ..) = yield_!(join((
            early,
            join_all([pick(me, 1), pick(me, 4)]),
            timeout(9.0, race_all([look(me)])),
            timeout(9.0, look(me).boxed_clone()),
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
    fn alone(#[world] _: &mut World, target: Entity) {
        yield_!(Plan { target });
    }

    #[co::coroutine]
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
            #[derive(Clone)]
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
    #[derive(Clone)]
    fn once(target: Entity) {
        yield_!(target);
    }

    #[co::generator(yields = Entity)]
    #[derive(Clone)]
    fn twice(target: Entity) {
        yield_!(target);
        yield_from!(once(target));
    }

    #[co::coroutine]
    #[derive(Clone)]
    fn adapted(#[world] world: &mut World, list: Vec<Entity>) {
        for (_, it) in list.into_iter().rev().enumerate() {
            yield_!();
            see(world, it);
        }
    }

    #[co::coroutine]
    #[derive(Clone)]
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
    #[derive(Clone)]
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
        scheduler.map_entities(&mut (old, new));
    });
    assert_eq!(app.frame(), ["new"]);
}

#[test]
fn a_listener_moves_to_the_new_entity_with_what_it_has_heard() {
    #[derive(EntityEvent, Clone, MapEntities)]
    struct Poke(#[entities] Entity);

    #[co::coroutine]
    fn feel(#[world] world: &mut World, me: Entity) {
        for Poke(poked) in yield_!(timeout(9.0, entity_events::<Poke>(me))).unwrap() {
            see(world, poked);
        }
    }

    #[co::coroutine]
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
    app.scheduler(|scheduler| scheduler.map_entities(&mut (old, new)));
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
        scheduler.map_entities(&mut (kept, lost));
    });
    assert_eq!(app.frame(), ["lost ends", "kept"]);
}

#[test]
fn a_type_that_is_several_things_at_once_is_mapped_once() {
    use coroutine_bevy::coroutine_core::engine::OwnerMap;

    /// The flags say whether it is a coroutine, an instruction and a generator.
    struct Hybrid<const C: bool, const I: bool, const G: bool>(Owner);

    impl<const I: bool, const G: bool> Coroutine<World> for Hybrid<true, I, G> {
        type Output = ();

        fn resume(&mut self, _: &mut World, _: &mut Cx<World>) -> Step<Wait, ()> {
            Step::Complete(())
        }

        fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
            self.0 = map(self.0);
        }
    }

    impl<const C: bool, const G: bool> Instruction<World> for Hybrid<C, true, G> {
        type Output = ();

        fn poll(&mut self, _: &mut World, _: &mut Cx<World>) -> Poll<()> {
            Poll::Ready(())
        }

        fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
            self.0 = map(self.0);
        }
    }

    impl<const C: bool, const I: bool> Generator for Hybrid<C, I, true> {
        type Yield = ();
        type Return = ();

        fn resume(&mut self, (): ()) -> Step<(), ()> {
            Step::Complete(())
        }

        fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
            self.0 = map(self.0);
        }
    }

    #[co::coroutine]
    fn hold(#[world] world: &mut World, me: Entity) {
        let owner = Owner::from_entity(me);
        let (a, b) = (
            Hybrid::<true, true, false>(owner),
            Hybrid::<true, false, true>(owner),
        );
        let (c, d) = (
            Hybrid::<false, true, true>(owner),
            vec![Hybrid::<true, true, true>(owner)],
        );
        yield_!(Hybrid::<true, false, true>(owner));
        yield_!(Hybrid::<false, true, true>(owner));
        for held in [&a.0, &b.0, &c.0, &d[0].0] {
            see(world, held.entity().unwrap());
        }
    }

    assert_eq!(after_mapping(1, hold), ["new"; 4]);
}
