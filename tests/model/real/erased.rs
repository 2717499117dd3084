//! Names for the interpreter's machines, so that they can hold each other and still be saved.
//!
//! `name =` would do, but a named machine cannot hold an `until!` or a `tween!`.

use std::any::Any;

use coroutine_core::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::game::Game;
use super::script::{script, wait_for};
use crate::scene::Await;
use crate::world::Outcome;

type Erased = Box<dyn Any + Send + Sync>;

// The first argument of these only names the machine's type.

fn cast<A, C: Any>(_: fn(A) -> C, machine: &Erased) -> &C {
    machine.downcast_ref().expect("that function made it")
}

fn cast_mut<A, C: Any>(_: fn(A) -> C, machine: &mut Erased) -> &mut C {
    machine.downcast_mut().expect("that function made it")
}

fn read<'de, A, C: Deserialize<'de>, D: Deserializer<'de>>(
    _: fn(A) -> C,
    from: D,
) -> Result<C, D::Error> {
    C::deserialize(from)
}

macro_rules! erase {
    ($Name:ident = $function:ident($Argument:ty) -> $Output:ty) => {
        pub struct $Name(Erased);

        impl $Name {
            pub fn new(argument: $Argument) -> Self {
                Self(Box::new($function(argument)))
            }
        }

        impl Coroutine<Game> for $Name {
            type Output = $Output;

            fn resume(&mut self, game: &mut Game, cx: &mut Cx<Game>) -> Step<Wait, $Output> {
                cast_mut($function, &mut self.0).resume(game, cx)
            }

            fn cancel(&mut self, game: &mut Game, cx: &mut Cx<Game>) {
                cast_mut($function, &mut self.0).cancel(game, cx);
            }
        }

        impl Clone for $Name {
            fn clone(&self) -> Self {
                Self(Box::new(cast($function, &self.0).clone()))
            }
        }

        impl Serialize for $Name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                cast($function, &self.0).serialize(to)
            }
        }

        impl<'de> Deserialize<'de> for $Name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                Ok(Self(Box::new(read($function, from)?)))
            }
        }
    };
}

erase!(Nested = wait_for(Await) -> Outcome);
erase!(NestedScript = script(usize) -> Result<(), String>);
