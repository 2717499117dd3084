//! The outside of a save, which is the same in every version of the format.

use alloc::vec::Vec;
use core::{fmt, iter};

use serde::de::value::{self, MapAccessDeserializer};
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use xxhash_rust::xxh64::xxh64;

use super::error::{LoadError, LoadErrorKind};
use super::format2::{binary, text};
use super::patch::Load;
use super::value::text::{read as read_text, write as write_text};
use super::value::{Bytes, BytesVisitor, Raw, Shapes, ValueError, decode, digest};
use super::{contents::Contents, format1};

/// The version of the format that is written.
pub(super) const VERSION: u64 = 2;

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
    /// As a binary format has them.
    bytes: Vec<u8>,
}

/// The one field that every version has.
#[derive(Deserialize)]
#[serde(expecting = "a save")]
struct Header {
    version: u64,
}

impl Save {
    /// Adds the checksum that every version from 2 on ends with.
    pub(super) fn seal(version: u64, mut bytes: Vec<u8>) -> Self {
        if version >= 2 {
            bytes.extend(xxh64(&bytes, version).to_le_bytes());
        }
        Self { version, bytes }
    }

    /// Only the format sees its input, and it says little about one that it cannot begin to read.
    pub(super) fn read<'de, D: Deserializer<'de>>(source: D) -> Result<Self, LoadError> {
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

    fn of_text(document: Vec<u8>) -> Result<Self, ValueError> {
        let version = decode(&document, |from| Header::deserialize(from))?.version;
        match version {
            VERSION => Ok(Self::seal(VERSION, text::to_binary(&document)?)),
            _ => Ok(Self::seal(version, document)),
        }
    }

    /// What the checksum vouches for.
    fn body(&self) -> Result<&[u8], LoadError> {
        match (self.version, self.bytes.split_last_chunk()) {
            (0, _) => Err(LoadError::damaged("there is no format version 0")),
            (1, _) => Ok(&self.bytes),
            (_, Some((body, &sum))) if xxh64(body, self.version).to_le_bytes() == sum => Ok(body),
            _ => Err(LoadError::damaged("its checksum does not match")),
        }
    }

    /// Lets `load` have what it holds. Errors are raised here rather than in `deserialize`, since
    /// some formats drop their text.
    pub(super) fn open<T>(
        &self,
        load: impl FnOnce(Contents<'_>, &Load<'_>) -> Result<T, LoadError>,
    ) -> Result<T, LoadError> {
        match (self.body()?, self.version) {
            (body, 1) => format1::open(body, load),
            (body, VERSION) => {
                let (contents, shared) = binary::read(body).map_err(LoadError::damaged)?;
                load(contents, &shared)
            }
            (_, version) => Err(LoadError::new(
                LoadErrorKind::NewerVersion,
                format_args!(
                    "it has format version {version}, and this release reads up to version {VERSION}"
                ),
            )),
        }
    }

    /// Lets `read` have the value that its readable form is written from.
    fn document<T>(&self, read: impl FnOnce(&[u8], &Shapes<'_>) -> T) -> Result<T, LoadError> {
        let body = self.body()?;
        if self.version != VERSION {
            return Ok(read(body, &Shapes::default()));
        }
        let (contents, shared) = binary::read(body).map_err(LoadError::damaged)?;
        let document = text::document(&contents, &shared).map_err(LoadError::damaged)?;
        Ok(read(&document, &shared.shapes))
    }

    /// A number that is the same for equal runs of the same source, to find out whether two peers
    /// have drifted apart.
    ///
    /// It is the same on every platform, whatever the order of any map's entries, and whichever
    /// format the save has been through. It is worked out on each call, and is not cryptographic.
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
        let sum = self.document(|document, shapes| {
            let node = Raw::whole(document)?.node(shapes)?;
            digest(node, shapes)
        });
        match sum {
            Ok(Ok(sum)) => sum,
            // A damaged one is equal only to its copies.
            _ => xxh64(&self.bytes, self.version),
        }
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
            self.document(|document, shapes| write_text(document, shapes, serializer))
                .map_err(ser::Error::custom)?
        } else {
            (self.version, Bytes(&self.bytes[..])).serialize(serializer)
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
        Save::of_text(read_text(MapAccessDeserializer::new(map))?).map_err(Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Save, A::Error> {
        let missing = |length| Error::invalid_length(length, &self);
        let version = seq.next_element()?.ok_or_else(|| missing(0))?;
        let bytes = seq.next_element_seed(BytesVisitor)?;
        let bytes = bytes.ok_or_else(|| missing(1))?;
        // A format may leave it to us to see that the length of the pair is damaged.
        match seq.next_element::<IgnoredAny>()? {
            Some(_) => Err(missing(3)),
            None => Ok(Save { version, bytes }),
        }
    }
}

/// Gives the save back to [`Scheduler::load`](crate::Scheduler::load).
impl<'de> Deserializer<'de> for &Save {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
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
