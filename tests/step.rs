//! The accessors of `Step`.

use coroutine_core::prelude::*;

#[test]
fn a_step_is_either_yielded_or_complete() {
    let (yielded, complete) = (
        Step::<u8, char>::Yielded(1),
        Step::<u8, char>::Complete('x'),
    );
    assert_eq!((yielded.yielded(), yielded.complete()), (Some(1), None));
    assert_eq!((complete.yielded(), complete.complete()), (None, Some('x')));
    assert!(complete.is_complete() && !yielded.is_complete());
}
