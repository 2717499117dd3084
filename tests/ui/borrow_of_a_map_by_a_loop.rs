use coroutine_core::prelude::*;

struct Party {
    health: std::collections::BTreeMap<String, u32>,
}

#[coroutines]
impl Party {
    #[generator(yields = u32)]
    fn heal(&mut self) -> usize {
        for health in self.health.values_mut() {
            *health += 1;
            yield_!(*health);
        }
        self.health.len()
    }
}

fn main() {}
