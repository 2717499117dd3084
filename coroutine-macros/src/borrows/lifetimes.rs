//! Gives one lifetime to reference parameters that meet in a held local, or in a box.
//!
//! A local that holds either of two references has a lifetime shorter than both, which the returned
//! type could not name. But a method that implements a trait has to keep its signature, and an attribute
//! cannot see what is around it. So that of a private method changes only if it surely has to.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Span;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Lifetime, Visibility};

use crate::analyse::Plan;
use crate::front::Context;
use crate::ir::LocalId;
use crate::resolve::{Binding, Sites};
use crate::syntax::names::Names;
use crate::syntax::place::{Place, endings, single_name};
use crate::syntax::{patterns, types};

/// For each local, the locals that its `let` or an assignment may give it, or give it a borrow of.
pub struct Choices<'s>(&'s Sites, BTreeMap<Binding, BTreeSet<Binding>>);

impl<'s> Choices<'s> {
    pub fn of(body: &Block, sites: &'s Sites) -> Self {
        let mut choices = Self(sites, BTreeMap::new());
        choices.visit_block(body);
        choices
    }

    fn add(&mut self, local: Option<&syn::Ident>, value: &Expr) {
        let sites = self.0;
        let source = |last: &Expr| match last {
            Expr::Reference(borrow) => sites.binding(Place::of(&borrow.expr)?.root),
            other => sites.binding(single_name(other)?),
        };
        if let Some(local) = local.and_then(|it| sites.binding(it)) {
            let sources = endings(value).into_iter().filter_map(source);
            self.1.entry(local).or_default().extend(sources);
        }
    }
}

impl Visit<'_> for Choices<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        let name = patterns::single_name(&local.pat).map(|it| &it.ident);
        local.init.iter().for_each(|it| self.add(name, &it.expr));
        visit::visit_local(self, local);
    }

    fn visit_expr_assign(&mut self, assign: &syn::ExprAssign) {
        self.add(single_name(&assign.left), &assign.right);
        visit::visit_expr_assign(self, assign);
    }
}

/// The positions of the parameters that need one lifetime.
pub fn meeting(choices: &Choices<'_>, context: &Context, plan: &Plan<'_>) -> BTreeSet<usize> {
    let (signature, args, body) = (&context.signature, &context.args, plan.body);
    // What is handed out of a method borrows from `self` alone.
    let results_borrow =
        types::has_elided(&signature.output, false) || types::has_elided(&args.yields, false);
    let stored = signature.stored.iter().enumerate();
    let all = stored.filter(|(_, it)| {
        types::has_elided(&it.ty, args.boxed) && !(results_borrow && it.argument == "self")
    });
    let all: BTreeSet<_> = all.map(|(position, _)| position).collect();

    let mut held = plan.yields.values().flat_map(|it| it.held.iter().copied());
    let may_implement_a_trait =
        matches!(context.vis, Visibility::Inherited) && signature.receiver.is_some();
    let may_borrow = |id: LocalId| !body.parameters.contains(&id) && !body.locals[id].is_a_number();
    let meet = |local: LocalId| {
        let sources = choices.1.get(&body.locals[local].binding?)?;
        let is_source = |&&position: &&usize| {
            let name = patterns::single_name(&signature.stored[position].pat);
            name.and_then(|it| choices.0.binding(&it.ident))
                .is_some_and(|it| sources.contains(&it))
        };
        Some(all.iter().filter(is_source).copied().collect::<Vec<_>>()).filter(|it| it.len() > 1)
    };
    match () {
        _ if all.len() < 2 || args.name.is_some() => BTreeSet::new(),
        _ if args.boxed => all,
        _ if may_implement_a_trait => held.filter_map(meet).flatten().collect(),
        _ if held.any(may_borrow) || body.yields.iter().any(|it| it.stores_operand()) => all,
        _ => BTreeSet::new(),
    }
}

pub fn unify(meeting: BTreeSet<usize>, context: &mut Context, names: &mut Names) {
    if meeting.is_empty() {
        return;
    }
    let lifetime = Lifetime::new(&format!("'{}", names.fresh("held")), Span::call_site());
    for position in meeting {
        let stored = &mut context.signature.stored[position];
        let mut elided = types::Elided {
            visit: &mut |it| *it = Some(lifetime.clone()),
            of_any_type: context.args.boxed,
        };
        elided.visit_type_mut(&mut stored.ty);
        if let Ok(mut receiver) = syn::parse2::<syn::Receiver>(stored.declaration.clone()) {
            match &mut receiver.kind {
                syn::ReceiverKind::Reference(_, elided, _) => *elided = Some(lifetime.clone()),
                syn::ReceiverKind::Typed(_, ty) => **ty = stored.ty.clone(),
                _ => {}
            }
            stored.declaration = receiver.into_token_stream();
        }
    }
    let parameters = &mut context.signature.item.generics.params;
    parameters.insert(0, syn::parse_quote!(#lifetime));
}
