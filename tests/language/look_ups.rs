//! `#[again]`, whose value is evaluated again after each resume.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use coroutine_core::prelude::*;

use crate::oracle::{Loud, both_ways, drive, log, take_log};

type Units = BTreeMap<u8, i64>;

/// Runs `script` in a world of units 1 and 2, which `change` edits before each resume but the first.
fn play<C: Coroutine<Units>>(
    mut script: C,
    mut change: impl FnMut(usize, &mut Units),
) -> (C::Output, Units) {
    let (mut units, mut cx) = (Units::from([(1, 10), (2, 20)]), Cx::detached());
    take_log();
    for resumes in 1.. {
        if let Step::Complete(output) = script.resume(&mut units, &mut cx) {
            return (output, units);
        }
        change(resumes, &mut units);
    }
    unreachable!()
}

fn remove(id: u8, before: usize) -> impl FnMut(usize, &mut Units) {
    move |resume, units| _ = (resume == before).then(|| units.remove(&id))
}

#[co::coroutine]
fn strike(#[world] units: &mut Units, id: u8) -> &'static str {
    #[again]
    let Some(health) = units.get_mut(&id) else {
        return "gone";
    };
    *health -= 1;
    yield_!();
    *health -= 2;
    yield_!();
    "done"
}

#[test]
fn it_follows_the_world_for_as_long_as_its_name_is_used() {
    let healed = play(strike(1), |_, units| _ = units.insert(1, units[&1] + 100));
    assert_eq!(healed, ("done", [(1, 207), (2, 20)].into()));
    assert_eq!(play(strike(1), remove(1, 1)).0, "gone");
    assert_eq!(play(strike(1), remove(1, 2)).0, "done");
}

#[co::coroutine]
fn outlast(#[world] units: &mut Units, id: u8) -> Option<i64> {
    defer! { log("over"); }
    #[again]
    let (own, other) = (units.get(&id)?, units.get(&(id + 1))?);
    wait_until!(own > other);
    Some(own - other)
}

#[test]
fn a_question_mark_leaves_from_a_condition() {
    assert_eq!(
        play(outlast(1), |_, units| _ = units.insert(2, units[&2] - 4)).0,
        Some(2)
    );
    assert_eq!(play(outlast(1), remove(2, 3)).0, None);
    assert_eq!(take_log(), ["over"]);
}

#[co::coroutine]
fn drain_each(#[world] units: &mut Units) -> Vec<u8> {
    let mut lost = Vec::new();
    for id in 1..3 {
        #[again]
        let Some(health) = units.get_mut(&id) else {
            lost.push(id);
            continue;
        };
        for id in 0..2 {
            if *health > 15 {
                yield_!();
            }
            yield_!();
            *health -= id + 1;
        }
    }
    lost
}

#[test]
fn its_else_sees_the_names_and_the_loop_of_the_let() {
    assert_eq!(
        play(drain_each(), remove(1, 2)),
        (vec![1], [(2, 17)].into())
    );
    assert_eq!(play(drain_each(), remove(2, 3)), (vec![2], [(1, 7)].into()));
}

#[co::coroutine]
fn mourn(#[world] units: &mut Units, id: u8) -> i64 {
    let name = format!("unit {id}");
    #[again]
    let Some(health) = units.get(&id) else {
        yield_!();
        log(name);
        return 0;
    };
    yield_!();
    *health
}

#[test]
fn its_else_may_yield() {
    assert_eq!(play(mourn(2), |_, _| {}).0, 20);
    assert_eq!(play(mourn(2), remove(2, 1)).0, 0);
    assert_eq!(take_log(), ["unit 2"]);
}

#[co::coroutine]
fn shield(#[world] units: &mut Units, id: u8) -> Option<()> {
    defer! { log("above"); }
    #[again]
    let health = units.get_mut(&id)?;
    defer! { log("below"); }
    *health += 100;
    defer! { *health -= 100; log("with it"); }
    yield_!();
    *health += 1;
    Some(())
}

