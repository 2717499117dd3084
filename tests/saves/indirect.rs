//! Conflicts that do not show in the words of the yield itself.

use coroutine_core::prelude::*;

use crate::conflicts::{choose, goes_on, is_stale, rest, save_after, say, versions};
use crate::scene::Log;

enum Door {
    Front,
    Back,
}

impl Door {
    fn signal(self) -> Signal {
        Signal::new(self as u64)
    }
}

fn act(log: &mut Log, deed: &str) -> f32 {
    log.push(deed.into());
    9.0
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn grant<T>(#[world] log: &mut Log, amount: usize) {
    yield_!(9.0);
    log.push(format!("{amount} {}", std::any::type_name::<T>()));
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn locked(#[world] log: &mut Log) {
    defer! { log.push("unlock".into()); }
    yield_!(9.0);
}

versions! {
    branching(log) {
        let options = if log.len() < 9 { vec!["Kill", "Spare"] } else { vec!["Go"] }; let pick = yield_!(choose(options, 1.0)); log.push(pick.to_string());
    }
    branching_patched(log) {
        let options = if log.len() < 9 { vec!["Ask", "Kill", "Spare"] } else { vec!["Go"] }; let pick = yield_!(choose(options, 1.0)); log.push(pick.to_string());
    }
    built(log) {
        let asking = choose(Vec::from(["Kill", "Spare"]), 1.0); let pick = yield_!(asking); log.push(pick.to_string());
    }
    built_patched(log) {
        let asking = choose(Vec::from(["Ask", "Kill", "Spare"]), 1.0); let pick = yield_!(asking); log.push(pick.to_string());
    }
    associated(log) with { struct Menu; impl Menu { const ALL: &[&str] = &["Kill", "Spare"]; } } {
        let pick = yield_!(choose(Menu::ALL.to_vec(), 1.0)); log.push(pick.to_string());
    }
    associated_patched(log) with { struct Menu; impl Menu { const ALL: &[&str] = &["Ask", "Kill", "Spare"]; } } {
        let pick = yield_!(choose(Menu::ALL.to_vec(), 1.0)); log.push(pick.to_string());
    }
}

#[test]
fn a_menu_is_followed_through_locals_and_constants() {
    is_stale(
        branching::registry(),
        1,
        branching_patched::registry(),
        "its value is used",
    );
    is_stale(
        built::registry(),
        1,
        built_patched::registry(),
        "its value is used",
    );
    is_stale(
        associated::registry(),
        1,
        associated_patched::registry(),
        "its value is used",
    );
}

versions! {
    timed(log) {
        let Some(pick) = yield_!(timeout(9.0, choose(vec!["Kill", "Spare"], 1.0))) else { return }; yield_!(9.0); log.push(pick.to_string());
    }
    timed_patched(log) {
        let Some(pick) = yield_!(timeout(9.0, choose(vec!["Ask", "Kill", "Spare"], 1.0))) else { return }; yield_!(9.0); log.push(pick.to_string());
    }
    derived(log) {
        let first = yield_!(choose(vec!["Kill", "Spare"], 1.0)); let pick = first + 1; yield_!(9.0); log.push(pick.to_string());
    }
    derived_patched(log) {
        let first = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)); let pick = first + 1; yield_!(9.0); log.push(pick.to_string());
    }
    matched(log) {
        if let pick @ 1.. = yield_!(choose(vec!["Kill", "Spare"], 1.0)) { yield_!(9.0); log.push(pick.to_string()); }
    }
    matched_patched(log) {
        if let pick @ 1.. = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)) { yield_!(9.0); log.push(pick.to_string()); }
    }
    passed(_log) { let pick = yield_!(choose(vec!["Kill", "Spare"], 1.0)); yield_!(grant::<u8>(pick)); }
    passed_patched(_log) { let pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)); yield_!(grant::<u8>(pick)); }
}

#[test]
fn an_answer_is_followed_through_patterns_and_operands() {
    is_stale(
        timed::registry(),
        3,
        timed_patched::registry(),
        "holds an answer",
    );
    is_stale(
        derived::registry(),
        3,
        derived_patched::registry(),
        "holds an answer",
    );
    is_stale(
        matched::registry(),
        3,
        matched_patched::registry(),
        "holds an answer",
    );
    is_stale(
        passed::registry(),
        3,
        passed_patched::registry(),
        "holds an answer",
    );
}

