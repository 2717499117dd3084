//! Shadowing, items and macros in the body, and bodies that a macro wrote.

use coroutine_core::prelude::*;

use crate::oracle::{drive, say};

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
