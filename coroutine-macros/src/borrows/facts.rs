//! Where each local is in use, in the body as it is written.

use std::collections::{BTreeMap, BTreeSet};

use crate::analyse::contents::Contents;
use crate::analyse::liveness::Liveness;
use crate::ir::graph::{Graph, NodeId};
use crate::ir::locals::{LocalId, Locals};
use crate::ir::{Body, Mention, StmtId};

pub struct Facts {
    pub graph: Graph,
    liveness: Liveness,
    /// What each yield holds: all that is used after it, and all that has not been used by then.
    pub held: BTreeMap<StmtId, BTreeSet<LocalId>>,
    /// The borrows of each local that would be taken again, and so keep it in use.
    borrowers: BTreeMap<LocalId, BTreeSet<LocalId>>,
}

impl Facts {
    pub fn of(body: &Body) -> Self {
        let graph = Graph::of(body);
        let liveness = Liveness::of(&graph, &body.locals);
        let contents = Contents::of(&graph, &liveness, body);
        let held = graph.yields.values().filter_map(|&node| {
            let (at, mut held) = (graph.nodes[node.0].suspends?, liveness.at(node).clone());
            for (id, content) in contents.at(node).iter().flat_map(|it| it.iter()) {
                if body.locals[id].in_scope_at(at) && content.keeps_unused(&body.locals[id]) {
                    body.locals.add_with_needs(&mut held, id);
                }
            }
            Some((at, held))
        });
        Self {
            held: held.collect(),
            graph,
            liveness,
            borrowers: BTreeMap::new(),
        }
    }

    /// Notes that `root` is in use wherever `borrower` is. What borrows from that must be noted first.
    pub fn add_borrower(&mut self, root: LocalId, borrower: LocalId, locals: &Locals) {
        let (mut roots, mut all) = (BTreeSet::new(), BTreeSet::from([borrower]));
        locals.add_with_needs(&mut roots, root);
        all.extend(self.borrowers.get(&borrower).into_iter().flatten());
        for root in roots {
            self.borrowers.entry(root).or_default().extend(&all);
        }
    }

    fn is_among(&self, live: &BTreeSet<LocalId>, id: LocalId) -> bool {
        live.contains(&id)
            || self
                .borrowers
                .get(&id)
                .is_some_and(|it| !it.is_disjoint(live))
    }

    pub fn is_in_use(&self, node: NodeId, id: LocalId) -> bool {
        self.is_among(self.liveness.at(node), id)
    }

    /// The yields over which `id` is in use, with what each holds.
    pub fn yields(
        &self,
        id: LocalId,
        locals: &Locals,
    ) -> impl Iterator<Item = (StmtId, &BTreeSet<LocalId>)> {
        let in_scope = self.held.range(locals[id].scope.clone());
        in_scope.filter_map(move |(&at, held)| self.is_among(held, id).then_some((at, held)))
    }

    /// The uses of locals in the scope of `id`, and whether that is still in use after each.
    pub fn mentions(&self, id: LocalId, locals: &Locals) -> Vec<(&Mention, bool)> {
        let (scope, mut in_scope, mut mentions) = (&locals[id].scope, false, Vec::new());
        let nodes = self
            .graph
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| {
                in_scope = node.starts.map_or(in_scope, |stmt| scope.contains(&stmt));
                in_scope.then_some(index)
            });
        self.liveness
            .for_each_use(&self.graph, locals, nodes, |mention, live| {
                mentions.push((mention, self.is_among(live, id)));
            });
        mentions
    }
}
