//! Works out where resumed code starts and ends, and which locals cross those points.

mod carry;
mod chapters;
#[cfg(test)]
mod check;
mod contents;
mod liveness;
mod order;
mod redirects;
mod refusals;
mod segments;
mod sizes;
mod slots;
#[cfg(test)]
mod tests;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

pub use self::carry::{Carry, Facts, Remains};
pub use self::chapters::Chapters;
pub use self::segments::{Entry, LoopStyle, Segment};
pub use self::slots::Slots;
pub use self::uses::TakenOut;
use crate::errors::Errors;
use crate::front::Context;
use crate::ir::{Body, DeferId, LocalId, StmtId, YieldId};
use crate::resolve::SiteId;
use crate::syntax::types;

pub struct Plan<'b> {
    pub body: &'b Body,
    /// In source order, which is the order in which rustc has to infer types.
    pub segments: Vec<Segment<'b>>,
    /// What is held at each yield that can be reached.
    pub yields: BTreeMap<YieldId, Carry>,
    /// What is passed on at each statement that starts a segment.
    pub joins: BTreeMap<StmtId, Carry>,
    /// What each `defer!` that can be reached needs on cancellation.
    pub cancels: BTreeMap<DeferId, Carry>,
    pub loops: BTreeMap<StmtId, LoopStyle>,
    /// The first segment that has each statement which a resume can reach.
    pub first_copies: BTreeMap<StmtId, usize>,
    pub chapters: Chapters,
    pub slots: Slots,
    /// The uses of locals that must not be able to change them.
    pub read_only: BTreeSet<SiteId>,
}

impl Plan<'_> {
    /// What crosses each yield, and then each join.
    pub fn carries(&self) -> impl Iterator<Item = &Carry> {
        self.yields.values().chain(self.joins.values())
    }

    /// What some yield holds, perhaps with repeats.
    pub fn held(&self) -> impl Iterator<Item = LocalId> {
        self.yields.values().flat_map(|it| &it.held).copied()
    }

    /// What crosses into a segment, unless it is the first.
    pub fn carried_to(&self, entry: Entry) -> Option<&Carry> {
        match entry {
            Entry::Start => None,
            Entry::Resume(id) => Some(&self.yields[&id]),
            Entry::Cancel(id) => Some(&self.cancels[&id]),
            Entry::Join(stmt) => Some(&self.joins[&stmt]),
        }
    }
}

pub fn plan<'b>(context: &Context, body: &'b Body, errors: &mut Errors) -> Plan<'b> {
    let (facts, signature) = (Facts::of(body), &context.signature);
    let yields = facts.graph.yields.keys();
    let yields = BTreeMap::from_iter(yields.filter_map(|&id| Some((id, facts.at_yield(id)?))));
    let chapters = Chapters::of(&facts, &yields);
    let output_is_open = !types::is_complete(&signature.output);
    let mut required = BTreeSet::from_iter(chapters.0.iter().copied());
    let mut plan = loop {
        let plan = segments::split(&facts, &yields, &chapters, &required);
        let missing = order::missing_joins(&facts, &plan, output_is_open);
        if missing.is_subset(&required) {
            break plan;
        }
        required.extend(missing);
    };
    slots::assign(&facts, signature.may_hold_a_borrow(), &mut plan, errors);
    #[cfg(test)]
    if errors.is_empty() {
        check::invariants(&facts, &plan);
        tests::observe(&plan);
    }
    refusals::check(&facts, &plan, errors);
    plan.read_only = redirects::check(&facts, &plan, errors);
    plan
}
