use allocation_counter::measure;
use coroutine_core::prelude::*;

use crate::scene::FRAME;

const ENEMIES: Owner = Owner::new(0);

#[co::coroutine]
#[derive(Clone)]
fn hum(#[world] work: &mut u64, #[cx] cx: &mut Cx<u64>, period: Wait) {
    defer! { *work += 1; }
    cx.spawn_child(echo());
    let mut beat = every(period);
    loop {
        let beats = yield_!(&mut beat);
        *work += u64::from(beats);
    }
}

#[co::coroutine]
#[derive(Clone)]
fn echo(#[world] work: &mut u64) {
    loop {
        yield_!(next_tick().at(ResumePoint::LateUpdate));
        *work += 1;
    }
}

#[co::coroutine]
#[derive(Clone)]
fn goblin(#[world] work: &mut u64, #[cx] cx: &mut Cx<u64>) {
    cx.spawn_child(hum(ticks(2)));
    cx.spawn_child(hum(unscaled_seconds(0.15)));
    yield_!(tween!(ticks(4), |_t| *work += 1));
    let start = cx.elapsed();
    yield_!(timeout(
        ticks(3),
        until!(cx.elapsed() > start + FRAME * 5 => *work)
    ));
    yield_!(1.0);
}

/// In each frame a goblin joins the tree, one is skipped, and one is removed.
fn play(scheduler: &mut Scheduler<u64>, work: &mut u64, frames: u32) {
    for _ in 0..frames {
        let frame = scheduler.frame();
        let (squad, newcomer) = (Owner::new(1 + frame % 3), Owner::new(100 + frame));
        scheduler.set_owner_parent(squad, Some(ENEMIES));
        scheduler.set_owner_parent(newcomer, Some(squad));
        scheduler.set_owner_time_scale(ENEMIES, [1.0, 0.7][frame as usize % 2]);
        let options = SpawnOptions::new().owner(newcomer);
        let [held, skipped, _] = [(); 3].map(|()| scheduler.start_with(options, goblin(), work));
        scheduler.set_fast_forward(skipped, true);
        scheduler.pause(held);
        scheduler.pause_owner(Owner::new(1 + (frame + 1) % 3));
        scheduler.run_frame(FRAME, work);
        assert!(!scheduler.is_running(skipped));
        scheduler.unpause_owner(Owner::new(1 + (frame + 1) % 3));
        scheduler.unpause(held);
        scheduler.remove_owner(Owner::new(100 + frame - 12));
    }
}

#[test]
fn a_warm_scheduler_does_not_allocate_for_any_of_it() {
    let (mut scheduler, mut work) = (Scheduler::new(), 0);
    scheduler.set_fixed_step(FRAME);
    let cold = measure(|| play(&mut scheduler, &mut work, 100));
    assert!(cold.count_total > 0);
    let warm = work;
    assert_eq!(
        measure(|| play(&mut scheduler, &mut work, 1000)).count_total,
        0
    );
    assert!(work > warm * 9);
}

#[test]
fn nor_to_roll_it_back() {
    let (mut scheduler, mut work, mut snapshot) = (Scheduler::new(), 0, Snapshot::default());
    scheduler.set_fixed_step(FRAME);
    let mut roll_back = |times| {
        for _ in 0..times {
            scheduler.snapshot_into(&mut snapshot).unwrap();
            play(&mut scheduler, &mut work, 2);
            scheduler.restore(&snapshot);
            play(&mut scheduler, &mut work, 1);
        }
    };
    roll_back(100);
    assert_eq!(measure(|| roll_back(300)).count_total, 0);
}
