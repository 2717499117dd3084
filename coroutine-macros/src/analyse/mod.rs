//! Works out where resumed code starts and ends, and which locals cross those points.

mod carry;
#[cfg(test)]
mod check;
pub mod contents;
pub mod graph;
pub mod liveness;
mod order;
mod redirects;
mod refusals;
mod segments;
mod sizes;
mod slots;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use self::carry::Carry;
use self::carry::Facts;
use self::contents::Contents;
use self::graph::Graph;
use self::liveness::Liveness;
pub use self::segments::{Entry, LoopStyle, Segment};
pub use self::slots::{InPlace, Slots};
use crate::errors::Errors;
use crate::front::context::Context;
use crate::ir::{Body, StmtId, YieldId};
use crate::resolve::SiteId;
use crate::syntax::types;

pub struct Plan<'b> {
    /// In source order, which is the order in which rustc has to infer types.
    pub segments: Vec<Segment<'b>>,
    /// What is held at each yield that can be reached.
    pub yields: BTreeMap<YieldId, Carry>,
    /// What is passed on at each statement that starts a segment.
    pub joins: BTreeMap<StmtId, Carry>,
    pub loops: BTreeMap<StmtId, LoopStyle>,
    /// The first segment that has each statement which can be reached.
    pub first_copies: BTreeMap<StmtId, usize>,
    pub slots: Slots,
    /// The uses of locals that must not be able to change them.
    pub read_only: BTreeSet<SiteId>,
}

impl Plan<'_> {
    /// What crosses into a segment, unless it is the first.
    pub fn carried_to(&self, entry: Entry) -> Option<&Carry> {
        match entry {
            Entry::Start => None,
            Entry::Resume(id) | Entry::Cancel(id) => Some(&self.yields[&id]),
            Entry::Join(stmt) => Some(&self.joins[&stmt]),
        }
    }

    pub fn runs_on_resume(&self, stmt: StmtId) -> bool {
        let first = self.first_copies.get(&stmt);
        first.is_some_and(|&first| !self.segments[first].cancels)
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
    let yields = graph
        .yields
        .keys()
        .filter_map(|&id| Some((id, facts.at_yield(id)?)))
        .collect();
    let mut plan = segments::split(body, &facts, yields);
    order::mark_rehearsals(
        body,
        !types::is_complete(&context.signature.output),
        &mut plan,
    );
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
