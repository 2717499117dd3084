#[co::coroutine]
#[derive(Clone)]
fn entrance(#[world] game: &mut Game, me: usize) {
    defer! { game.controls = true; }
    wait_until!(game.landed[me]);
    let hops = yield_!(bounce(me, 3));
    game.sounds.push(format!("thud x{hops}"));
}
