//! Takes a body apart into the lines of its [outline](super::outline).
//!
//! Each statement is hashed without the blocks and yields in it, which follow it one level deeper.
//! Format 2 has the same hashes in the same order, so those may never change.

use std::mem;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Macro, Pat, Stmt};

use super::meaning::{Meanings, Question, is_addition};
use super::outline::{Line, key};
use super::waits::Operand;
use super::words::{Words, YIELD};
use crate::resolve::Sites;
use crate::syntax::macros::{self, Known};
use crate::syntax::names::text;
use crate::syntax::tokens::{is_punct, refill};
use crate::syntax::{patterns, place};

pub(super) struct Cutter<'s> {
    pub lines: Vec<Line>,
    pub meanings: Meanings<'s>,
    /// How many times a yield has had an `until!` or a `tween!` as its operand or a part.
    pub polled: usize,
    pub has_text: bool,
    depth: usize,
    /// Whether anything takes the value of what is visited next.
    is_used: bool,
    /// The locals that take a value from what is being visited.
    targets: Vec<Ident>,
    sites: &'s Sites,
}

impl<'s> Cutter<'s> {
    pub fn new(body: &Block, is_used: bool, sites: &'s Sites) -> Self {
        Self {
            lines: Vec::new(),
            meanings: Meanings::new(body, sites),
            polled: 0,
            has_text: false,
            depth: 0,
            is_used,
            targets: Vec::new(),
            sites,
        }
    }

    fn words(&self, tokens: impl ToTokens) -> Words {
        Words::of(self.sites.restore(tokens.into_token_stream()))
    }

