//! The `match` on the state, with an arm for each segment, in a loop if arms lead to one another.

use proc_macro2::{Span, TokenStream};

use super::bindings::Pattern;
use super::print::print;
use super::tree::Node;
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::syntax::build;
use crate::syntax::names::text;

pub struct Arm {
    pub entry: Entry,
    pub pattern: Pattern,
    pub body: Vec<Node>,
}

impl Machine<'_> {
    /// The statements that the resume closure starts with.
    pub fn before_dispatch(&self) -> TokenStream {
        let mut before = match self.tests_beforehand() {
            _ if self.layout.is_long() => code! {
                let suspended_in = __co::chapters::Chapter::suspended_in(&state.state);
                let is_at_an_end = suspended_in.is_none();
            },
            true => code!(let is_at_an_end = __co::is_at_an_end(state);),
            false => TokenStream::new(),
        };
        before.extend(self.declare_pins());
        before
    }

    /// Whether the test for `Start` or `Done` cannot be a guard, since the `match` borrows the state.
    ///
    /// With those two out of the way, LLVM tells up to three yields apart by branches, which a processor
    /// predicts better than a jump table.
    fn tests_beforehand(&self) -> bool {
        self.layout.has_holder() || !self.layout.joins.is_empty()
    }

    /// Leads to the arm of the present state. It is both an expression and a pattern.
    fn first_goto(&self) -> TokenStream {
        let argument = (!self.context.args.is_coroutine()).then(|| code!((argument)));
        code!(__Goto::State #argument)
    }

    /// The pattern for a run that starts in `state`.
    fn head(&self, state: TokenStream) -> TokenStream {
        if self.layout.joins.is_empty() {
            return state;
        }
        let first = self.first_goto();
        code!((false, #first, #state))
    }

    pub fn dispatch(&self, arms: &[Arm], is_checked: bool) -> TokenStream {
        let (layout, data) = (self.layout, self.layout.enum_mut());
        if layout.joins.is_empty() {
            let arms = arms.iter().map(|arm| self.arm(arm));
            return code!(match #data { #(#arms)* _ => __co::bug(), });
        }
        let joins = layout.joins.values().map(|variant| layout.declare(variant));
        let parameters = layout.enum_parameters(layout.joins.values());
        let argument = (!self.context.args.is_coroutine()).then(|| code!(__Argument));
        let (field, argument, first) = (argument.iter(), argument.iter(), self.first_goto());
        let run = match layout.is_long() {
            true => self.chapters(arms, is_checked),
            false => self.repeat(arms.iter(), &code!(_ => __co::bug(),)),
        };
        // The flag says nothing new, but has LLVM take the first pass out of the loop.
        code! {
            enum __Goto<#(#argument,)* #(#parameters),*> { State #((#field))*, #(#joins),* }

            let mut has_jumped = false;
            let mut goto = #first;
            #run
        }
    }

    /// The loop in which `arms` lead to one another.
    fn repeat<'a>(&self, arms: impl Iterator<Item = &'a Arm>, others: &TokenStream) -> TokenStream {
        let (arms, data) = (arms.map(|arm| self.arm(arm)), self.layout.enum_mut());
        code! {
            loop {
                goto = 'dispatch: {
                    match (has_jumped, goto, &mut *#data) { #(#arms)* #others }
                };
                has_jumped = __co::jumped();
            }
        }
    }

    /// Such a loop for each chapter, in a closure that is left for a join of another chapter. So a debug
    /// build needs the stack of only one.
    fn chapters(&self, arms: &[Arm], is_checked: bool) -> TokenStream {
        let (returns, layout, plan) = (&self.context.returns, self.layout, self.plan);
        let chapter_of =
            |entry| (plan.carried_to(entry)).map_or(0, |it| plan.chapters.containing(it.at));
        let leave = returns.leave(&code!(__co::Next::Elsewhere));
        let others = code!((_, goto, _) => { elsewhere = __co::Some(goto); #leave });
        let run = layout.enter_chapter(&|chapter| {
            let own = arms.iter().filter(|arm| chapter_of(arm.entry) == chapter);
            let (own, next) = (self.repeat(own, &others), self.next_type());
            let own = returns.wrap(code!(let mut goto = goto; #own), is_checked);
            let closure = build::closure(is_checked, &code!(), &next, &own, Span::mixed_site());
            code!(__co::exit::run(#closure))
        });
        let joins = layout.joins.values().map(|it| &it.name);
        let numbers = layout.joins.keys().map(|&it| plan.chapters.containing(it));
        code! {
            loop {
                let number = match goto {
                    #(__Goto::#joins { .. } => #numbers,)*
                    _ => suspended_in.unwrap_or(0),
                };
                let mut elsewhere = __co::None;
                let next = #run;
                let __co::Some(join) = elsewhere else { return next };
                goto = join;
            }
        }
    }

    fn arm(&self, arm: &Arm) -> TokenStream {
        let (layout, pattern) = (self.layout, &arm.pattern);
        let variant = self.variant(arm.entry).unwrap_or(&layout.start);
        let due = (self.plan.carried_to(arm.entry)).and_then(|it| self.due_at(it.at));
        let (name, mut pin) = (&variant.name, due.and(self.pin(due)));
        let (state, from_slots, code) = (&layout.state, &pattern.from_slots, print(&arm.body));
        let allow = pattern.may_draw_lints.then(|| code!(#[allow(unused)]));
        let (mut fields, mut before) = (pattern.fields.clone(), None);
        let (head, otherwise) = match arm.entry {
            Entry::Join(_) => {
                // A chapter that has just been entered does not know what is due.
                if layout.is_long() && due.is_some() {
                    pin = Some(self.make_due(due));
                }
                return code!((_, goto @ __Goto::#name { .. }, _) => {
                    #allow let __Goto::#name { #(#fields),* } = goto else { __co::bug() };
                    #pin #from_slots #code
                });
            }
            Entry::Start | Entry::Cancel(_) => {
                let function = &self.context.signature.item.ident;
                let (any, name) = (self.head(code!(_)), text(function));
                let finished = code_at!(function.span()=> __co::resumed_after_end(#name));
                match self.tests_beforehand() {
                    true => (code!(#any if is_at_an_end), finished),
                    false => (code!(#any if __co::is_at_an_end(state)), finished),
                }
            }
            Entry::Resume(id) => {
                let this = &self.body.yields[id.0];
                let finished = variant.waiting().filter(|_| this.returns_beats);
                fields.splice(..0, finished.map(|field| field.with(code!(waiting))));
                before = variant.waiting().map(|_| self.finish_wait(this));
                (self.head(variant.peek(state)), code!(__co::bug()))
            }
        };
        let take = layout.take(due);
        let take = if fields.is_empty() && arm.entry != Entry::Start {
            code!(#take;)
        } else {
            fields.extend((fields.len() < variant.own().count()).then(|| code!(..)));
            code!(#allow let #state::#name { #(#fields),* } = #take else { #otherwise };)
        };
        // rustc says that a borrowed local is dropped at these braces.
        code_at!(self.suspect=> #head => { #before #take #pin #from_slots #code })
    }
}
