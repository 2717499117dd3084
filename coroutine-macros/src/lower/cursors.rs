//! What a `for` loop keeps its place with: an index into a borrowed list, an iterator of the
//! runtime's that can be saved, or the iterator that the user wrote.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Expr, Pat, Token, Type};

use super::Lowerer;
use super::borrows::borrowing_part;
use super::branches::Case;
use crate::borrows::recipe::Parts;
use crate::ir::Kind;
use crate::ir::locals::{Borrow, Borrowed, Item, Local, LocalId, Origin, Shape};
use crate::syntax::place::{Place, Projection, bare, bare_mut, single_name};
use crate::syntax::tokens::contains_word;
use crate::syntax::{build, generated_at, names, patterns};

pub struct Cursor {
    /// Evaluates to the next item, if there is one.
    pub advance: Expr,
    pub local: LocalId,
    /// The local through which a borrowed list is reached.
    pub source: Option<LocalId>,
    pub items: ItemKind,
}

pub enum ItemKind {
    Borrowed { parts: Parts, mutable: bool },
    Owned { shape: Shape, ty: Option<Box<Type>> },
}

/// A loop over `&list`, `list.iter()` or the like.
struct ListLoop {
    root: LocalId,
    steps: Vec<Projection>,
    mutable: bool,
    copies: bool,
}

