//! Keeps warnings as they would be in a plain function.
//!
//! Cutting a body up hides real causes from rustc, since storing a local counts as a use, and shows
//! it false ones, since a segment sees only some of a local's uses.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote_spanned;

use crate::emit::Machine;
use crate::ir::{Local, LocalId, Origin};

/// What the cutting up itself would draw: a jump after a call that never returns, a guard that is
/// moved to the state, a value that is bound by way of a temporary.
pub fn allowed_in_body(machine: Machine<'_>) -> TokenStream {
    let any = |test: fn(&Local) -> bool| machine.body.locals.iter().any(|(_, local)| test(local));
    let mut lints = vec![code!(unreachable_code, clippy::diverging_sub_expression)];
    if any(|local| local.late_init && local.mentioned) {
        lints.push(code!(clippy::needless_late_init));
    }
    if any(|local| local.field.starts_with('_')) {
        lints.push(code!(clippy::no_effect_underscore_binding));
        lints.push(code!(clippy::used_underscore_binding));
    }
    if !machine.plan.slots.taken_out.is_empty() {
        lints.push(code!(unused_assignments));
    }
    code!(#![allow(#(#lints),*)])
}

pub fn allowing_unused(statement: &TokenStream) -> TokenStream {
    code!(#[allow(unused)] #statement)
}

pub fn is_never_used(local: &Local) -> bool {
    local.is_users() && !local.mentioned && local.ty.is_some()
}

/// A use of `local` that stands for those in other segments.
pub fn dummy_use(local: &Local, is_used_here: bool) -> Option<TokenStream> {
    let name = &local.ident;
    if local.is_generated() {
        None
    } else if local.mutable && local.maybe_changed {
        Some(code!(let _ = &mut #name;))
    } else {
        (local.mentioned && !is_used_here).then(|| code!(let _ = &#name;))
    }
}

/// A namesake of each stored local that draws the warning which the local itself escapes.
pub fn unused(machine: Machine<'_>) -> TokenStream {
    let Machine { body, plan, .. } = machine;
    let held = BTreeSet::from_iter(plan.carries().flat_map(|it| &it.held));
    let namesake = |(id, local): (LocalId, &Local)| {
        let (name, is_parameter) = (&local.ident, body.parameters.contains(&id));
        let escapes = match local.origin {
            _ if local.is_lent() => true,
            Origin::User | Origin::Item(_) => is_parameter || held.contains(&id),
            _ => false,
        };
        if !escapes || local.has_attributes || local.field.starts_with('_') {
            None
        } else if !local.mentioned {
            Some(code!({ let #name = (); }))
        } else {
            let binding = quote_spanned!(name.span()=> mut #name);
            (is_parameter && local.mutable && !local.maybe_changed)
                .then(|| code!({ let #binding = (); let _ = &#name; }))
        }
    };
    body.locals.iter().filter_map(namesake).collect()
}
