//! The clone, in an `until!` or a `tween!`, of a local that has another name or value to fall back on.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::literals;
use crate::base::marked::impl_by_first_field;
use crate::save::machine::own;
use crate::save::value::ValueError;
use crate::script::stateless::Stateless;

/// The local's former names, and its value where a save has none.
type Hints<T> = (&'static [&'static str], Option<T>);

pub struct Hinted<T, F>(pub T, Stateless<F>);

impl_by_first_field!(Hinted);

#[inline]
pub fn hinted<T, F: Fn() -> Hints<T> + Copy + Send + Sync>(clone: T, _hints: F) -> Hinted<T, F> {
    Hinted(clone, Stateless::again())
}

impl<T: Serialize, F> Serialize for Hinted<T, F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(to)
    }
}

impl<'de, T, F> Deserialize<'de> for Hinted<T, F>
where
    T: Deserialize<'static>,
    F: Fn() -> Hints<T> + Copy + Send + Sync,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let hints = Stateless::<F>::again();
        let clone = match own::reader(&from).filter(|save| save.is_missing()) {
            None => literals::read(from)?,
            Some(save) => {
                let (former, default) = hints.get()();
                let read = save.former(former).and_then(|found| match found {
                    Some(save) => literals::read(save),
                    None => default.ok_or_else(ValueError::missing),
                });
                read.map_err(own::refused)?
            }
        };
        Ok(Self(clone, hints))
    }
}
