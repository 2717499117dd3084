//! The closures that run the function: a `match` on the state, with an arm for each segment.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream};
use syn::Type;

use super::layout::Variant;
use super::print::print;
use super::segment::{self, Notes, Written};
use super::tidy::tidy;
use super::{Machine, bindings, lints, tree};
use crate::analyse::{Entry, Segment};
use crate::ir::{Protocol, Yield, YieldId};
use crate::syntax::names::text;
use crate::syntax::{generated_at, tokens, types};

pub struct Closures {
    /// Statements that bind `body`, given a `start` that has the type of the state.
    pub code: TokenStream,
    /// The states and joins that can follow each, by their indices.
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

/// A segment that is ready to be printed.
type Arm<'a> = (&'a Segment<'a>, Written);

/// `start` is a reference to a state, from which rustc learns the types of the parameters.
pub fn write(machine: Machine<'_>, start: &TokenStream) -> Closures {
    let mut notes = Notes::default();
    let write = |segment| (segment, segment::write(machine, segment, &mut notes));
    let mut arms: Vec<Arm<'_>> = machine.plan.segments.iter().map(write).collect();

    let probes = lints::Probes::new(machine, &notes);
    for (segment, written) in &mut arms {
        let needs = |bound: &tree::Bound| {
            let mut tokens = probes.tie(bound, segment.cancels);
            if bound.reference.is_none() && notes.hidden.contains(&bound.local) {
                tokens.extend(bindings::accessor(machine, bound.local));
            }
            tokens
        };
        tree::complete_bindings(&mut written.body, &needs);
        tidy(&mut written.body);
    }
    let (cancel_arms, resume_arms): (Vec<_>, Vec<_>) =
        arms.into_iter().partition(|(segment, _)| segment.cancels);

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
        code = code!(let body = { #(#items)* #code body };);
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
    fn resume_closure(&self, arms: &[Arm<'_>], probes: &lints::Probes<'_>) -> TokenStream {
        let context = self.context;
        let function = &context.signature.item.ident;
        let (name, state) = (text(function), &self.layout.state);
        let done = self.arm_head(arms, &code!(#state::Done));
        let finished = code_at!(function.span()=> #done => __co::resumed_after_end(#name),);
        let dispatch = self.dispatch(arms, &finished);
        // The probes are asked last, when the types are known.
        let dispatch = match probes.early_drops() {
            Some(early_drops) => code!(#dispatch; #early_drops),
            None => dispatch,
        };
        let (unused, probes) = (lints::unused(*self), probes.declare_own());
        let slots = self.layout.open_slots();
        let code = context
            .returns
            .wrap(code!(#slots #unused #probes #dispatch));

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
    fn cancel_closure(&self, arms: &[Arm<'_>]) -> Option<TokenStream> {
        let without_defer = self
            .stored_waits()
            .filter(|(id, _)| self.body.yields[id.0].on_cancel.is_none());
        let (state, abandon) = (&self.layout.state, self.abandon());
        let end = self.joins_of(arms).next().map(|_| code!(return;));
        let only_abandon = without_defer.map(|(_, variant)| {
            let head = self.arm_head(arms, &variant.peek(state));
            code!(#head => { #abandon #end })
        });
        let only_abandon: TokenStream = only_abandon.collect();
        if arms.is_empty() && only_abandon.is_empty() {
            return None;
        }
        let (slots, dispatch) = (
            self.layout.open_slots(),
            self.dispatch(arms, &code!(#only_abandon _ => { #end })),
        );
        let code = code!(#slots #dispatch);
        let (parameters, code) = (self.parameters(), self.context.signature.with_world(code));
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
    fn stored_waits(&self) -> impl Iterator<Item = (YieldId, &Variant)> {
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

    fn joins_of(&self, arms: &[Arm<'_>]) -> impl Iterator<Item = &Variant> {
        arms.iter().filter_map(|(segment, _)| match segment.entry {
            Entry::Join(stmt) => Some(&self.layout.joins[&stmt]),
            _ => None,
        })
    }

    /// Leads to the arm of the present state. It is both an expression and a pattern.
    fn first_goto(&self) -> TokenStream {
        let argument = (!self.context.args.is_coroutine()).then(|| code!((argument)));
        code!(__Goto::State #argument)
    }

    /// The pattern for a run that starts in `state`.
    fn arm_head(&self, arms: &[Arm<'_>], state: &TokenStream) -> TokenStream {
        let first = self.first_goto();
        match self.joins_of(arms).next() {
            Some(_) => code!((#first, #state)),
            None => state.clone(),
        }
    }

    /// The `match`, in a loop if its arms lead to one another.
    fn dispatch(&self, arms: &[Arm<'_>], others: &TokenStream) -> TokenStream {
        let has_joins = self.joins_of(arms).next().is_some();
        let printed = arms.iter().map(|arm| self.arm(arm, has_joins));
        if !has_joins {
            return code!(match state { #(#printed)* #others });
        }
        let joins = self
            .joins_of(arms)
            .map(|variant| self.layout.declare(variant));
        let parameters = self.layout.enum_parameters(self.joins_of(arms));
        let argument = (!self.context.args.is_coroutine()).then(|| code!(__Argument));
        let (field, argument, first) = (argument.iter(), argument.iter(), self.first_goto());
        code! {
            enum __Goto<#(#argument,)* #(#parameters),*> { State #((#field))*, #(#joins),* }

            let mut goto = #first;
            loop {
                goto = 'dispatch: {
                    match (goto, &mut *state) { #(#printed)* #others }
                };
            }
        }
    }

    fn arm(&self, (segment, written): &Arm<'_>, has_joins: bool) -> TokenStream {
        let Self { layout, body, .. } = self;
        let (state, pattern) = (&layout.state, &written.pattern);
        let allow = pattern.may_draw_lints.then(|| code!(#[allow(unused)]));
        let mut code = pattern.from_slots.clone();
        code.extend(print(&written.body));
        code.extend((segment.cancels && has_joins).then(|| code!(return;)));
        let mut fields = pattern.fields.clone();
        let (variant, before) = match segment.entry {
            Entry::Join(stmt) => {
                let name = &layout.joins[&stmt].name;
                return code!((goto @ __Goto::#name { .. }, _) => {
                    #allow let __Goto::#name { #(#fields),* } = goto else { __co::bug() };
                    #code
                });
            }
            Entry::Start => (&layout.start, None),
            Entry::Cancel(id) => {
                let variant = &layout.yields[&id];
                (variant, variant.waiting().map(|_| self.abandon()))
            }
            Entry::Resume(id) => {
                let (variant, this) = (&layout.yields[&id], &body.yields[id.0]);
                let finished = variant.waiting().filter(|_| this.returns_beats);
                fields.splice(..0, finished.map(|field| field.with(code!(waiting))));
                (variant, variant.waiting().map(|_| self.finish_wait(this)))
            }
        };
        let (name, take) = (&variant.name, layout.take());
        let take = if fields.is_empty() {
            code!(#take;)
        } else {
            fields.extend((fields.len() < variant.own().count()).then(|| code!(..)));
            code!(#allow let #state::#name { #(#fields),* } = #take else { __co::bug() };)
        };
        let mut head = variant.peek(state);
        if has_joins {
            let first = self.first_goto();
            head = code!((#first, #head));
        }
        // rustc says that a borrowed local is dropped at these braces.
        code_at!(self.suspect=> #head => { #before #take #code })
    }

    /// Passes the resume on to what the yield waits for, in place, and goes on once that has ended.
    fn finish_wait(&self, this: &Yield) -> TokenStream {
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
    pub(super) fn begin(&self, operand: &TokenStream, span: Span) -> TokenStream {
        let world = self.context.signature.world_argument(span);
        match self.context.args.name {
            Some(_) => code_at!(span=> __co::begin_whole(#world, cx, #operand)),
            None => code_at!(span=> __co::begin(#world, cx, #operand)),
        }
    }

    /// Resumes what is waited for. Only a generator takes the `argument`.
    pub(super) fn proceed(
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

    fn abandon(&self) -> TokenStream {
        let span = Span::mixed_site();
        let (protocol, world) = (
            self.protocol(span),
            self.context.signature.world_argument(span),
        );
        code!(#protocol::abandon(waiting, #world, cx);)
    }
}
