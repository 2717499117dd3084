//! The control-flow graph of a body, down to the branches inside statements that have no yield.
//!
//! Its edges alone say where control can go. Every other stage that needs to know asks here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{
    Block, Body, Branch, Event, Flow, Form, Kind, LabelId, LocalId, Mention, Stmt, StmtId, Usage,
    YieldId,
};

/// Nodes are numbered in source order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub usize);

#[derive(Default)]
pub struct Node {
    pub effects: Vec<Effect>,
    pub next: Vec<NodeId>,
    /// The statement whose code it is.
    pub within: StmtId,
    /// The statement that starts here.
    pub starts: Option<StmtId>,
    /// The yield that this node stands for. It has no effects, and a resume goes on in its first `next`.
    pub suspends: Option<StmtId>,
}

pub enum Effect {
    Mention(Mention),
    Bind(LocalId),
    Declare(LocalId),
}

/// How control leaves the code of a statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Next,
    Arm(usize),
    Jump(LabelId),
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub statements: BTreeMap<StmtId, NodeId>,
    pub yields: BTreeMap<YieldId, NodeId>,
    /// The last node on each way out of a statement's own code.
    pub ways: BTreeMap<StmtId, BTreeMap<Way, NodeId>>,
    /// The nodes of each loop, of which the first is its head.
    pub loops: BTreeMap<StmtId, Range<usize>>,
}

impl Graph {
    pub fn of(body: &Body) -> Self {
        let mut builder = Builder::new(Some(body));
        builder.block(&body.block);
        builder.graph
    }

    /// The nodes among `within` that can follow those in `from`, with no yield on the way.
    pub fn reachable(
        &self,
        from: impl IntoIterator<Item = NodeId>,
        within: &Range<usize>,
    ) -> Vec<NodeId> {
        let mut seen = vec![false; within.len()];
        let mut open = Vec::from_iter(from.into_iter().flat_map(|it| &self.nodes[it.0].next));
        let mut found = Vec::new();
        while let Some(&node) = open.pop() {
            if within.contains(&node.0)
                && !std::mem::replace(&mut seen[node.0 - within.start], true)
            {
                found.push(node);
                if self.nodes[node.0].suspends.is_none() {
                    open.extend(&self.nodes[node.0].next);
                }
            }
        }
        found
    }
}

/// Whether control can get to the end of `flow`.
pub fn can_end(flow: &Flow) -> bool {
    goes_on(flow, &mut BTreeSet::new())
}

/// The same. The labels that it can leave by are added to `jumps`.
pub fn goes_on(flow: &Flow, jumps: &mut BTreeSet<LabelId>) -> bool {
    if flow.iter().all(|event| matches!(event, Event::Mention(_))) {
        return true;
    }
    let mut builder = Builder::new(None);
    builder.flow(flow);
    let (graph, start) = (&builder.graph, NodeId(0));
    let mut reached = BTreeSet::from_iter(graph.reachable([start], &(0..graph.nodes.len())));
    reached.insert(start);
    let taken =
        (builder.jumps.iter()).filter(|(_, from)| from.iter().any(|it| reached.contains(it)));
    jumps.extend(taken.map(|(&label, _)| label));
    reached.contains(&builder.current)
}

#[derive(Default)]
struct Builder<'b> {
    /// There is none for a flow on its own.
    body: Option<&'b Body>,
    graph: Graph,
    current: NodeId,
    /// The statement whose code is being added.
    stmt: StmtId,
    /// The nodes that jump to each label that is still open.
    jumps: BTreeMap<LabelId, Vec<NodeId>>,
}

impl<'b> Builder<'b> {
    fn new(body: Option<&'b Body>) -> Self {
        let mut builder = Self {
            body,
            ..Self::default()
        };
        builder.start([]);
        builder
    }

    /// Goes on in a new node, which follows `after`.
    fn start(&mut self, after: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.current = NodeId(self.graph.nodes.len());
        self.graph.nodes.push(Node {
            within: self.stmt,
            ..Node::default()
        });
        for node in after {
            self.graph.nodes[node.0].next.push(self.current);
        }
        self.current
    }

    fn effect(&mut self, effect: Effect) {
        self.graph.nodes[self.current.0].effects.push(effect);
    }

    fn leave_by(&mut self, way: Way) {
        let ways = self.graph.ways.entry(self.stmt).or_default();
        ways.insert(way, self.current);
    }

    fn bind(&mut self, locals: &[LocalId]) {
        locals.iter().for_each(|&it| self.effect(Effect::Bind(it)));
    }

