//! Finds where the order of the arms would let rustc infer another type than the source does.
//!
//! A segment that steps over a yielding branch or loop has the statements after it, while those
//! inside come only in later arms. If both sides use a local whose type is still open, the wrong
//! side would settle it, and a coercion there could choose another method. So the segment ends at a
//! join after what it has stepped over, and the rest gets a later arm.
//!
//! A join cannot pass on a borrow, such as a binding in the second arm of `match &command`. There it
//! is made only if each side names an outer local whose own type is open.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};

use super::{Facts, Plan};
use crate::ir::{Block, Body, Code, Event, Form, Kind, LocalId, Shape, Stmt, StmtId, Usage};
use crate::syntax::tokens::is_punct;

/// Something whose type rustc may still have to infer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Open {
    Local(LocalId),
    /// The function's `impl Trait` result.
    Output,
}

/// A statement, without those inside it.
struct Step<'b> {
    stmt: &'b Stmt,
    segment: usize,
    /// Which steps are the rest of its block.
    block_ends_at: usize,
    uses: Vec<(Open, Usage)>,
    binds: Vec<LocalId>,
}

impl Step<'_> {
    /// Whether its segment steps over `earlier`, which only a later arm has.
    fn skips(&self, earlier: &Self, plan: &Plan<'_>) -> bool {
        earlier.segment > self.segment && earlier.stmt.id >= plan.segments[self.segment].starts_at()
    }
}

/// The statements that have to become joins. Each changes what comes after it, so ask again.
pub fn missing_joins(facts: &Facts<'_>, plan: &Plan<'_>, output_is_open: bool) -> BTreeSet<StmtId> {
    let (body, mut steps) = (plan.body, Vec::new());
    collect(&body.block, output_is_open, plan, &mut steps);
    let (mut families, mut latest) = (Families::default(), 0);
    let mut joins = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        // Most statements come in the latest segment so far.
        latest = latest.max(step.segment);
        if step.segment < latest
            && !joins.contains_key(&step.segment)
            && let Some(skipped) = settled_later(plan, step, &steps[..index], &families)
        {
            // The sooner the join, the fewer borrows would have to cross it.
            let is_on_the_way = |it: &&Step<'_>| {
                it.segment == step.segment
                    && it.block_ends_at > index
                    && matches!(it.stmt.kind, Kind::Code(..) | Kind::Branch(_))
            };
            let first = steps[skipped..index].iter().find(is_on_the_way);
            let at = first.unwrap_or(step).stmt.id;
            let is_shared = |&(open, usage): &(Open, Usage)| {
                let is_akin = |other| {
                    matches!(other, Open::Local(id) if body.locals[id].in_scope_at(at))
                        && is_open_by_itself(body, other, Usage::Read)
                        && families.of(other) == families.of(open)
                };
                let names_it =
                    |it: &Step<'_>| it.uses.iter().any(|it| it.0 == open || is_akin(it.0));
                is_open_by_itself(body, open, usage)
                    && (steps[..index].iter()).any(|it| step.skips(it, plan) && names_it(it))
            };
            if step.uses.iter().any(is_shared) || !cuts_a_borrow(facts, plan, at) {
                joins.insert(step.segment, at);
            }
        }
        let bound = step.binds.iter().map(|&local| Open::Local(local));
        families.unite(step.uses.iter().map(|it| it.0).chain(bound));
    }
    joins.into_values().collect()
}

/// The last step `before` that only a later arm has, and that may settle a type which `step` depends on.
fn settled_later(
    plan: &Plan<'_>,
    step: &Step<'_>,
    before: &[Step<'_>],
    families: &Families,
) -> Option<usize> {
    let needed: BTreeSet<_> = (step.uses.iter())
        .filter(|&&(open, usage)| depends_on_type(plan.body, step, open, usage))
        .map(|&(open, _)| families.of(open))
        .collect();
    let settles = |it: &Step<'_>| {
        let mut used = it.uses.iter().map(|&(open, _)| families.of(open));
        step.skips(it, plan) && used.any(|it| needed.contains(&it))
    };
    before.iter().rposition(settles)
}

