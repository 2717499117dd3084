//! Picks the borrows to take again after each resume, among those that lowering has offered.
//!
//! Lowering leaves each [`Candidate`] as the user wrote it. One that is in use over a yield is
//! rewritten here, unless the body changes the way to what it borrows. Its types have the last word:
//! the code that replaces it holds the borrow as written if they are not the standard ones.

mod code;
mod facts;
pub mod recipe;
pub mod redeclared;
pub mod refusal;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use proc_macro2::TokenStream;

use self::facts::Facts;
use self::recipe::Recipe;
use self::refusal::Outcome;
use crate::front::context::Context;
use crate::ir::locals::{Borrow, Borrowed, Item, LocalId, Origin};
use crate::ir::{Block, Body, Flow, Kind, StmtId};

/// The borrows that lowering has found.
#[derive(Default)]
pub struct Offers {
    pub candidates: Vec<Candidate>,
    pub suspicions: Vec<refusal::Suspicion>,
    /// The sources of loops over a whole list, whose roots may be a `&mut` that the loop can keep.
    pub list_loops: Vec<LocalId>,
    pub macro_calls: Vec<redeclared::MacroCall>,
}

/// A statement that takes a borrow.
pub struct Candidate {
    pub stmt: StmtId,
    pub form: Form,
}

pub enum Form {
    /// `let name = &value();`
    Temporary {
        name: LocalId,
        /// Not yet in use.
        owner: LocalId,
        value: TokenStream,
        /// Whether it is made of constants, so that rustc may give it a place of its own for ever.
        may_be_static: bool,
        /// The same `let` with `owner` for the value.
        borrow: Borrow,
    },
    Walk(Box<Walk>),
}

/// The head of a `for`, or `let name = &list[index];`, which is a loop over one item.
pub struct Walk {
    pub cursor: LocalId,
    /// The data that the cursor is a place in.
    pub source: LocalId,
    pub recipe: Recipe,
    /// The local that each of the recipe's places is in, unless that is a constant.
    pub roots: Vec<Option<LocalId>>,
    /// The iterator as the user wrote it.
    pub written: TokenStream,
    /// For a `let`: the local, and the statement up to its `=`.
    pub binding: Option<(LocalId, TokenStream)>,
}

impl Candidate {
    /// The local whose use over a yield calls for the rewriting.
    fn user(&self) -> LocalId {
        match &self.form {
            Form::Temporary { name, .. } => *name,
            Form::Walk(walk) => walk.binding.as_ref().map_or(walk.cursor, |(id, _)| *id),
        }
    }
}

impl Walk {
    fn places(&self) -> Vec<Borrowed> {
        let places = self.recipe.places().into_iter().zip(&self.roots);
        places
            .filter_map(|(place, root)| Some(Borrowed::new((*root)?, place.projections())))
            .collect()
    }
}

