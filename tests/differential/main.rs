//! Compiles random bodies both with the macro and as plain functions in which a yield is a blocking
//! call, and compares what the two do: values, waits, side effects and drops, in order. Each is also
//! stopped at its yields, where dropping or cancelling the machine has to equal unwinding, and a
//! coroutine is made to panic, after which the same `defer!` blocks have to run. A body may instead be
//! refused because a yield would end a value with a destructor, but most must not be.
//!
//! ```text
//! DIFFERENTIAL_SEED=7000 DIFFERENTIAL_COUNT=10000 cargo test --test differential
//! ```
//!
//! Bodies have consecutive seeds, so a count of 1 repeats the one that a failure names.

mod case;
mod generate;
mod harness;
mod regressions;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} is not a number: {text}"))
    })
}

#[test]
fn random_bodies_do_what_plain_functions_do() {
    let first = setting("DIFFERENTIAL_SEED", 0);
    let count = setting("DIFFERENTIAL_COUNT", 300);
    assert!(count > 0, "DIFFERENTIAL_COUNT is 0");
    let cases: Vec<_> = (0..count)
        .map(|offset| generate::case(first.wrapping_add(offset)))
        .collect();
    let refused = harness::check("random", &cases).len();
    println!("{refused} of {count} bodies are refused for a destructor");
    assert!(
        count < 100 || refused * 2 < cases.len(),
        "too few bodies are compared"
    );
}
