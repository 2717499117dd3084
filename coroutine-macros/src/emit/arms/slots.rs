//! The slots beside the state enum, and the code that gets at the locals in them.
//!
//! A slot is an `Option`. Locals that are never held together share one, as the leaves of a tree of
//! `Either`s. `analyse::slots` says which locals have a slot, and which arms use them in place.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use super::lints;
use super::segment::{Output, Pass, Writer};
use super::tree::{Declares, Node};
use crate::emit::layout::{Content, Layout, Variant};
use crate::ir::StmtId;
use crate::ir::locals::LocalId;
use crate::resolve::Spelling;

fn slot_name(index: usize) -> Ident {
    format_ident!("slot{index}", span = Span::mixed_site())
}

/// The slot that holds `value` as the local at `position` among `count`: an expression or a pattern.
fn filled(position: usize, count: usize, value: &TokenStream) -> TokenStream {
    fn leaf(position: usize, count: usize, value: &TokenStream) -> TokenStream {
        let (variant, inner) = match count / 2 {
            0 => return value.clone(),
            half if position < half => (code!(First), leaf(position, half, value)),
            half => (code!(Second), leaf(position - half, count - half, value)),
        };
        code!(__co::Either::#variant(#inner))
    }
    let leaf = leaf(position, count, value);
    code!(__co::Some(#leaf))
}

impl Layout {
    /// The slot of `local`, and that slot with `value` for the local.
    pub fn slot(&self, local: LocalId, value: &TokenStream) -> (Ident, TokenStream) {
        let mut slots = self.slots.iter().enumerate();
        let found = slots.find_map(|(index, locals)| {
            let position = locals.iter().position(|&other| other == local)?;
            Some((slot_name(index), filled(position, locals.len(), value)))
        });
        found.unwrap_or_else(|| (slot_name(0), value.clone()))
    }

    /// Innermost first, which is the order in which they are dropped.
    fn slot_names(&self) -> impl Iterator<Item = Ident> {
        (0..self.slots.len()).rev().map(slot_name)
    }

    /// The fields of the struct around the enum, after its `state`.
    pub fn declare_slots(&self, private: &TokenStream) -> TokenStream {
        fn tree(layout: &Layout, locals: &[LocalId], private: &TokenStream) -> TokenStream {
            if let [only] = locals {
                let name = layout.parameter(Content::Local(*only));
                return code!(#name);
            }
            let (first, second) = locals.split_at(locals.len() / 2);
            let (first, second) = (tree(layout, first, private), tree(layout, second, private));
            code!(#private::Either<#first, #second>)
        }
        let (names, trees) = (
            self.slot_names(),
            self.slots
                .iter()
                .rev()
                .map(|locals| tree(self, locals, private)),
        );
        code!(#(#names: #private::Option<#trees>),*)
    }

    /// All of a machine's data in the state `variant`, or in `Done`: an expression or a pattern.
    pub fn whole(
        &self,
        variant: Option<&Variant>,
        mut value: impl FnMut(Content) -> TokenStream,
    ) -> TokenStream {
        let (state, holder) = (&self.state, &self.holder);
        let inside = variant.map_or_else(|| code!(Done), |variant| variant.construct(&mut value));
        if self.slots.is_empty() {
            return code!(#state::#inside);
        }
        let held: Vec<_> = (variant.into_iter().flat_map(Variant::in_slots))
            .map(|local| self.slot(local, &value(Content::Local(local))))
            .collect();
        let slots =
            self.slot_names()
                .map(|name| match held.iter().find(|(slot, _)| *slot == name) {
                    Some((_, filled)) => code!(#name: #filled),
                    None => code!(#name: __co::None),
                });
        code!(#holder { state: #state::#inside, #(#slots),* })
    }

    /// A `&mut` to the enum, inside a closure. With a local for it or for a slot, rustc would blame
    /// that local for a borrow that is held, and leave out the advice in `store`.
    pub fn enum_mut(&self) -> TokenStream {
        if self.slots.is_empty() {
            code!(state)
        } else {
            code!(&mut state.state)
        }
    }

    /// The enum, given a reference to all of the data.
    pub fn enum_in(&self, data: &TokenStream) -> TokenStream {
        if self.slots.is_empty() {
            data.clone()
        } else {
            code!(&#data.state)
        }
    }

    /// Moves the enum's locals out.
    pub fn take(&self) -> TokenStream {
        let state = &self.state;
        if self.slots.is_empty() {
            code!(__co::take(state))
        } else {
            code!(__co::replace(&mut state.state, #state::Done))
        }
    }
}

impl Writer<'_> {
    /// The guard of a local that is used in place, and the reference to it.
    fn names_in_place(&self, id: LocalId) -> [Ident; 2] {
        ["_slot", "_in_place"].map(|role| self.machine.alias(id, role))
    }

    pub fn guard(&self, id: LocalId) -> TokenStream {
        let [guard, _] = self.names_in_place(id);
        code!(#guard)
    }

    /// A local that is in place, for code that is only type-checked.
    pub fn place_in_slot(&self, id: LocalId) -> TokenStream {
        let ((_, pattern), guard) = (self.machine.layout.slot(id, &code!(value)), self.guard(id));
        code!(*match &*#guard.0 { #pattern => value, _ => __co::bug() })
    }

    /// Stands where the local would be bound again. Its own name is declared for a last use.
    pub fn bind_in_place(&self, id: LocalId) -> TokenStream {
        let [guard, reference] = self.names_in_place(id);
        let (slot, pattern) = self.machine.layout.slot(id, &code!(#reference));
        let mutability = self.machine.body.locals[id].mutable.then(|| code!(mut));
        let binding = self.binding(id);
        let own = (!self.segment.in_place[&id].is_empty())
            .then(|| lints::allowing_unused(&code!(let #binding;)));
        // An arm that only passes it on does not touch its memory.
        let reference = (self.used.contains(&id))
            .then(|| code!(let #pattern = &#mutability *#guard.0 else { __co::bug() };));
        code!(#own let #guard = __co::Occupied(&mut state.#slot); #reference)
    }

    /// Moves a local out of its slot, into `name`.
    pub fn take_from_slot(&self, id: LocalId, name: &Ident) -> TokenStream {
        let (slot, pattern) = self.machine.layout.slot(id, &code!(#name));
        code!(let #pattern = state.#slot.take() else { __co::bug() };)
    }

    /// The value of a local that has been used in place so far.
    pub fn vacate(&self, id: LocalId) -> TokenStream {
        let ((_, pattern), guard) = (self.machine.layout.slot(id, &code!(value)), self.guard(id));
        code!(match #guard.vacate() { #pattern => value, _ => __co::bug() })
    }

    /// Takes out what `stmt` uses for the last time, and returns the locals that it names directly.
    pub fn take_out_before(&mut self, stmt: StmtId, output: &mut Output) -> Vec<LocalId> {
        let is_due = |id: &LocalId| {
            self.pass != Pass::Rehearsal && self.segment.in_place[id].contains(&stmt)
        };
        let due: Vec<_> = self.in_place.iter().copied().filter(is_due).collect();
        for &id in &due {
            let (name, value) = (&self.machine.body.locals[id].ident, self.vacate(id));
            output.push(Node::text(code!(#name = #value;), Declares::Nothing), false);
        }
        due
    }

    /// `tokens`, with each local that is in place reached through its reference.
    pub fn through_references(&self, tokens: &TokenStream, but: &[LocalId]) -> TokenStream {
        if self.in_place.is_empty() || self.pass == Pass::Rehearsal {
            return tokens.clone();
        }
        let machine = self.machine;
        machine.sites.spell(tokens.clone(), &|site| {
            let is_meant = |id: &&LocalId| {
                machine.body.locals[**id].binding == Some(site.binding) && !but.contains(id)
            };
            let Some(&id) = self.in_place.iter().find(is_meant) else {
                return Spelling::Tag;
            };
            let ([_, mut reference], span) = (self.names_in_place(id), site.name.span());
            reference.set_span(crate::syntax::generated_at(span));
            let shared = machine
                .plan
                .read_only
                .contains(&site.id)
                .then(|| code_at!(span=> &*));
            Spelling::Expression(code_at!(span=> (* #shared #reference)))
        })
    }

    /// Gives a rehearsal that starts at `stmt` the locals in place under their own names.
    pub fn name_for_rehearsal(&self, stmt: StmtId) -> Option<Node> {
        let locals = &self.machine.body.locals;
        let is_seen = |id: &&LocalId| {
            !locals[**id]
                .shadowed_by
                .iter()
                .any(|&other| locals[other].in_scope_at(stmt))
        };
        let statements = self.in_place.iter().filter(is_seen).map(|&id| {
            let (place, binding) = (self.place_in_slot(id), self.binding(id));
            code!(let #binding = __co::same_type(&#place);)
        });
        let statements: TokenStream = statements.collect();
        (!statements.is_empty()).then(|| Node::text(statements, Declares::Locals))
    }
}
