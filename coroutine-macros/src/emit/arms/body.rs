//! The closures that resume, cancel and inspect a machine.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::Type;

use super::dispatch;
use super::tidy::tidy;
use super::tree::Node;
use super::writer::Notes;
use super::{bindings, ends, lints, segment, tree};
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::emit::layout::Variant;
use crate::ir::{LocalId, Protocol, Yield, YieldId};
use crate::syntax::{build, generated_at, tokens, types};

pub struct Closures {
    /// Statements that bind `body`, given a `start` that has the type of the state.
    pub code: TokenStream,
    /// The states and joins that can follow each, by their indices.
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

/// `start` is a reference to a state, from which rustc learns the types of the parameters.
pub fn write(machine: Machine<'_>, start: &TokenStream) -> Closures {
    let mut notes = Notes {
        nested: machine.nested(),
        ..Notes::default()
    };
    let write = |it| segment::write(machine, it, &mut notes);
    let mut arms: Vec<_> = machine.plan.segments.iter().map(write).collect();

    // A local gets a probe, a value of no size that stands for its type, if it ends at a yield, or if
    // several arms declare it and have to give it one type.
    let (ended, redeclared) = (machine.ended(), notes.redeclared.iter());
    let redeclared = redeclared.filter(|id| notes.declarations[id] > 1);
    let probed = BTreeSet::from_iter(redeclared.chain(ended.keys()).copied());
    let is_for_cancel = |arm: &dispatch::Arm| matches!(arm.entry, Entry::Cancel(_));
    for arm in &mut arms {
        let cancels = is_for_cancel(arm);
        tree::for_each(&mut arm.body, &mut |node| {
            for text in node.texts() {
                text.tokens = machine.untagged(std::mem::take(&mut text.tokens));
            }
            if let Node::Bound(id, in_slot) = node {
                let is_probed = probed.contains(id) && !cancels;
                let tie = is_probed.then(|| machine.tie(*id, in_slot.take()));
                let accessor =
                    (notes.hidden.contains(id)).then(|| bindings::accessor(machine, *id));
                *node = Node::binding(code!(#tie #accessor));
            }
        });
        tidy(&mut arm.body);
    }
    let (cancel_arms, resume_arms): (Vec<_>, Vec<_>) = arms.into_iter().partition(is_for_cancel);

    let is_checked = notes.has_watches || machine.body.checks_temporaries;
    let level = (is_checked || !ended.is_empty()).then(ends::level);
    let (before, unused) = (machine.before_dispatch(), lints::unused(machine));
    let dispatch = machine.dispatch(&resume_arms, is_checked);
    let dispatch = machine.with_checks(dispatch, &ended, &notes.questions.asked);
    let probes = probed.iter().map(|&id| machine.alias(id, "_type"));
    let probes = probes.chain(notes.questions.probes.clone());
    let probes = code!(#(let #probes = __co::Probe::UNKNOWN;)*);
    let resume = machine.resume_closure(code!(#before #unused #probes #dispatch), is_checked);
    let constructor = Ident::new(machine.context.args.flavor.word(), Span::mixed_site());
    let spelt = once(machine.input_type()).filter(|ty| may_hide_lifetime(ty));
    let spelt = spelt.map(types::with_impl_inferred);
    let cancel = machine.cancel_code(&cancel_arms, &notes);
    let cancel = cancel.map(|code| machine.with_cancel_closure(code, start));
    let items = &machine.body.items;
    let mut code = code! {
        #level
        let body = __co::#constructor #(::<#spelt, _, _, _>)* (#start, #resume);
        #cancel
    };
    if !items.is_empty() {
        let items = machine.untagged(code!(#(#items)*));
        code = code!(let body = { #items #code body };);
    }
    let successors = notes.successors;
    Closures { code, successors }
}

/// On a closure's parameter such a type would stand for every lifetime, and not for one.
fn may_hide_lifetime(ty: &Type) -> bool {
    let is_mark = |it: &TokenTree| ["&", "_", "dyn", "impl"].contains(&&*it.to_string());
    tokens::any(code!(#ty), is_mark)
}

impl Machine<'_> {
    /// What ties a binding to its probe.
    fn tie(&self, id: LocalId, in_slot: Option<TokenStream>) -> TokenStream {
        let (probe, name) = (self.alias(id, "_type"), self.name(id));
        let place = in_slot.unwrap_or_else(|| code!(&#name));
        let span = name.span();
        build::only_for_types(code_at!(span=> #probe.is_type_of(#place);), span)
    }

    fn resume_closure(&self, code: TokenStream, is_checked: bool) -> TokenStream {
        let (context, span) = (self.context, Span::mixed_site());
        let code = match self.layout.is_long() {
            true => code,
            false => context.returns.wrap(code, is_checked),
        };
        let (input, next) = (self.input_type(), self.next_type());
        let typed = (!may_hide_lifetime(input)).then_some(input).into_iter();
        if context.args.is_coroutine() {
            let (parameters, signature) = (self.parameters(), &context.signature);
            let code = signature.with_world_returning(code, &next, is_checked);
            let parameters = code!(#parameters #(: &mut #typed)*, cx);
            return build::closure(is_checked, &parameters, &next, &code, span);
        }
        let state = self.state_parameter();
        let parameters = code!(#state, argument #(: #typed)*);
        build::closure(is_checked, &parameters, &next, &code, span)
    }

    /// How a run of the body ends.
    pub(super) fn next_type(&self) -> TokenStream {
        let (args, output) = (&self.context.args, self.context.returns.output());
        let again = (!args.is_coroutine()).then(|| types::with_impl_inferred(&args.resume));
        let (yields, again) = (args.yielded(), again.into_iter());
        code!(__co::Next<#yields, #output #(, #again)*>)
    }

    /// The world, or what a generator is resumed with.
    fn input_type(&self) -> &Type {
        match self.context.args.is_coroutine() {
            true => &self.context.signature.world_type,
            false => &self.context.args.resume,
        }
    }

    /// The statement that adds the `code` for a cancellation to `body`. A generator runs it on a drop.
    fn with_cancel_closure(&self, code: TokenStream, start: &TokenStream) -> TokenStream {
        if self.layout.cleans_up_on_drop {
            return code! {
                let body = __co::generator(#start, move |state, argument| {
                    state.on_drop = __co::OnDrop::Kept(|state| { #code });
                    body(state, argument)
                });
            };
        }
        let (code, parameters) = (self.context.signature.with_world(code), self.parameters());
        let inspect = self.inspect_closure().into_iter();
        code!(let body = body.on_cancel(|#parameters, cx| { #code }) #(.on_inspect(#inspect))*;)
    }

    fn inspect_closure(&self) -> Option<TokenStream> {
        self.stored_waits().next()?;
        let (state, world) = (&self.layout.state, &self.context.signature.world_type);
        let describe = match self.context.args.name {
            Some(_) => code!(__co::Yieldable::<#world, _>::describe),
            None => code!(__co::describe::<#world>),
        };
        let data = self.layout.enum_in(&code!(state));
        let arms = self.layout.match_state(&data, &|chapter| {
            let waits = self.stored_waits().filter(|(_, it)| it.chapter == chapter);
            let heads = waits.map(|(_, variant)| variant.peek(state));
            code!(#(#heads => #describe(waiting, inspector),)* _ => {})
        });
        Some(code!(|state, inspector| #arms))
    }

    /// The yields at which a coroutine holds what it waits for.
    pub fn stored_waits(&self) -> impl Iterator<Item = (YieldId, &Variant)> {
        let is_stored = |id: YieldId| self.body.yields[id.0].protocol == Protocol::Stored;
        let all = self.layout.yields.iter().map(|(&id, it)| (id, it));
        all.filter(move |&(id, _)| is_stored(id))
    }

    /// rustc quotes and underlines it when a borrow is held over a yield, so it is placed to
    /// explain that error.
    fn state_parameter(&self) -> Ident {
        Ident::new("state", generated_at(self.suspect))
    }

    /// The first two of a coroutine's closures. The world is placed for the same reason as the state.
    fn parameters(&self) -> TokenStream {
        let signature = &self.context.signature;
        let written = signature.world.as_ref().and_then(|it| it.name.as_ref());
        let span = generated_at(written.unwrap_or(&signature.item.ident).span());
        let (state, world) = (self.state_parameter(), Ident::new("world", span));
        code!(#state, #world)
    }

    /// Passes the resume on to what the yield waits for, in place, and goes on once that has ended.
    pub fn finish_wait(&self, this: &Yield) -> TokenStream {
        let (span, protocol) = (this.span, self.protocol(this.span));
        let (world, argument) = (self.context.signature.world_argument(span), code!(argument));
        let step = match this.protocol {
            Protocol::Delegate(_) => code_at!(span=> __co::Generator::resume(waiting, #argument)),
            _ => code_at!(span=> #protocol::proceed(waiting, #world, cx)),
        };
        let pass_on = (self.context.returns).leave(&code_at!(span=> __co::Yield(inner)));
        let reply = this.result.iter().map(|&id| self.name(id));
        code! {
            #(let #reply =)* match #step {
                __co::Yielded(inner) => #pass_on,
                __co::Complete(output) => output,
            };
        }
    }

    /// The trait through which a stored wait is driven. A named type stores the operand itself.
    fn protocol(&self, span: Span) -> TokenStream {
        match self.context.args.name {
            Some(_) => code_at!(span=> __co::Yieldable),
            None => code_at!(span=> __co::Pending),
        }
    }

    /// Starts a wait, and gives the request to the scheduler and what to store.
    pub fn begin(&self, operand: &TokenStream, span: Span) -> TokenStream {
        let world = self.context.signature.world_argument(span);
        match self.context.args.name {
            Some(_) => code_at!(span=> __co::begin_whole(#world, cx, #operand)),
            None => code_at!(span=> __co::begin(#world, cx, #operand)),
        }
    }

    pub fn abandon(&self) -> TokenStream {
        let protocol = self.protocol(Span::mixed_site());
        let world = self.context.signature.world_argument(Span::mixed_site());
        code!(#protocol::abandon(waiting, #world, cx);)
    }
}