pub fn apply(body: &mut Body, offers: Offers, context: &Context) {
    let Offers {
        candidates,
        suspicions,
        list_loops,
        macro_calls,
    } = offers;
    if candidates.is_empty()
        && suspicions.is_empty()
        && list_loops.is_empty()
        && macro_calls.is_empty()
    {
        return;
    }
    let places: Vec<_> = list_loops
        .iter()
        .map(|&source| set_places(body, source, Vec::new()))
        .collect();
    let written = Facts::of(body);
    // A borrow of a borrow puts the outer one to use.
    let mut borrowed = BTreeSet::<LocalId>::new();
    for (&source, places) in list_loops.iter().zip(places) {
        if written.crosses_a_yield(body, source) {
            borrowed.extend(places.iter().map(|it| it.root));
        }
        set_places(body, source, places);
    }
    let (mut statements, mut walks) = (BTreeMap::new(), Vec::new());
    for candidate in candidates.into_iter().rev() {
        let user = candidate.user();
        if !borrowed.contains(&user) && !written.crosses_with_items(body, user) {
            continue;
        }
        match candidate.form {
            Form::Temporary {
                name,
                owner,
                value,
                may_be_static,
                borrow,
            } => {
                if may_be_static && written.may_need_static(body, name, context) {
                    continue;
                }
                let (ident, again) = (&body.locals[owner].ident, &borrow.statement);
                let tokens = code!(let mut #ident = #value; #again);
                statements.insert(candidate.stmt, Change::Replace(tokens, vec![owner, name]));
                body.locals[owner].mentioned = body.locals[name].mentioned;
                body.locals[owner].borrows = body.locals[name].borrows.clone();
                body.locals[name].origin = Origin::Borrow(borrow);
            }
            Form::Walk(walk) => {
                borrowed.extend(walk.roots.iter().flatten());
                walks.push((candidate.stmt, link(body, &walk), walk));
            }
        }
    }

    // Now a borrow is live for as long as anything that is rebuilt from it.
    let starts = walks.iter().map(|(stmt, _, walk)| (*stmt, walk.source));
    let linked = Facts::with_sources(body, starts);
    let mut sources = Vec::new();
    for (stmt, unlinked, walk) in walks {
        let Some(ways) = linked.ways(&written, body, &walk) else {
            unlink(body, &walk, unlinked);
            continue;
        };
        let rewritten = code::write(&walk, &ways, &body.locals, context);
        let binds = [walk.cursor, walk.source].into_iter();
        let binds = binds.chain(walk.binding.as_ref().map(|(id, _)| *id));
        statements.insert(stmt, Change::Replace(rewritten.start, binds.collect()));
        if let Origin::Borrow(source) = &mut body.locals[walk.source].origin {
            source.statement = rewritten.again;
        }
        body.locals[walk.cursor].ty = rewritten.cursor_type;
        sources.extend(context.args.name.is_none().then_some(walk.source));
    }
    for source in sources.into_iter().chain(list_loops) {
        park(body, source, &written, &linked, context);
    }
    for suspicion in suspicions {
        match refusal::check(&suspicion, &written, body) {
            Some(Outcome::Refused(lender)) => body.locals[suspicion.holder].lender = Some(lender),
            Some(Outcome::Check(check)) => {
                _ = statements.insert(suspicion.stmt, Change::Check(check, suspicion.uses))
            }
            None => {}
        }
    }
    for call in macro_calls {
        let check = redeclared::check(&call, &linked, body);
        statements.extend(check.map(|around| (call.stmt, Change::Surround(around))));
    }
    replace(&mut body.block, &mut statements);
}

/// Says what `source` is rebuilt from, and returns what that was.
fn set_places(body: &mut Body, source: LocalId, places: Vec<Borrowed>) -> Vec<Borrowed> {
    match &mut body.locals[source].origin {
        Origin::Borrow(borrow) => mem::replace(&mut borrow.places, places),
        _ => places,
    }
}

/// Notes where nothing but `source` needs its roots, and what those are rebuilt from.
fn park(body: &mut Body, source: LocalId, written: &Facts, linked: &Facts, context: &Context) {
    let Origin::Borrow(Borrow {
        places,
        cursor: Some(cursor),
        ..
    }) = &body.locals[source].origin
    else {
        return;
    };
    for stmt in linked.live_in(body.locals[source].scope.clone(), source) {
        if body.parked.contains_key(&(stmt, source)) {
            continue;
        }
        let mut open: Vec<_> = places.iter().map(|it| it.root).collect();
        while let Some(id) = open.pop() {
            if written.is_live(stmt, id) {
                continue;
            }
            body.parked.insert((stmt, id), *cursor);
            // An item's own cursor may hold it without its root. One that is saved never does.
            if !matches!(body.locals[id].origin, Origin::Item(_)) || context.derives.has_serde() {
                open.extend(body.locals[id].needs());
            }
        }
    }
}

/// Makes the walk's variables depend on its roots. Returns what the variable of a `let` was before.
fn link(body: &mut Body, walk: &Walk) -> Option<Origin> {
    set_places(body, walk.source, walk.places());
    let (name, _) = walk.binding.as_ref()?;
    let ident = &body.locals[*name].ident;
    let item = Origin::Item(Item {
        cursor: walk.cursor,
        source: walk.source,
        pattern: syn::Pat::Verbatim(code!(__co::Some(#ident))),
        mutable: walk.recipe.is_mutable(),
    });
    Some(mem::replace(&mut body.locals[*name].origin, item))
}

fn unlink(body: &mut Body, walk: &Walk, unlinked: Option<Origin>) {
    set_places(body, walk.source, Vec::new());
    if let (Some((name, _)), Some(origin)) = (&walk.binding, unlinked) {
        body.locals[*name].origin = origin;
    }
}

/// What becomes of a statement.
enum Change {
    /// It gets new tokens and bindings, and uses what it did before.
    Replace(TokenStream, Vec<LocalId>),
    /// It was empty, and becomes a check with these uses.
    Check(TokenStream, Flow),
    Surround([TokenStream; 2]),
}

fn replace(block: &mut Block, new: &mut BTreeMap<StmtId, Change>) {
    // A check that was not needed leaves no trace.
    block.stmts.retain(|stmt| {
        !matches!(&stmt.kind, Kind::Code(code, _) if code.tokens.is_empty() && code.flow.is_empty() && !new.contains_key(&stmt.id))
    });
    for stmt in &mut block.stmts {
        match &mut stmt.kind {
            Kind::Code(code, binds) => match new.remove(&stmt.id) {
                Some(Change::Replace(tokens, bound)) => (code.tokens, *binds) = (tokens, bound),
                Some(Change::Check(tokens, uses)) => (code.tokens, code.flow) = (tokens, uses),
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
