//! Cuts a body into segments, each of which becomes one arm of the resume function.
//!
//! A segment starts at the top, after a yield, or at a join: a statement that several segments
//! reach. It runs on, keeping the user's structure, until each of its paths has ended at a yield, a
//! join or the end. Passing locals through a join has a price, so some code is copied into every
//! segment that reaches it instead:
//!
//! - a jump, which is no longer than the jump to a join;
//! - the short way from the head of a loop to its yields, which saves a dispatch on each pass;
//! - a short `defer!` block, when few yields can be cancelled into it;
//! - the statements up to the end of a local that may have been moved, which only rustc's own drop
//!   flags can drop at the right moment.

use std::collections::{BTreeMap, BTreeSet};

use super::carry::{Carry, Facts};
use super::graph::{self, Effect, NodeId};
use super::{InPlace, Plan, sizes};
use crate::ir::locals::LocalId;
use crate::ir::{Block, Body, Code, Kind, Stmt, StmtId, Usage, YieldId};
use crate::syntax::tokens::for_each;

/// The most tokens in a jump that is copied, and in the head of a loop or all the copies of a
/// deferred statement.
const JUMP_SIZE: usize = 24;
const HEAD_SIZE: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Start,
    Resume(YieldId),
    Cancel(YieldId),
    Join(StmtId),
}

pub struct Segment<'b> {
    pub entry: Entry,
    /// The blocks around its start, outermost first, each with the index of the statement that
    /// holds the next, or at which it starts.
    pub path: Vec<(&'b Block, usize)>,
    /// Whether it runs on cancellation, and never on a resume.
    pub cancels: bool,
    /// What it steps over before this statement is also written as dead code, for its types.
    pub rehearses_to: Option<StmtId>,
    /// The statements that are left out of that.
    pub unrehearsed: BTreeSet<StmtId>,
    pub in_place: InPlace,
}

impl Segment<'_> {
    pub fn starts_at(&self) -> StmtId {
        let stmt = self
            .path
            .last()
            .and_then(|&(block, index)| block.stmts.get(index));
        stmt.map_or(StmtId(0), |stmt| stmt.id)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopStyle {
    /// No resume gets back to its head, so it stays a Rust loop.
    Native,
    /// Each pass reaches a yield or leaves, and its head is copied to wherever a pass starts.
    Unrolled,
    /// Its head is a join.
    Dispatched,
}

/// How many segments get to a point, and the first that does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Reach {
    #[default]
    None,
    One(usize),
    Many(usize),
}

impl Reach {
    fn first(self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::One(first) | Self::Many(first) => Some(first),
        }
    }

    fn or(self, other: Self) -> Self {
        match (self.first(), other.first()) {
            (Some(one), Some(another)) if self != other => Self::Many(one.min(another)),
            (Some(_), _) => self,
            (None, _) => other,
        }
    }
}

pub fn split<'b>(body: &'b Body, facts: &Facts<'_>, yields: BTreeMap<YieldId, Carry>) -> Plan<'b> {
    let inputs = body
        .yields
        .iter()
        .filter(|this| this.stores_operand())
        .flat_map(|this| this.inputs());
    let mut splitter = Splitter {
        body,
        facts: *facts,
        stored: yields
            .values()
            .flat_map(|carry| carry.held.iter().copied())
            .chain(inputs)
            .collect(),
        plan: Plan {
            segments: Vec::new(),
            yields,
            joins: BTreeMap::new(),
            loops: BTreeMap::new(),
            first_copies: BTreeMap::new(),
            slots: Default::default(),
            read_only: BTreeSet::new(),
        },
        places: BTreeMap::new(),
        copied: BTreeSet::new(),
        arrays: BTreeSet::new(),
        deferring: body
            .yields
            .iter()
            .filter(|this| this.on_cancel.is_some())
            .count(),
    };
    splitter.arrays = sizes::worth_a_slot(body, facts, &splitter.plan);
    splitter.arrays.retain(|&id| body.locals[id].is_array());
    splitter.locate(&body.block, None);
    splitter.follow_graph();
    splitter.plan
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place<'b> {
    block: &'b Block,
    index: usize,
    within: Option<StmtId>,
}

struct Splitter<'b, 'f> {
    body: &'b Body,
    facts: Facts<'f>,
    plan: Plan<'b>,
    /// The locals whose types become part of the state.
    stored: BTreeSet<LocalId>,
    places: BTreeMap<StmtId, Place<'b>>,
    /// Statements that are copied, however many segments reach them.
    copied: BTreeSet<StmtId>,
    /// The arrays that are worth a slot.
    arrays: BTreeSet<LocalId>,
    /// How many yields have a `defer!` pending.
    deferring: usize,
}

