//! Values that serde writes only by name, and that must outlast a mapping all the same.
//!
//! A mapping writes each script and reads it again. A `SavedHandle` would come back as a bare path,
//! and Bevy would unload its asset. Serde passes no context, so the handles lie on the thread meanwhile.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;

type Carried = BTreeMap<(TypeId, String), Box<dyn Any>>;

thread_local! {
    static CARRIED: RefCell<Option<Carried>> = const { RefCell::new(None) };
}

/// Runs a mapping, in which `put` and `get` work.
pub(crate) fn during<R>(mapping: impl FnOnce() -> R) -> R {
    struct Scope(Option<Carried>);

    impl Drop for Scope {
        fn drop(&mut self) {
            CARRIED.set(self.0.take());
        }
    }

    let _scope = Scope(CARRIED.replace(Some(Carried::new())));
    mapping()
}

#[cfg(feature = "asset")]
pub(crate) fn put<T: Any + Clone>(name: &impl ToString, value: &T) {
    CARRIED.with_borrow_mut(|carried| {
        if let Some(carried) = carried {
            carried.insert(
                (TypeId::of::<T>(), name.to_string()),
                Box::new(value.clone()),
            );
        }
    });
}

#[cfg(feature = "asset")]
pub(crate) fn get<T: Any + Clone>(name: &str) -> Option<T> {
    CARRIED.with_borrow(|carried| {
        let value = carried.as_ref()?.get(&(TypeId::of::<T>(), name.into()))?;
        value.downcast_ref().cloned()
    })
}
