//! `state_is`.

use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;

use crate::support::*;

#[derive(
    States, Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
enum Screen {
    #[default]
    Title,
    Playing,
}

#[derive(SubStates, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Playing)]
struct Exploring;

#[test]
fn a_state_and_a_sub_state_that_does_not_exist_yet() {
    #[co::coroutine]
    #[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
    fn begin(#[world] world: &mut World) {
        yield_!(state_is(Screen::Playing));
        log(world, "playing");
    }

    let mut app = app();
    app.add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .add_sub_state::<Exploring>();
    app.world_mut().spawn_coroutine(begin());
    assert_eq!(app.frame(), NOTHING);
    #[cfg(feature = "serde")]
    app.scheduler(|scheduler| {
        let registry = Registry::new().with(begin);
        scheduler
            .load(&registry, &scheduler.save(&registry).unwrap())
            .unwrap();
    });
    app.world_mut()
        .spawn_coroutine(wait_for(state_is(Exploring)));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Playing);
    assert_eq!(app.frame(), ["playing", "over"]);
}

#[test]
fn a_state_that_was_never_added_is_a_fault_that_names_the_fix() {
    let mut app = app();
    record_errors(&mut app);
    app.world_mut()
        .spawn_coroutine(wait_for(state_is(Screen::Title)));
    app.update();
    assert!(
        take_errors()[0]
            .to_string()
            .contains("init_state::<app::states::Screen>()")
    );
}
