//! A `tracing` span for each resume.
//!
//! A span's name is part of its callsite, which `tracing`'s macros fix at compile time. To name
//! spans after coroutines, a callsite is made for each name on first use, and kept for good.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use std::sync::OnceLock;

use tracing::callsite::{Callsite, Identifier};
use tracing::field::{FieldSet, Value};
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing::metadata::Kind;
use tracing::span::EnteredSpan;
use tracing::subscriber::Interest;
use tracing::{Level, Metadata, Span};

use crate::TaskHandle;
use crate::sync::Lock;

const LEVEL: Level = Level::INFO;

struct Site(OnceLock<Metadata<'static>>);

impl Callsite for Site {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.0.get().expect("it is set before the site is shared")
    }
}

fn metadata_for(name: &'static str) -> &'static Metadata<'static> {
    static SITES: Lock<BTreeMap<&str, &Metadata<'static>>> = Lock::new(BTreeMap::new());

    let mut sites = SITES.lock();
    if let Some(metadata) = sites.get(name) {
        return metadata;
    }
    let site: &'static Site = Box::leak(Box::new(Site(OnceLock::new())));
    let metadata = site.0.get_or_init(|| {
        let fields = FieldSet::new(&["handle"], Identifier(site));
        Metadata::new(
            name,
            "coroutine",
            LEVEL,
            None,
            None,
            None,
            fields,
            Kind::SPAN,
        )
    });
    tracing::callsite::register(site);
    sites.insert(name, metadata);
    metadata
}

/// Enters a span with the target `coroutine`, if anyone is listening.
#[inline]
pub(super) fn enter(
    name: &'static str,
    handle: impl FnOnce() -> TaskHandle,
) -> Option<EnteredSpan> {
    if LEVEL > STATIC_MAX_LEVEL || LEVEL > LevelFilter::current() {
        return None;
    }
    enter_enabled(name, handle())
}

fn enter_enabled(name: &'static str, handle: TaskHandle) -> Option<EnteredSpan> {
    let metadata = metadata_for(name);
    if !tracing::dispatcher::get_default(|dispatch| dispatch.enabled(metadata)) {
        return None;
    }
    let (field, serial) = (metadata.fields().iter().next()?, handle.serial);
    let values = [(&field, Some(&serial as &dyn Value))];
    Some(Span::new(metadata, &metadata.fields().value_set(&values)).entered())
}
