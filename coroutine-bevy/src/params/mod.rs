//! System parameters inside a script.

mod cache;

use std::panic::Location;

use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemParam, SystemParamItem};

pub(crate) use self::cache::Cache;

/// Lends a script what a system would take.
pub trait WorldParamsExt: sealed::Sealed {
    /// Calls a closure of up to 16 system parameters, applies its commands, and returns its value.
    ///
    /// The closure may borrow the script's locals. `Changed`, `Added` and `is_changed` see all since
    /// the script last ran or was polled. A `Local`, or the cursor of a `MessageReader` or a
    /// `RemovedComponents`, belongs to that call in that script, and each part of a combinator has its
    /// own. Like a system's, it is not rolled back or saved: a load begins it afresh, and so does each
    /// call from outside a script.
    ///
    /// # Errors
    ///
    /// If a parameter cannot be had, such as a `Single` with no match. The closure is not called then.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
    /// use coroutine_bevy::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// #[co::coroutine]
    /// fn healing_rain(#[world] world: &mut World, amount: u32) -> Result {
    ///     loop {
    ///         world.with_params(|mut all: Query<&mut Health>| {
    ///             all.iter_mut().for_each(|mut health| health.0 += amount);
    ///         })?;
    ///         yield_!(1.0);
    ///     }
    /// }
    ///
    /// let mut app = App::new();
    /// app.add_plugins((TimePlugin, CoroutinePlugin));
    /// let hero = app.world_mut().spawn(Health(1)).id();
    /// app.world_mut().spawn_coroutine(healing_rain(5));
    /// app.update();
    /// assert_eq!(app.world().get::<Health>(hero).unwrap().0, 6);
    /// ```
    #[track_caller]
    fn with_params<P: SystemParam + 'static, R>(&mut self, work: impl ParamsFn<P, R>) -> Result<R>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::World {}
}

/// A closure that takes the system parameters in the tuple `P`, and returns an `R`.
#[diagnostic::on_unimplemented(
    message = "`with_params` takes a closure of up to 16 system parameters",
    note = "each needs its type, as in `|query: Query<&Name>, mut commands: Commands| ..`",
    note = "what it returns cannot borrow from them"
)]
pub trait ParamsFn<P: SystemParam, R> {
    #[doc(hidden)]
    fn call(self, params: SystemParamItem<'_, '_, P>) -> R;
}

macro_rules! impl_params_fn {
    ($($P:ident $p:ident)*) => {
        // The first bound names the parameters, and the second fits them to any lifetime.
        impl<F, R, $($P: SystemParam),*> ParamsFn<($($P,)*), R> for F
        where
            F: FnOnce($($P),*) -> R + FnOnce($(SystemParamItem<'_, '_, $P>),*) -> R,
        {
            fn call(self, ($($p,)*): SystemParamItem<'_, '_, ($($P,)*)>) -> R {
                /// Picks the second bound.
                #[allow(clippy::too_many_arguments, reason = "they are the closure's")]
                fn call<R, $($P),*>(work: impl FnOnce($($P),*) -> R, $($p: $P),*) -> R {
                    work($($p),*)
                }
                call(self, $($p),*)
            }
        }
        impl_params_fn!(@fewer $($P $p)*);
    };
    (@fewer) => {};
    (@fewer $First:ident $first:ident $($rest:tt)*) => { impl_params_fn!($($rest)*); };
}

impl_params_fn!(
    P0 p0 P1 p1 P2 p2 P3 p3 P4 p4 P5 p5 P6 p6 P7 p7
    P8 p8 P9 p9 P10 p10 P11 p11 P12 p12 P13 p13 P14 p14 P15 p15
);

impl WorldParamsExt for World {
    #[inline]
    fn with_params<P: SystemParam + 'static, R>(&mut self, work: impl ParamsFn<P, R>) -> Result<R> {
        let (mut state, home) = cache::take::<P>(self, Location::caller());
        state.meta_mut().set_last_run(self.last_change_tick());
        let result = state.get_mut(self).map(|params| work.call(params));
        state.apply(self);
        cache::put_back(state, home);
        Ok(result?)
    }
}
