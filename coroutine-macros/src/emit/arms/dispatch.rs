//! The `match` on the state, with an arm for each segment, in a loop if arms lead to one another.

use proc_macro2::{Span, TokenStream};

use super::bindings::Pattern;
use super::print::print;
use super::segment::{self, Notes};
use super::tree::Node;
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::emit::layout::Variant;
use crate::syntax::build;
use crate::syntax::names::text;

pub struct Arm {
    pub entry: Entry,
    pattern: Pattern,
    pub body: Vec<Node>,
}

pub fn write(machine: Machine<'_>, notes: &mut Notes) -> Vec<Arm> {
    let arms = machine.plan.segments.iter().map(|segment| {
        let (pattern, body) = segment::write(machine, segment, notes);
        Arm {
            entry: segment.entry,
            pattern,
            body,
        }
    });
    arms.collect()
}

/// What all arms of one `match` have in common.
struct Dispatch<'m> {
    machine: Machine<'m>,
    joins: Vec<&'m Variant>,
    /// The test for `Start` or `Done`. With those two out of the way, LLVM tells up to three yields
    /// apart by branches, which a processor predicts better than a jump table.
    is_at_an_end: TokenStream,
}

impl Machine<'_> {
    /// The statements that the resume closure starts with, and its `match`.
    pub fn resume_dispatch(&self, arms: &[Arm], is_checked: bool) -> (TokenStream, TokenStream) {
        let (mut dispatch, mut before) = (Dispatch::new(*self), TokenStream::new());
        if self.layout.has_holder() || !dispatch.joins.is_empty() {
            let test = std::mem::replace(&mut dispatch.is_at_an_end, code!(is_at_an_end));
            before = match self.layout.is_long() {
                true => code! {
                    let suspended_in = __co::chapters::Chapter::suspended_in(&state.state);
                    let is_at_an_end = suspended_in.is_none();
                },
                false => code!(let is_at_an_end = #test;),
            };
        }
        before.extend(self.declare_pins());
        (before, dispatch.write(arms, is_checked))
    }
}

impl<'m> Dispatch<'m> {
    fn new(machine: Machine<'m>) -> Self {
        Self {
            machine,
            joins: machine.layout.joins.values().collect(),
            is_at_an_end: code!(__co::is_at_an_end(state)),
        }
    }

    /// Leads to the arm of the present state. It is both an expression and a pattern.
    fn first_goto(&self) -> TokenStream {
        let argument = (!self.machine.context.args.is_coroutine()).then(|| code!((argument)));
        code!(__Goto::State #argument)
    }

    /// The pattern for a run that starts in `state`.
    fn head(&self, state: TokenStream) -> TokenStream {
        if self.joins.is_empty() {
            return state;
        }
        let first = self.first_goto();
        code!((false, #first, #state))
    }

    fn write(&self, arms: &[Arm], is_checked: bool) -> TokenStream {
        let Machine {
            context, layout, ..
        } = self.machine;
        let data = layout.enum_mut();
        if self.joins.is_empty() {
            let arms = arms.iter().map(|arm| self.arm(arm));
            return code!(match #data { #(#arms)* _ => __co::bug(), });
        }
        let joins = self.joins.iter().map(|variant| layout.declare(variant));
        let parameters = layout.enum_parameters(self.joins.iter().copied());
        let argument = (!context.args.is_coroutine()).then(|| code!(__Argument));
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
        let (arms, data) = (
            arms.map(|arm| self.arm(arm)),
            self.machine.layout.enum_mut(),
        );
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
        let Machine {
            context,
            layout,
            plan,
            ..
        } = self.machine;
        let chapter_of = |entry| {
            plan.carried_to(entry)
                .map_or(0, |it| plan.chapters.containing(it.at))
        };
        let (leave, next) = (
            context.returns.leave(&code!(__co::Next::Elsewhere)),
            self.machine.next_type(),
        );
        let run = layout.enter_chapter(&|chapter| {
            let own = arms.iter().filter(|arm| chapter_of(arm.entry) == chapter);
            let own = self.repeat(
                own,
                &code!((_, goto, _) => { elsewhere = __co::Some(goto); #leave }),
            );
            let own = context
                .returns
                .wrap(code!(let mut goto = goto; #own), is_checked);
            let closure = build::closure(is_checked, &code!(), &next, &own, Span::mixed_site());
            code!(__co::apart(#closure))
        });
        let (joins, numbers) = (self.joins.iter().map(|it| &it.name), layout.joins.keys());
        let numbers = numbers.map(|&stmt| plan.chapters.containing(stmt));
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
        let machine = &self.machine;
        let (layout, pattern) = (machine.layout, &arm.pattern);
        let carry = machine.plan.carried_to(arm.entry);
        let due = carry.and_then(|it| machine.body.pending_at(it.at).next());
        let pin = due.and(machine.pin(due));
        let (state, from_slots, code) = (&layout.state, &pattern.from_slots, print(&arm.body));
        let allow = pattern.may_draw_lints.then(|| code!(#[allow(unused)]));
        let mut fields = pattern.fields.clone();
        let (variant, before) = match arm.entry {
            Entry::Join(stmt) => {
                let name = &layout.joins[&stmt].name;
                // A chapter that has just been entered does not know what is due.
                let pin = if layout.is_long() && due.is_some() {
                    Some(machine.make_due(due))
                } else {
                    pin
                };
                return code!((_, goto @ __Goto::#name { .. }, _) => {
                    #allow let __Goto::#name { #(#fields),* } = goto else { __co::bug() };
                    #pin #from_slots #code
                });
            }
            Entry::Start | Entry::Cancel(_) => (&layout.start, None),
            Entry::Resume(id) => {
                let (variant, this) = (&layout.yields[&id], &machine.body.yields[id.0]);
                let finished = variant.waiting().filter(|_| this.returns_beats);
                fields.splice(..0, finished.map(|field| field.with(code!(waiting))));
                (
                    variant,
                    variant.waiting().map(|_| machine.finish_wait(this)),
                )
            }
        };
        let (head, otherwise) = if arm.entry == Entry::Start {
            let function = &machine.context.signature.item.ident;
            let (any, test, name) = (self.head(code!(_)), &self.is_at_an_end, text(function));
            let finished = code_at!(function.span()=> __co::resumed_after_end(#name));
            (code!(#any if #test), finished)
        } else {
            (self.head(variant.peek(state)), code!(__co::bug()))
        };
        let take = layout.take(due);
        let take = if fields.is_empty() && arm.entry != Entry::Start {
            code!(#take;)
        } else {
            fields.extend((fields.len() < variant.own().count()).then(|| code!(..)));
            let name = &variant.name;
            code!(#allow let #state::#name { #(#fields),* } = #take else { #otherwise };)
        };
        // rustc says that a borrowed local is dropped at these braces.
        code_at!(machine.suspect=> #head => { #before #take #pin #from_slots #code })
    }
}
