//! Takes a body apart into the lines of its [outline](super::outline).
//!
//! Each statement is hashed without the blocks and yields in it, which follow it one level deeper.
//! Format 2 has the same hashes in the same order, so those may never change.

use std::collections::BTreeMap;
use std::mem;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Macro, Pat, Stmt};

use super::constants::Probes;
use super::hints::is_literal;
use super::outline::{Line, key};
use super::values::{RESULT, is_addition};
use super::waits::{self, Operand};
use super::words::{Words, YIELD, without_label};
use crate::resolve::{Binding, Sites};
use crate::syntax::macros::{Known, Suspension};
use crate::syntax::place::Operator;
use crate::syntax::tokens::{is_punct, refill};
use crate::syntax::{patterns, place};

pub(super) struct Cutter<'s> {
    pub lines: Vec<Line>,
    depth: usize,
    pub sites: &'s Sites,
    pub probes: Probes<'s>,
    /// What the outline calls each local, and how many have each name.
    pub locals: BTreeMap<Binding, String>,
    pub namesakes: BTreeMap<String, usize>,
    /// The [maker](Self::maker) of each local.
    pub makers: BTreeMap<String, Option<String>>,
    /// The value that each local is declared with, if that is one call.
    pub calls: BTreeMap<String, Expr>,
    /// How many times a yield has had an `until!` or a `tween!` as its operand or a part.
    pub polled: usize,
    pub has_text: bool,
    /// Whether anything takes the value of what is visited next.
    is_used: bool,
    /// The locals that take the value of what is being visited, and that of a `break` in it.
    targets: Vec<String>,
    break_targets: Vec<String>,
}

impl<'s> Cutter<'s> {
    pub fn new(body: &Block, is_used: bool, sites: &'s Sites) -> Self {
        Self {
            lines: Vec::new(),
            depth: 0,
            sites,
            probes: Probes::new(body, sites),
            locals: BTreeMap::new(),
            namesakes: BTreeMap::new(),
            makers: BTreeMap::new(),
            calls: BTreeMap::new(),
            polled: 0,
            has_text: false,
            is_used,
            targets: is_used.then(|| RESULT.into()).into_iter().collect(),
            break_targets: Vec::new(),
        }
    }

    pub fn words(&self, tokens: impl ToTokens) -> Words {
        Words::of(self.sites.restore(tokens.into_token_stream()))
    }