    /// Adds a line, and under it those that `inside` adds. Gives its index.
    fn nest<T>(&mut self, role: &'static str, inside: impl FnOnce(&mut Self) -> T) -> (usize, T) {
        let (index, depth) = (self.lines.len(), self.depth);
        self.lines.push(Line {
            depth,
            role,
            ..Line::default()
        });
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
            line.keys = vec![words.exact(), words.numbers_aside(), words.literals_aside()];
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
    fn way(&mut self, head: &Words, cut: impl FnOnce(&mut Self) -> Option<TokenStream>) -> usize {
        let (index, rest) = self.nest("way", cut);
        let words = rest.map(|rest| self.words(rest));
        let line = &mut self.lines[index];
        line.set("of", head.exact());
        if let Some(words) = words {
            line.keys = vec![words.exact(), words.numbers_aside()];
            line.text = words.short_text();
        }
        index
    }

    fn branch(&mut self, branch: &mut syn::ExprIf, is_used: bool) {
        self.visit_expr_mut(&mut branch.cond);
        let head = self.words(&branch.cond);
        let then = self.way(&head, |cutter| {
            cutter.is_used = is_used;
            cutter.visit_block_mut(&mut branch.then_branch);
            None
        });
        self.lines[then].set("arm", "then");
        if let Some((_, mut other)) = branch.else_branch.take() {
            let other = self.way(&head, |cutter| {
                cutter.is_used = is_used;
                cutter.visit_expr_mut(&mut other);
                Some(code!(else #other))
            });
            self.lines[other].set("arm", "else");
        }
    }

    fn choice(&mut self, choice: &mut syn::ExprMatch, is_used: bool) {
        let names: Vec<_> = choice.arms.iter().flat_map(|it| bound(&it.pat)).collect();
        self.bind(names, &mut choice.expr);
        let head = self.words(&choice.expr);
        for syn::Arm {
            mut pat, mut body, ..
        } in mem::take(&mut choice.arms)
        {
            let is_number = matches!(pat, Pat::Wild(_)) || self.words(&pat).is_number();
            let arm = self.way(&head, |cutter| {
                if let Pat::Guard(guarded) = &mut pat {
                    cutter.visit_expr_mut(&mut guarded.guard);
                }
                cutter.statement("do", |cutter| {
                    cutter.is_used = is_used;
                    cutter.visit_expr_mut(&mut body);
                    body.into_token_stream()
                });
                Some(code!(#pat =>))
            });
            (self.lines[arm].attributes).extend(is_number.then(|| "numbered".into()));
        }
    }

    /// Visits a value that a pattern takes apart into `names`.
    fn bind(&mut self, names: Vec<Ident>, value: &mut Expr) {
        let (written, outer) = (value.clone(), self.targets.len());
        self.targets.extend(names.clone());
        self.visit_expr_mut(value);
        self.targets.truncate(outer);
        self.meanings.note(&names, &written);
    }

    fn repetition(&mut self, mut test: Option<&mut Expr>, body: &mut Block) -> usize {
        let lists = (test.as_ref()).map_or(Vec::new(), |test| self.meanings.bounds(test));
        let (index, ()) = self.nest("loop", |cutter| {
            test.iter_mut().for_each(|test| cutter.visit_expr_mut(test));
            cutter.is_used = false;
            cutter.visit_block_mut(body);
        });
        if let Some(test) = test {
            let head = self.words(test).exact();
            self.lines[index].set("of", head);
            self.lines[index].set_constants(&lists);
        }
        index
    }

    fn for_loop(&mut self, all: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut all.expr);
        let (items, pat) = (&all.expr, &all.pat);
        let head = self.words(code!(#pat in #items));
        let (lists, is_borrowed) = self.meanings.lists(items);
        let items = self.words(items);
        let index = self.repetition(None, &mut all.body);
        let line = &mut self.lines[index];
        line.set("of", head.exact());
        if is_borrowed {
            line.set("walks", items.exact());
        }
        line.set_constants(&lists);
        (line.attributes).extend(items.has("rev").then(|| "reversed".into()));
    }

    fn suspension(&mut self, call: &Macro, known: Known, is_used: bool) {
        let operand = Operand::of(call);
        self.polled += operand.polled();
        let mut written = call.clone();
        written.tokens = self.sites.restore(written.tokens);
        let tokens: Vec<_> = written.tokens.clone().into_iter().collect();
        let label = if is_punct(tokens.first(), '\'') { 3 } else { 0 };
        let (name, rest) = (
            call.path.segments.last().map(|it| &it.ident),
            tokens.iter().skip(label),
        );
        let words = Words::of(code!(#name #(#rest)*));
        let quoted = tokens.iter().take(if known == Known::Landing {
            2
        } else {
            usize::MAX
        });
        let callee = operand.callee().map(|callee| self.words(callee).exact());
        let mut line = Line {
            depth: self.depth,
            role: if known == Known::Landing {
                "landing"
            } else {
                "yield"
            },
            keys: vec![words.exact(), words.numbers_aside(), words.literals_aside()],
            text: Words::of(code!(#name!(#(#quoted)*))).text(),
            call: Some(key(&written)),
            ..Line::default()
        };
        line.keys.extend(callee);
        let restore = |tokens| self.sites.restore(tokens);
        line.set(
            "parts",
            operand.parts(&restore, &|part| self.meanings.maker(part)),
        );
        if let Some(types) = operand.type_arguments() {
            line.set("types", self.words(types).exact());
        }
        (line.attributes).extend(operand.acts().then(|| "acts".into()));
        // A condition is tested as the code now has it, so nothing of it is saved.
        if matches!(known, Known::Yield | Known::YieldFrom) {
            let meaning = self.meanings.of_yield(call);
            let question = if is_used {
                Question::Value
            } else {
                Question::Signal
            };
            line.set_constants(&self.meanings.ask(&meaning, question));
            meaning.carriers.iter().for_each(|it| line.set("takes", it));
            line.passed = meaning.answers.clone();
            (line.attributes).extend(operand.is_constant().then(|| "sole".into()));
            if meaning.hash != words.exact() && operand.may_be_woken() {
                line.set("target", &meaning.hash);
            }
            if is_used {
                line.set("used", &meaning.hash);
                line.set("strings", words.strings());
                (line.attributes).extend(words.has_float().then(|| "tuned".into()));
                if meaning.may_be_menu() && !self.targets.is_empty() {
                    let names = self.targets.iter().map(|it| text(&self.sites.name(it)));
                    line.answers = names.collect();
                    (line.answers.clone().iter()).for_each(|it| line.set("answer", it));
                    line.set("options", meaning.options.join("."));
                }
            }
        }
        self.lines.push(line);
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
        match Known::of(call) {
            Some(known) if known.suspends() => {
                self.suspension(call, known, is_used);
                return true;
            }
            Some(Known::Inert | Known::Until | Known::Tween) => {}
            _ => call.tokens = self.tokens(mem::take(&mut call.tokens)),
        }
        false
    }
}

fn bound(pat: &Pat) -> impl Iterator<Item = Ident> {
    patterns::let_bindings(pat).into_iter().map(|it| it.ident)
}

/// The locals that `stmt` puts something into, and what that is.
fn flow(stmt: &Stmt) -> Option<(Vec<Ident>, Expr)> {
    let (local, value) = match stmt {
        Stmt::Local(it) => {
            return Some((bound(&it.pat).collect(), *it.init.as_ref()?.expr.clone()));
        }
        Stmt::Expr(Expr::Assign(it), _) => (&it.left, &*it.right),
        Stmt::Expr(whole @ Expr::MethodCall(it), _) if is_addition(whole) => (&it.receiver, whole),
        _ => return None,
    };
    Some((vec![place::single_name(local)?.clone()], value.clone()))
}

fn role_of(stmt: &Stmt) -> &'static str {
    let is_literal = |init: &syn::LocalInit| super::hints::is_literal(&init.expr);
    match stmt {
        Stmt::Item(_) => "inert",
        Stmt::Local(local) if local.init.as_ref().is_none_or(is_literal) => "inert",
        Stmt::Macro(syn::StmtMacro { mac, .. })
        | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _)
            if macros::Known::of(mac) == Some(Known::Defer) =>
        {
            "defer"
        }
        _ => "do",
    }
}

impl VisitMut for Cutter<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let (is_used, last) = (self.is_used, block.stmts.len());
        self.meanings.enter(block);
        for (mut stmt, nth) in mem::take(&mut block.stmts).into_iter().zip(1..) {
            self.is_used = match &stmt {
                Stmt::Local(local) => !matches!(patterns::untyped(&local.pat), Pat::Wild(_)),
                Stmt::Expr(_, None) => is_used && nth == last,
                _ => false,
            };
            let (flow, outer) = (flow(&stmt), mem::take(&mut self.targets));
            self.targets = match &flow {
                Some((names, _)) => names.clone(),
                None if self.is_used => outer.clone(),
                None => Vec::new(),
            };
            self.statement(role_of(&stmt), |cutter| {
                if !matches!(stmt, Stmt::Item(_)) {
                    cutter.visit_stmt_mut(&mut stmt);
                }
                stmt.into_token_stream()
            });
            self.targets = outer;
            flow.inspect(|(names, value)| self.meanings.note(names, value));
        }
        self.meanings.leave();
        self.is_used = true;
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        self.visit_expr_mut(&mut init.expr);
        if let Some((_, other)) = &mut init.diverge {
            let way = self.way(&self.words(&init.expr), |cutter| {
                cutter.is_used = false;
                cutter.visit_expr_mut(other);
                None
            });
            self.lines[way].set("arm", "else");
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
            Expr::Let(it) => self.bind(bound(&it.pat).collect(), &mut it.expr),
            Expr::If(branch) => self.branch(branch, is_used),
            Expr::Match(choice) => self.choice(choice, is_used),
            Expr::ForLoop(all) => self.for_loop(all),
            Expr::While(it) => _ = self.repetition(Some(&mut it.cond), &mut it.body),
            Expr::Loop(it) => _ = self.repetition(None, &mut it.body),
            Expr::Assign(it) if matches!(*it.left, Expr::Infer(_)) => {
                self.is_used = false;
                self.visit_expr_mut(&mut it.right);
            }
            _ => {
                let passes_on = matches!(
                    expr,
                    Expr::Block(_) | Expr::Unsafe(_) | Expr::Paren(_) | Expr::Group(_)
                );
                self.is_used = is_used || !passes_on;
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }
}
