//! Gets at the locals that live in slots.
//!
//! A guard stands where such a local is declared, and empties the slot where the local would be dropped.
//! Statements use it through a reference, or take it out under its own name and put it back.

use proc_macro2::{Ident, TokenStream, TokenTree};

use super::lints;
use super::segment::Writer;
use super::tree::{Declares, Node};
use crate::analyse::{Entry, TakenOut};
use crate::emit::Machine;
use crate::emit::items::bounds;
use crate::emit::layout::Content;
use crate::emit::slots::slot_name;
use crate::ir::graph::Way;
use crate::ir::locals::{LocalId, Shape};
use crate::ir::{LabelId, StmtId};
use crate::syntax::tokens::{is_punct, refill};

impl Machine<'_> {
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
        let (reference, value) = (self.machine.reference(id), self.machine.reach(id));
        let is_put_back = self.put_back.contains(&id);
        match (is_there && self.used.contains(&id), is_put_back) {
            (true, false) if !self.machine.body.locals[id].is_generated() => {
                lints::allowing_unused(&code!(let #reference = #value;))
            }
            (true, _) => lints::allowing_unused(&code!(let mut #reference = #value;)),
            (false, true) => lints::allowing_unused(&code!(let mut #reference;)),
            (false, false) => TokenStream::new(),
        }
    }

    /// Moves `value` into the `slot` of `id`.
    pub(super) fn store_in(
        &mut self,
        id: LocalId,
        slot: &TokenStream,
        mut value: TokenStream,
    ) -> TokenStream {
        let (machine, local) = (self.machine, &self.machine.body.locals[id]);
        let is_held = local.shape != Shape::Scalar && !machine.layout.unheld.contains(&id);
        if is_held && self.notes.checked.insert(Content::Local(id)) {
            value = bounds::checked(machine.context, value, local.ident.span());
        }
        let (_, filled) = machine.layout.slot(id, &value);
        code_at!(local.ident.span()=> __co::store(#slot, #filled);)
    }

    /// Moves a resident that has just been bound into its slot.
    pub(super) fn move_in(&mut self, id: LocalId) -> TokenStream {
        let (machine, name) = (self.machine, &self.machine.body.locals[id].ident);
        let (slot, _) = machine.layout.slot(id, &code!());
        let store = self.store_in(id, &code!(&mut state.#slot), code!(#name));
        let guard = machine.occupy(id, self.taken_out.contains(&id));
        let reference = self.refer_to(id, true);
        code!(#store #guard #reference)
    }

    pub(super) fn taken_out_at(&self, stmt: StmtId) -> &[TakenOut] {
        let all = self.machine.plan.slots.taken_out.get(&stmt);
        all.map_or(&[], Vec::as_slice)
    }

    /// Gives `stmt` the residents that it uses by name. One that is `Copy` is still there after a panic.
    pub(super) fn take_out(&mut self, stmt: StmtId) -> Node {
        let machine = self.machine;
        let all = machine
            .plan
            .slots
            .taken_out
            .get(&stmt)
            .into_iter()
            .flatten();
        let each = all.map(|&TakenOut { local: id, is_there, .. }| {
            self.taken_out.insert(id);
            if let Entry::Cancel(defer) = self.segment.entry {
                self.notes.taken_out.insert((defer, id));
            }
            let span = machine.body.locals[id].ident.span();
            let (name, guard) = (self.access(id, stmt, span), machine.guard(id));
            let (taken, reference) = (code!(#guard.slot.take()), machine.reference(id));
            let ((_, pattern), value) = (machine.layout.slot(id, &code!(value)), machine.found_in(id, &taken));
            match machine.body.pending_at(stmt).next() {
                _ if !is_there => code!(if let #pattern = #taken { #name = value; }),
                Some(_) => code!(#name = match __co::copier(&*#reference).copy() { __co::Some(copy) => copy, _ => #value };),
                None => code!(#name = #value;),
            }
        });
        Node::text(each.collect(), Declares::Nothing)
    }

    /// Returns to their slots the residents that are still needed on this `way` out of `stmt`.
    pub(super) fn put_back(&mut self, stmt: StmtId, way: Way) -> TokenStream {
        let machine = self.machine;
        let all = machine
            .plan
            .slots
            .taken_out
            .get(&stmt)
            .into_iter()
            .flatten();
        let each = all.filter(|it| it.put_back.contains(&way)).map(|it| {
            let id = it.local;
            self.put_back.insert(id);
            let (guard, reference, value) =
                (machine.guard(id), machine.reference(id), machine.reach(id));
            let name = self.access(id, stmt, machine.body.locals[id].ident.span());
            let store = self.store_in(id, &code!(#guard.slot), name);
            code!(#store #reference = #value;)
        });
        each.collect()
    }

    /// The code of `stmt`, which puts back what it has taken out before it jumps.
    pub(super) fn putting_back(&mut self, stmt: StmtId, tokens: TokenStream) -> TokenStream {
        let (mut done, mut rest) = (TokenStream::new(), tokens.into_iter());
        while let Some(token) = rest.next() {
            let mut ahead = rest.clone();
            match (&token, ahead.next(), ahead.next()) {
                (TokenTree::Group(group), ..) => {
                    done.extend([refill(group, self.putting_back(stmt, group.stream()))]);
                }
                (TokenTree::Ident(word), tick, Some(TokenTree::Ident(name)))
                    if word == "break" && is_punct(tick.as_ref(), '\'') =>
                {
                    let labels = &self.machine.body.labels;
                    let label = labels.iter().position(|it| it.ident == name);
                    let code = label.map(|label| self.put_back(stmt, Way::Jump(LabelId(label))));
                    match code.filter(|code| !code.is_empty()) {
                        Some(code) => {
                            done.extend(code!({ #code #word #tick #name }));
                            rest = ahead;
                        }
                        None => done.extend([token]),
                    }
                }
                _ => done.extend([token]),
            }
        }
        done
    }
}
