//! What a `for` loop keeps its place with: a place in borrowed data, an iterator of the runtime's that
//! can be saved, or the iterator that the user wrote.

use std::iter::once;

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Type};

use super::Lowerer;
use super::branches::{Case, Head};
use crate::front::Derive;
use crate::ir::{Kind, Local, LocalId, Offer, Origin, Shape, Style};
use crate::syntax::place::{bare, bare_mut, calls_one_of, is_constructor, single_name};
use crate::syntax::recipe::{Access, Parts, Recipe, Source};
use crate::syntax::search::Search;
use crate::syntax::{build, names, patterns};

/// What evaluates to the next item if there is one, the local that it advances, and what those items are.
pub struct Cursor(pub Expr, pub LocalId, pub Items);

pub enum Items {
    /// After a resume, these parts of them are fetched again through the local `source`.
    Borrowed {
        source: LocalId,
        parts: Parts,
        mutable: bool,
    },
    Owned(Shape, Option<Box<Type>>),
}

/// A `for`, apart from its iterator.
pub struct Loop {
    pub label: Option<syn::Label>,
    pub pat: Pat,
    pub body: syn::Block,
    /// What a state calls the cursor, and the counters of the tail.
    pub field: String,
    /// The adapters from the first closure on, in the order in which an item meets them.
    pub tail: Vec<syn::ExprMethodCall>,
}

