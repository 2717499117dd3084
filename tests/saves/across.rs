//! Conflicts that show only when a function is compared together with those that it nests, or when a
//! value is followed back to where it came from.

use coroutine_core::prelude::*;

use crate::conflicts::{choose, goes_on, is_stale, rest, save_after, say, versions};
use crate::scene::Log;

/// A module with these coroutines, and a registry of its `scene` and of those that it boxes.
macro_rules! programs {
    ($($name:ident $(, $boxed:ident)* { $($function:item)* })*) => {$(
        mod $name {
            use super::*;

            $(#[co::coroutine] #[derive(Serialize, Deserialize)] $function)*

            pub fn registry() -> Registry<Log> {
                Registry::new().with(scene)$(.with($boxed))*
            }
        }
    )*};
}

/// What is left to see after a save in each of the first frames, and that `check` agrees on each.
#[track_caller]
fn outcomes<const N: usize>(old: Registry<Log>, new: Registry<Log>, expected: [&str; N]) {
    let conflicts = new.check(&old.record()).unwrap();
    let outcome = |frames| {
        rest(&save_after(frames, &old), &new).unwrap_or_else(|error| {
            assert!(
                conflicts.iter().any(|it| error.contains(it.state())),
                "{error}\n{conflicts:?}"
            );
            "stale".into()
        })
    };
    assert_eq!((1..=N).map(outcome).collect::<Vec<_>>(), expected);
    assert_eq!(
        conflicts.len(),
        expected.iter().filter(|it| **it == "stale").count(),
        "{conflicts:?}"
    );
}

programs! {
    paid_after {
        fn talk(#[world] _: &mut Log) { yield_!(say("a")); yield_!(say("b")); }
        fn scene(#[world] log: &mut Log) { yield_!(talk()); log.push("gold".into()); yield_!(say("c")); }
    }
    paid_first {
        fn talk(#[world] log: &mut Log) { log.push("gold".into()); yield_!(say("a")); yield_!(say("b")); }
        fn scene(#[world] _: &mut Log) { yield_!(talk()); yield_!(say("c")); }
    }
    paid_between {
        fn talk(#[world] log: &mut Log) { yield_!(say("a")); log.push("gold".into()); yield_!(say("b")); }
        fn scene(#[world] _: &mut Log) { yield_!(talk()); yield_!(say("c")); }
    }
    paid_last {
        fn talk(#[world] log: &mut Log) { yield_!(say("a")); yield_!(say("b")); log.push("gold".into()); }
        fn scene(#[world] _: &mut Log) { yield_!(talk()); yield_!(say("c")); }
    }
    paid_in_greeting {
        fn greet(#[world] log: &mut Log) { yield_!(say("a")); log.push("gold".into()); }
        fn part(#[world] _: &mut Log) { yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(greet()); yield_!(say("b")); yield_!(part()); }
    }
    paid_in_parting {
        fn greet(#[world] _: &mut Log) { yield_!(say("a")); }
        fn part(#[world] log: &mut Log) { log.push("gold".into()); yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(greet()); yield_!(say("b")); yield_!(part()); }
    }
}

#[test]
fn a_line_that_enters_or_leaves_a_function_strands_just_the_states_that_it_crosses() {
    outcomes(
        paid_after::registry(),
        paid_first::registry(),
        ["stale", "stale", ""],
    );
    outcomes(
        paid_first::registry(),
        paid_after::registry(),
        ["stale", "stale", ""],
    );
    outcomes(
        paid_after::registry(),
        paid_between::registry(),
        ["gold, b, c", "stale", ""],
    );
    outcomes(
        paid_after::registry(),
        paid_last::registry(),
        ["b, gold, c", "gold, c", ""],
    );
}

#[test]
fn so_does_one_that_moves_between_functions_that_are_not_running() {
    outcomes(
        paid_in_greeting::registry(),
        paid_in_parting::registry(),
        ["b, gold, c", "stale", ""],
    );
}

programs! {
    boxed_greeting, greet, part {
        fn greet(#[world] log: &mut Log) { yield_!(say("a")); log.push("gold".into()); }
        fn part(#[world] _: &mut Log) { yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(greet().boxed()); yield_!(say("b")); let last = part().boxed(); yield_!(last); }
    }
    boxed_parting, greet, part {
        fn greet(#[world] _: &mut Log) { yield_!(say("a")); }
        fn part(#[world] log: &mut Log) { log.push("gold".into()); yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(greet().boxed()); yield_!(say("b")); let last = part().boxed(); yield_!(last); }
    }
    chosen_before, talk {
        fn talk(#[world] _: &mut Log) { yield_!(say("a")); }
        fn scene(#[world] _: &mut Log) { yield_!(Coroutine::boxed(talk())); yield_!(say("b")); }
    }
    chosen_after, talk {
        fn talk(#[world] _: &mut Log) { yield_!(say("b")); yield_!(say("a")); }
        fn scene(#[world] _: &mut Log) { yield_!(Coroutine::boxed(talk())); }
    }
}

programs! {
    timed_before {
        fn talk(#[world] _: &mut Log) { yield_!(say("a")); }
        fn scene(#[world] log: &mut Log) { yield_!(join((1.0, timeout(9.0, talk())))); log.push("gold".into()); }
    }
    timed_after {
        fn talk(#[world] log: &mut Log) { log.push("gold".into()); yield_!(say("a")); }
        fn scene(#[world] _: &mut Log) { yield_!(join((1.0, timeout(9.0, talk())))); }
    }
}

const SKIP: Signal = Signal::new(1);

versions! {
    in_turn(_log) { yield_!(say("a")); yield_!(say("b")); yield_!(say("c")); }
    joined(_log) { yield_!(say("b")); yield_!(join((say("a"), say("c")))); }
    skippable(_log) { yield_!(race((SKIP, say("a")))); yield_!(say("b")); yield_!(race((SKIP, say("c")))); }
    skippable_later(_log) { yield_!(say("b")); yield_!(race((SKIP, say("c")))); yield_!(race((SKIP, say("d")))); }
}

#[test]
fn a_line_is_followed_into_a_combinator_and_into_a_box() {
    is_stale(in_turn::registry(), 2, joined::registry(), "has crossed it");
    is_stale(
        timed_before::registry(),
        1,
        timed_after::registry(),
        "has crossed it",
    );
    is_stale(
        boxed_greeting::registry(),
        2,
        boxed_parting::registry(),
        "has crossed it",
    );
    is_stale(
        chosen_before::registry(),
        1,
        chosen_after::registry(),
        "has crossed it",
    );
    let save = save_after(2, &skippable::registry());
    assert_eq!(rest(&save, &skippable_later::registry()).unwrap(), "c, d");
}

#[co::coroutine(boxed)]
#[derive(Serialize, Deserialize)]
fn dig<const PAYS: bool>(#[world] log: &mut Log, depth: u32) {
    log.push(depth.to_string());
    yield_!();
    if depth > 0 {
        yield_!(dig::<PAYS>(depth - 1));
    }
}

versions! {
    digging(log) { yield_!(dig::<true>(2)); log.push("up".into()); }
    digging_longer(log) { yield_!(dig::<true>(2)); log.push("up".into()); log.push("out".into()); }
}

#[test]
fn a_function_may_nest_itself() {
    goes_on(
        digging::registry(),
        2,
        digging_longer::registry(),
        "0, up, out",
    );
}

programs! {
    asked {
        fn ask(#[world] _: &mut Log) -> usize { yield_!(say("Well?")); loop { let pick = yield_!(choose(vec!["Kill", "Spare"], 1.0)); if pick < 9 { break pick } } }
        fn scene(#[world] log: &mut Log) { let pick = yield_!(ask()); yield_!(); log.push(pick.to_string()); }
    }
    asked_more {
        fn ask(#[world] _: &mut Log) -> usize { yield_!(say("Well?")); loop { let pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)); if pick < 9 { break pick } } }
        fn scene(#[world] log: &mut Log) { let pick = yield_!(ask()); yield_!(); log.push(pick.to_string()); }
    }
    listed {
        fn options(#[world] _: &mut Log) -> Vec<&'static str> { yield_!(); vec!["Kill", "Spare"] }
        fn scene(#[world] log: &mut Log) { let all = yield_!(options()); let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); }
    }
    listed_more {
        fn options(#[world] _: &mut Log) -> Vec<&'static str> { yield_!(); vec!["Ask", "Kill", "Spare"] }
        fn scene(#[world] log: &mut Log) { let all = yield_!(options()); let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); }
    }
    led {
        fn door(#[world] _: &mut Log) -> Signal { yield_!(); Signal::new(1) }
        fn scene(#[world] _: &mut Log) { let door = yield_!(door()); yield_!(door); }
    }
    led_elsewhere {
        fn door(#[world] _: &mut Log) -> Signal { yield_!(); Signal::new(2) }
        fn scene(#[world] _: &mut Log) { let door = yield_!(door()); yield_!(door); }
    }
}

versions! {
    computed(log) with { fn all() -> Vec<&'static str> { vec!["Kill", "Spare"] } } {
        match yield_!(choose(all(), 1.0)) { 0 => log.push("killed".into()), _ => log.push("spared".into()) }
    }
    computed_more(log) with { fn all() -> Vec<&'static str> { vec!["Ask", "Kill", "Spare"] } } {
        match yield_!(choose(all(), 1.0)) { 0 => log.push("asked".into()), 1 => log.push("killed".into()), _ => log.push("spared".into()) }
    }
    next_pass(log) {
        let mut pick = 0; for _ in 0..2 { yield_!(); log.push(pick.to_string()); pick = yield_!(choose(vec!["Kill", "Spare"], 1.0)); }
    }
    next_pass_more(log) {
        let mut pick = 0; for _ in 0..2 { yield_!(); log.push(pick.to_string()); pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)); }
    }
}

#[test]
fn an_answer_and_an_operand_are_followed_into_other_functions() {
    outcomes(
        asked::registry(),
        asked_more::registry(),
        ["2", "stale", "stale"],
    );
    outcomes(listed::registry(), listed_more::registry(), ["2", "stale"]);
    is_stale(
        led::registry(),
        2,
        led_elsewhere::registry(),
        "another signal",
    );
    is_stale(
        computed::registry(),
        1,
        computed_more::registry(),
        "the arms that take its answer",
    );
    is_stale(
        next_pass::registry(),
        3,
        next_pass_more::registry(),
        "`pick` holds an answer",
    );
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn wait_for(#[world] _: &mut Log, signal: Signal) {
    yield_!(signal);
}

versions! {
    front(_log) with { struct Doors; impl Doors { const FRONT: Signal = Signal::new(1); } } { yield_!(wait_for(Doors::FRONT)); }
    front_changed(_log) with { struct Doors; impl Doors { const FRONT: Signal = Signal::new(2); } } { yield_!(wait_for(Doors::FRONT)); }
    bells(_log) with { const BELLS: [Signal; 2] = [Signal::new(1), Signal::new(2)]; } { yield_!(race_all(BELLS)); }
    bells_changed(_log) with { const BELLS: [Signal; 2] = [Signal::new(1), Signal::new(3)]; } { yield_!(race_all(BELLS)); }
}

#[test]
fn a_signal_is_seen_in_a_type_and_in_a_list() {
    is_stale(
        front::registry(),
        1,
        front_changed::registry(),
        "another signal",
    );
    is_stale(
        bells::registry(),
        1,
        bells_changed::registry(),
        "another signal",
    );
}

fn pair() -> (u8, u8) {
    (1, 2)
}

versions! {
    both(log) { let (a, b) = pair(); yield_!(); log.push(format!("{a} {b}")); }
    both_swapped(log) { let (b, a) = pair(); yield_!(); log.push(format!("{b} {a}")); }
    apart(log) { let a = pair().0; let b = pair().1; yield_!(); log.push(format!("{a} {b}")); }
    apart_swapped(log) { let b = pair().0; let a = pair().1; yield_!(); log.push(format!("{b} {a}")); }
    apart_reordered(log) { let b = pair().1; let a = pair().0; yield_!(); log.push(format!("{a} {b}")); }
    outer(log) { let who = "smith"; log.push(who.into()); yield_!(); log.push(who.into()); }
    hidden(log) { let who = "smith"; log.push(who.into()); let who = "priest"; yield_!(); log.push(who.into()); }
    refined(log) { let who = "smith"; log.push(who.into()); let who = who.trim(); yield_!(); log.push(who.into()); }
    reworded(log) { let who = "priest"; log.push(who.into()); yield_!(); log.push(who.into()); }
}

#[test]
fn a_saved_value_does_not_follow_its_name_to_another_local() {
    for (old, new) in [
        (both::registry(), both_swapped::registry()),
        (apart::registry(), apart_swapped::registry()),
        (outer::registry(), hidden::registry()),
        (hidden::registry(), outer::registry()),
    ] {
        is_stale(old, 1, new, "has passed to another value");
    }
    goes_on(apart::registry(), 1, apart_reordered::registry(), "1 2");
    goes_on(outer::registry(), 1, refined::registry(), "smith");
    goes_on(outer::registry(), 1, reworded::registry(), "smith");
}

versions! {
    guarded(log) { match log.len() { n if n > 5 => { yield_!(); log.push("win".into()); } _ => { yield_!(); log.push("lose".into()); } } }
    turned(log) { match log.len() { n if n <= 5 => { yield_!(); log.push("lost".into()); } _ => { yield_!(); log.push("won".into()); } } }
    retuned(log) { match log.len() { n if n > 7 => { yield_!(); log.push("win".into()); } _ => { yield_!(); log.push("lose".into()); } } }
    tested(log) { let won = log.len() > 5; if won { yield_!(); log.push("win".into()); } else { yield_!(); log.push("lose".into()); } }
    tested_turned(log) { let won = log.len() <= 5; if won { yield_!(); log.push("lost".into()); } else { yield_!(); log.push("won".into()); } }
    forked(log) { if log.is_empty() { yield_!(SKIP); log.push("a".into()); } else { yield_!('named: SKIP); log.push("b".into()); } }
    forked_twice(log) { if log.is_empty() { if log.is_empty() { yield_!('named: SKIP); log.push("b".into()); } else { yield_!(SKIP); log.push("a".into()); } } }
}

#[test]
fn an_arm_whose_test_has_changed_needs_a_line_that_stays() {
    let save = save_after(1, &guarded::registry());
    assert_eq!(rest(&save, &retuned::registry()).unwrap(), "lose");
    is_stale(guarded::registry(), 1, turned::registry(), "another branch");
    is_stale(
        tested::registry(),
        1,
        tested_turned::registry(),
        "another branch",
    );
    is_stale(
        forked::registry(),
        1,
        forked_twice::registry(),
        "another branch",
    );
}

versions! {
    two(log) { for a in &[1, 2] { yield_!(); log.push(a.to_string()); } }
    three(log) { for a in &[0, 1, 2] { yield_!(); log.push(a.to_string()); } }
}

#[test]
fn a_list_that_is_written_in_a_loop_is_named_as_the_cause() {
    is_stale(
        two::registry(),
        1,
        three::registry(),
        "written in the head of a `for`",
    );
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn wares<T: Send>(#[world] _: &mut Log, seller: T) -> Vec<&'static str> {
    yield_!();
    drop(seller);
    vec!["Sword", "Shield"]
}

trait Gate {
    const OPENED: Signal;
}

impl Gate for u8 {
    const OPENED: Signal = Signal::new(1);
}

impl Gate for u16 {
    const OPENED: Signal = Signal::new(2);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn knock<G: Gate>(#[world] _: &mut Log) -> Signal {
    yield_!();
    G::OPENED
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn visit(#[world] _: &mut Log) {
    let gate = yield_!(knock::<u8>());
    yield_!(join((gate, ticks(2), pound())));
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn pound(#[world] _: &mut Log) {
    yield_!(knock::<u16>());
}

versions! {
    shop(log) { yield_!(wares(1_u8)); let all = yield_!(wares('a')); let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); }
    shop_longer(log) { yield_!(wares(1_u8)); let all = yield_!(wares('a')); let pick = yield_!(choose(all, 1.0)); log.push(pick.to_string()); log.push("bye".into()); }
    visiting(_log) { yield_!(visit()); }
}

#[test]
fn the_instances_of_a_generic_function_count_alike_in_a_save_and_in_a_registry() {
    goes_on(shop::registry(), 3, shop_longer::registry(), "1, bye");
    goes_on(visiting::registry(), 2, visiting::registry(), "");
}

programs! {
    asked_beside {
        fn ask(#[world] _: &mut Log) -> usize { yield_!(choose(vec!["Kill", "Spare"], 1.0)) }
        fn scene(#[world] log: &mut Log) { let (pick, _) = yield_!(join((ask(), ticks(3)))); log.push(pick.to_string()); }
    }
    asked_more_beside {
        fn ask(#[world] _: &mut Log) -> usize { yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0)) }
        fn scene(#[world] log: &mut Log) { let (pick, _) = yield_!(join((ask(), ticks(3)))); log.push(pick.to_string()); }
    }
}

#[test]
fn a_join_holds_the_answer_of_a_part_that_has_ended() {
    is_stale(
        asked_beside::registry(),
        2,
        asked_more_beside::registry(),
        "holds an answer",
    );
}

versions! {
    menu(log) { let pick = yield_!(choose(vec!["Kill", "Spare"], 1.0)); yield_!(); log.push(pick.to_string()); }
    menu_cut(log) { let pick = yield_!(choose(vec!["Kill"], 1.0)); yield_!(); log.push(pick.to_string()); }
    menu_rewritten(log) { let pick = yield_!(choose(vec!["Rob him", "Kill him", "Spare him"], 1.0)); yield_!(); log.push(pick.to_string()); }
    menu_reworded(log) { let pick = yield_!(choose(vec!["Kill him", "Spare him"], 1.0)); yield_!(); log.push(pick.to_string()); }
    menu_longer(log) { let pick = yield_!(choose(vec!["Kill him", "Spare", "Rob"], 1.0)); yield_!(); log.push(pick.to_string()); }
}

#[test]
fn a_held_answer_needs_a_menu_that_has_grown_only_at_its_end() {
    for new in [menu_cut::registry(), menu_rewritten::registry()] {
        is_stale(menu::registry(), 2, new, "holds an answer");
    }
    for new in [menu_reworded::registry(), menu_longer::registry()] {
        outcomes(menu::registry(), new, ["stale", "1"]);
    }
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn framed<C: Coroutine<Log, Output = ()> + Send>(#[world] _: &mut Log, script: C) {
    yield_!(script);
}

programs! {
    framed_greeting {
        fn greet(#[world] log: &mut Log) { yield_!(say("a")); log.push("gold".into()); }
        fn part(#[world] _: &mut Log) { yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(say("<")); yield_!(framed(greet())); yield_!(say("b")); yield_!(framed(part())); yield_!(say(">")); }
    }
    framed_parting {
        fn greet(#[world] _: &mut Log) { yield_!(say("a")); }
        fn part(#[world] log: &mut Log) { yield_!(say("c")); log.push("gold".into()); }
        fn scene(#[world] _: &mut Log) { yield_!(say("<")); yield_!(framed(greet())); yield_!(say("b")); yield_!(framed(part())); yield_!(say(">")); }
    }
}

#[test]
fn a_line_is_followed_between_scripts_that_one_generic_function_wraps() {
    let (old, new) = (framed_greeting::registry, framed_parting::registry);
    is_stale(old(), 3, new(), "has crossed it");
    is_stale(old(), 4, new(), "has crossed it");
    let rest_after = |frames| rest(&save_after(frames, &old()), &new()).unwrap();
    assert_eq!([1, 5].map(rest_after), ["a, b, c, gold, >", ""]);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn pay(#[world] log: &mut Log) {
    log.push("gold".into());
}

versions! {
    called(_log) { yield_!(say("a")); yield_!(pay()); yield_!(say("b")); yield_!(say("c")); yield_!(pay()); }
    inlined(log) { yield_!(say("a")); log.push("gold".into()); yield_!(say("b")); yield_!(say("c")); yield_!(pay()); }
    inlined_later(log) { yield_!(say("a")); yield_!(say("b")); log.push("gold".into()); yield_!(say("c")); yield_!(pay()); }
}

#[test]
fn a_line_is_followed_out_of_a_function_that_is_still_called_elsewhere() {
    is_stale(
        called::registry(),
        2,
        inlined_later::registry(),
        "has crossed it",
    );
    outcomes(
        inlined_later::registry(),
        called::registry(),
        ["gold, b, c, gold", "stale", "gold"],
    );
    outcomes(
        inlined::registry(),
        called::registry(),
        ["gold, b, c, gold", "c, gold", "gold"],
    );
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn bow(#[world] _: &mut Log) {
    yield_!(say("bow"));
}

programs! {
    framed_bow {
        fn part(#[world] _: &mut Log) { yield_!(say("c")); }
        fn scene(#[world] _: &mut Log) { yield_!(framed(bow())); yield_!(say("b")); yield_!(framed(part())); }
    }
    framed_bows {
        fn part(#[world] _: &mut Log) { yield_!(say("c")); yield_!(say("bow")); }
        fn scene(#[world] _: &mut Log) { yield_!(framed(bow())); yield_!(say("b")); yield_!(framed(part())); }
    }
}

#[test]
fn a_wrapped_script_may_gain_a_line_that_another_has() {
    let (old, new) = (framed_bow::registry(), framed_bows::registry());
    let rest_after = |frames| rest(&save_after(frames, &old), &new).unwrap();
    assert_eq!([1, 2].map(rest_after), ["b, c, bow", "c, bow"]);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn tip(#[world] log: &mut Log, coins: u32) {
    log.push(format!("{coins} gold"));
}

versions! {
    tipped_first(_log) { yield_!(tip(5)); yield_!(say("a")); yield_!(say("b")); }
    tipped_by_a_local(_log) { yield_!(say("a")); let it = tip(5); yield_!(it); yield_!(say("b")); }
    tipped_in_a_frame(_log) { yield_!(say("a")); yield_!(framed(tip(5))); yield_!(say("b")); }
    tipped_first_by_a_local(_log) { let it = tip(5); yield_!(it); yield_!(say("a")); yield_!(say("b")); }
}

#[test]
fn a_call_is_followed_into_a_local_or_a_wrapper() {
    for new in [tipped_by_a_local::registry, tipped_in_a_frame::registry] {
        is_stale(tipped_first::registry(), 1, new(), "has crossed it");
    }
    let save = save_after(1, &tipped_first::registry());
    assert_eq!(
        rest(&save, &tipped_first_by_a_local::registry()).unwrap(),
        "b"
    );
}

versions! {
    summed(log) {
        let mut pick = 0;
        pick += yield_!(choose(vec!["Kill", "Spare"], 1.0));
        yield_!(say("so"));
        log.push(format!("{}", pick == 1));
    }
    summed_anew(log) {
        let mut pick = 0;
        pick += yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0));
        yield_!(say("so"));
        log.push(format!("{}", pick == 2));
    }
    listed_early(log) {
        let options = vec!["Kill", "Spare"];
        yield_!(say("so"));
        let pick = yield_!(choose(options, 1.0));
        log.push(format!("{}", pick == 1));
    }
    listed_early_anew(log) {
        let options = vec!["Ask", "Kill", "Spare"];
        yield_!(say("so"));
        let pick = yield_!(choose(options, 1.0));
        log.push(format!("{}", pick == 2));
    }
    listed_early_reworded(log) {
        let options = vec!["Slay", "Spare"];
        yield_!(say("so"));
        let pick = yield_!(choose(options, 1.0));
        log.push(format!("{}", pick == 1));
    }
}

#[test]
fn an_answer_is_followed_through_a_compound_assignment() {
    is_stale(
        summed::registry(),
        2,
        summed_anew::registry(),
        "`pick` holds an answer",
    );
}

#[test]
fn options_that_are_held_for_a_later_menu_must_keep_their_places() {
    let old = listed_early::registry;
    is_stale(
        old(),
        1,
        listed_early_anew::registry(),
        "`options` keeps its saved options",
    );
    let save = save_after(1, &old());
    assert_eq!(
        rest(&save, &listed_early_reworded::registry()).unwrap(),
        "true"
    );
}
