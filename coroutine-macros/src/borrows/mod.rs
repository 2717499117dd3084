//! Makes the borrows that cannot be held over a yield into ones that are taken again after it.
//!
//! Syntax and liveness `choose` them. For a loop, the `code` then asks whether its types are the
//! standard ones, and holds the iterator as it is written if they are not.

mod choose;
mod code;
mod facts;
pub mod lifetimes;
mod redeclared;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;

use self::choose::Way;
use self::facts::Facts;
use crate::front::context::Context;
use crate::ir::locals::{Item, LocalId, Locals, Origin};
use crate::ir::offers::{Offer, Offers, Style, Temporary, Walk};
use crate::ir::{Block, Body, Kind, StmtId};

/// What becomes of a statement.
enum Change {
    /// It gets new tokens and bindings, and uses what it did before.
    Replace(TokenStream, Vec<LocalId>),
    Surround([TokenStream; 2]),
}

pub fn apply(body: &mut Body, offers: Offers, context: &Context) {
    let has_look_ups = body
        .locals
        .iter()
        .any(|(_, it)| matches!(it.origin, Origin::LookUp(_)));
    if offers.borrows.is_empty() && offers.macro_calls.is_empty() && !has_look_ups {
        return;
    }
    let mut facts = Facts::of(body);
    let taken = choose::choose(offers.borrows, &mut facts, &body.locals, context);
    let mut changes = BTreeMap::new();
    for call in offers.macro_calls {
        let check = redeclared::check(&call, &facts, body);
        changes.extend(check.map(|around| (call.stmt, Change::Surround(around))));
    }
    body.looked_up_at = look_ups_that_may_fail(&facts, &body.locals);

    // Saves number a repeated name differently if only a walk holds the local, so these come first.
    let (counted, others): (Vec<_>, Vec<_>) = taken.into_iter().partition(
        |(_, offer, _)| matches!(offer, Offer::Walk(walk) if matches!(walk.style, Style::Counted)),
    );
    let link_all = |offers: &[(StmtId, Offer, Vec<Way>)], locals: &mut Locals, held: &Held| {
        offers.iter().for_each(|(_, offer, _)| link(offer, locals));
        let with_needs = |held: &BTreeSet<LocalId>| {
            let mut all = BTreeSet::new();
            held.iter()
                .for_each(|&id| locals.add_with_needs(&mut all, id));
            all
        };
        held.iter()
            .map(|(&at, held)| (at, with_needs(held)))
            .collect::<Held>()
    };
    let without_walks = link_all(&counted, &mut body.locals, &facts.held);
    let held = link_all(&others, &mut body.locals, &without_walks);

    for (stmt, offer, ways) in counted.into_iter().chain(others) {
        let change = match offer {
            Offer::Temporary(temporary) => Some(own(&temporary, &body.locals)),
            Offer::Walk(walk) => {
                let added = added_by(&walk, &held, &without_walks, &body.locals);
                // Earlier saves lack those locals if they have the iterator.
                let may_hold = (added.is_empty() || !context.derives.has_serde())
                    && context.args.name.is_none();
                body.held_for_walks
                    .extend(added.into_iter().filter(|_| context.args.name.is_none()));
                rewrite(*walk, &ways, may_hold, &held, &mut body.locals, context)
            }
        };
        changes.extend(change.map(|change| (stmt, change)));
    }
    replace(&mut body.block, &mut changes);
}

/// What each yield holds, or takes again.
type Held = BTreeMap<StmtId, BTreeSet<LocalId>>;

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
fn added_by(
    walk: &Walk,
    held: &Held,
    without_walks: &Held,
    locals: &Locals,
) -> Vec<(StmtId, LocalId)> {
    let mut added = BTreeSet::new();
    let in_scope = held.range(locals[walk.source].scope.clone());
    for (&at, _) in in_scope.filter(|(_, held)| held.contains(&walk.source)) {
        let mut open: Vec<_> = walk.roots.iter().flatten().copied().collect();
        while let Some(id) = open.pop() {
            if !without_walks[&at].contains(&id) && added.insert((at, id)) {
                open.extend(locals[id].needs());
            }
        }
    }
    let is_counted = matches!(walk.style, Style::Counted);
    (added
        .into_iter()
        .filter(|&(_, id)| !is_counted && locals[id].is_stored()))
    .collect()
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
        // The constant may be an array, whose saves have no cursor on the way out of the loop.
        Style::Constant(items) => {
            let has_cursor = |id| {
                held.values()
                    .all(|it| !it.contains(id) || it.contains(&walk.cursor))
            };
            if items.iter().all(|(id, _)| has_cursor(id)) {
                (items.into_iter()).for_each(|(id, item)| locals[id].origin = Origin::Item(item));
            }
        }
        Style::Counted | Style::Walked => {}
    }
    Some(Change::Replace(rewritten.start, binds))
}

/// For each statement that runs on a resume, the look-ups in use there that can leave their block.
fn look_ups_that_may_fail(facts: &Facts, locals: &Locals) -> BTreeMap<StmtId, Vec<LocalId>> {
    let graph = &facts.graph;
    let resumes = graph
        .yields
        .values()
        .map(|node| graph.nodes[node.0].next[0]);
    let starts: Vec<_> = resumes.chain([crate::ir::graph::NodeId(0)]).collect();
    let on_resume = BTreeSet::from_iter(graph.reachable(starts, &(0..graph.nodes.len())));
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (id, local) in locals.iter() {
        if local.look_up(id).is_some_and(|it| it.may_fail()) {
            let in_scope = graph.statements.range(local.scope.clone());
            for (&stmt, _) in
                in_scope.filter(|&(_, node)| on_resume.contains(node) && facts.is_in_use(*node, id))
            {
                found.entry(stmt).or_default().push(id);
            }
        }
    }
    found
}

fn replace(block: &mut Block, new: &mut BTreeMap<StmtId, Change>) {
    for stmt in &mut block.stmts {
        match &mut stmt.kind {
            Kind::Code(code, binds) => match new.remove(&stmt.id) {
                Some(Change::Replace(tokens, bound)) => (code.tokens, *binds) = (tokens, bound),
                Some(Change::Surround([before, after])) => {
                    let call = &code.tokens;
                    code.tokens = code!(#before #call #after);
                }
                None => {}
            },
            Kind::Block(inner) | Kind::Loop(inner) => replace(inner, new),
            Kind::Branch(branch) => {
                for arm in &mut branch.arms {
                    replace(&mut arm.block, new);
                }
            }
            Kind::Declare(_) | Kind::Yield(_) => {}
        }
    }
}
