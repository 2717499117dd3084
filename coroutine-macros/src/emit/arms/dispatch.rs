//! The `match` on the state, with an arm for each segment, in a loop if arms lead to one another.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;

use super::bindings::Pattern;
use super::print::print;
use super::segment::{self, Notes, is_let_else};
use super::tree::Node;
use crate::analyse::{Entry, Segment};
use crate::emit::Machine;
use crate::emit::layout::Variant;
use crate::ir::{Kind, StmtId, YieldId};
use crate::syntax::names::text;

pub struct Arm {
    pub entry: Entry,
    pub cancels: bool,
    /// Later yields that go on in just the same way, as those that end both sides of an `if` do.
    twins: Vec<YieldId>,
    pattern: Pattern,
    pub body: Vec<Node>,
}

/// An arm for each segment, or for several if they are twins.
pub fn write(machine: Machine<'_>, notes: &mut Notes) -> Vec<Arm> {
    let (layout, plan) = (machine.layout, machine.plan);
    let mut arms = Vec::<Arm>::new();
    // The latest yield that goes on after each statement, with its segment and its arm.
    let mut latest = BTreeMap::<StmtId, (YieldId, &Segment<'_>, usize)>::new();
    for segment in &plan.segments {
        if let Some((id, ended)) = ends_statement(machine, segment) {
            let is_twin = |&&(first, other, _): &&(YieldId, &Segment<'_>, usize)| {
                layout.yields[&first].fields == layout.yields[&id].fields
                    && plan.yields[&first].rebuilt == plan.yields[&id].rebuilt
                    && other.in_place == segment.in_place
            };
            if let Some(&(first, _, arm)) = latest.get(&ended).filter(is_twin) {
                let next = notes.successors.get(&layout.yield_index(first)).cloned();
                (notes.successors).extend(next.map(|next| (layout.yield_index(id), next)));
                arms[arm].twins.push(id);
                continue;
            }
            latest.insert(ended, (id, segment, arms.len()));
        }
        let (pattern, body) = segment::write(machine, segment, notes);
        arms.push(Arm {
            entry: segment.entry,
            cancels: segment.cancels,
            twins: Vec::new(),
            pattern,
            body,
        });
    }
    arms
}

/// The yield that `segment` follows, if nothing comes of it, and the outermost statement that ends
/// with it. For a loop, that is one pass.
fn ends_statement(machine: Machine<'_>, segment: &Segment<'_>) -> Option<(YieldId, StmtId)> {
    let (Entry::Resume(id), None) = (segment.entry, segment.rehearses_to) else {
        return None;
    };
    let this = &machine.body.yields[id.0];
    if this.stores_operand() || this.result.is_some() {
        return None;
    }
    let mut outwards = segment.path.iter().rev();
    let &(block, index) = outwards.find(|&&(block, index)| {
        let stmt = &block.stmts[index];
        index + 1 < block.stmts.len() || matches!(stmt.kind, Kind::Loop(_)) || is_let_else(stmt)
    })?;
    Some((id, block.stmts[index].id))
}

/// What all arms of one `match` have in common.
struct Dispatch<'m> {
    machine: Machine<'m>,
    joins: Vec<&'m Variant>,
    cancels: bool,
    /// The test for `Start` or `Done`. With those two out of the way, LLVM tells up to three yields
    /// apart by branches, which a processor predicts better than a jump table.
    is_at_an_end: TokenStream,
}

