//! Makes the borrows that cannot be held over a yield into ones that are taken again after it.
//!
//! Syntax and liveness `choose` them. For a loop, the `code` then asks whether its types are the
//! standard ones, and holds the iterator as it is written if they are not.

mod choose;
mod code;
mod in_use;
pub mod lifetimes;
mod redeclared;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;

use self::choose::{Taken, Way};
use self::in_use::{Held, InUse};
use crate::front::Context;
use crate::ir::{
    Block, Body, Item, Kind, LocalId, Locals, Offer, Offers, Origin, StmtId, Style, Temporary, Walk,
};

/// What becomes of a statement.
enum Change {
    /// It gets new tokens and bindings, and uses what it did before.
    Replace(TokenStream, Vec<LocalId>),
    Surround(TokenStream, TokenStream),
}

pub fn apply(body: &mut Body, offers: Offers, context: &Context) {
    let may_fail = body.locals.iter().any(|(id, _)| body.locals.may_fail(id));
    if offers.borrows.is_empty() && offers.macro_calls.is_empty() && !may_fail {
        return;
    }
    let in_use = InUse::of(body, &offers.borrows);
    let taken = choose::choose(offers.borrows, &in_use, context);
    let check = |call| redeclared::check(call, &in_use);
    let mut changes = BTreeMap::from_iter(offers.macro_calls.iter().filter_map(check));
    let (looked_up_at, held) = (in_use.look_ups_that_may_fail(), in_use.held);
    body.looked_up_at = looked_up_at;

    // Of two locals called `list`, saves call one `list_2`. That is the one which is held only for a walk,
    // if there is such a one, so what is held without the walks has to be known first.
    let is_counted = |it: &Taken| matches!(&it.1, Offer::Walk(walk) if walk.is_counted());
    let (counted, others): (Vec<_>, Vec<_>) = taken.into_iter().partition(is_counted);
    let mut link_all = |offers: &[Taken], held: Held| {
        offers.iter().for_each(|it| link(&it.1, &mut body.locals));
        let with_needs = |(at, held)| (at, body.locals.with_needs(held));
        Held::from_iter(held.into_iter().map(with_needs))
    };
    let without_walks = link_all(&counted, held);
    let held = link_all(&others, without_walks.clone());

    for (stmt, offer, ways) in counted.into_iter().chain(others) {
        let change = match offer {
            Offer::Temporary(temporary) => Some(own(&temporary, &body.locals)),
            Offer::Walk(walk) => {
                let added = added_by(&walk, &held, &without_walks, &body.locals);
                // A released save that has the iterator itself lacks the locals that a walk adds.
                let is_unnamed = context.args.name.is_none();
                let may_hold = is_unnamed && (added.is_empty() || !context.derives.has_serde());
                (body.held_for_walks).extend(added.into_iter().filter(|_| is_unnamed));
                rewrite(*walk, &ways, may_hold, &held, &mut body.locals, context)
            }
        };
        changes.extend(change.map(|change| (stmt, change)));
    }
    replace(&mut body.block, &mut changes);
}

/// Makes the offer's variables depend on what they are taken from.
fn link(offer: &Offer, locals: &mut Locals) {
    let walk = match offer {
        Offer::Walk(walk) => walk,
        Offer::Temporary(temporary) => {
            let (name, owner) = (temporary.name, temporary.owner);
            locals[owner].mentioned = locals[name].mentioned;
            locals[owner].borrows = locals[name].borrows.clone();
            return locals[name].origin = Origin::Borrow(temporary.borrow.clone());
        }
    };
    if let Origin::Borrow(source) = &mut locals[walk.source].origin {
        source.places = choose::places(walk).into_iter().flatten().collect();
    }
    if let Style::Element(name, ..) = walk.style {
        let ident = &locals[name].ident;
        locals[name].origin = Origin::Item(Item {
            cursor: walk.cursor,
            source: walk.source,
            pattern: code!(__co::Some(#ident)),
            through: TokenStream::new(),
            is_copy: false,
            mutable: walk.recipe().is_some_and(|it| it.is_mutable()),
        });
    }
}

fn own(temporary: &Temporary, locals: &Locals) -> Change {
    let (owner, value) = (&locals[temporary.owner].ident, &temporary.value);
    let again = &temporary.borrow.statement;
    let tokens = code!(let mut #owner = #value; #again);
    Change::Replace(tokens, vec![temporary.owner, temporary.name])
}

/// The locals that a yield holds only because `walk` is taken again from them.
fn added_by(walk: &Walk, held: &Held, before: &Held, locals: &Locals) -> Vec<(StmtId, LocalId)> {
    let mut added = BTreeSet::new();
    let in_scope = held.range(locals[walk.source].scope.clone());
    for (&at, _) in in_scope.filter(|(_, held)| held.contains(&walk.source)) {
        let mut open: Vec<_> = walk.roots.iter().flatten().copied().collect();
        while let Some(id) = open.pop() {
            if !before[&at].contains(&id) && added.insert((at, id)) {
                open.extend(locals[id].needs());
            }
        }
    }
    added.retain(|&(_, id)| !walk.is_counted() && locals[id].is_stored());
    added.into_iter().collect()
}

fn rewrite(
    walk: Walk,
    ways: &[Way],
    may_hold: bool,
    held: &Held,
    locals: &mut Locals,
    context: &Context,
) -> Option<Change> {
    let rewritten = code::write(&walk, ways, may_hold, locals, context)?;
    if let Origin::Borrow(source) = &mut locals[walk.source].origin {
        source.statement = rewritten.again;
    }
    locals[walk.cursor].ty = rewritten.cursor_type;
    let mut binds = vec![walk.cursor, walk.source];
    match walk.style {
        Style::Element(name, ..) => binds.push(name),
        // An item can be fetched again only beside its cursor. In `for x in ARRAY { yield_!(); f(x); break }`,
        // released saves have `x` and no cursor, so there the items stay held.
        Style::Constant(items) => {
            let mut without_cursor = held.values().filter(|it| !it.contains(&walk.cursor));
            if !without_cursor.any(|held| items.iter().any(|(id, _)| held.contains(id))) {
                (items.into_iter()).for_each(|(id, item)| locals[id].origin = Origin::Item(item));
            }
        }
        Style::Counted | Style::Walked => {}
    }
    Some(Change::Replace(rewritten.start, binds))
}

fn replace(block: &mut Block, new: &mut BTreeMap<StmtId, Change>) {
    for stmt in &mut block.stmts {
        match &mut stmt.kind {
            Kind::Code(code, binds) => match new.remove(&stmt.id) {
                Some(Change::Replace(tokens, bound)) => (code.tokens, *binds) = (tokens, bound),
                Some(Change::Surround(before, after)) => {
                    let call = &code.tokens;
                    code.tokens = code!(#before #call #after);
                }
                None => {}
            },
            Kind::Block(inner) | Kind::Loop(inner) => replace(inner, new),
            Kind::Branch(branch) => {
                (branch.arms.iter_mut()).for_each(|arm| replace(&mut arm.block, new));
            }
            Kind::Declare(_) | Kind::Yield(_) => {}
        }
    }
}
