use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::prelude::*;

use crate::scene::*;

const ENEMIES: Owner = Owner::new(10);
const GOBLIN: Owner = Owner::new(11);
const WOLF: Owner = Owner::new(12);

/// The wolf belongs to the goblin, who is an enemy.
fn camp() -> Scene {
    let mut scene = Scene::new();
    scene.scheduler.set_owner_parent(WOLF, Some(GOBLIN));
    scene.scheduler.set_owner_parent(GOBLIN, Some(ENEMIES));
    scene
}

fn of(owner: Owner) -> SpawnOptions {
    SpawnOptions::new().owner(owner)
}

#[test]
fn a_pause_reaches_down_and_each_keeps_its_own() {
    let mut scene = camp();
    scene.start_with(of(WOLF), ticker("wolf"));
    scene.start_with(of(GOBLIN), ticker("goblin"));
    scene.start_with(OWNED, ticker("hero"));
    scene.scheduler.pause_owner(ENEMIES);
    assert!(!scene.scheduler.is_owner_paused(GOBLIN));
    assert_eq!(scene.run(1), "hero@1");
    scene.scheduler.pause_owner(WOLF);
    scene.scheduler.unpause_owner(ENEMIES);
    assert_eq!(scene.run(1), "goblin@2 hero@2");
    scene.scheduler.unpause_owner(WOLF);
    scene.scheduler.pause_owner(ENEMIES);
    scene.scheduler.set_owner_parent(WOLF, None);
    assert_eq!(scene.run(1), "wolf@3 hero@3");
}

#[test]
fn scales_multiply_in_waits_under_way() {
    let mut scene = camp();
    scene.start_with(of(WOLF), after(seconds(0.4), "wolf"));
    scene.start_with(of(GOBLIN), after(seconds(0.4), "goblin"));
    scene.run(2);
    scene.scheduler.set_owner_time_scale(ENEMIES, 0.5);
    scene.scheduler.set_owner_time_scale(WOLF, 0.5);
    assert_eq!(scene.scheduler.owner_time_scale(WOLF), 0.5);
    assert_eq!(scene.run(10), "goblin@6 wolf@10");
}

#[test]
fn cancelling_keeps_the_links_and_removing_forgets_them() {
    let mut scene = camp();
    for (owner, name) in [
        (WOLF, "a"),
        (ENEMIES, "b"),
        (HERO, "c"),
        (GOBLIN, "d"),
        (WOLF, "e"),
    ] {
        scene.start_with(of(owner), guarded(bell(), name));
    }
    scene.scheduler.pause_owner(WOLF);
    assert_eq!(scene.scheduler.cancel_owner(ENEMIES), 4);
    assert_eq!(scene.run(1), "~a@1 ~b@1 ~d@1 ~e@1");
    let links = |scene: &Scene| [WOLF, GOBLIN].map(|owner| scene.scheduler.owner_parent(owner));
    assert_eq!(links(&scene), [Some(GOBLIN), Some(ENEMIES)]);
    assert!(scene.scheduler.is_owner_paused(WOLF));

    scene.scheduler.remove_owner(GOBLIN);
    assert_eq!(links(&scene), [None, None]);
    assert!(!scene.scheduler.is_owner_paused(WOLF));
}

#[test]
fn a_cycle_changes_nothing_and_panics_except_through_a_remote() {
    let mut scene = camp();
    for parent in [WOLF, GOBLIN] {
        let link = || scene.scheduler.set_owner_parent(GOBLIN, Some(parent));
        let payload = catch_unwind(AssertUnwindSafe(link)).unwrap_err();
        assert!(payload.downcast_ref::<String>().unwrap().contains("cycle"));
    }
    let remote = scene.scheduler.remote();
    remote.set_owner_parent(GOBLIN, Some(WOLF));
    remote.set_owner_parent(HERO, Some(WOLF));
    scene.run(1);
    assert_eq!(scene.scheduler.owner_parent(GOBLIN), Some(ENEMIES));
    assert_eq!(scene.scheduler.owner_parent(HERO), Some(WOLF));
}

#[test]
fn a_cycle_is_found_through_any_branch_of_a_wide_tree() {
    let mut scheduler = Scheduler::<()>::new();
    // Each is the child of the one with half its number.
    for id in 2..32 {
        scheduler.set_owner_parent(Owner::new(id), Some(Owner::new(id / 2)));
    }
    for (owner, parent) in (1..32_u64).flat_map(|owner| (1..32_u64).map(move |it| (owner, it))) {
        let link = || scheduler.set_owner_parent(Owner::new(owner), Some(Owner::new(parent)));
        let is_refused = std::panic::catch_unwind(std::panic::AssertUnwindSafe(link)).is_err();
        assert_eq!(is_refused, (0..5).any(|up| parent >> up == owner));
        let before = (owner > 1).then(|| Owner::new(owner / 2));
        scheduler.set_owner_parent(Owner::new(owner), before);
    }
}
