//! Finds where the order of the arms would let rustc infer another type than the source does.
//!
//! A segment that steps over a yielding branch or loop has the statements after it, while those
//! inside come only in later arms. If both sides use a local whose type is still open, the wrong
//! side would settle it, and a coercion there could choose another method. So the segment ends at a
//! join after what it has stepped over, and the rest gets a later arm.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};

use super::Plan;
use crate::ir::locals::{Local, LocalId, Shape};
use crate::ir::{Block, Body, Event, Form, Kind, Stmt, StmtId, Usage};
use crate::syntax::tokens::is_punct;
use crate::syntax::types;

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

/// The statements that have to become joins. Each changes what comes after it, so ask again.
pub fn missing_joins(body: &Body, output_is_open: bool, plan: &Plan<'_>) -> Vec<StmtId> {
    let mut steps = Vec::new();
    collect(&body.block, body, output_is_open, plan, &mut steps);
    let (mut families, mut latest) = (Families::default(), 0);
    let mut joins = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        // Most statements come in the latest segment so far.
        latest = latest.max(step.segment);
        if step.segment < latest
            && !joins.contains_key(&step.segment)
            && let Some(skipped) = settled_later(body, plan, step, &steps[..index], &families)
        {
            // The sooner the join, the fewer borrows would have to cross it.
            let is_on_the_way = |it: &&Step<'_>| {
                it.segment == step.segment
                    && it.block_ends_at > index
                    && matches!(it.stmt.kind, Kind::Code(..) | Kind::Branch(_))
            };
            let first = steps[skipped..index].iter().find(is_on_the_way);
            joins.insert(step.segment, first.unwrap_or(step).stmt.id);
        }
        let bound = step
            .binds
            .iter()
            .filter(|&&local| is_open(&body.locals[local]));
        let used = step.uses.iter().map(|&(open, _)| open);
        families.unite(used.chain(bound.map(|&local| Open::Local(local))));
    }
    joins.into_values().collect()
}

/// The last step `before` that only a later arm has, and that may settle a type which `step` depends on.
fn settled_later(
    body: &Body,
    plan: &Plan<'_>,
    step: &Step<'_>,
    before: &[Step<'_>],
    families: &Families,
) -> Option<usize> {
    let needed: BTreeSet<_> = (step.uses.iter())
        .filter(|&&(open, usage)| depends_on_type(body, step, open, usage))
        .map(|&(open, _)| families.of(open))
        .collect();
    let start = plan.segments[step.segment].starts_at();
    let settles = |it: &Step<'_>| {
        let mut used = it.uses.iter().map(|&(open, _)| families.of(open));
        it.segment > step.segment && it.stmt.id >= start && used.any(|it| needed.contains(&it))
    };
    before.iter().rposition(settles)
}

fn collect<'b>(
    block: &'b Block,
    body: &Body,
    output_is_open: bool,
    plan: &Plan<'_>,
    steps: &mut Vec<Step<'b>>,
) {
    let mut own = Vec::new();
    for stmt in block
        .stmts
        .iter()
        .filter(|stmt| plan.first_copies.contains_key(&stmt.id))
    {
        let mut uses = Vec::new();
        for code in stmt.code() {
            code.for_each_event(&mut |event| match event {
                Event::Mention(mention) => uses.push((Open::Local(mention.local), mention.usage)),
                Event::Return if output_is_open => uses.push((Open::Output, Usage::Assign)),
                _ => {}
            });
        }
        let binds = match &stmt.kind {
            Kind::Code(_, binds) => binds.clone(),
            Kind::Declare(local) => vec![*local],
            Kind::Branch(branch) => match &branch.form {
                Form::LetElse(binds) => binds.clone(),
                _ => branch
                    .arms
                    .iter()
                    .flat_map(|arm| arm.block.binds.clone())
                    .collect(),
            },
            Kind::Yield(id) => {
                let this = &body.yields[id.0];
                uses.extend(this.inputs().map(|local| (Open::Local(local), Usage::Move)));
                this.result.into_iter().collect()
            }
            Kind::Block(_) | Kind::Loop(_) => Vec::new(),
        };
        uses.retain(
            |&(open, _)| !matches!(open, Open::Local(local) if !is_open(&body.locals[local])),
        );
        own.push(steps.len());
        steps.push(Step {
            stmt,
            segment: plan.first_copies[&stmt.id],
            block_ends_at: 0,
            uses,
            binds,
        });
        for inner in stmt.blocks() {
            collect(inner, body, output_is_open, plan, steps);
        }
    }
    for index in own {
        steps[index].block_ends_at = steps.len();
    }
}

fn is_open(local: &Local) -> bool {
    !local.is_lent() && !local.ty.as_ref().is_some_and(types::is_complete)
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
