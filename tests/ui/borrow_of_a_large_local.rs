use coroutine_core::prelude::*;

struct Route([u8; 100]);

impl Route {
    fn steps(&self) -> &[u8] {
        &self.0
    }
}

#[co::generator(yields = u8)]
fn patrol(route: Route) {
    loop {
        yield_!(route.0[0]);
        for &step in route.steps() {
            yield_!(step);
        }
    }
}

fn main() {}
