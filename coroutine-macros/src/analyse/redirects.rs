//! Keeps a rebuilt borrow pointing at the same place.
//!
//! If the way to a borrowed place leads through a reference, Rust lets that reference be pointed
//! elsewhere while the borrow lasts. Taking the borrow again would then find another place. So a
//! write on that way is refused, and a use that might be one is made read-only.

use std::collections::BTreeSet;

use super::Plan;
use super::carry::Facts;
use crate::errors::Errors;
use crate::ir::locals::{Borrowed, Origin, Shape};
use crate::ir::{Mention, Usage};
use crate::resolve::SiteId;
use crate::syntax::place::{Projection, without_derefs};

/// Returns the uses to make read-only.
pub fn check(facts: &Facts<'_>, plan: &Plan<'_>, errors: &mut Errors) -> BTreeSet<SiteId> {
    let carries = plan.yields.values().chain(plan.joins.values());
    let rebuilt: BTreeSet<_> = carries.flat_map(|carry| &carry.rebuilt).copied().collect();
    let mut doubtful = BTreeSet::new();
    if rebuilt.is_empty() {
        return doubtful;
    }
    facts.for_each_use(|mention, live| {
            for local in live.intersection(&rebuilt).map(|&id| &facts.locals[id]) {
                let Origin::Borrow(borrow) = &local.origin else {
                    continue;
                };
                let ([place], false) = (&borrow.places[..], borrow.checks_its_way) else {
                    continue;
                };
                let root = &facts.locals[place.root];
                let may_be_unique = matches!(root.shape, Shape::UniqueRef | Shape::Unknown);
                let is_doubtful = match mention.usage {
                    _ if !is_on_the_way(mention, place) => false,
                    Usage::Assign | Usage::Change | Usage::BorrowMut => {
                        let user = if borrow.cursor.is_some() {
                            "the loop".into()
                        } else {
                            format!("`{}`", local.ident)
                        };
                        let root = &root.ident;
                        errors.at(mention.span, format!("`{root}` cannot be changed here, because {user} borrows from it over a yield; work on a copy"));
                        false
                    }
                    Usage::Unknown => root.mutable || may_be_unique,
                    Usage::Move | Usage::Take => may_be_unique,
                    Usage::Read | Usage::Borrow => false,
                };
                // A borrow of the world is meant to follow it.
                if is_doubtful && !facts.locals.is_lent(place.root) {
                    doubtful.extend(mention.site);
                }
            }
    });
    doubtful
}

fn is_on_the_way(mention: &Mention, place: &Borrowed) -> bool {
    let goes_further = without_derefs(&mention.steps).len() < without_derefs(&place.steps).len()
        || place.steps.last() == Some(&Projection::Deref);
    place.leads_through(mention) && goes_further
}
