//! What the program that is built does with each script. It is no module of the test itself.

pub mod game;

use std::time::Duration;

use self::game::*;
use crate::story::{self, Author, Form, Patch, Story};

/// A frame in which each signal of `story` is sent.
fn frame(scheduler: &mut Scheduler<Game>, game: &mut Game, story: &Story) {
    for line in story.lines().iter().map(|it| it.line).filter(|line| line.form == Form::Signal) {
        scheduler.notify(Signal::new(line.words.into()));
    }
    scheduler.run_frame(Duration::from_secs(1), game);
}

fn play_on(mut scheduler: Scheduler<Game>, mut game: Game, story: &Story) -> Vec<String> {
    for _ in 0..2_000 {
        if scheduler.running_count() == 0 {
            return game.0;
        }
        frame(&mut scheduler, &mut game, story);
    }
    game.play("stuck");
    game.0
}

struct Saved {
    save: Save,
    game: Game,
    /// Each of the story's functions that it is in, outermost first, and the state there.
    states: Vec<(String, String)>,
    /// The id of its line.
    line: u32,
}

fn save_at_every_yield(story: &Story, registry: &Registry<Game>) -> Vec<Saved> {
    let (mut scheduler, mut game, run) = (Scheduler::new(), Game::default(), story::play(story));
    scheduler.spawn(registry.make("scene", ()).unwrap());
    let saves = run.stops.iter().enumerate().map(|(nth, stop)| {
        frame(&mut scheduler, &mut game, story);
        assert_eq!(game.0.len(), stop.seen);
        let save = scheduler.save(registry).unwrap();
        let json = serde_json::to_value(&save).unwrap();
        let mut states = Vec::new();
        add_states(&json["running"][0]["state"], &mut states);
        Saved {
            states,
            save: if nth % 2 == 0 { save } else { serde_json::from_value(json).unwrap() },
            game: game.clone(),
            line: stop.line.id,
        }
    });
    saves.collect()
}

fn add_states(value: &serde_json::Value, states: &mut Vec<(String, String)>) {
    value.as_array().into_iter().flatten().for_each(|it| add_states(it, states));
    for (key, inner) in value.as_object().into_iter().flatten() {
        if ["scene", "part", "ask"].contains(&key.trim_end_matches(char::is_numeric)) {
            states.push((key.clone(), inner.as_object().unwrap().keys().next().unwrap().clone()));
        }
        add_states(inner, states);
    }
}

/// The conflict of the outermost of these states that has one, and the position of that state.
fn conflict_of<'c>(states: &[(String, String)], conflicts: &'c [Conflict]) -> Option<(usize, &'c Conflict)> {
    states.iter().enumerate().find_map(|(depth, (function, state))| {
        let is_it = |it: &&Conflict| it.function() == function && it.decide(Move::Stale).split(' ').nth(1) == Some(state);
        Some((depth, conflicts.iter().find(is_it)?))
    })
}

/// Each line that a conflict offers must end it, and do what it says.
fn follow_advice((depth, conflict): (usize, &Conflict), saved: &Saved, patch: &Patch, registry: &Registry<Game>, record: &str) -> u64 {
    let advice = conflict.to_string();
    let lines: Vec<_> = advice.lines().filter(|line| line.starts_with("    ")).collect();
    for line in &lines {
        let mended = registry.clone().with_moves(line).unwrap();
        let left = mended.check(record).unwrap();
        // A state that it nests may have a conflict of its own.
        let next = conflict_of(&saved.states, &left);
        assert!(next.is_none_or(|it| it.0 > depth), "{line} leaves {left:?}");
        let mended = mended.on_stale("scene", |_: &Stale| Some(say("again")));
        let mut scheduler = Scheduler::new();
        let is_replaced = scheduler.load(&mended, &saved.save).unwrap().replaced.len() == 1;
        assert!(is_replaced == line.contains(" stale ") || is_replaced && next.is_some(), "{line}");
        let seen = play_on(scheduler, Game::default(), &patch.new);
        assert!(!seen.contains(&"stuck".into()), "{line}");
    }
    lines.len() as u64
}

/// `registries` are those of the story and then of each patch. Prints the figures.
pub fn try_all(seed: u64, edits: &[usize], registries: &[Registry<Game>]) {
    let mut author = Author::new(seed);
    let old = author.story();
    let (record, saves) = (registries[0].record(), save_at_every_yield(&old, &registries[0]));
    assert!(registries[0].check(&record).unwrap().is_empty());
    for (nth, (&edits, registry)) in edits.iter().zip(&registries[1..]).enumerate() {
        let (patch, conflicts) = (author.patch(&old, edits), registry.check(&record).unwrap());
        let [mut loaded, mut spared, mut spared_and_loaded, mut moves] = [0; 4];
        let mut mended = Vec::new();
        for saved in &saves {
            let place = format!("PATCH_SEED={seed}, patch {}, {:?}", nth + 1, saved.states);
            let (mut scheduler, is_spared) = (Scheduler::new(), patch.spares(saved.line));
            spared += u64::from(is_spared);
            match (scheduler.load(registry, &saved.save), conflict_of(&saved.states, &conflicts)) {
                (Ok(_), None) => {
                    let fault = patch.fault(&play_on(scheduler, saved.game.clone(), &patch.new));
                    assert_eq!(fault, None, "{place}");
                    (loaded, spared_and_loaded) = (loaded + 1, spared_and_loaded + u64::from(is_spared));
                }
                (Err(error), Some(conflict)) => {
                    assert_eq!(error.kind, LoadErrorKind::Stale, "{place}");
                    // If several of its states have a conflict, a load names the first that it meets.
                    let mut all = saved.states.chunks(1).filter_map(|state| conflict_of(state, &conflicts));
                    assert!(all.any(|it| error.to_string().contains(it.1.state())), "{place}: {error}");
                    if !mended.contains(&saved.line) {
                        mended.push(saved.line);
                        moves += follow_advice(conflict, saved, &patch, registry, &record);
                    }
                }
                disagreement => panic!("{place}: {disagreement:?}"),
            }
        }
        println!("1 {} {loaded} {spared} {spared_and_loaded} {moves}", saves.len());
    }
}
