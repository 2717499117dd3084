//! A yield inside an expression keeps the order of evaluation.

use std::fmt::Write;

use crate::oracle::say;

#[derive(Clone, Copy, Debug, Default)]
struct Point {
    x: i64,
    y: i64,
}

impl Point {
    fn plus(self, n: i64) -> Self {
        Self {
            x: self.x + n,
            ..self
        }
    }

    fn shift(&mut self, n: i64) {
        self.y += n;
    }
}

fn apply(step: impl Fn(&str) -> usize, n: i64) -> i64 {
    step("four") as i64 * n
}

fn record(log: &mut Vec<i64>, value: i64) {
    log.push(value);
}

same_as_plain! {
    fn operands_left_to_right() -> i64 {
        say(2) * yield_!(say(3)) - (say(4) + yield_!(yield_!(5))) * -yield_!(6)
    }
    with ();

    fn a_copy_is_taken_before_a_write() -> (i64, bool, Point, Point) {
        let (mut n, mut p) = (1, Point::default());
        let sum = n + { n += 10; yield_!(n) };
        let same = n == { n = 2; yield_!(n) };
        let moved = p.plus({ p.x = 50; yield_!(0) });
        p.shift(yield_!(p.x));
        (sum, same, moved, p)
    }
    with ();

    fn a_comparison_inside_a_comparison(mut word: String) -> bool {
        word.push('!');
        word == (word == yield_!(0).to_string()).to_string()
    }
    with ("1".to_string());

    fn places_with_yields() -> ([[i64; 3]; 3], Point) {
        let (mut grid, mut p) = ([[0; 3]; 3], Point::default());
        grid[say(0)][yield_!(0) as usize] = say(7);
        grid[yield_!(1) as usize][say(1)] += say(8);
        (p.x, p.y) = (yield_!(2), yield_!(3));
        grid[say(1)].swap(0, yield_!(4) as usize % 3);
        (grid, p)
    }
    with ();

    fn a_guard_follows_distinct_alternatives(found: Result<i64, i64>) -> i64 {
        match (found, 2) {
            (Ok(n) | Err(n), 1 | 2) if yield_!(n) == n => n,
            _ => 0,
        }
    }
    with (Ok(1)), (Err(1)), (Err(5));

    fn arguments_that_need_their_place() -> (i64, Vec<i64>) {
        let mut list = Vec::new();
        record(&mut list, yield_!(0));
        list.push(list.len() as i64 + yield_!(1));
        let log = &mut list;
        record(log, yield_!(2));
        record(log, yield_!(3));
        (apply(|word| word.len(), yield_!(4)), list)
    }
    with ();

    fn short_circuits(a: bool, b: bool) -> bool {
        (say(a) || yield_!(1) > 1) && (yield_!(2) > 0 && say(b) || !say(a))
    }
    with (false, false), (true, false), (true, true);

    fn standard_macros(name: String) -> String {
        let width = 6;
        let mut text = format!("{name:>width$} {} {last}", say(1) + yield_!(1), last = yield_!(2));
        writeln!(text, "{:?}", vec![say(9); yield_!(3) as usize]).unwrap();
        assert!(yield_!(4) > 0, "never {}", yield_!(5));
        assert_ne!(say(0), yield_!(6), "never {}", yield_!(7));
        debug_assert_eq!(yield_!(8).signum(), 1);
        if matches!(Some(yield_!(9)), Some(n) if n > yield_!(10) - 2) { text += &name; }
        text
    }
    with ("ann".to_string());

    fn temporaries_are_extended() -> usize {
        let word = &yield_!(0).to_string();
        let length = word.len();
        let Point { x, .. } = Point { x: yield_!(1), y: say(2) };
        length + x as usize
    }
    with ();

    fn an_unused_first_value_gives_the_type() -> u8 {
        let mut level = 1_u8;
        say(level);
        yield_!(0);
        level = 200;
        level.wrapping_add(100)
    }
    with ();

    fn branches_agree_on_a_type(high: bool) -> String {
        let level = if high { yield_!(0); 250_u8 } else { yield_!(1); 255 };
        format!("{}", level.wrapping_add(10))
    }
    with (true), (false);

    fn configured_out() -> i64 {
        #[cfg(any(target_pointer_width = "16", not(test)))]
        let n = yield_!(missing());
        #[cfg(test)]
        let n = yield_!({ #[cfg(not(test))] yield_!(-1); say(0); 1 });
        match n { #[cfg(not(test))] 1 => yield_!(-2), _ => yield_!(2) }
    }
    with ();
}
