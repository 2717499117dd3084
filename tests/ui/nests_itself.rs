use coroutine_core::prelude::*;

#[co::generator(yields = i64)]
fn split(size: i64) {
    yield_!(size);
    if size > 1 {
        yield_from!(split(size / 2));
    }
}

struct Chain(Option<Box<Chain>>);

impl Chain {
    #[co::coroutine]
    fn follow(self, #[world] _: &mut ()) {
        if let Some(next) = self.0 {
            yield_!(next.follow());
        }
    }
}

fn main() {}
