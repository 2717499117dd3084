//! The walk over expressions, which notes each use of a local in the order of evaluation.

use std::mem;

use proc_macro2::{Ident, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Pat, Stmt};

use super::{Env, Target, chains, moves};
use crate::ir::{Code, Event, Flow, Mention, Role, Usage, graph};
use crate::syntax::place::{self, Operator, Place, Projection, bare, is_projection};
use crate::syntax::{macros, patterns};

/// The kind of closure that is being walked. Making it is what uses the locals it names.
#[derive(Clone, Copy)]
pub struct Closure {
    pub moves: bool,
    /// What to call it in an error.
    pub what: &'static str,
}

/// Counts changes, so that the tokens of a macro call can stay untouched if there were none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rewrites {
    /// Of `return` and `?`.
    pub exits: usize,
    pub others: usize,
}

pub struct Walker<'r, 'a> {
    pub env: &'r mut Env<'a>,
    pub flow: Flow,
    /// Loops and labelled blocks inside the fragment.
    pub targets: Vec<Target>,
    pub closures: Vec<Closure>,
    /// What the outermost of those closures captures.
    captured: Flow,
    /// Whether it is inside an `until!` or a `tween!`, which use clones.
    pub is_polled: bool,
    /// Whether it is among the arguments of a macro that may read their tokens, as `dbg!` does.
    pub is_quoted: bool,
    /// Whether it has met a standard macro that never returns.
    pub panics: bool,
    /// The unknown macro whose arguments are being walked.
    pub opaque: Option<String>,
    pub rewrites: Rewrites,
    pub unique: bool,
    /// Whether the expression that comes next is a macro call that is all of its statement.
    is_whole_statement: bool,
    /// Whether a block of the fragment has a statement after the present one.
    is_followed: bool,
}

impl<'r, 'a> Walker<'r, 'a> {
    pub fn new(env: &'r mut Env<'a>) -> Self {
        Self {
            env,
            flow: Vec::new(),
            targets: Vec::new(),
            closures: Vec::new(),
            captured: Vec::new(),
            is_polled: false,
            is_quoted: false,
            panics: false,
            opaque: None,
            rewrites: Rewrites::default(),
            unique: false,
            is_whole_statement: false,
            is_followed: false,
        }
    }

    pub fn finish(self, tokens: TokenStream) -> Code {
        Code {
            tokens,
            flow: self.flow,
            unique: self.unique,
            hides_a_local: None,
        }
    }

    pub fn in_closure(&self) -> bool {
        !self.closures.is_empty()
    }

    /// Whether only a macro such as `panic!` keeps control from getting past what has been walked.
    pub fn relies_on_panic(&self) -> bool {
        self.panics
            && !matches!(self.flow.last(), Some(Event::Return | Event::Jump(_)))
            && !graph::can_end(&self.flow)
    }

    /// Notes a use of what `name` stands for, if that is declared outside the fragment.
    pub fn note(&mut self, name: &Ident, usage: Usage) {
        self.note_as(name, Vec::new(), usage, Role::Other);
    }

    fn note_as(&mut self, name: &Ident, steps: Vec<Projection>, usage: Usage, role: Role) {
        let Some(local) = self.env.find(name) else {
            return;
        };
        self.env.locals[local].mentioned = true;
        if !self.is_polled {
            let mut mention = Mention::generated(local, usage, name.span());
            (mention.steps, mention.role) = (steps, role);
            mention.site = self.env.sites.get(name).map(|site| site.id);
            self.mention(mention);
        }
    }

    pub fn mention(&mut self, mut mention: Mention) {
        let only_reads = matches!(
            mention.usage,
            Usage::Move | Usage::Take | Usage::Read | Usage::Borrow
        );
        self.env.locals[mention.local].maybe_changed |= !only_reads || self.opaque.is_some();
        mention.indirect |= self.is_quoted || self.closures.iter().any(|closure| closure.moves);
        if self.opaque.is_some() {
            mention.role = Role::MacroArgument;
        }
        mention.usage = match (self.closures.first(), mention.usage) {
            _ if self.opaque.is_some() => Usage::Unknown,
            (None, usage) => usage,
            (Some(closure), _) if closure.moves && mention.steps.is_empty() => Usage::Move,
            (Some(closure), _) if closure.moves => Usage::Take,
            (Some(_), Usage::Assign | Usage::Change | Usage::BorrowMut) => Usage::BorrowMut,
            (Some(_), Usage::Read | Usage::Borrow) => Usage::Borrow,
            (Some(_), Usage::Move) => Usage::Move,
            (Some(_), Usage::Take | Usage::Unknown) => Usage::Unknown,
        };
        match self.in_closure() {
            true => self.captured.push(Event::Mention(mention)),
            false => self.flow.push(Event::Mention(mention)),
        }
    }

