//! Where each local is in use, in the body as it is written.

use std::collections::{BTreeMap, BTreeSet};

use crate::analyse::Facts;
use crate::ir::graph::NodeId;
use crate::ir::{Body, LocalId, Mention, Offer, StmtId};

/// What each yield holds, or takes again.
pub type Held = BTreeMap<StmtId, BTreeSet<LocalId>>;

pub struct InUse<'b> {
    pub facts: Facts<'b>,
    pub held: Held,
    /// The borrows of each local that would be taken again, and so keep it in use.
    borrowers: BTreeMap<LocalId, BTreeSet<LocalId>>,
}

impl<'b> InUse<'b> {
    pub fn of(body: &'b Body, offers: &[(StmtId, Offer)]) -> Self {
        let (facts, mut borrowers) = (Facts::of(body), BTreeMap::<_, BTreeSet<_>>::new());
        // A borrow of a borrow puts the outer one to use, so the inner ones come first.
        for (_, offer) in offers.iter().rev() {
            let Offer::Walk(walk) = offer else { continue };
            let mut users = borrowers.get(&offer.user()).cloned().unwrap_or_default();
            users.insert(offer.user());
            for root in body.locals.with_needs(walk.roots.iter().flatten().copied()) {
                borrowers.entry(root).or_default().extend(&users);
            }
        }
        let yields = facts.graph.yields.values();
        let held = yields.map(|&node| facts.needed_at_yield(node)).collect();
        Self {
            facts,
            held,
            borrowers,
        }
    }

    fn is_among(&self, live: &BTreeSet<LocalId>, id: LocalId) -> bool {
        live.contains(&id) || (self.borrowers.get(&id)).is_some_and(|it| !it.is_disjoint(live))
    }

    pub fn at(&self, node: NodeId, id: LocalId) -> bool {
        self.is_among(self.facts.liveness.at(node), id)
    }

    /// The yields over which `id` is in use, with what each holds.
    pub fn yields(&self, id: LocalId) -> impl Iterator<Item = (&StmtId, &BTreeSet<LocalId>)> {
        let in_scope = self.held.range(self.facts.locals[id].scope.clone());
        in_scope.filter(move |(_, held)| self.is_among(held, id))
    }

    /// The uses of locals in the scope of `id`, and whether that is still in use after each.
    pub fn mentions(&self, id: LocalId) -> Vec<(&Mention, bool)> {
        let (scope, mut mentions) = (&self.facts.locals[id].scope, Vec::new());
        self.facts
            .for_each_use(&|stmt| scope.contains(&stmt), |mention, live| {
                mentions.push((mention, self.is_among(live, id)));
            });
        mentions
    }

    /// For each statement that runs on a resume, the look-ups in use there that can leave their block.
    pub fn look_ups_that_may_fail(&self) -> BTreeMap<StmtId, Vec<LocalId>> {
        let (graph, mut found) = (&self.facts.graph, BTreeMap::<_, Vec<_>>::new());
        let resumes = graph.yields.values().map(|it| graph.nodes[it.0].next[0]);
        let on_resume = graph.reachable(resumes.chain([NodeId(0)]), &(0..graph.nodes.len()));
        let on_resume = BTreeSet::from_iter(on_resume);
        let locals = self.facts.locals;
        for (id, local) in locals.iter().filter(|it| locals.may_fail(it.0)) {
            for (&stmt, &node) in graph.statements.range(local.scope.clone()) {
                if on_resume.contains(&node) && self.at(node, id) {
                    found.entry(stmt).or_default().push(id);
                }
            }
        }
        found
    }
}
