use coroutine_core::prelude::*;

struct Reader {
    page: &'static (u8, u8),
}

impl Reader {
    fn turn(&mut self) {
        self.page = &(3, 4);
    }
}

#[co::generator(yields = u8)]
fn read(mut reader: Reader) {
    let first = &reader.page.0;
    reader.turn();
    yield_!(reader.page.1);
    yield_!(*first);
}

fn main() {}
