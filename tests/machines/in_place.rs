//! Locals that may be large stay where they are, and nothing else shows it.

use coroutine_core::prelude::*;

use crate::support::{Loud, note, notes, run, run_saved};

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Brain {
    weights: [[u64; 32]; 4],
    mood: u64,
    name: String,
}

impl Brain {
    fn new() -> Self {
        Self {
            weights: [[1; 32]; 4],
            mood: 0,
            name: "Ada".into(),
        }
    }

    fn think(&mut self) -> usize {
        self.weights[0][0] += self.mood;
        (&raw const *self).addr()
    }

    fn finish(self) -> u64 {
        self.weights[0][0]
    }
}

#[co::generator(yields = usize)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
fn thinker(rounds: u8) -> u64 {
    let mut brain = Brain::new();
    yield_!(0);
    for _ in 0..rounds {
        brain.mood = 2;
        yield_!(brain.think());
        brain.mood += 1;
        yield_!(brain.think());
    }
    brain.finish()
}

#[co::generator(yields = usize, name = Given)]
fn given(mut brain: Brain) {
    loop {
        for weight in &mut brain.weights[1] {
            *weight += 1;
        }
        yield_!(brain.think());
    }
}

fn is_used_in_place<G: Generator<Yield = usize>>(mut machine: G, resumes: usize) -> bool {
    let start = (&raw const machine).addr();
    let _ = machine.resume(());
    (0..resumes)
        .all(|_| (start..start + size_of::<G>()).contains(&machine.resume(()).yielded().unwrap()))
}

#[test]
fn a_struct_is_used_in_place_under_any_derives_and_under_a_name() {
    assert!(is_used_in_place(thinker(2), 4));
    assert!(is_used_in_place(given(Brain::new()), 4));
    assert!(size_of_val(&thinker(2)) <= size_of::<Brain>() + 8);
    assert!(size_of::<Given>() <= size_of::<Brain>() + 8);
}

#[test]
fn it_is_cloned_compared_shown_and_saved_like_any_other() {
    assert_eq!(run_saved(thinker(2)).1, 11);
    let (mut one, mut other) = (thinker(2), thinker(2));
    let _ = (one.resume(()), other.resume(()));
    assert!(one == other);
    assert!(format!("{one:?}").starts_with("thinker::Yield1 { brain: Brain {"));
}

#[co::generator(yields = ())]
fn phases() -> u64 {
    let mut total = 0;
    {
        let mut first = Brain::new();
        for _ in 0..2 {
            yield_!();
            first.mood += 1;
        }
        total += first.mood;
    }
    let mut second = [1_u64; 100];
    for _ in 0..2 {
        yield_!();
        second[7] *= 3;
    }
    total + second[7]
}

#[test]
fn locals_that_are_not_held_together_share_their_room() {
    assert_eq!(run(phases()).1, 11);
    assert!(size_of_val(&phases()) <= size_of::<Brain>() + 24);
}

#[co::generator(yields = ())]
fn moved_and_put_back() -> String {
    let mut brain = Brain::new();
    for _ in 0..2 {
        yield_!();
        let name = brain.name;
        brain.name = name + "!";
        yield_!();
        note(format!("<{}>", brain.name));
        yield_!();
        let old = brain;
        brain = Brain {
            mood: old.mood + 1,
            ..old
        };
    }
    format!("{} {}", brain.name, brain.mood)
}

#[test]
fn an_arm_that_moves_it_takes_it_out() {
    assert_eq!(run(moved_and_put_back()).1, "Ada!! 2");
    assert_eq!(notes(), "<Ada!> <Ada!!>");
}

fn all<T>(list: &mut [T]) -> &mut [T] {
    list
}

#[co::generator(yields = usize)]
fn shrink(list: &mut [u8]) -> &mut u8 {
    let mut rest = all(list);
    while rest.len() > 1 {
        yield_!(rest.len());
        yield_!(rest.len());
        rest = &mut rest[1..];
    }
    &mut rest[0]
}

#[test]
fn a_borrow_through_it_may_outlive_it() {
    let mut list = [7, 8];
    assert_eq!(run(shrink(&mut list)), (vec![2, 2], &mut 8));
}

