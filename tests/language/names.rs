//! Shadowing, items and macros in the body, and bodies that a macro wrote.

use coroutine_core::prelude::*;

use crate::oracle::{Loud, drive, say};

#[derive(Clone, Copy, Debug)]
enum Facing {
    Left,
    Right,
}

fn speed() -> i64 {
    7
}

same_as_plain! {
    fn an_outer_local_lives_under_an_inner_one(text: String) -> String {
        for pass in 0..2 {
            let text = text.trim();
            let text = text.len() as i64;
            if pass == 1 { let pass = "one"; yield_!(text); say(pass); }
            yield_!(text + pass);
        }
        text
    }
    with (" ab ".to_string());

    fn a_local_stops_hiding_a_function() -> i64 {
        { let speed = 1; yield_!(0); say(speed); }
        speed()
    }
    with ();

    fn the_words_of_generated_code(state: i64, next: i64, argument: i64) -> i64 {
        let (waiting, value, items, reply, r#type, operand) = (1, 2, vec![3], 4, 5, 6);
        for start in items { yield_!(start); }
        'dispatch: for resume in 0..2 { if state + yield_!(resume) > 9 { break 'dispatch; } }
        state + next + argument + waiting + value + reply + r#type + operand
    }
    with (1, 2, 3);

    fn imports_and_constants_of_inner_blocks(left: bool) -> (Facing, i64) {
        if left {
            use Facing::*;
            const STEP: i64 = -1;
            yield_!(STEP);
            (Left, STEP)
        } else {
            const STEP: i64 = 1;
            yield_!(STEP);
            (Facing::Right, STEP)
        }
    }
    with (true), (false);

    fn a_static_exists_once() -> u32 {
        use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Relaxed);
        yield_!(0);
        CALLS.fetch_add(1, Relaxed)
    }
    with ();

    fn a_macro_sees_the_locals_at_its_definition() -> i64 {
        let mut count = 0;
        macro_rules! bump { () => {{ count += 1; say(count); }}; }
        yield_!(0);
        let count = 50;
        bump!();
        yield_!(count);
        bump!();
        count
    }
    with ();
}

#[test]
fn a_macros_locals_stay_apart_from_its_callers() {
    macro_rules! script {
        ($parameter:ident, $amount:expr) => {
            #[co::generator(yields = i64, resume = i64)]
            fn script($parameter: i64) -> String {
                let n = 100;
                yield_!(n);
                format!("{} {}", $amount * 2, yield_!($amount * 2) + n)
            }
        };
    }
    script!(n, n + 1);

    assert_eq!(drive(script(3)), "8 102");
}

mod own_macros {
    use super::*;

    macro_rules! line {
        ($who:expr) => {
            say($who)
        };
    }
    macro_rules! cfg {
        ($what:expr) => {
            say($what)
        };
    }
    macro_rules! todo {
        ($chore:expr) => {
            say($chore)
        };
    }
    macro_rules! attempt {
        ($value:expr) => {
            (|| Some($value))()
        };
    }
    macro_rules! same {
        ($value:expr) => {
            $value
        };
    }
    macro_rules! double {
        ($name:ident) => {
            let $name = $name * 2;
        };
    }

    same_as_plain! {
        fn one_with_a_standard_name_sees_the_inner_local(speaker: &'static str) -> &'static str {
            {
                let speaker = "thief";
                yield_!(1);
                line!(speaker);
            }
            {
                let speaker = "guard";
                yield_!(2);
                cfg!(speaker);
                todo!("sweep");
                yield_!(3);
            }
            speaker
        }
        with ("judge");

        fn one_may_declare_a_local_again_if_the_outer_one_is_done_with(count: i64, kept: i64) -> i64 {
            if count > 0 {
                double!(count);
                line!(kept);
                yield_!(count);
                say(count);
            }
            kept
        }
        with (2, 3);

        fn what_a_let_ignores_is_dropped_before_its_temporaries() -> i64 {
            let (mut first, _) = (yield_!(1) + Loud("temporary").touch(), Loud("ignored"));
            first += yield_!(2);
            first
        }
        with ();
    }

    #[co::generator(yields = i64, resume = i64)]
    fn loot(items: Vec<i64>) -> Option<i64> {
        defer! { say("tidy"); }
        let third = attempt!(*items.get(2)? + 1);
        let second = attempt!(if items.len() < 2 {
            return None;
        } else {
            items[1]
        });
        yield_!(third.or(second).unwrap_or(-1));
        Some(same!(*items.first()?))
    }

    #[test]
    fn a_question_mark_leaves_a_macros_closure_or_else_runs_the_defer() {
        for (items, yielded, output) in
            [(vec![], "yield -1", None), (vec![4, 5], "yield 5", Some(4))]
        {
            crate::oracle::take_log();
            assert_eq!(drive(loot(items)), output);
            assert_eq!(crate::oracle::take_log(), [yielded, "say \"tidy\""]);
        }
    }

    macro_rules! slide {
        ($extra:ident) => {
            #[co::coroutine]
            #[derive(Serialize)]
            fn slide(#[world] place: &mut f32, $extra: f32) {
                let step = 100.0_f32;
                yield_!(tween!(1.0, |t| *place = (step + $extra) * t));
                *place += wait_until!(let Some(half) = Some(step / 2.0) => half);
            }
        };
    }
    slide!(step);

    #[test]
    fn a_macros_local_and_its_callers_stay_apart_in_a_tween() {
        let (mut machine, mut place) = (slide(5.0), 0.0);
        while let Step::Yielded(_) = machine.resume(&mut place, &mut Cx::detached()) {}
        assert_eq!(place, 155.0);
    }
}
