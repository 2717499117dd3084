//! System parameters inside a script.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::{ManuallyDrop, swap};
use std::panic::Location;

use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemParam, SystemParamItem, SystemState};
use bevy_ecs::world::WorldId;
use coroutine_core::TaskHandle;

use crate::base::running;

/// Lends a script what a system would take.
pub trait WorldParamsExt: sealed::Sealed {
    /// Calls a closure of up to 16 system parameters, applies its commands, and returns its value.
    ///
    /// The closure may borrow the script's locals. `Changed`, `Added` and `is_changed` see all since
    /// the script last ran or was polled. A `Local`, or the cursor of a `MessageReader` or a
    /// `RemovedComponents`, belongs to that call in that script. Like a system's, it is not rolled
    /// back or saved: a load begins it afresh, and so does each call from outside a script.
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

/// A `SystemState`. It is `None` before its first use, and while it is in use.
type AnyState = Option<Box<dyn Any + Send>>;

/// By script, tuple and call.
type OwnStates = BTreeMap<(TaskHandle, usize, &'static Location<'static>), AnyState>;

/// The states of the parameters that one scheduler's scripts use.
pub(crate) struct Cache {
    world: Option<WorldId>,
    /// For each tuple of parameters: its state, if all scripts can share that.
    tuples: Vec<(TypeId, Sharing)>,
    places: BTreeMap<TypeId, usize>,
    /// The place that was last asked for, since scripts of one function run in a row.
    latest: usize,
    /// The states of the other tuples.
    own: OwnStates,
    /// How many of those there were after the last sweep.
    swept: usize,
}

enum Sharing {
    Shared(AnyState),
    Own,
}

thread_local! {
    /// The cache of the scheduler that is lent out. A resource would cost two look-ups in each call.
    /// Between loans it is empty, so it needs no destructor, which would cost a test in each call.
    static LENT: RefCell<ManuallyDrop<Cache>> = const { RefCell::new(ManuallyDrop::new(Cache::new(None))) };
}

/// Whether the parameters remember nothing from one call to the next.
///
/// Bevy has no way to ask that. But a `Local` is a `SyncCell`, and a derived parameter, which could
/// hold one, hides its state in a `FetchState`. Of those, two of Bevy's own are known to hold none.
fn is_shareable<P: SystemParam>() -> bool {
    let words = type_name::<P::State>().split(['<', '>', '(', ')', ',', ' ']);
    words.into_iter().all(|path| {
        let is_known = [
            "bevy_ecs::system::commands::",
            "bevy_ecs::message::message_writer::",
        ]
        .iter()
        .any(|module| path.starts_with(module));
        is_known || !(path.ends_with("::SyncCell") || path.ends_with("::FetchState"))
    })
}

impl Cache {
    pub(crate) const fn new(world: Option<WorldId>) -> Self {
        Self {
            world,
            tuples: Vec::new(),
            places: BTreeMap::new(),
            latest: 0,
            own: BTreeMap::new(),
            swept: 0,
        }
    }

    /// Trades places with the thread's cache: once when a loan begins, and again when it ends.
    pub(crate) fn trade(&mut self) {
        LENT.with_borrow_mut(|lent| swap(&mut **lent, self));
    }

    /// Drops the states of the scripts that have ended.
    pub(crate) fn sweep(&mut self, is_running: impl Fn(TaskHandle) -> bool) {
        self.own.retain(|&(script, ..), _| is_running(script));
        self.swept = self.own.len();
    }

    pub(crate) fn needs_sweep(&self) -> bool {
        self.own.len() > 2 * self.swept
    }

    /// The place of the tuple `P`, if this is the cache of `world`.
    #[inline]
    fn place<P: SystemParam + 'static>(&mut self, world: &World) -> Option<usize> {
        if self.world != Some(world.id()) {
            return None;
        }
        if (self.tuples.get(self.latest)).is_none_or(|(latest, _)| *latest != TypeId::of::<P>()) {
            self.find(TypeId::of::<P>(), is_shareable::<P>);
        }
        Some(self.latest)
    }

    #[inline(never)]
    fn find(&mut self, tuple: TypeId, is_shareable: fn() -> bool) {
        self.latest = *self.places.entry(tuple).or_insert_with(|| {
            let sharing = if is_shareable() {
                Sharing::Shared(None)
            } else {
                Sharing::Own
            };
            self.tuples.push((tuple, sharing));
            self.tuples.len() - 1
        });
    }

    #[inline]
    fn state(&mut self, place: usize, call: &'static Location<'static>) -> Option<&mut AnyState> {
        match &mut self.tuples.get_mut(place)?.1 {
            Sharing::Shared(state) => Some(state),
            Sharing::Own => own_state(&mut self.own, place, call),
        }
    }
}

#[inline(never)]
fn own_state<'a>(
    own: &'a mut OwnStates,
    place: usize,
    call: &'static Location<'static>,
) -> Option<&'a mut AnyState> {
    Some(own.entry((running::script()?, place, call)).or_default())
}

impl WorldParamsExt for World {
    #[inline]
    fn with_params<P: SystemParam + 'static, R>(&mut self, work: impl ParamsFn<P, R>) -> Result<R> {
        let call = Location::caller();
        let taken = LENT.with_borrow_mut(|cache| {
            let place = cache.place::<P>(self)?;
            Some((place, cache.state(place, call)?.take()))
        });
        let (place, state) = taken.unzip();
        let state = state.flatten().and_then(|state| state.downcast().ok());
        let mut state = state.unwrap_or_else(|| Box::new(SystemState::<P>::new(self)));
        state.meta_mut().set_last_run(self.last_change_tick());
        let result = state.get_mut(self).map(|params| work.call(params));
        state.apply(self);
        if let Some(place) = place {
            // A call from one of its commands may have left a state there, which is dropped outside.
            LENT.with_borrow_mut(|cache| cache.state(place, call)?.replace(state));
        }
        Ok(result?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Component)]
    struct Health;

    #[derive(Resource)]
    struct Gold;

    #[derive(Message)]
    struct Alarm;

    #[derive(SystemParam)]
    struct Counter<'s> {
        _count: Local<'s, u32>,
    }

    /// It goes by the names of Bevy's types, which an upgrade of Bevy or Rust could change.
    #[test]
    fn only_parameters_without_a_memory_are_shared() {
        type Plain<'a> = (
            Query<'a, 'a, &'a Health>,
            Res<'a, Gold>,
            Commands<'a, 'a>,
            MessageWriter<'a, Alarm>,
        );
        assert!(is_shareable::<Plain<'static>>());
        assert!(!is_shareable::<(Res<Gold>, Local<u32>)>());
        assert!(!is_shareable::<(Option<MessageReader<Alarm>>,)>());
        assert!(!is_shareable::<(
            ParamSet<(MessageMutator<Alarm>, Res<Gold>)>,
        )>());
        assert!(!is_shareable::<(RemovedComponents<Health>,)>());
        assert!(!is_shareable::<(Counter,)>());
    }
}
