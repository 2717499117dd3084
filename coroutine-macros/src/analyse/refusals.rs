//! Uses of locals that would compile to something other than what they mean in a plain function.

use std::collections::BTreeSet;

use super::Plan;
use super::carry::Facts;
use super::contents::Content;
use crate::errors::Errors;
use crate::ir::graph::{Effect, NodeId};
use crate::ir::locals::{Lender, Origin};
use crate::ir::{Body, Usage};

pub fn check(body: &Body, facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) {
    sometimes_unset(facts, plan, errors);
    held_borrows(body, plan, errors);
    for (index, node) in facts.graph.nodes.iter().enumerate() {
        let Some(snapshot) = facts
            .contents
            .at(NodeId(index))
            .filter(|_| !node.effects.is_empty())
        else {
            continue;
        };
        let assigns_immutable = |effect: &Effect| match effect {
            Effect::Mention(mention) => {
                let local = &body.locals[mention.local];
                let is_unchecked = local.late_init || plan.slots.residents.contains(&mention.local);
                (mention.usage == Usage::Assign && is_unchecked && !local.mutable)
                    .then_some((mention.local, mention.span))
            }
            _ => None,
        };
        if node
            .effects
            .iter()
            .any(|effect| assigns_immutable(effect).is_some())
        {
            let mut snapshot = snapshot.clone();
            for effect in &node.effects {
                if let Some((local, span)) = assigns_immutable(effect)
                    .filter(|&(local, _)| snapshot.get(local) != Content::UNSET)
                {
                    let name = &body.locals[local].ident;
                    errors.at(span, format!("cannot assign twice to immutable variable `{name}`; declare it `let mut {name}`"));
                }
                snapshot.apply(effect, &body.locals);
            }
        }
    }
}

/// rustc would refuse these too, but could not say what to do.
fn held_borrows(body: &Body, plan: &Plan<'_>, errors: &mut Errors) {
    let mut reported = BTreeSet::new();
    for (id, carry) in &plan.yields {
        for &held in &carry.held {
            let local = &body.locals[held];
            let lender = match &local.lender {
                Some(Lender::Surely(lender)) => Some(lender),
                Some(Lender::Captured(named)) => named.iter().find(|it| carry.held.contains(it)),
                _ => None,
            };
            let Some(&lender) = lender.filter(|_| reported.insert(held)) else {
                continue;
            };
            let (name, source) = (&local.ident, &body.yields[id.0].source);
            let (what, advice) = match local.origin {
                Origin::User => (
                    format!("`{name}`"),
                    "put `#[again]` on the `let` to evaluate it again after each yield, or hold an index, a key or a clone",
                ),
                _ if local.is_cursor() => (
                    "this loop".into(),
                    "loop over indices or keys, or collect owned items into a `Vec` first",
                ),
                _ => (
                    "this".into(),
                    "bind the yield's value first, and borrow after that",
                ),
            };
            let inside = "a suspended function is plain data that can be moved, so it cannot point into itself";
            let (lender, reason) = match &body.locals[lender] {
                _ if body.locals.is_lent(lender) => (
                    "the world".into(),
                    "the world is lent only up to the next yield, and may change before the next resume",
                ),
                lender if lender.is_generated() => ("a value that is made here".into(), inside),
                lender if lender.field == "self_" => ("`self`".into(), inside),
                lender => (format!("`{}`", lender.ident), inside),
            };
            errors.at(name.span(), format!("{what} borrows from {lender}, and is still in use after `{source}`\nnote: {reason}\nhelp: {advice}"));
        }
    }
}

/// A field cannot be sometimes empty, and rustc's drop flags are out of reach.
fn sometimes_unset(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) {
    for (id, carry) in &plan.yields {
        let Some(snapshot) = facts.contents.at(facts.graph.yields[id]) else {
            continue;
        };
        for &id in carry.dropped.keys() {
            let (local, content) = (&facts.locals[id], snapshot.get(id));
            if matches!(local.origin, Origin::User)
                && content.may_be(Content::FRESH)
                && content.may_be(Content::UNSET)
            {
                let name = &local.ident;
                let message = format!(
                    "`{name}` has to live over a yield, but has a value on only some of the paths to it; make it an `Option`, as in `let mut {name} = None;`"
                );
                errors.on(name, message);
            }
        }
    }
}
