//! Types are inferred in source order, whatever the order of the arms.
//!
//! In each body a `Boss` is put into an untyped local after a yield. If the lines below were checked
//! first, their coercion would make the local an `Enemy`, and the other `reward` would be called.

use std::ops::Deref;

use coroutine_core::prelude::*;

use crate::support::run;

struct Enemy;
struct Boss;

impl Deref for Boss {
    type Target = Enemy;

    fn deref(&self) -> &Enemy {
        &Enemy
    }
}

#[expect(dead_code, reason = "calling it is the fault")]
impl Enemy {
    fn reward(&self) -> u32 {
        1
    }
}

impl Boss {
    fn reward(&self) -> u32 {
        100
    }
}

fn announce(_: &Enemy) {}

macro_rules! same {
    ($value:expr) => {
        $value
    };
}

macro_rules! shapes {
    ($($name:ident($last:ident, $pass:ident) { $($statements:tt)* })*) => {$(
        #[test]
        #[allow(unused_variables, clippy::never_loop)]
        fn $name() {
            #[co::generator(yields = ())]
            fn case() -> u32 {
                let mut $last = None;
                let $pass = std::hint::black_box(1);
                $($statements)*
                let Some(boss) = $last else { return 100 };
                announce(boss);
                boss.reward()
            }
            assert_eq!(run(case()).1, 100);
        }
    )*};
}

shapes! {
    a_short_loop(last, pass) {
        for _ in 0..2 { yield_!(); last = Some(&Boss); }
    }
    a_loop_with_closures(last, pass) {
        for boss in [&Boss].into_iter().filter(move |_| pass > 0) {
            yield_!();
            last = [boss].into_iter().find(|_| pass > 0);
        }
    }
    a_loop_with_an_unknown_macro(last, pass) {
        let mut others = Vec::new();
        for _ in 0..2 {
            yield_!();
            let zero = Default::default();
            others.push(same!(move || -> u8 { zero }));
            last = Some(&Boss);
        }
        others[0]();
    }
    a_loop_after_a_defer_in_a_branch(last, pass) {
        if pass > 0 {
            yield_!();
            if pass > 0 {
                defer! {}
                for _ in 0..2 { yield_!(); last = Some(&Boss); }
            }
        }
    }
    a_defer_straight_after_a_yield(last, pass) {
        if pass > 0 {
            yield_!();
            defer! {}
            last = Some(&Boss);
            yield_!();
        }
    }
    nested_loops(last, pass) {
        for _ in 0..2 { for _ in 0..2 { yield_!(); } last = Some(&Boss); yield_!(); }
    }
    a_loop_left_from_its_middle(last, pass) {
        loop { yield_!(); if last.is_some() { break; } yield_!(); last = Some(&Boss); }
    }
    a_labelled_block(last, pass) {
        'fight: { if pass == 0 { break 'fight; } yield_!(); last = Some(&Boss); yield_!(); }
    }
    a_loop_under_a_defer(last, pass) {
        defer! { announce(&Enemy); }
        while last.is_none() { yield_!(); last = Some(&Boss); }
    }
}

#[co::generator(yields = ())]
fn two_arms(first: bool) -> u32 {
    let boss;
    if first {
        yield_!();
        boss = &Boss;
    } else {
        boss = &Boss;
        announce(boss);
    }
    boss.reward()
}

#[co::generator(yields = ())]
fn a_later_arm_that_returns(choice: Option<u8>) -> u32 {
    let mut bosses = Vec::new();
    match choice {
        None => yield_!(),
        Some(_) => {
            yield_!();
            bosses.push(&Boss);
            return bosses[0].reward();
        }
    }
    bosses.iter().map(|boss| boss.reward()).sum()
}

#[co::generator(yields = ())]
fn past_a_let_else(choice: Option<u8>) -> u32 {
    let mut bosses = Vec::new();
    'find: {
        let Some(count) = choice else {
            yield_!();
            break 'find;
        };
        yield_!();
        bosses.resize(count.into(), &Boss);
        return bosses[0].reward();
    }
    bosses.iter().map(|boss| boss.reward()).sum()
}

#[test]
fn other_arms_of_a_branch() {
    assert_eq!([run(two_arms(true)).1, run(two_arms(false)).1], [100, 100]);
    assert_eq!(
        [
            run(a_later_arm_that_returns(None)).1,
            run(a_later_arm_that_returns(Some(1))).1
        ],
        [0, 100]
    );
    assert_eq!(
        [
            run(past_a_let_else(None)).1,
            run(past_a_let_else(Some(1))).1
        ],
        [0, 100]
    );
}

