use coroutine_core::prelude::*;

struct Hero(String);

#[coroutines]
impl Hero {
    fn name(&self) -> &str {
        &self.0
    }

    #[generator(yields = usize)]
    fn introduce(mut self) {
        self.0.push('!');
        let name = self.name();
        yield_!(0);
        yield_!(name.len());
    }
}

fn main() {}