    /// Walks an expression whose place, not just its value, is used.
    pub fn place(&mut self, expr: &mut Expr, usage: Usage) {
        self.place_as(expr, usage, Role::Other);
    }

    fn place_as(&mut self, expr: &mut Expr, usage: Usage, role: Role) {
        let steps = Place::of(expr).map(|place| place.steps).unwrap_or_default();
        let usage = match usage {
            Usage::Assign if !steps.is_empty() => Usage::Change,
            Usage::Move if steps.contains(&Projection::Index) => Usage::Read,
            Usage::Move if !steps.is_empty() => Usage::Take,
            other => other,
        };
        let (base, indices) = place::base_and_indices(expr);
        match place::single_name(base) {
            Some(name) => self.note_as(name, steps, usage, role),
            None if matches!(base, Expr::Path(_)) => {}
            None => self.visit_expr_mut(base),
        }
        indices.into_iter().for_each(|it| self.visit_expr_mut(it));
    }

    /// What is matched against `pat`, or against several patterns.
    pub fn scrutinee(&mut self, expr: &mut Expr, pat: Option<&Pat>) {
        let usage = match pat {
            Some(pat) if patterns::single_name(pat).is_some() => Usage::Move,
            Some(pat) if matches!(patterns::untyped(pat), Pat::Wild(_)) => Usage::Read,
            _ => Usage::Unknown,
        };
        self.place(expr, usage);
    }

    /// The same where patterns may bind `all` of it. Only one of the `refutable` ones may come to move.
    fn taken_apart(&mut self, expr: &mut Expr, pat: Option<&Pat>, refutable: &[&Pat], all: bool) {
        let mut flow = self.apart(|walker| walker.scrutinee(expr, pat));
        moves::note_taken(&mut flow, expr, refutable, all);
        self.flow.extend(flow);
    }

    /// The head of a `match` whose arms have `pats`.
    pub fn matched(&mut self, expr: &mut Expr, pats: &[&Pat]) {
        let binds_all = !patterns::leaving_a_part(pats).contains(&true);
        self.taken_apart(expr, None, pats, binds_all);
    }

    pub fn arm_pattern(&mut self, pat: &mut Pat) {
        let (_, guard) = patterns::split_guard(pat);
        guard.into_iter().for_each(|it| self.visit_expr_mut(it));
    }

    /// The flow of `walk` alone.
    pub fn apart(&mut self, walk: impl FnOnce(&mut Self)) -> Flow {
        let outer = mem::take(&mut self.flow);
        walk(self);
        mem::replace(&mut self.flow, outer)
    }

    /// Walks code that may or may not run.
    pub fn maybe(&mut self, walk: impl FnOnce(&mut Self)) {
        let way = self.apart(walk);
        self.flow.push(Event::Either(vec![way, Vec::new()]));
    }

    pub fn closure(&mut self, what: &'static str, moves: bool, walk: impl FnOnce(&mut Self)) {
        self.unique = true;
        self.closures.push(Closure { moves, what });
        self.apart(walk);
        self.closures.pop();
        if !self.in_closure() {
            self.flow.append(&mut self.captured);
        }
    }
}

