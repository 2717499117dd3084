//! Waiting for one of the app's states.

use std::task::Poll;

use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use coroutine_core::{Cx, Instruction};

/// Waits until the app is in `state`. It looks once a tick from the next on.
///
/// A sub-state or a computed state that does not exist at present is not yet the one asked for.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_state::prelude::*};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// enum Screen { #[default] Playing, Won }
///
/// #[co::coroutine]
/// fn fanfare(#[world] world: &mut World) {
///     yield_!(state_is(Screen::Won));
///     world.spawn(Name::new("trumpets"));
/// }
/// ```
pub fn state_is<S: States>(state: S) -> StateIs<S> {
    StateIs(state)
}

/// The instruction that [`state_is`] makes. It can be part of a snapshot, and of a save if `S` can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct StateIs<S>(S);

impl<S: States> Instruction<World> for StateIs<S> {
    type Output = ();

    fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
        // Each way to add a state adds this, also for one that does not always exist.
        assert!(
            world.contains_resource::<Messages<StateTransitionEvent<S>>>()
                || world.contains_resource::<State<S>>(),
            "the app can never be in that state: call `app.init_state::<{}>()`",
            std::any::type_name::<S>()
        );
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<()> {
        match world.get_resource::<State<S>>() {
            Some(state) if *state.get() == self.0 => Poll::Ready(()),
            _ => Poll::Pending,
        }
    }
}
