//! Which locals may still be used, at the start of each node.

use std::collections::BTreeSet;

use crate::ir::graph::{Effect, Graph, NodeId};
use crate::ir::locals::{LocalId, Locals};
use crate::ir::{Mention, Usage};

pub struct Liveness(Vec<BTreeSet<LocalId>>);

impl Liveness {
    pub fn of(graph: &Graph, locals: &Locals) -> Self {
        let mut liveness = Self(vec![BTreeSet::new(); graph.nodes.len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, node) in graph.nodes.iter().enumerate().rev() {
                let mut live = liveness.after(graph, NodeId(index));
                node.effects
                    .iter()
                    .rev()
                    .for_each(|effect| step_back(&mut live, effect, locals));
                changed |= live.len() != liveness.0[index].len();
                liveness.0[index] = live;
            }
        }
        liveness
    }

    pub fn at(&self, node: NodeId) -> &BTreeSet<LocalId> {
        &self.0[node.0]
    }

    /// Visits each use of a local in `nodes`, with the locals that are live just after it.
    pub fn for_each_use<'g>(
        &self,
        graph: &'g Graph,
        locals: &Locals,
        nodes: impl Iterator<Item = usize>,
        mut visit: impl FnMut(&'g Mention, &BTreeSet<LocalId>),
    ) {
        for index in nodes.filter(|&index| !graph.nodes[index].effects.is_empty()) {
            let mut live = self.after(graph, NodeId(index));
            for effect in graph.nodes[index].effects.iter().rev() {
                if let Effect::Mention(mention) = effect {
                    visit(mention, &live);
                }
                step_back(&mut live, effect, locals);
            }
        }
    }

    fn after(&self, graph: &Graph, node: NodeId) -> BTreeSet<LocalId> {
        match graph.nodes[node.0].next[..] {
            [only] => self.at(only).clone(),
            ref several => several
                .iter()
                .flat_map(|&next| self.at(next))
                .copied()
                .collect(),
        }
    }
}

/// Turns what is live after `effect` into what is live before it.
fn step_back(live: &mut BTreeSet<LocalId>, effect: &Effect, locals: &Locals) {
    match effect {
        Effect::Bind(local) | Effect::Declare(local) => _ = live.remove(local),
        Effect::Mention(mention) => {
            let local = &locals[mention.local];
            live.remove(&mention.local);
            // Holding an immutable local up to a write lets rustc refuse the write.
            if mention.usage != Usage::Assign || !(local.mutable || local.late_init) {
                locals.add_with_needs(live, mention.local);
            }
        }
    }
}