impl Machine<'_> {
    /// The statements that the resume closure starts with, and its `match`.
    pub fn resume_dispatch(&self, arms: &[Arm]) -> (TokenStream, TokenStream) {
        let (mut dispatch, mut before) = (Dispatch::new(*self, arms, false), TokenStream::new());
        if !self.layout.slots.is_empty() || !dispatch.joins.is_empty() {
            let test = std::mem::replace(&mut dispatch.is_at_an_end, code!(is_at_an_end));
            before = code!(let is_at_an_end = #test;);
        }
        (before, dispatch.write(arms, &code!(_ => __co::bug(),)))
    }

    /// The code of the cancel closure, if it has anything to do.
    pub fn cancel_dispatch(&self, arms: &[Arm]) -> Option<TokenStream> {
        let dispatch = Dispatch::new(*self, arms, true);
        let (abandon, end) = (self.abandon(), dispatch.end());
        let without_defer =
            (self.stored_waits()).filter(|(id, _)| self.body.yields[id.0].on_cancel.is_none());
        let only_abandon = without_defer.map(|(_, variant)| {
            let head = dispatch.head(variant.peek(&self.layout.state));
            code!(#head => { #abandon #end })
        });
        let only_abandon: TokenStream = only_abandon.collect();
        if arms.is_empty() && only_abandon.is_empty() {
            return None;
        }
        Some(dispatch.write(arms, &code!(#only_abandon _ => { #end })))
    }
}

impl<'m> Dispatch<'m> {
    fn new(machine: Machine<'m>, arms: &[Arm], cancels: bool) -> Self {
        let joins = arms.iter().filter_map(|arm| match arm.entry {
            Entry::Join(stmt) => Some(&machine.layout.joins[&stmt]),
            _ => None,
        });
        Self {
            machine,
            joins: joins.collect(),
            cancels,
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

    /// What keeps an arm that has done its cancelling from going round the loop.
    fn end(&self) -> Option<TokenStream> {
        (self.cancels && !self.joins.is_empty()).then(|| code!(return;))
    }

    fn write(&self, arms: &[Arm], others: &TokenStream) -> TokenStream {
        let Machine {
            context, layout, ..
        } = self.machine;
        let arms = arms.iter().map(|arm| self.arm(arm));
        let data = layout.enum_mut();
        if self.joins.is_empty() {
            return code!(match #data { #(#arms)* #others });
        }
        let joins = self.joins.iter().map(|variant| layout.declare(variant));
        let parameters = layout.enum_parameters(self.joins.iter().copied());
        let argument = (!context.args.is_coroutine()).then(|| code!(__Argument));
        let (field, argument, first) = (argument.iter(), argument.iter(), self.first_goto());
        // The flag says nothing new, but has LLVM take the first pass out of the loop.
        code! {
            enum __Goto<#(#argument,)* #(#parameters),*> { State #((#field))*, #(#joins),* }

            let mut has_jumped = false;
            let mut goto = #first;
            loop {
                goto = 'dispatch: {
                    match (has_jumped, goto, &mut *#data) { #(#arms)* #others }
                };
                has_jumped = __co::jumped();
            }
        }
    }

    fn arm(&self, arm: &Arm) -> TokenStream {
        let machine = &self.machine;
        let (layout, pattern, end) = (machine.layout, &arm.pattern, self.end());
        let (state, from_slots, code) = (&layout.state, &pattern.from_slots, print(&arm.body));
        let allow = pattern.may_draw_lints.then(|| code!(#[allow(unused)]));
        let mut fields = pattern.fields.clone();
        let (variant, before) = match arm.entry {
            Entry::Join(stmt) => {
                let name = &layout.joins[&stmt].name;
                return code!((_, goto @ __Goto::#name { .. }, _) => {
                    #allow let __Goto::#name { #(#fields),* } = goto else { __co::bug() };
                    #from_slots #code #end
                });
            }
            Entry::Start => (&layout.start, None),
            Entry::Cancel(id) => {
                let variant = &layout.yields[&id];
                (variant, variant.waiting().map(|_| machine.abandon()))
            }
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
        let twins = arm.twins.iter().map(|id| &layout.yields[id]);
        let variants: Vec<_> = [variant].into_iter().chain(twins).collect();
        let (head, otherwise) = if arm.entry == Entry::Start {
            let function = &machine.context.signature.item.ident;
            let (any, test, name) = (self.head(code!(_)), &self.is_at_an_end, text(function));
            let finished = code_at!(function.span()=> __co::resumed_after_end(#name));
            (code!(#any if #test), finished)
        } else {
            let each = variants.iter().map(|variant| variant.peek(state));
            (self.head(code!(#(#each)|*)), code!(__co::bug()))
        };
        let take = layout.take();
        let take = if fields.is_empty() && arm.entry != Entry::Start {
            code!(#take;)
        } else {
            fields.extend((fields.len() < variant.own().count()).then(|| code!(..)));
            let (names, fields) = (variants.iter().map(|it| &it.name), code!(#(#fields),*));
            let mut taken = code!(#(#state::#names { #fields })|*);
            if !arm.twins.is_empty() {
                taken = code!((#taken));
            }
            code!(#allow let #taken = #take else { #otherwise };)
        };
        // rustc says that a borrowed local is dropped at these braces.
        code_at!(machine.suspect=> #head => { #before #take #from_slots #code #end })
    }
}
