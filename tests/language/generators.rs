//! Resume values, delegation and iteration.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::prelude::*;

#[co::generator(yields = String, resume = String)]
fn echo(#[resume] mut heard: String, times: usize) -> usize {
    for _ in 0..times {
        heard = yield_!(heard.to_uppercase());
    }
    heard.len()
}

#[test]
fn delegation_passes_values_both_ways() {
    #[co::generator(yields = String, resume = String)]
    fn chat() -> usize {
        yield_from!(echo(0), "at once".into()) + yield_from!('second: echo(2), "a".into())
    }

    let mut chat = chat();
    assert_eq!(
        chat.resume("ignored".into()).yielded().as_deref(),
        Some("A")
    );
    assert_eq!(chat.resume("b".into()).yielded().as_deref(), Some("B"));
    assert_eq!(chat.resume("ccc".into()).complete(), Some(10));
}

#[test]
fn a_named_generator_recurses_through_a_box() {
    #[co::generator(yields = u32, name = Ruler)]
    #[derive(Clone)]
    fn ruler(height: u32) {
        if height > 0 {
            let left: Box<Ruler> = Box::new(ruler(height - 1));
            yield_from!(left);
            yield_!(height);
            let right: Box<Ruler> = Box::new(ruler(height - 1));
            yield_from!(right);
        }
    }

    let mut marks = ruler(3);
    assert_eq!(marks.by_ref().take(3).collect::<Vec<_>>(), [1, 2, 1]);
    assert_eq!(marks.clone().collect::<Vec<_>>(), [3, 1, 2, 1]);
    assert_eq!((marks.by_ref().count(), marks.next()), (4, None));
}

#[test]
fn a_finished_machine_panics_with_its_name() {
    let mut machine = echo(0);
    assert!(machine.resume(String::new()).is_complete());
    let panic = catch_unwind(AssertUnwindSafe(|| machine.resume(String::new()))).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<String>().unwrap(),
        "`echo` was resumed after it had finished"
    );
}

#[test]
fn a_panic_reports_the_users_line() {
    #[track_caller]
    fn caller() -> u32 {
        std::panic::Location::caller().line()
    }

    #[co::generator(yields = u32)]
    fn lines() {
        yield_!(line!());
        yield_!(caller());
    }

    let lines: Vec<_> = lines().collect();
    assert_eq!(lines, [line!() - 5, line!() - 4]);
}

#[test]
fn own_cursors_give_the_items_of_the_standard_ones() {
    macro_rules! compare {
        ($($items:expr;)*) => {$({
            #[co::generator(yields = String)]
            #[derive(Clone, PartialEq, Serialize, Deserialize)]
            fn items() {
                for item in $items {
                    yield_!(format!("{item:?}"));
                }
            }
            fn reload<T: serde::Serialize + serde::de::DeserializeOwned>(machine: &T) -> T {
                postcard::from_bytes(&postcard::to_allocvec(machine).unwrap()).unwrap()
            }

            let (mut machine, mut seen) = (items(), Vec::new());
            while let Some(item) = machine.next() {
                seen.push(item);
                assert!(reload(&machine) == machine);
                machine = reload(&machine);
            }
            assert_eq!(seen, $items.into_iter().map(|item| format!("{item:?}")).collect::<Vec<_>>());
        })*};
    }
    compare! {
        1..=1;
        253..=u8::MAX;
        (0..=2_u8).rev();
        ('a'..='e').step_by(2);
        (0..10).step_by(3).rev();
        (0..11).rev().step_by(4).enumerate();
        (0..9).enumerate().step_by(4).rev();
        (0..20).step_by(2).step_by(3);
        (0..u64::MAX).step_by(usize::MAX / 2);
        [1.5, 2.5].into_iter().enumerate().rev();
        [0; 40];
        std::collections::VecDeque::from(['x', 'y']);
    }
}
