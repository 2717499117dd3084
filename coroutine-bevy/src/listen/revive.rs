//! Connecting restored and loaded listeners to the world.
//!
//! They come from `clone` and `deserialize`, which have no world to hand, and must listen before
//! their first poll. So they leave a request on the thread, for `with_scheduler` to carry out.

use std::cell::RefCell;

use bevy_ecs::prelude::*;

type Request = Box<dyn FnOnce(&mut World)>;

#[derive(Default)]
struct Scope {
    restoring: bool,
    requests: Vec<Request>,
}

thread_local! {
    static SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

/// Runs `work`, and then the requests that it has left.
pub(crate) fn scope<R>(world: &mut World, work: impl FnOnce(&mut World) -> R) -> R {
    /// Puts back the scope of another world, if this one is nested in it, even after a panic.
    struct Outer(Option<Scope>);

    impl Drop for Outer {
        fn drop(&mut self) {
            SCOPE.set(self.0.take());
        }
    }

    let _outer = Outer(SCOPE.replace(Some(Scope::default())));
    let result = work(world);
    for request in SCOPE.take().unwrap_or_default().requests {
        request(world);
    }
    result
}

/// Outside a scope the request is dropped.
pub(super) fn later(request: impl FnOnce(&mut World) + 'static) {
    SCOPE.with_borrow_mut(|scope| {
        if let Some(scope) = scope {
            scope.requests.push(Box::new(request));
        }
    });
}

pub(crate) fn set_restoring(restoring: bool) {
    SCOPE.with_borrow_mut(|scope| {
        if let Some(scope) = scope {
            scope.restoring = restoring;
        }
    });
}

pub(super) fn is_restoring() -> bool {
    SCOPE.with_borrow(|scope| scope.as_ref().is_some_and(|scope| scope.restoring))
}
