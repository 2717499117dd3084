use coroutine_core::prelude::*;

struct Ticket(u8);

#[co::coroutine]
#[derive(Clone)]
fn queue() -> u8 {
    let ticket = Ticket(7);
    yield_!();
    ticket.0
}

fn main() {}
