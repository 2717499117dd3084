//! A function's yields, statements and block heads, in source order and as hashes.
//!
//! A load compares the outline in a save with the present one, to find where each state has gone.
//! `docs/saves-format.md` describes the text that is written here.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Macro, Pat, Stmt};

use super::waits::Operand;
use super::words::Words;
use crate::resolve::Sites;
use crate::syntax::macros::{self, Known};
use crate::syntax::tokens::{for_each, is_punct, refill};

/// Stands for a yield in the statement around it.
const YIELD: &str = "__yield";

#[derive(Default)]
pub struct Outline {
    items: Vec<Item>,
    /// Whether an `until!` or a `tween!` is anything but a yield's operand or a written part of that.
    pub clones_early: bool,
    /// Whether there is a string literal outside macros.
    pub has_text: bool,
}

enum Item {
    Code(Words),
    Yield {
        /// Tells it from any yield that is written otherwise, or has another name.
        key: String,
        words: Words,
        parts: String,
    },
}

/// A yield that has become a state.
pub struct State<'s> {
    pub call: &'s Macro,
    /// Its index and its name in a save, unless it cannot be reached.
    pub saved: Option<(usize, &'s str)>,
}

impl Outline {
    pub fn of(body: &Block, sites: &Sites) -> Self {
        let mut cutter = Cutter {
            items: Vec::new(),
            polled: 0,
            has_text: false,
            sites,
        };
        cutter.visit_block_mut(&mut body.clone());
        let (mut polled, mut is_name) = (0, false);
        for_each(body.to_token_stream(), &mut |token, _| {
            polled += usize::from(is_name && is_punct(Some(token), '!'));
            is_name = matches!(token, TokenTree::Ident(name) if name == "until" || name == "tween");
        });
        Self {
            items: cutter.items,
            clones_early: polled > cutter.polled,
            has_text: cutter.has_text,
        }
    }

    /// The text of it. Yields that are written alike are lowered in source order, as `states` are.
    pub fn text(&self, fingerprint: &str, states: &[State<'_>]) -> String {
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        for state in states {
            waiting
                .entry(key(state.call))
                .or_default()
                .push_back(state.saved);
        }
        let mut all = vec![fingerprint.to_owned()];
        for item in &self.items {
            let fields = match item {
                Item::Code(words) if words.is_only(YIELD) => continue,
                Item::Code(words) => {
                    let mut hashes = vec![words.numbers_aside(), words.exact()];
                    hashes.dedup();
                    hashes.join("/")
                }
                Item::Yield { key, words, parts } => {
                    let saved = waiting.get_mut(key).and_then(VecDeque::pop_front);
                    let (index, name) = saved.flatten().unwrap_or_default();
                    let (exact, text) = (words.exact(), words.literals_aside());
                    format!("@{index}/{name}/{exact}/{text}/{}/{parts}", words.strings())
                }
            };
            all.push(fields.trim_end_matches('/').into());
        }
        // One that was not seen is still found by its name, or while the yields are the same.
        for (index, name) in waiting.into_values().flatten().flatten() {
            all.push(format!("@{index}/{name}/{name}/{name}"));
        }
        all.join(" ")
    }
}

fn key(call: &Macro) -> String {
    let (name, tokens) = (macros::name(call), &call.tokens);
    Words::of(code!(#name #tokens)).exact()
}

/// Lists each part of a body as it meets it, and cuts it out of what is around it.
struct Cutter<'s> {
    items: Vec<Item>,
    /// How many times a yield has had an `until!` or a `tween!` as its operand or a part.
    polled: usize,
    has_text: bool,
    sites: &'s Sites,
}

impl Cutter<'_> {
    /// Lists what `cut` leaves, ahead of the parts that it has cut out.
    fn item(&mut self, cut: impl FnOnce(&mut Self) -> TokenStream) {
        let index = self.items.len();
        self.items.push(Item::Code(Words::default()));
        let rest = cut(self);
        self.items[index] = Item::Code(Words::of(self.sites.restore(rest)));
    }

    fn statement(&mut self, mut expr: Expr) {
        self.item(|cutter| {
            cutter.visit_expr_mut(&mut expr);
            expr.into_token_stream()
        });
    }

    fn suspension(&mut self, call: &Macro) {
        let operand = Operand::of(call);
        let parts = operand.parts(&|tokens| self.sites.restore(tokens));
        self.polled += operand.polled();
        let mut written = call.clone();
        written.tokens = self.sites.restore(written.tokens);
        let tokens: Vec<_> = written.tokens.clone().into_iter().collect();
        let label = if is_punct(tokens.first(), '\'') { 3 } else { 0 };
        let name = call.path.segments.last().map(|last| &last.ident);
        let operand = tokens.into_iter().skip(label);
        let (key, words) = (key(&written), Words::of(code!(#name #(#operand)*)));
        self.items.push(Item::Yield { key, words, parts });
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
            match call.map(|mut call| (self.call(&mut call), call)) {
                Some((true, _)) => drop(rest.splice(rest.len() - 2.., code!(__yield))),
                Some((false, call)) => rest.push(refill(&group, call.tokens)),
                None => rest.push(refill(&group, self.tokens(group.stream()))),
            }
        }
        rest.into_iter().collect()
    }

    /// Says whether it is a yield.
    fn call(&mut self, call: &mut Macro) -> bool {
        match Known::of(call) {
            Some(known) if known.suspends() => {
                self.suspension(call);
                return true;
            }
            Some(Known::Inert | Known::Until | Known::Tween) => {}
            _ => call.tokens = self.tokens(mem::take(&mut call.tokens)),
        }
        false
    }
}

impl VisitMut for Cutter<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut stmt in mem::take(&mut block.stmts) {
            self.item(|cutter| {
                if !matches!(stmt, Stmt::Item(_)) {
                    cutter.visit_stmt_mut(&mut stmt);
                }
                stmt.into_token_stream()
            });
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call) => {
                if self.call(&mut call.mac) {
                    *expr = Expr::Verbatim(code!(__yield));
                }
            }
            Expr::Closure(_) => {}
            Expr::Lit(it) => self.has_text |= matches!(it.lit, syn::Lit::Str(_)),
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                self.visit_block_mut(&mut branch.then_branch);
                if let Some((_, mut other)) = branch.else_branch.take() {
                    self.item(|cutter| {
                        cutter.visit_expr_mut(&mut other);
                        code!(else #other)
                    });
                }
            }
            Expr::Match(choice) => {
                self.visit_expr_mut(&mut choice.expr);
                for syn::Arm { mut pat, body, .. } in mem::take(&mut choice.arms) {
                    self.item(|cutter| {
                        if let Pat::Guard(guarded) = &mut pat {
                            cutter.visit_expr_mut(&mut guarded.guard);
                        }
                        code!(#pat =>)
                    });
                    self.statement(*body);
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
