//! Decides from the types along a borrow whether to take it again after each resume.
//!
//! Generated code asks about each step of the way, in code that never runs:
//!
//! ```text
//! rebuild().is_shared(&hero).may_hold().is_text(&hero.name).required()
//! ```
//!
//! Method lookup finds the answers of [`Question`] if the type fits, and else goes on to those of [`No`].

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::collections::{self, VecDeque};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::{ops, slice, str};

use super::borrowed::Indexing;

/// The borrow points into the machine, so it works only if it is taken again.
pub struct Must;
/// It leads out of the machine, so it can be held.
pub struct May;
/// Taking it again could run the user's code, or find another place.
pub struct Never;

pub trait Answer {
    /// The answer for a borrow whose way goes on through `B`.
    type Then<B: Answer>: Answer;
    /// The answer for a loop over two borrows.
    type Beside<B: Answer>: Answer;
    type UnlessNever<B: Answer>: Answer;
}

impl Answer for Must {
    type Then<B: Answer> = B;
    type Beside<B: Answer> = B::UnlessNever<Must>;
    type UnlessNever<B: Answer> = B;
}

impl Answer for May {
    type Then<B: Answer> = B::UnlessNever<May>;
    type Beside<B: Answer> = B;
    type UnlessNever<B: Answer> = B;
}

impl Answer for Never {
    type Then<B: Answer> = Never;
    type Beside<B: Answer> = Never;
    type UnlessNever<B: Answer> = Never;
}

/// The answer so far.
pub struct Verdict<A>(PhantomData<A>);

pub fn rebuild() -> Verdict<Must> {
    Verdict(PhantomData)
}

impl<A: Answer> Verdict<A> {
    pub fn beside<B: Answer>(self, _: Verdict<B>) -> Verdict<A::Beside<B>> {
        Verdict(PhantomData)
    }
}

pub trait Is<Kind> {}

pub struct Question<A, Kind, T: ?Sized>(No<A>, PhantomData<(Kind, T)>);

pub struct No<A>(PhantomData<A>);

impl<A, Kind, T: ?Sized> ops::Deref for Question<A, Kind, T> {
    type Target = No<A>;

    fn deref(&self) -> &No<A> {
        &self.0
    }
}

macro_rules! answers {
    ($($name:ident: $yes:ty, else $no:ty;)*) => {
        impl<A: Answer, Kind, T: Is<Kind> + ?Sized> Question<A, Kind, T> {
            $(pub fn $name(&self) -> Verdict<A::Then<$yes>> {
                Verdict(PhantomData)
            })*
        }

        impl<A: Answer> No<A> {
            $(pub fn $name(&self) -> Verdict<A::Then<$no>> {
                Verdict(PhantomData)
            })*
        }
    };
}

answers! {
    required: Must, else Never;
    forbidden: Never, else Must;
    may_hold: May, else Must;
}

macro_rules! questions {
    ($($name:ident: $kind:ident { $([$($generics:tt)*] $ty:ty),* $(,)? })*) => {$(
        pub struct $kind;

        $(impl<$($generics)*> Is<$kind> for $ty {})*

        impl<A> Verdict<A> {
            #[allow(clippy::wrong_self_convention, reason = "it asks about its argument")]
            pub fn $name<T: ?Sized>(self, _: &T) -> Question<A, $kind, T> {
                Question(No(PhantomData), PhantomData)
            }
        }
    )*};
}

questions! {
    is_shared: Shared { [T: ?Sized] &T }
    is_shared_behind: SharedBehind { [T: Is<Shared> + ?Sized] &mut T }
    is_reference: Reference { [T: ?Sized] &T, [T: ?Sized] &mut T }
    is_list: List {
        [T] [T],
        [T, const N: usize] [T; N],
        [T] Vec<T>,
        [T] VecDeque<T>,
        [T: smallvec::Array] smallvec::SmallVec<T>,
        [] str,
        [] String,
    }
    is_collection: Collection {
        [T] [T],
        [T, const N: usize] [T; N],
        [T] Vec<T>,
        [T] VecDeque<T>,
        [T: smallvec::Array] smallvec::SmallVec<T>,
        [] str,
        [] String,
        [K, V] collections::BTreeMap<K, V>,
        [T] collections::BTreeSet<T>,
        [T] collections::BinaryHeap<T>,
        [T] collections::LinkedList<T>,
    }
    is_text: Text { [] str, [] String }
    is_index: Index {
        [] usize,
        [] ops::Range<usize>,
        [] ops::RangeFrom<usize>,
        [] ops::RangeTo<usize>,
        [] ops::RangeInclusive<usize>,
        [] ops::RangeToInclusive<usize>,
        [] ops::RangeFull,
    }
    is_list_iterator: ListIterator { [I: Indexing] I }
    is_standard_iterator: StandardIterator {
        [T] slice::Chunks<'_, T>,
        [T] slice::ChunksMut<'_, T>,
        [T] slice::ChunksExact<'_, T>,
        [T] slice::ChunksExactMut<'_, T>,
        [T] slice::Windows<'_, T>,
        [] str::Bytes<'_>,
        [] str::Chars<'_>,
        [] str::CharIndices<'_>,
        [] str::Lines<'_>,
        [] str::SplitWhitespace<'_>,
    }
}

/// A standard pointer is of the kind that it points to.
macro_rules! through_pointers {
    ($($kind:ident),*) => {$(
        impl<T: Is<$kind> + ?Sized> Is<$kind> for Box<T> {}
        impl<T: Is<$kind> + ?Sized> Is<$kind> for Rc<T> {}
        #[cfg(target_has_atomic = "ptr")]
        impl<T: Is<$kind> + ?Sized> Is<$kind> for alloc::sync::Arc<T> {}
        impl<T: Is<$kind> + ToOwned + ?Sized> Is<$kind> for Cow<'_, T> {}
    )*};
}

through_pointers!(Shared, Reference, List, Collection, Text);

impl<T: Is<List> + ?Sized> Is<List> for &T {}
impl<T: Is<Text> + ?Sized> Is<Text> for &T {}
impl<T: Is<List> + ?Sized> Is<List> for &mut T {}
impl<T: Is<Text> + ?Sized> Is<Text> for &mut T {}
impl<T: Is<Shared> + ?Sized> Is<Shared> for &mut T {}
impl<T: Is<Collection> + ?Sized> Is<Collection> for &mut T {}
impl<T: Is<Collection> + ?Sized> Is<Collection> for &T {}
#[cfg(feature = "std")]
impl<K, V, S> Is<Collection> for std::collections::HashMap<K, V, S> {}
#[cfg(feature = "std")]
impl<T, S> Is<Collection> for std::collections::HashSet<T, S> {}
