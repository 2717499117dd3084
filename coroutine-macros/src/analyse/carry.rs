//! Which locals cross a yield or a join.

use std::collections::BTreeSet;

use super::contents::{Content, Contents};
use super::graph::{Graph, NodeId};
use super::liveness::Liveness;
use crate::ir::locals::{Local, LocalId, Locals};
use crate::ir::{Mention, StmtId, YieldId};

pub struct Carry {
    pub at: StmtId,
    /// Moved across.
    pub held: BTreeSet<LocalId>,
    /// Borrows that end here, and are taken again on the other side.
    pub rebuilt: BTreeSet<LocalId>,
    /// Left behind, although they may have a value whose drop could be noticed.
    pub dropped: BTreeSet<LocalId>,
}

#[derive(Clone, Copy)]
pub struct Facts<'f> {
    pub locals: &'f Locals,
    pub graph: &'f Graph,
    pub liveness: &'f Liveness,
    pub contents: &'f Contents,
}

impl Facts<'_> {
    /// Visits each use of a local, with the locals that are live just after it.
    pub fn for_each_use(&self, visit: impl FnMut(&Mention, &BTreeSet<LocalId>)) {
        let all = 0..self.graph.nodes.len();
        self.liveness
            .for_each_use(self.graph, self.locals, all, visit);
    }

    /// There is none for a yield that cannot be reached.
    pub fn at_yield(&self, id: YieldId) -> Option<Carry> {
        let node = self.graph.yields[&id];
        self.carry(
            self.graph.nodes[node.0].suspends?,
            node,
            Content::keeps_unused,
        )
    }

    /// A join is no reason to drop anything, so it passes on all that it safely can.
    pub fn at_join(&self, stmt: StmtId) -> Option<Carry> {
        self.carry(stmt, self.graph.statements[&stmt], |content, local| {
            content.keeps_unused(local)
                || (content.surely_has_value() && local.drop_matters() && local.borrows.is_empty())
        })
    }

    /// Whether a join before `stmt` would drop a local earlier than it may. Straight after a
    /// statement that yields, it may drop what one of those yields has.
    pub fn join_drops_early(&self, stmt: StmtId, follows_yield: bool) -> bool {
        let (Some(carry), Some(snapshot)) = (
            self.at_join(stmt),
            self.contents.at(self.graph.statements[&stmt]),
        ) else {
            return false;
        };
        carry
            .dropped
            .iter()
            .any(|&local| !(follows_yield && snapshot.get(local).may_be(Content::DROPPED)))
    }

    fn carry(
        &self,
        at: StmtId,
        node: NodeId,
        keeps_unused: impl Fn(Content, &Local) -> bool,
    ) -> Option<Carry> {
        let snapshot = self.contents.at(node)?;
        let in_scope = || {
            snapshot
                .iter()
                .filter(|&(local, _)| self.locals[local].in_scope_at(at))
        };
        let mut needed = self.liveness.at(node).clone();
        for (local, _) in
            in_scope().filter(|&(local, content)| keeps_unused(content, &self.locals[local]))
        {
            self.locals.add_with_needs(&mut needed, local);
        }
        needed.retain(|&local| {
            self.locals[local].in_scope_at(at) && snapshot.get(local) != Content::UNSET
        });
        let is_dropped = |&(local, content): &(LocalId, Content)| {
            content.may_have_value()
                && self.locals[local].drop_matters()
                && !needed.contains(&local)
        };
        Some(Carry {
            at,
            dropped: in_scope()
                .filter(is_dropped)
                .map(|(local, _)| local)
                .collect(),
            held: needed
                .iter()
                .copied()
                .filter(|&local| self.locals[local].is_stored())
                .collect(),
            rebuilt: needed
                .iter()
                .copied()
                .filter(|&local| self.locals[local].is_rebuilt_borrow())
                .collect(),
        })
    }
}
