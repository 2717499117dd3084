//! A machine is about as small as an `async` block, and the scheduler adds little to it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::task::Poll;
use std::time::Duration;

use coroutine_core::prelude::*;

thread_local! {
    // Per thread, since tests run side by side.
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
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

/// Has no size, so that the `async` block pays nothing for its waits.
fn suspension() -> impl Future<Output = ()> {
    std::future::poll_fn(|_| Poll::Pending)
}

/// Compiles each body both ways. In `$name::twin`, a yield is an `.await`.
macro_rules! twins {
    ($(fn $name:ident($seed:ident) $body:block)*) => {
        $(mod $name {
            use super::*;

            #[co::coroutine]
            pub fn ours(#[world] _: &mut (), $seed: u32) $body

            #[allow(unused_imports, reason = "not every body needs one")]
            pub mod twin {
                use super::super::*;

                macro_rules! yield_ {
                    () => { suspension().await };
                    ($child:ident::ours($argument:expr)) => {
                        crate::$child::twin::block($argument).await
                    };
                }

                #[allow(clippy::manual_async_fn, reason = "that would store the seed twice")]
                pub fn block($seed: u32) -> impl Future<Output = ()> {
                    async move { $body }
                }
            }
        })*

        #[test]
        fn a_machine_is_at_most_8_bytes_bigger_than_an_async_block() {
            $(
                let (ours, block) = ($name::ours(0), $name::twin::block(0));
                let (name, ours, block) = (stringify!($name), size_of_val(&ours), size_of_val(&block));
                println!("{name}: {ours} bytes, against {block}");
                assert!(ours <= block + 8, "{name} is too big");
            )*
        }
    };
}

twins! {
    fn small(seed) {
        loop {
            yield_!();
            black_box(seed);
        }
    }
    fn counting(seed) {
        let mut total = 0_u64;
        for i in 0..seed {
            total += u64::from(i);
            yield_!();
        }
        black_box(total);
    }
    fn owning(seed) {
        let (name, path) = (seed.to_string(), vec![seed; 3]);
        for point in path {
            yield_!();
            black_box((point, &name));
        }
    }
    fn large(seed) {
        let mut table = [0_u32; 256];
        for i in 0..256 {
            table[(i + seed as usize) % 256] = seed;
            yield_!();
        }
        black_box(table);
    }
    fn nested(seed) {
        yield_!(counting::ours(seed));
        yield_!();
        yield_!(owning::ours(seed));
    }
    fn nested_three_deep(seed) {
        for _ in 0..3 {
            yield_!(nested::ours(seed));
        }
    }
}

#[co::coroutine]
fn looping(#[world] open: &mut bool, wait: Option<Wait>) {
    loop {
        match wait {
            Some(wait) => yield_!(wait),
            None => wait_until!(*open),
        }
    }
}

#[co::coroutine]
fn listening(#[world] _: &mut bool) {
    loop {
        yield_!(Signal::named("bell"));
    }
}

/// All that the scheduler has allocated, spare room included, less the machines themselves.
fn overhead<C>(count: usize, script: impl Fn(u32) -> C) -> usize
where
    C: Coroutine<bool, Output = ()> + Send + 'static,
{
    let before = BYTES.get();
    let mut scheduler = Scheduler::new();
    for id in 0..count {
        scheduler.spawn(script(id as u32));
    }
    for _ in 0..20 {
        scheduler.run_frame(Duration::from_millis(16), &mut false);
    }
    BYTES.get().wrapping_sub(before).div_ceil(count) - size_of::<C>()
}

const MANY: usize = 100_000;

fn assert_at_most(limit: usize, name: &str, bytes: usize) {
    println!("{name}: {bytes} bytes");
    assert!(bytes <= limit, "{name}: {bytes} bytes for each coroutine");
}

#[test]
fn the_scheduler_adds_at_most_64_bytes_to_one_that_ticks_or_sleeps() {
    let ticking = overhead(MANY, |_| looping(Some(next_tick())));
    assert_at_most(64, "ticking", ticking);
    let asleep = overhead(MANY, |_| looping(Some(seconds(600.0))));
    assert_at_most(64, "asleep", asleep);
    let timers = overhead(MANY, |id| looping(Some(ticks(6 + id % 115))));
    assert_at_most(64, "on timers", timers);
}

/// These pass through several queues all at once, and each queue keeps its room.
#[test]
fn the_costliest_plain_waits_add_at_most_80_bytes() {
    assert_at_most(80, "polling", overhead(MANY, |_| looping(None)));
    let together = overhead(MANY, |_| looping(Some(ticks(6))));
    assert_at_most(80, "on one timer", together);
    assert_at_most(80, "on a signal", overhead(MANY, |_| listening()));
}
