//! The formats that every test goes through.

use bincode::Options;
use coroutine_core::prelude::*;
use serde::de::IntoDeserializer;
use serde::de::value::UnitDeserializer;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
    Bincode,
    MessagePack,
    Cbor,
}

pub const FORMATS: [Format; 6] = [
    Format::Json,
    Format::Ron,
    Format::Postcard,
    Format::Bincode,
    Format::MessagePack,
    Format::Cbor,
];

/// Without a limit, bincode reserves whatever length a damaged file claims.
fn bincode() -> impl Options {
    bincode::options().with_limit(1 << 24)
}

impl Format {
    pub fn save<W: 'static>(self, scheduler: &Scheduler<W>, registry: &Registry<W>) -> Vec<u8> {
        self.write(&scheduler.save(registry).unwrap())
    }

    pub fn write(self, save: &Save) -> Vec<u8> {
        match self {
            Self::Json => serde_json::to_vec(save).unwrap(),
            Self::Ron => ron::to_string(save).unwrap().into_bytes(),
            Self::Postcard => postcard::to_allocvec(save).unwrap(),
            Self::Bincode => bincode().serialize(save).unwrap(),
            Self::MessagePack => rmp_serde::to_vec(save).unwrap(),
            Self::Cbor => {
                let mut bytes = Vec::new();
                ciborium::into_writer(save, &mut bytes).unwrap();
                bytes
            }
        }
    }

    pub fn load_into<W: 'static>(
        self,
        scheduler: &mut Scheduler<W>,
        registry: &Registry<W>,
        bytes: &[u8],
        on_stale: OnStale,
    ) -> Result<LoadReport, LoadError> {
        match self {
            Self::Json => {
                let mut source = serde_json::Deserializer::from_slice(bytes);
                scheduler.load_with(registry, &mut source, on_stale)
            }
            Self::Ron => {
                // RON refuses some damage before it gives out a deserializer.
                let text = String::from_utf8_lossy(bytes);
                let source = ron::Deserializer::from_str(&text);
                let mut source = source.or_else(|_| ron::Deserializer::from_str("")).unwrap();
                scheduler.load_with(registry, &mut source, on_stale)
            }
            Self::Postcard => {
                let mut source = postcard::Deserializer::from_bytes(bytes);
                scheduler.load_with(registry, &mut source, on_stale)
            }
            Self::Bincode => {
                let mut source = bincode::Deserializer::with_reader(bytes, bincode());
                scheduler.load_with(registry, &mut source, on_stale)
            }
            Self::MessagePack => {
                let mut source = rmp_serde::Deserializer::from_read_ref(bytes);
                scheduler.load_with(registry, &mut source, on_stale)
            }
            // It gives out no deserializer, so what it refuses is passed on as a source with no save.
            Self::Cbor => match ciborium::from_reader::<Save, _>(bytes) {
                Ok(save) => scheduler.load_with(registry, &save, on_stale),
                Err(_) => {
                    let nothing: UnitDeserializer<serde::de::value::Error> = ().into_deserializer();
                    scheduler.load_with(registry, nothing, on_stale)
                }
            },
        }
    }

    pub fn load<W: 'static>(
        self,
        registry: &Registry<W>,
        bytes: &[u8],
    ) -> Result<Scheduler<W>, LoadError> {
        let mut scheduler = Scheduler::new();
        self.load_into(&mut scheduler, registry, bytes, OnStale::Fail)?;
        Ok(scheduler)
    }
}
