//! The constants that a body names, and the *probes* by which the runtime learns their values.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Stmt};

use super::waits::{self, is_constant};
use crate::resolve::Sites;
use crate::syntax::macros::{self, Arguments};
use crate::syntax::names::text;
use crate::syntax::place::bare;
use crate::syntax::tokens;

pub(super) struct Probes<'s> {
    /// The imports and constants of each open block, which a probe repeats.
    scopes: Vec<TokenStream>,
    /// The body's other items, which are out of a probe's reach.
    hidden: BTreeSet<Ident>,
    sites: &'s Sites,
}

impl<'s> Probes<'s> {
    pub fn new(body: &Block, sites: &'s Sites) -> Self {
        let mut probes = Self {
            scopes: Vec::new(),
            hidden: BTreeSet::new(),
            sites,
        };
        probes.visit_block(body);
        probes
    }

    pub fn enter(&mut self, block: &Block) {
        let is_repeated = |it: &&Stmt| matches!(it, Stmt::Item(Item::Use(_) | Item::Const(_)));
        let items = block.stmts.iter().filter(is_repeated);
        self.scopes.push(code!(#(#items)*));
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    /// Asks `question`, a method of the runtime's `Probed`, of each constant in `expr`.
    pub fn of(&self, expr: &Expr, question: TokenStream) -> Vec<TokenStream> {
        let probe = |path: &TokenStream| {
            let mut probe = code!((&&&&&&__co::saved::Constant(&#path)).#question());
            for items in self.scopes.iter().rev().filter(|items| !items.is_empty()) {
                probe = code!({ #items #probe });
            }
            let is_hidden = |it: &_| matches!(it, TokenTree::Ident(it) if self.hidden.contains(it));
            match !self.sites.free_in(&probe).is_empty() || tokens::any(probe.clone(), is_hidden) {
                true => code!(__co::saved::Digest::Unseen),
                false => self.sites.restore(probe),
            }
        };
        Found::of(expr).constants.iter().map(probe).collect()
    }

    /// Probes the constant lists in which a loop over `items` may save only a position, and says
    /// whether it borrows the first. A range may be one of indices. A copy is saved whole.
    pub fn lists(&self, items: &Expr) -> (Vec<TokenStream>, bool) {
        const COPIES: [&str; 5] = ["to_vec", "to_owned", "to_string", "clone", "collect"];
        let (mut root, mut is_borrowed, mut others) = (bare(items), false, Vec::new());
        let question = loop {
            let (inner, borrows) = match root {
                Expr::MethodCall(call) if COPIES.iter().any(|it| call.method == it) => {
                    return (others, false);
                }
                Expr::MethodCall(call) if call.method == "into_iter" => {
                    is_borrowed = false;
                    (&call.receiver, false)
                }
                Expr::MethodCall(call) => {
                    let is_joined = call.method == "zip" || call.method == "chain";
                    for other in call.args.iter().filter(|_| is_joined) {
                        others.extend(self.lists(other).0);
                    }
                    (&call.receiver, true)
                }
                Expr::Reference(borrow) => (&borrow.expr, true),
                Expr::Index(index) => (&index.expr, true),
                Expr::Field(field) => (&field.base, false),
                Expr::Unary(unary) => (&unary.expr, false),
                Expr::Path(_) | Expr::Lit(_) if is_borrowed => break code!(value),
                Expr::Path(_) | Expr::Lit(_) => break code!(moved_list),
                Expr::Range(_) => return ([self.of(root, code!(list)), others].concat(), false),
                _ => return (others, false),
            };
            (root, is_borrowed) = (bare(inner), is_borrowed || borrows);
        };
        ([self.of(root, question), others].concat(), is_borrowed)
    }
}

impl Visit<'_> for Probes<'_> {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Enum(it) => &it.ident,
            Item::Fn(it) => &it.sig.ident,
            Item::Mod(it) => &it.ident,
            Item::Static(it) => &it.ident,
            Item::Struct(it) => &it.ident,
            Item::Trait(it) => &it.ident,
            Item::Type(it) => &it.ident,
            Item::Union(it) => &it.ident,
            _ => return,
        };
        self.hidden.insert(name.clone());
    }
}

/// What one expression has in it, outside its closures.
#[derive(Default)]
pub(super) struct Found {
    constants: Vec<TokenStream>,
    /// The items of its lists, and the parts of its combinators.
    pub items: Vec<Expr>,
    pub strings: Vec<Expr>,
    /// The names of the functions whose machines it boxes.
    pub boxed: Vec<String>,
}

impl Found {
    pub fn of(expr: &Expr) -> Self {
        let mut found = Self::default();
        found.visit_expr(expr);
        found
    }
}

impl Visit<'_> for Found {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(it) if is_constant(&it.path) => self.constants.push(code!(#it)),
            Expr::Call(it) if waits::is_constant_signal(it) => self.constants.push(code!(#it)),
            Expr::Call(call) => {
                self.items.extend(waits::parts(expr));
                call.args.iter().for_each(|it| self.visit_expr(it));
            }
            Expr::Lit(it) if matches!(it.lit, syn::Lit::Str(_)) => self.strings.push(expr.clone()),
            Expr::Array(all) => {
                self.items.extend(all.elems.iter().cloned());
                visit::visit_expr(self, expr);
            }
            Expr::MethodCall(call) if call.method == "boxed" || call.method == "boxed_clone" => {
                self.boxed.extend(match bare(&call.receiver) {
                    Expr::MethodCall(inner) => Some(text(&inner.method)),
                    other => {
                        waits::callee(other).and_then(|it| Some(text(&it.segments.last()?.ident)))
                    }
                });
                self.visit_expr(&call.receiver);
            }
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Closure(_) | Expr::Unsafe(_) | Expr::Path(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        if macros::name(call) == "vec" {
            let items = Arguments::parse(call.tokens.clone()).map_or(Vec::new(), |it| it.list);
            self.items.extend(items.clone());
            items.iter().for_each(|item| self.visit_expr(item));
        }
    }

    /// A probe could not name what a block's own items bring in.
    fn visit_block(&mut self, block: &Block) {
        let outside = self.constants.len();
        visit::visit_block(self, block);
        if block.stmts.iter().any(|it| matches!(it, Stmt::Item(_))) {
            self.constants.truncate(outside);
        }
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}
