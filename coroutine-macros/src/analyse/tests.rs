//! What each pass decides for a small body.

use std::cell::RefCell;

use super::{Carry, Entry, Plan};
use crate::ir::LocalId;

/// A plan, with names for numbers.
#[derive(Default)]
struct Summary {
    /// At each yield.
    held: Vec<String>,
    /// `start`, `resume`, `join` or `cancel` for each.
    segments: Vec<&'static str>,
    /// With a `&` before a resident, and a `!` for each statement that takes it out.
    slots: Vec<String>,
}

thread_local! {
    static LATEST: RefCell<Summary> = RefCell::default();
}

pub fn observe(plan: &Plan<'_>) {
    let field = |id: &LocalId| plan.body.locals[*id].field.clone();
    let held = |it: &Carry| Vec::from_iter(it.held.iter().map(field)).join(" ");
    let segments = plan.segments.iter().map(|segment| match segment.entry {
        Entry::Start => "start",
        Entry::Resume(_) => "resume",
        Entry::Cancel(_) => "cancel",
        Entry::Join(_) => "join",
    });
    let in_slot = |id: &LocalId| {
        let taken_out = plan.slots.taken_out.values().flatten();
        let marks = "!".repeat(taken_out.filter(|it| it.local == *id).count());
        let resident = "&".repeat(plan.slots.residents.contains(id).into());
        format!("{resident}{}{marks}", field(id))
    };
    let slot = |locals: &Vec<_>| Vec::from_iter(locals.iter().map(in_slot)).join(" ");
    LATEST.set(Summary {
        held: plan.yields.values().map(held).collect(),
        segments: segments.collect(),
        slots: plan.slots.locals.iter().map(slot).collect(),
    });
}

fn plan(body: &str) -> Summary {
    crate::tests::accepted(&format!("#[co::coroutine] fn case(n: u32) {{ {body} }}"));
    LATEST.take()
}

#[test]
fn a_yield_holds_what_is_used_later_or_never() {
    let held = plan("let (a, b) = f(); let _guard = g(); h(&a); yield_!(); h(&b); yield_!();").held;
    assert_eq!(held, ["b _guard", "_guard"]);
}

#[test]
fn only_code_that_several_arms_reach_is_a_join() {
    for (body, segments) in [
        ("while f() { yield_!(); }", "start resume"),
        ("if f() { yield_!(); } g();", "start resume join"),
        ("loop { if f() { yield_!(); } }", "start join resume"),
    ] {
        assert_eq!(plan(body).segments.join(" "), segments);
    }
}

#[test]
fn a_defer_is_written_once_for_cancellation() {
    let segments = plan("defer! { f(); } yield_!(); yield_!();").segments;
    assert_eq!(segments, ["start", "resume", "resume", "cancel"]);
}

#[test]
fn a_borrow_that_is_taken_anew_is_not_passed_to_a_join() {
    for head in ["println!(\"{r}\");", "info!(\"{r}\");", &"f(r);".repeat(80)] {
        let pass = format!("{head} yield_!(); r = list.first();");
        let before = "let list: Vec<u8> = f(); let mut r: Option<&u8> = list.first();";
        let body = format!("{before} loop {{ {pass} }}");
        assert_eq!(plan(&body).segments, ["start", "resume"]);
    }
}

#[test]
fn an_arm_ends_early_only_where_a_type_is_at_stake() {
    let last = |declaration: &str, after: &str| {
        let body = format!("{declaration} while f() {{ yield_!(); x = g(); }} return {after};");
        plan(&body).segments.pop().unwrap()
    };
    assert_eq!(last("let mut x = None;", "h(x)"), "join");
    assert_eq!(last("let mut x: Option<u8> = None;", "h(x)"), "resume");
    assert_eq!(last("let mut x = None;", "h(n)"), "resume");
    assert_eq!(last("let mut x = 0;", "h(x)"), "resume");
    assert_eq!(last("let mut x = 0;", "x.pow(2)"), "join");
}

#[test]
fn a_local_has_a_slot_unless_it_is_plainly_small_or_seldom_moved() {
    let slots = |value: &str, using: &str| {
        let body = format!("let mut x = {value}; loop {{ yield_!(); {using}; }}");
        plan(&body).slots
    };
    assert_eq!(slots("make()", "x.step()"), ["&x"]);
    assert_eq!(slots("[[0; 8]; 8]", "x[0][1] += 1"), ["&x"]);
    for (value, using) in [
        ("0", "x += 1"),
        ("[0; 4]", "x[0] += 1"),
        ("Vec::new()", "x.push(1)"),
        ("make()", "f(x)"),
    ] {
        assert!(slots(value, using).is_empty(), "{value}");
    }
    let held_once = plan("let mut x = make(); yield_!(); x.step();");
    assert!(held_once.slots.is_empty());
}

#[test]
fn only_a_last_use_may_take_a_large_local_out() {
    let slots = |statements: &str| {
        let body =
            format!("let mut x = make(); yield_!(); x.step(); yield_!(); loop {{ {statements} }}");
        plan(&body).slots.concat()
    };
    assert_eq!(slots("x.a = x.b; yield_!();"), "&x");
    assert_eq!(slots("x.a = x.a + 1; yield_!();"), "");
    let printed = "println!(\"{x}\"); info!(\"{x} {}\", x.a); yield_!();";
    assert_eq!(slots(printed), "&x");
    assert_eq!(slots("trace!(x); yield_!();"), "");
    let last = "if f() { yield_!(); } else { return x.finish(); }";
    assert_eq!(slots(last), "&x!");
    let borrowed = format!("let mut list = vec![]; list.push(x.name()); {last}");
    assert_eq!(slots(&borrowed), "");
}

#[test]
fn what_a_defer_names_leaves_its_slot_only_to_be_moved() {
    let slots = |rest: &str| {
        let body = format!("let mut x = make(); defer! {{ f(x.b == 1); }} {rest}");
        plan(&body).slots.concat()
    };
    for rest in [
        "x.step(); x = g();",
        "assert!(x.a); panic!(\"{}\", x.name())",
        "g(x); h(x.a);",
    ] {
        assert_eq!(slots(rest), "&x", "{rest}");
    }
    assert_eq!(slots("x = promoted(x);"), "&x!");
}

#[test]
fn slots_are_shared_and_keep_the_order_of_drops() {
    let phase = |name: &str| {
        format!("{{ let mut {name} = make(); while f() {{ yield_!(); {name}.step(); }} }}")
    };
    assert_eq!(plan(&[phase("a"), phase("b")].concat()).slots, ["&a &b"]);
    let after_a_list = format!("let _list = vec![f()]; {}", phase("a"));
    assert_eq!(plan(&after_a_list).slots, ["_list", "&a"]);
}
