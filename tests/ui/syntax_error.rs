use coroutine_core::prelude::*;

macro_rules! script {
    ($($body:tt)*) => {
        #[co::coroutine]
        fn broken() { $($body)* }
    };
}

script!(yield_!(1.0 +););

fn caller(scheduler: &mut Scheduler<()>) {
    scheduler.spawn(broken());
}

fn main() {}
