//! Which locals cross a yield or a join.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::{Content, Contents};
use super::liveness::Liveness;
use crate::ir::graph::{Graph, NodeId};
use crate::ir::locals::{Local, LocalId, Locals, Origin};
use crate::ir::{Mention, Stmt, StmtId, YieldId};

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
        } else {
            Self::Shell
        }
    }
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

    /// What the `copy` of a `defer!` names, of the locals before `first_inner`. One that it only
    /// overwrites counts as dropped.
    pub fn at_cancel(&self, copy: &Stmt, first_inner: LocalId) -> Carry {
        let mut named = BTreeSet::new();
        copy.for_each(&mut |stmt| {
            for mention in stmt.code().into_iter().flat_map(|code| code.mentions()) {
                self.locals.add_with_needs(&mut named, mention.local);
            }
        });
        let named = named.range(..first_inner).copied();
        let live = self.liveness.at(self.graph.statements[&copy.id]);
        let stored = named.clone().filter(|&id| self.locals[id].is_stored());
        let (held, overwritten): (_, BTreeSet<_>) = stored.partition(|id| live.contains(id));
        Carry {
            at: copy.id,
            held,
            rebuilt: (named.filter(|&id| self.locals[id].is_rebuilt_borrow())).collect(),
            dropped: overwritten
                .into_iter()
                .map(|id| (id, Remains::Value))
                .collect(),
        }
    }

    /// Whether a join before `stmt` would drop a local earlier than it may, or would have to pass on
    /// a borrow. A local that is `stored` at some yield is none.
    ///
    /// Only rustc's drop flags know when to drop a local that may have been moved. But straight after
    /// a statement that yields, the join may drop what one of those yields has.
    pub fn join_does_harm(
        &self,
        stmt: StmtId,
        follows_yield: bool,
        stored: &BTreeSet<LocalId>,
    ) -> bool {
        let (Some(carry), Some(snapshot)) = (
            self.at_join(stmt),
            self.contents.at(self.graph.statements[&stmt]),
        ) else {
            return false;
        };
        let is_early =
            |&id: &LocalId| !(follows_yield && snapshot.get(id).may_be(Content::DROPPED));
        let is_borrow = |id: &LocalId| {
            let local = &self.locals[*id];
            matches!(local.origin, Origin::User)
                && !local.borrows.is_empty()
                && !stored.contains(id)
        };
        carry.dropped.keys().any(is_early) || carry.held.iter().any(is_borrow)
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
            let is_in_doubt =
                self.locals[local].is_guessed && self.graph.nodes[node.0].suspends.is_some();
            content.may_have_value()
                && (self.locals[local].drop_matters() || is_in_doubt)
                && !needed.contains(&local)
        };
        Some(Carry {
            at,
            dropped: in_scope()
                .filter(is_dropped)
                .map(|(local, content)| (local, Remains::of(content)))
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
