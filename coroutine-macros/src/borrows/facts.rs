//! What the body does to the roots of a borrow while that is in use.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use super::Walk;
use crate::analyse::contents::Contents;
use crate::analyse::graph::{Effect, Graph};
use crate::analyse::liveness::Liveness;
use crate::front::context::Context;
use crate::ir::locals::{Borrowed, LocalId, Origin};
use crate::ir::{Body, Mention, Role, StmtId, Usage, YieldId};

pub struct Facts {
    graph: Graph,
    liveness: Liveness,
    contents: OnceCell<Contents>,
}

/// What is known of the way to one borrowed place.
#[derive(Clone, Copy, Default, Debug, PartialEq)]
pub struct Way {
    /// The fewest fields that lead to a part which the body may change, by a method, say. A shared
    /// reference from there on could be pointed elsewhere.
    pub touched_from: Option<usize>,
    /// Whether a macro names such a part, and so may assign to a `&mut` too.
    pub named_by_macro: bool,
    /// Whether nothing else needs the root after the borrow's yields, so that a `&mut` can stay lent.
    pub is_given_up: bool,
}

impl Facts {
    pub fn of(body: &Body) -> Self {
        Self::with_sources(body, [])
    }

    /// As if each statement bound its source already. In a loop, one that nothing binds would seem
    /// to be in use from one pass to the next.
    pub fn with_sources(body: &Body, sources: impl IntoIterator<Item = (StmtId, LocalId)>) -> Self {
        let mut graph = Graph::of(body);
        for (stmt, source) in sources {
            let start = &mut graph.nodes[graph.statements[&stmt].0];
            start.effects.insert(0, Effect::Bind(source));
        }
        let liveness = Liveness::of(&graph, &body.locals);
        let contents = OnceCell::new();
        Self {
            graph,
            liveness,
            contents,
        }
    }

    pub fn yields(&self) -> impl Iterator<Item = (StmtId, &BTreeSet<LocalId>)> {
        let nodes = self.graph.yields.values();
        nodes.filter_map(|&id| Some((self.graph.nodes[id.0].suspends?, self.liveness.at(id))))
    }

    /// The yields after which `local` is used, and all that is used after each.
    pub fn yields_holding(
        &self,
        local: LocalId,
    ) -> impl Iterator<Item = (YieldId, &BTreeSet<LocalId>)> {
        let yields = self.graph.yields.iter();
        let yields = yields.map(|(&id, &node)| (id, self.liveness.at(node)));
        yields.filter(move |(_, live)| live.contains(&local))
    }

    fn mentions(&self, local: LocalId) -> impl Iterator<Item = &Mention> {
        let effects = self.graph.nodes.iter().flat_map(|node| &node.effects);
        effects.filter_map(move |effect| match effect {
            Effect::Mention(mention) if mention.local == local => Some(mention),
            _ => None,
        })
    }

    /// Whether the body assigns to a place on the way to `place`. A `&mut` that is replaced leaves what
    /// it had lent to the borrower.
    pub fn is_redirected(&self, place: &Borrowed) -> bool {
        let mut mentions = self.mentions(place.root);
        mentions.any(|it| it.role == Role::Assignee && place.leads_through(it))
    }

    pub fn is_assigned(&self, local: LocalId) -> bool {
        self.mentions(local).any(|it| it.usage == Usage::Assign)
    }

    /// Whether `local` is called or passed by value, and is still in use after that.
    pub fn is_used_twice(&self, body: &Body, local: LocalId) -> bool {
        let mentions = self.mentions_while_live(body, local);
        mentions.iter().any(|it| {
            it.local == local
                && it.role == Role::Other
                && !it.may_hide_a_move
                && matches!(it.usage, Usage::Move | Usage::Unknown)
        })
    }

    /// Whether a yield holds it: because it is used later, or has not been used at all by then.
    pub fn crosses_a_yield(&self, body: &Body, id: LocalId) -> bool {
        let local = &body.locals[id];
        self.graph.yields.values().any(|&node| {
            let is_unused = || {
                let contents = || Contents::of(&self.graph, &self.liveness, body);
                let snapshot = self.contents.get_or_init(contents).at(node);
                snapshot.is_some_and(|it| it.get(id).keeps_unused(local))
            };
            self.graph.nodes[node.0]
                .suspends
                .is_some_and(|at| local.in_scope_at(at))
                && (self.liveness.at(node).contains(&id) || (local.drop_matters() && is_unused()))
        })
    }

    /// The same, or for a cursor whether one of its items does. An unused one is held to the end of
    /// its pass, even if no other pass follows.
    pub fn crosses_with_items(&self, body: &Body, id: LocalId) -> bool {
        body.locals.iter().any(|(other, local)| {
            let is_item = matches!(&local.origin, Origin::Item(item) if item.cursor == id);
            (other == id || is_item) && self.crosses_a_yield(body, other)
        })
    }

    /// Whether the body would notice if `name` borrowed from the machine, rather than from a constant.
    pub fn may_need_static(&self, body: &Body, name: LocalId, context: &Context) -> bool {
        let is_passed_on = |it: &Mention| matches!(it.usage, Usage::Move | Usage::Borrow);
        body.locals[name].mentioned
            && (context.derives.iter().next().is_some() || self.mentions(name).any(is_passed_on))
    }

    /// One for each of the walk's places, unless the body surely changes the way to one of them.
    pub fn ways(&self, written: &Self, body: &Body, walk: &Walk) -> Option<Vec<Way>> {
        let mentions = self.mentions_while_live(body, walk.source);
        let way = |(place, root): (&super::recipe::Place, &Option<LocalId>)| {
            let Some(root) = *root else {
                return Some(Way::default());
            };
            let borrowed = Borrowed::new(root, place.projections());
            let mut yields = self.yields().zip(written.yields());
            let mut way = Way {
                is_given_up: !yields.any(|((_, linked), (_, live))| {
                    linked.contains(&walk.source) && live.contains(&root)
                }),
                ..Way::default()
            };
            for mention in mentions.iter().filter(|it| borrowed.leads_through(it)) {
                match mention.usage {
                    Usage::Assign | Usage::Change | Usage::BorrowMut => return None,
                    Usage::Read | Usage::Borrow => continue,
                    Usage::Move | Usage::Take | Usage::Unknown => {}
                }
                let depth = crate::syntax::place::without_derefs(&mention.steps).len();
                way.touched_from = Some(way.touched_from.unwrap_or(depth).min(depth));
                way.named_by_macro |= mention.role == Role::MacroArgument;
            }
            Some(way)
        };
        let places = walk.recipe.places().into_iter();
        places.zip(&walk.roots).map(way).collect()
    }

    fn mentions_while_live(&self, body: &Body, local: LocalId) -> Vec<&Mention> {
        let mut mentions = Vec::new();
        let (scope, mut in_scope) = (&body.locals[local].scope, false);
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
            .for_each_use(&self.graph, &body.locals, nodes, |mention, live| {
                mentions.extend(live.contains(&local).then_some(mention));
            });
        mentions
    }

    pub fn is_live(&self, stmt: StmtId, local: LocalId) -> bool {
        self.liveness
            .at(self.graph.statements[&stmt])
            .contains(&local)
    }

    /// The statements in `scope` from which `local` may be used.
    pub fn live_in(&self, scope: Range<StmtId>, local: LocalId) -> impl Iterator<Item = StmtId> {
        let statements = self.graph.statements.range(scope).map(|(&stmt, _)| stmt);
        statements.filter(move |&stmt| self.is_live(stmt, local))
    }
}
