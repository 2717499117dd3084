//! What each pass decides for a small body.

use std::cell::RefCell;

use super::{Entry, Plan};
use crate::ir::Body;
use crate::ir::locals::LocalId;

/// A plan, with names for numbers.
#[derive(Default)]
struct Summary {
    /// At each yield.
    held: Vec<String>,
    /// `start`, `resume`, `join` or `cancel` for each, with what it rehearses or uses in place.
    segments: Vec<String>,
    slots: Vec<String>,
}

thread_local! {
    static LATEST: RefCell<Summary> = RefCell::default();
}

pub fn observe(body: &Body, plan: &Plan<'_>) {
    let names = |locals: &mut dyn Iterator<Item = &LocalId>| {
        locals
            .map(|&id| body.locals[id].field.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let segments = plan.segments.iter().map(|segment| {
        let mut words = vec![String::from(match segment.entry {
            Entry::Start => "start",
            Entry::Resume(_) => "resume",
            Entry::Cancel(_) => "cancel",
            Entry::Join(_) => "join",
        })];
        words.extend(segment.rehearses_to.map(|_| "rehearses".into()));
        for (&id, taken_out_at) in &segment.in_place {
            let until = if taken_out_at.is_empty() { "" } else { "!" };
            words.push(format!("&{}{until}", body.locals[id].field));
        }
        words.join(" ")
    });
    LATEST.set(Summary {
        held: plan
            .yields
            .values()
            .map(|carry| names(&mut carry.held.iter()))
            .collect(),
        segments: segments.collect(),
        slots: plan
            .slots
            .locals
            .iter()
            .map(|locals| names(&mut locals.iter()))
            .collect(),
    });
}

fn plan(body: &str) -> Summary {
    let expanded = crate::tests::expand(&format!("#[co::coroutine] fn case(n: u32) {{ {body} }}"));
    assert!(
        !expanded.to_string().contains("compile_error"),
        "{expanded}"
    );
    LATEST.take()
}

#[test]
fn a_yield_holds_what_is_used_later_or_never() {
    let held = plan("let (a, b) = f(); let _guard = g(); h(&a); yield_!(); h(&b); yield_!();").held;
    assert_eq!(held, ["b _guard", "_guard"]);
}

#[test]
fn only_code_that_several_arms_reach_is_a_join() {
    assert_eq!(
        plan("while f() { yield_!(); }").segments,
        ["start", "resume"]
    );
    assert_eq!(
        plan("if f() { yield_!(); } g();").segments,
        ["start", "resume", "join"]
    );
    assert_eq!(
        plan("loop { if f() { yield_!(); } }").segments,
        ["start", "join", "resume"]
    );
}

#[test]
fn a_short_defer_is_copied_and_a_long_one_joined() {
    let has_join = |deferred: &str| {
        let segments = plan(&format!("defer! {{ {deferred} }} yield_!(); yield_!();")).segments;
        segments.iter().any(|segment| segment == "join")
    };
    assert!(!has_join("f();"));
    assert!(has_join(&"f();".repeat(40)));
}

#[test]
fn an_arm_rehearses_only_where_a_type_is_at_stake() {
    let first = |declaration: &str, after: &str| {
        let body = format!("{declaration} while f() {{ yield_!(); x = g(); }} return {after};");
        plan(&body).segments.remove(0)
    };
    assert_eq!(first("let mut x = None;", "h(x)"), "start rehearses");
    assert_eq!(first("let mut x: Option<u8> = None;", "h(x)"), "start");
    assert_eq!(first("let mut x = None;", "h(n)"), "start");
    assert_eq!(first("let mut x = 0;", "h(x)"), "start");
    assert_eq!(first("let mut x = 0;", "x.pow(2)"), "start rehearses");
}

#[test]
fn a_local_has_a_slot_unless_it_is_plainly_small_or_seldom_moved() {
    let slots = |value: &str, using: &str| {
        plan(&format!(
            "let mut x = {value}; loop {{ yield_!(); {using}; }}"
        ))
        .slots
    };
    assert_eq!(slots("make()", "x.step()"), ["x"]);
    assert_eq!(slots("[[0; 8]; 8]", "x[0][1] += 1"), ["x"]);
    for (value, using) in [
        ("0", "x += 1"),
        ("[0; 4]", "x[0] += 1"),
        ("Vec::new()", "x.push(1)"),
        ("make()", "f(x)"),
    ] {
        assert!(slots(value, using).is_empty(), "{value}");
    }
    assert!(
        plan("let mut x = make(); yield_!(); x.step();")
            .slots
            .is_empty()
    );
}

#[test]
fn an_arm_takes_it_out_for_a_use_that_may_move_it() {
    let arm = |statements: &str| {
        let body =
            format!("let mut x = make(); yield_!(); x.step(); yield_!(); loop {{ {statements} }}");
        plan(&body).segments.pop().unwrap()
    };
    assert_eq!(arm("x.a = x.b; yield_!();"), "resume &x");
    assert_eq!(arm("x.a = x.a + 1; yield_!();"), "resume");
    assert_eq!(arm("println!(\"{x}\"); yield_!();"), "resume");
    assert_eq!(
        arm("if f() { yield_!(); } else { return x.finish(); }"),
        "resume &x!"
    );
}

#[test]
fn a_part_that_is_copied_elsewhere_may_be_given_to_a_call_that_never_returns() {
    let arm = |before: &str| {
        let body =
            format!("let mut x = make(); loop {{ yield_!(); {before}; if f() {{ g(x.a); }} }}");
        plan(&body).segments.pop().unwrap()
    };
    assert_eq!(arm("h(x.a)"), "resume &x");
    assert_eq!(arm("h(x.b)"), "resume");
}

#[test]
fn a_list_that_is_held_too_keeps_no_borrow_of_it() {
    let arm = |outside: &str, inside: &str| {
        let pass = format!(
            "{inside} yield_!(); list.push(x.step()); if f() {{ yield_!(); }} else {{ return x.finish(); }}"
        );
        plan(&format!("{outside} let mut x = make(); loop {{ {pass} }}"))
            .segments
            .remove(1)
    };
    assert_eq!(arm("let mut list = Vec::new();", ""), "resume &x!");
    assert_eq!(arm("", "let mut list = Vec::new();"), "resume");
}

#[test]
fn slots_are_shared_and_keep_the_order_of_drops() {
    let phase = |name: &str| {
        format!("{{ let mut {name} = make(); while f() {{ yield_!(); {name}.step(); }} }}")
    };
    assert_eq!(plan(&[phase("a"), phase("b")].concat()).slots, ["a b"]);
    assert_eq!(
        plan(&format!("let _list = vec![f()]; {}", phase("a"))).slots,
        ["_list", "a"]
    );
}
