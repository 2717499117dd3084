use coroutine_core::prelude::*;

#[co::coroutine]
fn each() {
    (0..3).for_each(|_| yield_!());
}

fn caller(scheduler: &mut Scheduler<()>) {
    scheduler.spawn(each());
}

fn main() {}
