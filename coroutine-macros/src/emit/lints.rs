//! Keeps warnings as they would be in a plain function, and adds the one for an early drop.
//!
//! Cutting a body up hides real causes from rustc, since storing a local counts as a use, and shows
//! it false ones, since a segment sees only some of a local's uses.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Machine;
use crate::locals::{Local, LocalId, Origin};

/// What the cutting up itself would draw: a jump after a call that never returns, a guard that is
/// moved to the state, a value that is bound by way of a temporary.
pub fn allowed_in_body() -> TokenStream {
    code! {
        #[allow(
            unreachable_code,
            clippy::diverging_sub_expression,
            clippy::needless_late_init,
            clippy::no_effect_underscore_binding,
            clippy::used_underscore_binding
        )]
    }
}

pub fn allowing_unused(statement: &TokenStream) -> TokenStream {
    code!(#[allow(unused)] #statement)
}

pub fn is_never_used(local: &Local) -> bool {
    matches!(local.origin, Origin::User) && !local.mentioned && local.ty.is_some()
}

/// A use of `id` that stands for those in other segments.
pub fn excuse(machine: Machine<'_>, id: LocalId, is_used_here: bool) -> Option<TokenStream> {
    let local = &machine.body.locals[id];
    let name = &local.ident;
    if local.is_generated() || matches!(local.origin, Origin::Resident(_)) {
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
    let held: BTreeSet<_> = plan
        .yields
        .values()
        .chain(plan.joins.values())
        .flat_map(|carry| &carry.held)
        .collect();
    let namesake = |(id, local): (LocalId, &Local)| {
        let (name, is_parameter) = (&local.ident, body.parameters.contains(&id));
        let escapes = match local.origin {
            Origin::Lent(_) => true,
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

/// The user's locals that may be dropped before the end of their scope.
pub fn dropped_early(machine: Machine<'_>) -> BTreeSet<LocalId> {
    let Machine { body, plan, .. } = machine;
    let dropped = plan
        .yields
        .values()
        .chain(plan.joins.values())
        .flat_map(|carry| &carry.dropped);
    dropped
        .copied()
        .filter(|&id| matches!(body.locals[id].origin, Origin::User | Origin::Item(_)))
        .collect()
}

pub fn probe_name(local: &Local, id: LocalId) -> Ident {
    format_ident!("{}_{}_type", local.field, id.0, span = Span::mixed_site())
}

/// Values of no size, through which declarations in several segments get one type.
pub fn type_probes(machine: Machine<'_>, linked: &BTreeSet<LocalId>) -> TokenStream {
    let probes = linked
        .iter()
        .map(|&id| probe_name(&machine.body.locals[id], id));
    code!(#(let #probes = __co::Probe::UNKNOWN;)*)
}

/// Calls that resolve to a deprecated method for the types that implement `Drop`.
pub fn early_drops(machine: Machine<'_>) -> Option<TokenStream> {
    let checks = dropped_early(machine).into_iter().map(|id| {
        let local = &machine.body.locals[id];
        let (probe, method) = (
            probe_name(local, id),
            Ident::new("dropped_before_a_yield", local.ident.span()),
        );
        code!((&&&#probe).#method();)
    });
    let checks: Vec<_> = checks.collect();
    let traits = quote!(__co::probe::{ContainerLocal as _, Local as _, OtherLocal as _});
    (!checks.is_empty()).then(|| code!({ use #traits; #(#checks)* __co::only_for_types() }))
}
