//! Finds where the order of the arms would let rustc infer another type than the source does.
//!
//! A segment that steps over a yielding branch or loop has the statements after it, while those
//! inside come only in later arms. If both sides use a local whose type is still open, the wrong
//! side would settle it, and a coercion there could choose another method. Such a segment rehearses
//! what it steps over: it has those statements too, in their places, as code that never runs.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};

use super::Plan;
use crate::ir::locals::{Local, LocalId, Shape};
use crate::ir::{Block, Body, Code, Event, Form, Kind, Stmt, StmtId, Usage};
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
    uses: Vec<(Open, Usage)>,
    binds: Vec<LocalId>,
}

pub fn mark_rehearsals(body: &Body, output_is_open: bool, plan: &mut Plan<'_>) {
    let mut steps = Vec::new();
    collect(&body.block, body, output_is_open, plan, &mut steps);
    steps.sort_by_key(|step| step.stmt.id);
    let (mut families, mut latest) = (Families::default(), 0);
    for (index, step) in steps.iter().enumerate() {
        // Most statements come in the latest segment so far.
        latest = latest.max(step.segment);
        if step.segment < latest
            && let Some(skipped) = to_rehearse(body, plan, step, &steps[..index], &families)
        {
            let segment = &mut plan.segments[step.segment];
            segment.rehearses_to = Some(step.stmt.id);
            segment.unrehearsed = left_out(body, &skipped);
        }
        let bound = step
            .binds
            .iter()
            .filter(|&&local| is_open(&body.locals[local]));
        let used = step.uses.iter().map(|&(open, _)| open);
        families.unite(used.chain(bound.map(|&local| Open::Local(local))));
    }
}

/// What the segment of `step` has stepped over, if that may settle a type which `step` depends on.
fn to_rehearse<'s>(
    body: &Body,
    plan: &Plan<'_>,
    step: &Step<'_>,
    before: &'s [Step<'s>],
    families: &Families,
) -> Option<Vec<&'s Step<'s>>> {
    let needed: BTreeSet<_> = (step.uses.iter())
        .filter(|&&(open, usage)| depends_on_type(body, step, open, usage))
        .map(|&(open, _)| families.of(open))
        .collect();
    let start = plan.segments[step.segment].starts_at();
    let since = &before[before.partition_point(|earlier| earlier.stmt.id < start)..];
    let skipped: Vec<_> = since
        .iter()
        .filter(|earlier| earlier.segment != step.segment)
        .collect();
    let comes_later = skipped
        .iter()
        .filter(|earlier| earlier.segment > step.segment);
    let mut settled = comes_later.flat_map(|earlier| &earlier.uses);
    (settled.any(|&(open, _)| needed.contains(&families.of(open)))).then_some(skipped)
}

fn collect<'b>(
    block: &'b Block,
    body: &Body,
    output_is_open: bool,
    plan: &Plan<'_>,
    steps: &mut Vec<Step<'b>>,
) {
    for stmt in block
        .stmts
        .iter()
        .filter(|stmt| plan.runs_on_resume(stmt.id))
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
        steps.push(Step {
            stmt,
            segment: plan.first_copies[&stmt.id],
            uses,
            binds,
        });
        for inner in stmt.blocks() {
            collect(inner, body, output_is_open, plan, steps);
        }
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

/// The statements that cannot be rehearsed: those that leak a type, and those that share a local with
/// one that is left out, since that one may have settled the local's type.
fn left_out(body: &Body, skipped: &[&Step<'_>]) -> BTreeSet<StmtId> {
    let (mut left_out, mut unsettled) = (BTreeSet::new(), BTreeSet::new());
    let mut open = leaking(body, skipped);
    while !open.is_empty() {
        for stmt in open {
            stmt.for_each(&mut |inner| _ = left_out.insert(inner.id));
        }
        let (gone, kept): (Vec<&Step<'_>>, Vec<_>) =
            (skipped.iter()).partition(|step| left_out.contains(&step.stmt.id));
        for step in gone {
            unsettled.extend(step.uses.iter().map(|it| it.0));
            unsettled.extend(step.binds.iter().map(|&local| Open::Local(local)));
        }
        let shares_one = |step: &&Step<'_>| {
            let code = step.stmt.code().into_iter();
            let mut named: Vec<_> = code.flat_map(Code::mentions).map(|it| it.local).collect();
            // The items of a loop have their type from its cursor.
            if !named.iter().any(|&it| body.locals[it].is_cursor()) {
                named.extend(&step.binds);
            }
            if let Kind::Yield(id) = step.stmt.kind {
                named.extend(body.yields[id.0].inputs());
            }
            let mut all =
                (named.into_iter().map(Open::Local)).chain(step.uses.iter().map(|it| it.0));
            all.any(|open| unsettled.contains(&open))
        };
        open = kept
            .into_iter()
            .filter(shares_one)
            .map(|it| it.stmt)
            .collect();
    }
    left_out
}

/// A copy of a closure has a type of its own. These statements could put it in a local outside the copy.
fn leaking<'s>(body: &Body, skipped: &[&Step<'s>]) -> Vec<&'s Stmt> {
    let (mut own, mut tainted, mut leaking) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for step in skipped {
        let binds = step.binds.iter().map(|&local| Open::Local(local));
        own.extend(binds.clone());
        if step.stmt.code().iter().any(|code| code.leaks_a_type)
            || step.uses.iter().any(|(open, _)| tainted.contains(open))
        {
            let changes = (step.uses.iter()).filter(|it| may_take_a_type(body, it.0, it.1));
            let changed = changes.map(|it| it.0);
            leaking.extend(
                changed
                    .clone()
                    .any(|it| !own.contains(&it))
                    .then_some(step.stmt),
            );
            tainted.extend(binds.chain(changed));
        }
    }
    leaking
}

fn may_take_a_type(body: &Body, open: Open, usage: Usage) -> bool {
    let can_change = match open {
        Open::Local(local) => {
            let local = &body.locals[local];
            local.shape != Shape::Scalar
                && (local.mutable || local.deferred || local.shape == Shape::UniqueRef)
        }
        Open::Output => true,
    };
    can_change
        && !matches!(
            usage,
            Usage::Move | Usage::Take | Usage::Read | Usage::Borrow
        )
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
