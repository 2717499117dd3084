//! Binds locals again at the start of a segment, and adds what has to follow any binding.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};

use super::ends::Jump;
use super::lints;
use super::segment::Piece;
use super::tree::Node;
use super::writer::{Seen, Writer};
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::ir::{Item, LocalId, Origin, Shape, StmtId};

/// How a segment takes its locals out of a variant.
#[derive(Default)]
pub struct Pattern {
    pub fields: Vec<TokenStream>,
    /// Whether it binds a name of the user's in a way that this segment alone makes look needless.
    pub may_draw_lints: bool,
    /// The statements that follow it, and take locals out of their slots.
    pub from_slots: TokenStream,
}

impl<'w> Writer<'w> {
    /// The name under which a received local waits until its block is opened.
    pub fn in_transit(&self, local: LocalId) -> Ident {
        let mut name = self.alias(local, "");
        name.set_span(Span::mixed_site());
        name
    }

    /// Binds the locals numbered `own` that were declared before the segment's start.
    ///
    /// For the outermost block this also writes `pattern`, in which its first locals are bound
    /// directly: their scope is the whole segment anyway.
    pub fn bind_again(&mut self, own: Range<usize>, pattern: Option<&mut Pattern>) -> Vec<Piece> {
        let locals = &self.body.locals;
        let range = LocalId(own.start)..LocalId(own.end.max(own.start));
        let used: Vec<_> = self.seen.used.range(range.clone()).copied().collect();
        let look_ups = used.into_iter().filter_map(|id| self.look_up_again(id));
        let mut look_ups = BTreeMap::from_iter(look_ups);
        // An item is bound from its list, even if the segment only passes it on.
        let Seen { received, used, .. } = &mut self.seen;
        let given = Vec::from_iter(received.range(range.clone()).copied());
        let needs = given.iter().flat_map(|&id| locals[id].needs());
        needs.for_each(|need| locals.add_with_needs(used, need));
        let mut wanted = BTreeSet::from_iter(used.range(range).chain(&given).copied());
        wanted.retain(|&id| match self.segment.entry {
            _ if locals[id].is_lent() => true,
            Entry::Start => self.seen.received.contains(&id),
            _ => locals[id].in_scope_at(self.segment.starts_at()),
        });

        let (mut pieces, mut direct) = (Vec::new(), Vec::new());
        let mut is_direct = pattern.is_some();
        for &id in &wanted {
            let (local, is_received) = (&locals[id], self.seen.received.contains(&id));
            is_direct &= local.shadowed_by.is_empty()
                && !self.open.watched.contains_key(&id)
                && self.plan.slots.slot_of(id).is_none();
            let mut binds = vec![id];
            let tokens = match &local.origin {
                Origin::LookUp(_) => {
                    is_direct = false;
                    pieces.extend(look_ups.remove(&id));
                    continue;
                }
                _ if local.is_lent() || self.is_rebuilt(id) => self.borrow_again(id),
                _ if self.is_resident(id) => self.resident_again(id),
                // The items of one pattern are bound together.
                Origin::Item(item) if is_received => {
                    let cursor = |id: &LocalId| locals[*id].item().map(|it| it.cursor);
                    binds = given.clone();
                    binds.retain(|it| wanted.contains(it) && cursor(it) == Some(item.cursor));
                    is_direct = false;
                    if binds[0] != id {
                        continue;
                    }
                    self.items_again(item, &binds)
                }
                _ if !is_received => {
                    is_direct = false;
                    if !local.is_typed() && !matches!(local.origin, Origin::Macro(..)) {
                        self.notes.redeclared.insert(id);
                    }
                    self.declaration(id)
                }
                _ => {
                    let is_at_a_join = matches!(self.segment.entry, Entry::Join(_));
                    is_direct &= local.borrows.is_empty() || !is_at_a_join;
                    direct.extend(is_direct.then_some(id));
                    let (binding, value) = (self.binding(id), self.in_transit(id));
                    let allow = self.may_draw_lints(id).then(|| code!(#[allow(unused)]));
                    let statement = (!is_direct).then(|| code!(#allow let #binding = #value;));
                    statement.unwrap_or_default()
                }
            };
            pieces.push(Piece::Rebound(vec![Node::binding(tokens)], binds));
        }
        (pattern.into_iter()).for_each(|it| self.take_fields(it, &direct));
        pieces
    }

    /// Writes the arm's `pattern`, which binds the locals that are `direct` under their own names.
    fn take_fields(&self, pattern: &mut Pattern, direct: &[LocalId]) {
        let variant = self.variant(self.segment.entry);
        for field in variant.iter().flat_map(|it| &it.fields).rev() {
            let Some(id) = field.content.local() else {
                continue;
            };
            let transit = self.in_transit(id).into_token_stream();
            if direct.contains(&id) {
                let (binding, may_draw_lints) = self.direct_binding(id);
                pattern.fields.push(field.with(binding));
                pattern.may_draw_lints |= may_draw_lints;
            } else if !field.is_in_slot {
                pattern.fields.push(field.with(transit));
            } else if !self.is_resident(id) {
                let (slot, filled) = self.layout.slot(id, &transit);
                let taken = code!(let #filled = state.#slot.take() else { __co::bug() };);
                pattern.from_slots.extend(taken);
            }
        }
    }

    pub fn is_rebuilt(&self, id: LocalId) -> bool {
        let carry = self.plan.carried_to(self.segment.entry);
        carry.is_some_and(|it| it.rebuilt.contains(&id))
    }

    /// The statement that takes a borrow again, or that binds the world or `cx`.
    fn borrow_again(&self, id: LocalId) -> TokenStream {
        let local = &self.body.locals[id];
        let statement = local.rebind().cloned().unwrap_or_default();
        let statement = self.in_place(statement, self.segment.starts_at(), &[]);
        match local.is_lent() || local.is_generated() {
            true => statement,
            false => lints::allowing_unused(&statement),
        }
    }

    /// The guard of a resident, unless the code around a cancellation has one, and the reference to it.
    fn resident_again(&self, id: LocalId) -> TokenStream {
        let guard = (!self.cancels()).then(|| self.occupy(id, self.seen.taken_out.contains(&id)));
        let may_be_gone = (self.plan.slots.maybe_gone).contains(&(self.segment.starts_at(), id));
        let reference = self.refer_to(id, self.seen.received.contains(&id) && !may_be_gone);
        code!(#guard #reference)
    }

    /// The binding of `id` in the arm's own pattern, and whether it may draw a lint there.
    fn direct_binding(&self, id: LocalId) -> (TokenStream, bool) {
        let locals = &self.body.locals;
        let (local, name) = (&locals[id], &locals[id].ident);
        let is_borrowed = || locals.iter().any(|(_, other)| other.needs().contains(&id));
        // Only for a number is it plain to see whether the arm needs the `mut`.
        let (binding, may_be_needless) = match self.seen.changed.get(&id) {
            _ if local.shape != Shape::Scalar || !local.mutable => {
                (self.binding(id), local.mutable)
            }
            Some(true) => (self.binding(id), false),
            None if !is_borrowed() => (code!(#name), false),
            _ => (self.binding(id), true),
        };
        let is_needless = may_be_needless || !self.seen.surely_used.contains(&id);
        (binding, is_needless && self.may_draw_lints(id))
    }

    /// Whether the name is the user's, which one segment alone could make look unused.
    fn may_draw_lints(&self, id: LocalId) -> bool {
        let body = self.body;
        !body.locals[id].is_generated() || body.parameters.contains(&id)
    }

    pub fn binding(&self, id: LocalId) -> TokenStream {
        // With a `mut` of ours, rustc's errors would call the local a temporary value.
        let (name, is_mutable) = (self.name(id), self.body.locals[id].mutable);
        let mutability = is_mutable.then(|| syn::Token![mut](name.span()));
        code!(#mutability #name)
    }

    /// `let x;`, or the definition of a macro.
    fn declaration(&self, id: LocalId) -> TokenStream {
        let local = &self.body.locals[id];
        if let Origin::Macro(definition, _) = &local.origin {
            return definition.clone();
        }
        if self.is_resident(id) {
            return self.resident_again(id);
        }
        let (binding, ty) = (self.binding(id), self.annotation(id));
        let allow = (local.is_users() && local.mentioned).then(|| code!(#[allow(unused)]));
        code!(#allow let #binding #ty;)
    }

    /// Matches the loop's pattern against the item that it stands at, unless the items were held.
    fn items_again(&self, item: &Item, items: &[LocalId]) -> TokenStream {
        let (cursor, source) = (self.name(item.cursor), self.name(item.source));
        let names: Vec<_> = items.iter().map(|&id| self.name(id)).collect();
        // After a panic it is not in its slot, but the loop's place is all that it takes to find it.
        let held = items.iter().map(|&id| match self.segment.entry {
            Entry::Cancel(_) => {
                let guard = self.guard(id);
                self.found_in(id, &code!(#guard.slot.take()))
            }
            _ => self.in_transit(id).into_token_stream(),
        });
        let through = self.in_place(item.through.clone(), self.segment.starts_at(), &[]);
        let pattern = &item.pattern;
        lints::allowing_unused(&code_at! {cursor.span()=>
            let (#(#names,)*) = match #cursor.current(&mut #source) #through {
                #pattern => (#(#names,)*),
                _ => (#(#cursor.take_back(#held),)*),
            };
        })
    }

    /// The statement, followed by what the locals that it binds need, and those locals.
    pub fn finish(&mut self, piece: Piece) -> (Vec<Node>, Vec<LocalId>) {
        let locals = &self.body.locals;
        let is_original = matches!(piece, Piece::Code(..) | Piece::Hiding(..));
        let hiding = (self.open.hiding).pop_if(|_| matches!(piece, Piece::Hiding(..)));
        let hiding = hiding.map(|(jump, _)| jump).filter(Jump::is_taken);
        let is_needed = |id| self.seen.used.contains(&id) || self.open.watched.contains_key(&id);
        let (mut nodes, binds) = match piece {
            Piece::Code(nodes, binds)
            | Piece::Rebound(nodes, binds)
            | Piece::Hiding(nodes, binds) => (nodes, binds),
            Piece::Declare(id) if is_needed(id) || lints::is_never_used(&locals[id]) => {
                (vec![Node::binding(self.declaration(id))], vec![id])
            }
            // An exit may still break out of its scope.
            Piece::Declare(id) => return (Vec::new(), vec![id]),
        };
        // A watch is for one local alone, and a guard has to be dropped in its local's turn. So from
        // the first that needs either, a pattern's locals are bound again, one by one.
        let is_alone = binds.len() == 1 && matches!(nodes[..], [Node::Text(_) | Node::Reply(..)]);
        let mut binds_again = hiding.is_some();
        nodes = self.watch(nodes, hiding, None);
        if is_original && binds.iter().any(|&id| self.is_resident(id)) {
            let borrows = binds.iter().filter(|&&id| locals[id].is_rebuilt_borrow());
            let borrows = borrows.map(|&id| self.name(id));
            nodes.push(Node::text(code!(#(let _ = &#borrows;)*)));
        }
        for &id in &binds {
            *self.notes.declarations.entry(id).or_default() += 1;
            let (jump, is_resident) = (self.open.watched.remove(&id), self.is_resident(id));
            binds_again |= !is_alone && (jump.is_some() || is_resident);
            let mut first_uses = TokenStream::new();
            if is_original {
                first_uses.extend(lints::dummy_use(&locals[id], self.seen.used.contains(&id)));
                first_uses.extend(self.refuse_a_borrow(id));
            }
            let first_uses = Node::text(first_uses);
            if is_resident {
                let moved = is_original.then(|| [first_uses, Node::binding(self.move_in(id))]);
                nodes.extend(moved.into_iter().flatten());
            } else if binds_again {
                let (name, binding) = (self.name(id), self.binding(id));
                // What it borrows from may just have moved to its slot.
                let again = match &locals[id].origin {
                    Origin::Borrow(it) if it.cursor.is_none() && is_original => {
                        self.in_place(it.statement.clone(), locals[id].scope.start, &[])
                    }
                    _ => code!(let #binding = #name;),
                };
                let again = Node::binding(lints::allowing_unused(&again));
                nodes.push(first_uses);
                nodes.extend(self.watch(vec![again], jump, Some(id)));
            } else {
                nodes = self.watch(nodes, jump, Some(id));
                nodes.push(first_uses);
            }
            if is_original && self.body.repeated.contains(&id) {
                nodes.push(Node::text(self.refuse_iterators(&[id])));
            }
            nodes.extend(self.tie_look_up(id).map(Node::text));
            let guard = self.guard(id);
            let in_slot = is_resident.then(|| self.found_in(id, &code!(&*#guard.slot)));
            nodes.push(Node::Bound(id, in_slot));
            self.seen.forget(id);
        }
        (nodes, binds)
    }

    /// An expression for `id` at the statement `at`.
    pub fn access(&mut self, id: LocalId, at: StmtId, span: Span) -> TokenStream {
        let locals = &self.body.locals;
        if (locals[id].shadowed_by.iter()).any(|&other| locals[other].in_scope_at(at)) {
            return self.access_hidden(id);
        }
        self.note_use(id);
        let mut name = locals[id].ident.clone();
        name.set_span(name.span().located_at(span));
        code!(#name)
    }

    /// A macro sees the locals at its definition, so one beside a local reaches it where it is hidden.
    pub fn access_hidden(&mut self, id: LocalId) -> TokenStream {
        self.note_use(id);
        self.notes.hidden.insert(id);
        let accessor = accessor_name(id);
        code!(#accessor!())
    }
}

/// The definition of the macro that reaches a hidden local.
pub fn accessor(machine: Machine<'_>, id: LocalId) -> TokenStream {
    let (accessor, name) = (accessor_name(id), machine.name(id));
    code!(#[allow(unused_macros)] macro_rules! #accessor { () => { #name }; })
}

fn accessor_name(id: LocalId) -> Ident {
    format_ident!("shadowed_{}", id.0, span = Span::mixed_site())
}
