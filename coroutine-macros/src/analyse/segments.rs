//! Cuts a body into segments, each of which becomes one arm of the resume function.
//!
//! A segment starts at the top, after a yield, or at a join: a statement that several segments
//! reach. It runs on, keeping the user's structure, until each of its paths has ended at a yield, a
//! join or the end. Passing locals through a join has a price, so some code is copied into every
//! segment that reaches it instead:
//!
//! - a jump, which is no longer than the jump to a join;
//! - the short way from the head of a loop to its yields, which saves a dispatch on each pass;
//! - whatever its size, code before which a join would end a local too soon or cut a borrow off. See
//!   [`Facts::join_does_harm`].

use std::collections::{BTreeMap, BTreeSet};

use super::{Carry, Chapters, Facts, Plan};
use crate::ir::graph::{NodeId, can_end};
use crate::ir::{Block, Code, DeferId, Kind, LocalId, Stmt, StmtId, YieldId};
use crate::syntax::tokens::for_each;

/// The most tokens in a jump that is copied, and in the head of a loop.
const JUMP_SIZE: usize = 24;
const HEAD_SIZE: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Start,
    Resume(YieldId),
    /// The statements of one `defer!`, and no more.
    Cancel(DeferId),
    Join(StmtId),
}

pub struct Segment<'b> {
    pub entry: Entry,
    /// The blocks around its start, outermost first, each with the index of the statement that
    /// holds the next, or at which it starts.
    pub path: Vec<(&'b Block, usize)>,
}

impl Segment<'_> {
    pub fn starts_at(&self) -> StmtId {
        let stmt = (self.path.last()).and_then(|&(block, index)| block.stmts.get(index));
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

/// The segments that get to a point, if any does.
#[derive(Clone, Copy, PartialEq)]
struct Reach {
    first: usize,
    are_many: bool,
}

impl Reach {
    fn or(self, other: Self) -> Self {
        let (first, are_many) = (self.first.min(other.first), self.are_many || self != other);
        Self { first, are_many }
    }
}

/// The `required` statements become joins, however few segments reach them.
pub fn split<'b>(
    facts: &Facts<'b>,
    yields: &BTreeMap<YieldId, Carry>,
    chapters: &Chapters,
    required: &BTreeSet<StmtId>,
) -> Plan<'b> {
    let body = facts.body;
    let stored = body.yields.iter().filter(|it| it.stores_operand());
    let held = yields.values().flat_map(|it| &it.held).copied();
    let mut splitter = Splitter {
        facts,
        stored: held.chain(stored.flat_map(|it| it.inputs())).collect(),
        plan: Plan {
            body,
            segments: Vec::new(),
            yields: yields.clone(),
            joins: BTreeMap::new(),
            cancels: BTreeMap::new(),
            loops: BTreeMap::new(),
            first_copies: BTreeMap::new(),
            chapters: chapters.clone(),
            slots: Default::default(),
            read_only: BTreeSet::new(),
        },
        places: BTreeMap::new(),
        copied: BTreeSet::new(),
        required,
    };
    splitter.locate(&body.block, None);
    splitter.follow_graph();
    splitter.add_cancels();
    splitter.plan
}

/// Where a statement stands: its block, its index there, and the statement that has the block.
#[derive(Clone, Copy)]
struct Position<'b>(&'b Block, usize, Option<StmtId>);

struct Splitter<'b, 'f> {
    facts: &'f Facts<'b>,
    plan: Plan<'b>,
    /// The locals whose types become part of the state.
    stored: BTreeSet<LocalId>,
    places: BTreeMap<StmtId, Position<'b>>,
    /// Statements that are copied, however many segments reach them.
    copied: BTreeSet<StmtId>,
    required: &'f BTreeSet<StmtId>,
}

