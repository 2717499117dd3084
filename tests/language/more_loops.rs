//! Loops over maps, sets and constants, and loops with closures in their heads.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use coroutine_core::prelude::*;

use crate::oracle::{both_ways, log, say};

const BONUSES: &[i64] = &[100, 200];
const GRID: [[i64; 2]; 2] = [[1, 2], [3, 4]];

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Unit {
    name: String,
    health: i64,
    bag: BTreeMap<String, i64>,
}

fn bag() -> BTreeMap<String, i64> {
    [("gem".into(), 1), ("herb".into(), 3), ("rope".into(), 2)].into()
}

fn units() -> Vec<Unit> {
    let unit = |(name, health): (&str, i64)| Unit {
        name: name.into(),
        health,
        bag: bag(),
    };
    [("ada", 3), ("bo", 0), ("cy", 5), ("di", 7)]
        .map(unit)
        .into()
}

#[co::generator(yields = i64)]
#[derive(Clone, Serialize, Deserialize)]
fn digits() {
    for digit in 0..5 {
        yield_!(digit);
    }
}

saved_as_plain! {
    fn a_borrowed_map(mut map: BTreeMap<String, i64>) -> BTreeMap<String, i64> {
        for (name, count) in &map { yield_!(*count); say((name, count)); }
        for (name, count) in &mut map { *count += yield_!(1); say(name); }
        for (index, (name, count)) in map.iter_mut().enumerate().rev() { *count += yield_!(index as i64); say(name); }
        for name in map.keys().skip(1) { yield_!(map[name]); say(name); }
        for count in map.values().copied().zip(1..) { yield_!(count.1); say(count); }
        for count in map.values_mut() { if *count % 2 == 0 { *count *= yield_!(0); } }
        map
    }
    with (bag()), (BTreeMap::new());

    fn maps_inside_other_data(mut units: Vec<Unit>, seen: (BTreeSet<u8>,)) -> Vec<Unit> {
        for (name, count) in units[2].bag.iter() { yield_!(*count); say(name); }
        for unit in &mut units {
            for count in unit.bag.values_mut().take(2) { *count += yield_!(unit.health); }
        }
        let seen = &seen.0;
        for number in seen { yield_!(0); say(number); }
        for (name, number) in bag().keys().zip(seen.iter().rev()) { yield_!(0); say((name, number)); }
        units
    }
    with (units(), ([4, 9].into(),));

    fn maps_and_sets_by_value(map: BTreeMap<String, i64>, set: BTreeSet<i64>) -> () {
        for (name, count) in map.clone() { yield_!(count); say(name); }
        for (index, name) in map.clone().into_keys().rev().enumerate() { yield_!(index as i64); say(name); }
        for count in map.into_values() { yield_!(count); }
        for number in set { yield_!(number); }
    }
    with (bag(), [2, 1].into());

    fn closures_run_as_often_and_in_the_same_order(rolls: Vec<i64>, least: i64) -> i64 {
        let mut tried = 0;
        for roll in rolls.iter().filter(|roll| { tried += 1; say(**roll) > least }).map(|roll| say(roll * 10)) {
            yield_!(1);
            say(roll);
        }
        for half in (0..7).filter_map(|n| (say(n) % 2 == 0).then_some(n / 2)).rev() { yield_!(half); }
        for (index, n) in (1..9).map(|n| say(n * least)).skip(say(1)).enumerate().take(2) { yield_!(n); say(index); }
        for n in rolls.clone().into_iter().filter(move |n| *n != least).take(0) { yield_!(n); }
        for text in rolls.iter().map(i64::to_string) { yield_!(0); log(text); }
        for n in digits().filter(|n| n % 2 == 1).map(|n| n + least) { yield_!(n); }
        tried
    }
    with (vec![3, 1, 2, 4], 2), (Vec::new(), 0);

    fn items_that_pass_a_filter_are_borrowed_again(mut units: Vec<Unit>) -> Vec<Unit> {
        for unit in units.iter_mut().filter(|unit| unit.health > 0) {
            unit.health -= 3;
            unit.health += yield_!(unit.health);
        }
        'units: for (place, unit) in units.iter().filter(|it| it.health > 0).enumerate() {
            for (name, count) in unit.bag.iter().filter(|(_, count)| **count > 1) {
                yield_!(*count);
                if place == 1 { continue 'units; }
                say((place, name, &unit.name));
            }
        }
        for name in units.iter().map(|unit| &unit.name).filter(|name| name.len() == 2) { yield_!(0); log(name); }
        units
    }
    with (units());

    fn an_array_keeps_its_own_map() -> () {
        for n in [1, 2].map(|n| say(n)) { yield_!(n); }
    }
    with ();

    fn a_copied_item_is_looped_over_by_value(grid: Vec<[i64; 2]>) -> () {
        for &row in &grid {
            for cell in row { yield_!(cell); say(row); }
        }
    }
    with (GRID.to_vec());

    fn constants() -> i64 {
        let mut gold = 0;
        for bonus in BONUSES { yield_!(gold); gold += bonus; }
        for row in GRID {
            for cell in row { yield_!(cell); say(row); }
        }
        for row in GRID {
            if row[0] == 3 { yield_!(0); return gold + row[1]; }
        }
        0
    }
    with ();
}

