//! A script with many nested calls is cut into chapters, and nothing shows it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::prelude::*;

use crate::support::{Loud, note, notes, run, run_saved};

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn say(#[world] said: &mut Vec<u8>, line: u8) -> u8 {
    defer! { said.push(line); }
    yield_!();
    assert!(line != 99);
    line
}

macro_rules! stories {
    ($($name:ident($($form:tt)*) [$($early:literal)*] [$($late:literal)*];)*) => {$(
        #[co::coroutine($($form)*)]
        #[derive(Clone, Debug, Serialize, Deserialize)]
        fn $name(#[world] said: &mut Vec<u8>, skips: bool, last: u8) -> Result<u8, ()> {
            let mut total = 0;
            defer! { note(total); }
            for _ in 0..2 {
                if !skips {
                    $(total += yield_!(say($early));)*
                } else {
                    wait_until!(said.len() < 100);
                }
                $(yield_!(say($late));)*
            }
            let last = yield_!(say(last)).checked_sub(1).ok_or(())?;
            Ok(total + last)
        }
    )*};
}

stories! {
    story() [1 2 3 4 5 6 7 8 9 10] [11 12 13 14 15 16 17 18];
    boxed_story(boxed) [1 2 3 4 5 6 7 8 9 10] [11 12 13 14 15 16 17 18];
}

/// What it says and returns, if it is cloned and saved at each yield.
fn play<C>(mut machine: C) -> (Vec<u8>, C::Output)
where
    C: Coroutine<Vec<u8>> + Clone + serde::Serialize + serde::de::DeserializeOwned,
{
    let (mut said, mut cx) = (Vec::new(), Cx::detached());
    loop {
        if let Step::Complete(output) = machine.resume(&mut said, &mut cx) {
            return (said, output);
        }
        machine = serde_json::from_str(&serde_json::to_string(&machine.clone()).unwrap()).unwrap();
    }
}

#[test]
fn it_goes_through_its_branches_and_loops_and_is_saved_anywhere() {
    let twice = |first| [(first..=18).collect(), (first..=18).collect(), vec![5]].concat();
    assert_eq!(play(story(false, 5)), (twice(1), Ok(114)));
    assert_eq!(play(boxed_story(true, 5)), (twice(11), Ok(4)));
    assert_eq!(play(story(true, 0)).1, Err(()));
    assert_eq!(notes(), "110 0 0");
}

#[test]
fn it_is_cancelled_at_any_yield_and_after_a_panic() {
    for lines in 1..=18 {
        let (mut machine, mut said, mut cx) = (story(false, 1), Vec::new(), Cx::detached());
        (0..lines).for_each(|_| _ = machine.resume(&mut said, &mut cx));
        assert!(format!("{machine:?}").contains(&format!("line: {lines}")));
        machine.cancel(&mut said, &mut cx);
        assert_eq!(said, Vec::from_iter(1..=lines));
        assert_eq!(notes(), (1..lines.min(11)).sum::<u8>().to_string());
    }
    let (mut machine, mut said, mut cx) = (story(false, 99), Vec::new(), Cx::detached());
    let play = || while !machine.resume(&mut said, &mut cx).is_complete() {};
    assert!(catch_unwind(AssertUnwindSafe(play)).is_err());
    machine.cancel(&mut said, &mut cx);
    assert_eq!((said.last(), notes()), (Some(&99), "110".into()));
}

#[co::generator(yields = u8, name = One)]
#[derive(Clone, Serialize, Deserialize)]
fn one(value: u8) {
    yield_!(value);
}

macro_rules! counts {
    ($($value:literal)*) => {
        #[co::generator(yields = u8, name = Count)]
        #[derive(Clone, Serialize, Deserialize)]
        fn count() {
            $(let inner: One = one($value); yield_from!(inner);)*
        }

        #[co::generator(yields = u8)]
        fn guarded() {
            let _guard = Loud('g');
            defer! { note("end"); }
            $(yield_from!(one($value));)*
        }

        #[co::coroutine]
        fn dungeon() -> u32 {
            let mut total = 0;
            $(total += yield_!(room($value));)*
            total
        }
    };
}

counts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);

#[test]
fn a_generator_may_be_long_too() {
    assert_eq!(run_saved(count()).0, Vec::from_iter(0..24));
    assert_eq!(run(guarded()).0.len(), 24);
    assert_eq!(guarded().nth(20), Some(20));
    assert_eq!(notes(), "end g end g");
}

#[co::coroutine]
fn room(seed: u8) -> u32 {
    let mut tiles = [seed; 16 * 1024];
    yield_!();
    tiles[0] += 1;
    u32::from(tiles[0])
}

#[test]
fn the_stack_of_a_debug_build_does_not_grow_with_the_calls() {
    let build = || {
        let (mut machine, mut cx) = (dungeon(), Cx::detached());
        loop {
            if let Step::Complete(total) = machine.resume(&mut (), &mut cx) {
                break total;
            }
        }
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    assert_eq!(thread.spawn(build).unwrap().join().unwrap(), 300);
}

#[co::generator(yields = u8)]
fn ask() -> bool {
    yield_!(0);
    true
}

macro_rules! tolls {
    ($($early:literal)*; $($late:literal)*) => {
        #[co::generator(yields = u8)]
        fn toll() {
            $(yield_from!(one($early));)*
            let pays: bool = yield_from!(ask());
            if let Some('t') = Loud('t').0.to_lowercase().find(|_| pays) {
                note("paid");
            } else {
                yield_!(99);
            }
            $(yield_from!(one($late));)*
        }
    };
}

tolls!(1 2 3 4 5; 6 7 8 9 10 11 12 13);

#[test]
fn no_chapter_starts_inside_an_arm_whose_head_has_a_temporary() {
    assert_eq!(run(toll()).0.len(), 14);
    assert_eq!(notes(), "paid t");
}

macro_rules! roll_call {
    ($($line:literal)*) => {
        #[co::coroutine]
        #[derive(Clone, Debug, Serialize, Deserialize)]
        fn roll_call(#[world] said: &mut Vec<u8>) {
            let names = std::collections::BTreeMap::from([(1, 'a'), (2, 'b')]);
            $(yield_!(say($line));)*
            for _ in names.values() {
                if said.len() == 1 {
                    yield_!(say(11));
                    yield_!(say(12));
                } else {
                    match said.len() {
                        0 => yield_!(),
                        _ => note('-'),
                    }
                }
            }
            for _ in names.values() {
                defer! { note('.'); }
            }
            yield_!(say(13));
        }
    };
}

roll_call!(1 2 3 4 5 6 7 8 9 10);

#[test]
fn a_loop_without_a_yield_keeps_its_borrow_in_one_chapter() {
    assert_eq!(play(roll_call()).0.last(), Some(&13));
    assert_eq!(notes(), "- - . .");
}
