//! What happens to a scheduler while the game has it, as told by code that has no world to hand.
//!
//! Restored, loaded and remapped listeners come from `clone`, `deserialize` and `map_owners`, and must
//! listen before their first poll. So they leave a request on the thread, for the end of the loan.

use std::cell::RefCell;

use bevy_ecs::prelude::*;

type Request = Box<dyn FnOnce(&mut World)>;

/// What the game has done.
#[derive(Default)]
pub(crate) struct Done {
    pub(crate) restored: bool,
    pub(crate) mapped: bool,
}

#[derive(Default)]
struct Scope {
    restoring: bool,
    done: Done,
    requests: Vec<Request>,
}

thread_local! {
    static SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

/// Runs `work`, and then the requests that it has left.
pub(crate) fn enter<R>(world: &mut World, work: impl FnOnce(&mut World) -> R) -> (R, Done) {
    /// Puts back the scope that this one is nested in, even after a panic.
    struct Outer(Option<Scope>);

    impl Drop for Outer {
        fn drop(&mut self) {
            SCOPE.set(self.0.take());
        }
    }

    let _outer = Outer(SCOPE.replace(Some(Scope::default())));
    let result = work(world);
    let scope = SCOPE.take().unwrap_or_default();
    for request in scope.requests {
        request(world);
    }
    (result, scope.done)
}

/// Outside a scope nothing is noted.
fn note(edit: impl FnOnce(&mut Scope)) {
    SCOPE.with_borrow_mut(|scope| scope.as_mut().map(edit));
}

pub(crate) fn later(request: impl FnOnce(&mut World) + 'static) {
    note(|scope| scope.requests.push(Box::new(request)));
}

pub(crate) fn set_mapped() {
    note(|scope| scope.done.mapped = true);
}

pub(crate) fn set_restoring(restoring: bool) {
    note(|scope| (scope.restoring, scope.done.restored) = (restoring, true));
}

pub(crate) fn is_restoring() -> bool {
    SCOPE.with_borrow(|scope| scope.as_ref().is_some_and(|scope| scope.restoring))
}
