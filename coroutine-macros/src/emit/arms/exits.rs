//! The ends of a segment: suspending, and going on at a join.
//!
//! Both move locals away, and only then drop the rest. That would fail for a lock guard whose mutex
//! is moved, so an exit first breaks out of the scope of whatever may borrow what it moves, taking
//! along the locals declared inside.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Lifetime;

use super::tree::Node;
use super::writer::Writer;
use crate::analyse::Carry;
use crate::emit::items::bounds;
use crate::emit::layout::{Content, Variant};
use crate::ir::{LocalId, Operand, Origin, Protocol, Shape, StmtId, Yield, YieldId};

/// What an exit has to leave first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Barrier {
    /// The temporaries and bindings of a `match` or an `if let`.
    Branch(StmtId),
    /// The scope of a local.
    Local(LocalId),
}

/// How an exit goes on outside a barrier: the pattern and the label for its `break`, and the code after.
pub struct Catch(TokenStream, Lifetime, TokenStream);

/// The expression for each local that an exit moves.
type Values = BTreeMap<LocalId, TokenStream>;

impl Writer<'_> {
    pub fn go_to(&mut self, stmt: StmtId) -> Node {
        let variant = &self.layout.joins[&stmt];
        self.leads_to(variant.index);
        self.exit(&self.plan.joins[&stmt], None, |writer, values| {
            let slots = writer.fill_slots(variant, values);
            let next =
                variant.construct(|it| it.local().map(|id| &values[&id]).into_token_stream());
            code!(#slots break 'dispatch __Goto::#next;)
        })
    }

    pub fn suspend(&mut self, id: YieldId) -> Node {
        let (this, carry) = (&self.body.yields[id.0], &self.plan.yields[&id]);
        self.leads_to(self.layout.yield_index(id));
        self.exit(carry, Some(this), |it, values| it.store(id, this, values))
    }

    fn store(&mut self, id: YieldId, this: &Yield, values: &Values) -> TokenStream {
        let (context, locals) = (self.context, &self.body.locals);
        let (state, span) = (&self.layout.state, this.span);
        let (operand, operand_span) = match &this.operand {
            Operand::Constant(tokens) => (tokens.clone(), span),
            Operand::Polled if self.open.is_repeat => (code!(__co::polled()), span),
            Operand::Polled => (code!(__co::begin_polling()), span),
            Operand::Local(local) => (values[local].clone(), locals[*local].ident.span()),
        };
        let operand = self.refuse_nesting(id, &self.notes.nested, &operand, operand_span);
        let (machine, variant) = (self.machine, &self.layout.yields[&id]);
        let slots = self.fill_slots(variant, values);
        // Each thing is checked for the promised traits where it is first stored.
        let mut is_new = |content| self.notes.checked.insert(content);
        let suspended = variant.construct(|content| match content {
            Content::Local(local) if locals[local].shape != Shape::Scalar && is_new(content) => {
                bounds::checked(context, values[&local].clone(), locals[local].ident.span())
            }
            Content::Local(local) => values[&local].clone(),
            Content::Waiting(_) => code_at!(operand_span=> waiting),
        });
        // A borrow that the state cannot hold is reported where it is stored; that is best placed
        // at the local that most likely holds it.
        let held = machine.plan.yields[&id].held.iter().map(|&id| &locals[id]);
        let borrower = held.clone().rfind(|local| !local.borrows.is_empty());
        let blamed = borrower.map_or(span, |it| it.ident.span());
        let data = machine.layout.enum_mut();
        let store = code_at!(blamed=> __co::store(#data, #state::#suspended););
        let (start, next) = match this.protocol {
            Protocol::Direct => (code!(), code!(__co::Yield(#operand))),
            Protocol::Plain => {
                let world = context.signature.world_argument(operand_span);
                let begin = code_at!(operand_span=> __co::begin_plain(#world, cx, #operand));
                (code!(let request = #begin;), code!(__co::Yield(request)))
            }
            Protocol::Stored => {
                let begin = machine.begin(&operand, operand_span);
                let checks =
                    is_new(Content::Waiting(id)).then(|| bounds::checks(context, operand_span));
                let start = code_at! {operand_span=>
                    let (request, waiting) = #begin;
                    let waiting = waiting #checks .0;
                };
                (start, code!(__co::begun(request)))
            }
            Protocol::Delegate(first) => {
                let first = &values[&first];
                let checked = bounds::checked(context, operand, operand_span);
                let start = code_at!(operand_span=> let waiting = #checked;);
                (start, code!(__co::Again(#first)))
            }
        };
        // In a debug build each move of a nested machine takes stack, for as long as its function runs.
        // But in a closure, rustc's errors about a borrow would be harder to read.
        let may_borrow = this.inputs().any(|id| !locals[id].borrows.is_empty())
            || held.clone().any(|it| it.lender.is_some());
        let has_many = self.stored_waits().nth(2).is_some();
        if this.protocol == Protocol::Stored && has_many && !may_borrow {
            // Passed to a function, each closure would leave rustc a bound to look at until the end.
            let leave = context
                .returns
                .leave(&code!((|| { #start #store #next })()));
            return code!(#slots #leave;);
        }
        let leave = context.returns.leave(&next);
        code!(#slots #start #store #leave;)
    }

    /// Puts the locals that `variant` has in slots there, or leaves them there.
    fn fill_slots(&mut self, variant: &Variant, values: &Values) -> TokenStream {
        let fill = |id: LocalId| match (self.is_resident(id), &values[&id]) {
            (true, guard) => code!(#guard.keep();),
            (false, value) => self.store_in(id, None, value.clone()),
        };
        variant.in_slots().map(fill).collect()
    }

    fn exit(
        &mut self,
        carry: &Carry,
        this: Option<&Yield>,
        last: impl FnOnce(&mut Self, &Values) -> TokenStream,
    ) -> Node {
        let locals = &self.body.locals;
        let mut moved = carry.held.clone();
        moved.extend(this.into_iter().flat_map(Yield::inputs));
        let mut values = Values::new();
        for &id in &moved {
            let local = &locals[id];
            // An error about a move is clearest at the yield, and one about a borrow at the local.
            let blamed = this.filter(|_| local.is_users() && local.borrows.is_empty());
            let span = blamed.map_or(local.ident.span(), |this| this.span);
            let value = match self.is_resident(id) {
                true => self.guard(id).into_token_stream(),
                false => self.access(id, carry.at, span),
            };
            values.insert(id, value);
        }
        let end_borrows = self.end_borrows(carry, &mut values);

        let uses_world =
            this.is_some_and(|this| matches!(this.protocol, Protocol::Plain | Protocol::Stored));
        let barriers = self.barriers(carry, &moved, uses_world);
        let mut breaks = Vec::new();
        for (inside_from, barrier) in barriers.into_iter().rev() {
            breaks.push((barrier, self.break_out(inside_from, &mut values)));
        }
        // Each break goes on with the one further out, and the outermost with the exit itself.
        let mut then = last(self, &values);
        for (barrier, (jump, label, pattern)) in breaks.into_iter().rev() {
            let catch = Catch(pattern, label, std::mem::replace(&mut then, jump));
            self.open.catches.entry(barrier).or_default().push(catch);
        }
        // Under a `defer!` a guard leaves its slot filled, as after a panic. Here one has to empty it.
        let is_left = |id: &LocalId| locals[*id].in_scope_at(carry.at) && !carry.held.contains(id);
        let unpin =
            self.plan.slots.residents.iter().any(is_left) && self.due_at(carry.at).is_some();
        let unpin = self.pin(None).filter(|_| unpin);
        let checks = self.jumps_to_watches(carry, this.map(|it| it.span));
        Node::Exit(code!(#checks #unpin #end_borrows #then))
    }

    /// Ends the borrows that the next segment takes again, innermost first.
    fn end_borrows(&mut self, carry: &Carry, values: &mut Values) -> TokenStream {
        let locals = &self.body.locals;
        let mut code = TokenStream::new();
        let all: BTreeSet<_> = carry.held.union(&carry.rebuilt).copied().collect();
        for id in all.into_iter().rev() {
            let span = locals[id].ident.span();
            match &locals[id].origin {
                Origin::Borrow(_) | Origin::LookUp(_) => {
                    let borrow = self.access(id, carry.at, span);
                    code.extend(code_at!(span=> __co::still_borrowed(&#borrow);));
                }
                Origin::Item(item) => {
                    let (cursor, name) = (&locals[item.cursor].ident, self.alias(id, ""));
                    let value = values.insert(id, code!(#name));
                    code.extend(code_at!(span=> let #name = #cursor.put_away(#value);));
                }
                _ => {}
            }
        }
        code
    }

    /// The barriers in the way, outermost first, each with the first local declared inside it.
    fn barriers(
        &self,
        carry: &Carry,
        moved: &BTreeSet<LocalId>,
        uses_world: bool,
    ) -> Vec<(LocalId, Barrier)> {
        let locals = &self.body.locals;
        let blocks = |borrows: &BTreeSet<LocalId>, inside_from: LocalId| {
            borrows.range(..inside_from).any(|&borrowed| {
                moved.contains(&borrowed) || (uses_world && locals.is_lent(borrowed))
            })
        };
        let branches = self.open.branches.iter().filter_map(|&(stmt, branch)| {
            let inside_from = LocalId(branch.arms.first()?.block.locals.start);
            blocks(&branch.borrows, inside_from).then_some((inside_from, Barrier::Branch(stmt)))
        });
        let arms = self.open.branches.iter().flat_map(|it| &it.1.arms);
        let is_bound_by_branch = |id| arms.clone().any(|arm| arm.block.binds.contains(&id));
        // A look-up may be a guard, as that of a `RefCell` is.
        let look_ups = (self.seen.declared.union(&self.seen.used))
            .filter(|&&id| locals[id].look_up(id).is_some() && locals[id].in_scope_at(carry.at));
        let scopes = carry.dropped.keys().chain(look_ups).copied().filter(|&id| {
            self.seen.has(id)
                && !is_bound_by_branch(id)
                && blocks(&locals[id].borrows, locals[id].declared_with)
        });
        let scopes = scopes.map(|id| (locals[id].declared_with, Barrier::Local(id)));
        let mut barriers: Vec<_> = branches.chain(scopes).collect();
        barriers.sort_unstable();
        barriers
            .dedup_by(|inner, outer| inner.0 == outer.0 && matches!(outer.1, Barrier::Local(_)));
        barriers
    }

    /// A `break` with the values from `inside_from` on, its label, and the pattern that takes them.
    fn break_out(
        &mut self,
        inside_from: LocalId,
        values: &mut Values,
    ) -> (TokenStream, Lifetime, TokenStream) {
        let locals = &self.body.locals;
        let label = self.fresh_label("release");
        let is_inside = |id: LocalId| id >= inside_from || locals[id].item().is_some();
        let inside: Vec<_> = values.keys().copied().filter(|&id| is_inside(id)).collect();
        let names: Vec<_> = inside.iter().map(|&id| self.alias(id, "")).collect();
        let taken = (inside.into_iter().zip(&names)).map(|(id, it)| values.insert(id, code!(#it)));
        let jump = code!(break #label (#(#taken,)*););
        (jump, label, code!((#(#names,)*)))
    }

    /// `region`, with the exits that break out of it going on after it.
    pub fn release(&mut self, region: Vec<Node>, ended: bool, catches: Vec<Catch>) -> Node {
        let past = (!ended).then(|| self.fresh_label("past"));
        let skip = (past.clone()).map_or(Node::Exit(code!(__co::bug();)), Node::Break);
        let mut body = vec![Node::block(None, region), skip];
        for Catch(pattern, label, then) in catches {
            body = vec![Node::Release(pattern, label, body), Node::Exit(then)];
        }
        Node::block(past, body)
    }
}
