//! `if` and `match`.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat};

use super::hoist::Role;
use super::{Lowerer, temporaries};
use crate::effects::{self, Dest, moves};
use crate::ir::{Arm, Block, Branch, Code, Event, Form, Kind, LabelId, LocalId, Mention, Usage};
use crate::resolve::Position;
use crate::syntax::search::Search;
use crate::syntax::{build, patterns, place};

const ALTERNATIVES: &str = "Rust tries a guard once for each side of a `|` that matches, so one that yields can only follow distinct literals or variants; write an arm for each alternative";

const CHANGING: &str = "this borrows from the world, which may change while a guard yields, so the later arms could see another value; match a copy or a clone";

/// Pushes the statements of one way through a branch.
pub type Fill<'f, 'a> = Box<dyn FnOnce(&mut Lowerer<'a>) + 'f>;

pub fn nothing<'f, 'a>() -> Fill<'f, 'a> {
    Box::new(|_| {})
}

pub fn leaving<'f, 'a>(label: LabelId) -> Fill<'f, 'a> {
    Box::new(move |lowerer| lowerer.jump(label))
}

/// What a `match` is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Head {
    Written,
    /// Its temporaries would last to the end of the statement around the `match`.
    OfAnOperand,
    /// The bindings borrow nothing that it names.
    NextItem,
}

/// An arm of a `match`, with its attributes.
pub struct Case<'f, 'a>(pub Vec<syn::Attribute>, pub Pat, pub Fill<'f, 'a>);

