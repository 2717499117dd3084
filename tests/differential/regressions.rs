//! Bodies that the compiler once got wrong, cut down from random ones.

use crate::case::{Case, Flavor, Form, UNUSED};
use crate::harness;

const GENERATORS: &[(&str, &str)] = &[
    (
        "a deferred block may or may not overwrite a local that it does not read",
        "defer! { ‹[n]› while fuel() { n = 4; } }
        yield_!(1);
        say(n)",
    ),
    (
        "a borrowing loop that only yields on its way out is reached from two arms",
        "let (words, used) = (text(n), list(n));
        show(&used);
        while fuel() { yield_!(1); }
        for letter in words.chars().skip(1) {
            if odd(n) { return yield_!(letter as i64); }
        }
        show(&words)",
    ),
    (
        "such a loop is not cut for a join on its way out",
        "let words = text(n);
        for letter in words.chars().skip(1) {
            if odd(n) {
                let mut last = None;
                if odd(1) { yield_!(1); last = Some(boss()); } else { return 1; }
                return last.map_or(0, |_| 1);
            }
        }
        n",
    ),
    (
        "a temporary beside a question mark in a macro lives to the end of the statement",
        "defer! { ‹[]› say(1); }
        say(same!(check(loud(4).get())?));
        yield_!(n);
        Ok(p)",
    ),
    (
        "a let extends the result of a call, and not its arguments",
        "let made = &loud(inspect(&temporary(n), yield_!(n)));
        say(n);
        show(&&*made)",
    ),
    (
        "a borrowed temporary is only used on the way that does not yield",
        "let first = &loud(4i64);
        if odd(n) {
            return yield_!(n);
        }
        show(&&*first)",
    ),
    (
        "no join is made for the order of types while a borrowed temporary is in use",
        "let first = &list(n);
        say(first[0]);
        say(if odd(n) { yield_!(n); return 1; } else { say(3) });
        first[1]",
    ),
    (
        "the message of an assertion calls a method of a borrowed local that a block names",
        "let first = &p;
        assert!(odd(n) || true, \"{}\", p.plus(n));
        { defer! { ‹[]› say(p.get()); } }
        show(&&*first);
        yield_!(n) + p.get()",
    ),
    (
        "a chain of lets hides a guard of its own",
        "if let Some(found) = Some(guard(1)) && let Some(found) = Some(n) {
            yield_!(found);
            say(found);
        }
        n",
    ),
    (
        "a loop over a string starts at a join",
        "let words = text(n);
        for _ in 0..2 {
            let _kept = guard(1);
            yield_!(n);
        }
        for letter in words.chars().skip(at(attempt!(check(p.get())?))) {
            yield_!(letter as i64);
        }
        keep(&p);
        show(&words)",
    ),
    (
        "a loop borrows a list in the arguments of its own method",
        "let mut numbers = list(n);
        numbers.push({
            for pair in numbers[1..].chunks(2) {
                yield_!(pair[0]);
            }
            n
        });
        show(&numbers)",
    ),
    (
        "a macro keeps a question mark inside a deferred block",
        "defer! { ‹[]› say(attempt!(check(4i64)?)); }
        yield_!(n)",
    ),
    (
        "a local that another path dropped early outlives a deferred block",
        "defer! { ‹[]› say(1); }
        if odd(n) {
            return yield_!(8i64);
        }
        yield_!(1i64);
        p.get()",
    ),
    (
        "a break leaves a block whose value is returned",
        "'block: {
            if odd(yield_!(n)) {
                break 'block yield_!(4i64);
            }
            yield_!(5i64)
        }",
    ),
    (
        "a break stands after a return",
        "'block: {
            yield_!(n);
            return 1;
            break 'block;
        }
        2",
    ),
    (
        "an argument of unknown type is moved before the next one yields",
        "let first = loud(1);
        let _later = guard(2);
        consume(first, yield_!(n))",
    ),
    (
        "a temporary made after a yield lasts through a loop that has none",
        "for i in yield_!(n)..loud(9).get() {
            say(i);
        }
        n",
    ),
    (
        "a temporary made after a yield outlasts a match that has none",
        "say(match yield_!(n) + loud(1).get() {
            0 => 1,
            _ => 2,
        })",
    ),
    (
        "a discarded value is dropped before the temporaries that made it",
        "let _ = loud(yield_!(n) + loud(4).get());
        n",
    ),
    (
        "a write to a namesake in an argument is not one to the receiver",
        "p.plus({
            let mut p = 1;
            p += yield_!(n);
            p
        }) + p.get()",
    ),
    (
        "a borrowed temporary is in scope at a join",
        "let made = &text(n);
        show(&made);
        let mut last = None;
        if odd(n) {
            last = Some(yield_!(n));
        }
        show(&last)",
    ),
    (
        "a let hides what a deferred block names, and is given it",
        "let m = n;
        defer! { ‹[]› say(m); }
        let m = (move || m + 1)();
        yield_!(m)",
    ),
    (
        "a macro is given what an earlier deferred block named, after a borrow of it",
        "let borrowed = &p;
        {
            defer! { ‹[]› show(&p); }
            yield_!(n);
        }
        show(&borrowed);
        same!(p.get())",
    ),
    (
        "a way out makes the last use of a receiver that a later block names",
        "n = p.bump({
            if odd(n) { return p.get(); }
            yield_!(n)
        });
        defer! { ‹[]› show(&p); }
        yield_!(n)",
    ),
    (
        "a look-up stands in the arguments of a standard macro",
        "show(&format!(\"{}\", { #[again] let found = &n; *found }));
        yield_!(n)",
    ),
];

