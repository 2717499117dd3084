//! What a `for` loop keeps its place with: a place in borrowed data, an iterator of the runtime's that
//! can be saved, or the iterator that the user wrote.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Token, Type};

use super::Lowerer;
use super::branches::Case;
use crate::front::derives::Derive;
use crate::ir::Kind;
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::ir::offers::{Offer, Style};
use crate::syntax::names::is_capitalised;
use crate::syntax::place::{bare, bare_mut, single_name};
use crate::syntax::recipe::{Access, Parts, Recipe};
use crate::syntax::{build, generated_at};

pub struct Cursor {
    /// Evaluates to the next item, if there is one.
    pub advance: Expr,
    pub local: LocalId,
    pub items: Items,
}

pub enum Items {
    /// After a resume, these parts of them are fetched again through the local `source`.
    Borrowed {
        source: LocalId,
        parts: Parts,
        mutable: bool,
    },
    Owned {
        shape: Shape,
        ty: Option<Box<Type>>,
    },
}

/// Pushes a loop, given its cursor.
pub type Run<'r, 'a> = Box<dyn FnOnce(&mut Lowerer<'a>, Cursor) + 'r>;

impl<'a> Lowerer<'a> {
    /// `field` is what a state calls the cursor. The head `is_lazy` if closures have been taken off it.
    pub(super) fn with_cursor(
        &mut self,
        head: Expr,
        is_lazy: bool,
        pat: &Pat,
        field: &str,
        run: Run<'_, 'a>,
    ) {
        match self.as_borrow(&head) {
            Some((head, style)) => self.with_walk(head, style, is_lazy, field, run),
            None => self.with_iterator(head, pat, field, run),
        }
    }

    /// `head` with `&*name` for each reference that it names, if it is a borrow to offer.
    pub(super) fn as_borrow(&self, head: &Expr) -> Option<(Expr, Style)> {
        let (mut borrow, scopes) = (head.clone(), &self.env.scopes);
        let named = self.local_named(head);
        // A loop over a reference that is never taken again uses it up.
        if named.is_some_and(|it| !it.may_be_rebuilt()) {
            return None;
        }
        let is_offered = named.is_some_and(|it| it.offered.is_some());
        loop {
            let recipe = Recipe::of(&borrow)?;
            let mut names = recipe
                .sources()
                .into_iter()
                .filter(|it| matches!(it.access, Access::Itself));
            // Nothing shows what these are, so they are evaluated as they stand.
            let stays = |name| {
                is_a_constant(name)
                    || self
                        .local_named(name)
                        .is_some_and(|it| it.reference().is_none() && it.is_rebuilt_borrow())
            };
            let Some(name) = names.find(|it| !stays(it.base)).map(|it| it.base) else {
                break;
            };
            let (mutable, span) = (self.local_named(name)?.reference()?, name.span());
            let reborrowed = build::reference(build::deref(name.clone(), span), mutable, span);
            let name = std::ptr::from_ref(name);
            build::replace_part(&mut borrow, name, reborrowed);
        }

        let recipe = Recipe::of(&borrow)?;
        let first = recipe.sources().first()?.base;
        let is_counted = recipe.is_whole()
            && match self.local_named(first) {
                Some(root) => !is_offered && (!root.is_plain() || root.shape != Shape::SharedRef),
                None => !matches!(first, Expr::Path(_)),
            };
        let style = match is_counted {
            true => Style::Counted,
            false if is_a_constant(head) => Style::Constant(Vec::new()),
            false => Style::Walked,
        };
        let mut roots = recipe
            .sources()
            .into_iter()
            .filter_map(|it| scopes.find(single_name(it.base)?));
        let is_wanted = !roots.any(|root| scopes.locals.is_lent(root))
            && (self.value_to_name(&recipe, &style).is_some() || self.roots(&recipe).is_some());
        drop(roots);
        is_wanted.then_some((borrow, style))
    }

    /// The first source whose base needs a local, so that it can be a root, and the value for that.
    fn value_to_name<'e>(&self, recipe: &Recipe<'e>, style: &Style) -> Option<(&'e Expr, Expr)> {
        let is_fixed =
            |it: &&Expr| self.is_constant(it) || self.local_named(it).is_some_and(|it| !it.mutable);
        let (sources, mutable) = (recipe.sources(), recipe.is_mutable());
        sources.iter().enumerate().find_map(|(index, source)| {
            let base = source.base;
            let is_list = matches!(style, Style::Counted) && !matches!(base, Expr::Path(_));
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

    fn with_walk(
        &mut self,
        mut head: Expr,
        style: Style,
        is_lazy: bool,
        field: &str,
        run: Run<'_, 'a>,
    ) {
        let (span, recipe) = (head.span(), Recipe::of(&head));
        if let Some((base, value)) = recipe
            .as_ref()
            .and_then(|it| self.value_to_name(it, &style))
        {
            let name = self.fresh_name("list", base.span());
            let named = match value {
                Expr::Reference(_) => build::deref(build::name(name.clone()), span),
                _ => build::name(name.clone()),
            };
            let base = std::ptr::from_ref(base);
            build::replace_part(&mut head, base, named);
            let run = |lowerer: &mut Self, _| lowerer.with_walk(head, style, is_lazy, field, run);
            return self.with_temporaries(value, name, "list", run);
        }
        let Some((roots, recipe)) = recipe.and_then(|it| Some((self.roots(&it)?, it))) else {
            return self.with_iterator(head, &build::wildcard(), field, run);
        };
        let (mutable, is_counted) = (recipe.is_mutable(), matches!(style, Style::Counted));
        // Beside a count, saves have no part of an item that borrows, not even its index.
        let parts = match recipe.parts() {
            parts if is_counted && parts.contain(&Parts::Borrowed) => Parts::Borrowed,
            parts => parts,
        };

        for argument in recipe.arguments() {
            self.check_a_copy(argument);
        }
        let stmt = self.reserve();
        let mut code = self.env.expression(&mut head);
        let written = if is_lazy {
            lazy(head.clone())
        } else {
            head.clone()
        };
        let written = self.iterator(written).into_token_stream();
        let walk = self.declare_walk(head, style, roots, written, field);
        let (local, source, written) = (walk.cursor, walk.source, &walk.written);
        let locals = &mut self.env.scopes.locals;
        if !is_counted {
            locals[local].borrows = locals.borrowed_by(&code);
        }
        let (cursor, data, again) = (
            &locals[local].ident,
            &locals[source].ident,
            locals[source].rebind(),
        );
        code.tokens = code_at!(span=> let mut #cursor = __co::cursor::hold(#written); #again);
        let advance = Expr::Verbatim(code_at!(span=> #cursor.advance(&mut #data)));
        self.push_at(stmt, Kind::Code(code, vec![local, source]));
        self.offers.borrows.push((stmt, Offer::Walk(walk)));
        let items = Items::Borrowed {
            source,
            parts,
            mutable,
        };
        run(
            self,
            Cursor {
                advance,
                local,
                items,
            },
        );
    }

    /// Binds `name` to `value`. As in rustc's own lowering, a `match` keeps its temporaries alive too.
    fn with_temporaries(
        &mut self,
        value: Expr,
        name: syn::Ident,
        field: &str,
        fill: impl FnOnce(&mut Self, LocalId),
    ) {
        let pat = build::binding(name.clone(), Some(Token![mut](generated_at(name.span()))));
        let fill = |lowerer: &mut Self| {
            if let Some(&id) = lowerer.block.binds.last() {
                let local = &mut lowerer.locals()[id];
                (local.origin, local.field) = (Origin::Temporary, field.into());
                fill(lowerer, id);
            }
        };
        self.plain_match(value, vec![Case::new(pat, Box::new(fill))], true);
    }

    /// The user's iterator, or the runtime's counterpart where a derive needs that.
    fn iterator(&self, items: Expr) -> Expr {
        let (span, context) = (items.span(), self.env.context);
        // The iterators that use up a map cannot be cloned.
        let is_cloned = context.derives.has(Derive::Clone) && !is_a_range(&items);
        match is_cloned || context.needs_own_cursors() {
            true => portable_iterator(items, span),
            false => into_iterator(items, span),
        }
    }

    fn with_iterator(&mut self, items: Expr, pat: &Pat, field: &str, run: Run<'_, 'a>) {
        let span = items.span();
        let (ty, item_ty) = self.spelt_cursor(&items, pat).unzip();
        let shape = if is_a_range(&items) {
            Shape::Scalar
        } else {
            Shape::Unknown
        };
        let has_temporaries = shape != Shape::Scalar && single_name(&items).is_none();
        let lender = self.lender_of_items(&items);
        let iterator = self.iterator(items);

        let fill = |lowerer: &mut Self, id: LocalId| {
            let local = &mut lowerer.locals()[id];
            (local.ty, local.shape, local.lender) = (ty, shape, lender);
            if shape == Shape::Scalar {
                local.borrows.clear();
            }
            let cursor = build::reference(build::name(local.ident.clone()), true, span);
            let advance = build::call(code_at!(span=> __co::Iterator::next), [cursor], span);
            let items = Items::Owned {
                shape,
                ty: item_ty.map(Box::new),
            };
            run(
                lowerer,
                Cursor {
                    advance,
                    local: id,
                    items,
                },
            );
        };
        if has_temporaries {
            let name = self.fresh_name(field, span);
            self.with_temporaries(iterator, name, field, fill);
        } else {
            let (id, _) = self.temporary(field, None, iterator);
            fill(self, id);
        }
    }
}

fn is_a_constant(name: &Expr) -> bool {
    matches!(bare(name), Expr::Path(it) if it.path.segments.last().is_some_and(|it| is_capitalised(&it.ident)))
}

fn is_a_range(items: &Expr) -> bool {
    matches!(without_adapters(items, &["rev", "step_by"]), Expr::Range(_))
}

fn without_adapters<'e>(items: &'e Expr, names: &[&str]) -> &'e Expr {
    match bare(items) {
        Expr::MethodCall(call) if names.iter().any(|name| call.method == name) => {
            without_adapters(&call.receiver, names)
        }
        other => other,
    }
}

fn into_iterator(items: Expr, span: Span) -> Expr {
    build::call(
        code_at!(span=> __co::IntoIterator::into_iter),
        [items],
        span,
    )
}

/// Refuses `items` unless it is an iterator.
pub fn lazy(items: Expr) -> Expr {
    let span = items.span();
    build::call(code_at!(span=> __co::cursor::lazy), [items], span)
}

fn uses_up(call: &syn::ExprMethodCall) -> bool {
    ["into_iter", "into_keys", "into_values"]
        .iter()
        .any(|it| call.method == it)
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
    let is_standard = is_standard(&items);
    match bare_mut(&mut items) {
        Expr::MethodCall(call) if is_standard && !uses_up(call) => {
            let (method, inner) = (
                &call.method,
                portable_iterator(without_parentheses(build::take(&mut call.receiver)), span),
            );
            build::call(
                code_at!(span=> __co::cursor::#method),
                [inner].into_iter().chain(call.args.clone()),
                span,
            )
        }
        _ => {
            let choose = code_at! {span=> |items| {
                use __co::cursor::{AnyIterator as _, KnownIterator as _};
                (&&__co::Probe::of(&items)).portable(items)
            }};
            build::call(
                code_at!(span=> __co::cursor::with),
                [into_iterator(items, span), Expr::Verbatim(choose)],
                span,
            )
        }
    }
}

fn without_parentheses(mut expr: Expr) -> Expr {
    build::take(bare_mut(&mut expr))
}
