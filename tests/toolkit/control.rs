use coroutine_core::prelude::*;

use crate::scene::*;

const ALLIES: Owner = Owner::new(2);

fn rally(control: &mut impl Control<Log>) {
    control.set_owner_parent(HERO, Some(ALLIES));
    control.set_owner_time_scale(ALLIES, 0.5);
    let doomed = control.spawn(after(ticks(1), "doomed"));
    assert!(control.cancel(doomed) && !control.is_running(doomed));
    control.spawn(after(seconds(0.1), "plain"));
    control.spawn_with(OWNED, after(seconds(0.2), "owned"));
    assert_eq!(control.notify(BELL), 1);
}

#[test]
fn each_method_means_what_it_does_on_the_type_itself() {
    let mut outside = Scene::new();
    outside.start(after(bell(), "bell"));
    rally(&mut outside.scheduler);
    assert_eq!(outside.run(6), "bell@1 plain@2 owned@5");

    // Here `spawn` inherits the owner, and with it the time scale.
    #[co::coroutine]
    fn captain(#[cx] cx: &mut Cx<Log>) {
        rally(cx);
    }
    let mut inside = Scene::new();
    inside.start(after(bell(), "bell"));
    inside.start_with(OWNED, captain());
    assert_eq!(inside.run(6), "bell@1 plain@3 owned@5");
}
