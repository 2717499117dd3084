//! `#[again] let`, which is evaluated again after each resume in place of being held.
//!
//! A segment binds it where the `let` stands, among the other locals of its block. If it fails there,
//! its `else` or its `?` passes over the `defer!` blocks below it.

use std::collections::BTreeSet;
use std::rc::Rc;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Macro, Stmt, parse_quote};

use super::Lowerer;
use crate::effects::{Dest, Frame, Target, look_up_mark};
use crate::ir::locals::{Borrowed, LocalId, LookUp, Origin};
use crate::ir::{Code, Event, Kind};
use crate::syntax::search::Search;
use crate::syntax::{build, patterns};

/// A look-up of the open block, as it is written, and the first of its names.
pub type Written = (syn::Local, LocalId);

pub fn is_look_up(local: &syn::Local) -> bool {
    local.attrs.iter().any(look_up_mark)
}

/// Whether it has an `else` that yields.
pub fn waits_on_failure(local: &syn::Local) -> bool {
    local
        .init
        .iter()
        .flat_map(|it| &it.diverge)
        .any(|(_, otherwise)| otherwise.needs_lowering())
}

impl Lowerer<'_> {
    pub(super) fn look_up(&mut self, local: syn::Local) -> Option<Written> {
        let Some(init) = local.init.as_ref().filter(|it| !it.expr.needs_lowering()) else {
            let message = "`#[again]` needs a value that can be evaluated again, so one without a yield; bind the yield's value first";
            self.env.errors.on(&local.pat, message);
            return None;
        };
        let value = self.env.scopes.sites.within(init.expr.to_token_stream());
        let value: BTreeSet<_> = value.iter().map(|site| site.id).collect();
        let statement = self.reserve();
        let code = self.code(&mut Stmt::Local(local.clone()));
        let on_cancel =
            (init.diverge.is_some() || can_leave(&code)).then(|| self.giving_up(local.clone()));
        let in_value = code
            .mentions()
            .into_iter()
            .filter(|it| it.site.is_some_and(|it| value.contains(&it)));
        let places = in_value
            .map(|it| Borrowed::new(it.local, it.steps.clone()))
            .collect();

        let borrows = self.locals().borrowed_by(&code);
        let bindings = match init.diverge {
            Some(_) => patterns::bindings(&local.pat),
            None => patterns::let_bindings(&local.pat),
        };
        let names = self.declare_all(&bindings, &local.pat, &borrows);
        self.push_at(statement, Kind::Code(code.clone(), names.clone()));
        let look_up = Rc::new(LookUp {
            code,
            on_cancel,
            names,
            places,
        });
        for &id in &look_up.names {
            self.locals()[id].origin = Origin::LookUp(look_up.clone());
        }
        Some((local, *look_up.names.first()?))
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
    pub(super) fn look_up_or_wait(
        &mut self,
        mut local: syn::Local,
        mut rest: syn::Block,
        dest: &Dest,
    ) {
        let (found, exit) = (self.env.label("found"), self.env.label("lost"));
        let jump = build::block_expr(build::block_of(
            self.env.break_to(exit, local.span()),
            local.span(),
        ));
        let diverge = local.init.as_mut().and_then(|it| it.diverge.as_mut());
        let otherwise = diverge.map_or(Expr::PLACEHOLDER, |(_, it)| {
            std::mem::replace(&mut **it, jump)
        });
        rest.stmts.insert(0, Stmt::Local(local));
        self.nested(Some(found), |lowerer| {
            let name = Some(lowerer.env.labels[exit.0].clone());
            let target = Target {
                name,
                exit,
                next_pass: None,
                dest: Dest::Unit,
            };
            lowerer.env.frames.push(Frame::Target(target));
            lowerer.nested(Some(exit), |lowerer| {
                lowerer.nested(None, |lowerer| lowerer.statements(rest, dest));
                lowerer.jump(found);
            });
            lowerer.env.frames.pop();
            lowerer.put(&Dest::Never, otherwise);
            lowerer.unreachable();
        });
    }

    /// The locals that the `defer!` block `call` needs, in order to run.
    pub(super) fn needed_by(&self, call: &Macro) -> BTreeSet<LocalId> {
        let (scopes, mut needed) = (&self.env.scopes, BTreeSet::new());
        for id in
            (scopes.sites.free_in(call.tokens.clone()).iter()).filter_map(|it| scopes.find(&it.tag))
        {
            scopes.locals.add_with_needs(&mut needed, id);
        }
        needed
    }

    /// Writes the `look_ups` of a block again at the start of its `rest`, below a `defer!` that does not
    /// need them. A failure then runs that.
    pub(super) fn repeat_below(
        &mut self,
        call: &Macro,
        look_ups: Vec<Written>,
        rest: &mut syn::Block,
    ) {
        let (needed, sites) = (self.needed_by(call), self.env.scopes.sites);
        for (local, first) in look_ups.into_iter().rev() {
            let locals = &mut self.env.scopes.locals;
            let names = locals[first]
                .look_up(first)
                .map(|it| it.names.clone())
                .unwrap_or_default();
            let used = sites.free_in(rest.to_token_stream());
            let is_used = |id: &LocalId| {
                used.iter()
                    .any(|it| Some(it.binding) == locals[*id].binding)
            };
            let is_hidden = |id: &LocalId| {
                locals[*id]
                    .shadowed_by
                    .iter()
                    .any(|it| locals[*it].scope.is_empty())
            };
            if names.iter().any(is_used)
                && !needed.contains(&first)
                && !names.iter().chain(&locals[first].needs()).any(is_hidden)
            {
                names.iter().for_each(|&id| locals[id].mentioned = true);
                rest.stmts.insert(0, Stmt::Local(local));
            }
        }
    }
}

/// Whether it has a `?`, a `return`, or a jump to a label outside it.
fn can_leave(code: &Code) -> bool {
    let (mut inside, mut leaves) = (BTreeSet::new(), false);
    code.for_each_event(&mut |event| match event {
        Event::Labelled(label, _) => _ = inside.insert(*label),
        Event::Jump(label) => leaves |= !inside.contains(label),
        other => leaves |= matches!(other, Event::Return),
    });
    leaves
}
