//! `#[again] let`, which is evaluated again after each resume in place of being held.
//!
//! A segment binds it where the `let` stands, among the other locals of its block. If it fails there,
//! its `else` or its `?` passes over the `defer!` blocks below it.

use std::collections::BTreeSet;
use std::rc::Rc;

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Block, Expr, Macro, Stmt, parse_quote};

use super::Lowerer;
use crate::effects::{Dest, Target};
use crate::front::levels;
use crate::ir::{Borrowed, Code, Event, Kind, LocalId, LookUp, LookUpValue, Origin, Usage, graph};
use crate::resolve::resolve;
use crate::syntax::macros::Known;
use crate::syntax::names::Names;
use crate::syntax::search::{Search, for_each_call};
use crate::syntax::{build, patterns, place};

/// A look-up of the open block, as it is written, and the first of its names.
pub type Written = (syn::Local, LocalId);

/// Whether it has an `else` that yields.
pub fn waits_on_failure(local: &syn::Local) -> bool {
    let mut otherwise = local.init.iter().flat_map(|it| &it.diverge);
    otherwise.any(|(_, it)| it.needs_lowering())
}

impl Lowerer<'_> {
    pub(super) fn look_up(&mut self, local: syn::Local) -> Option<Written> {
        let Some(init) = local.init.as_ref().filter(|it| !it.expr.needs_lowering()) else {
            let message = "`#[again]` needs a value that can be evaluated again, so one without a yield; bind the yield's value first";
            self.env.errors.on(&local.pat, message);
            return None;
        };
        let value = self.env.sites.within(&init.expr);
        let value: BTreeSet<_> = value.iter().map(|site| Some(site.id)).collect();
        let (statement, kind) = (self.reserve(), self.kind_of(&init.expr));
        let code = self.code(&mut Stmt::Local(local.clone()));
        let mut may_fail = init.diverge.is_some() || can_leave(&code);
        for_each_call(code!(#local), &mut |name| {
            may_fail |= Known::named(name).is_none() && self.env.context.returns.allows_hidden();
        });
        let on_cancel = may_fail.then(|| self.giving_up(local.clone()));
        let in_value = code.mentions().filter(|it| value.contains(&it.site));
        let places = Vec::from_iter(in_value.map(|it| Borrowed::new(it.local, it.steps.clone())));

        let borrows = self.env.locals.borrowed_by(&code);
        let names = self.declare_all(&patterns::bindings_of(&local), &local.pat, &borrows);
        self.push_at(statement, Kind::Code(code.clone(), names.clone()));
        let look_up = Rc::new(LookUp {
            code,
            on_cancel,
            names,
            places,
            value: kind,
        });
        for &id in &look_up.names {
            self.env.locals[id].origin = Origin::LookUp(look_up.clone());
        }
        Some((local, *look_up.names.first()?))
    }

    fn kind_of(&self, value: &Expr) -> LookUpValue {
        match place::bare(value) {
            Expr::Reference(borrow) => self.kind_of(&borrow.expr),
            Expr::Closure(closure) => LookUpValue::Closure {
                parameters: closure.inputs.len(),
            },
            other if self.env.root(other).is_some() => LookUpValue::Place,
            _ => LookUpValue::Other,
        }
    }

    /// `local`, which on failure passes over the `defer!` block that it is made for.
    fn giving_up(&mut self, mut local: syn::Local) -> Code {
        for (_, otherwise) in local.init.iter_mut().flat_map(|it| &mut it.diverge) {
            **otherwise = parse_quote!({ return });
        }
        self.env.giving_up = true;
        let code = self.env.statement(&mut Stmt::Local(local));
        self.env.giving_up = false;
        code
    }

    /// A look-up whose `else` yields, and the `rest` of its block. That `else` goes after them.
    pub(super) fn look_up_or_wait(&mut self, mut local: syn::Local, mut rest: Block, dest: &Dest) {
        let (found, exit) = (self.env.label("found"), self.env.label("lost"));
        let mut otherwise = build::braced(self.env.break_to(exit, local.span()), local.span());
        for (_, written) in local.init.iter_mut().flat_map(|it| &mut it.diverge) {
            std::mem::swap(&mut **written, &mut otherwise);
        }
        rest.stmts.insert(0, Stmt::Local(local));
        let mut target = Target::new(None, exit, None, Dest::Unit);
        target.name = Some(self.env.labels[exit.0].clone());
        self.nested(Some(found), |lowerer| {
            lowerer.nested_target(target, |lowerer| {
                lowerer.nested(None, |lowerer| lowerer.statements(rest, dest));
                lowerer.jump(found);
            });
            lowerer.diverge(otherwise);
        });
    }

    /// The locals that the `defer!` block `call` needs, in order to run.
    pub(super) fn needed_by(&self, call: &Macro) -> BTreeSet<LocalId> {
        self.env.locals.with_needs(self.env.free_in(&call.tokens))
    }

    /// Writes the `look_ups` of a block again at the start of its `rest`, below a `defer!` that does not
    /// need them. A failure then runs that. Each stays in use up to there, as one borrow would.
    pub(super) fn repeat_below(&mut self, call: &Macro, look_ups: Vec<Written>, rest: &mut Block) {
        let needed = self.needed_by(call);
        for (mut local, first) in look_ups.into_iter().rev() {
            let (used, locals) = (self.env.free_in(&*rest), &self.env.locals);
            let names = (locals[first].look_up(first)).map_or(Vec::new(), |it| it.names.clone());
            // The scope of a local gets its end only when its block is closed.
            let is_open = |id: &LocalId| locals[*id].scope.is_empty();
            let is_hidden = |id: &LocalId| locals[*id].shadowed_by.iter().any(is_open);
            let later = locals.iter().filter(|it| it.0 >= first && is_open(&it.0));
            if !names.iter().any(|id| used.contains(id))
                || needed.contains(&first)
                || !(locals.with_needs([first]).iter()).any(|&id| locals.may_fail(id))
                || names.iter().chain(&locals[first].needs()).any(is_hidden)
                || names_one_of(&local, later.map(|it| it.1.ident.clone()).collect())
            {
                continue;
            }
            for &id in names.iter().filter(|id| used.contains(id)) {
                let local = &mut self.env.locals[id];
                (local.mentioned, local.maybe_changed) = (true, true);
                let name = local.ident.clone();
                let tokens = build::only_for_types(code!(let _ = &#name;), Span::mixed_site());
                self.push_code(Code::using(tokens, id, Usage::Read, name.span()));
            }
            (local.attrs.iter_mut())
                .for_each(|it| *it = levels::as_allow(it).unwrap_or(it.clone()));
            self.body.repeated.extend(names);
            rest.stmts.insert(0, Stmt::Local(local));
        }
    }
}

/// Whether `local` names a function or the like that one of the `later` locals would hide.
fn names_one_of(local: &syn::Local, later: Vec<Ident>) -> bool {
    let mut block = build::block(vec![Stmt::Local(local.clone())], local.span());
    let sites = resolve(&mut block, later, &mut Names::default());
    !sites.free_in(&block).is_empty()
}

/// Whether it has a `?`, a `return`, or a jump to a label outside it.
fn can_leave(code: &Code) -> bool {
    let mut jumps = BTreeSet::new();
    graph::goes_on(&code.flow, &mut jumps);
    !jumps.is_empty() || code.events().iter().any(|it| matches!(it, Event::Return))
}
