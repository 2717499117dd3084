//! `loop`, `while` and `for`, each as an endless loop in a block that `break` leaves.

use syn::Label;

use super::Lowerer;
use super::branches::leaving;
use crate::effects::{Dest, Target};
use crate::ir::{Kind, LabelId};
use crate::syntax::build;

impl Lowerer<'_> {
    /// Pushes a loop of `pass`, which is given the label that ends it.
    pub(super) fn repeat(
        &mut self,
        label: Option<Label>,
        dest: Option<&Dest>,
        pass: impl FnOnce(&mut Self, LabelId),
    ) {
        let (exit, next_pass) = (self.env.label("exit"), self.env.label("pass"));
        let fill = |lowerer: &mut Self| {
            let (id, mut body) = (lowerer.reserve(), lowerer.scoped(|it| pass(it, exit)));
            body.label = Some(next_pass);
            lowerer.push_at(id, Kind::Loop(body));
        };
        // A loop of the macro's own making is no target for the user's `break`.
        let Some(dest) = dest.cloned() else {
            return self.nested(Some(exit), fill);
        };
        let target = Target::new(label.as_ref(), exit, Some(next_pass), dest);
        self.nested_target(target, fill);
    }

    pub(super) fn endless_loop(&mut self, repeat: syn::ExprLoop, dest: &Dest) {
        self.repeat(repeat.label, Some(dest), |lowerer, _| {
            lowerer.block_contents(repeat.body, &Dest::Unit)
        });
    }

    pub(super) fn while_loop(&mut self, repeat: syn::ExprWhile, dest: &Dest) {
        self.repeat(repeat.label, Some(&Dest::Unit), |lowerer, exit| {
            let body = |lowerer: &mut Self| lowerer.block_contents(repeat.body, &Dest::Unit);
            lowerer.conditional(*repeat.cond, Box::new(body), leaving(exit));
        });
        self.store(dest, build::unit(repeat.while_token.span));
    }
}
