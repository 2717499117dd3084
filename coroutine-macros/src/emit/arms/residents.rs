//! Gets at the locals that live in slots.
//!
//! A guard stands where such a local is declared, and empties the slot where the local would be dropped.
//! Statements use it through a reference, or take it out under its own name and put it back.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;

use super::lints;
use super::tree::Node;
use super::writer::Writer;
use crate::analyse::{Entry, TakenOut};
use crate::emit::Machine;
use crate::emit::items::bounds;
use crate::emit::layout::Content;
use crate::emit::slots::slot_name;
use crate::ir::graph::Way;
use crate::ir::{Kind, LabelId, LocalId, Shape, Stmt, StmtId};
use crate::syntax::generated_at;
use crate::syntax::place::{Place, bare, single_name};
use crate::syntax::tokens::{edited, is_one_of, respan};

impl<'m> Machine<'m> {
    pub(super) fn taken_out_at(&self, stmt: StmtId) -> &'m [TakenOut] {
        (self.plan.slots.taken_out.get(&stmt)).map_or(&[], Vec::as_slice)
    }

    /// The residents that the expression statement `stmt` assigns to, and whose old values have to stay in
    /// their slots until the new ones have been made.
    fn overwritten_by(&self, stmt: &Stmt) -> Vec<LocalId> {
        let is_an_expression =
            || matches!(&stmt.kind, Kind::Code(it, _) if expression(&it.tokens).is_some());
        let all = self.taken_out_at(stmt.id).iter();
        let all = all.filter(|it| it.is_overwritten && is_an_expression());
        all.map(|it| it.local).collect()
    }

    pub(super) fn guard(&self, id: LocalId) -> Ident {
        self.alias(id, "_slot")
    }

    /// The reference to a resident. One of the compiler's own keeps its name.
    pub(super) fn reference(&self, id: LocalId) -> Ident {
        match &self.body.locals[id] {
            local if local.is_generated() => local.ident.clone(),
            _ => self.alias(id, "_in_place"),
        }
    }

    /// What stands where a local with a slot is declared: its guard, and its name if it `is_taken_out`.
    pub(super) fn occupy(&self, id: LocalId, is_taken_out: bool) -> TokenStream {
        let (slots, local, guard) = (&self.plan.slots, &self.body.locals[id], self.guard(id));
        let index = slots.slot_of(id).unwrap_or_default();
        let (slot, name, ty) = (slot_name(index), &local.ident, self.annotation(id));
        let own = is_taken_out.then(|| lints::allowing_unused(&code!(let mut #name #ty;)));
        let can_be_pinned = slots.pinned.values().any(|&count| count > index);
        let pin = can_be_pinned.then(|| code!(.pinned_by(&pinned, #index)));
        code!(#own let #guard = __co::occupy(&mut state.#slot) #pin;)
    }

    /// The local `id` inside `slot`, which is its slot or a reference to that.
    pub(super) fn found_in(&self, id: LocalId, slot: &TokenStream) -> TokenStream {
        let (_, pattern) = self.layout.slot(id, &code!(value));
        code!(match #slot { #pattern => value, _ => __co::bug() })
    }

    /// A reference to a resident that is in its slot. A `&mut` inside needs a `&mut` to reach it.
    pub(super) fn reach(&self, id: LocalId) -> TokenStream {
        let (local, guard) = (&self.body.locals[id], self.guard(id));
        let is_named = (self.plan.cancels.values()).any(|it| it.held.contains(&id));
        let may_hold_unique = is_named && !matches!(local.shape, Shape::Scalar | Shape::SharedRef);
        let mutability = (local.mutable || local.late_init || may_hold_unique).then(|| code!(mut));
        self.found_in(id, &code!(&#mutability *#guard.slot))
    }
}

impl Writer<'_> {
    /// Declares the reference to a resident, which points at it if it `is_there`.
    pub(super) fn refer_to(&self, id: LocalId, is_there: bool) -> TokenStream {
        let (reference, value) = (self.reference(id), self.reach(id));
        let is_put_back = self.seen.put_back.contains(&id);
        match (is_there && self.seen.used.contains(&id), is_put_back) {
            (true, false) if !self.body.locals[id].is_generated() => {
                lints::allowing_unused(&code!(let #reference = #value;))
            }
            (true, _) => lints::allowing_unused(&code!(let mut #reference = #value;)),
            (false, true) => lints::allowing_unused(&code!(let mut #reference;)),
            (false, false) => TokenStream::new(),
        }
    }

    /// The place that has the value of `id` at the statement `at`, whether or not that is a slot.
    pub(super) fn place_of(&mut self, id: LocalId, at: StmtId, span: Span) -> TokenStream {
        if !self.is_resident(id) {
            return self.access(id, at, span);
        }
        self.seen.used.insert(id);
        let reference = self.reference(id);
        code!((*#reference))
    }

    /// Moves `value` into the slot of `id`, which is reached `by_guard` if it has one by now.
    pub(super) fn store_in(
        &mut self,
        id: LocalId,
        by_guard: Option<TokenStream>,
        mut value: TokenStream,
    ) -> TokenStream {
        let local = &self.body.locals[id];
        let is_held = local.shape != Shape::Scalar && !self.layout.unheld.contains(&id);
        if is_held && self.notes.checked.insert(Content::Local(id)) {
            value = bounds::checked(self.context, value, local.ident.span());
        }
        let (slot, filled) = self.layout.slot(id, &value);
        let slot = by_guard.unwrap_or(code!(&mut state.#slot));
        code_at!(local.ident.span()=> __co::store(#slot, #filled);)
    }

    /// Moves a resident that has just been bound into its slot.
    pub(super) fn move_in(&mut self, id: LocalId) -> TokenStream {
        let mut code = self.store_in(id, None, self.name(id).into_token_stream());
        code.extend(self.occupy(id, self.seen.taken_out.contains(&id)));
        code.extend(self.refer_to(id, true));
        code
    }

    /// Gives `stmt` the residents that it uses by name. One that is `Copy` is still there after a panic.
    pub(super) fn take_out(&mut self, whole: &Stmt) -> Node {
        let (stmt, overwritten) = (whole.id, self.overwritten_by(whole));
        let each = self.taken_out_at(stmt).iter().map(|it| {
            let (id, guard) = (it.local, self.guard(it.local));
            self.seen.taken_out.insert(id);
            if let Entry::Cancel(defer) = self.segment.entry {
                self.notes.taken_out.insert((defer, id));
            }
            let name = self.access(id, stmt, self.name(id).span());
            // If a method's result still borrows it, that is reported at the statement.
            let taken = respan(code!(#guard.slot.take()), generated_at(it.span));
            let reference = self.reference(id);
            let value = self.found_in(id, &taken);
            match self.due_at(stmt) {
                _ if overwritten.contains(&id) => TokenStream::new(),
                _ if !it.is_there => self.take_any(id, &name),
                Some(_) => {
                    let subject = code!(&__co::Probe::of(&*#reference));
                    let (tie, answer) = self.ask(&subject, &code!(is_copy()), it.span);
                    code!(#tie #name = match #answer.copy(&*#reference) { __co::Some(copy) => copy, _ => #value };)
                }
                None => code!(#name = #value;),
            }
        });
        Node::text(each.collect())
    }

    /// Moves a resident to its `name`, if it is in its slot.
    fn take_any(&self, id: LocalId, name: &TokenStream) -> TokenStream {
        let (guard, (_, pattern)) = (self.guard(id), self.layout.slot(id, &code!(value)));
        code!(if let #pattern = #guard.slot.take() { #name = value; })
    }

    /// The `tokens` of `stmt`, which drop what that overwrites just when the assignment would.
    pub(super) fn overwriting(&mut self, stmt: &Stmt, tokens: TokenStream) -> TokenStream {
        let overwritten = self.overwritten_by(stmt);
        let Some(whole) = overwritten.first().and_then(|_| expression(&tokens)) else {
            return tokens;
        };
        let (left, right) = match bare(&whole) {
            Expr::Assign(it) if single_name(&it.left).is_none() => (&it.left, &it.right),
            // That is before the temporaries of the statement.
            _ => {
                let guards = overwritten.into_iter().map(|id| self.guard(id));
                return code!(_ = (#whole, #(*#guards.slot = __co::None),*););
            }
        };
        // Several places are assigned in turn, so each needs its old value by then.
        let mut takes = TokenStream::new();
        for id in overwritten {
            let name = self.access(id, stmt.id, self.name(id).span());
            takes.extend(self.take_any(id, &name));
        }
        match Place::of(right) {
            // It must stay a place, of which only parts may be moved.
            Some(_) => code!(#takes #tokens),
            None => code!(#left = (#right, { #takes }).0;),
        }
    }

    /// Returns to their slots the residents that are still needed on this `way` out of `stmt`.
    pub(super) fn put_back(&mut self, stmt: StmtId, way: Way) -> TokenStream {
        let all = self.taken_out_at(stmt).iter();
        let each = all.filter(|it| it.put_back.contains(&way)).map(|it| {
            let (id, reference, value) = (it.local, self.reference(it.local), self.reach(it.local));
            self.seen.put_back.insert(id);
            // The statement itself may have hidden it, as `let n = wrap(n);` does.
            let name = match self.body.locals[id].shadowed_by.is_empty() {
                true => self.access(id, stmt, self.name(id).span()),
                false => self.access_hidden(id),
            };
            let at_the_use = |code| respan(code, generated_at(it.span));
            let (guard, value) = (self.guard(id), at_the_use(value));
            let store = self.store_in(id, Some(at_the_use(code!(#guard.slot))), name);
            code!(#store #reference = #value;)
        });
        each.collect()
    }

    /// The code of `stmt`, which puts back what it has taken out before it jumps.
    pub(super) fn putting_back(&mut self, stmt: StmtId, tokens: TokenStream) -> TokenStream {
        edited(tokens, &mut |done, _| {
            if let [.., word, _, TokenTree::Ident(name)] = &done[..]
                && is_one_of(word, &["break"])
                && let Some(label) = self.body.labels.iter().position(|it| it.ident == *name)
                && let code = self.put_back(stmt, Way::Jump(LabelId(label)))
                && !code.is_empty()
            {
                let jump = done.split_off(done.len() - 3);
                done.extend(code!({ #code #(#jump)* }));
            }
        })
    }
}

/// The expression, if these are the tokens of one and a `;`.
fn expression(statement: &TokenStream) -> Option<Expr> {
    match syn::parse2(statement.clone()) {
        Ok(syn::Stmt::Expr(expr, Some(_))) => Some(expr),
        _ => None,
    }
}
