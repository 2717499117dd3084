//! What a machine with a name can hold without further annotations.

use std::ops::Range;
use std::time::Duration;

use coroutine_core::prelude::*;

#[co::generator(name = Loops, yields = usize)]
#[derive(Clone)]
fn loops<'a, const N: usize>(
    array: [usize; N],
    list: Vec<usize>,
    range: Range<usize>,
    slice: &'a [usize],
) {
    for _ in 0..2 {
        yield_!(0);
    }
    for index in 1..N + 1 {
        yield_!(index);
    }
    for index in 0..list.len() {
        yield_!(list[index]);
    }
    for (index, item) in array.into_iter().enumerate() {
        yield_!(index);
        yield_!(item);
    }
    for item in range {
        yield_!(item);
    }
    for item in slice.iter() {
        yield_!(*item);
    }
    for item in [9_usize, 10] {
        yield_!(item);
    }
}

#[test]
fn the_type_of_a_loop_is_read_off_its_head() {
    let items: Vec<_> = loops([4], vec![3], 5..7, &[7, 8]).collect();
    assert_eq!(items, [0, 0, 1, 3, 0, 4, 5, 6, 7, 8, 9, 10]);
}

#[co::coroutine(name = Drum)]
#[derive(Clone, Serialize, Deserialize)]
fn drum(#[world] steps: &mut Vec<u64>, #[cx] cx: &mut Cx<Vec<u64>>) {
    let mut beat: Every = every(0.25);
    for _ in 0..4 {
        yield_!(&mut beat);
        steps.push(cx.step());
    }
}

#[test]
fn a_beat_does_not_drift() {
    let (mut scheduler, mut steps) = (Scheduler::fixed_step(), Vec::new());
    scheduler.start(drum(), &mut steps);
    for _ in 0..10 {
        scheduler.run_step(Duration::from_millis(100), &mut steps);
    }
    assert_eq!(steps, [3, 5, 8, 10]);
}
