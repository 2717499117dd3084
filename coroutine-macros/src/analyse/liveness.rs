//! Which locals may still be used, at the start of each node.

use std::collections::BTreeSet;

use crate::ir::graph::{Effect, Graph, Node, NodeId};
use crate::ir::{LocalId, Locals, Usage};

pub struct Liveness(Vec<BTreeSet<LocalId>>);

impl Liveness {
    pub fn of(graph: &Graph, locals: &Locals) -> Self {
        let mut liveness = Self(vec![BTreeSet::new(); graph.nodes.len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, node) in graph.nodes.iter().enumerate().rev() {
                let mut live = liveness.after(node);
                (node.effects.iter().rev()).for_each(|it| step_back(&mut live, it, locals));
                changed |= live.len() != liveness.0[index].len();
                liveness.0[index] = live;
            }
        }
        liveness
    }

    pub fn at(&self, node: NodeId) -> &BTreeSet<LocalId> {
        &self.0[node.0]
    }

    pub fn after(&self, node: &Node) -> BTreeSet<LocalId> {
        match &node.next[..] {
            &[only] => self.at(only).clone(),
            all => all.iter().flat_map(|&it| self.at(it)).copied().collect(),
        }
    }

    pub fn is_live_after(&self, node: &Node, id: LocalId) -> bool {
        node.next.iter().any(|&next| self.at(next).contains(&id))
    }
}

/// Turns what is live after `effect` into what is live before it.
pub fn step_back(live: &mut BTreeSet<LocalId>, effect: &Effect, locals: &Locals) {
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
