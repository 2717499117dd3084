//! One pass of a `for`: taking an item, putting it through the head's closures, and binding it.
//!
//! A closure cannot be saved, and may borrow locals. So `for x in list.iter().filter(f).map(g)` is a loop
//! over `list.iter()`, each pass of which matches `Some(item).filter(f).map(g)` against `Some(x)`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Pat, parse_quote_spanned};

use super::Lowerer;
use super::branches::Case;
use super::heads::{Cursor, Items, is_standard, lazy};
use crate::effects::Dest;
use crate::front::derives::Derive;
use crate::ir::LabelId;
use crate::ir::locals::{Item, Local, Origin, Shape};
use crate::ir::offers::{Offer, Style};
use crate::resolve::Sites;
use crate::syntax::place::{Place, bare, bare_mut};
use crate::syntax::recipe::Parts;
use crate::syntax::{build, generated_at, patterns};

/// The adapters from the first closure on, in the order in which an item meets them.
#[derive(Default)]
pub struct Tail {
    calls: Vec<ExprMethodCall>,
    /// The local that counts for each `enumerate`, `skip` and `take`.
    counters: Vec<Option<Ident>>,
}

fn takes_a_closure(call: &ExprMethodCall) -> bool {
    ["filter", "filter_map", "map"]
        .iter()
        .any(|it| call.method == it)
        && call.args.len() == 1
}

fn counts(call: &ExprMethodCall) -> bool {
    ["enumerate", "skip", "take"]
        .iter()
        .any(|it| call.method == it)
}