    fn close(&mut self, label: LabelId) {
        if let Some(jumps) = self.jumps.remove(&label) {
            self.start(jumps.into_iter().chain([self.current]));
        }
    }

    fn repeat(&mut self, head: NodeId) {
        self.graph.nodes[self.current.0].next.push(head);
        self.start([]);
    }

    fn block(&mut self, block: &Block) {
        self.bind(&block.binds);
        block.stmts.iter().for_each(|stmt| self.statement(stmt));
        block.label.into_iter().for_each(|label| self.close(label));
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.stmt = stmt.id;
        let entry = self.start([self.current]);
        self.graph.nodes[entry.0].starts = Some(stmt.id);
        self.graph.statements.insert(stmt.id, entry);
        self.look_up_again(stmt.id);
        match &stmt.kind {
            Kind::Code(code, binds) => {
                self.flow(&code.flow);
                self.bind(binds);
                if can_end(&code.flow) {
                    self.leave_by(Way::Next);
                }
            }
            Kind::Declare(local) => self.effect(Effect::Declare(*local)),
            Kind::Block(block) => self.block(block),
            Kind::Branch(branch) => self.branch(branch),
            Kind::Loop(body) => {
                self.block(body);
                let nodes = entry.0..self.graph.nodes.len();
                self.graph.loops.insert(stmt.id, nodes);
                self.repeat(entry);
            }
            Kind::Yield(id) => self.suspend(stmt.id, *id),
        }
    }

    fn suspend(&mut self, stmt: StmtId, id: YieldId) {
        let Some(this) = self.body.map(|body| &body.yields[id.0]) else {
            return;
        };
        for local in this.inputs() {
            let moved = Mention::generated(local, Usage::Move, this.span);
            self.effect(Effect::Mention(moved));
        }
        let node = self.start([self.current]);
        self.graph.nodes[node.0].suspends = Some(stmt);
        self.graph.yields.insert(id, node);
        if let Some(label) = this.on_cancel {
            self.jumps.entry(label).or_default().push(node);
        }
        self.start([node]);
        for &local in &this.kept {
            let read = Mention::generated(local, Usage::Read, this.span);
            self.effect(Effect::Mention(read));
        }
        self.look_up_again(stmt);
        self.bind(this.result.as_slice());
    }

    /// Any statement may turn out to start a segment, which first makes the look-ups that are in use.
    fn look_up_again(&mut self, stmt: StmtId) {
        let Some(body) = self.body else { return };
        for &id in body.looked_up_at.get(&stmt).into_iter().flatten() {
            (body.locals[id].look_up(id).iter()).for_each(|it| self.flow(&it.code.flow));
        }
    }

    fn branch(&mut self, branch: &Branch) {
        self.flow(&branch.head.flow);
        let mut undecided = vec![self.current];
        let (mut ends, stmt) = (Vec::new(), self.stmt);
        for (index, arm) in branch.arms.iter().enumerate() {
            self.start(undecided.clone());
            if !arm.pattern.flow.is_empty() {
                self.flow(&arm.pattern.flow);
                // A guard that fails leads on to the next arm; so does a pattern, before its guard.
                let before = std::mem::replace(&mut undecided, vec![self.current]);
                let guarded = self.current;
                undecided.push(self.start(before));
                self.start([guarded]);
            }
            self.leave_by(Way::Arm(index));
            self.block(&arm.block);
            self.stmt = stmt;
            ends.push(self.current);
        }
        match &branch.form {
            Form::LetElse(binds) => {
                self.start(undecided);
                self.bind(binds);
                self.leave_by(Way::Next);
            }
            Form::If | Form::Match => _ = self.start(ends),
        }
    }

    fn flow(&mut self, flow: &Flow) {
        for event in flow {
            match event {
                Event::Mention(mention) => self.effect(Effect::Mention(mention.clone())),
                Event::Either(ways) if !ways.is_empty() && ways.iter().all(Vec::is_empty) => {}
                Event::Either(ways) => {
                    let fork = self.current;
                    let walk = |way| {
                        self.start([fork]);
                        self.flow(way);
                        self.current
                    };
                    let ends: Vec<_> = ways.iter().map(walk).collect();
                    self.start(ends);
                }
                Event::Repeat(pass) => {
                    let head = self.start([self.current]);
                    self.flow(pass);
                    self.repeat(head);
                }
                Event::Labelled(label, inside) => {
                    self.flow(inside);
                    self.close(*label);
                }
                Event::Jump(label) => {
                    self.leave_by(Way::Jump(*label));
                    self.jumps.entry(*label).or_default().push(self.current);
                    self.start([]);
                }
                Event::Return | Event::Panic => _ = self.start([]),
            }
        }
    }
}
