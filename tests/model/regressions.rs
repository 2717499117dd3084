//! Faults that random scenes have found, each cut down to a script.

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use coroutine_core::prelude::*;

const FRAME: Duration = Duration::from_millis(10);

#[test]
fn a_beat_of_zero_reports_the_ticks_that_it_missed() {
    #[co::coroutine]
    fn drummer(#[world] reports: &mut Vec<u32>) {
        let mut beat = every(0.0);
        for _ in 0..2 {
            let beats = yield_!(&mut beat);
            reports.push(beats);
            yield_!(ticks(3));
        }
    }

    let (mut scheduler, mut reports) = (Scheduler::new(), Vec::new());
    scheduler.spawn(drummer());
    for _ in 0..6 {
        scheduler.run_frame(FRAME, &mut reports);
    }
    assert_eq!(reports, [1, 4]);
}

#[test]
fn a_start_that_raises_an_earlier_fault_still_starts() {
    #[co::coroutine]
    fn doomed() {
        defer! { panic!("in a clean-up") }
        yield_!(ticks(9));
    }

    #[co::coroutine]
    fn counter(#[world] count: &mut u32) {
        *count += 1;
        yield_!();
        *count += 1;
    }

    let (mut scheduler, mut count) = (Scheduler::new(), 0);
    let handle = scheduler.start(doomed(), &mut count);
    scheduler.cancel(handle);
    let start = AssertUnwindSafe(|| scheduler.start(counter(), &mut count));
    assert!(panic::catch_unwind(start).is_err());
    assert_eq!(count, 1);
    scheduler.run_frame(FRAME, &mut count);
    assert_eq!(count, 2);
}