#[co::generator(yields = ())]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
fn three_in_one_slot() -> u8 {
    let mut total = 0;
    {
        let mut a = [[1_u8; 8]; 8];
        for _ in 0..2 {
            yield_!();
            a[1][1] += 1;
        }
        total += a[1][1];
    }
    {
        let mut b = [[2_u8; 9]; 9];
        for _ in 0..2 {
            yield_!();
            b[1][1] += 1;
        }
        total += b[1][1];
    }
    let mut c = [[3_u8; 7]; 7];
    for _ in 0..2 {
        yield_!();
        c[1][1] += 1;
    }
    total + c[1][1]
}

#[test]
fn a_shared_slot_takes_every_derive() {
    assert_eq!(run_saved(three_in_one_slot()).1, 12);
    assert!(size_of_val(&three_in_one_slot()) <= 81 + 20);
}

#[co::coroutine]
fn sentry(#[world] log: &mut Vec<u64>) {
    let mut brain = Brain::new();
    defer! { log.push(brain.mood); }
    loop {
        yield_!(until!(log.is_empty()));
        brain.mood += 1;
    }
}

#[test]
fn a_defer_finds_it_on_cancellation() {
    let (mut machine, mut log, mut cx) = (sentry(), Vec::new(), Cx::detached());
    for _ in 0..3 {
        let _ = machine.resume(&mut log, &mut cx);
    }
    machine.cancel(&mut log, &mut cx);
    assert_eq!(log, [2]);
}

fn check(loud: &mut Loud, fails: bool) {
    assert!(!fails, "{} fails", loud.0);
}

#[co::generator(yields = ())]
fn guarded(_list: Vec<Loud>, ending: u8) {
    let mut outer = Loud('b');
    let _between = Box::new(Loud('c'));
    let mut inner = Loud('d');
    for pass in 0..3 {
        let _pass = Loud('e');
        yield_!();
        check(&mut outer, false);
        check(&mut inner, ending == 1);
        if pass == 0 && ending == 2 {
            return;
        }
    }
    drop(outer);
}

#[test]
fn it_is_dropped_in_its_turn_on_every_way_out() {
    let start = |ending| {
        let mut machine = guarded(vec![Loud('a')], ending);
        machine.next();
        machine
    };
    run(start(0));
    assert_eq!(notes(), "e e e b d c a");
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| start(1).next())).is_err());
    assert_eq!(notes(), "e d c b a");
    run(start(2));
    assert_eq!(notes(), "e d c b a");
    drop(start(0));
    assert_eq!(notes(), "e d c b a");
}

#[test]
fn the_stack_of_a_debug_build_does_not_grow_with_the_yields() {
    struct Terrain([u8; 32 * 1024]);

    #[co::generator(yields = ())]
    fn erode() -> u8 {
        let mut terrain = Terrain([0; 32 * 1024]);
        yield_!();
        terrain.0[0] += 1;
        yield_!();
        terrain.0[0] *= 3;
        yield_!();
        terrain.0[0] += 4;
        yield_!();
        terrain.0[0] *= 5;
        yield_!();
        terrain.0[0] -= 6;
        yield_!();
        terrain.0[0]
    }

    let thread = std::thread::Builder::new().stack_size(1 << 20);
    assert_eq!(thread.spawn(|| run(erode()).1).unwrap().join().unwrap(), 29);
}

fn game_over(name: String) -> ! {
    panic!("{name} is out")
}

macro_rules! give_up {
    ($score:expr) => {
        return Some($score)
    };
}

