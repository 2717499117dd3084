//! An unnamed state is found again by what stands around it. The compiler's own tests try many edits.

use coroutine_core::prelude::*;

use crate::patches::{as_hero, scripts};
use crate::scene::Log;

use crate::formats::FORMATS;
use crate::scene::play;

scripts! {
    fn say(#[world] log: &mut Log, line: &'static str) {
        log.push(line.into());
        yield_!();
    }

    fn scene(#[world] log: &mut Log) {
        yield_!(say("Halt"));
        yield_!(say("Who gose there?"));
        log.push("horn".into());
        yield_!();
        let drums = format!("drums{:?}", yield_!());
        log.push(drums);
        yield_!(say("Cut me"));
        yield_!(say("Pass"));
    }
    fn patched(#[world] log: &mut Log) {
        yield_!(say("Psst"));
        if log.len() > 99 {
            yield_!(say("Halt"));
            yield_!(say("Who goes there?"));
        }
        log.push("horn".into());
        yield_!();
        log.push("flute".into());
        yield_!();
        let drums = format!("drums{:?}", yield_!());
        log.push(drums);
        yield_!(say("Pass"));
    }

    fn half_named(#[world] log: &mut Log) {
        yield_!('first: ticks(1));
        log.clear();
        log.clear();
        yield_!(ticks(1));
        log.push("old".into());
    }
    fn names_moved(#[world] log: &mut Log) {
        yield_!(ticks(1));
        log.push("unnamed".into());
        yield_!('first: ticks(1));
        log.push("named".into());
    }
}

/// What is left to see after a load of each frame's save, or `stale`.
fn rests(mut old: Scheduler<Log>, before: &Registry<Log>, after: &Registry<Log>) -> Vec<String> {
    let mut rests = Vec::new();
    play(&mut old, 1);
    while old.running_count() > 0 {
        let each = FORMATS.map(
            |format| match format.load(after, &format.save(&old, before)) {
                Ok(mut loaded) => play(&mut loaded, 20).join(", "),
                Err(error) => format!("{:?}", error.kind),
            },
        );
        assert!(each.iter().all(|rest| *rest == each[0]), "{each:?}");
        rests.push(each[0].clone());
        play(&mut old, 1);
    }
    rests
}

#[test]
fn a_scene_goes_on_from_the_same_line_in_the_new_code() {
    let mut old = Scheduler::new();
    old.spawn(scene());
    let expected = [
        "Who goes there?, horn, flute, drums(), Pass",
        "horn, flute, drums(), Pass",
        "flute, drums(), Pass",
        "drums(), Pass",
        "Stale",
        "",
    ];
    assert_eq!(rests(old, &as_hero!(scene), &as_hero!(patched)), expected);
}

#[test]
fn a_state_that_has_kept_its_name_is_not_given_to_another() {
    let mut old = Scheduler::new();
    old.spawn(half_named());
    let rests = rests(old, &as_hero!(half_named), &as_hero!(names_moved));
    assert_eq!(rests, ["named", "unnamed, named"]);
}

mod other {
    use super::*;

    scripts! {
        pub fn say(#[world] log: &mut Log, line: &'static str) {
            yield_!(ticks(2));
            log.push(line.to_uppercase());
        }
    }
}

#[test]
fn two_functions_of_one_name_keep_their_own_outlines() {
    scripts! {
        fn duet(#[world] _: &mut Log) {
            yield_!(join((say("one"), other::say("two"))));
        }
    }
    let mut old = Scheduler::new();
    old.spawn(duet());
    assert_eq!(rests(old, &as_hero!(duet), &as_hero!(duet)), ["TWO", "TWO"]);
}
