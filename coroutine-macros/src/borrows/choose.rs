//! Picks, among the offers, the borrows to take again after each resume.

use std::collections::BTreeSet;

use super::in_use::InUse;
use crate::front::Context;
use crate::ir::{
    Borrowed, LocalId, Mention, Offer, Origin, Role, Shape, StmtId, Style, Temporary, Usage, Walk,
};
use crate::syntax::place::{projections, without_derefs};

/// What the body does to the way from a root to what is borrowed, while that borrow is in use.
#[derive(Clone, Copy, Default)]
pub struct Way {
    /// The fewest fields that lead to a part which the body may change, by a method, say. A shared
    /// reference from there on could be pointed elsewhere.
    pub touched_from: Option<usize>,
    /// Whether a macro names such a part, and so may assign to a `&mut` too.
    pub is_named_by_a_macro: bool,
}

/// An offer that is taken. A walk comes with a way for each of its sources.
pub type Taken = (StmtId, Offer, Vec<Way>);

/// The offers that are taken, in source order.
pub fn choose(offers: Vec<(StmtId, Offer)>, in_use: &InUse<'_>, context: &Context) -> Vec<Taken> {
    let mut chooser = Chooser {
        in_use,
        context,
        rebuilt: BTreeSet::new(),
    };
    let taken = offers.into_iter().filter_map(|(stmt, offer)| {
        let ways = match &offer {
            Offer::Temporary(temporary) => chooser.takes(temporary).then(Vec::new)?,
            Offer::Walk(walk) => chooser.ways(walk, offer.user())?,
        };
        chooser.rebuilt.insert(offer.user());
        Some((stmt, offer, ways))
    });
    taken.collect()
}

/// The place of each source that is in a local.
pub fn places(walk: &Walk) -> Vec<Option<Borrowed>> {
    let recipe = walk.recipe();
    let sources = recipe.iter().flat_map(|it| it.sources()).zip(&walk.roots);
    let places =
        sources.map(|(source, root)| Some(Borrowed::new((*root)?, projections(&source.steps))));
    places.collect()
}

struct Chooser<'c> {
    in_use: &'c InUse<'c>,
    context: &'c Context,
    /// The users of the offers that have been taken so far.
    rebuilt: BTreeSet<LocalId>,
}

impl Chooser<'_> {
    fn crosses_a_yield(&self, user: LocalId) -> bool {
        self.in_use.yields(user).next().is_some()
    }

    fn takes(&self, temporary: &Temporary) -> bool {
        let (name, derives) = (temporary.name, &self.context.derives);
        // The body would notice if a borrow of a constant became one of the machine.
        let needs_static = || {
            let mut uses = self.in_use.mentions(name).into_iter().map(|it| it.0);
            let is_passed_on =
                uses.any(|it| it.local == name && matches!(it.usage, Usage::Move | Usage::Borrow));
            self.in_use.facts.locals[name].mentioned && (is_passed_on || !derives.is_empty())
        };
        self.crosses_a_yield(name) && !(temporary.may_be_static && needs_static())
    }

    /// There are none if the borrow is better held as it is written.
    fn ways(&self, walk: &Walk, user: LocalId) -> Option<Vec<Way>> {
        // What a `defer!` names has to outlast a panic, as it would a yield.
        let mut defers = self.in_use.facts.body.defers.iter();
        if self.crosses_a_yield(user) || defers.any(|it| it.needs.contains(&user)) {
            let is_mutable = walk.recipe()?.is_mutable();
            let mut roots = walk.roots.iter().flatten();
            if !self.context.needs_own_cursors()
                && roots.all(|&root| self.is_outside(root, user, is_mutable))
            {
                return None;
            }
        // A whole list is counted even so: a join can pass on a count and its list, but not an iterator too.
        } else if !matches!(walk.style, Style::Counted) {
            return None;
        }
        let mentions = self.in_use.mentions(user);
        let way = |place: Option<Borrowed>| {
            let mut way = Way::default();
            let matters =
                |it: &Mention| place.as_ref().is_some_and(|place| place.leads_through(it));
            for (mention, _) in mentions.iter().filter(|it| it.1 && matters(it.0)) {
                match mention.usage {
                    Usage::Assign | Usage::Change | Usage::BorrowMut => return None,
                    Usage::Read | Usage::Borrow => {}
                    Usage::Move | Usage::Take | Usage::Unknown => {
                        let depth = without_derefs(&mention.steps).len();
                        way.touched_from = Some(way.touched_from.unwrap_or(depth).min(depth));
                        way.is_named_by_a_macro |= mention.role == Role::MacroArgument;
                    }
                }
            }
            Some(way)
        };
        places(walk).into_iter().map(way).collect()
    }

    /// Whether what `user` borrows through `root` is the caller's, and can be held over a yield.
    fn is_outside(&self, root: LocalId, user: LocalId, is_mutable: bool) -> bool {
        let local = &self.in_use.facts.locals[root];
        // A `&mut` cannot be both lent and held.
        let is_given_up = || self.in_use.yields(user).all(|it| !it.1.contains(&root));
        match (&local.origin, local.shape) {
            _ if self.rebuilt.contains(&root) => false,
            (Origin::Item(item), _) if self.rebuilt.contains(&item.cursor) => false,
            (Origin::Borrow(borrow), _) => {
                let is_outside =
                    |it: &Borrowed| !it.steps.is_empty() && self.is_outside(it.root, user, true);
                is_mutable && is_given_up() && borrow.places.iter().all(is_outside)
            }
            (Origin::LookUp(_), _) => false,
            (_, Shape::SharedRef) => true,
            (_, Shape::UniqueRef) => is_given_up(),
            // Only through a reference can a local without `mut` lend mutably.
            _ => is_mutable && !local.mutable && is_given_up(),
        }
    }
}
