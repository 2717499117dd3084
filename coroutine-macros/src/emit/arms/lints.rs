//! Keeps warnings as they would be in a plain function.
//!
//! Cutting a body up hides real causes from rustc, since storing a local counts as a use, and shows
//! it false ones, since a segment sees only some of a local's uses.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote_spanned;

use super::segment::Notes;
use super::tree::Bound;
use crate::emit::Machine;
use crate::ir::locals::{Local, LocalId, Origin};

/// What the cutting up itself would draw: a jump after a call that never returns, a guard that is
/// moved to the state, a value that is bound by way of a temporary.
pub fn allowed_in_body(machine: Machine<'_>) -> TokenStream {
    let any = |test: fn(&Local) -> bool| machine.body.locals.iter().any(|(_, local)| test(local));
    let mut lints = vec![
        code!(unreachable_code),
        code!(clippy::diverging_sub_expression),
    ];
    if any(|local| local.late_init && local.mentioned) {
        lints.push(code!(clippy::needless_late_init));
    }
    if any(|local| local.field.starts_with('_')) {
        lints.push(code!(
            clippy::no_effect_underscore_binding,
            clippy::used_underscore_binding
        ));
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
    matches!(local.origin, Origin::User) && !local.mentioned && local.ty.is_some()
}

/// A use of `id` that stands for those in other segments.
pub fn dummy_use(machine: Machine<'_>, id: LocalId, is_used_here: bool) -> Option<TokenStream> {
    let local = &machine.body.locals[id];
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
    let held: BTreeSet<_> = plan
        .yields
        .values()
        .chain(plan.joins.values())
        .flat_map(|carry| &carry.held)
        .collect();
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

/// Values of no size that stand for the types of locals, where no arm can spell them.
pub struct Probes<'m> {
    machine: Machine<'m>,
    /// The locals that end at a yield, and those that several arms declare, which have to get one type.
    linked: BTreeSet<LocalId>,
}

impl<'m> Probes<'m> {
    pub fn new(machine: Machine<'m>, notes: &Notes, ended: impl Iterator<Item = LocalId>) -> Self {
        let redeclared = notes.redeclared.iter().copied();
        let redeclared = redeclared.filter(|local| notes.declarations[local] > 1);
        let linked = redeclared.chain(ended).collect();
        Self { machine, linked }
    }

    pub fn declare(&self) -> TokenStream {
        let names = self
            .linked
            .iter()
            .map(|&id| self.machine.alias(id, "_type"));
        code!(#(let #names = __co::Probe::UNKNOWN;)*)
    }

    /// What ties a binding to its probe, if it has one.
    pub fn tie(&self, bound: &Bound) -> TokenStream {
        let id = bound.local;
        if !self.linked.contains(&id) {
            return TokenStream::new();
        }
        let (probe, name) = (
            self.machine.alias(id, "_type"),
            &self.machine.body.locals[id].ident,
        );
        let place = bound.in_slot.clone().unwrap_or_else(|| code!(&#name));
        let tie = code_at!(name.span()=> #probe.is_type_of(#place););
        code_at!(name.span()=> if false { __co::only_for_types(); #tie })
    }
}
