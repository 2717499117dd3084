#[co::coroutine]
fn blink(#[world] lamp: &mut bool, times: u32) -> u32 {
    let mut flashes = 0;
    while flashes < times {
        *lamp = true;
        yield_!('lit: 0.1);
        *lamp = false;
        flashes += 1;
        yield_!(0.4);
    }
    flashes
}
