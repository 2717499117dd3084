//! The slots beside the state enum, and the struct that holds both.
//!
//! A slot is an `Option`. Locals that are never held together share one, as the leaves of a tree of
//! `Either`s. `analyse::slots` says which locals have a slot.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};

use super::chapters::{by_index, leaf, tree_type};
use super::layout::{Content, Layout, Variant};
use crate::ir::{DeferId, LocalId};

pub fn slot_name(index: usize) -> Ident {
    format_ident!("slot{index}", span = Span::mixed_site())
}

impl Layout {
    /// The slot of `local`, and that slot with `value` for the local.
    pub fn slot(&self, local: LocalId, value: &TokenStream) -> (Ident, TokenStream) {
        let value = &match self.unheld.contains(&local) {
            true => code!(__co::Ignored::Kept(__co::Unheld(#value))),
            false => value.clone(),
        };
        let mut slots = self.slots.iter().enumerate();
        let found = slots.find_map(|(index, locals)| {
            let position = locals.iter().position(|&other| other == local)?;
            let leaf = leaf(position, locals.len(), value);
            Some((slot_name(index), code!(__co::Some(#leaf))))
        });
        found.unwrap_or_else(|| (slot_name(0), value.clone()))
    }

    /// Innermost first, which is the order in which they are dropped.
    fn slot_names(&self) -> impl Iterator<Item = Ident> {
        (0..self.slots.len()).rev().map(slot_name)
    }

    /// The fields of the struct around the enum, after its `state`.
    pub fn declare_slots(&self, private: &TokenStream) -> TokenStream {
        let ty = |locals: &Vec<LocalId>| {
            let parameter = |index: usize| self.parameter(Content::Local(locals[index]));
            tree_type(locals.len(), &|it| parameter(it).to_token_stream(), private)
        };
        let (names, trees) = (self.slot_names(), self.slots.iter().rev().map(ty));
        let on_drop = (self.cleans_up_on_drop).then(|| code!(on_drop: #private::OnDrop<Self>));
        code!(#(#names: #private::Option<#trees>,)* #on_drop)
    }

    /// The slots that `variant` fills, each as a value or a pattern.
    pub fn filled_slots(
        &self,
        variant: &Variant,
        mut value: impl FnMut(Content) -> TokenStream,
    ) -> BTreeMap<Ident, TokenStream> {
        let slot = |id| self.slot(id, &value(Content::Local(id)));
        variant.in_slots().map(slot).collect()
    }

    /// All of a machine's data in the state `variant`, or in `Done`. `holder` is `Self` where it can be,
    /// which spares rustc inferring each parameter of the struct again.
    pub fn whole(
        &self,
        holder: &TokenStream,
        variant: Option<&Variant>,
        mut value: impl FnMut(Content) -> TokenStream,
    ) -> TokenStream {
        let inside = variant.map_or_else(|| code!(Done), |variant| variant.construct(&mut value));
        let state = self.state_in(variant.map_or(0, |it| it.chapter), &inside);
        let mut filled = variant.map_or_else(BTreeMap::new, |it| self.filled_slots(it, value));
        self.with_slots(holder, state, |name| {
            filled.remove(name).unwrap_or(code!(__co::None))
        })
    }

    /// The same for the state that the variable `index` stands for, as a value of `Self`.
    pub fn whole_by_index(&self, value: &dyn Fn(Content) -> TokenStream) -> TokenStream {
        self.with_slots(&code!(Self), self.state_by_index(value), |name| {
            let filled = |state| Some((state, self.filled_slots(state, value).remove(name)?));
            by_index(self.states().filter_map(filled), &code!(__co::None))
        })
    }

    fn with_slots(
        &self,
        holder: &TokenStream,
        state: TokenStream,
        mut slot: impl FnMut(&Ident) -> TokenStream,
    ) -> TokenStream {
        if !self.has_holder() {
            return state;
        }
        let (names, slots) = (self.slot_names(), self.slot_names().map(|it| slot(&it)));
        let on_drop = (self.cleans_up_on_drop).then(|| code!(on_drop: __co::OnDrop::Gone));
        code!(#holder { state: #state, #(#names: #slots,)* #on_drop })
    }

    /// A `&mut` to the enum, inside a closure. With a local for it or for a slot, rustc would blame
    /// that local for a borrow that is held, and leave out the advice in `store`.
    pub fn enum_mut(&self) -> TokenStream {
        match self.has_holder() {
            _ if self.is_long() => code!(chapter),
            true => code!(&mut state.state),
            false => code!(state),
        }
    }

    /// The enum, given a reference to all of the data.
    pub fn enum_in(&self, data: &TokenStream) -> TokenStream {
        match self.has_holder() {
            true => code!(&#data.state),
            false => data.clone(),
        }
    }

    /// Moves the enum's locals out, where `due` is the innermost `defer!`.
    pub fn take(&self, due: Option<DeferId>) -> TokenStream {
        let (data, state, running) = (self.enum_mut(), &self.state, self.running(due));
        match due {
            None if !self.has_holder() => code!(__co::take(state)),
            _ => code!(__co::replace(#data, #state::#running)),
        }
    }
}