impl Lowerer<'_> {
    pub(super) fn for_loop(&mut self, repeat: syn::ExprForLoop) {
        let field = match patterns::bindings(&repeat.pat).first() {
            Some(first) => names::text(&self.env.sites.name(&first.ident)) + "_loop",
            None => "loop_".into(),
        };
        let mut items = self.value(*repeat.expr);
        let yields = repeat.body.needs_lowering();
        let tail = yields.then(|| self.split_tail(&mut items)).flatten();
        let this = Loop {
            label: repeat.label,
            pat: *repeat.pat,
            body: repeat.body,
            field,
            tail: tail.unwrap_or_default(),
        };
        match self.as_borrow(&items).filter(|_| yields) {
            Some((items, style)) => self.with_walk(items, style, this),
            None => self.with_iterator(items, this),
        }
    }

    /// `head` with `&*name` for each reference that it names, if it is a borrow to offer.
    pub(super) fn as_borrow(&self, head: &Expr) -> Option<(Expr, Style)> {
        let (mut borrow, env, named) = (head.clone(), &self.env, self.env.local(head));
        // A loop over a reference that is never taken again uses it up.
        if named.is_some_and(|it| !it.may_be_rebuilt()) {
            return None;
        }
        // A constant or a name from `#[again]` may not be a reference, so it gets no `&*`.
        let is_opaque = |it: &Local| it.reference().is_none() && it.is_rebuilt_borrow();
        let stays =
            |name: &Expr| is_constructor(bare(name)) || env.local(name).is_some_and(is_opaque);
        let is_a_name = |it: &&Source<'_>| matches!(it.access, Access::Itself);
        loop {
            let recipe = Recipe::of(&borrow)?;
            let names = recipe.sources().into_iter().filter(is_a_name);
            let Some(name) = names.map(|it| it.base).find(|it| !stays(it)) else {
                break;
            };
            let (mutable, span) = (env.local(name)?.reference()?, name.span());
            let reborrowed = build::reference(build::deref(name.clone(), span), mutable, span);
            let name = std::ptr::from_ref(name);
            build::replace_part(&mut borrow, name, reborrowed);
        }

        let recipe = Recipe::of(&borrow)?;
        let sources = recipe.sources();
        let is_offered = named.is_some_and(|it| it.offered.is_some());
        let first = sources.first()?.base;
        let can_count = match env.local(first) {
            Some(root) => !is_offered && (!root.is_plain() || root.shape != Shape::SharedRef),
            None => !matches!(first, Expr::Path(_)),
        };
        let style = match recipe.is_whole() && can_count {
            true => Style::Counted,
            false if is_constructor(bare(head)) => Style::Constant(Vec::new()),
            false => Style::Walked,
        };
        let is_wanted = sources.iter().all(|it| self.world_of(it.base).is_none())
            && (self.value_to_name(&recipe, &style).is_some() || self.roots(&recipe).is_some());
        is_wanted.then_some((borrow, style))
    }

    /// The first source whose base needs a local, so that it can be a root, and the value for that.
    fn value_to_name<'e>(&self, recipe: &Recipe<'e>, style: &Style) -> Option<(&'e Expr, Expr)> {
        let is_fixed =
            |it: &&Expr| self.is_constant(it) || self.env.local(it).is_some_and(|it| !it.mutable);
        let (sources, mutable) = (recipe.sources(), recipe.is_mutable());
        sources.iter().enumerate().find_map(|(index, source)| {
            let base = source.base;
            // An unknown macro may stand for a place, and a write to a copy of that would be lost.
            let is_place =
                matches!(base, Expr::Path(_)) || (mutable && matches!(base, Expr::Macro(_)));
            let is_list = matches!(style, Style::Counted) && !is_place;
            if self.is_temporary(base, mutable) || (is_list && !self.is_constant(base)) {
                let is_first = index == 0 && matches!(recipe.first(), Recipe::Source(_));
                return (is_first || recipe.arguments().iter().all(is_fixed))
                    .then(|| (base, base.clone()));
            }
            // A copy of `[1, 2]` in each arm could get another type, and this may have to stay `'static`.
            (matches!(base, Expr::Array(_)) && sources.len() > 1)
                .then(|| (base, build::reference(base.clone(), false, base.span())))
        })
    }

    fn with_walk(&mut self, mut items: Expr, style: Style, this: Loop) {
        let (span, recipe) = (items.span(), Recipe::of(&items));
        let unnamed = (recipe.as_ref()).and_then(|it| self.value_to_name(it, &style));
        if let Some((base, value)) = unnamed {
            let name = self.fresh_name("list", base.span());
            let named = match value {
                Expr::Reference(_) => build::deref(build::name(name.clone()), span),
                _ => build::name(name.clone()),
            };
            let base = std::ptr::from_ref(base);
            build::replace_part(&mut items, base, named);
            let run = |lowerer: &mut Self, _| lowerer.with_walk(items, style, this);
            return self.with_temporaries(value, &name, "list", run);
        }
        let Some((roots, recipe)) = recipe.and_then(|it| Some((self.roots(&it)?, it))) else {
            return self.with_iterator(items, this);
        };
        let (mutable, is_counted) = (recipe.is_mutable(), matches!(style, Style::Counted));
        // In `for (i, x) in list.iter().enumerate()`, a save has the count, and neither `i` nor `x`.
        let parts = match recipe.parts() {
            parts if is_counted && parts.contain(&Parts::Borrowed) => Parts::Borrowed,
            parts => parts,
        };

        (recipe.arguments().iter()).for_each(|it| self.check_a_copy(it, false));
        let (stmt, mut code) = (self.reserve(), self.env.expression(&mut items));
        let checked = (!this.tail.is_empty()).then(|| lazy(items.clone()));
        let written = checked.unwrap_or_else(|| items.clone());
        let written = self.iterator(written).into_token_stream();
        let walk = self.declare_walk(items, style, roots, written, &this.field);
        let (local, source, written) = (walk.cursor, walk.source, &walk.written);
        let locals = &mut self.env.locals;
        if !is_counted {
            locals[local].borrows = locals.borrowed_by(&code);
        }
        let (cursor, data) = (&locals[local].ident, &locals[source].ident);
        let again = locals[source].rebind();
        code.tokens = code_at!(span=> let mut #cursor = __co::cursor::hold(#written); #again);
        let advance = Expr::Verbatim(code_at!(span=> #cursor.advance(&mut #data)));
        self.push_at(stmt, Kind::Code(code, vec![local, source]));
        self.offers.borrows.push((stmt, Offer::Walk(walk)));
        let items = Items::Borrowed {
            source,
            parts,
            mutable,
        };
        self.passes(this, &Cursor(advance, local, items));
    }

    /// Binds `name` to `value`. As in rustc's own lowering, a `match` keeps its temporaries alive too.
    fn with_temporaries(
        &mut self,
        value: Expr,
        name: &syn::Ident,
        field: &str,
        fill: impl FnOnce(&mut Self, LocalId),
    ) {
        let fill = |lowerer: &mut Self| {
            if let Some(&id) = lowerer.block.binds.last() {
                let local = &mut lowerer.env.locals[id];
                (local.origin, local.field) = (Origin::Temporary, field.into());
                fill(lowerer, id);
            }
        };
        self.plain_match(
            value,
            vec![Case::new(build::mutable(name), fill)],
            Head::Written,
        );
    }

    /// The user's iterator, or the runtime's counterpart where a derive needs that.
    fn iterator(&self, items: Expr) -> Expr {
        let (span, context) = (items.span(), self.env.context);
        // The iterators that use up a map cannot be cloned.
        let is_cloned = context.derives.has(Derive::Clone) && !is_a_range(&items);
        match is_cloned || context.needs_own_cursors() {
            true => portable_iterator(items, span),
            false => build::call(code!(IntoIterator::into_iter), [items], span),
        }
    }

    fn with_iterator(&mut self, items: Expr, this: Loop) {
        let (span, field) = (items.span(), &this.field.clone());
        let (ty, item_ty) = self.spelt_cursor(&items, &this.pat).unzip();
        let is_range = is_a_range(&items);
        let shape = match is_range {
            true => Shape::Scalar,
            false => Shape::Unknown,
        };
        let has_temporaries = !is_range && single_name(&items).is_none();
        let lender = self.lender_of_items(&items);
        let iterator = self.iterator(items);

        let fill = |lowerer: &mut Self, id: LocalId| {
            let local = &mut lowerer.env.locals[id];
            (local.ty, local.shape, local.lender) = (ty, shape, lender);
            local.borrows.retain(|_| !is_range);
            let cursor = build::reference(lowerer.name_of(id), true, span);
            let advance = build::call(code!(Iterator::next), [cursor], span);
            let items = Items::Owned(shape, item_ty.map(Box::new));
            lowerer.passes(this, &Cursor(advance, id, items));
        };
        if has_temporaries {
            let name = self.fresh_name(field, span);
            self.with_temporaries(iterator, &name, field, fill);
        } else {
            let id = self.temporary(field, None, iterator);
            fill(self, id);
        }
    }
}

fn is_a_range(items: &Expr) -> bool {
    matches!(without_adapters(items, &["rev", "step_by"]), Expr::Range(_))
}

fn without_adapters<'e>(items: &'e Expr, names: &[&str]) -> &'e Expr {
    match bare(items) {
        Expr::MethodCall(it) if calls_one_of(it, names) => without_adapters(&it.receiver, names),
        other => other,
    }
}

