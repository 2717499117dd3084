//! Works out where resumed code starts and ends, and which locals cross those points.

mod carry;
mod chapters;
#[cfg(test)]
mod check;
pub mod contents;
pub mod liveness;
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

use self::carry::Facts;
pub use self::carry::{Carry, Remains};
pub use self::chapters::Chapters;
use self::contents::Contents;
use self::liveness::Liveness;
pub use self::segments::{Entry, LoopStyle, Segment};
pub use self::slots::Slots;
pub use self::uses::TakenOut;
use crate::errors::Errors;
use crate::front::context::Context;
use crate::ir::graph::Graph;
use crate::ir::{Body, DeferId, StmtId, YieldId};
use crate::resolve::SiteId;
use crate::syntax::types;

pub struct Plan<'b> {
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
    let graph = Graph::of(body);
    let liveness = Liveness::of(&graph, &body.locals);
    let contents = Contents::of(&graph, &liveness, body);
    let facts = Facts {
        locals: &body.locals,
        graph: &graph,
        liveness: &liveness,
        contents: &contents,
    };
    let output_is_open = !types::is_complete(&context.signature.output);
    let chapters = Chapters::of(body, &facts);
    let mut required = BTreeSet::from_iter(chapters.0.iter().copied());
    let mut plan = loop {
        let (plan, known) = (
            segments::split(body, &facts, &chapters, &required),
            required.len(),
        );
        required.extend(order::missing_joins(body, output_is_open, &plan));
        if required.len() == known {
            break plan;
        }
    };
    slots::assign(
        body,
        &facts,
        context.signature.may_hold_a_borrow(),
        &mut plan,
    );
    #[cfg(test)]
    if errors.is_empty() {
        check::invariants(body, &facts, &plan);
        tests::observe(body, &plan);
    }
    refusals::check(body, &facts, &plan, errors);
    plan.read_only = redirects::check(body, &facts, &plan, errors);
    plan
}
