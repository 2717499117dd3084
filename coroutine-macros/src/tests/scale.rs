//! The expansion grows in step with the body, and depth has a limit.

use crate::front::Flavor;

fn size(statement: &str, count: usize) -> usize {
    let numbered = |index: usize| statement.replace('@', &index.to_string());
    let body: String = (0..count).map(numbered).collect();
    let head = "#[co::coroutine] fn long(#[world] game: &mut Game, mut n: u32)";
    super::accepted(&format!("{head} {{ {body} }}")).len()
}

#[test]
fn ten_times_the_yields_give_ten_times_the_code() {
    for statement in [
        "n += @; yield_!(0.5);",
        "if game.test(n) { yield_!(); }",
        "let v@ = yield_!(child(n)); game.take(v@);",
        "for i in 0..n { defer! { game.undo(i); } yield_!(); }",
        "let v@ = game.make(); if n > 1 { yield_!(); v@.finish(); } n += 1;",
    ] {
        let (short, long) = (size(statement, 20), size(statement, 200));
        // Numbers get longer, and so does the way to a local among those that share its slot.
        assert!(long < short * 12, "`{statement}`: {short}, then {long}");
    }
}

fn is_refused(open: &str, close: &str, depth: usize) -> bool {
    let (open, close) = (open.repeat(depth), close.repeat(depth));
    let item = format!("fn deep(c: bool) {{ {open} yield_!() {close} }}");
    let output = crate::compile::expand(Flavor::Coroutine, code!(), item.parse().unwrap());
    output.to_string().contains("compile_error")
}

#[test]
fn deep_nesting_is_an_error_and_not_a_stack_overflow() {
    let test = || {
        for (open, close, allowed) in [
            ("{", "}", 60),
            ("loop { if c {", "} }", 30),
            ("if c {} else ", "", 0),
            ("- ", "", 120),
            ("", " + 1", 120),
            ("", ".f()", 120),
            ("defer! {} ", "", 120),
            ("|| ", "", 0),
            ("c = ", "", 120),
            ("return ", "", 120),
            ("if ", " {}", 100),
        ] {
            assert!(!is_refused(open, close, allowed), "{open} {close}");
            for depth in [130, 240, 490, 3000] {
                assert!(is_refused(open, close, depth), "{open} {close}");
            }
        }
    };
    // As much stack as rustc gives a macro.
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    thread.spawn(test).unwrap().join().unwrap();
}
