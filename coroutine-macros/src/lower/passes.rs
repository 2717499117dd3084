//! One pass of a `for`: taking an item, putting it through the head's closures, and binding it.
//!
//! A closure cannot be saved, and may borrow locals. So `for x in list.iter().filter(f).map(g)` is a loop
//! over `list.iter()`, each pass of which matches `Some(item).filter(f).map(g)` against `Some(x)`.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Pat, PatIdent, parse_quote_spanned};

use super::Lowerer;
use super::branches::{Case, Head, leaving, nothing};
use super::heads::{Cursor, Items, Loop, is_standard, lazy};
use crate::effects::Dest;
use crate::front::Derive;
use crate::ir::{Item, LabelId, Local, Offer, Origin, Shape, Style};
use crate::resolve::{Site, Sites};
use crate::syntax::place::{Place, bare, bare_mut, calls_one_of};
use crate::syntax::recipe::Parts;
use crate::syntax::{build, generated_at, patterns};

type Tail = [ExprMethodCall];

fn counts(call: &ExprMethodCall) -> bool {
    calls_one_of(call, &["enumerate", "skip", "take"])
}

impl Lowerer<'_> {
    /// Takes the tail off `head`, unless it can be held as it is.
    pub(super) fn split_tail(&self, head: &mut Expr) -> Option<Vec<ExprMethodCall>> {
        let (base, calls) = self.tail_of(head)?;
        let (sites, context) = (self.env.sites, self.env.context);
        let borrows = calls.iter().flat_map(|call| &call.args).any(|it| {
            matches!(it, Expr::Closure(closure) if closure.capture.is_none())
                && !sites.free_in(it).is_empty()
        });
        // An array has a `map` of its own.
        let may_be_iterator = matches!(base, Expr::Call(_) | Expr::MethodCall(_))
            || self.env.local(&base).is_some_and(|it| !it.is_array());
        let is_needed = borrows || context.needs_own_cursors();
        let is_standard = is_standard(&base) && !matches!(base, Expr::Path(_));
        *head = if matches!(base, Expr::MethodCall(_)) && self.as_borrow(&base).is_some()
            || is_standard && (is_needed || context.derives.has(Derive::Clone))
        {
            base
        } else {
            (may_be_iterator && is_needed).then(|| lazy(base))?
        };
        Some(calls)
    }

    /// What comes before the first closure of `head`, and the calls from there on.
    fn tail_of(&self, head: &Expr) -> Option<(Expr, Vec<ExprMethodCall>)> {
        let Expr::MethodCall(call) = bare(head) else {
            return None;
        };
        let (inner, mut call) = (self.tail_of(&call.receiver), call.clone());
        let takes_a_closure = calls_one_of(&call, &["filter", "filter_map", "map"]);
        if takes_a_closure && call.args.len() == 1 && self.can_be_made_again(&call.args[0]) {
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
        let env = &self.env;
        let Expr::Closure(closure) = function else {
            return matches!(function, Expr::Path(_)) && self.is_constant(function);
        };
        let is_fixed = |it: &Local| {
            !it.mutable && (env.context.needs_own_cursors() || it.shape != Shape::Owned)
        };
        let is_fixed = |site: &&Site| {
            env.find(&site.tag)
                .is_some_and(|id| is_fixed(&env.locals[id]))
        };
        closure.capture.is_none() || env.sites.free_in(closure).iter().all(is_fixed)
    }

    /// Pushes the loop, after a counter for each `enumerate`, `skip` and `take` of its tail.
    pub(super) fn passes(&mut self, mut this: Loop, cursor: &Cursor) {
        let start = |call: &ExprMethodCall| {
            let (span, first) = (call.method.span(), call.args.first().cloned());
            let first = first.unwrap_or_else(|| parse_quote_spanned!(span=> 0));
            let ty = build::named_type("usize", span);
            let counter = counts(call).then(|| self.temporary(&this.field, Some(&ty), first));
            counter.map(|id| self.name_of(id))
        };
        let counters: Vec<_> = this.tail.iter().map(start).collect();
        self.repeat(this.label.take(), Some(&Dest::Unit), |lowerer, exit| {
            lowerer.pass(this, cursor, &counters, exit)
        });
    }

    fn pass(&mut self, this: Loop, cursor: &Cursor, counters: &[Option<Expr>], exit: LabelId) {
        let (span, tail) = (generated_at(this.pat.span()), &this.tail);
        let mut item = Case::new(build::some_pattern(this.pat.clone()), |lowerer| {
            lowerer.describe_items(cursor, tail, &this.pat);
            lowerer.block_contents(this.body, &Dest::Unit);
        });
        let none = || Pat::Path(parse_quote_spanned!(Span::mixed_site()=> __co::None));
        if !tail.is_empty() {
            let name = self.fresh_name("item", span);
            let mut value = build::call(code!(Some), [build::name(name.clone())], span);
            for (call, counter) in tail.iter().zip(counters) {
                if call.method == "take" {
                    let is_over = parse_quote_spanned!(span=> #counter == 0);
                    self.conditional(is_over, leaving(exit), nothing());
                }
                value = on_an_option(value, call.clone(), counter, span);
            }
            let cases = vec![item, Case::new(none(), nothing())];
            let fill = move |lowerer: &mut Self| lowerer.plain_match(value, cases, Head::NextItem);
            item = Case::new(build::some_pattern(build::binding(name, None)), fill);
        }
        let end = Case::new(none(), leaving(exit));
        self.plain_match(cursor.0.clone(), vec![item, end], Head::NextItem);
    }

    /// Says what is known of the variables that the open block has bound from `pat`.
    fn describe_items(&mut self, &Cursor(_, cursor, ref kind): &Cursor, tail: &Tail, pat: &Pat) {
        let (env, mut items) = (&mut self.env, BTreeMap::new());
        match kind {
            &Items::Borrowed {
                source,
                ref parts,
                mutable,
            } => {
                let (again, through) = fetched_again(tail, pat, parts, env.sites);
                let (copies, names) = (
                    patterns::copied_bindings(&again),
                    patterns::bindings(&again),
                );
                // In `ref mut all @ [first, _]`, a write to `all` must not reach `first`.
                let is_alias = |it: &PatIdent| it.subpat.is_some() && !copies.contains(&it.ident);
                let copies_may_differ = mutable && names.iter().any(is_alias);
                for name in names {
                    let item = Item {
                        cursor,
                        source,
                        pattern: build::some_pattern(again.clone()).into_token_stream(),
                        through: through.clone(),
                        mutable,
                        is_copy: copies.contains(&name.ident),
                    };
                    let is_fixed = name.mutability.is_none() || name.by_ref.is_some();
                    if is_fixed && !(item.is_copy && copies_may_differ) {
                        items.extend(env.find(&name.ident).map(|id| (id, item)));
                    }
                }
            }
            Items::Owned(shape, ty) if tail.iter().all(|it| it.method == "filter") => {
                for &id in &self.block.binds {
                    let local = &mut env.locals[id];
                    let is_local = |tag: &Ident| env.sites.binding(tag) == local.binding;
                    local.ty =
                        (ty.as_ref()).and_then(|ty| patterns::type_of(&is_local, pat, ty).cloned());
                    if patterns::single_name(pat).is_some() {
                        local.shape = *shape;
                    }
                }
            }
            Items::Owned(..) => {}
        }
        for &id in self.block.binds.iter().filter(|id| !items.contains_key(id)) {
            env.locals[id].borrows = env.locals[cursor].borrows.clone();
        }
        // The items of a constant may be values, so they are held unless a save needs more.
        if let Some((_, Offer::Walk(walk))) = self.offers.borrows.last_mut()
            && walk.cursor == cursor
            && let Style::Constant(later) = &mut walk.style
        {
            items.retain(|_, _| env.context.derives.has_serde());
            return later.extend(items);
        }
        for (id, item) in items {
            env.locals[id].origin = Origin::Item(item);
        }
    }
}

/// The part of `pat` that is bound again on each resume, and the calls that lead to it from an item.
fn fetched_again(tail: &Tail, mut pat: &Pat, parts: &Parts, sites: &Sites) -> (Pat, TokenStream) {
    let (mut through, is_cloned) = (TokenStream::new(), parts.contain(&Parts::Cloned));
    for call in tail.iter().rev() {
        match (&*call.method.to_string(), pair(pat)) {
            ("filter" | "skip" | "take", _) => {}
            ("enumerate", Some([_, item])) if through.is_empty() => pat = item,
            ("map", _) if only_borrows_a_field(&call.args[0], sites) && !is_cloned => {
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

/// Whether it is like `|unit| &unit.name`, which does nothing that running it again could show.
fn only_borrows_a_field(function: &Expr, sites: &Sites) -> bool {
    matches!(function, Expr::Closure(closure)
        if matches!(bare(&closure.body), Expr::Reference(it) if Place::of(&it.expr).is_some_and(|it| !it.is_indexed())))
        && sites.free_in(function).is_empty()
}

/// `value.call(..)`, where `value` is an `Option` of one item and not an iterator.
fn on_an_option(value: Expr, mut call: ExprMethodCall, count: &Option<Expr>, span: Span) -> Expr {
    let method = call.method.to_string();
    let step = match &*method {
        "enumerate" => code_at!(span=> |it| (__co::cursor::count_up(&mut #count), it)),
        "skip" => code_at!(span=> |_| !__co::cursor::count_down(&mut #count)),
        _ => code_at!(span=> |_| __co::cursor::count_down(&mut #count)),
    };
    if count.is_some() {
        call.args = syn::parse_quote!(#step);
    }
    let method = match &*method {
        "filter_map" => "and_then",
        "enumerate" => "map",
        "skip" | "take" => "filter",
        same => same,
    };
    (call.method, *call.receiver) = (Ident::new(method, call.method.span()), value);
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
            let both = [(first, first_parts), (second, second_parts)];
            let both = both.map(|(pat, parts)| borrowing_part(pat, parts));
            build::tuple_pattern(both.into_iter(), pat.span())
        }
        _ if parts.contain(&Parts::Borrowed) && !parts.contain(&Parts::Cloned) => pat.clone(),
        _ => build::wildcard(),
    }
}
