//! Rust's rules of scope.

use std::collections::BTreeMap;

use proc_macro2::Ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Macro, Member, Pat, PatIdent, Stmt};

use super::{Binding, Position, Sites};
use crate::syntax::conditional::is_on;
use crate::syntax::names::{Names, is_same, text};
use crate::syntax::{patterns, place};

#[derive(Default)]
pub struct Resolver {
    pub sites: Sites,
    pub names: Names,
    /// The visible bindings of each name, innermost last. A macro's name ends in `!`.
    by_name: BTreeMap<String, Vec<(Ident, Binding)>>,
    /// Those names in the order of their declarations.
    visible: Vec<String>,
    bindings: usize,
    /// Whether the walk is inside the arguments of a macro that it does not know.
    pub in_unknown_macro: bool,
}

impl Resolver {
    pub fn new_binding(&mut self) -> Binding {
        self.bindings += 1;
        Binding(self.bindings - 1)
    }

    pub fn declare(&mut self, name: &Ident, suffix: &str) -> Binding {
        let (binding, key) = (self.new_binding(), text(name) + suffix);
        let namesakes = self.by_name.entry(key.clone()).or_default();
        namesakes.push((name.clone(), binding));
        self.visible.push(key);
        binding
    }

    /// The innermost binding of the name, unless a macro's hygiene picks another.
    pub fn find(&self, name: &Ident, suffix: &str) -> Option<Binding> {
        let namesakes = self.by_name.get(&(text(name) + suffix))?;
        let is_in_doubt = namesakes.len() > 1 && suffix.is_empty();
        let hygienic = (namesakes.iter()).rfind(|it| is_in_doubt && is_same(&it.0, name));
        Some(hygienic.or(namesakes.last())?.1)
    }

    /// Whether one visible variable of this name hides another.
    pub fn is_ambiguous(&self, name: &Ident) -> bool {
        let namesakes = self.by_name.get(&text(name));
        namesakes.is_some_and(|namesakes| namesakes.len() > 1)
    }

    pub fn tag_as(&mut self, name: &mut Ident, binding: Binding, position: Position) {
        let site = self.sites.add(name, binding, position, &mut self.names);
        *name = site.tag.clone();
    }

    /// Tags `name` if it stands for something of the body's.
    pub fn tag(&mut self, name: &mut Ident, position: Position) {
        let suffix = if position == Position::Call { "!" } else { "" };
        if let Some(binding) = self.find(name, suffix) {
            self.tag_as(name, binding, position);
        }
    }

    pub fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.visible.len();
        walk(self);
        for name in self.visible.drain(outer..) {
            self.by_name.entry(name).or_default().pop();
        }
    }

    fn bind(&mut self, pat: &mut Pat, bindings: Vec<PatIdent>) {
        struct Tag<'r>(&'r mut Resolver, Vec<(Ident, Binding)>);

        // Each alternative of `a | b` declares the same bindings.
        impl VisitMut for Tag<'_> {
            fn visit_pat_ident_mut(&mut self, pat: &mut PatIdent) {
                if let Some(&(_, binding)) = self.1.iter().find(|(it, _)| is_same(it, &pat.ident)) {
                    (self.0).tag_as(&mut pat.ident, binding, Position::Declaration);
                }
                visit_mut::visit_pat_ident_mut(self, pat);
            }

            fn visit_expr_mut(&mut self, _: &mut Expr) {}
        }

        let declare = |pat: PatIdent| (pat.ident.clone(), self.declare(&pat.ident, ""));
        let declared = bindings.into_iter().map(declare).collect();
        Tag(self, declared).visit_pat_mut(pat);
    }

    /// `is_followed` says whether code runs straight after the last of them.
    pub fn statements(&mut self, stmts: &mut [Stmt], is_followed: bool) {
        let last = stmts.iter().rposition(|it| !matches!(it, Stmt::Item(_)));
        for (index, stmt) in stmts.iter_mut().enumerate() {
            self.visit_stmt_mut(stmt);
            if let Stmt::Expr(Expr::Macro(call), Some(_)) = stmt
                && (is_followed || Some(index) != last)
            {
                self.expect_return(&mut call.mac);
            }
        }
    }
}

impl VisitMut for Resolver {
    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|resolver| resolver.statements(&mut block.stmts, false));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if !local.attrs.iter().all(is_on) {
            return;
        }
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        let bindings = patterns::bindings_of(local);
        self.bind(&mut local.pat, bindings);
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        let (pat, guard) = patterns::split_guard(pat);
        self.bind(pat, patterns::bindings(pat));
        guard.into_iter().for_each(|it| self.visit_expr_mut(it));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|resolver| visit_mut::visit_arm_mut(resolver, arm));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.in_unknown_macro
            && let Some(text) = place::string(expr)
        {
            // It is unlikely to be a format string. See `Self::tokens`.
            return self.template(text, &Self::is_ambiguous);
        }
        match expr {
            Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some() => {
                self.tag(&mut path.path.segments[0].ident, Position::Expression);
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::If(branch) => {
                self.scoped(|resolver| {
                    resolver.visit_expr_mut(&mut branch.cond);
                    resolver.visit_block_mut(&mut branch.then_branch);
                });
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    self.visit_expr_mut(otherwise);
                }
            }
            Expr::ForLoop(repeat) => self.scoped(|resolver| {
                resolver.visit_expr_mut(&mut repeat.expr);
                resolver.visit_pat_mut(&mut repeat.pat);
                resolver.visit_block_mut(&mut repeat.body);
            }),
            Expr::While(_) | Expr::Closure(_) => {
                self.scoped(|resolver| visit_mut::visit_expr_mut(resolver, expr));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        match (&mut field.member, field.colon_token, &mut field.expr) {
            (Member::Named(name), None, Expr::Path(value)) => {
                self.tag(name, Position::Shorthand);
                value.path = name.clone().into();
            }
            (.., value) => self.visit_expr_mut(value),
        }
    }

    /// Only a macro can see the locals around it.
    fn visit_item_mut(&mut self, item: &mut Item) {
        if let Item::Macro(item) = item {
            item.mac.tokens = self.tokens(item.mac.tokens.clone(), false);
            if let Some(name) = &mut item.ident {
                let binding = self.declare(name, "!");
                self.tag_as(name, binding, Position::Declaration);
            }
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        self.call(mac);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
