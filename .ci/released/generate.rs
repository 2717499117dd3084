//! Prints a program of random bodies, with the seeds from its first argument up to its second.
//!
//! `released-saves` builds it among the sources of the release's differential test.

mod case;
#[path = "generate/saved.rs"]
mod generate;

use case::Flavor;

/// A coroutine around each flavor of body, so that all can be spawned and driven alike.
const NESTS: &str = "show(&yield_!(body(n, guard(0), loud(1))));";
const STEPS: &str = "let (mut machine, mut sent) = (body(n, guard(0), loud(1)), 0);
    loop {
        let Step::Yielded(_) = observe(machine.resume(sent)) else { break };
        yield_!();
        sent = answer();
    }";

fn main() {
    let argument = |nth| std::env::args().nth(nth).unwrap().parse::<u64>().unwrap();
    let mut calls = String::new();
    for seed in argument(1)..argument(2) {
        let case = generate::case(seed);
        assert!(
            case.saved,
            "the generator must make bodies that can be saved"
        );
        let host = match case.flavor {
            Flavor::Coroutine => NESTS,
            Flavor::Generator => STEPS,
        };
        println!(
            "mod seed_{seed} {{\nuse support::{{drive::observe, machine::*}};\n{}\
             #[co::coroutine]\n#[derive(Clone, Serialize, Deserialize)]\n\
             pub fn host(#[world] _: &mut World, n: i64) {{\n    {host}\n}}\n}}\n",
            case.function()
        );
        calls += &format!("    support::body!({seed}, seed_{seed}::host),\n");
    }
    println!("fn main() {{ support::drive::main(&[\n{calls}]) }}");
}
