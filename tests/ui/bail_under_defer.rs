use coroutine_core::prelude::*;

#[co::coroutine]
fn risky() -> anyhow::Result<()> {
    defer! { println!("tidy"); }
    yield_!();
    anyhow::bail!("no");
}

fn main() {}