const COROUTINES: &[(&str, &str)] = &[
    (
        "the else of a look-up uses a local that a later block names",
        "let items = list(n);
        #[again] let Some(item) = items.get(3) else { return p.get(); };
        yield_!(ask(n));
        show(&&*item);
        defer! { ‹[]› show(&p); }
        yield_!();
        n",
    ),
    (
        "a borrowed local stays in its slot for a method at the end of an arm",
        "let seen = &p;
        if odd(n) {
            defer! { ‹[]› show(&p); }
            yield_!();
        } else {
            say(p.get());
        }
        show(&&*seen)",
    ),
    (
        "a panic follows a macro that is given a local, in loops and a match without a yield",
        "defer! { ‹[]› show(&p); }
        yield_!();
        for i in list(n).iter().filter(|it| odd(**it)) {
            line!(p);
            say(*i);
        }
        match n {
            0 => 1,
            _ => loop {
                line!(p);
                break say(2);
            },
        };
        { line!(p); say(n) }",
    ),
    (
        "a deferred block only overwrites a local",
        "defer! { ‹[n]› n = say(1); show(&n); }
        yield_!();
        n",
    ),
    (
        "a cancelled yield holds a borrowed slice",
        "let mut numbers = list(n);
        defer! { ‹[]› say(1); }
        let rest = &mut numbers[1..];
        yield_!();
        show(&&*rest)",
    ),
    (
        "cancelling drops what is held after the deferred block",
        "defer! { ‹[]› say(1); }
    if odd(p.get()) {
        yield_!();
        p.get();
    }
    yield_!();
    keep(&p);
    n",
    ),
    (
        "a condition clones the latest value of a local that only a format string names",
        "let mut count = n;
        defer! { ‹[count]› say(count); }
        count += 1;
        yield_!(until!(show(&format!(\"{count}\")) > -99 || !fuel()));
        count",
    ),
];

fn case(name: &str, flavor: Flavor, body: &str) -> Case {
    Case {
        name: name.into(),
        flavor,
        form: Form::Opaque,
        unused: UNUSED[0],
        saved: false,
        output: match body.contains("Ok(") {
            true => "Result<Loud, i64>",
            false => "i64",
        },
        body: body.into(),
    }
}

#[test]
fn bodies_that_once_failed_do_what_plain_functions_do() {
    let mut cases = Vec::new();
    for (flavor, bodies) in [
        (Flavor::Generator, GENERATORS),
        (Flavor::Coroutine, COROUTINES),
    ] {
        cases.extend(bodies.iter().map(|(name, body)| case(name, flavor, body)));
    }
    assert_eq!(harness::check("regressions", &cases), [""; 0]);
}

#[test]
fn a_function_from_a_macro_of_another_crate_is_checked_for_destructors() {
    let body = "‹#[cfg(any())]› mod written { use support::machine::*; script!(loud(1)); } n";
    let case = case("script", Flavor::Generator, body);
    assert_eq!(harness::check("foreign", &[case]), ["script"]);
}

#[test]
fn a_temporary_beside_a_question_mark_in_a_yielded_macro_is_checked_for_destructors() {
    let body = "defer! { ‹[]› say(1); } yield_!(same!(check(loud(3).get())?)); Ok(p)";
    let case = case("script", Flavor::Generator, body);
    assert_eq!(harness::check("yielded", &[case]), ["script"]);
}

#[test]
fn what_a_match_leaves_of_its_value_is_checked_wherever_the_match_is_an_operand() {
    let places = [
        (
            Flavor::Generator,
            "yield_!(MATCH yield_!(it.finish(1)), _ => 1 })",
        ),
        (
            Flavor::Generator,
            "match MATCH yield_!(it.finish(1)), _ => 1 } { 0 => yield_!(n), _ => 1 }",
        ),
        (
            Flavor::Coroutine,
            "yield_!(MATCH ask(yield_!(ask(it.finish(1)))), _ => ask(1) })",
        ),
        (
            Flavor::Generator,
            "say(MATCH it.finish(1), None if odd(yield_!(n)) => 2, _ => 1 })",
        ),
        (
            Flavor::Generator,
            "yield_!(match loud(yield_!(n)).get() { 0 => 1, _ => 2 })",
        ),
    ];
    let head = "match maybe(n) { Some(it) if odd(0) =>";
    let cases = places.map(|(flavor, it)| case(it, flavor, &it.replace("MATCH", head)));
    assert_eq!(harness::check("operand", &cases), places.map(|it| it.1));
}

#[test]
fn the_head_of_a_match_that_is_an_operand_is_checked_although_no_arm_yields() {
    let body = "say(match loud(5).get() { 0 => { defer! { ‹[]› say(1); } return 1; } _ => 2 }); yield_!(n)";
    let mut case = case("script", Flavor::Generator, body);
    case.saved = true;
    assert_eq!(harness::check("head", &[case]), ["script"]);
}

#[test]
fn an_operand_that_a_branch_has_made_is_dropped_in_its_turn() {
    let refused = [
        "consume(MADE, inspect(&loud(2), yield_!(n)))",
        "consume(loud(2), inspect(&MADE, yield_!(n)))",
        "MADE.finish(inspect(&loud(2), yield_!(n)))",
    ];
    let kept = [
        "consume(MADE, consume(MADE, yield_!(n)))",
        "inspect(&MADE, consume(loud(2), yield_!(n)))",
        "loud(2).with(yield_!(n)).with(yield_!(n)).finish(yield_!(n))",
    ];
    let made = |it: &str| it.replace("MADE", "{ yield_!(1); loud(1) }");
    let cases = refused.into_iter().chain(kept);
    let cases = Vec::from_iter(cases.map(|it| case(it, Flavor::Generator, &made(it))));
    assert_eq!(harness::check("turn", &cases), refused);
}
