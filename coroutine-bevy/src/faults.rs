//! Faults as errors for Bevy's handler.

use std::sync::mpsc::{Receiver, channel};

use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;
use coroutine_core::{Fault, Scheduler};

/// The arguments of Bevy's error handler.
pub(crate) type Report = (BevyError, ErrorContext);

/// Keeps faults until the scheduler is back in the world, since the handler may panic.
pub(crate) struct Faults(Receiver<Fault>);

impl Faults {
    pub(crate) fn of(scheduler: &mut Scheduler<World>) -> Self {
        let (sender, receiver) = channel();
        scheduler.on_fault(move |fault| _ = sender.send(fault));
        Self(receiver)
    }

    pub(crate) fn take(&self) -> Vec<Report> {
        let reports = self.0.try_iter().map(|fault| {
            let name = fault.name;
            report(name, into_error(fault))
        });
        reports.collect()
    }
}

/// Bevy has no context for a coroutine, and a system is the nearest thing.
pub(crate) fn report(name: &'static str, error: BevyError) -> Report {
    let (name, last_run) = (name.into(), Default::default());
    (error, ErrorContext::System { name, last_run })
}

fn into_error(fault: Fault) -> BevyError {
    let text = fault.to_string();
    if fault.is_panic() {
        return BevyError::panic(text, fault.into_payload());
    }
    let context = format!("coroutine `{}` {} failed", fault.name, fault.handle);
    match fault.into_payload().downcast::<BevyError>() {
        // Passed on whole, for its severity, its backtrace and downcasts.
        Ok(error) => Err::<(), _>(*error).context(context).unwrap_err(),
        Err(_) => text.into(),
    }
}
