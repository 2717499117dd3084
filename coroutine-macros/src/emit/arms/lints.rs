//! Keeps warnings as they would be in a plain function, and adds the one for an early drop.
//!
//! Cutting a body up hides real causes from rustc, since storing a local counts as a use, and shows
//! it false ones, since a segment sees only some of a local's uses.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::segment::Notes;
use super::tree::Bound;
use crate::analyse::Entry;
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
    if any(|local| local.deferred && local.mentioned) {
        lints.push(code!(clippy::needless_late_init));
    }
    if any(|local| local.field.starts_with('_')) {
        lints.push(code!(
            clippy::no_effect_underscore_binding,
            clippy::used_underscore_binding
        ));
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
pub fn excuse(machine: Machine<'_>, id: LocalId, is_used_here: bool) -> Option<TokenStream> {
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
    /// The user's locals that may be dropped before the end of their scope.
    dropped_early: BTreeSet<LocalId>,
    /// Those, and the locals that several arms declare, which have to get one type.
    linked: BTreeSet<LocalId>,
    /// The ones that cancelling needs too, which are declared outside the closures.
    shared: BTreeSet<LocalId>,
}

impl<'m> Probes<'m> {
    pub fn new(machine: Machine<'m>, notes: &Notes) -> Self {
        let Machine { body, plan, .. } = machine;
        let resumed = plan.segments.iter().filter(|segment| !segment.cancels);
        let carries = resumed.filter_map(|segment| plan.carried_to(segment.entry));
        let dropped_early: BTreeSet<_> = carries
            .flat_map(|carry| carry.dropped.iter().copied())
            .filter(|&id| matches!(body.locals[id].origin, Origin::User | Origin::Item(_)))
            .collect();
        let mut redeclared = notes.redeclared.clone();
        redeclared.retain(|local| notes.declarations[local] > 1);
        Self {
            machine,
            linked: &dropped_early | &redeclared,
            shared: &redeclared & &notes.in_cancel_code,
            dropped_early,
        }
    }

    fn declare(&self, locals: &BTreeSet<LocalId>) -> TokenStream {
        let names = locals.iter().map(|&id| self.machine.alias(id, "_type"));
        code!(#(let #names = __co::Probe::UNKNOWN;)*)
    }

    pub fn declare_shared(&self) -> TokenStream {
        self.declare(&self.shared)
    }

    /// Those of the resume closure alone.
    pub fn declare_own(&self) -> TokenStream {
        self.declare(&(&self.linked - &self.shared))
    }

    /// What ties a binding to its probe, if it has one in that closure.
    pub fn tie(&self, bound: &Bound, entry: Entry, cancels: bool) -> TokenStream {
        let id = bound.local;
        let known = if cancels { &self.shared } else { &self.linked };
        if !known.contains(&id) {
            return TokenStream::new();
        }
        let (probe, name) = (
            self.machine.alias(id, "_type"),
            &self.machine.body.locals[id].ident,
        );
        let place = bound.in_slot.clone().unwrap_or_else(|| code!(#name));
        let tie = code_at!(name.span()=> #probe.is_type_of(&#place););
        // A shared probe is part of the machine's type. The borrow checker has to see where its
        // lifetimes come from, or takes them for `'static`.
        let is_argument = entry == Entry::Start && self.machine.body.parameters.contains(&id);
        if is_argument && self.shared.contains(&id) {
            return tie;
        }
        code_at!(name.span()=> if false { __co::only_for_types(); #tie })
    }

    /// Calls that resolve to a deprecated method for the types that implement `Drop`.
    pub fn early_drops(&self) -> Option<TokenStream> {
        self.dropped_early.first()?;
        let checks = self.dropped_early.iter().map(|&id| {
            let span = self.machine.body.locals[id].ident.span();
            let (probe, method) = (
                self.machine.alias(id, "_type"),
                Ident::new("dropped_before_a_yield", span),
            );
            code!((&&&#probe).#method();)
        });
        let traits = quote!(__co::probe::{ContainerLocal as _, Local as _, OtherLocal as _});
        Some(code!({ use #traits; #(#checks)* __co::only_for_types() }))
    }
}
