use coroutine_core::prelude::*;

struct Query;

impl Query {
    fn iter<'w>(&self, world: &'w [u32]) -> impl Iterator<Item = u32> + use<'w> {
        world.iter().copied()
    }
}

#[co::coroutine]
fn count(#[world] world: &mut Vec<u32>, query: Query) {
    for enemy in query.iter(world) {
        yield_!();
        println!("{enemy}");
    }
}

fn main() {}
