//! Borrows that end before a yield, and those that are taken again after it.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use coroutine_core::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::oracle::{drive, log, say};

#[derive(Debug, Default)]
struct Hero {
    name: String,
    health: i64,
    bag: Vec<(i64, String)>,
}

impl Hero {
    fn new() -> Self {
        Self {
            name: "wren".into(),
            health: 3,
            bag: vec![(1, "rope".into()), (2, "lamp".into())],
        }
    }

    fn is_alive(&self) -> bool {
        self.health > 0
    }
}

#[derive(Debug)]
struct Counted(i64);

impl Clone for Counted {
    fn clone(&self) -> Self {
        log(format!("clone {}", self.0));
        Self(self.0)
    }
}

same_as_plain! {
    fn a_borrow_in_a_condition(text: String) -> usize {
        let trimmed = text.trim();
        if trimmed.is_empty() { yield_!(0); } else if trimmed.len() > 2 { yield_!(trimmed.len() as i64); }
        text.len()
    }
    with (" ".to_string()), (" abc ".to_string()), ("a".to_string());

    fn a_local_that_only_a_loop_assigns_may_borrow(mut names: Vec<String>) -> Option<String> {
        let mut name;
        loop {
            name = Vec::pop(&mut names);
            if name.as_ref().is_some_and(String::is_empty) { continue; }
            if names.is_empty() { break; }
            yield_!(0);
        }
        name
    }
    with (["a", "", "b"].map(String::from).to_vec());

    fn a_borrow_that_only_a_test_uses(list: Vec<i64>) -> usize {
        if let Some(first) = list.first() && *first > 0 { yield_!(0); }
        match list.last() { Some(last) if *last > 0 => yield_!(1), _ => 0 };
        list.len()
    }
    with (vec![1]), (Vec::new());

    fn a_shared_field_beside_a_changing_one(mut hero: Hero) -> i64 {
        let name = &hero.name;
        while hero.is_alive() {
            hero.health -= 1;
            yield_!(hero.health);
            say(name);
        }
        hero.health
    }
    with (Hero::new());

    fn a_chain_of_borrows(mut hero: Hero) -> Hero {
        let whole = &mut hero;
        let bag = &mut whole.bag;
        for (count, item) in bag.iter_mut().rev() {
            *count += yield_!(*count);
            if *count > 2 { yield_!(-1); }
            item.push('s');
        }
        for (count, _) in bag { *count *= yield_!(0); }
        whole.health = yield_!(1);
        hero
    }
    with (Hero::new());

    fn nested_lists(mut grid: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
        for row in &mut grid {
            for cell in row.iter_mut() { *cell += yield_!(*cell); }
            row.push(0);
        }
        for (y, row) in grid.iter().enumerate() {
            for &cell in row { yield_!(cell); say((y, cell)); }
        }
        grid
    }
    with (vec![vec![1, 2], vec![], vec![3]]);

    fn each_kind_of_list() -> i64 {
        let (deque, boxed) = (VecDeque::from([1, 2]), Box::<[i64]>::from([3, 4]));
        let (small, array): (SmallVec<[i64; 2]>, _) = (smallvec![5, 6, 7], [8, 9]);
        let mut sum = 0;
        for n in &deque { sum += yield_!(0) * n; }
        for n in boxed.iter().rev().copied() { sum += yield_!(0) * n; }
        for (i, n) in small.iter().rev().enumerate() { sum += yield_!(i as i64) * n; }
        for n in &array { sum += yield_!(0) * n; }
        for n in &vec![10, 11] { sum += yield_!(0) * n; }
        for n in [12, 13].iter() { sum += yield_!(0) * n; }
        sum
    }
    with ();

    fn an_item_as_an_operand(list: Vec<i64>) -> i64 {
        let mut total = 0;
        for item in &list { total += item * yield_!(total); }
        total
    }
    with (vec![2, 3]);

    fn large_arrays_are_used_in_place(mut given: [u8; 40], seed: i64) -> (i64, u8) {
        let weights = [seed; 64];
        let mut sum = 0;
        for round in 0..2 {
            let mut scratch: [[i64; 8]; 8] = Default::default();
            for (cell, weight) in given.iter_mut().enumerate().rev() {
                *weight += yield_!(scratch[round][cell % 8]) as u8 % 3;
                scratch[round][cell % 8] += weights[cell];
            }
            let copy = scratch;
            scratch = [[yield_!(0); 8]; 8];
            sum += copy[round].into_iter().chain(scratch[0]).sum::<i64>();
        }
        say(format!("{weights:?}"));
        (sum, given[7])
    }
    with ([1; 40], 5);

    fn each_item_is_cloned_once() -> () {
        let list = [Counted(1), Counted(2), Counted(3)];
        for (i, item) in list.iter().cloned().enumerate().rev() { yield_!(i as i64); say(item); }
    }
    with ();

    fn a_borrow_of_the_callers_data(map: &BTreeMap<i64, Vec<i64>>) -> &[i64] {
        let mut longest: &[i64] = &[];
        for (key, list) in map.iter() {
            for n in list.iter() { yield_!(key + n); }
            if list.len() > longest.len() { longest = list; }
        }
        longest
    }
    with (&BTreeMap::from([(1, vec![1]), (2, vec![2, 3])]));
}

#[test]
fn a_guard_is_released_before_the_yield() {
    #[co::generator(yields = i64, resume = i64)]
    fn script(queue: Arc<Mutex<Vec<i64>>>) -> i64 {
        let total = RefCell::new(0);
        loop {
            let Some(job) = queue.lock().unwrap().pop() else {
                break;
            };
            let mut sum = total.borrow_mut();
            *sum += job;
            let label = job.to_string();
            if *sum > 2 {
                drop(sum);
                yield_!(job);
                assert!(queue.try_lock().is_ok());
                say(label);
            }
        }
        total.into_inner()
    }

    assert_eq!(drive(script(Arc::new(Mutex::new(vec![3, 2, 1])))), 6);
}

#[test]
fn a_borrow_of_the_world_follows_it() {
    #[co::coroutine]
    fn heal(#[world] hero: &mut Hero) {
        let health = &mut hero.health;
        for _ in 0..2 {
            *health += 1;
            yield_!(0.5);
        }
    }

    let (mut script, mut cx) = (heal(), Cx::detached());
    for start in [10, 20] {
        let mut hero = Hero {
            health: start,
            ..Hero::default()
        };
        script.resume(&mut hero, &mut cx);
        assert_eq!(hero.health, start + 1);
    }
}
