//! Keeps a borrow or a look-up that is made again pointing at the same place.
//!
//! If the way to a borrowed place leads through a reference, Rust lets that reference be pointed
//! elsewhere while the borrow lasts, and a look-up's key may change too. So a write on that way is
//! refused, and a use that might be one is made read-only.

use std::collections::BTreeSet;

use super::{Facts, Plan};
use crate::errors::Errors;
use crate::ir::{Local, LocalId, Locals, Mention, Origin, Role, Shape, Usage, Yield};
use crate::resolve::SiteId;
use crate::syntax::place::{Projection, overlap, without_derefs};

const UNDONE: &str = "is looked up again after each yield, which would undo a change to it; use another local, or write `*` before it to change what it points at";

/// Returns the uses to make read-only.
pub fn check(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) -> BTreeSet<SiteId> {
    let locals = facts.locals;
    let rebuilt = plan.carries().flat_map(|it| &it.rebuilt);
    let rebuilt = BTreeSet::from_iter(rebuilt.chain(&plan.body.repeated).copied());
    let mut doubtful = BTreeSet::new();
    if rebuilt.is_empty() {
        return doubtful;
    }
    skipped_defers(plan, errors);
    lost_beats(plan, errors);
    // The graph has copies of these wherever they are made again.
    let look_ups = rebuilt.iter().filter_map(|&id| locals[id].look_up(id));
    let in_look_ups = look_ups.flat_map(|it| it.code.mentions());
    let in_look_ups = BTreeSet::from_iter(in_look_ups.filter_map(|it| it.site));
    facts.for_each_use(&|_| true, |mention, live| {
        let (root, name) = (&locals[mention.local], &locals[mention.local].ident);
        // A `&mut` or a guard is changed through `*` or a field.
        let is_set = matches!(
            mention.usage,
            Usage::Assign | Usage::Change | Usage::BorrowMut
        ) && mention.steps.is_empty();
        if is_set && root.mutable && rebuilt.contains(&mention.local) {
            errors.at(mention.span, format!("`{name}` {UNDONE}"));
        }
        if mention.site.is_some_and(|site| in_look_ups.contains(&site)) {
            return;
        }
        let users = live.intersection(&rebuilt).map(|&id| &locals[id]);
        for user in users.filter(|user| depends_on(user, mention, locals)) {
            let may_be_unique = matches!(root.shape, Shape::UniqueRef | Shape::Unknown);
            // A use inside a macro of the body cannot be made read-only.
            let is_hidden = mention.role == Role::MacroArgument && mention.site.is_none();
            let usage = if is_hidden && root.mutable {
                Usage::Change
            } else {
                mention.usage
            };
            let is_doubtful = match usage {
                Usage::Assign | Usage::Change | Usage::BorrowMut => {
                    let how = match user.origin {
                        Origin::LookUp(_) => "is looked up with it again after a yield",
                        _ => "borrows from it over a yield",
                    };
                    let message = format!(
                        "`{name}` cannot be changed here, because `{}` {how}; work on a copy",
                        user.ident
                    );
                    errors.at(mention.span, message);
                    break;
                }
                Usage::Unknown => root.mutable || may_be_unique,
                Usage::Move | Usage::Take => may_be_unique,
                Usage::Read | Usage::Borrow => false,
            };
            // A borrow of the world is meant to follow it.
            if is_doubtful && !locals.is_lent(mention.local) {
                doubtful.extend(mention.site);
            }
        }
    });
    doubtful
}

/// Whether a change at `mention` could make `user` find something else.
fn depends_on(user: &Local, mention: &Mention, locals: &Locals) -> bool {
    let used = without_derefs(&mention.steps);
    match &user.origin {
        Origin::Borrow(borrow) if borrow.cursor.is_none() => borrow.places.iter().any(|place| {
            let goes_further = used.len() < without_derefs(&place.steps).len()
                || place.steps.last() == Some(&Projection::Deref);
            place.leads_through(mention) && goes_further
        }),
        Origin::LookUp(look_up) if !locals.is_lent(mention.local) => {
            let mut places = look_up.places.iter();
            places.any(|it| it.root == mention.local && overlap(&it.steps, &mention.steps))
        }
        _ => false,
    }
}

/// A look-up that fails leaves from where it stands. That is right only for a `defer!` that needs it.
fn skipped_defers(plan: &Plan<'_>, errors: &mut Errors) {
    let body = plan.body;
    for defer in &body.defers {
        let guarded = plan.carries().filter(|it| defer.guarded.contains(&it.at));
        let mut rebuilt = guarded.flat_map(|it| &it.rebuilt);
        let skips = |&&id: &&LocalId| {
            body.locals.may_fail(id)
                && body.locals[id].scope.start <= defer.guarded.start
                && !defer.needs.contains(&id)
        };
        if let Some(&id) = rebuilt.find(skips) {
            let name = &body.locals[id].ident;
            errors.at(defer.span, format!("this `defer!` would not run if the look-up of `{name}` failed after a yield; move it above that `#[again]`, or make the look-up below it"));
        }
    }
}

/// A yield's beats are written back together. For those that outlast a look-up, that has to come before it.
fn lost_beats(plan: &Plan<'_>, errors: &mut Errors) {
    let locals = &plan.body.locals;
    for (id, carry) in &plan.yields {
        let Yield { beats, span, .. } = &plan.body.yields[id.0];
        let is_in_the_way = |&&look_up: &&LocalId| {
            let mut owners = beats.iter().map(|&it| locals.with_needs([it]));
            locals.may_fail(look_up)
                && beats.iter().any(|&it| it >= look_up)
                && owners.any(|it| it.first() < Some(&look_up) && !it.contains(&look_up))
        };
        if let Some(&look_up) = carry.rebuilt.iter().find(is_in_the_way) {
            let name = &locals[look_up].ident;
            errors.at(*span, format!("a beat would be lost if the look-up of `{name}` failed after this yield; declare or borrow each beat above that `#[again]`"));
        }
    }
}
