//! The code that cancels a machine, at a yield or after a panic.
//!
//! While the body runs, the enum says which `defer!` is due, and what the blocks need is in slots that a
//! panic leaves filled. A machine at a yield is first brought to that same form. The enum moves on
//! before each block, so after a panic in one this code can run again, and goes on with the next.

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::dispatch::Arm;
use super::print::print;
use super::writer::Notes;
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::emit::chapters::leaf;
use crate::emit::slots::slot_name;
use crate::ir::{DeferId, LocalId, Protocol};

impl Machine<'_> {
    /// Declares how many slots a panic would leave filled, if that is ever any.
    pub(super) fn declare_pins(&self) -> Option<TokenStream> {
        let is_needed = self.plan.slots.pinned.values().any(|&count| count > 0);
        is_needed.then(|| code!(let pinned = __co::Cell::new(0);))
    }

    /// Has a panic leave the slots filled that `due` and the blocks outside it need.
    pub(super) fn pin(&self, due: Option<DeferId>) -> Option<TokenStream> {
        let count = due.map_or(0, |id| self.plan.slots.pinned[&id]);
        self.declare_pins().map(|_| code!(pinned.set(#count);))
    }

    /// Notes that `due` is now the innermost `defer!`.
    pub(super) fn make_due(&self, due: Option<DeferId>) -> TokenStream {
        let (layout, pin) = (self.layout, self.pin(due));
        let (data, state, running) = (layout.enum_mut(), &layout.state, layout.running(due));
        code!(__co::store(#data, #state::#running); #pin)
    }

    /// There is none if the machine is never at a stored wait, or under a `defer!`.
    pub(super) fn cancel_code(&self, arms: &[Arm], notes: &Notes) -> Option<TokenStream> {
        if self.stored_waits().next().is_none() && self.plan.cancels.is_empty() {
            return None;
        }
        let (layout, abandon, state) = (self.layout, self.abandon(), &self.layout.state);
        let (place, data) = match layout.has_holder() {
            true => (code!(state.state), code!(&mut state.state)),
            false => (code!(*state), code!(state)),
        };
        let go_on = |due| {
            let due = layout.state_in(0, &layout.running(due).into_token_stream());
            code!(#place = #due)
        };
        let first = layout.match_state(&data, &|chapter| {
            let suspended = layout.yields_of(chapter).filter_map(|(id, variant)| {
                let due = self.due_at(self.plan.yields[&id].at);
                let (go_on, waiting) = (due.map(|_| go_on(due)), variant.peek(state));
                if self.body.yields[id.0].protocol == Protocol::Stored {
                    let go_on = go_on.into_iter();
                    return Some(code!(#waiting => { #abandon #(#go_on;)* }));
                }
                let any = variant.any(state);
                go_on.map(|go_on| code!(#any => #go_on,))
            });
            // The blocks are run from the first chapter.
            let elsewhere = self.plan.cancels.keys().filter(|_| chapter > 0).map(|&id| {
                let (due, go_on) = (layout.running(Some(id)), go_on(Some(id)));
                code!(#state::#due => #go_on,)
            });
            code!(#(#suspended)* #(#elsewhere)* _ => {})
        });
        let (pins, mut blocks) = (self.declare_pins(), self.blocks_inside(None, arms, notes));
        if layout.is_long() && !blocks.is_empty() {
            let first = leaf(0, layout.chapters, &code!(chapter));
            let there = layout.naming(0, &blocks);
            blocks = code!(if let #first = &mut state.state #there);
        }
        Some(code!(#first #pins #blocks))
    }

    /// Runs what is due of each `defer!` directly inside `outer`.
    fn blocks_inside(&self, outer: Option<DeferId>, arms: &[Arm], notes: &Notes) -> TokenStream {
        let (body, layout, plan) = (self.body, self.layout, self.plan);
        let each = arms.iter().filter_map(|arm| match arm.entry {
            Entry::Cancel(id) if body.defers[id.0].outer == outer => Some((id, arm)),
            _ => None,
        });
        let each = each.map(|(id, arm)| {
            let (defer, data, state) = (&body.defers[id.0], layout.enum_mut(), &layout.state);
            let is_inside = |it: &&DeferId| {
                **it == id || defer.guarded.contains(&body.defers[it.0].guarded.end)
            };
            let inside: Vec<_> = plan.cancels.keys().filter(is_inside).copied().collect();
            let due = inside.iter().map(|&it| layout.running(Some(it)));

            // The locals between this `defer!` and the outer one end after the block, in their order.
            let own = outer.map_or(0, |it| plan.slots.pinned[&it])..plan.slots.pinned[&id];
            let is_in_scope = |&it: &LocalId| {
                it < defer.first_inner && body.locals[it].in_scope_at(defer.guarded.end)
            };
            let own = plan.slots.locals[own].iter().flatten();
            let is_taken_out = |id| inside.iter().any(|&by| notes.taken_out.contains(&(by, id)));
            let own = own.filter(|it| is_in_scope(it));
            let guards = TokenStream::from_iter(own.map(|&it| self.occupy(it, is_taken_out(it))));
            let inner_slots = (plan.slots.pinned[&id]..layout.slots.len()).map(slot_name);
            let (pin, inner_slots) = (self.pin(Some(id)), inner_slots.rev());
            let inner_blocks = self.blocks_inside(Some(id), arms, notes);

            let needed = plan.cancels[&id].held.iter();
            let needed = needed.filter(|&&it| body.locals[it].item().is_none());
            let needed: Vec<_> = needed.map(|&it| self.guard(it)).collect();
            let (done, mut block) = (self.make_due(outer), print(&arm.body));
            if (plan.cancels[&id].rebuilt.iter()).any(|&it| body.locals.may_fail(it)) {
                block = code!('skipped: { #block });
            }
            if !needed.is_empty() {
                block = code!(if #(#needed.slot.is_some())&&* { #block });
            }
            if plan.cancels.len() == 1 && layout.slots.is_empty() {
                let take = layout.take(None);
                return code!(if let #(#state::#due)* = #take { #block });
            }
            code! {
                if let #(#state::#due)|* = #data {
                    #guards #pin #inner_blocks #(state.#inner_slots = __co::None;)* #done #block
                }
            }
        });
        each.collect()
    }
}
