use coroutine_core::prelude::*;

#[deny(warnings)]
#[co::coroutine]
fn untidy(#[world] world: &mut u8, spare: String, mut steady: u8) {
    let unused = String::new();
    let mut fixed = 1;
    println!("{steady}");
    yield_!();
    let late = fixed;
    "1".parse::<u8>();
}

fn main() {}
