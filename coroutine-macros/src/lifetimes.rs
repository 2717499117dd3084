//! Gives one lifetime to reference parameters that may meet in a held local.
//!
//! A local that holds either of two references has a lifetime shorter than both, which the returned
//! type could not name. Other signatures stay as they are written, since they may have to match a trait's.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Span;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, Type};

use crate::analyse::Plan;
use crate::context::Context;
use crate::ir::{Block, Body, Code, Form, Kind, Passing, Usage};
use crate::locals::{FirstValue, LocalId, Shape};
use crate::syntax::names::Names;
use crate::syntax::types;

/// For each local, the positions of the parameters that its value may come from.
type Sources = BTreeMap<LocalId, BTreeSet<usize>>;

pub fn unify(context: &mut Context, body: &Body, plan: &Plan<'_>, names: &mut Names) {
    let results = [&context.signature.output, &context.args.yields];
    let results_borrow = results.into_iter().any(has_elided);
    let parameters = context.signature.stored.iter().zip(&body.parameters);
    let sources: Sources = parameters
        .enumerate()
        // What is handed out of a method borrows from `self` alone.
        .filter(|(_, (it, _))| has_elided(&it.ty) && !(results_borrow && it.argument == "self"))
        .map(|(position, (_, &local))| (local, BTreeSet::from([position])))
        .collect();
    if sources.len() < 2 || context.args.name.is_some() {
        return;
    }
    let mut spread = Spread {
        body,
        // A method without `pub` may implement a trait, so a doubt is no reason to change it.
        least: match (&context.vis, &context.signature.receiver) {
            (syn::Visibility::Inherited, Some(_)) => Passing::Surely,
            _ => Passing::Maybe,
        },
        sources,
        grew: true,
    };
    while std::mem::take(&mut spread.grew) {
        spread.block(&body.block);
    }
    let operands = body.yields.iter().filter(|it| it.stores_operand());
    let held = plan.yields.values().flat_map(|it| it.held.iter().copied());
    let meeting: BTreeSet<_> = held
        .chain(operands.flat_map(|it| it.inputs()))
        .filter_map(|local| spread.sources.get(&local).filter(|it| it.len() > 1))
        .flatten()
        .collect();
    if meeting.is_empty() {
        return;
    }

    let lifetime = Lifetime::new(&format!("'{}", names.fresh("held")), Span::call_site());
    for &position in meeting {
        let stored = &mut context.signature.stored[position];
        Elided(&mut |it| *it = Some(lifetime.clone())).visit_type_mut(&mut stored.ty);
        if let Ok(mut receiver) = syn::parse2::<syn::Receiver>(stored.declaration.clone()) {
            match &mut receiver.kind {
                syn::ReceiverKind::Reference(_, elided, _) => *elided = Some(lifetime.clone()),
                syn::ReceiverKind::Typed(_, ty) => **ty = stored.ty.clone(),
                _ => {}
            }
            stored.declaration = receiver.into_token_stream();
        }
    }
    let generics = &mut context.signature.item.generics;
    generics.params.insert(
        0,
        syn::GenericParam::Lifetime(syn::LifetimeParam::new(lifetime)),
    );
}

fn has_elided(ty: &Type) -> bool {
    let mut found = false;
    Elided(&mut |_| found = true).visit_type_mut(&mut ty.clone());
    found
}

/// Visits the elided lifetimes of the references in a type that a caller can surely shorten.
struct Elided<'v>(&'v mut dyn FnMut(&mut Option<Lifetime>));

impl VisitMut for Elided<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let name = types::last_name(ty);
        match ty {
            Type::Reference(reference) => {
                if reference.lifetime.as_ref().is_none_or(|it| it.ident == "_") {
                    self.0(&mut reference.lifetime);
                }
                if reference.mutability.is_none() {
                    self.visit_type_mut(&mut reference.elem);
                }
            }
            Type::Path(_) if !matches!(name.as_deref(), Some("Option" | "Vec" | "Box")) => {}
            Type::FnPtr(_) | Type::ImplTrait(_) | Type::Ptr(_) | Type::TraitObject(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

struct Spread<'b> {
    body: &'b Body,
    least: Passing,
    sources: Sources,
    grew: bool,
}

impl Spread<'_> {
    fn block(&mut self, block: &Block) {
        for stmt in &block.stmts {
            match &stmt.kind {
                Kind::Code(code, binds) => self.code(code, binds),
                Kind::Branch(branch) => {
                    if let Form::LetElse(binds) = &branch.form {
                        self.code(&branch.head, binds);
                    }
                    let arms = branch.arms.iter();
                    arms.for_each(|arm| self.code(&branch.head, &arm.block.binds));
                }
                _ => {}
            }
            stmt.blocks().into_iter().for_each(|it| self.block(it));
        }
    }

    /// What `code` binds or may change can come from all that it uses.
    fn code(&mut self, code: &Code, binds: &[LocalId]) {
        let (locals, mut mentions) = (&self.body.locals, code.mentions());
        mentions.retain(|mention| mention.usage != Usage::Read);
        let passed = mentions.iter().filter(|it| it.passing >= self.least);
        let used = passed.filter_map(|it| self.sources.get(&it.local));
        let used: BTreeSet<_> = used.flatten().copied().collect();
        let changed = mentions.iter().filter(|it| {
            let local = &locals[it.local];
            (local.mutable || local.deferred)
                && !matches!(it.usage, Usage::Move | Usage::Take | Usage::Borrow)
        });
        for local in changed.map(|it| it.local).chain(binds.iter().copied()) {
            if locals[local].shape != Shape::Scalar || locals[local].first_value == FirstValue::Text
            {
                let sources = self.sources.entry(local).or_default();
                self.grew |= !used.is_subset(sources);
                sources.extend(&used);
            }
        }
    }
}
