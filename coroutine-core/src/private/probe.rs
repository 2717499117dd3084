//! Questions about inferred types, which the macro cannot see.
//!
//! A method call prefers the implementation that needs the fewest added references, so each
//! question is a set of traits on `&&Probe`, `&Probe` and `Probe`, the most specific first.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, LinkedList, VecDeque, btree_map, vec_deque};
use alloc::{rc, vec};
use core::marker::PhantomData;

/// Stands for a type. It is invariant, so that `is_type_of` binds the lifetimes in that type too.
pub struct Probe<T>(PhantomData<fn(T) -> T>);

impl<T> Probe<T> {
    pub const UNKNOWN: Self = Self(PhantomData);

    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self::UNKNOWN
    }

    #[inline(always)]
    pub fn is_type_of(&self, _: &T) {}

    /// `T` is a closure that borrows a name from before a macro's call, and the same name from after it.
    #[inline(always)]
    pub fn borrows_one_local(&self) {
        const {
            assert!(
                size_of::<T>() <= size_of::<usize>(),
                "a macro declares a local with the name of an outer one, in a block that yields; give one of them another name"
            );
        }
    }
}

// The closures of a body may share a probe, and are copied.
impl<T> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Probe<T> {}

/// Ends the reachable code: what follows is type-checked, but neither borrow-checked nor run.
#[cold]
pub fn only_for_types() -> ! {
    unreachable!("code that is only there for its types was run")
}

/// Keeps a rebuilt borrow in force up to the yield, so that rustc sees the conflicts it would see
/// in a plain function.
#[inline(always)]
pub fn still_borrowed<T>(_: &T) {}

/// Containers and pointers, whose `Drop` only frees memory.
pub trait Container {}

impl<T> Container for vec::Vec<T> {}
impl<T> Container for vec::IntoIter<T> {}
impl<T> Container for VecDeque<T> {}
impl<T> Container for vec_deque::IntoIter<T> {}
impl<T> Container for LinkedList<T> {}
impl<K, V> Container for BTreeMap<K, V> {}
impl<K, V> Container for btree_map::IntoIter<K, V> {}
impl<T, const N: usize> Container for core::array::IntoIter<T, N> {}
impl<A: smallvec::Array> Container for smallvec::SmallVec<A> {}
impl<A: smallvec::Array> Container for smallvec::IntoIter<A> {}
impl<T: ?Sized> Container for Box<T> {}
impl<T: ?Sized> Container for rc::Rc<T> {}
impl<T: ?Sized> Container for rc::Weak<T> {}
#[cfg(target_has_atomic = "ptr")]
impl<T: ?Sized> Container for alloc::sync::Arc<T> {}
#[cfg(target_has_atomic = "ptr")]
impl<T: ?Sized> Container for alloc::sync::Weak<T> {}

pub trait ContainerLocal {
    fn dropped_before_a_yield(&self) {}
}

impl<T: Container> ContainerLocal for &&Probe<T> {}

pub trait Local {
    #[deprecated(
        note = "this local implements `Drop`, and is dropped before the yield that follows its last use, not at the end of its scope; write `drop(..)` where it should end, after the yield to keep it or before the yield to let it go"
    )]
    fn dropped_before_a_yield(&self) {}
}

#[allow(
    drop_bounds,
    reason = "the question is whether the type itself has a destructor"
)]
impl<T: Drop> Local for &Probe<T> {}

pub trait OtherLocal {
    fn dropped_before_a_yield(&self) {}
}

impl<T> OtherLocal for Probe<T> {}
