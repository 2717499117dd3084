//! `loop`, `while` and `for`, each as an endless loop in a block that `break` leaves.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Label, Pat};

use super::Lowerer;
use super::branches::Case;
use super::cursors::Cursor;
use crate::effects::{Dest, Frame, Target};
use crate::ir::{Block, Kind, LabelId};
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
        let pat = *pat;
        self.nested(None, |lowerer| {
            let items = lowerer.value(*expr);
            lowerer.with_cursor(items, &pat.clone(), |lowerer, cursor| {
                lowerer.repeat(label, Some(&Dest::Unit), |lowerer, exit| {
                    lowerer.for_pass(&cursor, pat, body, exit)
                });
            });
        });
        self.store(dest, build::unit(for_token.span));
    }

    fn for_pass(&mut self, cursor: &Cursor, pat: Pat, body: syn::Block, exit: LabelId) {
        let some = Pat::TupleStruct(syn::PatTupleStruct {
            attrs: Vec::new(),
            qself: None,
            path: runtime_path("Some", pat.span()),
            paren_token: syn::token::Paren(crate::syntax::generated_at(pat.span())),
            elems: [pat].into_iter().collect(),
        });
        let pattern = some.clone();
        let item = Case::new(
            some,
            Box::new(|lowerer| {
                lowerer.describe_items(cursor, pattern);
                lowerer.block_contents(body, &Dest::Unit);
            }),
        );
        let none = Pat::Path(syn::PatPath {
            attrs: Vec::new(),
            qself: None,
            path: runtime_path("None", Span::mixed_site()),
        });
        let end = Case::new(none, Box::new(|lowerer| lowerer.jump(exit)));
        self.plain_match(cursor.advance.clone(), vec![item, end], false);
    }
}

fn runtime_path(name: &str, span: Span) -> syn::Path {
    let segment =
        |name| syn::PathSegment::from(syn::Ident::new(name, crate::syntax::generated_at(span)));
    syn::Path {
        leading_colon: None,
        segments: ["__co", name].into_iter().map(segment).collect(),
    }
}
