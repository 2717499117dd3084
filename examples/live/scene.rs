// Edit this file while `cargo run -p live` plays it: add a line, fix a typo, change a pause.

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn scene(#[world] screen: &mut Screen) {
    loop {
        screen.push("[The gate, at night]".into());
        yield_!(say("Guard", "Halt!"));
        yield_!(say("Guard", "Who gose there?"));
        yield_!(say("Hero", "A friend."));
        screen.push("[The guard raises a lantern]".into());
        yield_!(3.0);
        for count in ["Three", "Two", "One"] {
            yield_!(say("Guard", count));
        }
        yield_!(say("Guard", "Pass, then."));
    }
}