impl Lowerer<'_> {
    /// Takes the tail off `head`, unless it can be held as it is.
    pub(super) fn split_tail(&self, head: &mut Expr) -> Tail {
        let Some((base, calls)) = self.tail_of(head) else {
            return Tail::default();
        };
        let (scopes, context) = (&self.env.scopes, self.env.context);
        let borrows = calls.iter().flat_map(|call| &call.args).any(|it| {
            matches!(it, Expr::Closure(closure) if closure.capture.is_none())
                && !scopes.sites.free_in(it.to_token_stream()).is_empty()
        });
        // An array has a `map` of its own.
        let may_be_iterator = matches!(base, Expr::Call(_) | Expr::MethodCall(_))
            || self.local_named(&base).is_some_and(|it| !it.is_array());
        let is_needed = borrows || context.needs_own_cursors();
        let is_standard = is_standard(&base) && !matches!(base, Expr::Path(_));
        *head = if matches!(base, Expr::MethodCall(_)) && self.as_borrow(&base).is_some()
            || is_standard && (is_needed || context.derives.has(Derive::Clone))
        {
            base
        } else if may_be_iterator && is_needed {
            lazy(base)
        } else {
            return Tail::default();
        };
        let counters = Vec::new();
        Tail { calls, counters }
    }

    /// What comes before the first closure of `head`, and the calls from there on.
    fn tail_of(&self, head: &Expr) -> Option<(Expr, Vec<ExprMethodCall>)> {
        let Expr::MethodCall(call) = bare(head) else {
            return None;
        };
        let (inner, mut call) = (self.tail_of(&call.receiver), call.clone());
        if takes_a_closure(&call) && self.can_be_made_again(&call.args[0]) {
            let receiver = build::take(bare_mut(&mut call.receiver));
            let (base, calls) = inner.unwrap_or((receiver, Vec::new()));
            return Some((base, [calls, vec![call]].concat()));
        }
        let (base, calls) = inner?;
        if call.method == "rev" && !calls.iter().any(counts) {
            *call.receiver = base;
            return Some((Expr::MethodCall(call), calls));
        }
        let follows = counts(&call) || call.method == "copied" || call.method == "cloned";
        follows.then(|| (base, [calls, vec![call]].concat()))
    }

    /// A `move` closure has copies of its own, which must not differ from the locals.
    fn can_be_made_again(&self, function: &Expr) -> bool {
        let scopes = &self.env.scopes;
        let Expr::Closure(closure) = function else {
            return matches!(function, Expr::Path(_)) && self.is_constant(function);
        };
        let is_fixed = |it: &Local| {
            !it.mutable && (self.env.context.needs_own_cursors() || it.shape != Shape::Owned)
        };
        let mut named = scopes.sites.free_in(closure.to_token_stream()).into_iter();
        closure.capture.is_none()
            || named.all(|site| {
                scopes
                    .find(&site.tag)
                    .is_some_and(|id| is_fixed(&scopes.locals[id]))
            })
    }

    /// Declares the counters of `tail`, which a state calls `field` as it does the cursor.
    pub(super) fn start_tail(&mut self, tail: &mut Tail, field: &str) {
        for call in &tail.calls {
            let span = call.method.span();
            let first = call
                .args
                .first()
                .cloned()
                .unwrap_or_else(|| parse_quote_spanned!(span=> 0));
            let ty = build::path_type(Ident::new("usize", span));
            tail.counters
                .push(counts(call).then(|| self.temporary(field, Some(&ty), first).1));
        }
    }

    pub(super) fn for_pass(
        &mut self,
        cursor: &Cursor,
        tail: &Tail,
        pat: Pat,
        body: syn::Block,
        exit: LabelId,
    ) {
        let span = generated_at(pat.span());
        let pattern = some(pat.clone());
        let mut item = Case::new(
            pattern,
            Box::new(|lowerer| {
                lowerer.describe_items(cursor, tail, &pat);
                lowerer.block_contents(body, &Dest::Unit);
            }),
        );
        if !tail.is_empty() {
            let name = self.fresh_name("item", span);
            let mut value = build::call(
                code_at!(span=> __co::Some),
                [build::name(name.clone())],
                span,
            );
            for (call, counter) in tail.calls.iter().zip(&tail.counters) {
                if call.method == "take" {
                    let is_over = parse_quote_spanned!(span=> #counter == 0);
                    self.conditional(is_over, Box::new(|it| it.jump(exit)), Box::new(|_| {}));
                }
                value = on_an_option(value, call.clone(), counter.as_ref(), span);
            }
            let cases = vec![item, Case::new(none(), Box::new(|_| {}))];
            let fill = move |lowerer: &mut Self| lowerer.plain_match(value, cases, false);
            item = Case::new(some(build::binding(name, None)), Box::new(fill));
        }
        let end = Case::new(none(), Box::new(|lowerer| lowerer.jump(exit)));
        self.plain_match(cursor.advance.clone(), vec![item, end], false);
    }

    /// Says what is known of the variables that the open block has bound from `pat`.
    fn describe_items(&mut self, cursor: &Cursor, tail: &Tail, pat: &Pat) {
        let (binds, sites) = (self.block.binds.clone(), self.env.scopes.sites);
        let mut items = Vec::new();
        match &cursor.items {
            Items::Borrowed {
                source,
                parts,
                mutable,
            } => {
                let (again, through) = tail.fetched_again(pat, parts, sites);
                let (copies, pattern) = (patterns::copied_bindings(&again), some(again.clone()));
                for name in patterns::bindings(&again) {
                    let item = Item {
                        cursor: cursor.local,
                        source: *source,
                        pattern: pattern.to_token_stream(),
                        through: through.clone(),
                        mutable: *mutable,
                        is_copy: copies.contains(&name.ident),
                    };
                    let is_fixed = name.mutability.is_none() || name.by_ref.is_some();
                    items.extend(
                        self.env
                            .scopes
                            .find(&name.ident)
                            .filter(|_| is_fixed)
                            .zip(Some(item)),
                    );
                }
            }
            Items::Owned { shape, ty } if tail.calls.iter().all(|it| it.method == "filter") => {
                for &id in &binds {
                    let local = &mut self.env.scopes.locals[id];
                    let is_local = |tag: &Ident| sites.binding(tag) == local.binding;
                    local.ty = ty
                        .as_ref()
                        .and_then(|ty| patterns::type_of(&is_local, pat, ty))
                        .cloned();
                    if patterns::single_name(pat).is_some() {
                        local.shape = *shape;
                    }
                }
            }
            Items::Owned { .. } => {}
        }
        let borrows = self.locals()[cursor.local].borrows.clone();
        for id in binds
            .into_iter()
            .filter(|id| items.iter().all(|(item, _)| item != id))
        {
            self.locals()[id].borrows.clone_from(&borrows);
        }
        // The items of a constant may be values, so they are held unless a save needs more.
        if let Some((_, Offer::Walk(walk))) = self.offers.borrows.last_mut()
            && walk.cursor == cursor.local
            && let Style::Constant(later) = &mut walk.style
        {
            later.extend(
                items
                    .into_iter()
                    .filter(|_| self.env.context.derives.has_serde()),
            );
        } else {
            (items.into_iter())
                .for_each(|(id, item)| self.locals()[id].origin = Origin::Item(item));
        }
    }
}

