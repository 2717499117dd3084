//! Finds what a value borrows from, for the sake of a clear error if a yield holds it.
//!
//! rustc refuses a held borrow anyway, but cannot say what to do. It would let a raw pointer dangle.

use quote::ToTokens;
use syn::{Expr, Pat, Type};

use super::Lowerer;
use crate::ir::locals::{Lender, LocalId, Shape};
use crate::syntax::place::{Place, Projection, bare, single_name};
use crate::syntax::recipe::Recipe;
use crate::syntax::tokens::contains_word;
use crate::syntax::{patterns, types};

impl Lowerer<'_> {
    /// What the bindings of `pat = value` borrow from.
    pub(super) fn lender(&self, pat: &Pat, value: &Expr) -> Option<Lender> {
        let ty = patterns::annotation(pat);
        // A local that can be assigned may hold something else by the time of the yield.
        let is_fixed = patterns::single_name(pat).is_some_and(|it| it.mutability.is_none());
        let is_pointer = ty.is_some_and(|ty| matches!(types::bare(ty), Type::Ptr(_)));
        let pointee = self.pointee(value).filter(|_| is_pointer);
        match pointee.or_else(|| self.lender_of(value)) {
            Some(lender) if is_fixed => Some(Lender::Surely(lender)),
            _ if ty.is_some_and(|ty| contains_word(ty.to_token_stream(), "static")) => None,
            _ => self.captured(value).or_else(|| self.receiver(value)),
        }
    }

    fn captured(&self, value: &Expr) -> Option<Lender> {
        let (Expr::Closure(closure @ syn::ExprClosure { capture: None, .. }), scopes) =
            (bare(value), &self.env.scopes)
        else {
            return None;
        };
        let sites = scopes.sites.free_in(closure.to_token_stream());
        let named: Vec<_> = sites
            .iter()
            .filter_map(|site| scopes.find(&site.tag))
            .collect();
        let is_never_moved = |&&id: &&LocalId| {
            scopes.locals[id].is_lent()
                || scopes.locals[id]
                    .ty
                    .as_ref()
                    .is_some_and(types::is_primitive)
        };
        Some(match named.iter().find(is_never_moved) {
            Some(&id) => Lender::Surely(id),
            None => Lender::Captured(
                named
                    .into_iter()
                    .filter(|&id| scopes.locals[id].is_collection())
                    .collect(),
            ),
        })
    }

    /// The place that a chain of calls starts at. Further in, a `&'static` field could lead elsewhere.
    fn receiver(&self, mut value: &Expr) -> Option<Lender> {
        let mut calls = 0;
        loop {
            (value, calls) = match bare(value) {
                Expr::MethodCall(call) => (&*call.receiver, calls + 1),
                Expr::Try(question) => (&*question.expr, calls),
                Expr::Reference(borrow) if calls == 0 => {
                    return match bare(&borrow.expr) {
                        Expr::Index(element) => self.receiver_at(&element.expr, true),
                        _ => None,
                    };
                }
                _ => break,
            };
        }
        self.receiver_at(value, calls == 1).filter(|_| calls > 0)
    }

    fn receiver_at(&self, place: &Expr, is_only_call: bool) -> Option<Lender> {
        let (scopes, place) = (&self.env.scopes, Place::of(place)?);
        let root = scopes.find(place.root)?;
        let is_inside = scopes.locals[root].is_lent() || scopes.locals[root].shape == Shape::Owned;
        let field = match &place.steps[..] {
            [Projection::Field(member)] if is_inside => Some(member.clone()),
            _ => None,
        };
        Some(Lender::Receiver {
            root,
            field,
            is_only_call,
        })
    }

    /// The same for the iterator of a `for` over `items`.
    pub(super) fn lender_of_items(&self, items: &Expr) -> Option<Lender> {
        if let Expr::Reference(borrow) = bare(items)
            && let Some(place) = Place::of(&borrow.expr)
                .filter(|place| place.steps.len() == 1 && place.is_only_fields())
            && let Some(root) = self.env.scopes.find(place.root)
            && self.env.scopes.locals[root].is_lent()
        {
            return Some(Lender::Surely(root));
        }
        let sure = self.lender_of(items).or_else(|| self.queried(items));
        sure.map(Lender::Surely).or_else(|| self.receiver(items))
    }

    /// The world, in `query.iter(world)` and its adapters.
    fn queried(&self, items: &Expr) -> Option<LocalId> {
        let Expr::MethodCall(call) = bare(items) else {
            return None;
        };
        if call.method != "iter" && call.method != "iter_mut" {
            return self
                .queried(&call.receiver)
                .filter(|_| Recipe::adapts(call));
        }
        let world = match bare(call.args.first()?) {
            Expr::Reference(borrow) => &borrow.expr,
            world => world,
        };
        single_name(world).and(self.world_of(world))
    }

    fn lender_of(&self, value: &Expr) -> Option<LocalId> {
        match bare(value) {
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.world_of(&borrow.expr),
            Expr::RawAddr(address) => self.owner_of(&address.expr),
            Expr::Cast(cast) if matches!(types::bare(&cast.ty), Type::Ptr(_)) => self
                .pointee(&cast.expr)
                .or_else(|| self.lender_of(&cast.expr)),
            Expr::Call(call)
                if super::shapes::is_named(&call.func, &["from_ref", "from_mut"])
                    && contains_word(call.func.to_token_stream(), "ptr") =>
            {
                self.pointee(call.args.first()?)
            }
            Expr::Macro(call) if crate::syntax::macros::name(&call.mac).starts_with("addr_of") => {
                self.owner_of(&call.mac.parse_body().ok()?)
            }
            Expr::MethodCall(call) if call.method == "as_ptr" || call.method == "as_mut_ptr" => {
                let root = self.env.scopes.find(single_name(&call.receiver)?)?;
                self.env.scopes.locals[root].is_array().then_some(root)
            }
            Expr::MethodCall(call)
                if self
                    .env
                    .context
                    .outer
                    .lending_methods
                    .contains(&call.method) =>
            {
                let root = self.env.scopes.find(single_name(&call.receiver)?)?;
                let local = &self.env.scopes.locals[root];
                let is_self = self.env.context.signature.receiver.as_ref() == Some(&local.ident);
                (is_self && (local.is_lent() || local.shape == Shape::Owned)).then_some(root)
            }
            _ => None,
        }
    }

    /// The local that `&place` points into.
    fn pointee(&self, value: &Expr) -> Option<LocalId> {
        match bare(value) {
            Expr::Reference(borrow) => self.owner_of(&borrow.expr),
            _ => None,
        }
    }

    /// The local that `place` is in. rustc would let a raw pointer to it dangle when the machine moves.
    fn owner_of(&self, place: &Expr) -> Option<LocalId> {
        let (scopes, place) = (&self.env.scopes, Place::of(place)?);
        scopes.find(place.root).filter(|&root| {
            let local = &scopes.locals[root];
            let is_inline = matches!(local.shape, Shape::Scalar | Shape::Owned);
            place.steps.is_empty()
                || (is_inline && place.is_only_fields())
                || (local.is_array() && place.steps.len() == 1 && place.is_indexed())
        })
    }

    fn world_of(&self, place: &Expr) -> Option<LocalId> {
        let scopes = &self.env.scopes;
        scopes
            .find(Place::of(place)?.root)
            .filter(|&root| scopes.locals.is_lent(root))
    }
}
