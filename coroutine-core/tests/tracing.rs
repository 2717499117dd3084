//! Each resume has a span with its coroutine's name.

#![cfg(feature = "tracing")]

use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use coroutine_core::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

type Log = Arc<Mutex<Vec<String>>>;

/// Its filter goes by all that the manual says of the span.
struct Recorder(Log);

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let has_field = metadata.fields().field("handle").is_some();
        (metadata.target(), metadata.name()) == ("coroutine", "coroutine") && has_field
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut |field: &Field, value: &dyn Debug| {
            self.0.lock().unwrap().push(format!("{field}={value:?}"));
        });
        Id::from_u64(1)
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().push("exit".into());
    }

    fn enter(&self, _: &Id) {}
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

#[co::coroutine]
fn blink(#[world] log: &Log) {
    loop {
        log.lock().unwrap().push("body".into());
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
    let span = |handle| [r#"name="blink""#, handle, "body", "exit"];
    assert_eq!(
        *log.lock().unwrap(),
        ["handle=#1", "handle=#2"].map(span).concat()
    );
}
