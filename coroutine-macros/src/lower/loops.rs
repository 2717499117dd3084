//! `loop`, `while` and `for`, each as an endless loop in a block that `break` leaves.

use syn::Label;

use super::Lowerer;
use crate::effects::{Dest, Frame, Target};
use crate::ir::{Block, Kind, LabelId};
use crate::syntax::{build, names, patterns};

impl Lowerer<'_> {
    /// Pushes a loop of `pass`, which is given the label that ends it.
    pub(super) fn repeat(
        &mut self,
        label: Option<Label>,
        dest: Option<&Dest>,
        pass: impl FnOnce(&mut Self, LabelId),
    ) {
        let (exit, next_pass) = (self.env.label("exit"), self.env.label("pass"));
        // A loop of the macro's own making is no target for the user's `break`.
        let frames = self.env.frames.len();
        self.env.frames.extend(dest.map(|dest| {
            Frame::Target(Target {
                name: label.map(|label| label.name),
                exit,
                next_pass: Some(next_pass),
                dest: dest.clone(),
            })
        }));
        self.nested(Some(exit), |lowerer| {
            let id = lowerer.reserve();
            let body = Block {
                label: Some(next_pass),
                ..lowerer.scoped(|lowerer| pass(lowerer, exit))
            };
            lowerer.push_at(id, Kind::Loop(body));
        });
        self.env.frames.truncate(frames);
    }

    pub(super) fn endless_loop(&mut self, repeat: syn::ExprLoop, dest: &Dest) {
        self.repeat(repeat.label, Some(dest), |lowerer, _| {
            lowerer.block_contents(repeat.body, &Dest::Unit)
        });
    }

    pub(super) fn while_loop(&mut self, repeat: syn::ExprWhile, dest: &Dest) {
        self.repeat(repeat.label, Some(&Dest::Unit), |lowerer, exit| {
            lowerer.conditional(
                *repeat.cond,
                Box::new(|lowerer| lowerer.block_contents(repeat.body, &Dest::Unit)),
                Box::new(|lowerer| lowerer.jump(exit)),
            );
        });
        self.store(dest, build::unit(repeat.while_token.span));
    }

    pub(super) fn for_loop(&mut self, repeat: syn::ExprForLoop, dest: &Dest) {
        let syn::ExprForLoop {
            label,
            for_token,
            pat,
            expr,
            body,
            ..
        } = repeat;
        let field = patterns::bindings(&pat)
            .first()
            .map_or("loop_".into(), |first| {
                format!(
                    "{}_loop",
                    names::text(&self.env.scopes.sites.name(&first.ident))
                )
            });
        self.nested(None, |lowerer| {
            let mut head = lowerer.value(*expr);
            let mut tail = lowerer.split_tail(&mut head);
            let is_lazy = !tail.is_empty();
            let run = |lowerer: &mut Self, cursor| {
                lowerer.start_tail(&mut tail, &field);
                lowerer.repeat(label, Some(&Dest::Unit), |lowerer, exit| {
                    lowerer.for_pass(&cursor, &tail, (*pat).clone(), body, exit)
                });
            };
            lowerer.with_cursor(head, is_lazy, &pat, &field, Box::new(run));
        });
        self.store(dest, build::unit(for_token.span));
    }
}
