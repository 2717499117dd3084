//! Which part of a race won.

macro_rules! either {
    ($name:ident, $count:literal: $($variant:ident($type:ident) $nth:literal),+) => {
        #[doc = concat!("The winner of a [`race`](crate::race) of ", $count, ", with its output.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum $name<$($type),+> {
            $(
                #[doc = concat!("The ", $nth, " part won.")]
                $variant($type),
            )+
        }
    };
}

either!(Either, "two": First(A) "first", Second(B) "second");
either!(Either3, "three": First(A) "first", Second(B) "second", Third(C) "third");
either!(Either4, "four": First(A) "first", Second(B) "second", Third(C) "third", Fourth(D) "fourth");