#[test]
fn a_failure_runs_each_defer_that_can_do_without_it() {
    assert_eq!(play(shield(1), |_, _| {}).1[&1], 11);
    assert_eq!(take_log(), ["with it", "below", "above"]);
    assert_eq!(play(shield(1), remove(1, 1)).0, None);
    assert_eq!(take_log(), ["below", "above"]);

    for (removed, left, expected) in [
        (2, 10, &["with it", "below", "above"][..]),
        (1, 20, &["below", "above"]),
    ] {
        let (mut script, mut cx) = (shield(1), Cx::detached());
        let mut units = Units::from([(1, 10), (2, 20)]);
        script.resume(&mut units, &mut cx);
        units.remove(&removed);
        script.cancel(&mut units, &mut cx);
        assert_eq!(take_log(), expected);
        assert!(units.into_values().eq([left]));
    }
}

#[co::coroutine]
fn volley(#[world] units: &mut Units) {
    #[again]
    let Some(health) = units.get_mut(&1) else {
        return;
    };
    for _ in 0..2 {
        yield_!();
        log("fire");
    }
    defer! { log("over"); }
    *health -= 1;
}

#[test]
fn it_is_in_use_up_to_a_later_defer() {
    play(volley(), remove(1, 2));
    assert_eq!(take_log(), ["fire"]);
    assert_eq!(play(volley(), |_, _| {}).1[&1], 9);
    assert_eq!(take_log(), ["fire", "fire", "over"]);
}

#[co::coroutine]
fn fetch(#[world] _: &mut Units) -> Loud {
    yield_!();
    Loud("reply")
}

#[co::coroutine]
fn serenade(#[world] units: &mut Units) {
    for id in 1..3 {
        let _above = Loud("above");
        #[again]
        let Some(health) = units.get(&id) else {
            continue;
        };
        let (_beside, music) = (Loud("beside"), Loud("music"));
        defer! { log(format!("{} for {health}", music.0)); }
        let _below = Loud("below");
        drop(yield_!(fetch()));
    }
    log("end");
}

#[test]
fn a_failure_ends_the_later_locals_in_their_turn() {
    let drops = |names: &[&str]| Vec::from_iter(names.iter().map(|it| format!("drop {it}")));
    let (inner, outer) = (
        drops(&["reply", "below"]),
        drops(&["music", "beside", "above"]),
    );
    play(serenade(), remove(1, 1));
    let (block, end) = (vec!["music for 20".into()], vec!["end".into()]);
    let expected = [&inner, &outer, &inner, &block, &outer, &end];
    assert_eq!(take_log(), expected.map(Vec::clone).concat());
}

#[co::coroutine]
fn poison_each(#[world] units: &mut Units, #[cx] cx: &mut Cx<Units>) {
    let mut beat = every(0.3);
    yield_!(&mut beat);
    for id in 1..3 {
        #[again]
        let Some(health) = units.get_mut(&id) else {
            continue;
        };
        yield_!(&mut beat);
        *health = cx.frame() as i64;
    }
}

#[test]
fn a_failure_does_not_lose_the_beat_that_was_waited_for() {
    let frame_of_the_second = |removed| {
        let (mut units, mut scheduler) = (Units::from([(1, 0), (2, 0)]), Scheduler::new());
        scheduler.start(poison_each(), &mut units);
        while scheduler.running_count() > 0 {
            units.retain(|&id, _| id != removed || scheduler.frame() < 5);
            scheduler.run_frame(Duration::from_millis(100), &mut units);
        }
        units[&2]
    };
    assert_eq!(frame_of_the_second(1), frame_of_the_second(0));
}

#[co::generator(yields = i64, resume = i64)]
#[derive(Clone, Serialize, Deserialize)]
fn of_locals(
    text: String,
    mut prices: BTreeMap<u8, Vec<i64>>,
    width: i64,
) -> BTreeMap<u8, Vec<i64>> {
    #[again]
    let name = text.trim();
    #[again]
    let scaled = |x: i64| x * width;
    #[again]
    let row = prices.get_mut(&1).unwrap();
    for price in row.iter_mut() {
        *price = scaled(yield_!(*price));
        log(name);
    }
    #[again]
    let bytes = text.as_bytes();
    for byte in bytes {
        yield_!(0);
        log(byte.to_string());
    }
    #[again]
    let _after_the_last_yield = 0;
    prices
}

