//! The ends of a segment: suspending, and going on at a join.
//!
//! Both move locals away, and only then drop the rest. That would fail for a lock guard whose mutex
//! is moved, so an exit first breaks out of the scope of whatever may borrow what it moves, taking
//! along the locals declared inside.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Lifetime;

use super::segment::{Pass, Writer};
use super::tree::Node;
use crate::analyse::Carry;
use crate::emit::items::bounds;
use crate::emit::layout::{Content, Variant};
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::ir::{Operand, Protocol, StmtId, Yield, YieldId};

/// What an exit has to leave first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Barrier {
    /// The temporaries and bindings of a `match` or an `if let`.
    Branch(StmtId),
    /// The scope of a local.
    Local(LocalId),
}

/// How an exit goes on outside a barrier.
pub struct Catch {
    label: Lifetime,
    pattern: TokenStream,
    then: TokenStream,
}

/// The expression for each local that an exit moves.
type Values = BTreeMap<LocalId, TokenStream>;

impl Writer<'_> {
    pub fn go_to(&mut self, stmt: StmtId) -> Node {
        let (carry, layout) = (&self.machine.plan.joins[&stmt], self.machine.layout);
        self.leads_to(layout.join_index(stmt));
        self.exit(carry, None, |writer, values| {
            let slots = writer.fill_slots(&layout.joins[&stmt], values);
            let next = layout.joins[&stmt].construct(|content| local_value(values, content));
            code!(#slots break 'dispatch __Goto::#next;)
        })
    }

    pub fn suspend(&mut self, id: YieldId) -> Node {
        let this = &self.machine.body.yields[id.0];
        self.leads_to(self.machine.layout.yield_index(id));
        self.exit(
            &self.machine.plan.yields[&id],
            Some(this),
            |writer, values| writer.store(id, this, values),
        )
    }

    fn store(&mut self, id: YieldId, this: &Yield, values: &Values) -> TokenStream {
        let (context, locals) = (self.machine.context, &self.machine.body.locals);
        let (state, span) = (&self.machine.layout.state, this.span);
        let (operand, operand_span) = match &this.operand {
            Operand::Constant(tokens) => (tokens.clone(), span),
            Operand::Polled if self.pass == Pass::Repeat => (code!(__co::polled()), span),
            Operand::Polled => (code!(__co::begin_polling()), span),
            Operand::Local(local) => (values[local].clone(), locals[*local].ident.span()),
        };
        let nested = self
            .notes
            .nested
            .get_or_insert_with(|| self.machine.nested());
        let operand = self
            .machine
            .refuse_nesting(id, nested, &operand, operand_span);
        let slots = self.fill_slots(&self.machine.layout.yields[&id], values);
        // Each thing is checked for the promised traits where it is first stored.
        let mut is_new = |content| self.notes.checked.insert(content);
        let suspended = self.machine.layout.yields[&id].construct(|content| match content {
            Content::Local(local) if locals[local].shape != Shape::Scalar && is_new(content) => {
                bounds::checked(context, values[&local].clone(), locals[local].ident.span())
            }
            Content::Local(local) => values[&local].clone(),
            Content::Waiting(_) => code_at!(operand_span=> waiting),
        });
        // A borrow that the state cannot hold is reported where it is stored; that is best placed
        // at the local that most likely holds it.
        let held = &self.machine.plan.yields[&id].held;
        let borrower = held
            .iter()
            .rev()
            .map(|&local| &locals[local])
            .find(|local| !local.borrows.is_empty());
        let data = self.machine.layout.enum_mut();
        let store = code_at!(borrower.map_or(span, |local| local.ident.span())=> __co::store(#data, #state::#suspended););
        let (start, next) = match this.protocol {
            Protocol::Direct => (code!(), code!(__co::Yield(#operand))),
            Protocol::Plain => {
                let world = context.signature.world_argument(operand_span);
                let begin = code_at!(operand_span=> __co::begin_plain(#world, cx, #operand));
                (code!(let request = #begin;), code!(__co::Yield(request)))
            }
            Protocol::Stored => {
                let begin = self.machine.begin(&operand, operand_span);
                let checks =
                    is_new(Content::Waiting(id)).then(|| bounds::checks(context, operand_span));
                let start = code_at! {operand_span=>
                    let (request, waiting) = #begin;
                    let waiting = waiting #checks .0;
                };
                (start, code!(__co::begun(request)))
            }
            Protocol::Delegate(first) => {
                let (first, checked) = (
                    &values[&first],
                    bounds::checked(context, operand, operand_span),
                );
                (
                    code_at!(operand_span=> let waiting = #checked;),
                    code!(__co::Again(#first)),
                )
            }
        };
        // In a debug build each move of a nested machine takes stack, for as long as its function runs.
        // But in a closure, rustc's errors about a borrow would be harder to read.
        let may_borrow = this.inputs().any(|id| !locals[id].borrows.is_empty())
            || held.iter().any(|&id| locals[id].lender.is_some());
        let has_many = self.machine.stored_waits().nth(2).is_some();
        if this.protocol == Protocol::Stored && has_many && !may_borrow {
            let leave = context
                .returns
                .leave(&code!(__co::apart(|| { #start #store #next })));
            return code!(#slots #leave;);
        }
        let leave = context.returns.leave(&next);
        code!(#slots #start #store #leave;)
    }

    /// Puts the locals that `variant` has in slots there, or leaves them there.
    fn fill_slots(&mut self, variant: &Variant, values: &Values) -> TokenStream {
        let machine = self.machine;
        let fill = |id: LocalId| {
            let value = values[&id].clone();
            if machine.plan.slots.residents.contains(&id) {
                return code!(#value.keep(););
            }
            let (slot, _) = machine.layout.slot(id, &value);
            self.store_in(id, &code!(&mut state.#slot), value)
        };
        variant.in_slots().map(fill).collect()
    }

    fn exit(
        &mut self,
        carry: &Carry,
        this: Option<&Yield>,
        last: impl FnOnce(&mut Self, &Values) -> TokenStream,
    ) -> Node {
        let locals = &self.machine.body.locals;
        let moved: BTreeSet<_> = carry
            .held
            .iter()
            .copied()
            .chain(this.into_iter().flat_map(Yield::inputs))
            .collect();
        let mut values = Values::new();
        for &id in &moved {
            let local = &locals[id];
            // An error about a move is clearest at the yield, and one about a borrow at the local.
            let is_users = matches!(local.origin, Origin::User) && local.borrows.is_empty();
            let span = this
                .filter(|_| is_users)
                .map_or(local.ident.span(), |this| this.span);
            let value = match self.machine.plan.slots.residents.contains(&id) {
                true => self.machine.guard(id).into_token_stream(),
                false => self.access(id, carry.at, span),
            };
            values.insert(id, value);
        }
        let mut end_borrows = this
            .map(|this| self.refuse_borrows(carry, this))
            .unwrap_or_default();
        end_borrows.extend(self.end_borrows(carry, &mut values));

        let uses_world =
            this.is_some_and(|this| matches!(this.protocol, Protocol::Plain | Protocol::Stored));
        let barriers = self.barriers(carry, &moved, uses_world);
        let mut breaks = Vec::new();
        for (inside_from, barrier) in barriers.into_iter().rev() {
            let (jump, label, pattern) = self.break_out(inside_from, &mut values);
            breaks.push((barrier, (jump, label, pattern)));
        }
        // Each break goes on with the one further out, and the outermost with the exit itself.
        let mut then = last(self, &values);
        for (barrier, (jump, label, pattern)) in breaks.into_iter().rev() {
            let catch = Catch {
                label,
                pattern,
                then,
            };
            self.catches.entry(barrier).or_default().push(catch);
            then = jump;
        }
        // A pin would keep a resident in its slot that is not needed any more.
        let is_left = |id: &LocalId| locals[*id].in_scope_at(carry.at) && !carry.held.contains(id);
        let unpin = self.machine.plan.slots.residents.iter().any(is_left)
            && self.machine.body.pending_at(carry.at).next().is_some();
        let unpin = self.machine.pin(None).filter(|_| unpin);
        let checks = self.jumps_to_watches(carry, this.map(|it| it.span));
        Node::Exit(code!(#checks #unpin #end_borrows #then))
    }

    /// Ends the borrows that the next segment takes again, innermost first.
    fn end_borrows(&mut self, carry: &Carry, values: &mut Values) -> TokenStream {
        let locals = &self.machine.body.locals;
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
                    let (cursor, name) = (&locals[item.cursor].ident, self.carried_name(id));
                    let value = values.insert(id, name.clone());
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
        let locals = &self.machine.body.locals;
        let blocks = |borrows: &BTreeSet<LocalId>, inside_from: LocalId| {
            borrows.range(..inside_from).any(|&borrowed| {
                moved.contains(&borrowed) || (uses_world && locals.is_lent(borrowed))
            })
        };
        let branches = self.branches.iter().filter_map(|&(stmt, branch)| {
            let inside_from = LocalId(branch.arms.first()?.block.locals.start);
            blocks(&branch.borrows, inside_from).then_some((inside_from, Barrier::Branch(stmt)))
        });
        let is_bound_by_branch = |id| {
            self.branches
                .iter()
                .flat_map(|(_, branch)| &branch.arms)
                .any(|arm| arm.block.binds.contains(&id))
        };
        // A look-up may be a guard, as that of a `RefCell` is.
        let look_ups = (self.declared.union(&self.used))
            .filter(|&&id| locals[id].look_up(id).is_some() && locals[id].in_scope_at(carry.at));
        let scopes = carry.dropped.keys().chain(look_ups).copied().filter(|&id| {
            let is_bound = self.declared.contains(&id)
                || self.received.contains(&id)
                || self.used.contains(&id);
            is_bound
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
        let locals = &self.machine.body.locals;
        let label = self.fresh_label("release");
        let is_inside =
            |id: LocalId| id >= inside_from || matches!(locals[id].origin, Origin::Item(_));
        let inside: Vec<_> = values.keys().copied().filter(|&id| is_inside(id)).collect();
        let names: Vec<_> = inside.iter().map(|&id| self.carried_name(id)).collect();
        let taken = inside
            .iter()
            .zip(&names)
            .filter_map(|(&id, name)| values.insert(id, name.clone()));
        (
            code!(break #label (#(#taken,)*);),
            label,
            code!((#(#names,)*)),
        )
    }

    fn carried_name(&self, id: LocalId) -> TokenStream {
        let name = self.machine.alias(id, "");
        code!(#name)
    }

    pub(super) fn fresh_label(&mut self, base: &str) -> Lifetime {
        self.labels += 1;
        Lifetime::new(&format!("'{base}_{}", self.labels), Span::mixed_site())
    }

    /// `region`, with the exits that break out of it going on after it.
    pub fn release(&mut self, region: Vec<Node>, ended: bool, catches: Vec<Catch>) -> Node {
        let past = (!ended).then(|| self.fresh_label("past"));
        let skip = past
            .clone()
            .map_or_else(|| Node::Exit(code!(__co::bug();)), Node::Break);
        let mut body = vec![Node::block(None, region), skip];
        for Catch {
            label,
            pattern,
            then,
        } in catches
        {
            body = vec![
                Node::Release {
                    pattern,
                    label,
                    body,
                },
                Node::Exit(then),
            ];
        }
        Node::block(past, body)
    }
}

fn local_value(values: &Values, content: Content) -> TokenStream {
    content
        .local()
        .map(|local| values[&local].clone())
        .unwrap_or_default()
}
