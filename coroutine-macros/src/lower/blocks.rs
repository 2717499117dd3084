//! Blocks and statements.

use syn::spanned::Spanned;
use syn::{Expr, Stmt};

use super::Lowerer;
use super::look_ups::waits_on_failure;
use crate::effects::{Dest, Target};
use crate::syntax::build;
use crate::syntax::macros::{self, Known, is_look_up};
use crate::syntax::search::Search;

impl Lowerer<'_> {
    /// Pushes what evaluates `expr` and puts its value in `dest`.
    pub(super) fn put(&mut self, dest: &Dest, expr: Expr) {
        if !self.cuts(&expr) {
            return self.store(dest, expr);
        }
        let is_only_exposed = !expr.needs_lowering();
        match expr {
            Expr::Paren(paren) => self.put(dest, *paren.expr),
            Expr::Block(inner) if inner.label.is_some() => {
                let exit = self.env.label("block");
                let target = Target::new(inner.label.as_ref(), exit, None, dest.clone());
                self.nested_target(target, |lowerer| lowerer.block_contents(inner.block, dest));
            }
            Expr::Block(inner) => self.nested(None, |it| it.block_contents(inner.block, dest)),
            Expr::Unsafe(inner) => self.nested(None, |lowerer| {
                lowerer.block.is_unsafe = true;
                lowerer.block_contents(inner.block, dest);
            }),
            Expr::If(branch) => self.if_else(branch, dest),
            Expr::Match(choice) => {
                self.nested(None, |lowerer| lowerer.match_arms(choice, dest, false))
            }
            Expr::Loop(repeat) => self.endless_loop(repeat, dest),
            Expr::While(repeat) => self.while_loop(repeat, dest),
            Expr::ForLoop(repeat) if is_only_exposed || self.is_cut(&repeat.body) => {
                let end = build::unit(repeat.for_token.span);
                self.nested(None, |lowerer| lowerer.for_loop(repeat));
                self.store(dest, end);
            }
            Expr::Return(exit) => {
                (exit.expr.into_iter()).for_each(|it| self.put(&Dest::Return, *it))
            }
            Expr::Assign(mut assign) if is_only_exposed => self.nested(None, |lowerer| {
                *assign.right = lowerer.branching_value(*assign.right, None);
                lowerer.store(dest, Expr::Assign(assign));
            }),
            other => self.nested(None, |lowerer| {
                let rest = lowerer.value(other);
                lowerer.store(dest, rest);
            }),
        }
    }

    pub(super) fn store(&mut self, dest: &Dest, value: Expr) {
        if !matches!(dest, Dest::Unit) || !is_unit(&value) {
            let span = value.span();
            self.plain(dest.store(value, span));
        }
    }

    /// Fills the open block with the statements of `block`.
    pub(super) fn block_contents(&mut self, mut block: syn::Block, dest: &Dest) {
        if self.is_cut(&block) {
            self.repeat_inner_items(&mut block);
            self.statements(block, dest);
        } else if !block.stmts.is_empty() || !matches!(dest, Dest::Unit) {
            self.rest_of_block(block, dest);
        }
    }

    /// Statements with no yield stay in one block, so that rustc can tell if they diverge.
    fn rest_of_block(&mut self, mut block: syn::Block, dest: &Dest) {
        let span = block.brace_token.span.join();
        if let [Stmt::Expr(value, None)] = &mut block.stmts[..] {
            return self.store(dest, build::take(value));
        }
        let whole = build::block_expr(build::block(block.stmts, span));
        self.plain(match dest {
            Dest::Unit => Stmt::Expr(whole, None),
            _ => dest.store(whole, span),
        });
    }

    pub(super) fn statements(&mut self, block: syn::Block, dest: &Dest) {
        let syn::Block { brace_token, stmts } = block;
        let last = stmts.iter().rposition(|stmt| self.is_cut(stmt));
        let lowered = last.map_or(0, |last| last + 1);
        // What a `defer!` names may have to leave its slot for a statement, so those are kept short.
        let apart = (self.env.result.as_ref()).map_or(0, |_| stmts.len().saturating_sub(1));
        let (mut stmts, mut look_ups) = (stmts.into_iter(), Vec::new());
        let rest = |stmts| syn::Block {
            brace_token,
            stmts: Vec::from_iter(stmts),
        };
        for _ in 0..lowered.max(apart) {
            match stmts.next() {
                Some(Stmt::Expr(Expr::Macro(call), _))
                    if Known::of(&call.mac) == Some(Known::Defer) =>
                {
                    let mut rest = rest(stmts);
                    self.repeat_below(&call.mac, look_ups, &mut rest);
                    return self.defer(&call.mac, rest, dest);
                }
                Some(Stmt::Local(local)) if is_look_up(&local) && waits_on_failure(&local) => {
                    return self.look_up_or_wait(local, rest(stmts), dest);
                }
                Some(Stmt::Local(local)) if is_look_up(&local) => {
                    look_ups.extend(self.look_up(local))
                }
                Some(Stmt::Expr(value, None)) if stmts.len() == 0 => return self.put(dest, value),
                Some(stmt) => self.statement(stmt),
                None => {}
            }
        }
        if stmts.len() > 0 || !matches!(dest, Dest::Unit) {
            self.rest_of_block(rest(stmts), dest);
        }
    }

    fn statement(&mut self, stmt: Stmt) {
        match stmt {
            Stmt::Local(local) => self.let_statement(local),
            Stmt::Item(syn::Item::Macro(definition)) if definition.ident.is_some() => {
                self.macro_definition(definition)
            }
            Stmt::Expr(expr, None) if self.cuts(&expr) && !matches!(expr, Expr::Macro(_)) => {
                self.put(&Dest::Unit, expr)
            }
            Stmt::Expr(expr, _) if self.cuts(&expr) => self.discard(expr),
            Stmt::Expr(Expr::Macro(ref call), _) if Known::of(&call.mac).is_none() => {
                self.macro_statement(stmt);
            }
            other => self.plain(other),
        }
    }

    /// `expr;`
    fn discard(&mut self, expr: Expr) {
        let has_no_else = matches!(&expr, Expr::If(it) if it.else_branch.is_none());
        if has_no_else
            || matches!(
                expr,
                Expr::While(_) | Expr::ForLoop(_) | Expr::Return(_) | Expr::Assign(_)
            )
        {
            return self.put(&Dest::Unit, expr);
        }
        let at_yield = match &expr {
            Expr::Macro(call) if macros::is_a_yield(&expr) => Some(call.mac.path.span()),
            _ => None,
        };
        self.nested(None, |lowerer| {
            let mut rest = lowerer.whole_value(expr);
            if let Some(span) = at_yield.filter(|_| !is_unit(&rest)) {
                rest = Expr::Verbatim(build::as_written_at(rest, span));
            }
            // A temporary is dropped with this block anyway.
            if !is_unit(&rest) && lowerer.env.local(&rest).is_none() {
                let span = rest.span();
                lowerer.plain(build::statement(rest, span));
            }
        });
    }
}

fn is_unit(value: &Expr) -> bool {
    matches!(value, Expr::Tuple(tuple) if tuple.elems.is_empty())
}