impl Lowerer<'_> {
    pub(super) fn with_cursor(
        &mut self,
        mut items: Expr,
        pat: &Pat,
        run: impl FnOnce(&mut Self, Cursor),
    ) {
        let span = items.span();
        let field = patterns::bindings(pat)
            .first()
            .map_or("loop_".into(), |first| {
                format!(
                    "{}_loop",
                    names::text(&self.env.scopes.sites.name(&first.ident))
                )
            });
        if let Some(list) = self.list_loop(&mut items) {
            let suspicion = self.loop_suspicion(&items, true);
            let cursor = self.list_cursor(items, list, &field, span);
            self.suspect(cursor.local, suspicion);
            return run(self, cursor);
        }
        if self.is_walk(&items) {
            return self.with_walk(items, &field, Box::new(run));
        }
        self.with_iterator(items, &field, pat, run);
    }

    /// The user's iterator, or the runtime's counterpart where a derive needs that.
    pub(super) fn iterator(&self, items: Expr) -> Expr {
        let span = items.span();
        match self.env.context.needs_own_cursors() {
            true => portable_iterator(items, span),
            false => into_iterator(items, span),
        }
    }

    /// Items that are handed out as `&mut` cannot be borrowed a second time.
    pub(super) fn hands_out_mut(&self) -> bool {
        contains_word(self.env.context.args.yielded(), "mut")
    }

    pub(super) fn with_iterator(
        &mut self,
        items: Expr,
        field: &str,
        pat: &Pat,
        run: impl FnOnce(&mut Self, Cursor),
    ) {
        let (span, field) = (items.span(), field.to_string());
        let (ty, item_ty) = self.spelt_cursor(&items, pat).unzip();
        let base = bare(without_adapters(&items, &["rev", "step_by"]));
        let shape = if matches!(base, Expr::Range(_)) {
            Shape::Scalar
        } else {
            Shape::Unknown
        };
        let has_temporaries = shape != Shape::Scalar && single_name(&items).is_none();
        let lender = self.lender_of_items(&items);
        let suspicion = self.loop_suspicion(&items, false);
        let iterator = self.iterator(items);

        let name = self.fresh_name(&field, span);
        let pat = build::binding(name.clone(), Some(Token![mut](generated_at(span))));
        let fill = |lowerer: &mut Self| {
            let id = LocalId(lowerer.locals().count() - 1);
            lowerer.suspect(id, suspicion);
            let local = &mut lowerer.locals()[id];
            (local.origin, local.field, local.ty, local.shape) =
                (Origin::Temporary, field, ty, shape);
            (local.lender, local.looks_borrowed) = (lender, true);
            if shape == Shape::Scalar {
                local.borrows.clear();
            }
            let advance = build::call(
                code_at!(span=> __co::Iterator::next),
                [build::reference(build::name(name), true, span)],
                span,
            );
            run(
                lowerer,
                Cursor {
                    advance,
                    local: id,
                    source: None,
                    items: ItemKind::Owned {
                        shape,
                        ty: item_ty.map(Box::new),
                    },
                },
            );
        };
        if has_temporaries {
            // As in rustc's own lowering, a `match` keeps them alive for the loop.
            self.plain_match(iterator, vec![Case::new(pat, Box::new(fill))], true);
        } else {
            self.plain_let(build::let_statement(pat, iterator));
            fill(self);
        }
    }

    /// Says what is known of the variables that the open block has bound from `pattern`.
    pub(super) fn describe_items(&mut self, cursor: &Cursor, pattern: Pat) {
        let sites = self.env.scopes.sites;
        let borrows = self.locals()[cursor.local].borrows.clone();
        let is_whole = matches!(&pattern, Pat::TupleStruct(some) if some.elems.iter().all(|pat| patterns::single_name(pat).is_some()));
        let mut again = pattern.clone();
        if let (Pat::TupleStruct(some), ItemKind::Borrowed { parts, .. }) =
            (&mut again, &cursor.items)
        {
            some.elems
                .iter_mut()
                .for_each(|pat| *pat = borrowing_part(pat, parts));
        }
        let bound_again = patterns::bindings(&again).into_iter();
        let bound_again: Vec<_> = bound_again
            .filter_map(|it| self.env.scopes.find(&it.ident))
            .collect();
        for id in self.block.binds.clone() {
            let local = &mut self.locals()[id];
            match &cursor.items {
                &ItemKind::Borrowed { mutable, .. } => match cursor.source {
                    Some(source) if !local.mutable && bound_again.contains(&id) => {
                        let (cursor, pattern) = (cursor.local, again.clone());
                        local.origin = Origin::Item(Item {
                            cursor,
                            source,
                            pattern,
                            mutable,
                        });
                    }
                    _ => local.borrows.clone_from(&borrows),
                },
                ItemKind::Owned { shape, ty } if is_whole => {
                    (local.shape, local.ty) = (*shape, ty.as_deref().cloned());
                    local.borrows.clone_from(&borrows);
                }
                ItemKind::Owned { ty, .. } => {
                    if let (Some(ty), Pat::TupleStruct(some)) = (ty, &pattern) {
                        let mut parts = some.elems.iter();
                        let is_local = |tag: &Ident| sites.binding(tag) == local.binding;
                        local.ty = parts
                            .find_map(|pat| patterns::type_of(&is_local, pat, ty))
                            .cloned();
                    }
                    local.borrows.clone_from(&borrows);
                }
            }
        }
    }

    /// Recognises a borrow of a held list, which is first stored if it is a temporary.
    fn list_loop(&mut self, items: &mut Expr) -> Option<ListLoop> {
        let copies = adapters(items)
            .iter()
            .any(|name| name == "copied" || name == "cloned");
        let adapted = !matches!(bare(items), Expr::Reference(_) | Expr::Path(_));
        let (list, mutable) = match without_adapters_mut(items) {
            Expr::Reference(borrow) if !adapted => (&mut *borrow.expr, borrow.mutability.is_some()),
            Expr::MethodCall(call)
                if call.args.is_empty() && (call.method == "iter" || call.method == "iter_mut") =>
            {
                (&mut *call.receiver, call.method == "iter_mut")
            }
            borrow @ Expr::Path(_) if !adapted => {
                // `for x in list`, where `list` is itself a borrow that is rebuilt.
                let local = self.local_named(borrow)?;
                let mutable = match &local.origin {
                    Origin::Borrow(_) => local.shape == Shape::UniqueRef,
                    Origin::Item(item) => item.mutable,
                    _ => return None,
                };
                let span = borrow.span();
                *borrow = build::reference(build::deref(build::take(borrow), span), mutable, span);
                return self.list_loop(items);
            }
            _ => return None,
        };
        if matches!(
            bare(list),
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) | Expr::Array(_) | Expr::Repeat(_)
        ) {
            let context = self.env.context;
            let is_constant = self.is_constant(list) && !mutable && !context.derives.has_serde();
            if !is_constant && self.is_owned_list(list) {
                *list = build::name(self.temporary("list", None, build::take(list)).1);
            }
        }
        let place = Place::of(list)?;
        let root = self.env.scopes.find(place.root)?;
        let locals = &self.env.scopes.locals;
        let hands_out = mutable && self.hands_out_mut();
        let outlives_machine = matches!(locals[root].origin, Origin::User)
            && (locals[root].shape == Shape::SharedRef
                || (locals[root].shape == Shape::UniqueRef && hands_out));
        let usable = !locals.is_lent(root) && !outlives_machine && !place.is_indexed();
        // `iter()` looks through the list's own place, if that holds a reference.
        let looks_through = adapted && !self.local_named(list).is_some_and(Local::is_collection);
        let steps = place
            .steps
            .into_iter()
            .chain(looks_through.then_some(Projection::Deref))
            .collect();
        usable.then_some(ListLoop {
            root,
            steps,
            mutable,
            copies,
        })
    }

    fn is_owned_list(&self, list: &Expr) -> bool {
        !matches!(bare(list), Expr::MethodCall(call) if !["clone", "to_vec", "collect"].iter().any(|name| call.method == name))
    }

    fn list_cursor(&mut self, mut items: Expr, list: ListLoop, field: &str, span: Span) -> Cursor {
        replace_cloned(&mut items);
        let iterator = into_iterator(items, span);
        let (cursor, source) = (self.fresh_name(field, span), self.fresh_name("list", span));
        let statement = self.reserve();
        let mut code = self.env.scrutinee(iterator);
        let iterator = code.tokens;
        code.tokens = code_at! {span=>
            let (mut #cursor, mut #source) = {
                use __co::cursor::{AnyBorrow as _, ListBorrow as _};
                let items = #iterator;
                (&&__co::Probe::of(&items)).split(items)
            };
        };
        let local = self.declare_temporary(cursor.clone(), field);
        let private = &self.env.context.args.private;
        self.locals()[local].ty = self
            .env
            .context
            .args
            .name
            .as_ref()
            .map(|_| Type::Verbatim(code!(#private::cursor::Index)));
        let borrow = self.declare_temporary(source.clone(), "list");
        let again = code_at!(span=> __co::cursor::Source::of(#iterator));
        let is_list = self.locals()[list.root].is_list() && list.steps.is_empty();
        // If the iterator is held after all, the borrow checker must not see a second one.
        let again = if is_list {
            again
        } else {
            code_at! {span=>
                if #cursor.rebuilds() {
                    #cursor.assume_rebuilt();
                    #again
                } else {
                    __co::cursor::Source::NONE
                }
            }
        };
        let rebuild = code_at!(span=> let mut #source = #again;);
        let ListLoop {
            root,
            steps,
            mutable,
            copies,
        } = list;
        self.locals()[borrow].origin = Origin::Borrow(Borrow {
            statement: rebuild,
            places: vec![Borrowed::new(root, steps)],
            cursor: Some(local),
            checks_its_way: false,
        });
        self.locals()[borrow].borrows = BTreeSet::from([root]);
        self.push_at(statement, Kind::Code(code, vec![local, borrow]));
        // With a save in view, the root stays in the state, as the first release had it.
        let lender = &self.env.scopes.locals[root];
        let may_be_unique = lender.shape == Shape::UniqueRef
            || (lender.shape == Shape::Unknown && !lender.borrows.is_empty() && !lender.mutable);
        if may_be_unique && !self.env.context.needs_own_cursors() {
            self.offers.list_loops.push(borrow);
        }
        let items = if copies {
            ItemKind::Owned {
                shape: Shape::Unknown,
                ty: None,
            }
        } else {
            ItemKind::Borrowed {
                parts: Parts::Borrowed,
                mutable,
            }
        };
        Cursor {
            advance: Expr::Verbatim(code_at!(span=> #cursor.advance(&mut #source))),
            local,
            source: Some(borrow),
            items,
        }
    }
}

const LIST_ADAPTERS: [&str; 4] = ["enumerate", "rev", "copied", "cloned"];

fn adapters(items: &Expr) -> Vec<Ident> {
    match bare(items) {
        Expr::MethodCall(call) => [adapters(&call.receiver), vec![call.method.clone()]].concat(),
        _ => Vec::new(),
    }
}

fn without_adapters<'e>(items: &'e Expr, names: &[&str]) -> &'e Expr {
    match bare(items) {
        Expr::MethodCall(call) if names.iter().any(|name| call.method == name) => {
            without_adapters(&call.receiver, names)
        }
        other => other,
    }
}

fn without_adapters_mut(items: &mut Expr) -> &mut Expr {
    let is_adapter = matches!(bare(items), Expr::MethodCall(call) if LIST_ADAPTERS.iter().any(|name| call.method == name));
    match (bare_mut(items), is_adapter) {
        (Expr::MethodCall(call), true) => without_adapters_mut(&mut call.receiver),
        (other, _) => other,
    }
}

fn replace_cloned(items: &mut Expr) {
    let Expr::MethodCall(call) = bare_mut(items) else {
        return;
    };
    replace_cloned(&mut call.receiver);
    if call.method == "cloned" {
        let span = call.method.span();
        *items = build::call(
            code_at!(span=> __co::cursor::cloned),
            [build::take(&mut call.receiver)],
            span,
        );
    }
}

fn into_iterator(items: Expr, span: Span) -> Expr {
    build::call(
        code_at!(span=> __co::IntoIterator::into_iter),
        [items],
        span,
    )
}

/// The same items from iterators of the runtime's, where it has a counterpart.
fn portable_iterator(mut items: Expr, span: Span) -> Expr {
    let base = without_adapters(&items, &["rev", "step_by", "enumerate"]);
    let is_standard = matches!(base, Expr::Range(_) | Expr::Path(_))
        || matches!(base, Expr::MethodCall(call) if call.method == "into_iter");
    match bare_mut(&mut items) {
        Expr::MethodCall(call) if is_standard && call.method != "into_iter" => {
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
