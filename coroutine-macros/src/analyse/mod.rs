//! Works out where resumed code starts and ends, and which locals cross those points.

mod carry;
mod contents;
mod graph;
mod liveness;
mod redirects;
mod refusals;
mod segments;

use std::collections::{BTreeMap, BTreeSet};

pub use self::carry::Carry;
use self::carry::Facts;
use self::contents::Contents;
use self::graph::Graph;
use self::liveness::Liveness;
pub use self::segments::{Entry, LoopStyle, Segment};
use crate::errors::Errors;
use crate::ir::{Body, StmtId, YieldId};
use crate::resolve::SiteId;

pub struct Plan<'b> {
    /// In source order, which is the order in which rustc has to infer types.
    pub segments: Vec<Segment<'b>>,
    /// What is held at each yield that can be reached.
    pub yields: BTreeMap<YieldId, Carry>,
    /// What is passed on at each statement that starts a segment.
    pub joins: BTreeMap<StmtId, Carry>,
    pub loops: BTreeMap<StmtId, LoopStyle>,
    /// The uses of locals that must not be able to change them.
    pub read_only: BTreeSet<SiteId>,
}

pub fn plan<'b>(body: &'b Body, errors: &mut Errors) -> Plan<'b> {
    let graph = Graph::of(body);
    let liveness = Liveness::of(&graph, &body.locals);
    let contents = Contents::of(&graph, &liveness, &body.locals);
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
    refusals::check(body, &facts, &plan, errors);
    plan.read_only = redirects::check(&facts, &plan, errors);
    plan
}
