//! Carries the boxed coroutines in a value past the tape.
//!
//! Only a registry could read one back, and a rollback has none. So a copy is set aside and mapped by
//! itself, and the tape gets its number. Serde passes no context, so the copies lie on the thread.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::RefCell;

use serde::{Deserialize, Deserializer, Serializer, de, ser};

use super::OwnerMap;
use crate::script::boxed::BoxedCoroutine;
use crate::script::coroutine::Coroutine;

/// A `BoxedCoroutine` of any world and output.
pub(super) trait AnyBox: Any {
    fn map(&mut self, map: &mut OwnerMap<'_>);
}

impl<W: ?Sized + 'static, R: 'static> AnyBox for BoxedCoroutine<'static, W, R> {
    fn map(&mut self, map: &mut OwnerMap<'_>) {
        self.map_owners(map);
    }
}

/// The copies of the boxes in one value, in the order that it writes them.
#[derive(Default)]
pub(super) struct Boxes {
    pub(super) copies: Vec<Box<dyn AnyBox>>,
    /// How many the present writing has come past. A second writing finds its copies made.
    written: usize,
}

std::thread_local! {
    static IN_USE: RefCell<Option<Boxes>> = const { RefCell::new(None) };
}

impl Boxes {
    /// Writes or reads a value whose boxes these are.
    pub(super) fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct Loan<'a>(&'a mut Boxes, Option<Boxes>);

        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0 = IN_USE.replace(self.1.take()).unwrap_or_default();
            }
        }

        self.written = 0;
        let outer = IN_USE.replace(Some(core::mem::take(self)));
        let _loan = Loan(self, outer);
        work()
    }
}

/// Whether a value is being searched on this thread.
pub(crate) fn are_in_use() -> bool {
    IN_USE.with_borrow(Option::is_some)
}

pub(crate) fn write<W: ?Sized + 'static, R: 'static, S: Serializer>(
    boxed: &(impl Coroutine<W, Output = R> + ?Sized + 'static),
    to: S,
) -> Result<S::Ok, S::Error> {
    let place = IN_USE.with_borrow_mut(|boxes| {
        let Boxes { copies, written } = boxes.as_mut()?;
        if *written == copies.len() {
            copies.push(Box::new(boxed.__copy()?));
        }
        *written += 1;
        u32::try_from(*written - 1).ok()
    });
    let name = boxed.name();
    let cause = || {
        ser::Error::custom(format_args!(
            "it holds a `{name}` from `.boxed()`, so write `.boxed_clone()`"
        ))
    };
    to.serialize_u32(place.ok_or_else(cause)?)
}

pub(crate) fn read<'de, W: ?Sized + 'static, R: 'static, D: Deserializer<'de>>(
    from: D,
) -> Result<BoxedCoroutine<'static, W, R>, D::Error> {
    let place = u32::deserialize(from)? as usize;
    let copy = IN_USE.with_borrow(|boxes| {
        let kept: &dyn Any = &**boxes.as_ref()?.copies.get(place)?;
        kept.downcast_ref::<BoxedCoroutine<'static, W, R>>()?
            .__copy()
    });
    copy.ok_or_else(|| de::Error::custom("a value reads a box where it has written none"))
}