impl VisitMut for Walker<'_, '_> {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.is_followed;
        for (after, stmt) in (0..block.stmts.len()).rev().zip(&mut block.stmts) {
            self.is_followed = outer || after > 0;
            self.visit_stmt_mut(stmt);
        }
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        self.is_whole_statement = chains::is_one_macro_call(stmt);
        let Stmt::Local(local) = stmt else {
            return visit_mut::visit_stmt_mut(self, stmt);
        };
        let marks = local.attrs.extract_if(.., |it| macros::look_up_mark(it));
        self.rewrites.others += marks.count();
        if let Some(init) = &mut local.init {
            let (pat, binds_all) = (&local.pat, patterns::binds_all(&local.pat));
            let refutable = Vec::from_iter(init.diverge.is_some().then_some(pat));
            self.taken_apart(&mut init.expr, Some(pat), &refutable, binds_all);
            if let Some((_, otherwise)) = &mut init.diverge {
                self.maybe(|walker| {
                    walker.visit_expr_mut(otherwise);
                    walker.flow.push(Event::Panic);
                });
            }
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_whole_statement = mem::take(&mut self.is_whole_statement);
        if is_projection(expr) || matches!(bare(expr), Expr::Path(_)) {
            return self.place(expr, Usage::Move);
        }
        if let Some(template) = place::string(expr) {
            return self.format_string(template, Usage::Unknown);
        }
        match expr {
            Expr::Assign(assign) => {
                match matches!(*assign.left, Expr::Path(_)) || is_projection(&assign.left) {
                    true => self.visit_expr_mut(&mut assign.right),
                    // `(a, _) = pair` moves only a part.
                    false => self.scrutinee(&mut assign.right, None),
                }
                let is_followed = self.is_followed;
                for target in place::assignees(&mut assign.left) {
                    self.place_as(target, Usage::Assign, Role::Assignee { is_followed });
                }
            }
            Expr::Binary(it) => match (Operator::of(&it.op), [&mut *it.left, &mut *it.right]) {
                (Operator::Arithmetic, both) => _ = both.map(|it| self.visit_expr_mut(it)),
                (Operator::Comparison, both) => _ = both.map(|it| self.place(it, Usage::Read)),
                (Operator::Compound, [left, right]) => {
                    self.visit_expr_mut(right);
                    self.place(left, Usage::Change);
                }
                (Operator::Lazy, [left, right]) => {
                    self.visit_expr_mut(left);
                    self.maybe(|walker| walker.visit_expr_mut(right));
                }
            },
            Expr::Reference(it) if it.mutability.is_none() => {
                self.place(&mut it.expr, Usage::Borrow)
            }
            Expr::Reference(it) => self.place(&mut it.expr, Usage::BorrowMut),
            Expr::RawAddr(address) => self.place(&mut address.expr, Usage::Unknown),
            Expr::Call(call) => {
                self.place(&mut call.func, Usage::Unknown);
                call.args.iter_mut().for_each(|it| self.visit_expr_mut(it));
            }
            Expr::MethodCall(call) => {
                let role = Role::Receiver {
                    consumes: chains::consumes(call),
                };
                self.place_as(&mut call.receiver, Usage::Unknown, role);
                call.args.iter_mut().for_each(|it| self.visit_expr_mut(it));
            }
            Expr::Struct(literal) => {
                (literal.fields.iter_mut()).for_each(|field| self.visit_expr_mut(&mut field.expr));
                (literal.rest.iter_mut()).for_each(|base| self.place(base, Usage::Take));
            }
            Expr::Let(syn::ExprLet { expr, pat, .. }) => {
                let binding = Some(&**pat).filter(|pat| !patterns::bindings(pat).is_empty());
                self.taken_apart(expr, binding, &[pat], patterns::is_full_some(pat));
            }
            Expr::Closure(it) => self.closure("a closure", it.capture.is_some(), |walker| {
                walker.visit_expr_mut(&mut it.body)
            }),
            Expr::Async(it) => self.closure("an `async` block", it.capture.is_some(), |walker| {
                walker.visit_block_mut(&mut it.block)
            }),
            Expr::Const(it) => self.closure("a `const` block", false, |walker| {
                walker.visit_block_mut(&mut it.block)
            }),
            Expr::Await(wait) if !self.in_closure() => {
                let message = "`.await` needs an `async` function; to wait for a future here, write `yield_!(future(..))`";
                self.env.errors.on(wait.await_token, message);
            }
            Expr::Yield(keyword) => {
                let message = "`yield` is not stable Rust; write `yield_!(..)`";
                self.env.errors.on(keyword.yield_token, message);
            }
            Expr::Macro(_) => self.call(expr, is_whole_statement),
            Expr::Verbatim(tokens) => self.generated(tokens.clone()),
            _ => self.control(expr),
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.unique |= !matches!(item, Item::Use(_) | Item::Const(_));
        self.env.check_item(item);
        if let Item::Macro(definition) = item {
            self.raw_tokens(definition.mac.tokens.clone());
        }
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
