//! Reference parameters get one lifetime where they meet, and otherwise still match a trait.

use coroutine_core::prelude::*;

use crate::support::run;

trait Herald {
    fn joined(first: &str, second: &str) -> impl Generator<Yield = (), Return = String>;
    fn paired(&self, first: &str, second: &str) -> impl Generator<Yield = (), Return = usize>;
}

impl Herald for () {
    #[co::generator(yields = ())]
    #[allow(clippy::needless_lifetimes, reason = "elided ones would be merged")]
    fn joined<'a, 'b>(first: &'a str, second: &'b str) -> String {
        let line = [first, second].concat();
        yield_!();
        line
    }

    #[co::generator(yields = ())]
    fn paired(&self, first: &str, second: &str) -> usize {
        let (both, mut left, mut right) = ((first, second), "", "");
        for _ in 0..2 {
            (left, right) = both;
        }
        let mut titles = std::collections::BTreeMap::new();
        titles.insert(first, second);
        yield_!();
        both.0.len() + left.len() + right.len() + titles.len()
    }
}

#[test]
fn an_implementation_keeps_the_signature_of_its_trait() {
    assert_eq!(run(<()>::joined("a", "bc")).1, "abc");
    assert_eq!(run(().paired("a", "bc")).1, 5);
}

struct Crier;

impl Crier {
    #[co::generator(yields = usize)]
    fn shorter(&self, first: &str, second: &str, _unrelated: &str) {
        let short = match second.len() {
            1..3 => &second[1..],
            _ => first,
        };
        yield_!(0);
        yield_!(short.len());
    }

    #[co::generator(yields = usize)]
    fn through_a_call(first: &str, second: &str) {
        let line = longer(first, second);
        yield_!(0);
        yield_!(line.len());
    }
}

fn longer<'a>(first: &'a str, second: &'a str) -> &'a str {
    std::cmp::max_by_key(first, second, |it| it.len())
}

#[co::generator(yields = ())]
fn through_a_call(first: &str, second: &str) -> usize {
    let line = longer(first, second);
    yield_!();
    line.len()
}

#[test]
fn references_meet_in_a_held_local() {
    assert_eq!(run(Crier.shorter("ab", "cd", "")).0, [0, 1]);
    assert_eq!(run(Crier::through_a_call("a", "bc")).0, [0, 2]);
    assert_eq!(run(through_a_call("a", "bc")).1, 2);
}

#[test]
fn a_loop_changes_the_place_that_a_macro_stands_for() {
    macro_rules! first {
        ($pair:ident) => {
            $pair.0
        };
    }

    #[co::generator(yields = u8)]
    fn raise(pair: &mut ([u8; 2], u8)) {
        for number in first!(pair).iter_mut() {
            yield_!(*number);
            *number += 1;
        }
    }

    let mut pair = ([1, 2], 0);
    assert_eq!(raise(&mut pair).count(), 2);
    assert_eq!(pair.0, [2, 3]);
}

struct Level {
    name: String,
}

struct Stage<'a> {
    level: &'a Level,
    titles: Vec<&'a str>,
}

#[co::generator(yields = usize)]
fn measure(text: &str) {
    yield_!(text.len());
}

#[co::generator(yields = usize)]
#[allow(clippy::needless_borrow, reason = "each `&` is what is tested")]
fn measure_all<'a>(stage: Stage<'a>, level: &'a Level, name: String) {
    drop(name);
    let name = "four";
    yield_from!(measure(&name));
    yield_from!(measure(&level.name));
    yield_from!(measure(&stage.level.name));
    yield_from!(measure(&stage.titles[0]));
}

#[test]
fn a_nested_call_may_borrow_through_a_reference_that_lasts() {
    let level = &Level { name: "one".into() };
    let titles = vec!["eleven"];
    let machine = measure_all(Stage { level, titles }, level, String::new());
    assert_eq!(run(machine).0, [4, 3, 3, 6]);
}

#[co::generator(yields = usize)]
fn measure_a_choice(names: Vec<String>) {
    let choose = |names: &[String]| measure(if names.is_empty() { "none" } else { "a" });
    yield_from!(choose(&names));
}

#[test]
fn only_the_parameters_of_the_script_itself_are_kept() {
    assert_eq!(run(measure_a_choice(Vec::new())).0, [4]);
}