fn collect<'b>(block: &'b Block, output_is_open: bool, plan: &Plan<'_>, steps: &mut Vec<Step<'b>>) {
    let (body, mut own) = (plan.body, Vec::new());
    let is_open = |&id: &LocalId| !body.locals[id].is_lent() && !body.locals[id].is_typed();
    for stmt in &block.stmts {
        let Some(&segment) = plan.first_copies.get(&stmt.id) else {
            continue;
        };
        let events = stmt.code().into_iter().flat_map(Code::events);
        let mut uses = Vec::from_iter(events.filter_map(|event| match event {
            Event::Mention(it) if is_open(&it.local) => Some((Open::Local(it.local), it.usage)),
            Event::Return if output_is_open => Some((Open::Output, Usage::Assign)),
            _ => None,
        }));
        let mut binds = match &stmt.kind {
            Kind::Code(_, binds) => binds.clone(),
            Kind::Declare(local) => vec![*local],
            Kind::Branch(branch) => match &branch.form {
                Form::LetElse(binds) => binds.clone(),
                _ => Vec::from_iter(branch.arms.iter().flat_map(|arm| arm.block.binds.clone())),
            },
            Kind::Yield(id) => {
                let inputs = body.yields[id.0].inputs().filter(is_open);
                uses.extend(inputs.map(|local| (Open::Local(local), Usage::Move)));
                Vec::from_iter(body.yields[id.0].result)
            }
            Kind::Block(_) | Kind::Loop(_) => Vec::new(),
        };
        binds.retain(is_open);
        own.push(steps.len());
        steps.push(Step {
            stmt,
            segment,
            block_ends_at: 0,
            uses,
            binds,
        });
        (stmt.blocks().into_iter()).for_each(|it| collect(it, output_is_open, plan, steps));
    }
    for index in own {
        steps[index].block_ends_at = steps.len();
    }
}

/// Whether a join before `at` may have to pass on a borrow of a local or a temporary. What some yield holds is none.
fn cuts_a_borrow(facts: &Facts<'_>, plan: &Plan<'_>, at: StmtId) -> bool {
    let (locals, passed) = (facts.locals, facts.at_join(at).map(|it| it.held));
    passed.into_iter().flatten().any(|id| {
        (locals[id].is_users() || locals[id].is_cursor())
            && (locals[id].borrows.iter().any(|&it| !locals[it].is_lent())
                || locals[id].offered.is_some())
            && !plan.held().any(|it| it == id)
    })
}

/// Whether the use depends on a type that does not come from a borrow, or from a wait.
fn is_open_by_itself(body: &Body, open: Open, usage: Usage) -> bool {
    let Open::Local(id) = open else { return true };
    let local = &body.locals[id];
    let is_derived = !local.borrows.is_empty() || local.may_be_rebuilt();
    !local.is_generated()
        && (local.mutable || local.late_init || !is_derived)
        && (local.shape != Shape::Scalar || usage == Usage::Unknown)
}

/// Nothing coerces to a number, so its type matters only for finding a method.
fn depends_on_type(body: &Body, step: &Step<'_>, open: Open, usage: Usage) -> bool {
    match open {
        Open::Local(local) if body.locals[local].shape == Shape::Scalar => {
            usage == Usage::Unknown
                || (step.stmt.code().iter()).any(|code| looks_into_brackets(code.tokens.clone()))
        }
        _ => true,
    }
}

/// Whether it has `(..).name` or `[..].name`, where the type of something inside may matter.
fn looks_into_brackets(tokens: TokenStream) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) if !group.stream().is_empty() => {
            is_punct(tokens.get(index + 1), '.') || looks_into_brackets(group.stream())
        }
        _ => false,
    })
}

/// What has been used together may share a part of its type.
#[derive(Default)]
struct Families(BTreeMap<Open, Open>);

impl Families {
    fn of(&self, mut member: Open) -> Open {
        while let Some(&elder) = self.0.get(&member) {
            member = elder;
        }
        member
    }

    fn unite(&mut self, members: impl Iterator<Item = Open>) {
        let mut heads: BTreeSet<_> = members.map(|member| self.of(member)).collect();
        if let Some(eldest) = heads.pop_first() {
            self.0.extend(heads.into_iter().map(|head| (head, eldest)));
        }
    }
}
