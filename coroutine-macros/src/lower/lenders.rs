//! Finds what a value borrows from, for the sake of a clear error if a yield holds it.
//!
//! rustc refuses a held borrow anyway, but cannot say what to do. It would let a raw pointer dangle.

use proc_macro2::{Span, TokenStream};
use syn::{Expr, Pat, Type};

use super::Lowerer;
use crate::ir::{Kind, Lender, Local, LocalId, Origin, Shape};
use crate::syntax::names::parameter_number;
use crate::syntax::place::{
    Place, Projection, Step, bare, calls_one_of, is_constructor, is_named, last_word, single_name,
};
use crate::syntax::recipe::{Access, Recipe, Source};
use crate::syntax::tokens::contains_word;
use crate::syntax::{build, macros, patterns, types};

impl Lowerer<'_> {
    /// What the bindings of `pat = value` borrow from.
    pub(super) fn lender(&self, pat: &Pat, value: &Expr) -> Option<Lender> {
        let ty = patterns::annotation(pat);
        // A local that can be assigned may hold something else by the time of the yield.
        let is_fixed = patterns::single_name(pat).is_some_and(|it| it.mutability.is_none());
        let pointee = self.pointee(value).filter(|_| ty.is_some_and(is_pointer));
        match pointee.or_else(|| self.lender_of(value)) {
            Some(lender) if is_fixed => Some(Lender::Surely(lender)),
            _ if ty.is_some_and(|ty| contains_word(ty, "static")) => None,
            _ => self.captured(value).or_else(|| self.receiver(value)),
        }
    }

    fn captured(&self, value: &Expr) -> Option<Lender> {
        let Expr::Closure(closure @ syn::ExprClosure { capture: None, .. }) = bare(value) else {
            return None;
        };
        let (locals, mut named) = (&self.env.locals, self.env.free_in(closure));
        let is_never_moved =
            |it: &Local| it.is_lent() || it.ty.as_ref().is_some_and(types::is_primitive);
        if let Some(&id) = named.iter().find(|&&id| is_never_moved(&locals[id])) {
            return Some(Lender::Surely(id));
        }
        named.retain(|&id| locals[id].is_collection());
        Some(Lender::Captured(named))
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
        let root = self.env.root(place)?;
        let is_inside =
            self.env.locals[root].is_lent() || self.env.locals[root].shape == Shape::Owned;
        let field = match &Place::of(place)?.steps[..] {
            [Projection::Field(member)] if is_inside => Some(member.clone()),
            _ => None,
        };
        Some(Lender::Receiver(root, field, is_only_call))
    }

    /// The same for the iterator of a `for` over `items`.
    pub(super) fn lender_of_items(&self, items: &Expr) -> Option<Lender> {
        let in_the_world = |source: &Source<'_>| {
            let (locals, root) = (&self.env.locals, self.env.root(source.base)?);
            // Behind a `&'static` field the iterator could be held, but not saved.
            let is_saved = self.env.context.derives.has_serde();
            let is_sure = match (source.access, &locals[root].origin) {
                (Access::Elements { .. }, Origin::Lent(_)) => {
                    matches!(source.steps[..], [Step::Field(_)])
                }
                (_, Origin::Lent(_)) => is_saved && !source.steps.is_empty(),
                (Access::Elements { .. } | Access::Method(..), Origin::LookUp(_)) => is_saved,
                _ => false,
            };
            (is_sure && locals.is_lent(root)).then_some(root)
        };
        let sure = Recipe::of(items).and_then(|it| it.sources().into_iter().find_map(in_the_world));
        let sure = sure.or_else(|| self.lender_of(items).or(self.queried(items)));
        sure.map(Lender::Surely).or_else(|| self.receiver(items))
    }

    /// The world, in `query.iter(world)` and its adapters.
    fn queried(&self, items: &Expr) -> Option<LocalId> {
        let Expr::MethodCall(call) = bare(items) else {
            return None;
        };
        if Recipe::adapts(call) {
            return self.queried(&call.receiver);
        }
        let world = match bare(call.args.first()?) {
            Expr::Reference(borrow) => &borrow.expr,
            world => world,
        };
        let is_query = calls_one_of(call, &["iter", "iter_mut"]) && single_name(world).is_some();
        self.world_of(world).filter(|_| is_query)
    }

    fn lender_of(&self, value: &Expr) -> Option<LocalId> {
        match bare(value) {
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.world_of(&borrow.expr),
            Expr::RawAddr(address) => self.owner_of(&address.expr),
            Expr::Cast(it) if is_pointer(&it.ty) => {
                self.pointee(&it.expr).or(self.lender_of(&it.expr))
            }
            Expr::Call(it) if is_named(&it.func, &["from_ref", "from_mut"]) => {
                (self.pointee(it.args.first()?)).filter(|_| contains_word(&it.func, "ptr"))
            }
            Expr::Macro(call) if macros::name(&call.mac).starts_with("addr_of") => {
                self.owner_of(&call.mac.parse_body().ok()?)
            }
            Expr::MethodCall(call) => {
                let (context, local) = (self.env.context, self.env.local(&call.receiver)?);
                let is_self = context.signature.receiver.as_ref() == Some(&local.ident)
                    && (local.is_lent() || local.shape == Shape::Owned);
                let lends = (is_self && context.args.outer.lending_methods.contains(&call.method))
                    || (local.is_array() && calls_one_of(call, &["as_ptr", "as_mut_ptr"]));
                self.env.root(&call.receiver).filter(|_| lends)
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
        let place = Place::of(place)?;
        self.env.find(place.root).filter(|&root| {
            let local = &self.env.locals[root];
            let is_inline = matches!(local.shape, Shape::Scalar | Shape::Owned);
            place.steps.is_empty()
                || (is_inline && place.is_only_fields())
                || (local.is_array() && place.steps.len() == 1 && place.is_indexed())
        })
    }

    /// Binds what a yield waits for. If that is the call of a script which keeps a reference, rustc refuses
    /// an argument that borrows from a local or from the world.
    pub(super) fn nested_call(&mut self, field: &str, ty: Option<&Type>, call: Expr) -> LocalId {
        let mut checks = Vec::new();
        if let Expr::Call(syn::ExprCall { func, args, .. }) = bare(&call)
            && let Some(function) = last_word(func)
        {
            let check = |(at, it)| Some((parameter_number(function, at), self.lending(it)?));
            checks.extend(args.iter().enumerate().filter_map(check));
        }
        let id = self.temporary(field, ty, call);
        let name = self.name_of(id);
        if let Some(Kind::Code(code, _)) = self.block.stmts.last_mut().map(|it| &mut it.kind) {
            code.tokens.extend(checks.iter().map(|(number, check)| {
                let check = code!(let call = __co::nested::<#number, _>(&#name); #check);
                let check = build::only_for_types(check, Span::mixed_site());
                code!(#check;)
            }));
        }
        id
    }

    /// The check of one `argument`. A reference on the way to a place, as in `&game.level.name`, may lead
    /// to something that lasts.
    fn lending(&self, argument: &Expr) -> Option<TokenStream> {
        let Expr::Reference(borrow) = bare(argument) else {
            return None;
        };
        let span = borrow.and_token.span;
        let mut verdict = code_at!(span=> __co::borrowed::Borrow);
        let root = self.env.root(&borrow.expr).map(|id| &self.env.locals[id]);
        let mut place = match bare(&borrow.expr) {
            Expr::Macro(call) if macros::name(&call.mac) == "format" => None,
            Expr::Call(call) if !is_constructor(&call.func) => None,
            Expr::MethodCall(_) => None,
            _ if root?.is_lent() && borrow.mutability.is_some() => None,
            place => Some(place),
        };
        while let Some(part) = place {
            place = match bare(part) {
                Expr::Field(it) => Some(&*it.base),
                Expr::Index(it)
                    if self.is_constant(&it.index)
                        || Place::of(&it.index).is_some_and(|it| !it.is_indexed()) =>
                {
                    Some(&*it.expr)
                }
                Expr::Path(_) => None,
                _ => return None,
            };
            let world = (place.is_none() && root?.is_lent()).then(|| code!(*));
            verdict =
                code_at!(span=> call.is_reference(&raw const #world #part).rules_out(#verdict));
        }
        Some(code_at!(span=> call.lent(#verdict);))
    }

    /// The world, `cx` or a borrow of one of them, if `place` is a part of that.
    pub(super) fn world_of(&self, place: &Expr) -> Option<LocalId> {
        let root = self.env.root(place)?;
        self.env.locals.is_lent(root).then_some(root)
    }
}

fn is_pointer(ty: &Type) -> bool {
    matches!(types::bare(ty), Type::Ptr(_))
}