/// Refuses `items` unless it is an iterator.
pub fn lazy(items: Expr) -> Expr {
    let span = items.span();
    build::call(code!(cursor::lazy), [items], span)
}

fn uses_up(call: &syn::ExprMethodCall) -> bool {
    calls_one_of(call, &["into_iter", "into_keys", "into_values"])
}

/// Whether the runtime has a counterpart for each of its adapters.
pub fn is_standard(items: &Expr) -> bool {
    match without_adapters(items, &["rev", "step_by", "enumerate"]) {
        Expr::MethodCall(call) => uses_up(call),
        base => matches!(base, Expr::Range(_) | Expr::Path(_)),
    }
}

/// The same items from iterators of the runtime's, where it has a counterpart.
fn portable_iterator(mut items: Expr, span: Span) -> Expr {
    if is_standard(&items)
        && let Expr::MethodCall(call) = bare_mut(&mut items)
        && !uses_up(call)
    {
        let (method, inner) = (&call.method, build::take(bare_mut(&mut call.receiver)));
        let arguments = once(portable_iterator(inner, span)).chain(call.args.clone());
        return build::apply(code_at!(span=> __co::cursor::#method), arguments, span);
    }
    let choose = Expr::Verbatim(code_at!(span=> |items| __co::Probe::of(&items).portable(items)));
    let items = build::call(code!(IntoIterator::into_iter), [items], span);
    build::call(code!(cursor::with), [items, choose], span)
}