#[co::generator(yields = i64, resume = i64)]
#[derive(Clone, Serialize, Deserialize)]
fn hashed(mut map: HashMap<i64, i64>, set: HashSet<i64>) -> (Vec<i64>, Vec<i64>) {
    let mut keys = Vec::new();
    for (key, visits) in &mut map {
        yield_!(0);
        *visits += 1;
        keys.push(*key);
    }
    for key in set.iter().chain(map.keys()) {
        yield_!(0);
        keys.push(*key);
    }
    for key in set {
        yield_!(0);
        keys.push(key);
    }
    keys.sort();
    (keys, map.into_values().collect())
}

#[test]
fn each_entry_of_a_hash_map_is_visited_once_although_loads_reorder_it() {
    let map = (0..40).map(|key| (key, 0)).collect();
    let [reloaded, _] = both_ways(hashed(map, (0..40).collect()));
    let each_four_times: Vec<_> = (0..160).map(|n| n / 4).collect();
    assert_eq!(reloaded.0, (each_four_times, vec![1; 40]));
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unique(u8);

#[co::generator(yields = &'a u8)]
fn lent_keys<'a>(maps: (&'a BTreeMap<Unique, ()>, &'a BTreeMap<u8, ()>)) {
    let (unique, plain) = maps;
    for key in unique.keys() {
        yield_!(&key.0);
    }
    for key in plain.keys() {
        yield_!(key);
    }
}

#[test]
fn a_callers_map_lends_its_keys_whether_or_not_they_can_be_cloned() {
    let maps = ([(Unique(1), ())].into(), [(2, ())].into());
    assert_eq!(lent_keys((&maps.0, &maps.1)).collect::<Vec<_>>(), [&1, &2]);
}

#[co::generator(yields = u8)]
#[derive(Clone)]
fn only_cloned(shared: Rc<BTreeSet<u8>>, own: BTreeSet<u8>) {
    for number in shared.iter() {
        yield_!(*number);
    }
    drop(shared);
    for number in own.into_iter().map(|it| it * 2) {
        yield_!(number);
    }
}

#[test]
fn a_clone_goes_on_by_itself() {
    let mut machine = only_cloned(Rc::new([1, 2].into()), [3, 4].into());
    for taken in 0..4 {
        assert_eq!(machine.clone().collect::<Vec<_>>(), [1, 2, 6, 8][taken..]);
        machine.next();
    }
}

#[co::coroutine]
fn greet_the_living(#[world] units: &mut Vec<Unit>) {
    for id in (0..4).filter(|&id| units[id].health > 0) {
        yield_!();
        units[id].name.push('!');
    }
}

#[test]
fn a_filter_sees_the_world_as_it_is_on_each_pass() {
    let (mut script, mut cx, mut units) = (greet_the_living(), Cx::detached(), units());
    script.resume(&mut units, &mut cx);
    units[2].health = 0;
    while script.resume(&mut units, &mut cx).yielded().is_some() {}
    assert!(
        units
            .iter()
            .map(|it| &it.name)
            .eq(["ada!", "bo", "cy", "di!"])
    );
}

#[co::generator(yields = i64)]
#[derive(Serialize, Deserialize)]
fn counted(map: BTreeMap<String, i64>) {
    for count in map.values().filter(|count| **count > 1).take(5) {
        yield_!('shown: 0);
        yield_!(*count);
    }
}

#[test]
fn a_save_has_the_keys_that_are_left() {
    let saved = concat!(
        r#"{"counted":{"shown":{"count":null,"count_loop_2":4,"#,
        r#""count_loop":{"arguments":null,"walk":{"left":["rope"],"last":"herb"}},"#,
        r#""map":{"gem":1,"herb":3,"rope":2}}}}"#,
    );
    let mut machine = counted(bag());
    machine.next();
    assert_eq!(serde_json::to_string(&machine).unwrap(), saved);
    machine = serde_json::from_str(saved).unwrap();
    assert!(machine.eq([3, 0, 2]));
}

saved_as_plain! {
    fn a_copy_beside_a_mutable_alias(mut rows: Vec<[i64; 2]>) -> Vec<[i64; 2]> {
        for &mut ref mut all @ [first, _] in rows.iter_mut() {
            all[0] += yield_!(first);
            all[1] += yield_!(first) * first;
        }
        for all @ &mut [first, _] in &mut rows {
            all[0] += 1;
            all[1] += yield_!(0) * first;
        }
        rows
    }
    with (vec![[1, 2], [3, 4]]);
}
