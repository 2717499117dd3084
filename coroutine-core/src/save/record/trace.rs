//! Finds the shape of a type from its `Deserialize` alone.
//!
//! It is given a value with a [hole](Raw::HOLE) in it, and the error says what was wanted there. Each
//! part of that is then found in the same way. This needs no deserializer but that of a load, so a
//! type is not compiled twice.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use super::shape::{MAX_DEPTH, NONZERO, Shape};
use crate::save::value::samples::{self, Sample};
use crate::save::value::{Form, Raw, Read, ValueError, Want};

/// How many reads one type may take. The rest of it is then unseen.
const MAX_READS: usize = 20_000;

/// Puts a value where the part that is being traced goes.
type Place<'a> = &'a dyn Fn(&[u8]) -> Sample;

struct Tracer<'a> {
    read: &'a mut dyn FnMut(Raw<'_>) -> Read<()>,
    /// The key of the machine with each number.
    key: &'a dyn Fn(usize) -> String,
    /// The types that the present part is inside.
    around: Vec<TypeId>,
    reads: usize,
}

pub(super) fn trace(
    read: &mut dyn FnMut(Raw<'_>) -> Read<()>,
    key: &dyn Fn(usize) -> String,
) -> Shape {
    let mut tracer = Tracer {
        read,
        key,
        around: Vec::new(),
        reads: 0,
    };
    tracer.shape(&|value| value.into())
}

impl Tracer<'_> {
    fn error(&mut self, value: &[u8]) -> Option<ValueError> {
        self.reads += 1;
        (self.reads <= MAX_READS).then(|| (self.read)(Raw::whole(value).ok()?).err())?
    }

    fn want(&mut self, place: Place<'_>) -> Option<Want> {
        self.error(&place(Raw::HOLE.bytes()))?.want()
    }

    fn shape(&mut self, place: Place<'_>) -> Shape {
        let want = self.want(place).unwrap_or(Want::ANYTHING);
        let (form, name, id) = match want {
            Want::Leaf(form) => (form, "", None),
            Want::Machine(number) => (Form::Machine, &*(self.key)(number), None),
            Want::Option(id) => (Form::Option, "", Some(id)),
            Want::List(id) => (Form::List, "", Some(id)),
            Want::Tuple(_, id) => (Form::Tuple, "", Some(id)),
            Want::Map(id) => (Form::Map, "", Some(id)),
            Want::Struct(name, _, id) => (Form::Struct, name, Some(id)),
            Want::Enum(name, _, id) => (Form::Enum, name, Some(id)),
        };
        let mut shape = Shape::of(form);
        shape.name = name.trim_start_matches("__Coroutine").into();
        if shape.is_integer()
            && (self.error(&place(&samples::zero()))).is_some_and(|it| it.cause().contains(NONZERO))
        {
            shape.name = NONZERO.into();
        }
        match id.map(|id| id()) {
            Some(id) if self.around.contains(&id) => return Shape::of(Form::Again),
            Some(_) if self.around.len() == MAX_DEPTH => return Shape::of(Form::Unseen),
            Some(id) => {
                self.around.push(id);
                shape.parts = self.parts(want, place);
                self.around.pop();
            }
            None => {}
        }
        shape
    }

    fn parts(&mut self, want: Want, place: Place<'_>) -> Vec<(String, Shape)> {
        let unnamed = |parts: Vec<Shape>| {
            parts
                .into_iter()
                .map(|part| (String::new(), part))
                .collect()
        };
        match want {
            Want::Option(_) => unnamed([self.shape(&|it| place(&samples::some(it)))].into()),
            Want::List(_) => unnamed([self.shape(&|it| place(&samples::list([it])))].into()),
            Want::Tuple(length, _) => unnamed(self.tuple(length, place)),
            Want::Map(_) => {
                let key = self.shape(&|it| place(&samples::entry(it, Raw::NULL.bytes())));
                let value = key
                    .plain()
                    .map(|key| self.shape(&|it| place(&samples::entry(&key, it))));
                unnamed([key, value.unwrap_or(Shape::of(Form::Unseen))].into())
            }
            Want::Struct(_, names, _) => self.fields(names, place),
            Want::Enum(_, names, _) => {
                let variant = |&name: &&str| {
                    (
                        name.into(),
                        self.shape(&|it| place(&samples::fields([(name, it)]))),
                    )
                };
                names.iter().map(variant).collect()
            }
            _ => Vec::new(),
        }
    }

    /// An item can only be reached through those before it.
    fn tuple(&mut self, length: usize, place: Place<'_>) -> Vec<Shape> {
        let (mut items, mut earlier) = (Vec::new(), Some(Vec::new()));
        for _ in 0..length {
            let item = earlier
                .as_ref()
                .map(|earlier| self.shape(&|it| place(&samples::list([earlier, it]))));
            let item = item.unwrap_or(Shape::of(Form::Unseen));
            earlier = earlier
                .zip(item.plain())
                .map(|(earlier, plain)| [earlier, plain].concat());
            items.push(item);
        }
        items
    }

    fn fields(&mut self, names: &[&str], place: Place<'_>) -> Vec<(String, Shape)> {
        let mut parts: Vec<(String, Shape)> = Vec::new();
        for &name in names {
            let alone: Place<'_> = &|it| place(&samples::fields([(name, it)]));
            let part = match self.want(alone) {
                Some(_) => self.shape(alone),
                // It reads its fields in order.
                None => {
                    let earlier: Vec<_> = parts
                        .iter()
                        .filter_map(|(name, it)| Some((&**name, it.plain()?)))
                        .collect();
                    self.shape(&|it| {
                        let earlier = earlier.iter().map(|(name, value)| (*name, &**value));
                        place(&samples::fields(earlier.chain([(name, it)])))
                    })
                }
            };
            // Serde lists the aliases of a field beside its name.
            let twice = parts.last().and_then(|(last, it)| {
                let plain = it.plain().filter(|_| it.is_like(&part))?;
                let error = self.error(&place(&samples::fields([
                    (&**last, &*plain),
                    (name, &plain),
                ])))?;
                let (_, field) = error.cause().split_once("duplicate field `")?;
                Some(field.split('`').next()?.into())
            });
            match (twice, parts.last_mut()) {
                (Some(own), Some(last)) => last.0 = own,
                _ => parts.push((name.into(), part)),
            }
        }
        parts
    }
}
