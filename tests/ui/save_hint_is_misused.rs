use coroutine_core::prelude::*;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
#[save(default)]
fn in_the_head(
    #[save(default)] #[world] gold: &mut u32,
    #[save(was = "pair")] (low, high): (u32, u32),
) {
    yield_!();
    *gold = low + high;
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn misspelt(#[world] gold: &mut u32) {
    #[save]
    let a = *gold;
    #[save(skip)]
    let b = *gold;
    #[save(was = price)]
    let c = *gold;
    #[save(default, default = 1)]
    let d = *gold;
    yield_!();
    *gold = a + b + c + d;
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn misplaced(#[world] gold: &mut u32) {
    #[save(default)]
    let (low, high) = (*gold, *gold);
    #[save(was = "lap")]
    for round in 0..3 {
        yield_!();
        *gold += low + high + round;
    }
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn names_a_local(#[world] gold: &mut u32, price: u32) {
    #[save(default = price + 1)]
    let toll = *gold;
    #[save(default = *gold)]
    let fee = *gold;
    #[save(default = format!("{price}"))]
    let sign = gold.to_string();
    yield_!();
    *gold = toll + fee + sign.len() as u32;
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn has_no_default(#[world] gold: &mut u32) {
    #[save(default)]
    let toll = std::num::NonZeroU32::MIN;
    yield_!();
    *gold = toll.get();
}

fn main() {}