impl<'f, 'a> Case<'f, 'a> {
    pub fn new(pat: Pat, fill: impl FnOnce(&mut Lowerer<'a>) + 'f) -> Self {
        Self(Vec::new(), pat, Box::new(fill))
    }

    fn written(arm: syn::Arm, dest: &'f Dest) -> Self {
        let fill: Fill<'f, 'a> = Box::new(move |lowerer| lowerer.arm(*arm.body, dest));
        Self(arm.attrs, arm.pat, fill)
    }

    fn generated(pat: Pat, fill: Fill<'f, 'a>) -> Self {
        let allow = build::allow(code!(unreachable_patterns, unused_variables, unused_mut));
        Self(vec![allow], pat, fill)
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn if_else(&mut self, branch: syn::ExprIf, dest: &Dest) {
        let otherwise = branch.else_branch.map(|(_, otherwise)| *otherwise);
        let otherwise = otherwise.unwrap_or_else(|| build::unit(branch.if_token.span));
        self.conditional(
            *branch.cond,
            Box::new(|lowerer| lowerer.arm(build::block_expr(branch.then_branch), dest)),
            Box::new(|lowerer| lowerer.arm(otherwise, dest)),
        );
    }

    /// Fills the open block with the body of an arm.
    fn arm(&mut self, body: Expr, dest: &Dest) {
        let ending = moves::Ending::of(place::endings(&body), self.env.sites);
        match body {
            Expr::Block(it) if it.label.is_none() => self.block_contents(it.block, dest),
            other => self.put(dest, other),
        }
        for stmt in self.block.stmts.iter_mut().rev() {
            match &mut stmt.kind {
                Kind::Code(code, _) => ending.suspect(&mut code.flow),
                Kind::Declare(_) => {}
                _ => break,
            }
        }
    }

    pub(super) fn conditional(&mut self, cond: Expr, then: Fill<'_, 'a>, otherwise: Fill<'_, 'a>) {
        if !cond.needs_lowering() && !self.binds_a_name_twice(&cond) {
            return self.plain_if(cond, then, otherwise);
        }
        if patterns::of_lets(&cond).is_empty() {
            let span = cond.span();
            return self.nested(None, |lowerer| {
                let cond = lowerer.finished_test(cond, span);
                lowerer.plain_if(cond, then, otherwise);
            });
        }
        let done = self.env.label("chosen");
        self.nested(Some(done), |lowerer| {
            lowerer.nested(None, |lowerer| lowerer.chain(cond, then_leave(then, done)));
            otherwise(lowerer);
        });
    }

    /// A hidden local can be held only if there is a statement between it and what hides it.
    fn binds_a_name_twice(&self, cond: &Expr) -> bool {
        let bindings = (patterns::of_lets(cond).into_iter()).flat_map(patterns::bindings);
        let mut seen = BTreeSet::new();
        let mut names = bindings.map(|it| self.env.sites.name(&it.ident));
        names.any(|name| !seen.insert(name))
    }

    /// Runs `then` if every link of `a && let P = b && ..` holds.
    fn chain(&mut self, cond: Expr, then: Fill<'_, 'a>) {
        match cond {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                self.chain(*both.left, Box::new(|it| it.chain(*both.right, then)));
            }
            Expr::Let(mut test) => {
                *test.expr = self.value(*test.expr);
                self.plain_if(Expr::Let(test), then, nothing());
            }
            link => self.conditional(link, then, nothing()),
        }
    }

    fn plain_if(&mut self, cond: Expr, then: Fill<'_, 'a>, otherwise: Fill<'_, 'a>) {
        let (id, pats) = (self.reserve(), patterns::of_lets(&cond));
        let lender = match &cond {
            Expr::Let(test) => self.lender(&test.pat, &test.expr),
            _ => None,
        };
        let mut walked = cond.clone();
        let mut head = self.env.expression(&mut walked);
        let mut borrows = self.env.locals.borrowed_by(&head);
        borrows.retain(|_| !pats.is_empty());
        let then = self.arm_block(&pats, &head, &borrows, then);
        for &id in &then.binds {
            self.env.locals[id].lender = lender.clone();
        }
        if temporaries::is_cut(&then) {
            self.check_condition(&mut walked, &cond);
            head.tokens = effects::head(walked);
        }
        let arms = vec![then.into(), self.scoped(otherwise).into()];
        self.push_at(id, Kind::Branch(Branch::new(Form::If, head, arms, borrows)));
    }

    /// The block of an arm that binds `pats` and has passed `test`. Its bindings may borrow `borrows`.
    fn arm_block(
        &mut self,
        pats: &[&Pat],
        test: &Code,
        borrows: &BTreeSet<LocalId>,
        fill: Fill<'_, 'a>,
    ) -> Block {
        self.scoped(|lowerer| {
            for pat in pats {
                let binds = lowerer.declare_all(&patterns::bindings(pat), pat, borrows);
                lowerer.block.binds.extend(binds);
            }
            lowerer.note_tested(test);
            fill(lowerer);
        })
    }

    /// Notes that a guard or a later link of a chain has used some of the open block's bindings.
    fn note_tested(&mut self, test: &Code) {
        let mut used = Code::default();
        for site in self.env.sites.within(test.tokens.clone()) {
            let found = self.env.find(&site.tag);
            if let Some(local) = found.filter(|local| self.block.binds.contains(local))
                && site.position != Position::Declaration
            {
                self.env.locals[local].mentioned = true;
                let mention = Mention::generated(local, Usage::Read, site.name.span());
                used.flow.push(Event::Mention(mention));
            }
        }
        if !used.flow.is_empty() {
            self.push_code(used);
        }
    }

    /// If it `is_an_operand`, its value should outlive its arms.
    pub(super) fn match_arms(&mut self, choice: syn::ExprMatch, dest: &Dest, is_an_operand: bool) {
        let scrutinee = self.value(*choice.expr);
        let guards_yield = choice.arms.iter().any(|arm| arm.pat.needs_lowering());
        let cases = choice.arms.into_iter().map(|it| Case::written(it, dest));
        match (guards_yield, is_an_operand) {
            (true, _) => self.match_with_yielding_guards(scrutinee, cases.collect(), is_an_operand),
            (_, true) => self.plain_match(scrutinee, cases.collect(), Head::OfAnOperand),
            _ => self.plain_match(scrutinee, cases.collect(), Head::Written),
        }
    }

    /// A `match` whose scrutinee and guards have no yield.
    pub(super) fn plain_match(&mut self, value: Expr, cases: Vec<Case<'_, 'a>>, kind: Head) {
        let id = self.reserve();
        let pats: Vec<_> = cases.iter().map(|it| it.1.clone()).collect();
        let (pats, mut walked) = (Vec::from_iter(&pats), value.clone());
        let head = self.env.scrutinee(&mut walked, &pats);
        let mut borrows = self.env.locals.borrowed_by(&head);
        borrows.retain(|_| kind != Head::NextItem);
        let lower_case = |Case(attrs, pat, fill)| {
            let (pattern, mut bound) = (self.env.pattern(&attrs, pat.clone()), vec![&pat]);
            if let Pat::Guard(guarded) = &pat {
                bound.extend(patterns::of_lets(&guarded.guard));
            }
            let block = self.arm_block(&bound, &pattern, &borrows, fill);
            Arm { pattern, block }
        };
        let arms = cases.into_iter().map(lower_case).collect();
        let mut branch = Branch::new(Form::Match, head, arms, borrows);
        self.check_scrutinee(
            &mut branch,
            walked,
            &value,
            &pats,
            kind == Head::OfAnOperand,
        );
        self.push_at(id, Kind::Branch(branch));
    }

    /// Ends the `match` at each guard that yields, and starts another on the same place if it fails.
    fn match_with_yielding_guards(
        &mut self,
        mut value: Expr,
        arms: Vec<Case<'_, 'a>>,
        is_an_operand: bool,
    ) {
        // That of an operand would end with the `match`, and not with its statement.
        let outer = self.operands.ends_out_of_turn;
        self.operands.ends_out_of_turn |= is_an_operand;
        self.settle(&mut value, Role::Compared, &[]);
        self.operands.ends_out_of_turn = outer;
        let mut later = arms.iter().skip_while(|it| !it.1.needs_lowering()).skip(1);
        let is_matched_again =
            later.any(|it| !matches!(patterns::split_guard(&mut it.1.clone()).0, Pat::Wild(_)));
        let place = match place::bare(&value) {
            Expr::Reference(borrow) => &borrow.expr,
            place => place,
        };
        if is_matched_again && self.world_of(place).is_some() {
            self.env.errors.at(value.span(), CHANGING);
        }
        let done = self.env.label("matched");
        self.nested(Some(done), |lowerer| {
            let (mut cases, mut tried, mut unguarded) = (Vec::new(), Vec::new(), Vec::new());
            for Case(attrs, pat, fill) in arms {
                let fill = then_leave(fill, done);
                match pat {
                    Pat::Guard(syn::PatGuard { pat, guard, .. }) if guard.needs_lowering() => {
                        if patterns::may_match_twice(&pat) {
                            lowerer.env.errors.on(&pat, ALTERNATIVES);
                        }
                        let tested = |it: &mut Self| it.conditional(*guard, fill, nothing());
                        cases.push(Case(attrs, *pat, Box::new(tested)));
                        cases.push(Case::generated(build::wildcard(), nothing()));
                        lowerer.plain_match(
                            value.clone(),
                            std::mem::take(&mut cases),
                            Head::Written,
                        );
                        tried.append(&mut unguarded);
                    }
                    pat => {
                        unguarded.extend((!matches!(pat, Pat::Guard(_))).then(|| pat.clone()));
                        cases.push(Case(attrs, pat, fill));
                    }
                }
            }
            // They cannot match any more, but without them the last `match` is not exhaustive.
            let ruled_out = |pat| Case::generated(pat, Box::new(Lowerer::unreachable));
            cases.extend(tried.into_iter().map(ruled_out));
            lowerer.plain_match(value, cases, Head::Written);
        });
    }

    pub(super) fn unreachable(&mut self) {
        self.push_code(Code::generated(code!(__co::bug();), Event::Panic));
    }
}

fn then_leave<'f, 'a: 'f>(fill: Fill<'f, 'a>, label: LabelId) -> Fill<'f, 'a> {
    Box::new(move |lowerer| {
        fill(lowerer);
        lowerer.jump(label);
    })
}
