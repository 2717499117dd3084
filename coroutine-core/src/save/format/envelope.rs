//! The outside of a save, which is the same in every version of the format.

use alloc::vec::Vec;
use core::{fmt, iter};

use serde::de::value::{self, MapAccessDeserializer};
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use xxhash_rust::xxh64::xxh64;

use super::{Contents, binary, checksum, document, first};
use crate::save::value::text::{self, Text};
use crate::save::value::{Bytes, BytesVisitor, Raw, Read, Shapes, decode};
use crate::save::{LoadError, LoadErrorKind};

/// The version of the format that is written.
pub(in crate::save) const VERSION: u64 = 3;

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
    form: Form,
    bytes: Vec<u8>,
}

/// A save keeps the form that it came in, and takes the other only to be written in that.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// As a binary format has it.
    Binary,
    /// The readable form, as one value. Format 1 has no other.
    Document,
}

/// The one field that every version has.
#[derive(Deserialize)]
#[serde(expecting = "a save")]
struct Header {
    version: u64,
}

impl Save {
    /// Adds the checksum that the binary form ends with.
    pub(in crate::save) fn seal(version: u64, mut bytes: Vec<u8>) -> Self {
        bytes.extend(xxh64(&bytes, version).to_le_bytes());
        let form = Form::Binary;
        Self {
            version,
            form,
            bytes,
        }
    }

    /// Only the format sees its input, and it says little about one that it cannot begin to read.
    pub(in crate::save) fn read<'de, D: Deserializer<'de>>(source: D) -> Result<Self, LoadError> {
        let (is_text, mut has_begun) = (source.is_human_readable(), false);
        let read = SaveVisitor(&mut has_begun).deserialize(source);
        read.map_err(|error| match is_text && !has_begun {
            true => LoadError::damaged(format_args!(
                "it does not begin with `{{`, and may be empty, another file, or led by a byte \
                 order mark: {error}"
            )),
            false => LoadError::damaged(error),
        })
    }

    fn of_document(bytes: Vec<u8>) -> Read<Self> {
        let (Header { version }, form) = (decode(Raw::whole(&bytes)?)?, Form::Document);
        Ok(Self {
            version,
            form,
            bytes,
        })
    }

    /// What the checksum vouches for, if it has one.
    fn body(&self) -> Result<&[u8], LoadError> {
        match (self.version, self.bytes.split_last_chunk()) {
            (0, _) => Err(LoadError::damaged("there is no format version 0")),
            _ if self.form == Form::Document => Ok(&self.bytes),
            (_, Some((body, &sum))) if xxh64(body, self.version).to_le_bytes() == sum => Ok(body),
            _ => Err(LoadError::damaged("its checksum does not match")),
        }
    }

    /// Errors are raised here rather than in `deserialize`, since some formats drop their text.
    pub(in crate::save) fn open(&self) -> Result<Contents<'_>, LoadError> {
        let body = self.body()?;
        let whole = || Raw::whole(body).map_err(LoadError::damaged);
        match (self.version, self.form) {
            (1, _) => first::read(whole()?),
            (..=VERSION, Form::Document) => document::read(whole()?),
            (..=VERSION, Form::Binary) => binary::read(self.version, body),
            (version, _) => Err(LoadError::new(
                LoadErrorKind::NewerVersion,
                format_args!(
                    "it has format version {version}, and this release reads up to version {VERSION}"
                ),
            )),
        }
    }

    /// Whether its two forms are made from one another through its contents.
    fn has_two_forms(&self) -> bool {
        (2..=VERSION).contains(&self.version)
    }

    /// A number that is the same for equal runs of the same source, to find out whether two peers
    /// have drifted apart.
    ///
    /// It is the same on every platform, whatever the order of any map's entries, and whichever
    /// format the save has been through. The exception is a hash set inside a flattened or internally
    /// tagged type, which serde hands over as a plain list. It is worked out on each call, and is not cryptographic.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    /// use std::time::Duration;
    ///
    /// let registry = Registry::new();
    /// let (mut here, there) = (Scheduler::<()>::new(), Scheduler::<()>::new());
    /// assert_eq!(here.save(&registry)?.checksum(), there.save(&registry)?.checksum());
    /// here.run_frame(Duration::ZERO, &mut ());
    /// assert_ne!(here.save(&registry)?.checksum(), there.save(&registry)?.checksum());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn checksum(&self) -> u64 {
        let sum = match self.form {
            Form::Binary if self.has_two_forms() => self
                .body()
                .ok()
                .map(|body| checksum::of(self.version, body)),
            _ => (self.open().ok())
                .map(|contents| checksum::of(self.version, &binary::write(&contents))),
        };
        // A damaged one is equal only to its copies.
        sum.and_then(Result::ok)
            .unwrap_or_else(|| xxh64(&self.bytes, self.version))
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
        let open = || self.open().map_err(ser::Error::custom);
        let pair = |bytes: &[u8], to: S| (self.version, Bytes(bytes)).serialize(to);
        match (serializer.is_human_readable(), self.form) {
            (true, Form::Binary) if self.has_two_forms() => open()?.serialize(serializer),
            (true, _) => {
                let body = self.body().map_err(ser::Error::custom)?;
                let whole = Raw::whole(body).map_err(ser::Error::custom)?;
                Text::of(whole, Shapes::NONE, 0)?.serialize(serializer)
            }
            (false, Form::Document) if self.version >= 2 => {
                let body = if self.has_two_forms() {
                    binary::write(&open()?)
                } else {
                    self.bytes.clone()
                };
                pair(&Self::seal(self.version, body).bytes, serializer)
            }
            (false, _) => pair(&self.bytes, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SaveVisitor(&mut false).deserialize(deserializer)
    }
}

/// Takes either form, since serde's buffer for untagged types calls every format readable.
/// It notes whether the text of a save has begun.
struct SaveVisitor<'a>(&'a mut bool);

impl<'de> DeserializeSeed<'de> for SaveVisitor<'_> {
    type Value = Save;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Save, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(self)
        } else {
            deserializer.deserialize_tuple(2, self)
        }
    }
}

impl<'de> Visitor<'de> for SaveVisitor<'_> {
    type Value = Save;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Save, A::Error> {
        *self.0 = true;
        Save::of_document(text::read(MapAccessDeserializer::new(map))?).map_err(Error::custom)
    }

    /// How a `&Save` hands over its document.
    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Save, E> {
        Save::of_document(bytes.into()).map_err(Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Save, A::Error> {
        let missing = |length| Error::invalid_length(length, &self);
        let version = seq.next_element()?.ok_or_else(|| missing(0))?;
        let bytes = seq.next_element_seed(BytesVisitor)?;
        let bytes = bytes.ok_or_else(|| missing(1))?;
        // A format may leave it to us to see that the length of the pair is damaged.
        match seq.next_element::<IgnoredAny>()? {
            Some(_) => Err(missing(3)),
            None => {
                let form = if version == 1 {
                    Form::Document
                } else {
                    Form::Binary
                };
                Ok(Save {
                    version,
                    form,
                    bytes,
                })
            }
        }
    }
}

/// Gives the save back to [`Scheduler::load`](crate::Scheduler::load).
impl<'de> Deserializer<'de> for &Save {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        if self.form == Form::Document && self.version != 1 {
            return visitor.visit_bytes(&self.bytes);
        }
        visitor.visit_seq(Parts {
            version: iter::once(self.version),
            body: iter::once(&self.bytes[..]),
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
