//! Pausing the main scheduler by a run condition.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use crate::drive::pause::{MenuPause, apply_menu_pause};

/// Adds a pause menu's condition to an [`App`].
pub trait AppCoroutinesExt: sealed::Sealed {
    /// Holds the main scheduler with `pause_all` for as long as `condition` is true. Its scripts do
    /// not run and their clocks stand, but for those that ignore such a pause, as a menu's own should.
    ///
    /// The condition is tested once a frame, after the state transitions and before the fixed steps.
    /// If there are several, any one of them pauses. Lanes are not held.
    ///
    /// This pause is independent of the game's own `pause_all`: scripts are held while either is on.
    /// If it comes back with a save or a snapshot, it lasts until the conditions are next tested.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
    /// use coroutine_bevy::prelude::*;
    ///
    /// #[derive(Resource)]
    /// struct MenuOpen;
    ///
    /// #[co::coroutine]
    /// fn vanish(#[world] world: &mut World, me: Entity) {
    ///     world.despawn(me);
    /// }
    ///
    /// let mut app = App::new();
    /// app.add_plugins((TimePlugin, CoroutinePlugin))
    ///     .pause_coroutines_if(resource_exists::<MenuOpen>)
    ///     .insert_resource(MenuOpen);
    /// let goblin = app.world_mut().spawn(Script::new(vanish)).id();
    /// let button = app.world_mut().spawn(Script::new(vanish).ignoring_pause_all()).id();
    /// app.update();
    /// assert!(app.world().get_entity(goblin).is_ok() && app.world().get_entity(button).is_err());
    /// ```
    fn pause_coroutines_if<M>(&mut self, condition: impl SystemCondition<M>) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::App {}
}

impl AppCoroutinesExt for App {
    fn pause_coroutines_if<M>(&mut self, condition: impl SystemCondition<M>) -> &mut Self {
        let before_steps = RunFixedMainLoopSystems::BeforeFixedMainLoop;
        if !self.world().contains_resource::<MenuPause>() {
            (self.init_resource::<MenuPause>())
                .add_systems(RunFixedMainLoop, apply_menu_pause.in_set(before_steps));
        }
        let ask = |mut pause: ResMut<MenuPause>| pause.is_asked_for = true;
        let ask = ask
            .run_if(condition)
            .in_set(before_steps)
            .before(apply_menu_pause);
        // In which order several conditions ask makes no difference.
        self.add_systems(RunFixedMainLoop, ask.ambiguous_with_all())
    }
}
