use coroutine_core::prelude::*;

struct Lamp(u8);

impl Drop for Lamp {
    fn drop(&mut self) {}
}

#[deny(warnings)]
#[co::coroutine]
fn untidy(#[world] world: &mut u8, spare: String, mut steady: u8) {
    let unused = String::new();
    let mut fixed = 1;
    let lamp = Lamp(steady);
    println!("{}", lamp.0);
    yield_!();
    let late = fixed;
    "1".parse::<u8>();
}

fn main() {}
