//! The closures that resume, cancel and inspect a machine.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream};
use syn::Type;

use super::dispatch::{self, Arm};
use super::segment::Notes;
use super::tidy::tidy;
use super::{bindings, lints, tree};
use crate::emit::Machine;
use crate::emit::layout::Variant;
use crate::ir::{Protocol, Yield, YieldId};
use crate::syntax::{generated_at, tokens, types};

pub struct Closures {
    /// Statements that bind `body`, given a `start` that has the type of the state.
    pub code: TokenStream,
    /// The states and joins that can follow each, by their indices.
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

/// `start` is a reference to a state, from which rustc learns the types of the parameters.
pub fn write(machine: Machine<'_>, start: &TokenStream) -> Closures {
    let mut notes = Notes::default();
    let mut arms = dispatch::write(machine, &mut notes);

    let probes = lints::Probes::new(machine, &notes);
    for arm in &mut arms {
        let needs = |bound: &tree::Bound| {
            let mut tokens = probes.tie(bound, arm.entry, arm.cancels);
            if bound.in_slot.is_none() && notes.hidden.contains(&bound.local) {
                tokens.extend(bindings::accessor(machine, bound.local));
            }
            tokens
        };
        tree::complete_bindings(&mut arm.body, &needs);
        tidy(&mut arm.body);
        tree::rewrite(&mut arm.body, &|tokens| machine.untagged(tokens));
    }
    let (cancel_arms, resume_arms): (Vec<_>, Vec<_>) =
        arms.into_iter().partition(|arm| arm.cancels);

    let shared = probes.declare_shared();
    let capture = (!shared.is_empty()).then(|| code!(move));
    let resume = machine.resume_closure(&resume_arms, &probes);
    let constructor = Ident::new(machine.context.args.flavor.word(), Span::mixed_site());
    let spelt = Some(machine.input_type())
        .filter(|ty| may_hide_lifetime(ty))
        .map(types::with_impl_inferred)
        .into_iter();
    let cancel = machine.cancel_closure(&cancel_arms).into_iter();
    let inspect = machine
        .inspect_closure()
        .map(|closure| code!(.on_inspect(#closure)));
    let items = &machine.body.items;
    let mut code = code! {
        #shared
        let body = __co::#constructor #(::<#spelt, _, _, _>)* (#start, #[inline(always)] #capture #resume);
        #(let body = body.on_cancel(#capture #cancel)#inspect;)*
    };
    if !items.is_empty() {
        let items = machine.untagged(code!(#(#items)*));
        code = code!(let body = { #items #code body };);
    }
    Closures {
        code,
        successors: notes.successors,
    }
}

/// On a closure's parameter such a type would stand for every lifetime, and not for one.
fn may_hide_lifetime(ty: &Type) -> bool {
    let mut found = false;
    tokens::for_each(code!(#ty), &mut |token, _| {
        found |= ["&", "_", "dyn", "impl"].contains(&token.to_string().as_str());
    });
    found
}

impl Machine<'_> {
    fn resume_closure(&self, arms: &[Arm], probes: &lints::Probes<'_>) -> TokenStream {
        let context = self.context;
        let (before, dispatch) = self.resume_dispatch(arms);
        // The probes are asked last, when the types are known.
        let dispatch = match probes.early_drops() {
            Some(early_drops) => code!(#dispatch; #early_drops),
            None => dispatch,
        };
        let (unused, probes) = (lints::unused(*self), probes.declare_own());
        let code = context
            .returns
            .wrap(code!(#before #unused #probes #dispatch));

        let (yields, output) = (context.args.yielded(), context.returns.output());
        let input = self.input_type();
        let typed = (!may_hide_lifetime(input)).then_some(input).into_iter();
        if context.args.is_coroutine() {
            let next = code!(__co::Next<#yields, #output>);
            let (parameters, code) = (
                self.parameters(),
                context.signature.with_world_returning(code, &next),
            );
            return code!(|#parameters #(: &mut #typed)*, cx| -> #next { #code });
        }
        let state = self.state_parameter();
        let again = types::with_impl_inferred(input);
        code!(|#state, argument #(: #typed)*| -> __co::Next<#yields, #output, #again> { #code })
    }

    /// The world, or what a generator is resumed with.
    fn input_type(&self) -> &Type {
        if self.context.args.is_coroutine() {
            &self.context.signature.world_type
        } else {
            &self.context.args.resume
        }
    }

    /// There is one if the machine can be at a stored wait, or under a `defer!`.
    fn cancel_closure(&self, arms: &[Arm]) -> Option<TokenStream> {
        let code = self
            .context
            .signature
            .with_world(self.cancel_dispatch(arms)?);
        let parameters = self.parameters();
        Some(code!(|#parameters, cx| { #code }))
    }

    fn inspect_closure(&self) -> Option<TokenStream> {
        self.stored_waits().next()?;
        let (state, world) = (&self.layout.state, &self.context.signature.world_type);
        let describe = match self.context.args.name {
            Some(_) => code!(__co::Yieldable::<#world, _>::describe),
            None => code!(__co::describe::<#world>),
        };
        let data = self.layout.enum_in(&code!(state));
        let heads = self.stored_waits().map(|(_, variant)| variant.peek(state));
        Some(code! {
            |state, inspector| match #data {
                #(#heads => #describe(waiting, inspector),)*
                _ => {}
            }
        })
    }

    /// The yields at which a coroutine holds what it waits for.
    pub fn stored_waits(&self) -> impl Iterator<Item = (YieldId, &Variant)> {
        let is_stored = |id: YieldId| self.body.yields[id.0].protocol == Protocol::Stored;
        let all = self
            .layout
            .yields
            .iter()
            .map(|(&id, variant)| (id, variant));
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
        let written = signature
            .world
            .as_ref()
            .and_then(|world| world.name.as_ref());
        let span = written.unwrap_or(&signature.item.ident).span();
        let (state, world) = (
            self.state_parameter(),
            Ident::new("world", generated_at(span)),
        );
        code!(#state, #world)
    }

    /// Passes the resume on to what the yield waits for, in place, and goes on once that has ended.
    pub fn finish_wait(&self, this: &Yield) -> TokenStream {
        let step = self.proceed(this, &code_at!(this.span=> waiting), &code!(argument));
        let pass_on = self
            .context
            .returns
            .leave(&code_at!(this.span=> __co::Yield(inner)));
        let reply = this.result.iter().map(|&id| &self.body.locals[id].ident);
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

    /// Resumes what is waited for. Only a generator takes the `argument`.
    pub fn proceed(
        &self,
        this: &Yield,
        waiting: &TokenStream,
        argument: &TokenStream,
    ) -> TokenStream {
        let (span, protocol) = (this.span, self.protocol(this.span));
        let world = self.context.signature.world_argument(span);
        match this.protocol {
            Protocol::Delegate(_) => code_at!(span=> __co::Generator::resume(#waiting, #argument)),
            _ => code_at!(span=> #protocol::proceed(#waiting, #world, cx)),
        }
    }

    pub fn abandon(&self) -> TokenStream {
        let span = Span::mixed_site();
        let (protocol, world) = (
            self.protocol(span),
            self.context.signature.world_argument(span),
        );
        code!(#protocol::abandon(waiting, #world, cx);)
    }
}
