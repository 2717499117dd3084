//! Having a listener listen again, when it comes from code that has no world to hand.
//!
//! Restored, loaded and remapped listeners come from `clone`, `deserialize` and `map_owners`, and must
//! listen before their first poll. So they leave a request on the thread, for the end of the loan.

use std::cell::{Cell, RefCell};

use bevy_ecs::prelude::*;

type Request = Box<dyn FnOnce(&mut World)>;

thread_local! {
    /// `None` while the game has no scheduler.
    static REQUESTS: RefCell<Option<Vec<Request>>> = const { RefCell::new(None) };
    static RESTORING: Cell<bool> = const { Cell::new(false) };
}

/// The time for which the game has a scheduler. It holds the requests of the loan around that one.
#[must_use]
pub(crate) struct Scope(Option<Vec<Request>>);

impl Scope {
    pub(crate) fn enter() -> Self {
        Self(REQUESTS.replace(Some(Vec::new())))
    }

    /// If nothing happened to this scheduler, the requests came from one that was lent before it.
    pub(crate) fn leave(self, was_upheaved: bool, world: &mut World) {
        let requests = REQUESTS.replace(self.0).unwrap_or_default();
        if !was_upheaved && REQUESTS.with_borrow(Option::is_some) {
            requests.into_iter().for_each(later);
        } else {
            requests.into_iter().for_each(|request| request(world));
        }
    }
}

/// Outside a scope it is dropped.
pub(super) fn later(request: Request) {
    REQUESTS.with_borrow_mut(|requests| requests.as_mut().map(|all| all.push(request)));
}

pub(crate) fn set_restoring(restoring: bool) {
    RESTORING.set(restoring);
}

pub(super) fn is_restoring() -> bool {
    RESTORING.get()
}
