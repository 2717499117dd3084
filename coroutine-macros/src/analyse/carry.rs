//! Which locals cross a yield or a join.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::{Content, Contents};
use super::liveness::{Liveness, step_back};
use crate::ir::graph::{Effect, Graph, NodeId};
use crate::ir::{Body, Code, Local, LocalId, Locals, Mention, Stmt, StmtId, YieldId};

#[derive(Clone)]
pub struct Carry {
    pub at: StmtId,
    /// Moved across.
    pub held: BTreeSet<LocalId>,
    /// Borrows that end here, and are taken again on the other side.
    pub rebuilt: BTreeSet<LocalId>,
    /// Left behind, although they may have a value whose drop could be noticed.
    pub dropped: BTreeMap<LocalId, Remains>,
}

/// What is left of a local, as far as syntax shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remains {
    /// No part: a pattern has bound them all.
    Shell,
    /// Nothing if it is a standard container, and otherwise all or nothing.
    Consumed,
    /// All or nothing: a method or a macro may have taken it.
    Unsure,
    Value,
}

impl Remains {
    fn of(content: Content) -> Self {
        if content.may_be(Content::FRESH.or(Content::WHOLE).or(Content::PARTLY)) {
            Self::Value
        } else if content.may_be(Content::UNSURE) {
            Self::Unsure
        } else if content.may_be(Content::CONSUMED) {
            Self::Consumed
        } else {
            Self::Shell
        }
    }

    /// Whether only rustc can tell if it has been moved.
    pub fn is_in_doubt(self) -> bool {
        matches!(self, Self::Consumed | Self::Unsure)
    }
}

type Keeps = fn(Content, &Local) -> bool;

/// Where control can go in a body, and what is known of its locals there.
pub struct Facts<'b> {
    pub body: &'b Body,
    pub locals: &'b Locals,
    pub graph: Graph,
    pub liveness: Liveness,
    pub contents: Contents,
}

impl<'b> Facts<'b> {
    pub fn of(body: &'b Body) -> Self {
        let (locals, graph) = (&body.locals, Graph::of(body));
        let liveness = Liveness::of(&graph, locals);
        let contents = Contents::of(&graph, &liveness, locals);
        Self {
            body,
            locals,
            graph,
            liveness,
            contents,
        }
    }

    /// Visits each use of a local in the `wanted` statements, with the locals that are live just after it.
    pub fn for_each_use<'f>(
        &'f self,
        wanted: &dyn Fn(StmtId) -> bool,
        mut visit: impl FnMut(&'f Mention, &BTreeSet<LocalId>),
    ) {
        let nodes = self.graph.nodes.iter();
        for node in nodes.filter(|it| !it.effects.is_empty() && wanted(it.within)) {
            let mut live = self.liveness.after(node);
            for effect in node.effects.iter().rev() {
                if let Effect::Mention(mention) = effect {
                    visit(mention, &live);
                }
                step_back(&mut live, effect, self.locals);
            }
        }
    }

    /// The statement of the yield at `node`, and all that is used after it or has not been used by then.
    pub fn needed_at_yield(&self, node: NodeId) -> (StmtId, BTreeSet<LocalId>) {
        let at = self.graph.nodes[node.0].within;
        (at, self.needed(at, node, Content::keeps_unused))
    }

    /// There is none for a yield that cannot be reached.
    pub fn at_yield(&self, id: YieldId) -> Option<Carry> {
        let node = self.graph.yields[&id];
        self.carry(node, self.needed_at_yield(node))
    }

    /// A join is no reason to drop anything, so it passes on all that it safely can.
    pub fn at_join(&self, stmt: StmtId) -> Option<Carry> {
        let node = self.graph.statements[&stmt];
        let needed = self.needed(stmt, node, |content, local| {
            let may_borrow = !local.borrows.is_empty() || local.offered.is_some();
            content.keeps_unused(local)
                || (content.surely_has_value() && local.drop_matters() && !may_borrow)
        });
        self.carry(node, (stmt, needed))
    }

    /// What the `copy` of a `defer!` names, of the locals before `first_inner`. One that it only
    /// overwrites counts as dropped.
    pub fn at_cancel(&self, copy: &Stmt, first_inner: LocalId) -> Carry {
        let code = copy.all().into_iter().flat_map(Stmt::code);
        let named = code.flat_map(Code::mentions).map(|it| it.local);
        let mut named = self.locals.with_needs(named);
        let live = self.liveness.at(self.graph.statements[&copy.id]);
        named.retain(|&id| id < first_inner);
        let mut carry = self.crossing(copy.id, &named);
        let overwritten = carry.held.difference(live);
        carry.dropped = overwritten.map(|&id| (id, Remains::Value)).collect();
        carry.held.retain(|id| live.contains(id));
        carry
    }

    /// Whether a join before `at` would drop a local earlier than it may, or would have to pass on
    /// a borrow. A local that is `stored` at some yield is none.
    ///
    /// Only rustc's drop flags know when to drop a local that may have been moved. But straight after
    /// a statement that yields, the join may drop what one of those yields has.
    pub fn join_does_harm(
        &self,
        at: StmtId,
        follows_yield: bool,
        stored: &BTreeSet<LocalId>,
    ) -> bool {
        let snapshot = self.contents.at(self.graph.statements[&at]);
        let Some((carry, snapshot)) = self.at_join(at).zip(snapshot) else {
            return false;
        };
        let is_early =
            |&id: &LocalId| !(follows_yield && snapshot.get(id).may_be(Content::DROPPED));
        let is_borrow = |id: &LocalId| {
            let local = &self.locals[*id];
            local.is_users() && !local.borrows.is_empty() && !stored.contains(id)
        };
        carry.dropped.keys().any(is_early) || carry.held.iter().any(is_borrow)
    }

    /// The locals that are live at `node`, which is in the statement `at`, or that `keeps` holds on to.
    fn needed(&self, at: StmtId, node: NodeId, keeps: Keeps) -> BTreeSet<LocalId> {
        let mut needed = self.liveness.at(node).clone();
        for (id, content) in self.contents.at(node).iter().flat_map(|it| it.iter()) {
            if self.locals[id].in_scope_at(at) && keeps(content, &self.locals[id]) {
                self.locals.add_with_needs(&mut needed, id);
            }
        }
        needed
    }

    fn carry(&self, node: NodeId, (at, mut needed): (StmtId, BTreeSet<LocalId>)) -> Option<Carry> {
        let (snapshot, locals) = (self.contents.at(node)?, self.locals);
        needed.retain(|&id| locals[id].in_scope_at(at) && snapshot.get(id) != Content::UNSET);
        let mut carry = self.crossing(at, &needed);
        let suspends = self.graph.nodes[node.0].suspends.is_some();
        for (id, content) in snapshot.iter().filter(|it| !needed.contains(&it.0)) {
            let matters = locals[id].drop_matters() || (locals[id].is_guessed && suspends);
            if matters && locals[id].in_scope_at(at) && content.may_have_value() {
                carry.dropped.insert(id, Remains::of(content));
            }
        }
        Some(carry)
    }

    /// Sorts the locals that are `needed` into those to hold and those to take again.
    fn crossing(&self, at: StmtId, needed: &BTreeSet<LocalId>) -> Carry {
        let those =
            |test: fn(&Local) -> bool| needed.iter().filter(move |&&id| test(&self.locals[id]));
        Carry {
            at,
            held: those(Local::is_stored).copied().collect(),
            rebuilt: those(Local::is_rebuilt_borrow).copied().collect(),
            dropped: BTreeMap::new(),
        }
    }
}
