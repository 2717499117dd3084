//! Keeping the states of system parameters from one call to the next.

use std::any::{Any, TypeId, type_name};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::{ManuallyDrop, swap};
use std::panic::Location;

use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemParam, SystemState};
use bevy_ecs::world::WorldId;
use coroutine_core::TaskHandle;

use crate::base::running;

/// A `SystemState` of any parameters.
type AnyState = Box<dyn Any + Send>;

/// The states that one scheduler's scripts use, each by its type. One that is in use has been taken out.
#[derive(Default)]
pub(crate) struct Cache {
    world: Option<WorldId>,
    types: BTreeMap<TypeId, Sharing>,
    own: BTreeMap<OwnKey, AnyState>,
    /// The length of `own` after the last sweep.
    swept: usize,
}

enum Sharing {
    Shared(Option<AnyState>),
    /// Each call in each part of each script has its own.
    Own,
}

/// A script and its part, the type of the state, and the call.
type OwnKey = ((TaskHandle, u64), TypeId, &'static Location<'static>);

/// Where a state goes back to.
pub(super) enum Home {
    Shared,
    Own(OwnKey),
    /// The call came from outside a script, so the state is dropped.
    Nowhere,
}

thread_local! {
    /// The cache of the scheduler that is lent out. A resource would cost two look-ups in each call.
    static LENT: RefCell<Cache> = RefCell::default();

    /// The shared state that was used last, kept at hand because scripts of one function run in a row.
    /// It is empty between loans, so it needs no destructor. One would cost a test in each call.
    static LATEST: Cell<ManuallyDrop<Option<AnyState>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

#[inline]
fn replace_latest(state: Option<AnyState>) -> Option<AnyState> {
    ManuallyDrop::into_inner(LATEST.replace(ManuallyDrop::new(state)))
}

/// The state for a call in the running script.
#[inline]
pub(super) fn take<P: SystemParam + 'static>(
    world: &mut World,
    call: &'static Location<'static>,
) -> (Box<SystemState<P>>, Home) {
    match replace_latest(None).map(|latest| latest.downcast::<SystemState<P>>()) {
        Some(Ok(latest)) if latest.matches_world(world.id()) => return (latest, Home::Shared),
        Some(Ok(other)) => put_away(other),
        Some(Err(other)) => put_away(other),
        None => {}
    }
    let (state, home) = look_up(
        world.id(),
        TypeId::of::<SystemState<P>>(),
        is_shareable::<P>,
        call,
    );
    let state = state.and_then(|state| state.downcast().ok());
    (
        state.unwrap_or_else(|| Box::new(SystemState::new(world))),
        home,
    )
}

#[inline]
pub(super) fn put_back(state: AnyState, home: Home) {
    match home {
        // A call from one of its commands may have left another there.
        Home::Shared => replace_latest(Some(state)).into_iter().for_each(put_away),
        Home::Own(key) => drop(LENT.with_borrow_mut(|cache| cache.own.insert(key, state))),
        Home::Nowhere => {}
    }
}

#[inline(never)]
fn look_up(
    world: WorldId,
    id: TypeId,
    is_shareable: fn() -> bool,
    call: &'static Location<'static>,
) -> (Option<AnyState>, Home) {
    LENT.with_borrow_mut(|cache| {
        if cache.world != Some(world) {
            return (None, Home::Nowhere);
        }
        let new = || {
            if is_shareable() {
                Sharing::Shared(None)
            } else {
                Sharing::Own
            }
        };
        match (cache.types.entry(id).or_insert_with(new), running::script()) {
            (Sharing::Shared(state), _) => (state.take(), Home::Shared),
            (Sharing::Own, Some(script)) => (
                cache.own.remove(&(script, id, call)),
                Home::Own((script, id, call)),
            ),
            (Sharing::Own, None) => (None, Home::Nowhere),
        }
    })
}

#[inline(never)]
fn put_away(shared: AnyState) {
    let id = (*shared).type_id();
    LENT.with_borrow_mut(|cache| cache.types.insert(id, Sharing::Shared(Some(shared))));
}

/// Whether the parameters remember nothing from one call to the next.
///
/// Bevy has no way to ask that, so this goes by the names of the states that are known to be caches.
fn is_shareable<P: SystemParam>() -> bool {
    let is_cache = |path: &str| {
        let derived = [
            "bevy_ecs::system::commands::",
            "bevy_ecs::message::message_writer::",
        ];
        path.starts_with("bevy_ecs::")
            && (path.ends_with("::QueryState") || path.ends_with("::ComponentId"))
            || derived.iter().any(|module| path.starts_with(module))
    };
    // What stands in angle brackets only says what is queried.
    let (name, mut depth) = (type_name::<P::State>().replace("->", ""), 0);
    let is_outside = |&letter: &char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0 && letter != '>'
    };
    let outside = String::from_iter(name.chars().filter(is_outside));
    (outside.split(['(', ')', ',', ' '])).all(|path| path.is_empty() || is_cache(path))
}

impl Cache {
    pub(crate) fn new(world: &World) -> Self {
        let world = Some(world.id());
        Self {
            world,
            ..Self::default()
        }
    }

    /// Trades places with the thread's cache: once when a loan begins, and again when it ends.
    pub(crate) fn trade(&mut self) {
        replace_latest(None).into_iter().for_each(put_away);
        LENT.with_borrow_mut(|lent| swap(lent, self));
    }

    /// Drops the states of the scripts that have ended.
    pub(crate) fn sweep(&mut self, is_running: impl Fn(TaskHandle) -> bool) {
        self.own.retain(|&((script, _), ..), _| is_running(script));
        self.swept = self.own.len();
    }

    pub(crate) fn needs_sweep(&self) -> bool {
        self.own.len() > 2 * self.swept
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
        assert!(!is_shareable::<(
            &mut World,
            &mut SystemState<MessageReader<Alarm>>
        )>());
        assert!(is_shareable::<(
            Option<Single<&Health>>,
            ResMut<Gold>,
            &World
        )>());
    }
}
