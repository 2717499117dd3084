//! `defer!`.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Macro, Stmt};

use super::Lowerer;
use crate::effects::{Dest, Frame, Goal};
use crate::ir::{Code, Defer, DeferId, Due, Event, Kind, LocalId, Shape, Usage};
use crate::syntax::macros::{self, Known};
use crate::syntax::search::find_call;
use crate::syntax::{build, generated_at};

impl Lowerer<'_> {
    /// Runs `rest` in a block, with a copy of the deferred statements on each way out of it.
    pub(super) fn defer(&mut self, call: &Macro, rest: syn::Block, dest: &Dest) {
        let deferred = self.deferred_statements(call);
        self.env.frames.push(Frame::Deferring(Vec::new()));
        self.refuse_hidden_returns(&rest);
        let (outer, start) = (self.pending, self.next);
        let (id, first_inner) = (DeferId(self.body.defers.len()), self.env.locals.next_id());
        self.body.defers.push(Defer {
            outer,
            first_inner,
            guarded: start..start,
            on_cancel: start..start,
            needs: self.needed_by(call),
            span: call.path.span(),
        });
        let this = self.env.context.can_be_cancelled().then_some(id);
        self.pending = this;

        let mut guarded = self.scoped(|lowerer| lowerer.statements(rest, dest));
        (guarded.makes_due, self.pending) = (this.map(Due::Itself), outer);
        self.body.defers[id.0].guarded.end = self.next;
        if this.is_some() {
            self.env.route(Goal::Cancel);
        }
        let Some(Frame::Deferring(routes)) = self.env.frames.pop() else {
            return;
        };

        let after = self.env.label("deferred");
        let (mut inner, mut goal) = (guarded, None);
        let routes = routes.into_iter().map(|(goal, label)| (Some(goal), label));
        for (next_goal, label) in routes.chain([(None, after)]) {
            let first = inner.locals.start;
            inner = self.scoped(|lowerer| {
                lowerer.push(Kind::Block(inner));
                lowerer.env.frames.push(Frame::Deferred);
                let copy = lowerer.next;
                lowerer.nested(None, |lowerer| {
                    lowerer.block.makes_due = this.map(Due::Outer);
                    lowerer.mark_as_clean_up(call);
                    lowerer.block_contents(deferred.clone(), &Dest::Unit)
                });
                lowerer.env.frames.pop();
                match goal {
                    Some(goal) => lowerer.go_on(goal, call.path.span()),
                    None => lowerer.jump(after),
                }
                if let (Some(this), Some(Goal::Cancel)) = (this, goal) {
                    lowerer.body.defers[this.0].on_cancel = copy..lowerer.next;
                }
            });
            (inner.label, inner.locals.start, goal) = (Some(label), first, next_goal);
        }
        self.push(Kind::Block(inner));
    }

    /// If the block names `cx`, it gets one that knows what it spawns to be clean-up.
    fn mark_as_clean_up(&mut self, call: &Macro) {
        let env = &self.env;
        let is_cx = |&id: &LocalId| env.is_cx(id) && env.locals[id].shape == Shape::UniqueRef;
        if let Some(id) = env.free_in(&call.tokens).into_iter().find(is_cx) {
            let name = &env.locals[id].ident;
            let tokens = code!(let #name = &mut *__co::deferred(#name););
            self.push_code(Code::using(tokens, id, Usage::Change, call.path.span()));
        }
    }

    fn deferred_statements(&mut self, call: &Macro) -> syn::Block {
        let span = call.delimiter.span().join();
        let parsed = match find_call(&call.tokens, Known::suspends) {
            Some(name) => {
                let message = "a `defer!` block cannot yield, since it also runs on cancellation; to do something that takes time, spawn it with `cx.spawn(..)`";
                Err(syn::Error::new_spanned(name, message))
            }
            None => macros::parse_statements(call),
        };
        let parsed = self.env.errors.check(parsed);
        let mut block = parsed.unwrap_or_else(|| build::block(Vec::new(), span));
        if let Some(Stmt::Expr(_, semicolon)) = block.stmts.last_mut() {
            semicolon.get_or_insert(syn::Token![;](generated_at(span)));
        }
        block
    }

    /// Other macros that return are a type error here, but these two are common enough to explain.
    fn refuse_hidden_returns(&mut self, rest: &syn::Block) {
        for name in crate::front::early_returns(rest) {
            let message = format!(
                "`{name}!` hides a `return`, which would skip the `defer!` above; write `return Err(..)`"
            );
            self.env.errors.on(name, message);
        }
    }

    /// Goes on to `goal` after a deferred block.
    fn go_on(&mut self, goal: Goal, span: Span) {
        match (self.env.route(goal), goal, self.env.result.clone()) {
            (Some(label), ..) => self.jump(label),
            (None, Goal::Return, Some(result)) => {
                self.plain(Dest::Return.store(build::name(result), span))
            }
            // Cancelling has a closure of its own, and nothing follows in that.
            (None, ..) => self.push_code(Code::generated(code!(), Event::Panic)),
        }
    }
}
