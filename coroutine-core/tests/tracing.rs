//! Each resume has a span that is named after its coroutine.

#![cfg(feature = "tracing")]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use coroutine_core::prelude::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

type Log = Arc<Mutex<Vec<&'static str>>>;

struct Recorder(Log);

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "coroutine"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.lock().unwrap().push(span.metadata().name());
        Id::from_u64(1)
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().push("exit");
    }

    fn enter(&self, _: &Id) {}
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

#[co::coroutine]
fn blink(#[world] log: &Log) {
    loop {
        log.lock().unwrap().push("body");
        yield_!();
    }
}

#[test]
fn neighbours_of_one_type_get_a_span_each() {
    let mut log = Log::default();
    tracing::subscriber::with_default(Recorder(log.clone()), || {
        let mut scheduler = Scheduler::new();
        scheduler.spawn(blink());
        scheduler.spawn(blink());
        scheduler.run_frame(Duration::ZERO, &mut log);
    });
    assert_eq!(*log.lock().unwrap(), ["blink", "body", "exit"].repeat(2));
}
