//! `if` and `match`.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat};

use super::hoist::Role;
use super::{Lowerer, temporaries};
use crate::effects::{self, Dest, moves};
use crate::ir::{Arm, Branch, Code, Event, Form, Kind, LabelId, Mention, Usage};
use crate::resolve::Position;
use crate::syntax::search::Search;
use crate::syntax::{build, patterns};

/// Pushes the statements of one way through a branch.
pub type Fill<'f, 'a> = Box<dyn FnOnce(&mut Lowerer<'a>) + 'f>;

pub struct Case<'f, 'a> {
    pub attrs: Vec<syn::Attribute>,
    pub pat: Pat,
    pub fill: Fill<'f, 'a>,
}

impl<'f, 'a> Case<'f, 'a> {
    pub fn new(pat: Pat, fill: Fill<'f, 'a>) -> Self {
        let attrs = Vec::new();
        Self { attrs, pat, fill }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn if_else(&mut self, branch: syn::ExprIf, dest: &Dest) {
        let span = branch.if_token.span;
        let otherwise = branch
            .else_branch
            .map_or_else(|| build::unit(span), |(_, otherwise)| *otherwise);
        self.conditional(
            *branch.cond,
            Box::new(|lowerer| lowerer.arm(build::block_expr(branch.then_branch), dest)),
            Box::new(|lowerer| lowerer.arm(otherwise, dest)),
        );
    }

    /// Fills the open block with the body of an arm.
    fn arm(&mut self, body: Expr, dest: &Dest) {
        let ending = moves::Ending::of(&body, self.env.scopes.sites);
        match body {
            Expr::Block(syn::ExprBlock {
                label: None, block, ..
            }) => self.block_contents(block, dest),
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
        if let_patterns(&cond).is_empty() {
            let span = cond.span();
            return self.nested(None, |lowerer| {
                let cond = lowerer.finished_value(
                    cond,
                    Some(&build::path_type(syn::Ident::new("bool", span))),
                    span,
                );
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
        let bindings = let_patterns(cond).into_iter().flat_map(patterns::bindings);
        let mut seen = BTreeSet::new();
        let mut names = bindings.map(|it| self.env.scopes.sites.name(&it.ident));
        names.any(|name| !seen.insert(name))
    }

    /// Runs `then` if every link of `a && let P = b && ..` holds.
    fn chain(&mut self, cond: Expr, then: Fill<'_, 'a>) {
        match cond {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                self.chain(
                    *both.left,
                    Box::new(|lowerer| lowerer.chain(*both.right, then)),
                );
            }
            Expr::Let(mut test) => {
                *test.expr = self.value(*test.expr);
                self.plain_if(Expr::Let(test), then, Box::new(|_| {}));
            }
            link => self.conditional(link, then, Box::new(|_| {})),
        }
    }

    fn plain_if(&mut self, cond: Expr, then: Fill<'_, 'a>, otherwise: Fill<'_, 'a>) {
        let id = self.reserve();
        let pats: Vec<_> = let_patterns(&cond).into_iter().cloned().collect();
        let lender = match &cond {
            Expr::Let(test) => self.lender(&test.pat, &test.expr),
            _ => None,
        };
        let mut walked = cond.clone();
        let mut head = self.env.condition(&mut walked);
        let borrows = if pats.is_empty() {
            BTreeSet::new()
        } else {
            self.locals().borrowed_by(&head)
        };
        let then = self.scoped(|lowerer| {
            for pat in &pats {
                let binds = lowerer.declare_all(&patterns::bindings(pat), pat, &borrows);
                (binds.iter()).for_each(|&id| lowerer.locals()[id].lender = lender.clone());
                lowerer.block.binds.extend(binds);
            }
            lowerer.note_tested(&head);
            then(lowerer);
        });
        if temporaries::is_cut(&then) {
            self.check_condition(&mut walked, &cond);
            head.tokens = effects::head(walked);
        }
        let arms = [then, self.scoped(otherwise)]
            .map(|block| Arm {
                pattern: Code::default(),
                block,
            })
            .into();
        self.push_at(
            id,
            Kind::Branch(Branch {
                form: Form::If,
                head,
                head_if_joined: None,
                arms,
                borrows,
            }),
        );
    }

    /// Notes that a guard or a later link of a chain has used some of the open block's bindings.
    fn note_tested(&mut self, test: &Code) {
        let mut used = Code::default();
        for site in self.env.scopes.sites.within(test.tokens.clone()) {
            let found = self.env.scopes.find(&site.tag);
            if let Some(local) = found.filter(|local| self.block.binds.contains(local))
                && site.position != Position::Declaration
            {
                self.locals()[local].mentioned = true;
                let mention = Mention::generated(local, Usage::Read, site.name.span());
                used.flow.push(Event::Mention(mention));
            }
        }
        if !used.flow.is_empty() {
            self.push(Kind::Code(used, Vec::new()));
        }
    }

    pub(super) fn match_arms(&mut self, choice: syn::ExprMatch, dest: &Dest) {
        let is_an_operand = std::mem::take(&mut self.is_an_operand);
        let scrutinee = self.value(*choice.expr);
        if choice.arms.iter().any(|arm| arm.pat.needs_lowering()) {
            return self.match_with_yielding_guards(scrutinee, choice.arms, dest);
        }
        self.is_an_operand = is_an_operand;
        self.plain_match(
            scrutinee,
            choice.arms.into_iter().map(|arm| case(arm, dest)).collect(),
            true,
        );
    }

    /// A `match` whose scrutinee and guards have no yield.
    pub(super) fn plain_match(
        &mut self,
        scrutinee: Expr,
        cases: Vec<Case<'_, 'a>>,
        may_borrow: bool,
    ) {
        let (id, is_an_operand) = (self.reserve(), std::mem::take(&mut self.is_an_operand));
        let takes = cases
            .iter()
            .any(|case| moves::takes_from(&scrutinee, &case.pat));
        let (mut walked, pats) = (
            scrutinee.clone(),
            Vec::from_iter(cases.iter().map(|it| it.pat.clone())),
        );
        let mut head = self.env.scrutinee(&mut walked);
        let binds_all = !patterns::leaving_a_part(pats.iter()).contains(&true);
        moves::note_emptied(&mut head.flow, &scrutinee, binds_all);
        if takes {
            moves::suspect(&mut head.flow);
        }
        let borrows = if may_borrow {
            self.locals().borrowed_by(&head)
        } else {
            BTreeSet::new()
        };
        let lower_case = |Case { attrs, pat, fill }: Case<'_, 'a>| {
            let pattern = self.env.pattern(&attrs, pat.clone());
            let block = self.scoped(|lowerer| {
                let guard_pats = if let Pat::Guard(guarded) = &pat {
                    let_patterns(&guarded.guard)
                } else {
                    Vec::new()
                };
                for pat in [&pat].into_iter().chain(guard_pats) {
                    let binds = lowerer.declare_all(&patterns::bindings(pat), pat, &borrows);
                    lowerer.block.binds.extend(binds);
                }
                lowerer.note_tested(&pattern);
                fill(lowerer);
            });
            Arm { pattern, block }
        };
        let arms: Vec<_> = cases.into_iter().map(lower_case).collect();
        // A loop over numbers, or over a borrowed list, has nothing to drop.
        let is_plain_cursor = |it: &&Mention| {
            let local = &self.env.scopes.locals[it.local];
            local.is_cursor() && !local.drop_matters()
        };
        let mut head_if_joined = None;
        if arms.iter().any(|arm| temporaries::is_cut(&arm.block))
            && !head.mentions().iter().any(is_plain_cursor)
        {
            let is_left = temporaries::leaves_a_part(&pats, &arms) || (is_an_operand && !binds_all);
            head_if_joined =
                (!is_left && !binds_all).then(|| self.checked_whole(walked.clone(), &scrutinee));
            self.check_temporaries(&mut walked, &scrutinee, is_left);
            head.tokens = effects::head(walked);
        }
        self.push_at(
            id,
            Kind::Branch(Branch {
                form: Form::Match,
                head,
                head_if_joined,
                arms,
                borrows,
            }),
        );
    }

    /// Ends the `match` at each guard that yields, and starts another on the same place if it fails.
    fn match_with_yielding_guards(
        &mut self,
        mut scrutinee: Expr,
        arms: Vec<syn::Arm>,
        dest: &Dest,
    ) {
        self.settle(&mut scrutinee, Role::Compared, &mut []);
        let done = self.env.label("matched");
        self.nested(Some(done), |lowerer| {
            let (mut cases, mut tried) = (Vec::new(), Vec::new());
            let mut unguarded = Vec::new();
            for arm in arms {
                let Case { attrs, pat, fill } = case(arm, dest);
                let fill = then_leave(fill, done);
                match pat {
                    Pat::Guard(guarded) if guarded.guard.needs_lowering() => {
                        if patterns::has_alternatives(&guarded.pat) && !patterns::bindings(&guarded.pat).is_empty() {
                            let message = "a guard that yields cannot follow a pattern with `|` that binds; write an arm for each alternative";
                            lowerer.env.errors.on(&guarded.pat, message);
                        }
                        let fill: Fill<'_, 'a> = Box::new(|lowerer| lowerer.conditional(*guarded.guard, fill, Box::new(|_| {})));
                        cases.push(Case { attrs, pat: *guarded.pat, fill });
                        cases.push(generated_case(build::wildcard(), Box::new(|_| {})));
                        lowerer.plain_match(scrutinee.clone(), std::mem::take(&mut cases), true);
                        tried.append(&mut unguarded);
                    }
                    pat => {
                        unguarded.extend((!matches!(pat, Pat::Guard(_))).then(|| pat.clone()));
                        cases.push(Case { attrs, pat, fill });
                    }
                }
            }
            // They cannot match any more, but without them the last `match` is not exhaustive.
            cases.extend(tried.into_iter().map(|pat| generated_case(pat, Box::new(Lowerer::unreachable))));
            lowerer.plain_match(scrutinee, cases, true);
        });
    }

    pub(super) fn unreachable(&mut self) {
        let panic = Code::generated(code!(__co::bug();), Event::Panic);
        self.push(Kind::Code(panic, Vec::new()));
    }
}

fn case<'f, 'a>(arm: syn::Arm, dest: &'f Dest) -> Case<'f, 'a> {
    let fill: Fill<'f, 'a> = Box::new(move |lowerer| lowerer.arm(*arm.body, dest));
    Case {
        attrs: arm.attrs,
        pat: arm.pat,
        fill,
    }
}

fn generated_case<'f, 'a>(pat: Pat, fill: Fill<'f, 'a>) -> Case<'f, 'a> {
    let allow = build::allow(code!(unreachable_patterns, unused_variables, unused_mut));
    Case {
        attrs: vec![allow],
        pat,
        fill,
    }
}

fn then_leave<'f, 'a: 'f>(fill: Fill<'f, 'a>, label: LabelId) -> Fill<'f, 'a> {
    Box::new(move |lowerer| {
        fill(lowerer);
        lowerer.jump(label);
    })
}

/// The patterns of the `let`s in a condition.
fn let_patterns(cond: &Expr) -> Vec<&Pat> {
    match cond {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [let_patterns(&both.left), let_patterns(&both.right)].concat()
        }
        Expr::Let(test) => vec![&test.pat],
        _ => Vec::new(),
    }
}
