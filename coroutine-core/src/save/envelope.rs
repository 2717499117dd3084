//! The outside of a save, which is the same in every version of the format.

use core::{fmt, iter};

use serde::de::value::{self, MapAccessDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{LoadError, LoadErrorKind};
use super::value::{Bytes, BytesVisitor, Value, ValueError};

/// The version of the format that is written.
pub(super) const VERSION: u64 = 1;

/// A scheduler's state, ready to be written in any serde format.
///
/// [`Scheduler::save`](crate::Scheduler::save) makes one. It can also be a field of the game's own
/// file: `&Save` is a deserializer, which [`Scheduler::load`](crate::Scheduler::load) accepts.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct File {
///     gold: u32,
///     scripts: Save,
/// }
///
/// let registry = Registry::new();
/// let mut scheduler = Scheduler::<u32>::new();
/// let json = serde_json::to_string(&File { gold: 7, scripts: scheduler.save(&registry)? })?;
///
/// let file: File = serde_json::from_str(&json)?;
/// scheduler.load(&registry, &file.scripts)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Save {
    version: u64,
    body: Value,
}

/// The one field that every version has.
#[derive(Deserialize)]
#[serde(expecting = "a save")]
struct Header {
    version: u64,
}

impl Save {
    pub(super) fn seal(document: &impl Serialize) -> Result<Self, ValueError> {
        Ok(Self {
            version: VERSION,
            body: Value::of(document)?,
        })
    }

    /// Errors are raised here rather than in `deserialize`, since some formats drop their text.
    pub(super) fn open<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        check_version(self.version)?;
        let header: Header = self.body.read().map_err(LoadError::damaged)?;
        check_version(header.version)?;
        self.body.read().map_err(LoadError::damaged)
    }
}

fn check_version(version: u64) -> Result<(), LoadError> {
    match version {
        0 => Err(LoadError::damaged("there is no format version 0")),
        1..=VERSION => Ok(()),
        _ => Err(LoadError::new(
            LoadErrorKind::NewerVersion,
            format_args!(
                "it has format version {version}, and this release reads up to version {VERSION}"
            ),
        )),
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save")
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.body.write_text(serializer)
        } else {
            (self.version, Bytes(self.body.as_bytes())).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(SaveVisitor)
        } else {
            deserializer.deserialize_tuple(2, SaveVisitor)
        }
    }
}

/// Takes either form, since serde's buffer for untagged types calls every format readable.
struct SaveVisitor;

impl<'de> Visitor<'de> for SaveVisitor {
    type Value = Save;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Save, A::Error> {
        let body = Value::read_text(MapAccessDeserializer::new(map))?;
        let Header { version } = body.read().map_err(Error::custom)?;
        Ok(Save { version, body })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Save, A::Error> {
        let missing = |length| Error::invalid_length(length, &self);
        let version = seq.next_element()?.ok_or_else(|| missing(0))?;
        let bytes = seq.next_element_seed(BytesVisitor)?;
        let body = Value::from_bytes(bytes.ok_or_else(|| missing(1))?);
        Ok(Save { version, body })
    }
}

/// Gives the save back to [`Scheduler::load`](crate::Scheduler::load).
impl<'de> Deserializer<'de> for &Save {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        visitor.visit_seq(Parts {
            version: iter::once(self.version),
            body: iter::once(self.body.as_bytes()),
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// The binary form of a save, a part at a time.
struct Parts<'a> {
    version: iter::Once<u64>,
    body: iter::Once<&'a [u8]>,
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = value::Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, value::Error> {
        if let Some(version) = self.version.next() {
            return seed
                .deserialize(value::U64Deserializer::new(version))
                .map(Some);
        }
        let body = self.body.next().map(value::BytesDeserializer::new);
        body.map(|body| seed.deserialize(body)).transpose()
    }
}
