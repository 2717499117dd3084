//! `pause_coroutines_if`.

use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;

use crate::support::*;

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Playing,
    Paused,
}

#[derive(Resource)]
struct Unfocused;

fn game() -> App {
    let mut app = app();
    app.add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .pause_coroutines_if(in_state(Screen::Paused))
        .pause_coroutines_if(resource_exists::<Unfocused>);
    app
}

fn go_to(app: &mut App, screen: Screen) {
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(screen);
}

#[test]
fn it_holds_from_the_frame_of_the_transition_all_but_the_menus_scripts() {
    let mut app = game();
    app.add_systems(OnEnter(Screen::Paused), |mut commands: Commands| {
        let slide = Script::new(|_| say_after(seconds(0.2), "menu")).ignoring_pause_all();
        commands.spawn((slide, DespawnOnExit(Screen::Paused)));
        commands.spawn_coroutine(say("late"));
    });
    let world = app.world_mut();
    world.spawn_coroutine_with(at(ResumePoint::FixedStep), say_after(ticks(1), "step"));
    world.spawn_coroutine(say_after(unscaled_seconds(0.4), "real"));
    assert_eq!(app.frame(), NOTHING);
    go_to(&mut app, Screen::Paused);
    assert_eq!([(); 20].map(|()| app.frame()).concat(), ["menu"]);
    go_to(&mut app, Screen::Playing);
    assert_eq!(
        [(); 4].map(|()| app.frame().join(" ")),
        ["step late", "", "", "real"]
    );
}

#[test]
fn any_condition_pauses_and_none_lifts_the_games_own_pause() {
    let mut app = game();
    app.insert_resource(Unfocused)
        .world_mut()
        .spawn_coroutine(ticker("a"));
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().remove_resource::<Unfocused>();
    assert_eq!(app.frame(), ["a"]);
    app.scheduler(|it| it.pause_all());
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
}

#[test]
fn the_conditions_decide_after_a_restore() {
    let mut app = game();
    app.world_mut().spawn_coroutine(ticker("a"));
    let playing = app.snapshot();
    go_to(&mut app, Screen::Paused);
    app.update();
    let paused = app.snapshot();
    app.restore(&playing);
    assert!(app.scheduler(|it| it.is_all_paused()));
    go_to(&mut app, Screen::Playing);
    app.update();
    app.restore(&paused);
    assert_eq!(app.frame(), ["a", "a"]);
}

#[test]
fn a_cutscenes_own_pause_outlasts_the_menu_and_a_restore() {
    let mut app = game();
    app.world_mut().spawn_coroutine(ticker("poison"));
    app.scheduler(|it| it.pause_all());
    let in_the_cutscene = app.snapshot();
    for screen in [Screen::Paused, Screen::Playing] {
        go_to(&mut app, screen);
        assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    }
    app.scheduler(|it| it.unpause_all());
    assert_eq!(app.frame(), ["poison"]);
    app.restore(&in_the_cutscene);
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
}

#[test]
fn a_pause_that_a_script_makes_or_lifts_under_the_menu_is_independent_of_the_menus() {
    #[co::coroutine]
    #[derive(Clone)]
    fn switch(#[cx] cx: &mut Cx<World>, is_on: bool) {
        match is_on {
            true => cx.pause_all(),
            false => cx.unpause_all(),
        }
    }

    let (mut app, exempt) = (game(), SpawnOptions::new().ignoring_pause_all());
    (app.world_mut()).spawn_coroutine_with(at(ResumePoint::LateUpdate), ticker("poison"));
    go_to(&mut app, Screen::Paused);
    app.world_mut().spawn_coroutine_with(exempt, switch(true));
    assert_eq!(app.frame(), NOTHING);
    let under_both = app.snapshot();
    go_to(&mut app, Screen::Playing);
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    app.restore(&under_both);
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);

    go_to(&mut app, Screen::Paused);
    app.world_mut().spawn_coroutine_with(exempt, switch(false));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    go_to(&mut app, Screen::Playing);
    assert_eq!(app.frame(), ["poison"]);
}
