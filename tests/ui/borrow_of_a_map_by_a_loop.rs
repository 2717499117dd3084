use coroutine_core::prelude::*;

struct Party {
    health: std::collections::BTreeMap<String, u32>,
}

#[coroutines]
impl Party {
    #[generator(yields = u32)]
    fn heal(mut self) -> usize {
        for (_, health) in self.health.range_mut(..String::from("m")) {
            *health += 1;
            yield_!(*health);
        }
        self.health.len()
    }
}

fn main() {}
