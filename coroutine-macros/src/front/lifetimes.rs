//! Gives one lifetime to reference parameters that meet in a held local, or in a box.
//!
//! A local that holds either of two references has a lifetime shorter than both, which the returned
//! type could not name. But a function that implements a trait has to keep its signature, and an
//! attribute cannot see what is around it. So where that may be, the signature changes only if the
//! function would surely not compile as it is.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Lifetime, Pat, Stmt, Type, Visibility};

use crate::analyse::Plan;
use crate::front::context::Context;
use crate::ir::Body;
use crate::ir::locals::{FirstValue, Local, LocalId, Shape};
use crate::resolve::{Binding, Sites};
use crate::syntax::macros::{self, Arguments};
use crate::syntax::names::Names;
use crate::syntax::place::{Place, Projection, bare, single_name};
use crate::syntax::search::Search;
use crate::syntax::{patterns, types};

/// The references in a value: the way to each through tuples, and the position of its parameter.
type References = BTreeSet<(Vec<usize>, usize)>;

/// Where the reference parameters surely end up.
#[derive(Default)]
pub struct Spread {
    parameters: Vec<usize>,
    locals: BTreeMap<Binding, References>,
    /// What the loops that yield go over.
    loops: Vec<References>,
}

impl Spread {
    pub fn of(body: &Block, sites: &Sites, context: &Context) -> Self {
        let results = [&context.signature.output, &context.args.yields];
        let results_borrow = results.into_iter().any(|ty| has_elided(ty, false));
        let mut tracer = Tracer {
            sites,
            spread: Self::default(),
            grew: true,
        };
        for (position, stored) in context.signature.stored.iter().enumerate() {
            // What is handed out of a method borrows from `self` alone.
            if has_elided(&stored.ty, context.args.boxed)
                && !(results_borrow && stored.argument == "self")
            {
                tracer.spread.parameters.push(position);
                tracer.bind(&stored.pat, [(Vec::new(), position)].into());
            }
        }
        if tracer.spread.parameters.len() < 2 || context.args.name.is_some() {
            return Self::default();
        }
        while std::mem::take(&mut tracer.grew) {
            tracer.spread.loops.clear();
            tracer.visit_block(body);
        }
        tracer.spread
    }

    /// The positions of the parameters that need one lifetime.
    fn meeting(&self, context: &Context, body: &Body, plan: &Plan<'_>) -> BTreeSet<usize> {
        if context.args.boxed {
            return self.parameters.iter().copied().collect();
        }
        let held = plan.yields.values().flat_map(|it| it.held.iter().copied());
        let may_borrow =
            |id: LocalId| !body.parameters.contains(&id) && !is_a_number(&body.locals[id]);
        if !may_implement_a_trait(context) {
            let may_meet =
                held.clone().any(may_borrow) || body.yields.iter().any(|it| it.stores_operand());
            return (self.parameters.iter().copied().filter(|_| may_meet)).collect();
        }
        let held = held.filter_map(|id| self.locals.get(&body.locals[id].binding?));
        let mut meeting = BTreeSet::new();
        for references in held.chain(&self.loops) {
            let shares_its_way = |(way, position): &&(Vec<usize>, usize)| {
                (references.iter()).any(|other| other.0 == *way && other.1 != *position)
            };
            meeting.extend(references.iter().filter(shares_its_way).map(|it| it.1));
        }
        meeting
    }
}

/// An item of a trait has no `pub`, and is a method or is indented.
fn may_implement_a_trait(context: &Context) -> bool {
    let is_at_the_margin =
        proc_macro::is_available() && proc_macro::Span::call_site().column() == 1;
    matches!(context.vis, Visibility::Inherited)
        && (context.signature.receiver.is_some() || !is_at_the_margin)
}

