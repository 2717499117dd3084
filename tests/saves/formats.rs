//! The formats that every test goes through.

use coroutine_core::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
}

pub const FORMATS: [Format; 3] = [Format::Json, Format::Ron, Format::Postcard];

impl Format {
    pub fn save<W: 'static>(self, scheduler: &Scheduler<W>, registry: &Registry<W>) -> Vec<u8> {
        let save = scheduler.save(registry).unwrap();
        match self {
            Self::Json => serde_json::to_vec(&save).unwrap(),
            Self::Ron => ron::to_string(&save).unwrap().into_bytes(),
            Self::Postcard => postcard::to_allocvec(&save).unwrap(),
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