/// Each way moves from a local on a path that ends, while the other paths go on to hold it.
#[co::generator(yields = ())]
fn leaver(way: u8) -> Option<u64> {
    let mut brain = Brain::new();
    let mut prize = (way == 3).then(Brain::new);
    loop {
        yield_!();
        brain.mood += 1;
        if way == 0 {
            game_over(brain.name);
        }
        yield_!();
        if way == 1 {
            let score = brain.finish();
            give_up!(score);
        }
        yield_!();
        if way == 2 {
            yield_!();
            game_over(brain.name)
        }
        yield_!();
        match prize {
            Some(won) if won.mood == 0 => return Some(won.finish() + 1),
            _ => {}
        }
        yield_!();
        if let Some(won) = prize {
            yield_!();
            return Some(won.finish() + 2);
        }
        yield_!();
        match prize {
            None => yield_!(),
            Some(won) => return Some(won.finish() + 3),
        }
        let Some(won) = prize else {
            yield_!();
            if brain.mood == 2 {
                prize = Some(Brain::new());
            }
            continue;
        };
        return Some(won.finish() + 4);
    }
}

struct Referee;

impl Referee {
    fn quit(&self) -> ! {
        panic!("{} quits", notes())
    }
}

#[co::generator(yields = usize)]
fn quitter(way: u8) {
    let mut brain = Brain::new();
    loop {
        yield_!(brain.think());
        if way == 0 {
            note(brain.name);
            Referee.quit();
        }
        yield_!(0);
        if way == 1 {
            yield_!(0);
            note(brain.finish());
            Referee.quit()
        }
    }
}

#[test]
fn a_path_may_end_in_a_method_that_never_returns() {
    for (way, last_words) in [(0, "Ada quits"), (1, "1 quits")] {
        let panic = std::panic::catch_unwind(|| run(quitter(way))).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), last_words);
    }
}

#[test]
fn a_path_that_ends_may_move_from_a_local_that_others_hold() {
    assert_eq!([1, 3, 4].map(|way| run(leaver(way)).1), [1, 2, 2].map(Some));
    for way in [0, 2] {
        let panic = std::panic::catch_unwind(|| run(leaver(way))).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), "Ada is out");
    }
}

#[co::generator(yields = String)]
fn roll_call() {
    let mut brain = Brain::new();
    loop {
        yield_!(String::new());
        brain.mood += 1;
        let mut names: Vec<&str> = Vec::with_capacity(1);
        names.push(&brain.name);
        if brain.mood == 2 {
            yield_!(format!("{names:?} {}", brain.mood) + &format!("{brain:.0?}")[..5]);
            return;
        }
    }
}

#[test]
fn a_last_use_may_meet_a_borrow_that_another_local_was_given() {
    assert_eq!(run(roll_call()).0, ["", "", r#"["Ada"] 2Brain"#]);
}

#[co::generator(yields = usize)]
fn diarist() -> (Vec<u64>, u64) {
    let mut moods = Vec::new();
    let mut brain = Brain::new();
    while moods.len() < 4 {
        let address = brain.think();
        yield_!(address);
        brain.mood += 1;
        moods.push(brain.mood + brain.name.len() as u64);
        if moods.len() == 2 {
            note(brain.mood);
        }
    }
    (moods, brain.finish())
}

#[test]
fn copies_of_its_parts_leave_it_in_place() {
    assert!(is_used_in_place(diarist(), 3));
    assert_eq!(run(diarist()).1, (vec![4, 5, 6, 7], 7));
    assert_eq!(notes(), "2 2");
}

struct Academy(Brain);

impl Academy {
    fn graduate(&self) -> Brain {
        self.0.clone()
    }
}

#[co::coroutine]
#[deny(unused_variables)]
fn train(#[world] academy: &mut Academy) -> u64 {
    let mut pupil = academy.graduate();
    for _ in 0..2 {
        yield_!();
        pupil.mood += 1;
    }
    let mut rival = academy.graduate();
    let mood = &mut rival.mood;
    let mut spare = academy.graduate();
    yield_!(spare.mood as f32);
    *mood += 10;
    spare = Brain::new();
    yield_!();
    pupil.mood + rival.mood + spare.finish()
}

#[test]
fn one_that_a_method_of_the_world_has_made_may_stay_in_place_or_be_borrowed() {
    let (mut machine, mut world, mut cx) = (train(), Academy(Brain::new()), Cx::detached());
    let output = (0..9).find_map(|_| machine.resume(&mut world, &mut cx).complete());
    assert_eq!(output, Some(13));
}
