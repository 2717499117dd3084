//! The body of the resume function: a `match` with an arm for each segment, in a loop if segments
//! lead to one another.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};

use super::layout::{Content, Layout};
use super::segment::{Notes, Writer};
use super::{Machine, lints};
use crate::analyse::{Entry, Segment};
use crate::ir::{Protocol, YieldId};
use crate::locals::Origin;
use crate::syntax::names::text;

pub struct Resume {
    pub code: TokenStream,
    /// The states and joins that can follow each, by their indices.
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

pub fn write(machine: Machine<'_>) -> Resume {
    let mut notes = Notes::new(machine);
    let write_all = |notes: &mut Notes| {
        machine
            .plan
            .segments
            .iter()
            .map(|segment| machine.arm(segment, notes))
            .collect::<Vec<_>>()
    };
    let mut arms = write_all(&mut notes);
    // A later segment can turn out to need something at a binding in an earlier one.
    if notes.start_again() {
        arms = write_all(&mut notes);
    }
    let dispatch = machine.dispatch(&arms);
    let (items, probes) = (
        &machine.body.items,
        lints::type_probes(machine, &notes.linked),
    );
    let (unused, early_drops) = (lints::unused(machine), lints::early_drops(machine));
    // The probes come last, when the types are known.
    let dispatch = match early_drops {
        Some(early_drops) => code!(#dispatch; #early_drops),
        None => dispatch,
    };
    let slots = machine.slots().rev();
    let slots = code!(#(let __co::Resident { state, slot: #slots } = state;)*);
    let code = machine
        .context
        .returns
        .wrap(code!(#(#items)* #slots #unused #probes #dispatch));
    Resume {
        code,
        successors: notes.successors,
    }
}

impl Machine<'_> {
    /// The slots of the arrays that are used in place, each wrapped around those before it.
    pub(super) fn slots(&self) -> impl DoubleEndedIterator<Item = &Ident> {
        let slots = self
            .body
            .locals
            .iter()
            .filter_map(|(_, local)| match &local.origin {
                Origin::Resident(slot) => Some(slot),
                _ => None,
            });
        slots.collect::<Vec<_>>().into_iter()
    }

    /// Whether one resume can run more than one segment.
    fn loops(&self) -> bool {
        !self.plan.joins.is_empty()
            || self.has_cancel_code()
            || self
                .layout
                .yields
                .values()
                .any(|variant| variant.waiting().is_some())
    }

    fn dispatch(&self, arms: &[TokenStream]) -> TokenStream {
        let name = text(&self.context.signature.item.ident);
        let finished = code_at!(self.context.signature.item.ident.span()=> _ => __co::resumed_after_end(#name));
        if !self.loops() {
            return code!(match state { #(#arms)* #finished });
        }
        let joins = self
            .layout
            .joins
            .values()
            .map(|variant| self.layout.declare(variant, &code!(__co)));
        let parameters = Layout::contents(self.layout.joins.values())
            .into_iter()
            .map(|content| self.layout.parameter(content));
        let (resume, argument, mut first) = if self.context.args.is_coroutine() {
            (code!(Resume), None, code!(__Next::Resume))
        } else {
            (
                code!(Resume(__Argument)),
                Some(code!(__Argument,)),
                code!(__Next::Resume(argument)),
            )
        };
        let (cancel, nothing_deferred) = self
            .has_cancel_code()
            .then(|| {
                first = code!(if cancel {
                    __Next::Cancel
                } else {
                    __Next::Resume
                });
                let finish = self.context.returns.suspend(&code!(__co::next_tick()));
                (code!(Cancel,), code!((__Next::Cancel, _) => { #finish }))
            })
            .unzip();
        code! {
            enum __Next<#argument #(#parameters),*> { #resume, #cancel #(#joins),* }

            let mut next = #first;
            loop {
                next = 'dispatch: {
                    match (next, &mut *state) {
                        #(#arms)*
                        #nothing_deferred
                        #finished
                    }
                };
            }
        }
    }

    fn arm(&self, segment: &Segment<'_>, notes: &mut Notes) -> TokenStream {
        let Self {
            layout, context, ..
        } = self;
        let state = &layout.state;
        let mut writer = Writer::new(*self, segment, notes);
        let (code, pattern) = writer.write();
        let allow = writer
            .pattern_may_draw_lints
            .then(|| lints::allowing_unused(&TokenStream::new()));
        let (variant, id) = match segment.entry {
            Entry::Join(stmt) => {
                let name = &layout.joins[&stmt].name;
                return code!((next @ __Next::#name { .. }, _) => {
                    #allow let __Next::#name { #pattern } = next else { __co::wrong_state() };
                    #code
                });
            }
            Entry::Start => (&layout.start, None),
            Entry::Resume(id) => (&layout.yields[&id], Some(id)),
            Entry::Cancel(id) => (&layout.yields[&id], None),
        };
        let name = &variant.name;
        let waiting = variant
            .fields
            .first()
            .filter(|field| Some(field.content) == id.map(Content::Waiting))
            .map(|field| field.with(code!(waiting)));
        let (peek, proceed) = (
            waiting.iter(),
            id.filter(|_| waiting.is_some()).map(|id| self.proceed(id)),
        );
        let at = code!(#state::#name { #(#peek,)* .. });
        let finished = waiting
            .iter()
            .filter(|_| id.is_some_and(|id| self.body.yields[id.0].returns_beats));
        let take = code!(#allow let #state::#name { #(#finished,)* #pattern .. } = __co::take(state) else { __co::wrong_state() };);
        let head = match segment.entry {
            Entry::Cancel(_) => code!((__Next::Cancel, #at)),
            _ if !self.loops() => at,
            _ if context.args.is_coroutine() => code!((__Next::Resume, #at)),
            _ => code!((__Next::Resume(argument), #at)),
        };
        // rustc says that a borrowed local is dropped at these braces.
        code_at!(self.suspect=> #head => { #proceed #take #code })
    }

    /// Passes the resume on to what the yield waits for, in place.
    fn proceed(&self, id: YieldId) -> TokenStream {
        let this = &self.body.yields[id.0];
        let step = match this.protocol {
            Protocol::Delegate(_) => {
                code_at!(this.span=> __co::Generator::resume(waiting, argument))
            }
            _ if self.context.args.name.is_some() => {
                code_at!(this.span=> __co::Yieldable::proceed(waiting, world, cx))
            }
            _ => code_at!(this.span=> __co::Pending::proceed(waiting, world, cx)),
        };
        let pass_on = self.context.returns.suspend(&code_at!(this.span=> inner));
        code! {
            let argument = match #step {
                __co::Step::Yielded(inner) => { #pass_on }
                __co::Step::Complete(output) => output,
            };
        }
    }
}
