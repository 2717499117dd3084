//! `place += yield_!(..)`, where the place has to be found.

/// With these on both sides, Rust finds the place last, as a machine does.
#[diagnostic::on_unimplemented(
    message = "with a `{Self}`, Rust finds the place before it works out the right side, and a yield there could change which place that is",
    label = "not a number or a `bool`",
    note = "bind the value first, as in `let value = yield_!(..); list[index] += value;`, or else the index"
)]
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty)*) => { $(#[diagnostic::do_not_recommend] impl Primitive for $ty {})* };
}

primitives!(bool f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[inline(always)]
pub fn left_side<T: Primitive>(place: &mut T) -> &mut T {
    place
}

/// A method that is not found has no type, so one error is the last.
pub struct RightSide<T>(pub T);

impl<T: Primitive> RightSide<T> {
    #[inline(always)]
    pub fn of_primitives(self) -> T {
        self.0
    }
}
