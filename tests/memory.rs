//! A warm scheduler does not allocate, and what has ended leaves nothing behind.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use coroutine_core::prelude::*;

thread_local! {
    // Per thread, since tests run side by side.
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get().wrapping_sub(layout.size()));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

const FRAME: Duration = Duration::from_nanos(16_666_667);
const BELL: Signal = Signal::named("bell");

fn allocations_in(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[co::coroutine]
#[derive(Clone)]
fn once(#[world] work: &mut u64, wait: Wait) {
    defer! { *work += 1; }
    yield_!(wait);
}

#[co::coroutine]
#[derive(Clone)]
fn looping(#[world] work: &mut u64, wait: Wait) {
    loop {
        yield_!(wait);
        *work += 1;
    }
}

#[co::coroutine]
#[derive(Clone)]
fn busy(#[world] work: &mut u64, #[cx] cx: &mut Cx<u64>, id: u32) {
    let mut beat = every(0.1);
    loop {
        yield_!(once(ticks(id % 7)));
        wait_until!(cx.frame().is_multiple_of(3));
        yield_!(race((once(seconds(600.0)), BELL)));
        yield_!(join((&mut beat, tween!(0.05, |_t| *work += 1))));
        let silent = Signal::new(cx.frame() << 16 | u64::from(id));
        yield_!(timeout(0.04, silent));
        let child = cx.spawn(once(next_tick().at(ResumePoint::FixedStep)));
        yield_!(child);
    }
}

struct Game {
    scheduler: Scheduler<u64>,
    work: u64,
}

impl Game {
    fn new(size: u32) -> Self {
        let mut scheduler = Scheduler::new();
        for id in 0..size {
            let owner = Owner::new((id % 4).into());
            scheduler.spawn_with(SpawnOptions::new().owner(owner), busy(id));
            scheduler.spawn(looping(next_tick()));
            scheduler.spawn(looping(seconds(f64::from(id + 1) * 0.13)));
        }
        Self { scheduler, work: 0 }
    }

    /// Each frame has a spawn, a finish, a cancel, a pause, and an owner that comes and goes.
    fn play(&mut self, frames: u32) {
        let Self { scheduler, work } = self;
        for _ in 0..frames {
            let frame = scheduler.frame();
            let visitor = Owner::new(100 + frame);
            let options = SpawnOptions::new().owner(visitor);
            scheduler.start_with(options, once(seconds(1e6)), work);
            scheduler.start_with(
                options,
                once(Signal::new(frame).at(ResumePoint::Update)),
                work,
            );
            scheduler.set_owner_time_scale(visitor, 0.5);
            scheduler.spawn(once(ticks(3)));
            let doomed = scheduler.start(once(seconds(2.0)), work);
            scheduler.pause_owner(Owner::new(frame % 4));
            scheduler.notify(BELL);
            scheduler.run_frame(FRAME, work);
            scheduler.unpause_owner(Owner::new(frame % 4));
            scheduler.cancel(doomed);
            assert_eq!(scheduler.remove_owner(visitor), 2);
        }
    }
}

#[test]
fn a_warm_scheduler_does_not_allocate() {
    let mut game = Game::new(100);
    game.play(300);
    let warm = game.work;
    assert_eq!(allocations_in(|| game.play(3000)), 0);
    assert!(game.work > warm * 9);
}

#[test]
fn warm_rollback_does_not_allocate() {
    let mut game = Game::new(40);
    game.play(300);
    let mut snapshot = game.scheduler.snapshot().unwrap();
    let mut roll_back = |times| {
        for _ in 0..times {
            game.scheduler.snapshot_into(&mut snapshot).unwrap();
            game.play(3);
            game.scheduler.restore(&snapshot);
            game.play(1);
        }
    };
    roll_back(10);
    assert_eq!(allocations_in(|| roll_back(500)), 0);
}

fn growth_over(frames: u32) -> usize {
    let mut game = Game::new(8);
    game.play(1000);
    let before = BYTES.get();
    game.play(frames);
    BYTES.get().wrapping_sub(before)
}

#[test]
fn memory_stays_flat() {
    assert_eq!(growth_over(20_000), 0);
}

#[test]
#[ignore = "slow without --release"]
fn memory_stays_flat_over_a_million_frames() {
    assert_eq!(growth_over(1_000_000), 0);
}

#[test]
fn cancels_at_a_point_that_is_never_drained_leave_nothing_behind() {
    let (mut scheduler, mut work) = (Scheduler::fixed_step(), 0);
    let mut churn = |steps| {
        for _ in 0..steps {
            let handle = scheduler.start(once(next_tick().at(ResumePoint::Update)), &mut work);
            scheduler.cancel(handle);
            scheduler.run_step(FRAME, &mut work);
        }
    };
    churn(100);
    assert_eq!(allocations_in(|| churn(10_000)), 0);
}

#[test]
fn waits_for_one_handle_fit_where_as_many_for_several_did() {
    #[co::coroutine]
    fn follow(#[world] _: &mut u64, leader: TaskHandle) {
        yield_!(leader);
    }
    let (mut scheduler, mut work) = (Scheduler::new(), 0);
    let mut round = |followers_each: usize| {
        let leaders: [_; 40] = std::array::from_fn(|_| scheduler.spawn(once(ticks(2))));
        for nth in 0..leaders.len() {
            scheduler.spawn(follow(leaders[nth / followers_each]));
        }
        (0..5).for_each(|_| scheduler.run_frame(FRAME, &mut work));
        assert_eq!(scheduler.running_count(), 0);
    };
    round(1);
    round(1);
    assert_eq!(allocations_in(|| [2, 40].into_iter().for_each(round)), 0);
}

#[test]
fn a_coroutine_costs_at_most_64_bytes_beyond_its_machine() {
    const COUNT: usize = 100_000;
    for wait in [next_tick(), seconds(1.0), seconds(600.0)] {
        let before = BYTES.get();
        let mut scheduler = Scheduler::new();
        for _ in 0..COUNT {
            scheduler.spawn(looping(wait));
        }
        for _ in 0..3 {
            scheduler.run_frame(FRAME, &mut 0);
        }
        let overhead = BYTES.get().wrapping_sub(before) / COUNT - size_of_val(&looping(wait));
        assert!(overhead <= 64, "{overhead} bytes for {wait:?}");
    }
}

#[test]
fn a_snapshot_does_not_pay_for_a_crowd_that_has_ended() {
    let bytes_of_snapshot = |crowd: u64| {
        let (mut scheduler, mut work) = (Scheduler::new(), 0);
        for id in 0..crowd {
            let options = SpawnOptions::new().owner(Owner::new(id));
            let wait = [seconds(0.1), BELL.at(ResumePoint::Update), next_tick()][id as usize % 3];
            scheduler.start_with(options, once(wait), &mut work);
            scheduler.set_owner_time_scale(Owner::new(id), 0.5);
        }
        // The survivor has the highest row and the highest slot.
        scheduler.start(once(seconds(60.0)), &mut work);
        for id in 0..crowd {
            scheduler.remove_owner(Owner::new(id));
        }
        scheduler.run_frame(FRAME, &mut work);
        let before = BYTES.get();
        let snapshot = scheduler.snapshot().unwrap();
        let bytes = BYTES.get().wrapping_sub(before);
        drop(snapshot);
        bytes
    };
    let (alone, after_a_crowd) = (bytes_of_snapshot(0), bytes_of_snapshot(100_000));
    assert!(
        after_a_crowd < 2 * alone,
        "{after_a_crowd} bytes against {alone}"
    );
}
