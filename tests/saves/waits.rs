//! A wait is never taken for another.

use coroutine_core::prelude::*;

use crate::patches::{as_hero, goes_on, refused, saved, scripts};
use crate::scene::Log;

const BUY: Signal = Signal::named("buy");
const LEAVE: Signal = Signal::named("leave");
const DELAY: f32 = 0.2;

#[derive(serde::Serialize, serde::Deserialize)]
struct Idle;

impl Instruction<Log> for Idle {
    type Output = ();

    fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> std::task::Poll<()> {
        std::task::Poll::Pending
    }
}

/// Versions of one script, which differ in what the state `here` waits for.
macro_rules! versions {
    ($($name:ident($log:ident) $wait:expr;)*) => {
        scripts! {$(
            fn $name(#[world] $log: &mut Log) {
                let _ = $wait;
                $log.push("over".into());
            }
        )*}
    };
}

scripts! {
    fn nap() {
        yield_!(0.2);
    }
}

versions! {
    timer(log) yield_!('here: DELAY);
    tick(log) yield_!('here:);
    late_timer(log) yield_!('here: ticks(2).at(ResumePoint::LateUpdate));
    signal(log) yield_!('here: BUY);
    late_signal(log) yield_!('here: BUY.at(ResumePoint::LateUpdate));
    handle(log) yield_!('here: TaskHandle::default());
    instruction(log) yield_!('here: Idle);
    nested(log) yield_!('here: nap());
    polling(log) wait_until!('here: log.is_empty());
    condition(log) yield_!('here: until!(log.is_empty()));
    tweening(log) yield_!('here: tween!(0.2, |_| log.clear()));
    joining(log) yield_!('here: join((BUY, seconds(0.2))));
    racing(log) yield_!('here: race((BUY, seconds(0.2))));
    limited(log) yield_!('here: timeout(0.2, BUY));
    joining_all(log) yield_!('here: join_all([BUY, LEAVE]));
    racing_all(log) yield_!('here: race_all([BUY, LEAVE]));

    retuned(log) yield_!('here: race((BUY, seconds(9.0))));
    choice(log) yield_!('here: race((BUY, join((LEAVE, 0.2)))));
    across_levels(log) yield_!('here: race((LEAVE, join((BUY, 0.2)))));
    inner_race(log) yield_!('here: race((BUY, race((LEAVE, 0.2)))));
    buttons(log) yield_!('here: race((Signal::new(1), Signal::new(2), 0.2, 0.3)));
    renumbered(log) yield_!('here: race((Signal::new(2), Signal::new(3), 0.3, 0.2)));
    swapped_buttons(log) yield_!('here: race((Signal::new(2), Signal::new(1), 0.2, 0.3)));
    swapped_all(log) yield_!('here: race_all(vec![LEAVE, BUY]));
    longer_all(log) yield_!('here: race_all([BUY, LEAVE, Signal::new(3)]));
}

#[test]
fn a_wait_that_has_changed_kind_is_stale() {
    macro_rules! kinds {
        ($($name:ident: $kind:literal),*) => { [$(($kind, saved!($name()), as_hero!($name))),*] };
    }
    let kinds = kinds! {
        timer: "timer", tick: "timer", late_timer: "timer", signal: "signal", late_signal: "signal",
        handle: "handle", instruction: "instruction", nested: "nested", polling: "condition",
        condition: "condition", tweening: "tween", joining: "join", racing: "race",
        limited: "timeout", joining_all: "join_all", racing_all: "race_all"
    };
    for (old, saves, _) in &kinds {
        for (new, _, patched) in &kinds {
            if old == new || (*old, *new) == ("timer", "condition") {
                let (format, bytes) = &saves[2];
                assert!(format.load(patched, bytes).is_ok(), "{old} to {new}");
            } else {
                refused(saves, patched, "it waited for");
            }
        }
    }
}

#[test]
fn a_timer_that_has_become_a_condition_runs_out_first() {
    for patched in [as_hero!(polling), as_hero!(condition)] {
        let saves = saved!(timer());
        let (format, bytes) = &saves[0];
        assert!(crate::scene::play(&mut format.load(&patched, bytes).unwrap(), 1).is_empty());
        goes_on(&saves, &patched, "over");
    }
}

#[test]
fn parts_may_be_edited_but_not_moved() {
    goes_on(&saved!(racing()), &as_hero!(retuned), "over");
    refused(
        &saved!(choice()),
        &as_hero!(across_levels),
        "changed places",
    );
    refused(&saved!(choice()), &as_hero!(inner_race), "of other kinds");
    refused(&saved!(buttons()), &as_hero!(renumbered), "another signal");
    refused(
        &saved!(buttons()),
        &as_hero!(swapped_buttons),
        "changed places",
    );
    refused(
        &saved!(racing_all()),
        &as_hero!(swapped_all),
        "changed places",
    );
    refused(
        &saved!(racing_all()),
        &as_hero!(longer_all),
        "changed in number",
    );
}
