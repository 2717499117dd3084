//! Faults as errors for Bevy's handler.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;
use coroutine_core::Fault;

use crate::base::owner::EntityOwnerExt;
use crate::host::names::label;

/// An error on its way to Bevy's handler.
pub(crate) struct Report {
    name: &'static str,
    error: BevyError,
    /// What to say if the handler goes on with a script's panic, whose payload names nobody.
    last_words: Option<String>,
}

impl Report {
    pub(crate) fn new(name: &'static str, error: BevyError) -> Self {
        Self {
            name,
            error,
            last_words: None,
        }
    }

    pub(crate) fn of(fault: Fault, world: &World) -> Self {
        let (name, mut text) = (fault.name, fault.to_string());
        let mut who = format!("coroutine `{name}` {}", fault.handle);
        if let Some(owner) = fault.owner
            && let Some(entity) = owner.entity()
        {
            let label = label(entity, world.get(entity));
            text = text.replacen(&format!("owner {}", owner.id()), &label, 1);
            who = format!("{who} of {label}");
        }
        if fault.is_panic() {
            return Self {
                name,
                last_words: Some(text.clone()),
                error: BevyError::panic(text, fault.into_payload()),
            };
        }
        let error = match fault.into_payload().downcast::<BevyError>() {
            // Passed on whole, for its severity, its backtrace and downcasts.
            Ok(error) => Err::<(), _>(*error).context(who + " failed").unwrap_err(),
            Err(_) => text.into(),
        };
        Self::new(name, error)
    }
}

pub(crate) fn hand_over(reports: Vec<Report>, world: &World) {
    for report in reports {
        // Bevy has no context for a coroutine, and a system is the nearest thing.
        let (name, last_run) = (report.name.into(), Default::default());
        let context = ErrorContext::System { name, last_run };
        let handler = world.fallback_error_handler();
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| handler(report.error, context))) {
            if let Some(text) = report.last_words {
                // Where the panic's own message went: the game may have no logger.
                eprintln!("{text}");
            }
            resume_unwind(payload);
        }
    }
}
