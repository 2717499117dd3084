//! A system parameter as a coroutine's own gets one error, which points to `with_params`.
//!
//! The test compiles this file again with the mistakes in it. That reuses the build of Bevy, which a
//! separate project would repeat.

#![allow(unexpected_cfgs, reason = "only the test itself sets `with_mistakes`")]

use std::process::Command;

use coroutine_bevy::prelude::*;

#[cfg(with_mistakes)]
#[rustfmt::skip]
mod mistakes {
    use bevy_ecs::prelude::*;
    use coroutine_bevy::prelude::*;

    #[co::coroutine]
    fn chase(names: Query<&Name>) { // error
        yield_!(1.0);
        let _ = names.iter().count();
    }

    #[co::coroutine]
    fn summon(mut commands: Commands) { // error
        yield_!(1.0);
        commands.spawn_empty();
    }

    #[co::coroutine]
    #[derive(Clone)]
    fn rewindable(#[world] world: &mut World, mut commands: Commands, me: Entity) { // error
        yield_!(1.0);
        commands.entity(me).despawn();
        world.flush();
    }

    #[derive(Resource)]
    struct Gold(u32);

    #[co::coroutine]
    fn count(gold: Res<Gold>) -> u32 { // error
        yield_!(1.0);
        gold.0
    }

    #[co::coroutine]
    fn greet(name: Single<&Name>) -> usize { // error
        yield_!(1.0);
        name.len()
    }
}

#[test]
fn each_mistake_gets_one_error_that_points_to_with_params() {
    let features = [
        ("serde", cfg!(feature = "serde")),
        ("reflect", cfg!(feature = "reflect")),
    ];
    let features = features.iter().filter(|(_, on)| *on);
    let output = Command::new(env!("CARGO"))
        .args([
            "rustc",
            "-p",
            "coroutine-bevy",
            "--test",
            "rejected",
            "--message-format=json",
        ])
        .args(features.flat_map(|(name, _)| ["--features", name]))
        .args(["--", "--cfg", "with_mistakes"])
        .output()
        .unwrap();
    let lines = output.stdout.split(|&byte| byte == b'\n');
    let messages = lines.filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let mut found = Vec::new();
    for error in messages
        .map(|it| it["message"].clone())
        .filter(|it| it["level"] == "error")
    {
        let text = error["rendered"].as_str().unwrap();
        assert!(text.contains("with_params"), "{text}");
        found.push(error["spans"][0]["line_start"].as_u64().unwrap());
    }
    let source = include_str!("rejected.rs").lines().zip(1..);
    let marked = source.filter(|(line, _)| line.ends_with("// error"));
    found.sort_unstable();
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(
        found,
        Vec::from_iter(marked.map(|(_, number)| number)),
        "{log}"
    );
}

#[test]
fn a_games_own_type_of_such_a_name_is_stored() {
    struct Query(u32);

    #[co::coroutine]
    fn ask(#[world] answer: &mut u32, query: Query) {
        *answer = query.0;
    }

    let mut answer = 0;
    Scheduler::new().start(ask(Query(7)), &mut answer);
    assert_eq!(answer, 7);
}
