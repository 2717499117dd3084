use coroutine_core::prelude::*;

struct Lock;

impl Lock {
    fn size(&self) -> usize {
        2
    }
}

impl Drop for Lock {
    fn drop(&mut self) {}
}

fn lock() -> Lock {
    Lock
}

#[co::generator(yields = u8)]
fn firsts(list: Vec<u8>) {
    for batch in list.chunks(lock().size()) {
        yield_!(batch[0]);
    }
}

fn main() {}