impl<'b> Splitter<'b, '_> {
    fn locate(&mut self, block: &'b Block, within: Option<StmtId>) {
        for (index, stmt) in block.stmts.iter().enumerate() {
            self.places.insert(
                stmt.id,
                Place {
                    block,
                    index,
                    within,
                },
            );
            for inner in stmt.blocks() {
                self.locate(inner, Some(stmt.id));
            }
        }
    }

    /// Passes on which segments reach each node. An edge that leads back adds nothing, since the style
    /// of its loop has allowed for it.
    fn follow_graph(&mut self) {
        let nodes = &self.facts.graph.nodes;
        let mut reaches = vec![Reach::None; nodes.len()];
        reaches[0] = self.begin(Entry::Start, None, false);
        for (index, node) in nodes.iter().enumerate() {
            let mut reach = reaches[index];
            if reach == Reach::None {
                continue;
            }
            if let Some(stmt) = node.starts {
                reach = self.enter(self.statement(stmt), reach);
            }
            for (way, next) in node.next.iter().enumerate().filter(|it| it.1.0 > index) {
                let at = node.suspends;
                let from = match at.map(|stmt| &self.statement(stmt).kind) {
                    Some(&Kind::Yield(id)) if way == 0 => self.begin(Entry::Resume(id), at, false),
                    Some(&Kind::Yield(id)) => self.begin(Entry::Cancel(id), at, true),
                    _ => reach,
                };
                reaches[next.0] = reaches[next.0].or(from);
            }
        }
    }

    fn statement(&self, id: StmtId) -> &'b Stmt {
        let place = self.places[&id];
        &place.block.stmts[place.index]
    }

    /// Starts a segment at a statement, or else at the top.
    fn begin(&mut self, entry: Entry, at: Option<StmtId>, cancels: bool) -> Reach {
        let outwards = std::iter::successors(at, |stmt| self.places[stmt].within);
        let places = outwards.map(|stmt| self.places[&stmt]);
        let mut path: Vec<_> = places.map(|it| (it.block, it.index)).collect();
        path.extend(at.is_none().then_some((&self.body.block, 0)));
        path.reverse();
        self.plan.segments.push(Segment {
            entry,
            path,
            cancels,
            rehearses_to: None,
            unrehearsed: BTreeSet::new(),
            in_place: InPlace::new(),
        });
        Reach::One(self.plan.segments.len() - 1)
    }

    fn cancels(&self, reach: Reach) -> bool {
        reach
            .first()
            .is_some_and(|first| self.plan.segments[first].cancels)
    }

    fn join(&mut self, stmt: StmtId, reach: Reach) -> Reach {
        let Some(carry) = self.facts.at_join(stmt) else {
            return Reach::None;
        };
        self.plan.joins.insert(stmt, carry);
        self.begin(Entry::Join(stmt), Some(stmt), self.cancels(reach))
    }

    /// Which segments run `stmt`, given those that get to it.
    fn enter(&mut self, stmt: &Stmt, mut reach: Reach) -> Reach {
        let style = matches!(stmt.kind, Kind::Loop(_)).then(|| self.loop_style(stmt));
        self.plan.loops.extend(style.map(|style| (stmt.id, style)));
        reach = match style {
            Some(LoopStyle::Dispatched) => self.join(stmt.id, reach),
            Some(LoopStyle::Unrolled) => reach.first().map_or(Reach::None, Reach::Many),
            None if self.should_store_an_array(stmt) => self.join(stmt.id, reach),
            _ if matches!(reach, Reach::Many(_)) && !self.is_copied(stmt, reach) => {
                self.join(stmt.id, reach)
            }
            _ => reach,
        };
        self.plan
            .first_copies
            .extend(reach.first().map(|first| (stmt.id, first)));
        reach
    }

    /// Whether the statement before `stmt` makes an array that has a slot, and is used before a yield
    /// holds it. A join puts it there at once, so that it has one address all its life.
    fn should_store_an_array(&self, stmt: &Stmt) -> bool {
        let (place, graph) = (self.places[&stmt.id], self.facts.graph);
        let before = &place.block.stmts[..place.index];
        let Some(Kind::Code(_, binds)) = before.last().map(|it| &it.kind) else {
            return false;
        };
        let is_used_first = |array: LocalId| {
            let nodes = graph.reachable([graph.statements[&stmt.id]], &(0..graph.nodes.len()));
            let start = &graph.nodes[graph.statements[&stmt.id].0];
            let nodes = nodes.iter().map(|node| &graph.nodes[node.0]).chain([start]);
            let mut effects = nodes.flat_map(|node| &node.effects);
            effects.any(|it| matches!(it, Effect::Mention(it) if it.local == array))
        };
        // A join ends temporaries and the hidden locals of macros, and cannot pass a borrow on.
        let is_harmless = |carry: Carry| {
            let is_stored = |id| self.stored.contains(id) || self.body.parameters.contains(id);
            place.within.is_none()
                && !before
                    .iter()
                    .any(|it| it.code().iter().any(|code| code.unique))
                && carry.dropped.is_empty()
                && carry.rebuilt.is_empty()
                && carry.held.iter().all(is_stored)
        };
        matches!(binds[..], [array] if self.arrays.contains(&array) && is_used_first(array))
            && !matches!(stmt.kind, Kind::Declare(_))
            && stmt.first_id() == stmt.id
            && self.facts.at_join(stmt.id).is_some_and(is_harmless)
    }

    fn is_copied(&mut self, stmt: &Stmt, reach: Reach) -> bool {
        match &stmt.kind {
            _ if self.copied.contains(&stmt.id) => return true,
            Kind::Block(_) | Kind::Declare(_) | Kind::Yield(_) => return true,
            Kind::Code(code, _)
                if !code.unique
                    && !graph::goes_on(&code.flow, &mut BTreeSet::new())
                    && size(code) <= JUMP_SIZE =>
            {
                return true;
            }
            Kind::Code(code, _)
                if !code.unique
                    && self.cancels(reach)
                    && size(code) * self.deferring <= HEAD_SIZE =>
            {
                return true;
            }
            _ => {}
        }
        let copied = !stmt.suspends()
            && self
                .facts
                .join_drops_early(stmt.id, self.follows_yield(stmt))
            && !stmt.any(&|stmt| self.stores_unique_type(stmt));
        if copied {
            stmt.for_each(&mut |inner| _ = self.copied.insert(inner.id));
        }
        copied
    }

    /// Whether the statement before `stmt`, in the same block, yields.
    fn follows_yield(&self, stmt: &Stmt) -> bool {
        let Place { block, index, .. } = self.places[&stmt.id];
        let mut before = block.stmts[..index].iter();
        before
            .rfind(|it| !matches!(it.kind, Kind::Declare(_)))
            .is_some_and(Stmt::suspends)
    }

    /// Two copies of a closure could not go into one field.
    fn stores_unique_type(&self, stmt: &Stmt) -> bool {
        let Kind::Code(code, binds) = &stmt.kind else {
            return false;
        };
        let assigned = code
            .mentions()
            .into_iter()
            .filter(|mention| mention.usage == Usage::Assign)
            .map(|mention| mention.local);
        code.unique
            && assigned
                .chain(binds.iter().copied())
                .any(|local| self.stored.contains(&local))
    }

    fn loop_style(&mut self, stmt: &Stmt) -> LoopStyle {
        let graph = self.facts.graph;
        let nodes = &graph.loops[&stmt.id];
        let head = NodeId(nodes.start);
        let is_resume = |node: &NodeId| {
            graph.nodes[node.0].suspends.is_some() && self.facts.contents.at(*node).is_some()
        };
        if !graph
            .reachable(nodes.clone().map(NodeId).filter(is_resume), nodes)
            .contains(&head)
        {
            return LoopStyle::Native;
        }
        let region = graph.reachable([head], nodes);
        let statements: BTreeSet<_> = region
            .iter()
            .filter_map(|node| graph.nodes[node.0].starts)
            .collect();
        let total = std::cell::Cell::new(0);
        let cannot_copy = |inner: &Stmt| {
            statements.contains(&inner.id) && {
                total.set(total.get() + 1 + inner.code().into_iter().map(size).sum::<usize>());
                total.get() > HEAD_SIZE
                    || matches!(inner.kind, Kind::Loop(_))
                    || inner.code().iter().any(|code| code.unique)
            }
        };
        if stmt.any(&cannot_copy) {
            return LoopStyle::Dispatched;
        }
        self.copied.extend(statements);
        LoopStyle::Unrolled
    }
}

fn size(code: &Code) -> usize {
    let mut tokens = 0;
    for_each(code.tokens.clone(), &mut |_, _| tokens += 1);
    tokens
}