versions! {
    made(log) { let signal = Door::Front.signal(); yield_!(signal); log.clear(); }
    made_patched(log) { let signal = Door::Back.signal(); yield_!(signal); log.clear(); }
    in_a_part(log) { yield_!(timeout(9.0, Door::Front.signal())); log.clear(); }
    in_a_part_patched(log) { yield_!(timeout(9.0, Door::Back.signal())); log.clear(); }
    held(log) with { const BELL: Signal = Signal::new(1); } {
        let signal = BELL; yield_!(9.0); yield_!(signal); log.clear();
    }
    held_patched(log) with { const BELL: Signal = Signal::new(2); } {
        let signal = BELL; yield_!(9.0); yield_!(signal); log.clear();
    }
}

#[test]
fn a_signal_is_followed_through_locals_and_parts() {
    is_stale(
        made::registry(),
        1,
        made_patched::registry(),
        "another signal",
    );
    is_stale(
        in_a_part::registry(),
        1,
        in_a_part_patched::registry(),
        "come from elsewhere",
    );
    is_stale(
        held::registry(),
        1,
        held_patched::registry(),
        "holds a signal",
    );
}

versions! {
    indexed(log) with { const LINES: &[&str] = &["Kill", "Spare"]; } {
        for nth in 0..LINES.len() { yield_!(say(LINES[nth])); log.push(nth.to_string()); }
    }
    indexed_patched(log) with { const LINES: &[&str] = &["Ask", "Kill", "Spare"]; } {
        for nth in 0..LINES.len() { yield_!(say(LINES[nth])); log.push(nth.to_string()); }
    }
    counted(log) with { const LINES: &[&str] = &["Ask", "Kill", "Spare"]; } {
        let (count, mut nth) = (LINES.len(), 0); while nth < count { yield_!(say(LINES[nth])); nth += 1; } log.clear();
    }
    counted_patched(log) with { const LINES: &[&str] = &["Kill", "Spare"]; } {
        let (count, mut nth) = (LINES.len(), 0); while nth < count { yield_!(say(LINES[nth])); nth += 1; } log.clear();
    }
    zipped(log) with { const COSTS: &[u32] = &[1, 2, 3]; const LINES: &[&str] = &["Kill", "Spare"]; } {
        for (cost, line) in COSTS.iter().zip(LINES.iter()) { log.push(format!("{cost} {line}")); yield_!(9.0); }
    }
    zipped_patched(log) with { const COSTS: &[u32] = &[1, 2, 3]; const LINES: &[&str] = &["Ask", "Kill", "Spare"]; } {
        for (cost, line) in COSTS.iter().zip(LINES.iter()) { log.push(format!("{cost} {line}")); yield_!(9.0); }
    }
    opaque(log) with { struct Line(&'static str); const LINES: &[Line] = &[Line("b")]; } {
        for line in LINES.iter() { log.push(line.0.into()); yield_!(9.0); }
    }
    opaque_patched(log) with { struct Line(&'static str); const LINES: &[Line] = &[Line("a"), Line("b")]; } {
        for line in LINES.iter() { log.push(line.0.into()); yield_!(9.0); }
    }
    tuned(log) with { const STEPS: &[(u32, f32)] = &[(1, 1.0), (1, 2.0), (2, 3.0)]; } {
        for step in STEPS.iter() { log.push(format!("{step:?}")); yield_!(9.0); }
    }
    tuned_patched(log) with { const STEPS: &[(u32, f32)] = &[(1, 2.0), (1, 1.0), (2, 3.0)]; } {
        for step in STEPS.iter() { log.push(format!("{step:?}")); yield_!(9.0); }
    }
}

#[test]
fn a_loop_depends_on_each_list_that_its_head_names() {
    is_stale(
        indexed::registry(),
        1,
        indexed_patched::registry(),
        "have moved",
    );
    is_stale(
        counted::registry(),
        1,
        counted_patched::registry(),
        "is shorter",
    );
    is_stale(
        zipped::registry(),
        1,
        zipped_patched::registry(),
        "have moved",
    );
    is_stale(
        opaque::registry(),
        1,
        opaque_patched::registry(),
        "have moved",
    );
    is_stale(
        tuned::registry(),
        1,
        tuned_patched::registry(),
        "have moved",
    );
}

versions! {
    acting(log) { yield_!(act(log, "gold")); yield_!(act(log, "key")); }
    acting_patched(log) { yield_!(act(log, "key")); yield_!(act(log, "gold")); }
}

#[test]
fn a_pause_that_calls_something_has_an_effect() {
    is_stale(
        acting::registry(),
        1,
        acting_patched::registry(),
        "has crossed it",
    );
}

versions! {
    typed(log) { yield_!(grant::<u8>(5)); log.clear(); }
    typed_patched(log) { yield_!(grant::<u16>(5)); log.clear(); }
}

#[test]
fn a_wait_keeps_its_type_arguments() {
    is_stale(
        typed::registry(),
        1,
        typed_patched::registry(),
        "other types",
    );
}

versions! {
    inverted(log) {
        if log.is_empty() { yield_!(9.0); log.push("win".into()); } else { yield_!(9.0); log.push("lose".into()); }
    }
    inverted_patched(log) {
        if !log.is_empty() { yield_!(9.0); log.push("lost".into()); } else { yield_!(9.0); log.push("won".into()); }
    }
}

#[test]
fn a_changed_test_needs_a_line_that_stays_in_its_branch() {
    is_stale(
        inverted::registry(),
        1,
        inverted_patched::registry(),
        "another branch",
    );
}

versions! {
    landed(log) { yield_!('door: locked()); log.clear(); }
    landed_patched(log) { landing!('door); log.clear(); }
}

#[test]
fn a_landing_does_not_drop_a_clean_up() {
    is_stale(
        landed::registry(),
        1,
        landed_patched::registry(),
        "the `defer!` of `locked`",
    );
}

versions! {
    asked(log) { let is_last = yield_!(guarded_menu(2)) == 1; log.push(is_last.to_string()); }
    asked_anew(log) { landing!('menu); let is_last = yield_!(guarded_menu(3)) == 2; log.push(is_last.to_string()); }
    asked_with_more(log) {
        let count = log.len() + 3;
        landing!('menu);
        let is_last = yield_!(guarded_menu(count)) == 2;
        log.push(is_last.to_string());
    }
}

#[co::coroutine(save)]
fn guarded_menu(#[world] log: &mut Log, count: usize) -> usize {
    defer! { log.push("closed".into()); }
    yield_!();
    count - 1
}

#[test]
fn a_move_to_a_landing_may_give_up_a_clean_up_that_the_check_has_named() {
    let (old, new) = (asked::registry(), asked_anew::registry());
    let [conflict] = &new.check(&old.record()).unwrap()[..] else {
        panic!("one state has a conflict");
    };
    let offer = "To go on at `'menu`, though there the `defer!` of `guarded_menu` would not run:";
    assert!(conflict.to_string().contains(offer), "{conflict}");
    let new = new.with_moves(&conflict.decide(Move::To("menu"))).unwrap();
    assert_eq!(new.check(&old.record()).unwrap(), []);
    assert_eq!(rest(&save_after(1, &old), &new).unwrap(), "closed, true");
}

#[test]
fn a_check_says_why_a_landing_will_not_do() {
    let conflicts = asked_with_more::registry().check(&asked::registry().record());
    let advice = conflicts.unwrap()[0].to_string();
    let (_, obstacle) = advice.split_once("`'menu` will not do").expect(&advice);
    assert!(obstacle.contains("`count`"), "{advice}");
}

versions! {
    zero(log) with { fn count() -> u32 { 0 } } { let count = count(); yield_!(9.0); log.push(count.to_string()); }
    zero_patched(log) with { fn count() -> std::num::NonZeroU32 { std::num::NonZeroU32::MIN } } {
        let count = count(); yield_!(9.0); log.push(count.to_string());
    }
    recursive(log) with { #[derive(Debug, serde::Serialize, serde::Deserialize)] enum Tree { Leaf, Fork(Box<Tree>) } fn tree() -> Tree { Tree::Fork(Box::new(Tree::Leaf)) } } {
        let tree = tree(); yield_!(9.0); log.push(format!("{tree:?}"));
    }
    recursive_patched(log) with { #[derive(Debug, serde::Serialize, serde::Deserialize)] enum Tree { Leaf, Fork(Box<bool>) } fn tree() -> Tree { Tree::Leaf } } {
        let tree = tree(); yield_!(9.0); log.push(format!("{tree:?}"));
    }
}

#[test]
fn a_check_sees_zero_and_recursion() {
    is_stale(zero::registry(), 1, zero_patched::registry(), "nonzero");
    is_stale(
        recursive::registry(),
        1,
        recursive_patched::registry(),
        "`tree`",
    );
}

versions! {
    reworded(log) { let line = "Hi."; let talk = say(line); yield_!(talk); log.push("end".into()); }
    reworded_patched(log) { let line = "Hello."; let talk = say(line); yield_!(talk); log.push("end".into()); }
}

#[test]
fn a_local_that_is_reworded_is_no_conflict_unless_the_value_is_used() {
    goes_on(reworded::registry(), 1, reworded_patched::registry(), "end");
}
