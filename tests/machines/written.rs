//! What the visitor of locals writes and reads, where no golden file has it.

use coroutine_core::prelude::*;
use serde::de::DeserializeOwned;

use crate::support::{run, run_saved};

#[co::generator(yields = u32)]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn shop(price: u32, coupon: Option<u32>) -> u32 {
    yield_!('haggling: price);
    price - coupon.unwrap_or(0)
}

fn read<G: DeserializeOwned>(_: G, state: &str) -> Result<G, String> {
    serde_json::from_str(&format!(r#"{{"shop":{state}}}"#)).map_err(|error| error.to_string())
}

#[test]
fn locals_come_in_any_order_and_a_none_may_be_left_out() {
    let total = |state| run(read(shop(0, None), state).unwrap()).1;
    assert_eq!(total(r#"{"haggling":{"price":9,"coupon":2}}"#), 7);
    assert_eq!(total(r#"{"haggling":{"coupon":2,"price":9}}"#), 7);
    assert_eq!(total(r#"{"haggling":{"price":9}}"#), 9);
    assert_eq!(total(r#"{"haggling":[2,9]}"#), 7);
}

#[test]
fn a_state_that_does_not_fit_is_refused_by_name() {
    for (state, cause) in [
        (r#"{"haggling":{"coupon":2}}"#, "missing field `price`"),
        (r#"{"haggling":[2]}"#, "missing field `price`"),
        (
            r#"{"haggling":{"price":1,"price":2}}"#,
            "duplicate field `price`",
        ),
        (r#"{"haggling":{"price":1,"tip":2}}"#, "unknown field `tip`"),
        (r#"{"leaving":{}}"#, "unknown variant `leaving`"),
    ] {
        let error = read(shop(0, None), state).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn debug_names_the_function_the_state_and_the_locals() {
    let mut machine = shop(9, Some(2));
    let mut shown = Vec::new();
    for _ in 0..2 {
        shown.push(format!("{machine:?}"));
        let _ = machine.resume(());
    }
    shown.push(format!("{machine:?}"));
    let expected = [
        "shop::Start { coupon: Some(2), price: 9 }",
        "shop::haggling { coupon: Some(2), price: 9 }",
        "shop::Done",
    ];
    assert_eq!(shown, expected);
}

#[co::generator(yields = ())]
#[derive(Clone, Serialize, Deserialize)]
fn many_locals() -> [u8; 10] {
    let (a, b, c, d, e, f, g, h, i, j) = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    yield_!();
    [a, b, c, d, e, f, g, h, i, j]
}

#[test]
fn more_locals_than_fit_one_tuple_keep_their_values() {
    assert_eq!(run_saved(many_locals()).1, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
}

#[co::coroutine]
#[derive(Debug)]
fn fade(#[world] level: &mut f32, from: f32, floor: f32) {
    yield_!(race((
        tween!(1.0, |t| *level = from - t),
        until!(*level < floor)
    )));
}

#[test]
fn the_inspector_shows_what_a_tween_and_a_condition_hold() {
    let mut scheduler = Scheduler::new();
    scheduler.start(fade(1.0, 0.5), &mut 1.0);
    let stack = scheduler.tasks().next().unwrap().stack;
    assert_eq!(
        stack[0].locals,
        [("from", "1.0".into()), ("floor", "0.5".into())]
    );
}

#[deny(warnings)]
#[co::generator(yields = u8)]
fn nested_loops(limit: u8) {
    let mut round = 0;
    while round < limit {
        for step in 0..3 {
            if step == round {
                yield_!(step);
                return;
            }
        }
        round += 1;
    }
}

#[test]
fn loops_that_stay_in_one_arm_have_labels_of_their_own() {
    assert!(nested_loops(2).eq([0]));
}
