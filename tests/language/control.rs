//! Branches, loops and jumps around yields.

use std::collections::{BTreeMap, VecDeque};
use std::num::ParseIntError;

use anyhow::{bail, ensure};

use crate::oracle::say;

type Parsed = Result<Vec<i64>, ParseIntError>;

fn give_up() -> ! {
    panic!("not reached")
}

macro_rules! or_return {
    ($option:expr, $otherwise:expr) => {
        match $option {
            Some(value) => value,
            None => return $otherwise,
        }
    };
}

same_as_plain! {
    fn else_if_chain(n: i64) -> i64 {
        if n == 0 { yield_!(0) } else if yield_!(1) == n { 10 } else if n > 5 { yield_!(2) + yield_!(3) } else { -1 }
    }
    with (0), (1), (3), (9);

    fn labelled_jumps(limit: i64) -> i64 {
        let mut total = 0;
        let found = 'rows: loop {
            'cells: for cell in 0..4 {
                total += yield_!(cell);
                match total % 4 {
                    0 => continue 'rows,
                    1 => continue,
                    2 if total > limit => break 'rows cell,
                    _ => {}
                }
                for spare in 0..3 {
                    if spare * total > 60 { break 'cells; }
                }
                say(total);
            }
            if total > 200 { break -1; }
        };
        found * 1000 + total
    }
    with (0), (20), (500);

    fn labelled_block(n: i64) -> &'static str {
        let word = 'pick: {
            if yield_!(n) == n { break 'pick "first"; }
            if n < 0 { break 'pick "negative"; }
            yield_!(0);
            "last"
        };
        yield_!(1);
        word
    }
    with (1), (-1), (5);

    fn let_chains(mut stack: Vec<Option<i64>>) -> i64 {
        let mut sum = 0;
        while let Some(top) = stack.pop() && yield_!(sum) < 6 && let Some(n) = top {
            sum += n + yield_!(n);
        }
        sum
    }
    with (vec![Some(1), None, Some(2)]), (vec![Some(1); 9]), (Vec::new());

    fn let_else_in_a_loop(items: Vec<Option<i64>>) -> i64 {
        let mut sum = 0;
        for item in items {
            let Some(n) = item else {
                if yield_!(-1) > 3 { give_up_early(); return -sum; }
                continue;
            };
            sum += n * yield_!(n);
        }
        fn give_up_early() { say("early"); }
        sum
    }
    with (vec![Some(2), None, Some(3)]), (vec![None; 6]);

    fn guards_that_yield(pair: (i64, Option<i64>)) -> i64 {
        match pair {
            (0, _) => 0,
            (a, Some(b)) if yield_!(a) == b => 1,
            (a, None) if a > 4 => yield_!(2),
            (a, _) if yield_!(-a) > 1 => 3,
            (_, Some(_)) => 4,
            (_, None) => 5,
        }
    }
    with ((0, None)), ((3, Some(1))), ((3, Some(7))), ((9, None)), ((2, None));

    fn arms_that_never_end(n: i64) -> String {
        let label;
        if n > 100 { yield_!(0); give_up(); } else { label = yield_!(n).to_string(); }
        let extra = if n < -100 { yield_!(1); give_up(); } else { yield_!(2) };
        format!("{label}{extra}")
    }
    with (1);

    fn borrowing_loop_that_leaves_after_its_yield(text: String) -> usize {
        for word in text.split(' ').filter(|word| word.len() > 2) {
            if word.starts_with('t') {
                yield_!(word.len() as i64);
                break;
            }
            say(word);
        }
        text.len()
    }
    with ("one of two three".to_string()), (String::new());

    fn mutable_map_loop_that_leaves(mut map: BTreeMap<i64, i64>) -> BTreeMap<i64, i64> {
        for (key, value) in &mut map {
            *value += 1;
            if *key == 2 { yield_!(*key); break; }
        }
        map
    }
    with (BTreeMap::from([(1, 0), (2, 0), (3, 0)]));

    fn nested_loops_with_empty_passes(mut queue: VecDeque<i64>) -> i64 {
        let mut passes = 0;
        while let Some(n) = queue.pop_front() {
            for i in (0..n).rev().step_by(2) {
                if i % 3 == 0 { yield_!(i); }
                passes += 1;
            }
        }
        passes
    }
    with (VecDeque::from([0, 7, 0, 4]));

    fn question_mark_under_an_alias(words: &'static [&'static str]) -> Parsed {
        let mut numbers = Vec::new();
        for word in words {
            numbers.push(word.parse::<i64>()? + yield_!(0));
        }
        Ok(numbers)
    }
    with (&["1", "2"]), (&["1", "x"]);

    fn hidden_error_returns(n: i64) -> Result<String, String> {
        let n = or_return!(n.checked_sub(1), Err("overflow".into()));
        Ok(yield_!(n).to_string())
    }
    with (1), (i64::MIN);

    fn hidden_value_returns(n: Option<i64>) -> i64 {
        yield_!(0);
        let n = or_return!(n, -1);
        yield_!(n)
    }
    with (Some(4)), (None);

    fn hidden_returns_of_an_owned_value(n: Option<i64>) -> String {
        let n = or_return!(n, "none".to_string());
        yield_!(n).to_string()
    }
    with (Some(4)), (None);

    fn bail_and_ensure(n: i64) -> Option<String> {
        fn check(n: i64) -> anyhow::Result<()> { ensure!(n > 0); if n > 5 { bail!("big {n}") } Ok(()) }
        check(yield_!(n) * n).ok()?;
        Some(format!("{}", yield_!(n).checked_div(n - 1)?))
    }
    with (0), (1), (2), (9);
}
