//! The expansion grows in step with the body, and depth has a limit.

use super::expand;

fn size(statement: &str, count: usize) -> usize {
    let body: String = (0..count)
        .map(|index| statement.replace('@', &index.to_string()))
        .collect();
    let expanded = expand(&format!(
        "#[co::coroutine] fn long(#[world] game: &mut Game, mut n: u32) {{ {body} }}"
    ))
    .to_string();
    assert!(!expanded.contains("compile_error"));
    expanded.len()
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
        assert!(
            long < short * 12,
            "`{statement}` grows from {short} to {long}"
        );
    }
}

#[test]
fn deep_nesting_is_an_error_and_not_a_stack_overflow() {
    let nest = |open: &str, close: &str, depth: usize| {
        format!("{} yield_!() {}", open.repeat(depth), close.repeat(depth))
    };
    let expand_body = |body: &str| {
        let item = format!("fn deep(c: bool) {{ {body} }}").parse().unwrap();
        crate::compile::expand(
            crate::front::args::Flavor::Coroutine,
            Default::default(),
            item,
        )
        .to_string()
    };
    // As much stack as rustc gives a macro.
    let test = move || {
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
            assert!(
                !expand_body(&nest(open, close, allowed)).contains("compile_error"),
                "{open} {close}"
            );
            for depth in [130, 240, 490, 3000] {
                assert!(
                    expand_body(&nest(open, close, depth)).contains("compile_error"),
                    "{open} {close}"
                );
            }
        }
    };
    std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}