#[co::generator(yields = ())]
fn a_number_settled_in_the_loop() -> u8 {
    let mut total = 0;
    while total < 3 {
        yield_!();
        total = 3_u8;
    }
    total.pow(2)
}

#[co::generator(yields = ())]
fn closures_gathered_in_a_loop() -> usize {
    let mut later = Vec::new();
    for step in 0..2 {
        yield_!();
        later.push(move || step);
    }
    later.len()
}

#[test]
fn numbers_and_closures() {
    assert_eq!(run(a_number_settled_in_the_loop()).1, 9);
    assert_eq!(run(closures_gathered_in_a_loop()).1, 2);
}

#[test]
fn the_check_of_a_compound_assignment_leaves_nothing_to_hold() {
    #[co::generator(yields = ())]
    #[derive(Clone, Serialize, Deserialize)]
    fn tally() -> [usize; 2] {
        let mut counts = [0, 0];
        counts["a".len()] += (yield_!(), 2).1;
        counts[(yield_!(), 0).1] += 3;
        counts
    }

    assert_eq!(crate::support::run_saved(tally()).1, [3, 2]);
}

enum Command {
    Say(String),
    Wait(usize),
    Jump(usize),
}

#[co::generator(yields = usize)]
fn twice(number: usize) {
    yield_!(number);
    yield_!(number);
}

#[test]
fn a_later_arm_keeps_its_borrow_of_a_local() {
    #[co::generator(yields = usize)]
    fn each(script: Vec<Command>) -> usize {
        let mut total = 0;
        for command in &script {
            match command {
                Command::Say(text) => {
                    yield_from!(twice(text.len()));
                    total += usize::from(matches!(command, Command::Say(_)));
                }
                Command::Wait(time) => {
                    total += *time;
                    yield_from!(twice(*time));
                }
                Command::Jump(_) => {}
            }
        }
        total
    }

    #[co::generator(yields = usize)]
    fn jumping(script: Vec<Command>) {
        let mut next = 0;
        while next < script.len() {
            match &script[next] {
                Command::Say(text) => {
                    yield_from!(twice(text.len()));
                    next += 1;
                }
                Command::Wait(time) => {
                    next += 1;
                    yield_from!(twice(*time));
                }
                Command::Jump(to) => next = *to,
            }
        }
    }

    let script = || {
        vec![
            Command::Say("hi".into()),
            Command::Wait(5),
            Command::Jump(3),
        ]
    };
    assert_eq!(run(each(script())), (vec![2, 2, 5, 5], 6));
    assert_eq!(run(jumping(script())).0, [2, 2, 5, 5]);
}

#[test]
fn a_shared_local_is_still_inferred_in_order_beside_what_may_be_a_borrow() {
    #[co::generator(yields = ())]
    fn case(names: Vec<String>) -> u32 {
        let (mut last, count) = (None, names.iter().map(String::len).sum::<usize>());
        if count == 0 {
            yield_!();
            last = Some(&Boss);
        } else if let Some(boss) = last {
            announce(boss);
            return boss.reward() + count as u32;
        }
        last.map_or(0, |boss| boss.reward())
    }

    assert_eq!(run(case(Vec::new())).1, 100);
}

#[test]
fn an_operand_is_read_before_a_macro_of_the_body_changes_it() {
    #[co::generator(yields = ())]
    fn count() -> (u32, u32, bool) {
        let mut count = 1_u32;
        macro_rules! next {
            () => {{
                count += 1;
                count
            }};
        }
        let (before, (), after) = (count, yield_!(), next!());
        let (first, ()) = (count, yield_!(_ = next!()));
        (before + after, first, count == (yield_!(), next!()).1)
    }

    assert_eq!(run(count()).1, (3, 2, false));
}

#[test]
fn a_question_about_a_type_waits_until_that_is_inferred() {
    fn longer(name: Option<String>) -> Option<String> {
        name.or(Some("Ann".into()))
    }

    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>) {
        let doubled = list.iter().map(|it| it * 2).collect();
        let mut best = None;
        defer! { crate::support::note(format!("{best:?}")); }
        yield_!();
        best = longer(best);
        *list = doubled;
    }

    let (mut machine, mut list, mut cx) = (script(), vec![1, 2], Cx::detached());
    while !machine.resume(&mut list, &mut cx).is_complete() {}
    assert_eq!(list, [2, 4]);
    assert_eq!(crate::support::notes(), "Some(\"Ann\")");
}