impl<'b> Splitter<'b, '_> {
    fn locate(&mut self, block: &'b Block, within: Option<StmtId>) {
        for (index, stmt) in block.stmts.iter().enumerate() {
            self.places.insert(stmt.id, Position(block, index, within));
            for inner in stmt.blocks() {
                self.locate(inner, Some(stmt.id));
            }
        }
    }

    /// Passes on which segments reach each node. An edge that leads back adds nothing, since the style
    /// of its loop has allowed for it.
    fn follow_graph(&mut self) {
        let nodes = &self.facts.graph.nodes;
        let mut reaches = vec![None; nodes.len()];
        reaches[0] = Some(self.begin(Entry::Start, None));
        for (index, node) in nodes.iter().enumerate() {
            let reach = reaches[index].and_then(|reach| match node.starts {
                Some(stmt) => self.enter(self.statement(stmt), reach),
                None => Some(reach),
            });
            let Some(reach) = reach else { continue };
            for (way, next) in node.next.iter().enumerate().filter(|it| it.1.0 > index) {
                let at = node.suspends;
                let from = match at.map(|stmt| &self.statement(stmt).kind) {
                    Some(&Kind::Yield(id)) if way == 0 => self.begin(Entry::Resume(id), at),
                    Some(_) => continue,
                    _ => reach,
                };
                reaches[next.0] = Some(reaches[next.0].map_or(from, |it| it.or(from)));
            }
        }
    }

    fn statement(&self, id: StmtId) -> &'b Stmt {
        let Position(block, index, _) = self.places[&id];
        &block.stmts[index]
    }

    /// Starts a segment at a statement, or else at the top.
    fn begin(&mut self, entry: Entry, at: Option<StmtId>) -> Reach {
        let outwards = std::iter::successors(at, |stmt| self.places[stmt].2);
        let mut path = Vec::from_iter(outwards.map(|it| (self.places[&it].0, self.places[&it].1)));
        path.extend(at.is_none().then_some((&self.facts.body.block, 0)));
        path.reverse();
        self.plan.segments.push(Segment { entry, path });
        let (first, are_many) = (self.plan.segments.len() - 1, false);
        Reach { first, are_many }
    }

    /// A segment for each `defer!` that can be reached, if only from the copy of an outer one.
    fn add_cancels(&mut self) {
        let defers = &self.facts.body.defers;
        let all = defers.iter().enumerate();
        for (index, defer) in all.filter(|(_, it)| !it.on_cancel.is_empty()) {
            let copy = self.statement(defer.on_cancel.start);
            // The block after a `defer!` is numbered just before the first of its copies.
            let is_inside = |outer: &DeferId| defers[outer.0].on_cancel.contains(&copy.id);
            if self.plan.first_copies.contains_key(&defer.guarded.end)
                || self.plan.cancels.keys().any(is_inside)
            {
                let carry = self.facts.at_cancel(copy, defer.first_inner);
                self.plan.cancels.insert(DeferId(index), carry);
                self.begin(Entry::Cancel(DeferId(index)), Some(copy.id));
            }
        }
    }

    fn join(&mut self, stmt: StmtId) -> Option<Reach> {
        self.plan.joins.insert(stmt, self.facts.at_join(stmt)?);
        Some(self.begin(Entry::Join(stmt), Some(stmt)))
    }

    /// Which segments run `stmt`, given those that get to it.
    fn enter(&mut self, stmt: &Stmt, mut reach: Reach) -> Option<Reach> {
        let style = matches!(stmt.kind, Kind::Loop(_)).then(|| self.loop_style(stmt));
        self.plan.loops.extend(style.map(|style| (stmt.id, style)));
        // Only a chapter's own arms can store its states.
        let (chapters, start) = (
            &self.plan.chapters,
            self.plan.segments[reach.first].starts_at(),
        );
        let is_elsewhere = matches!(stmt.kind, Kind::Yield(_) | Kind::Loop(_))
            && stmt.suspends()
            && chapters.containing(start) != chapters.containing(stmt.id);
        let is_a_join = is_elsewhere
            || match style {
                Some(LoopStyle::Dispatched) => true,
                Some(LoopStyle::Unrolled) => false,
                None if self.required.contains(&stmt.id) => true,
                _ => reach.are_many && !self.is_copied(stmt),
            };
        if is_a_join {
            reach = self.join(stmt.id)?;
        }
        reach.are_many |= style == Some(LoopStyle::Unrolled);
        self.plan.first_copies.insert(stmt.id, reach.first);
        Some(reach)
    }

    fn is_copied(&mut self, stmt: &Stmt) -> bool {
        let is_a_jump = |it: &Code| !it.unique && !can_end(&it.flow) && size(it) <= JUMP_SIZE;
        match &stmt.kind {
            _ if self.copied.contains(&stmt.id) => return true,
            Kind::Block(_) | Kind::Declare(_) | Kind::Yield(_) => return true,
            Kind::Code(code, _) if is_a_jump(code) => return true,
            _ => {}
        }
        // The yields of a native loop only lead out of it.
        let copied = (!stmt.suspends() || matches!(stmt.kind, Kind::Loop(_)))
            && (self.facts).join_does_harm(stmt.id, self.follows_yield(stmt), &self.stored)
            && !stmt.any(&|stmt| self.stores_unique_type(stmt));
        if copied {
            self.copied.extend(stmt.all().iter().map(|it| it.id));
        }
        copied
    }

    /// Whether the statement before `stmt`, in the same block, yields.
    fn follows_yield(&self, stmt: &Stmt) -> bool {
        let Position(block, index, _) = self.places[&stmt.id];
        let before = (block.stmts[..index].iter()).rfind(|it| !matches!(it.kind, Kind::Declare(_)));
        before.is_some_and(Stmt::suspends)
    }

    /// Two copies of a closure could not go into one field.
    fn stores_unique_type(&self, stmt: &Stmt) -> bool {
        let Kind::Code(code, binds) = &stmt.kind else {
            return false;
        };
        let mut given = code.assigned().chain(binds.iter().copied());
        code.unique && given.any(|local| self.stored.contains(&local))
    }

    fn loop_style(&mut self, stmt: &Stmt) -> LoopStyle {
        let graph = &self.facts.graph;
        let nodes = &graph.loops[&stmt.id];
        let head = NodeId(nodes.start);
        let joins = self.required.iter().map(|join| graph.statements[join]);
        let joins = Vec::from_iter(joins.filter(|node| nodes.contains(&node.0)));
        let is_resume = |node: &NodeId| {
            graph.nodes[node.0].suspends.is_some() && self.facts.contents.at(*node).is_some()
        };
        let resumes = nodes.clone().map(NodeId).filter(is_resume);
        if !graph
            .reachable(resumes.chain(joins.clone()), nodes)
            .contains(&head)
        {
            return LoopStyle::Native;
        }
        let region = graph.reachable([head], nodes).into_iter();
        let region = region.filter_map(|node| graph.nodes[node.0].starts);
        let region: Vec<_> = region.map(|id| self.statement(id)).collect();
        let mut code = region.iter().flat_map(|it| it.code());
        let total = region.len() + code.clone().map(size).sum::<usize>();
        let is_costly = total > HEAD_SIZE || code.any(|it| it.unique);
        let cannot_copy =
            |it: &&Stmt| matches!(it.kind, Kind::Loop(_)) || self.stores_unique_type(it);
        if !joins.is_empty()
            || region.iter().any(cannot_copy)
            || (is_costly && !self.facts.join_does_harm(stmt.id, true, &self.stored))
        {
            return LoopStyle::Dispatched;
        }
        self.copied.extend(region.iter().map(|it| it.id));
        LoopStyle::Unrolled
    }
}

fn size(code: &Code) -> usize {
    let mut tokens = 0;
    for_each(code.tokens.clone(), &mut |_, _| tokens += 1);
    tokens
}
