//! Uses of locals that would compile to something other than what they mean in a plain function.

use std::collections::BTreeSet;

use super::contents::Content;
use super::{Facts, Plan};
use crate::errors::Errors;
use crate::ir::graph::{Effect, NodeId};
use crate::ir::{Lender, Local, Mention, Origin, Usage};

pub fn check(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) {
    sometimes_unset(facts, plan, errors);
    held_borrows(plan, errors);
    assigned_twice(facts, plan, errors);
    named_while_borrowed(facts, plan, errors);
}

/// Where only its name will do, a local has to leave its slot, which a borrow of it forbids.
fn named_while_borrowed(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) {
    let (locals, slots) = (facts.locals, &plan.slots);
    let is_taken_out = |stmt| slots.taken_out.contains_key(&stmt);
    facts.for_each_use(&is_taken_out, |mention, live| {
        let borrows_it = |user: &&Local| match &user.origin {
            Origin::LookUp(it) => it.code.mentions().any(|it| it.site == mention.site),
            _ => user.is_a_borrow_of(mention.local),
        };
        if mention.indirect
            && slots.residents.contains(&mention.local)
            && let Some(user) = live.iter().map(|&id| &locals[id]).find(borrows_it)
        {
            let user = match user.is_generated() {
                true => "a loop".into(),
                false => format!("`{}`", user.ident),
            };
            let name = &locals[mention.local].ident;
            errors.at(mention.span, format!("a `defer!` names `{name}` and {user} borrows it, so it cannot be given to a macro or a `move` closure here; pass a reference or a copy, which you bind with `let` first"));
        }
    });
}

/// rustc cannot see this for a local that each arm declares anew, or that is in a slot.
fn assigned_twice(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) {
    let is_unchecked = |it: &Mention| {
        let local = &facts.locals[it.local];
        let is_hidden = local.late_init || plan.slots.residents.contains(&it.local);
        it.usage == Usage::Assign && is_hidden && !local.mutable
    };
    for (index, node) in facts.graph.nodes.iter().enumerate() {
        for (position, effect) in node.effects.iter().enumerate() {
            if let Effect::Mention(it) = effect
                && is_unchecked(it)
                && let Some(mut snapshot) = facts.contents.at(NodeId(index)).cloned()
            {
                (node.effects[..position].iter()).for_each(|it| snapshot.apply(it, facts.locals));
                if snapshot.get(it.local) != Content::UNSET {
                    let name = &facts.locals[it.local].ident;
                    errors.at(it.span, format!("cannot assign twice to immutable variable `{name}`; declare it `let mut {name}`"));
                }
            }
        }
    }
}

/// rustc would refuse these too, but could not say what to do.
fn held_borrows(plan: &Plan<'_>, errors: &mut Errors) {
    let (body, mut reported) = (plan.body, BTreeSet::new());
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
        let snapshot = facts.contents.at(facts.graph.yields[id]);
        for (id, content) in snapshot.iter().flat_map(|it| it.iter()) {
            let is_in_doubt = content.may_be(Content::FRESH) && content.may_be(Content::UNSET);
            let local = &facts.locals[id];
            if is_in_doubt && local.is_users() && carry.dropped.contains_key(&id) {
                let name = &local.ident;
                let message = format!(
                    "`{name}` has to live over a yield, but has a value on only some of the paths to it; make it an `Option`, as in `let mut {name} = None;`"
                );
                errors.on(name, message);
            }
        }
    }
}
