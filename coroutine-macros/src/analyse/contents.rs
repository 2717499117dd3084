//! What each local may contain, at the start of each node.
//!
//! Liveness alone cannot say what to hold: a guard that nothing uses must live on, a local with no
//! value yet cannot be stored, and one that may have been moved cannot be passed anywhere.

use std::collections::BTreeMap;

use super::liveness::Liveness;
use crate::ir::graph::{Effect, Graph, Node, NodeId};
use crate::ir::{Local, LocalId, Locals, Mention, Role, Usage};

/// A set of possibilities, one for each way of getting here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Content(u16);

impl Content {
    /// Declared, and not yet assigned.
    pub const UNSET: Self = Self(1);
    /// A value that nothing has used.
    pub const FRESH: Self = Self(2);
    /// A value that has only been borrowed.
    pub const WHOLE: Self = Self(4);
    /// A value that may have been moved.
    pub const UNSURE: Self = Self(8);
    /// Moved, unless it is `Copy` and so has nothing to drop.
    pub const MOVED: Self = Self(16);
    /// Dropped before a yield.
    pub const DROPPED: Self = Self(32);
    /// A value of which a part may have been moved.
    pub const PARTLY: Self = Self(64);
    /// A value of which a pattern has bound every part.
    pub const EMPTIED: Self = Self(128);
    /// A value that has been moved if it is a standard container, and otherwise may have been.
    pub const CONSUMED: Self = Self(256);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn may_be(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn may_have_value(self) -> bool {
        self.0 & !Self::UNSET.or(Self::MOVED).or(Self::DROPPED).0 != 0
    }

    pub fn surely_has_value(self) -> bool {
        self.0 & !Self::FRESH.or(Self::WHOLE).0 == 0
    }

    /// Whether a yield holds the local although nothing uses it later.
    pub fn keeps_unused(self, local: &Local) -> bool {
        self == Self::FRESH
            && local.drop_matters()
            && (!local.mentioned || local.borrows.is_empty())
    }

    fn after(self, mention: &Mention) -> Self {
        let is_whole = mention.steps.is_empty();
        let consumes = mention.role
            == Role::Receiver {
                consumes: Some(true),
            };
        match mention.usage {
            Usage::Assign => Self::FRESH,
            Usage::Move => Self::MOVED,
            _ if mention.empties => Self::EMPTIED,
            Usage::Unknown if is_whole && consumes => Self::CONSUMED,
            Usage::Unknown if is_whole => Self::UNSURE,
            Usage::Take | Usage::Unknown => Self::PARTLY,
            _ if is_whole || self.surely_has_value() => Self::WHOLE,
            _ => Self::PARTLY,
        }
    }
}

/// A local that is missing was dropped.
#[derive(Clone, Default, PartialEq)]
pub struct Snapshot(BTreeMap<LocalId, Content>);

impl Snapshot {
    pub fn get(&self, local: LocalId) -> Content {
        self.0.get(&local).copied().unwrap_or(Content::DROPPED)
    }

    pub fn iter(&self) -> impl Iterator<Item = (LocalId, Content)> {
        self.0.iter().map(|(&local, &content)| (local, content))
    }

    pub fn apply(&mut self, effect: &Effect, locals: &Locals) {
        let (local, content) = match effect {
            Effect::Bind(local) => (*local, Content::FRESH),
            Effect::Declare(local) => (*local, Content::UNSET),
            Effect::Mention(mention) => (mention.local, self.get(mention.local).after(mention)),
        };
        if locals[local].is_stored() {
            self.0.insert(local, content);
        }
    }

    fn merge(&self, other: &Self) -> Self {
        let both = |&local| (local, self.get(local).or(other.get(local)));
        Self(self.0.keys().chain(other.0.keys()).map(both).collect())
    }

    /// Turns what is known before `node` into what is known after it.
    fn pass(&mut self, node: &Node, liveness: &Liveness, locals: &Locals) {
        for effect in &node.effects {
            self.apply(effect, locals);
            // A method has not taken a local that is used again.
            if let Effect::Mention(it) = effect
                && matches!(it.role, Role::Receiver { .. })
                && matches!(self.get(it.local), Content::UNSURE | Content::CONSUMED)
                && liveness.is_live_after(node, it.local)
            {
                self.0.insert(it.local, Content::WHOLE);
            }
        }
        let Some(stmt) = node.suspends else { return };
        self.0.retain(|&id, content| {
            let (local, is_live) = (&locals[id], liveness.is_live_after(node, id));
            if is_live && !matches!(*content, Content::UNSET | Content::FRESH) {
                *content = Content::WHOLE;
            }
            let is_empty = !content.may_have_value() && (local.drop_matters() || local.late_init);
            local.in_scope_at(stmt) && (is_live || content.keeps_unused(local) || is_empty)
        });
    }
}

/// Nothing is known of a node that cannot be reached.
pub struct Contents(Vec<Option<Snapshot>>);

impl Contents {
    pub fn of(graph: &Graph, liveness: &Liveness, locals: &Locals) -> Self {
        let mut before: Vec<Option<Snapshot>> = vec![None; graph.nodes.len()];
        before[0] = Some(Snapshot::default());
        let mut open = std::collections::BTreeSet::from([NodeId(0)]);
        while let Some(id) = open.pop_first() {
            let (node, mut after) = (&graph.nodes[id.0], before[id.0].clone().unwrap_or_default());
            after.pass(node, liveness, locals);
            for &next in &node.next {
                let known = &mut before[next.0];
                let merged = (known.as_ref()).map_or_else(|| after.clone(), |it| it.merge(&after));
                if known.as_ref() != Some(&merged) {
                    *known = Some(merged);
                    open.insert(next);
                }
            }
        }
        Self(before)
    }

    pub fn at(&self, node: NodeId) -> Option<&Snapshot> {
        self.0[node.0].as_ref()
    }
}