    /// Has `targets` take the value of whatever `visit` visits.
    fn towards(&mut self, targets: Vec<String>, visit: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.targets, targets);
        visit(self);
        self.targets = outer;
    }

    pub fn add(&mut self, role: &'static str, mut line: Line) {
        (line.role, line.depth) = (role, self.depth);
        self.lines.push(line);
    }

    /// Adds a line, and under it those that `inside` adds. Gives its index.
    fn nest<T>(&mut self, role: &'static str, inside: impl FnOnce(&mut Self) -> T) -> (usize, T) {
        let index = self.lines.len();
        self.add(role, Line::default());
        self.depth += 1;
        let outcome = inside(self);
        self.depth -= 1;
        (index, outcome)
    }

    /// Lists what `cut` leaves of a statement, ahead of the parts that it has cut out.
    fn statement(&mut self, role: &'static str, cut: impl FnOnce(&mut Self) -> TokenStream) {
        let (index, rest) = self.nest(role, cut);
        let (words, depth) = (self.words(rest), self.depth);
        let (line, inside) = self.lines[index..].split_first_mut().expect("it was added");
        if !words.is_only(YIELD) {
            line.keys = words.keys();
            line.text = words.short_text();
            if !inside.is_empty() && words.is_bare_head() {
                line.role = "inert";
            }
        } else if (inside.iter()).any(|it| it.depth == depth + 1 && it.call.is_none()) {
            line.role = "inert";
        } else {
            inside.iter_mut().for_each(|it| it.depth -= 1);
            self.lines.remove(index);
        }
    }

    /// Lists one way of the choice on `head`. `cut` gives its `else` or its pattern.
    fn way(&mut self, head: &Expr, cut: impl FnOnce(&mut Self) -> Option<Words>) -> &mut Line {
        let (index, rest) = self.nest("way", cut);
        let line = self.depending_on(head, index);
        if let Some(words) = rest {
            line.keys = vec![words.exact(), words.numbers_aside()];
            line.text = words.short_text();
        }
        line
    }

    /// The line at `index`, with a note that `head` decides whether its block runs.
    fn depending_on(&mut self, head: &Expr, index: usize) -> &mut Line {
        let (of, from) = (self.words(head).exact(), self.locals_in(head));
        let line = &mut self.lines[index];
        line.set("of", of);
        line.from = from;
        line
    }

    fn branch(&mut self, branch: &mut syn::ExprIf, is_used: bool) {
        self.visit_expr_mut(&mut branch.cond);
        let then = self.way(&branch.cond, |cutter| {
            cutter.is_used = is_used;
            cutter.visit_block_mut(&mut branch.then_branch);
            None
        });
        then.set("arm", "then");
        if let Some((_, mut other)) = branch.else_branch.take() {
            let other = self.way(&branch.cond, |cutter| {
                cutter.is_used = is_used;
                cutter.visit_expr_mut(&mut other);
                Some(cutter.words(code!(else #other)))
            });
            other.set("arm", "else");
        }
    }

    fn choice(&mut self, choice: &mut syn::ExprMatch, is_used: bool) {
        let arms = mem::take(&mut choice.arms);
        let declare = |it: &syn::Arm| self.declaration(&it.pat, Some(&choice.expr));
        let declared: Vec<_> = arms.iter().map(declare).collect();
        let names: Vec<_> = declared.iter().flat_map(|it| it.names.clone()).collect();
        self.visit_matched(&names, &mut choice.expr);
        for (mut arm, declared) in arms.into_iter().zip(declared) {
            let is_number = matches!(arm.pat, Pat::Wild(_)) || self.words(&arm.pat).is_number();
            let way = self.way(&choice.expr, |cutter| {
                cutter.declare(declared, cutter.value(&choice.expr));
                if let Pat::Guard(guarded) = &mut arm.pat {
                    cutter.visit_expr_mut(&mut guarded.guard);
                }
                cutter.statement("do", |cutter| {
                    cutter.is_used = is_used;
                    cutter.visit_expr_mut(&mut arm.body);
                    arm.body.to_token_stream()
                });
                cutter.note_result(&arm.body);
                let pat = &arm.pat;
                Some(cutter.words(code!(#pat =>)))
            });
            way.flag("numbered", is_number);
        }
    }

    /// Visits a value that a `match` or an `if let` takes apart into `names`.
    fn visit_matched(&mut self, names: &[String], value: &mut Expr) {
        let targets = [&self.targets, names].concat();
        self.towards(targets, |cutter| cutter.visit_expr_mut(value));
    }

    /// Notes that what is left of a block's or an arm's last expression goes into the targets.
    fn note_result(&mut self, rest: &Expr) {
        if !self.targets.is_empty() && !self.words(rest).is_only(YIELD) {
            self.assign(self.targets.clone(), self.value(rest));
        }
    }

    /// The locals that `expr` puts a value into, if it is of a kind that does so.
    fn assigned_by(&mut self, expr: &Expr) -> Option<Vec<String>> {
        let root = |target| self.locals_in(place::split(target).0);
        let is_compound = |op| Operator::of(op) == Operator::Compound;
        Some(match expr {
            Expr::Assign(it) => {
                let (locals, maker) = (root(&it.left), self.maker(&it.right));
                (self.makers).extend(locals.first().map(|it| (it.clone(), maker)));
                locals
            }
            Expr::Binary(it) if is_compound(&it.op) && !is_literal(&it.right) => root(&it.left),
            Expr::MethodCall(it) if is_addition(expr) => root(&it.receiver),
            Expr::Return(it) if it.expr.is_some() => vec![RESULT.into()],
            Expr::Break(it) if it.expr.is_some() => self.break_targets.clone(),
            _ => return None,
        })
    }

    /// `head` visits what comes before the body in each pass.
    fn repetition(&mut self, body: &mut Block, head: impl FnOnce(&mut Self)) -> usize {
        let inside = |cutter: &mut Self| {
            head(cutter);
            cutter.is_used = false;
            cutter.visit_block_mut(body);
        };
        self.nest("loop", inside).0
    }

    fn while_loop(&mut self, all: &mut syn::ExprWhile) {
        let index = self.repetition(&mut all.body, |it| it.visit_expr_mut(&mut all.cond));
        self.depending_on(&all.cond, index).probes = self.probes.of(&all.cond, code!(list));
    }

    fn for_loop(&mut self, all: &mut syn::ExprForLoop) {
        let declared = self.declaration(&all.pat, Some(&all.expr));
        self.visit_expr_mut(&mut all.expr);
        let mut item = self.value(&all.expr);
        item.flag("item", true);
        let (items, pat, from) = (&all.expr, &all.pat, item.from.clone());
        let index = self.repetition(&mut all.body, |cutter| cutter.declare(declared, item));
        let (head, words) = (self.words(code!(#pat in #items)), self.words(items));
        let (line, (lists, is_borrowed)) = (&mut self.lines[index], self.probes.lists(items));
        line.set("of", head.exact());
        if is_borrowed {
            line.set("walks", words.exact());
        } else if words.has_range() {
            line.from = from;
        }
        line.probes = lists;
        line.flag("reversed", words.has("rev"));
    }

    fn suspension(&mut self, call: &Macro, known: Known, is_used: bool) {
        let operand = Operand::of(call);
        self.polled += operand.polled();
        let mut written = call.clone();
        written.tokens = self.sites.restore(written.tokens);
        let tokens: Vec<_> = written.tokens.clone().into_iter().collect();
        let name = call.path.segments.last().map(|it| &it.ident);
        let rest = without_label(&tokens);
        let words = Words::of(code!(#name #(#rest)*));
        let (role, quoted) = match known {
            Known::Landing => ("landing", tokens.get(..2).unwrap_or(&tokens)),
            _ => ("yield", &tokens[..]),
        };
        let mut line = Line {
            keys: words.keys(),
            text: Words::of(code!(#name!(#(#quoted)*))).text(),
            call: Some(key(&written)),
            ..Line::default()
        };
        (line.keys).extend(operand.callee().map(|it| self.words(it).exact()));
        operand.describe(self, &mut line);
        // A condition is tested as the code now has it, so nothing of it is saved.
        if matches!(known, Known::Yield | Known::YieldFrom) {
            let operands = Suspension::parse(call).map_or(Vec::new(), |it| it.operands);
            let operands: Vec<_> = operands.iter().map(waits::without_point).collect();
            let own = self.words(code!(#name #(#operands),*)).floats_aside();
            if own != words.exact() && (is_used || operand.may_be_woken()) {
                line.set("words", own);
            }
            (operands.iter()).for_each(|it| self.add_sources(it, &mut line));
            if is_used {
                line.flag("used", true);
                line.set("strings", words.strings().unwrap_or_default());
                line.flag("tuned", words.has_float());
                (operands.iter()).for_each(|it| self.add_options(it, &mut line));
                (line.into).extend(self.targets.iter().filter(|it| *it != "_").cloned());
            }
        }
        self.add(role, line);
        self.tokens(call.tokens.clone());
    }

    /// Cuts the yields out of a macro's arguments.
    fn tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let mut rest: Vec<TokenTree> = Vec::new();
        for token in tokens {
            let TokenTree::Group(group) = token else {
                rest.push(token);
                continue;
            };
            let called = match &rest[..] {
                [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => Some(name),
                _ => None,
            };
            let call = called.and_then(|name| syn::parse2::<Macro>(code!(#name!#group)).ok());
            match call.map(|mut call| (self.call(&mut call, true), call)) {
                Some((true, _)) => drop(rest.splice(rest.len() - 2.., code!(__yield))),
                Some((false, call)) => rest.push(refill(&group, call.tokens)),
                None => rest.push(refill(&group, self.tokens(group.stream()))),
            }
        }
        rest.into_iter().collect()
    }

    /// Says whether it is a yield.
    fn call(&mut self, call: &mut Macro, is_used: bool) -> bool {
        let known = Known::of(call);
        match known {
            Some(known) if known.suspends() => self.suspension(call, known, is_used),
            Some(Known::Inert | Known::Until | Known::Tween) => {}
            _ => call.tokens = self.tokens(mem::take(&mut call.tokens)),
        }
        known.is_some_and(Known::suspends)
    }
}

fn role_of(stmt: &Stmt) -> &'static str {
    let is_literal = |init: &syn::LocalInit| is_literal(&init.expr);
    match stmt {
        Stmt::Item(_) => "inert",
        Stmt::Local(local) if local.init.as_ref().is_none_or(is_literal) => "inert",
        Stmt::Expr(Expr::Macro(it), _) if Known::of(&it.mac) == Some(Known::Defer) => "defer",
        _ => "do",
    }
}

impl VisitMut for Cutter<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let (is_used, last) = (self.is_used, block.stmts.len());
        self.probes.enter(block);
        for (mut stmt, nth) in mem::take(&mut block.stmts).into_iter().zip(1..) {
            let (mut declared, mut targets) = (None, Vec::new());
            self.is_used = match &stmt {
                Stmt::Local(local) => {
                    let value = local.init.as_ref().map(|init| &*init.expr);
                    let declared = declared.insert(self.declaration(&local.pat, value));
                    targets = declared.names.clone();
                    !matches!(patterns::untyped(&local.pat), Pat::Wild(_))
                }
                Stmt::Expr(_, None) if is_used && nth == last => {
                    targets = self.targets.clone();
                    true
                }
                _ => false,
            };
            self.towards(targets, |cutter| {
                cutter.statement(role_of(&stmt), |cutter| {
                    if !matches!(stmt, Stmt::Item(_)) {
                        cutter.visit_stmt_mut(&mut stmt);
                    }
                    stmt.to_token_stream()
                });
                match (&stmt, declared) {
                    (Stmt::Local(local), Some(declared)) => {
                        let value = local.init.as_ref().map(|init| cutter.value(&init.expr));
                        cutter.declare(declared, value.unwrap_or_default());
                    }
                    (Stmt::Expr(rest, _), _) => cutter.note_result(rest),
                    _ => {}
                }
            });
        }
        self.probes.leave();
        self.is_used = true;
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        self.visit_expr_mut(&mut init.expr);
        if let Some((_, other)) = &mut init.diverge {
            let way = self.way(&init.expr, |cutter| {
                cutter.is_used = false;
                cutter.visit_expr_mut(other);
                None
            });
            way.set("arm", "else");
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_used = mem::replace(&mut self.is_used, true);
        match expr {
            Expr::Macro(call) => {
                if self.call(&mut call.mac, is_used) {
                    *expr = Expr::Verbatim(code!(__yield));
                }
            }
            Expr::Closure(_) => {}
            Expr::Lit(it) => self.has_text |= matches!(it.lit, syn::Lit::Str(_)),
            Expr::Let(it) => {
                let declared = self.declaration(&it.pat, Some(&it.expr));
                self.visit_matched(&declared.names, &mut it.expr);
                self.declare(declared, self.value(&it.expr));
            }
            Expr::If(branch) => self.branch(branch, is_used),
            Expr::Match(choice) => self.choice(choice, is_used),
            Expr::ForLoop(all) => self.for_loop(all),
            Expr::While(all) => self.while_loop(all),
            Expr::Loop(it) => {
                let targets = [&self.break_targets[..], &self.targets].concat();
                let outer = mem::replace(&mut self.break_targets, targets);
                self.repetition(&mut it.body, |_| {});
                self.break_targets = outer;
            }
            Expr::Assign(it) if matches!(*it.left, Expr::Infer(_)) => {
                self.is_used = false;
                self.visit_expr_mut(&mut it.right);
            }
            _ => {
                use Expr::{Block, Group, Paren, Unsafe};
                let passes_on = matches!(expr, Block(_) | Unsafe(_) | Paren(_) | Group(_));
                self.is_used = is_used || !passes_on;
                let Some(targets) = self.assigned_by(expr) else {
                    return visit_mut::visit_expr_mut(self, expr);
                };
                self.towards(targets, |cutter| {
                    visit_mut::visit_expr_mut(cutter, expr);
                    cutter.note_result(expr);
                });
            }
        }
    }
}