#[test]
fn it_borrows_from_locals_and_is_not_saved() {
    let [reloaded, plain] = both_ways(of_locals("a ".into(), [(1, vec![7, 8])].into(), 3));
    assert_eq!(reloaded, plain);
    assert_eq!(plain.0[&1], [3, 6]);
    assert_eq!(
        plain.1,
        [
            "yield 7", "a", "yield 8", "a", "yield 0", "97", "yield 0", "32"
        ]
    );
}

#[co::generator(yields = i64, resume = i64)]
fn guarded(cell: RefCell<Vec<i64>>) -> Vec<i64> {
    {
        #[again]
        let mut list = cell.borrow_mut();
        let reply = yield_!(0);
        list.push(reply);
        yield_!(0);
    }
    cell.into_inner()
}

#[test]
fn a_guard_is_let_go_at_each_yield() {
    take_log();
    assert_eq!(drive(guarded(RefCell::default())), [1]);
}

#[co::generator(yields = i64, resume = i64)]
fn guarded_above_a_defer(cell: RefCell<i64>) -> Option<i64> {
    #[again]
    let mut total = cell.try_borrow_mut().ok()?;
    *total += 1;
    defer! { log("over"); }
    *total += yield_!(*total);
    Some(*total)
}

#[test]
fn a_defer_below_it_does_not_take_the_guard_twice() {
    take_log();
    assert_eq!(drive(guarded_above_a_defer(6.into())), Some(8));
    assert_eq!(take_log(), ["yield 7", "over"]);
}

macro_rules! or_return {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return,
        }
    };
}

#[co::coroutine]
fn hides_its_way_out(#[world] units: &mut Units) {
    let _above = Loud("above");
    #[again]
    let health = or_return!(units.get_mut(&1));
    let fetched = yield_!(fetch());
    *health += fetched.touch();
}

#[test]
fn a_macro_may_hide_its_failure() {
    play(hides_its_way_out(), remove(1, 1));
    assert_eq!(take_log(), ["drop reply", "drop above"]);
}

#[co::generator(yields = i64, resume = i64)]
fn widths(text: &str) -> [String; 2] {
    #[again]
    let Some(gold) = Some(text.parse().unwrap_or(0)) else {
        return Default::default();
    };
    #[again]
    let mask = text.chars().next().map_or(0, |_| 200);
    let _: (u64, u8) = (gold, mask);
    defer! { log("over"); }
    yield_!(0);
    [format!("{gold}"), format!("{}", !mask)]
}

#[test]
fn its_numbers_have_one_type_on_both_sides_of_a_yield() {
    assert_eq!(drive(widths("4000000000")), ["4000000000", "55"]);
}

macro_rules! bonus {
    () => {
        200
    };
}

#[co::generator(yields = i64, resume = i64)]
fn inner_widths(text: &str) -> String {
    #[again]
    let pair = text.chars().map(|it| (it, 200)).next().unwrap();
    #[again]
    let masks = text.chars().map(|_| 200);
    #[again]
    let flip = |mask| mask ^ 1;
    #[again]
    let hidden = bonus!();
    #[again]
    let letters = || text.chars().filter(|it| it.is_alphabetic());
    let _: [u8; 4] = [pair.1, masks.clone().sum(), flip(1_u8), hidden];
    yield_!(0);
    assert_eq!(letters().count(), 1);
    let mask = masks.clone().next().unwrap();
    format!("{:?}", (!pair.1, !mask, size_of_val(&flip(200)), !hidden))
}

#[test]
fn so_do_the_numbers_inside_a_value_a_closure_or_a_macro() {
    assert_eq!(drive(inner_widths("a")), "(55, 55, 1, 55)");
}