impl Tail {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// The part of `pat` that is bound again on each resume, and the calls that lead to it from an item.
    fn fetched_again(&self, mut pat: &Pat, parts: &Parts, sites: &Sites) -> (Pat, TokenStream) {
        let mut through = TokenStream::new();
        for call in self.calls.iter().rev() {
            match (&*call.method.to_string(), pair(pat)) {
                ("filter" | "skip" | "take", _) => {}
                ("enumerate", Some([_, item])) if through.is_empty() => pat = item,
                ("map", _)
                    if only_borrows_a_field(&call.args[0], sites)
                        && !parts.contain(&Parts::Cloned) =>
                {
                    let closure = &call.args[0];
                    through = code!(.map(#closure) #through);
                }
                _ => return (build::wildcard(), TokenStream::new()),
            }
        }
        match through.is_empty() {
            true => (borrowing_part(pat, parts), through),
            false => (pat.clone(), through),
        }
    }
}

/// Whether it is like `|unit| &unit.name`, which does nothing that running it again could show.
fn only_borrows_a_field(function: &Expr, sites: &Sites) -> bool {
    matches!(function, Expr::Closure(closure)
        if matches!(bare(&closure.body), Expr::Reference(it) if Place::of(&it.expr).is_some_and(|it| !it.is_indexed())))
        && sites.free_in(function.to_token_stream()).is_empty()
}

/// `value.call(..)`, where `value` is an `Option` of one item and not an iterator.
fn on_an_option(
    value: Expr,
    mut call: ExprMethodCall,
    counter: Option<&Ident>,
    span: Span,
) -> Expr {
    let (method, closure) = match &*call.method.to_string() {
        "filter_map" => ("and_then", None),
        "enumerate" => (
            "map",
            Some(parse_quote_spanned!(span=> |it| (__co::cursor::count_up(&mut #counter), it))),
        ),
        "skip" => (
            "filter",
            Some(parse_quote_spanned!(span=> |_| !__co::cursor::count_down(&mut #counter))),
        ),
        "take" => (
            "filter",
            Some(parse_quote_spanned!(span=> |_| __co::cursor::count_down(&mut #counter))),
        ),
        _ => ("", None),
    };
    if !method.is_empty() {
        call.method = Ident::new(method, call.method.span());
    }
    if let Some(closure) = closure {
        call.args = [Expr::Closure(closure)].into_iter().collect();
    }
    *call.receiver = value;
    Expr::MethodCall(call)
}

fn pair(pat: &Pat) -> Option<[&Pat; 2]> {
    match pat {
        Pat::Paren(inner) => pair(&inner.pat),
        Pat::Tuple(tuple) if !tuple.elems.iter().any(|it| matches!(it, Pat::Rest(_))) => {
            Vec::from_iter(&tuple.elems).try_into().ok()
        }
        _ => None,
    }
}

/// `pat` with `_` for what does not borrow from the loop's data.
fn borrowing_part(pat: &Pat, parts: &Parts) -> Pat {
    match (pair(pat), parts) {
        (Some([first, second]), Parts::Pair(first_parts, second_parts)) => {
            let both = [
                borrowing_part(first, first_parts),
                borrowing_part(second, second_parts),
            ];
            build::tuple_pattern(both.into_iter(), pat.span())
        }
        _ if parts.contain(&Parts::Borrowed) && !parts.contain(&Parts::Cloned) => pat.clone(),
        _ => build::wildcard(),
    }
}

fn some(pat: Pat) -> Pat {
    let span = generated_at(pat.span());
    Pat::TupleStruct(syn::PatTupleStruct {
        attrs: Vec::new(),
        qself: None,
        path: parse_quote_spanned!(span=> __co::Some),
        paren_token: syn::token::Paren(span),
        elems: [pat].into_iter().collect(),
    })
}

fn none() -> Pat {
    Pat::Path(parse_quote_spanned!(Span::mixed_site()=> __co::None))
}