pub fn unify(
    spread: &Spread,
    context: &mut Context,
    body: &Body,
    plan: &Plan<'_>,
    names: &mut Names,
) {
    let meeting = spread.meeting(context, body, plan);
    if meeting.is_empty() {
        return;
    }
    let lifetime = Lifetime::new(&format!("'{}", names.fresh("held")), Span::call_site());
    for position in meeting {
        let stored = &mut context.signature.stored[position];
        let mut elided = Elided {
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
    let generics = &mut context.signature.item.generics;
    generics.params.insert(
        0,
        syn::GenericParam::Lifetime(syn::LifetimeParam::new(lifetime)),
    );
}

fn is_a_number(local: &Local) -> bool {
    local.shape == Shape::Scalar && local.first_value != FirstValue::Text
}

fn has_elided(ty: &Type, of_any_type: bool) -> bool {
    let mut found = false;
    let visit = &mut |_: &mut _| found = true;
    Elided { visit, of_any_type }.visit_type_mut(&mut ty.clone());
    found
}

/// Visits the elided lifetimes of the references in a type that a caller can surely shorten.
struct Elided<'v> {
    visit: &'v mut dyn FnMut(&mut Option<Lifetime>),
    /// Whether to visit a `'_` in any other type too, unless that is behind a reference.
    of_any_type: bool,
}

impl VisitMut for Elided<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        let mut elided = None;
        if lifetime.ident == "_" {
            (self.visit)(&mut elided);
        }
        *lifetime = elided.unwrap_or_else(|| lifetime.clone());
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let name = types::last_name(ty);
        match ty {
            Type::Reference(reference) => {
                if reference.lifetime.as_ref().is_none_or(|it| it.ident == "_") {
                    (self.visit)(&mut reference.lifetime);
                }
                if reference.mutability.is_none() {
                    let of_any_type = std::mem::take(&mut self.of_any_type);
                    self.visit_type_mut(&mut reference.elem);
                    self.of_any_type = of_any_type;
                }
            }
            Type::Path(_)
                if !self.of_any_type
                    && !matches!(name.as_deref(), Some("Option" | "Vec" | "Box")) => {}
            Type::FnPtr(_) | Type::ImplTrait(_) | Type::Ptr(_) | Type::TraitObject(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

struct Tracer<'s> {
    sites: &'s Sites,
    spread: Spread,
    grew: bool,
}

impl Tracer<'_> {
    /// The deepest tuple that is looked into. It keeps `x = (x,)` from growing without end.
    const DEEPEST: usize = 3;

    fn in_local(&self, name: &Ident) -> Option<&References> {
        self.spread.locals.get(&self.sites.binding(name)?)
    }

    fn in_any<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> References {
        values
            .into_iter()
            .flat_map(|it| self.in_value(it))
            .collect()
    }

    fn in_block(&self, block: &Block) -> References {
        match block.stmts.last() {
            Some(Stmt::Expr(tail, None)) => self.in_value(tail),
            _ => References::new(),
        }
    }

    /// Nothing is known of what an unknown function returns.
    fn in_value(&self, value: &Expr) -> References {
        const PASSING_ON: [&str; 6] = ["chain", "iter", "or", "trim", "unwrap", "unwrap_or"];
        let found = match bare(value) {
            Expr::Block(inner) => return self.in_block(&inner.block),
            Expr::If(branch) => {
                let otherwise = self.in_any(branch.else_branch.iter().map(|it| &*it.1));
                return &self.in_block(&branch.then_branch) | &otherwise;
            }
            Expr::Match(choice) => return self.in_any(choice.arms.iter().map(|it| &*it.body)),
            Expr::Array(array) => return self.in_any(&array.elems),
            Expr::Macro(call) if macros::name(&call.mac) == "vec" => {
                let arguments = Arguments::parse(call.mac.tokens.clone());
                return self.in_any(arguments.iter().flat_map(|it| &it.list));
            }
            Expr::Call(call) if single_name(&call.func).is_some_and(|it| it == "Some") => {
                return self.in_any(&call.args);
            }
            Expr::MethodCall(call) if PASSING_ON.iter().any(|it| call.method == it) => {
                return self.in_any(call.args.iter().chain([&*call.receiver]));
            }
            Expr::Tuple(tuple) => {
                let parts = tuple.elems.iter().enumerate().flat_map(|(index, part)| {
                    let inside = move |(way, position)| ([vec![index], way].concat(), position);
                    self.in_value(part).into_iter().map(inside)
                });
                return parts.filter(|it| it.0.len() <= Self::DEEPEST).collect();
            }
            // A pointer inside a field could lead out of the parameter's data.
            Expr::Reference(borrow) => Place::of(&borrow.expr)
                .filter(|it| it.is_only_fields() || it.steps == [Projection::Index])
                .and_then(|it| self.in_local(it.root))
                .filter(|it| it.iter().all(|(way, _)| way.is_empty())),
            other => single_name(other).and_then(|name| self.in_local(name)),
        };
        found.cloned().unwrap_or_default()
    }

    fn add(&mut self, name: Option<&Ident>, references: References) {
        if let Some(binding) = name.and_then(|name| self.sites.binding(name)) {
            let known = self.spread.locals.entry(binding).or_default();
            self.grew |= !references.is_subset(known);
            known.extend(references);
        }
    }

    fn bind(&mut self, pat: &Pat, references: References) {
        match patterns::untyped(pat) {
            Pat::Ident(binding) => self.add(Some(&binding.ident), references),
            Pat::TupleStruct(some) if some.path.is_ident("Some") => {
                (some.elems.iter()).for_each(|inner| self.bind(inner, references.clone()));
            }
            Pat::Tuple(tuple) => {
                let parts = tuple.elems.iter();
                for (index, part) in parts
                    .take_while(|it| !matches!(it, Pat::Rest(_)))
                    .enumerate()
                {
                    let inside = references.iter().filter_map(|(way, position)| {
                        Some((way.strip_prefix(&[index])?.to_vec(), *position))
                    });
                    self.bind(part, inside.collect());
                }
            }
            _ => {}
        }
    }
}

impl Visit<'_> for Tracer<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        self.bind(
            &local.pat,
            self.in_any(local.init.iter().map(|it| &*it.expr)),
        );
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Let(test) => self.bind(&test.pat, self.in_value(&test.expr)),
            Expr::Assign(assign) => {
                self.add(single_name(&assign.left), self.in_value(&assign.right));
            }
            Expr::MethodCall(call) if call.method == "push" && call.args.len() == 1 => {
                self.add(single_name(&call.receiver), self.in_any(&call.args));
            }
            Expr::ForLoop(repeat) => {
                let items = self.in_value(&repeat.expr);
                let is_held = repeat.body.needs_lowering();
                self.spread.loops.extend(is_held.then(|| items.clone()));
                self.bind(&repeat.pat, items);
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
