//! The machine as a value: its size, derives, name and picture.

use std::collections::HashSet;
use std::time::Duration;

use coroutine_core::prelude::*;

#[co::coroutine(name = Door)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
fn door<T: Into<u32> + Copy>(#[world] log: &mut Vec<u32>, id: T, depth: u8) -> u8 {
    defer! { log.push(id.into()); }
    let pause: Duration = Duration::from_secs(1);
    for step in (0..depth).rev() {
        yield_!('opening: pause);
        yield_!(ticks(step.into()).at(ResumePoint::LateUpdate));
    }
    if depth > 0 {
        let inner: Box<Door<T>> = Box::new(door(id, depth - 1));
        return yield_!(inner) + 1;
    }
    wait_until!(log.is_empty());
    0
}

#[test]
fn a_named_machine_recurses_and_is_saved() {
    let (mut machine, mut log, mut cx): (Door<u8>, _, _) = (door(7, 2), Vec::new(), Cx::detached());
    let mut waits = 0;
    let depth = loop {
        let copy = ron::from_str(&ron::to_string(&machine).unwrap()).unwrap();
        assert_eq!(machine, copy);
        machine = copy;
        match machine.resume(&mut log, &mut cx) {
            Step::Yielded(_) => waits += 1,
            Step::Complete(depth) => break depth,
        }
    };
    assert_eq!((waits, depth, log), (7, 2, vec![7, 7, 7]));
}

#[test]
fn derives_apply_to_the_machine() {
    #[co::generator(yields = u8)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    fn count(limit: u8) {
        for n in 0..limit {
            yield_!('counting: n);
            yield_!(n);
        }
    }

    let mut machine = count(2);
    let start = machine;
    machine.next();
    assert_eq!(format!("{start:?}"), "count::Start { limit: 2 }");
    assert!(format!("{machine:?}").starts_with("count::counting { n: 0, "));
    assert_eq!(HashSet::from([start, machine, count(2)]).len(), 2);
}

#[test]
fn a_machine_is_as_big_as_its_largest_state() {
    #[co::coroutine]
    fn phases(#[world] sum: &mut u64) {
        let first = [1_u64; 4];
        yield_!(0.5);
        *sum += first.into_iter().sum::<u64>();
        let second = [2_u64; 4];
        yield_!(seconds(1.0));
        *sum += second.into_iter().sum::<u64>();
    }

    #[co::coroutine]
    fn nested(#[world] _: &mut u64) {
        yield_!(phases());
    }

    assert_eq!(size_of_val(&phases()), 40);
    assert_eq!(size_of_val(&nested()), 40);
}

#[test]
fn a_large_array_stays_in_place_and_is_cloned() {
    #[co::generator(yields = (usize, u8))]
    #[derive(Clone)]
    fn addresses() {
        let mut buffer = [0_u8; 1024];
        for _ in 0..2 {
            buffer[9] += 1;
            yield_!((buffer.as_ptr().addr(), buffer[9]));
            yield_!((buffer.as_ptr().addr(), buffer[9]));
        }
    }

    let mut machine = addresses();
    let (start, size) = ((&raw const machine).addr(), size_of_val(&machine));
    let seen: Vec<_> = machine.by_ref().take(2).collect();
    assert!(
        seen.iter()
            .all(|(address, _)| (start..start + size).contains(address))
    );
    assert!(size <= 1024 + 16);
    assert_eq!(
        machine.clone().map(|(_, value)| value).collect::<Vec<_>>(),
        [2, 2]
    );
}

#[test]
fn the_diagram_shows_each_transition() {
    #[co::coroutine]
    fn guard(#[world] seen: &bool) {
        loop {
            if *seen {
                yield_!('chase: 2.0);
            }
            if !*seen {
                wait_until!(*seen);
                return;
            }
        }
    }

    let expected = "\
stateDiagram-v2
    state \"chase: yield_!('chase: 2.0)\" as s1
    state \"Yield2: wait_until!(#42;seen)\" as s2
    [*] --> s1
    [*] --> s2
    s1 --> s1
    s1 --> s2
    s2 --> s2
    s2 --> [*]
";
    assert_eq!(guard().diagram().unwrap().to_string(), expected);
}

#[test]
fn a_step_is_either_yielded_or_complete() {
    let (yielded, complete) = (
        Step::<u8, char>::Yielded(1),
        Step::<u8, char>::Complete('x'),
    );
    assert_eq!((yielded.yielded(), yielded.complete()), (Some(1), None));
    assert_eq!((complete.yielded(), complete.complete()), (None, Some('x')));
}
