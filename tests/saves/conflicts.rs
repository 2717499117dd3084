//! Each kind of conflict makes a state stale, in a load and in a check alike, and harmless edits do not.
//! `tests/patches` tries random ones.

use std::task::Poll;

use coroutine_core::prelude::*;

use crate::formats::FORMATS;
use crate::scene::{Log, play};

#[co::coroutine(save)]
pub fn say(#[world] log: &mut Log, line: &'static str) {
    log.push(line.into());
    yield_!();
}

/// The player takes the last option.
#[co::coroutine(save)]
pub fn choose(#[world] _: &mut Log, options: Vec<&'static str>, patience: f32) -> usize {
    yield_!();
    options.len() - usize::from(patience > 0.0)
}

/// A module with a `scene` of each body, and a `registry` of just that.
macro_rules! versions {
    ($($name:ident($log:ident) $(with { $($item:item)* })? $body:block)*) => {$(
        pub mod $name {
            use super::*;

            $($($item)*)?

            #[co::coroutine]
            #[derive(Serialize, Deserialize)]
            pub fn scene(#[world] $log: &mut Log) $body

            #[allow(dead_code, reason = "some are only nested")]
            pub fn registry() -> Registry<Log> {
                Registry::new().with(scene)
            }
        }
    )*};
}

pub(crate) use versions;

/// A save of `scene` after so many frames.
pub fn save_after(frames: usize, registry: &Registry<Log>) -> Save {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(registry.make("scene", ()).unwrap());
    play(&mut scheduler, frames);
    scheduler.save(registry).unwrap()
}

/// What is left to see after a load, or why it is refused. It is the same in every format.
pub fn rest(save: &Save, registry: &Registry<Log>) -> Result<String, String> {
    let each = FORMATS.map(|format| match format.load(registry, &format.write(save)) {
        Ok(mut scheduler) => Ok(play(&mut scheduler, 20).join(", ")),
        Err(error) => Err(format!("{:?}: {error}", error.kind)),
    });
    assert!(each.iter().all(|rest| *rest == each[0]), "{each:?}");
    each[0].clone()
}

#[track_caller]
pub fn is_stale(old: Registry<Log>, frames: usize, new: Registry<Log>, cause: &str) {
    let error = rest(&save_after(frames, &old), &new).unwrap_err();
    assert!(
        error.starts_with("Stale") && error.contains(cause),
        "{error}"
    );
    let conflicts = new.check(&old.record()).unwrap();
    let is_it = |it: &Conflict| error.contains(it.state()) && it.to_string().contains(cause);
    assert!(conflicts.iter().any(is_it), "{error}\n{conflicts:?}");
}

#[track_caller]
pub fn goes_on(old: Registry<Log>, frames: usize, new: Registry<Log>, expected: &str) {
    assert_eq!(rest(&save_after(frames, &old), &new), Ok(expected.into()));
    assert_eq!(new.check(&old.record()).unwrap(), []);
}

/// Compares two of the [`versions`], from a save after so many frames.
macro_rules! patch {
    ($old:ident, $frames:literal, $new:ident, $outcome:ident, $text:literal) => {
        $outcome($old::registry(), $frames, $new::registry(), $text)
    };
}

versions! {
    gift(log) { yield_!(say("Take this.")); log.push("key".into()); yield_!(say("Go.")); }
    gift_first(log) { log.push("key".into()); yield_!(say("Take this.")); yield_!(say("Go.")); }
    gift_cut(log) { log.push("key".into()); yield_!(say("Go.")); }
    gift_reworded(log) { yield_!('named: say("Here.")); log.push("key".into()); yield_!(say("Go!")); }
    gift_ambiguous(log) { yield_!(say("Hm.")); yield_!(say("Here.")); log.push("key".into()); yield_!(say("Go.")); }
    gift_wrapped(log) { if log.len() > 9 { yield_!(say("Take this.")); log.push("key".into()); } yield_!(say("Go.")); }
    gift_locked(log) { defer! { log.push("free".into()); } yield_!(say("Take this.")); log.push("key".into()); yield_!(say("Go.")); }
}

#[test]
fn a_state_needs_one_place_that_nothing_has_crossed() {
    patch!(
        gift,
        1,
        gift_first,
        is_stale,
        "`log.push(\"key\".into())` has crossed it"
    );
    patch!(
        gift,
        1,
        gift_cut,
        is_stale,
        "at `yield_!(say(\"Take this.\"))`"
    );
    patch!(gift, 1, gift_ambiguous, is_stale, "no place");
    patch!(gift, 1, gift_reworded, goes_on, "key, Go!");
    patch!(gift, 1, gift_wrapped, goes_on, "key, Go.");
}

versions! {
    key_before(log) { log.push("key".into()); yield_!(say("Go.")); }
    key_after(log) { yield_!(say("Go.")); log.push("key".into()); }
    key_again(log) { log.push("key".into()); yield_!(say("Go.")); log.push("key".into()); }
    key_either(log) { if log.len() > 9 { log.push("key".into()); } yield_!(say("Go.")); if log.len() < 9 { log.push("key".into()); } }
}

#[test]
fn a_copy_under_another_condition_does_not_hide_a_crossing() {
    patch!(key_before, 1, key_either, is_stale, "has crossed it");
    patch!(key_after, 1, key_either, is_stale, "has crossed it");
    patch!(key_either, 1, key_before, is_stale, "has crossed it");
    patch!(key_before, 1, key_again, goes_on, "key");
}

#[test]
fn its_pending_clean_up_must_be_the_same() {
    patch!(gift, 1, gift_locked, is_stale, "`defer!` blocks differ");
    patch!(gift_locked, 1, gift, is_stale, "`defer!` blocks differ");
}

#[test]
fn accept_goes_on_wherever_there_is_a_place() {
    let (save, mut scheduler) = (save_after(1, &gift::registry()), Scheduler::new());
    (scheduler.load_with(&gift_locked::registry(), &save, OnStale::Accept)).unwrap();
    assert_eq!(play(&mut scheduler, 9), ["key", "Go.", "free"]);
    let lost = scheduler.load_with(&gift_cut::registry(), &save, OnStale::Accept);
    assert_eq!(lost.unwrap_err().kind, LoadErrorKind::Stale);
}

versions! {
    trial(log) { if log.is_empty() { yield_!(say("I see.")); } else { log.push("jailed".into()); } }
    trial_swapped(log) { if log.is_empty() { log.push("jailed".into()); } else { yield_!(say("I see.")); } }
    drill(log) { for _ in 0..2 { yield_!(); log.push("paid".into()); } }
    drill_paid_once(log) { for _ in 0..2 { yield_!(); } log.push("paid".into()); }
    drill_longer(log) { for _ in 0..5 { yield_!(); log.push("paid".into()); } }
}

#[test]
fn it_stays_in_its_branch_and_its_loops() {
    patch!(trial, 1, trial_swapped, is_stale, "another branch");
    patch!(drill, 2, drill_paid_once, is_stale, "has crossed it");
    patch!(drill, 2, drill_longer, goes_on, "paid");
}

versions! {
    menu(log) { let pick = yield_!(choose(vec!["Kill", "Spare"], 1.0)); yield_!(); log.push(pick.to_string()); }
    menu_retuned(log) { let pick = yield_!(choose(vec!["Kill", "Spare"], 2.5)); yield_!(); log.push(pick.to_string()); }
    menu_grown(log) { let pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)); yield_!(); log.push(pick.to_string()); }
    listed(log) { let all = vec!["Kill", "Spare"]; let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); }
    listed_grown(log) { let all = vec!["Ask", "Kill", "Spare"]; let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); }
    constant(log) with { const ALL: [&str; 2] = ["Kill", "Spare"]; }
        { let pick = yield_!(choose(ALL.to_vec(), 1.0)); log.push(pick.to_string()); }
    constant_swapped(log) with { const ALL: [&str; 2] = ["Spare", "Kill"]; }
        { let pick = yield_!(choose(ALL.to_vec(), 1.0)); log.push(pick.to_string()); }
    pair(log) { let both = (yield_!('a: choose(vec!["a"], 1.0)), yield_!('b: choose(vec!["b", "c"], 1.0)), yield_!('c:)); log.push(format!("{both:?}")); }
    pair_swapped(log) { let both = (yield_!('b: choose(vec!["b", "c"], 1.0)), yield_!('a: choose(vec!["a"], 1.0)), yield_!('c:)); log.push(format!("{both:?}")); }
}

#[test]
fn an_answer_is_never_taken_for_another() {
    patch!(menu, 1, menu_retuned, goes_on, "1");
    patch!(menu, 1, menu_grown, is_stale, "its value is used");
    patch!(menu, 2, menu_grown, is_stale, "`pick` holds an answer");
    patch!(listed, 1, listed_grown, is_stale, "its value is used");
    patch!(constant, 1, constant_swapped, is_stale, "its value is used");
    patch!(pair, 3, pair_swapped, is_stale, "may have changed places");
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Give<T>(T);

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Take(u32);

impl<T> Instruction<Log> for Give<T> {
    type Output = ();

    fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> Poll<()> {
        Poll::Ready(())
    }
}

impl Instruction<Log> for Take {
    type Output = ();

    fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> Poll<()> {
        Poll::Ready(())
    }
}

versions! {
    smith(_log) { yield_!(say("A blade.")); }
    priest(_log) { yield_!(say("Bless you.")); }
    smith_moved(_log) { yield_!(say("A blade.")); }
    at_the_smith(_log) { yield_!('visit: smith::scene()); }
    at_the_priest(_log) { yield_!('visit: priest::scene()); }
    at_the_moved_smith(log) { yield_!('visit: smith_moved::scene()); log.push("left".into()); }
    giving(_log) { yield_!('deal: Give(5_u32)); }
    taking(_log) { yield_!('deal: Take(5)); }
    giving_in_time(_log) { yield_!('deal: timeout(9.0, Give(5_u32))); }
    taking_in_time(_log) { yield_!('deal: timeout(9.0, Take(5))); }
    hunt(_log) with { const DIED: Signal = Signal::named("boss"); } { yield_!(DIED); }
    hunt_renamed(_log) with { const SLAIN: Signal = Signal::named("boss"); } { yield_!(SLAIN); }
    hunt_changed(log) with { pub const DIED: Signal = Signal::named("ogre"); } { yield_!(DIED); log.push("done".into()); }
    hunt_inside(_log) { const DIED: Signal = Signal::named("troll"); yield_!(DIED); }
}

#[test]
fn it_waits_for_the_same_thing() {
    patch!(
        at_the_smith,
        1,
        at_the_priest,
        is_stale,
        "smith::scene` where the code runs"
    );
    patch!(at_the_smith, 1, at_the_moved_smith, goes_on, "left");
    patch!(giving, 1, taking, is_stale, "waited for a `Give<u32>`");
    patch!(
        giving_in_time,
        1,
        taking_in_time,
        is_stale,
        "of other kinds"
    );
    patch!(hunt, 1, hunt_renamed, goes_on, "");
    patch!(hunt, 1, hunt_changed, is_stale, "another signal");
    patch!(hunt, 1, hunt_inside, is_stale, "another signal");
}

#[test]
fn a_signal_that_is_accepted_is_the_new_one() {
    let (save, mut scheduler) = (save_after(1, &hunt::registry()), Scheduler::new());
    (scheduler.load_with(&hunt_changed::registry(), &save, OnStale::Accept)).unwrap();
    scheduler.notify(hunt_changed::DIED);
    assert_eq!(play(&mut scheduler, 2), ["done"]);
}

versions! {
    loot(_log) with { const LOOT: &[&str] = &["sword", "sheild"]; } { for item in LOOT { yield_!(say(item)); } }
    loot_mended(_log) with { const LOOT: &[&str] = &["sword", "shield"]; } { for item in LOOT { yield_!(say(item)); } }
    loot_last(_log) with { const LOOT: &[&str] = &["sword", "sheild", "map"]; } { for item in LOOT { yield_!(say(item)); } }
    loot_first(_log) with { const LOOT: &[&str] = &["map", "sword", "sheild"]; } { for item in LOOT { yield_!(say(item)); } }
    loot_shorter(_log) with { const LOOT: &[&str] = &["sword"]; } { for item in LOOT { yield_!(say(item)); } }
    owned(_log) with { const LOOT: [&str; 2] = ["sword", "shield"]; } { for item in LOOT { yield_!(say(item)); } }
    owned_first(_log) with { const LOOT: [&str; 3] = ["map", "sword", "shield"]; } { for item in LOOT { yield_!(say(item)); } }
}

#[test]
fn its_loop_repeats_and_skips_no_item() {
    patch!(loot, 1, loot_mended, goes_on, "shield");
    patch!(loot, 1, loot_last, goes_on, "sheild, map");
    patch!(loot, 1, loot_first, is_stale, "would repeat, skip or lack");
    patch!(loot, 2, loot_shorter, is_stale, "is shorter");
    patch!(owned, 1, owned_first, goes_on, "shield");
}

pub struct Boss<const ID: u64>;

#[coroutines]
impl<const ID: u64> Boss<ID> {
    const DIED: Signal = Signal::new(ID);

    #[coroutine(save)]
    fn scene(#[world] _: &mut Log) {
        yield_!(Self::DIED);
    }

    #[coroutine(save, boxed)]
    fn boxed_scene(#[world] _: &mut Log) {
        yield_!(Self::DIED);
    }
}

#[co::coroutine(save, name = Hunt)]
fn named_hunt<const ID: u64>(#[world] _: &mut Log) {
    let died: Signal = Signal::new(ID);
    yield_!(died);
}

#[test]
fn a_constant_is_seen_in_an_impl_in_a_box_and_under_a_name() {
    macro_rules! differs {
        ($old:expr, $new:expr) => {
            let [old, new] = [
                Registry::new().with_name("scene", $old),
                Registry::new().with_name("scene", $new),
            ];
            is_stale(old, 1, new, "another signal");
        };
    }
    differs!(Boss::<1>::scene, Boss::<2>::scene);
    differs!(Boss::<1>::boxed_scene, Boss::<2>::boxed_scene);
    differs!(named_hunt::<1>, named_hunt::<2>);
}
