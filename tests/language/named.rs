//! What a machine with a name can hold without further annotations.

use std::collections::{BTreeMap, BTreeSet};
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

#[co::generator(name = Stocktaking, yields = u32)]
#[derive(Clone, Serialize, Deserialize)]
fn stocktaking(mut stock: BTreeMap<u32, u32>, sold: BTreeSet<u32>) {
    for (item, count) in &mut stock {
        yield_!(*item);
        *count += 1;
    }
    for item in stock.keys().rev() {
        yield_!(*item);
    }
    for count in stock.values() {
        yield_!(*count);
    }
    for item in sold.iter().skip(1) {
        yield_!(*item);
    }
}

#[test]
fn a_loop_over_a_map_takes_its_type_from_the_local() {
    let mut machine: Stocktaking = stocktaking([(1, 10), (2, 20)].into(), [7, 8].into());
    let mut seen = Vec::new();
    while let Some(value) = machine.next() {
        seen.push(value);
        machine = serde_json::from_str(&serde_json::to_string(&machine).unwrap()).unwrap();
    }
    assert_eq!(seen, [1, 2, 2, 1, 11, 21, 8]);
}

#[co::generator(name = Restoring, yields = u8)]
fn restoring(mut level: u8, steps: Vec<u8>) -> u8 {
    yield_!(level);
    {
        let old: u8 = level;
        defer! { level = old; }
        level += 1;
        assert_eq!(level, old + 1);
    }
    for step in &steps {
        defer! { level += step; }
    }
    level
}

#[test]
fn a_defer_may_name_a_local_that_no_yield_holds() {
    let mut machine: Restoring = restoring(3, vec![1, 2]);
    assert_eq!(machine.resume(()), Step::Yielded(3));
    assert_eq!(machine.resume(()), Step::Complete(6));
}
