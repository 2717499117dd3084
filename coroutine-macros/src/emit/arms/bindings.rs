//! Binds locals again at the start of a segment, and adds what has to follow any binding.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};

use super::ends::Jump;
use super::lints;
use super::segment::{Piece, Writer};
use super::tree::{Bound, Declares, Node};
use crate::analyse::Entry;
use crate::emit::Machine;
use crate::emit::layout::Field;
use crate::ir::StmtId;
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::syntax::types;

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
    fn fields(&self) -> &'w [Field] {
        let layout = self.machine.layout;
        match self.segment.entry {
            Entry::Start => &layout.start.fields,
            Entry::Resume(id) => &layout.yields[&id].fields,
            Entry::Cancel(_) => &[],
            Entry::Join(stmt) => &layout.joins[&stmt].fields,
        }
    }

    /// The name under which a received local waits until its block is opened.
    fn in_transit(&self, local: LocalId) -> Ident {
        let mut name = self.machine.alias(local, "");
        name.set_span(Span::mixed_site());
        name
    }

    /// Binds the locals numbered `own` that were declared before the segment's start.
    ///
    /// For the outermost block this also writes `pattern`, in which its first locals are bound
    /// directly: their scope is the whole segment anyway.
    pub fn bind_again(
        &mut self,
        own: Range<usize>,
        mut pattern: Option<&mut Pattern>,
    ) -> Vec<Piece> {
        let locals = &self.machine.body.locals;
        let range = LocalId(own.start)..LocalId(own.end.max(own.start));
        let (start, is_first) = (self.segment.starts_at(), self.segment.entry == Entry::Start);
        let used: Vec<_> = self.used.range(range.clone()).copied().collect();
        let mut look_ups: BTreeMap<_, _> = used
            .into_iter()
            .filter_map(|id| self.look_up_again(id))
            .collect();
        let is_earlier = |id: &LocalId| match locals[*id].origin {
            _ if locals[*id].is_lent() => true,
            _ if is_first => self.received.contains(id),
            _ => locals[*id].in_scope_at(start),
        };
        // An item is bound from its list, even if the segment only passes it on.
        for need in (self.received.range(range.clone())).flat_map(|&id| locals[id].needs()) {
            locals.add_with_needs(&mut self.used, need);
        }
        let wanted: BTreeSet<_> = self
            .used
            .range(range.clone())
            .chain(self.received.range(range))
            .copied()
            .filter(is_earlier)
            .collect();

        let (mut pieces, mut direct) = (Vec::new(), BTreeMap::new());
        // The items of one pattern are bound together.
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for &id in wanted.intersection(&self.received) {
            if let Origin::Item(item) = &locals[id].origin {
                items.entry(item.cursor).or_default().push(id);
            }
        }
        let carry = self.machine.plan.carried_to(self.segment.entry);
        let mut is_direct = pattern.is_some();
        for id in wanted {
            let local = &locals[id];
            is_direct &= local.shadowed_by.is_empty()
                && !self.watched.contains_key(&id)
                && self.machine.plan.slots.slot_of(id).is_none();
            let tokens = match &local.origin {
                Origin::LookUp(_) => {
                    is_direct = false;
                    pieces.extend(
                        look_ups
                            .contains_key(&id)
                            .then(|| (TokenStream::new(), vec![id])),
                    );
                    continue;
                }
                _ if local.is_lent() || carry.is_some_and(|carry| carry.rebuilt.contains(&id)) => {
                    let statement = local
                        .rebind()
                        .map(|statement| self.machine.in_place(statement.clone(), start, &[]))
                        .unwrap_or_default();
                    if local.is_lent() || local.is_generated() {
                        statement
                    } else {
                        lints::allowing_unused(&statement)
                    }
                }
                _ if self.machine.plan.slots.residents.contains(&id) => self.resident_again(id),
                Origin::Item(item) if self.received.contains(&id) => {
                    is_direct = false;
                    let items = items.remove(&item.cursor);
                    pieces.extend(items.map(|items| (self.items_again(&items), items)));
                    continue;
                }
                Origin::Macro(..) => {
                    is_direct = false;
                    self.declaration(id)
                }
                _ if !self.received.contains(&id) => {
                    is_direct = false;
                    self.note_redeclared(id);
                    self.declaration(id)
                }
                _ if is_direct
                    && (local.borrows.is_empty()
                        || !matches!(self.segment.entry, Entry::Join(_))) =>
                {
                    let (binding, may_draw_lints) = self.direct_binding(id);
                    direct.insert(id, binding);
                    if let Some(pattern) = pattern.as_deref_mut() {
                        pattern.may_draw_lints |= may_draw_lints;
                    }
                    TokenStream::new()
                }
                _ => {
                    is_direct = false;
                    let (binding, value) = (self.binding(id), self.in_transit(id));
                    let statement = code!(let #binding = #value;);
                    if self.may_draw_lints(id) {
                        lints::allowing_unused(&statement)
                    } else {
                        statement
                    }
                }
            };
            pieces.push((tokens, vec![id]));
        }
        for field in self.fields().iter().rev() {
            if let (Some(id), Some(pattern)) = (field.content.local(), pattern.as_deref_mut()) {
                let transit = self.in_transit(id);
                if !field.is_in_slot {
                    pattern
                        .fields
                        .push(field.with(direct.remove(&id).unwrap_or_else(|| code!(#transit))));
                } else if !self.machine.plan.slots.residents.contains(&id) {
                    let (slot, filled) = self.machine.layout.slot(id, &code!(#transit));
                    let taken = code!(let #filled = state.#slot.take() else { __co::bug() };);
                    pattern.from_slots.extend(taken);
                }
            }
        }
        let piece = |(tokens, binds): (TokenStream, Vec<LocalId>)| {
            let look_up = binds.first().and_then(|id| look_ups.remove(id));
            look_up.unwrap_or_else(|| {
                Piece::Rebound(vec![Node::text(tokens, Declares::Locals)], binds)
            })
        };
        pieces.into_iter().map(piece).collect()
    }

    /// The guard of a resident, unless the code around a cancellation has one, and the reference to it.
    fn resident_again(&self, id: LocalId) -> TokenStream {
        let guard = (!matches!(self.segment.entry, Entry::Cancel(_)))
            .then(|| self.machine.occupy(id, self.taken_out.contains(&id)));
        let reference = self.refer_to(id, self.received.contains(&id));
        code!(#guard #reference)
    }

    /// The binding of `id` in the arm's own pattern, and whether it may draw a lint there.
    fn direct_binding(&self, id: LocalId) -> (TokenStream, bool) {
        let locals = &self.machine.body.locals;
        let (local, name) = (&locals[id], &locals[id].ident);
        let is_borrowed = || locals.iter().any(|(_, other)| other.needs().contains(&id));
        // Only for a number is it plain to see whether the arm needs the `mut`.
        let (binding, may_be_needless) = match self.changed.get(&id) {
            _ if local.shape != Shape::Scalar || !local.mutable => {
                (self.binding(id), local.mutable)
            }
            Some(true) => (self.binding(id), false),
            None if !is_borrowed() => (code!(#name), false),
            _ => (self.binding(id), true),
        };
        let is_needless = may_be_needless || !self.surely_used.contains(&id);
        (binding, is_needless && self.may_draw_lints(id))
    }

    /// Whether the name is the user's, which one segment alone could make look unused.
    fn may_draw_lints(&self, id: LocalId) -> bool {
        let body = self.machine.body;
        !body.locals[id].is_generated() || body.parameters.contains(&id)
    }

    fn note_redeclared(&mut self, id: LocalId) {
        if !self.machine.body.locals[id]
            .ty
            .as_ref()
            .is_some_and(types::is_complete)
        {
            self.notes.redeclared.insert(id);
        }
    }

    pub fn binding(&self, id: LocalId) -> TokenStream {
        let local = &self.machine.body.locals[id];
        let (name, mutability) = (
            &local.ident,
            // With a `mut` of ours, rustc's errors would call the local a temporary value.
            local.mutable.then(|| syn::Token![mut](local.ident.span())),
        );
        code!(#mutability #name)
    }

    /// `let x;`, or the definition of a macro.
    fn declaration(&self, id: LocalId) -> TokenStream {
        let local = &self.machine.body.locals[id];
        if let Origin::Macro(definition, _) = &local.origin {
            return definition.clone();
        }
        if self.machine.plan.slots.residents.contains(&id) {
            return self.resident_again(id);
        }
        let (binding, ty) = (self.binding(id), self.machine.annotation(id));
        let statement = code!(let #binding #ty;);
        if matches!(local.origin, Origin::User) && local.mentioned {
            lints::allowing_unused(&statement)
        } else {
            statement
        }
    }

    /// Matches the loop's pattern against the item that it stands at, unless the items were held.
    fn items_again(&self, items: &[LocalId]) -> TokenStream {
        let locals = &self.machine.body.locals;
        let Some(Origin::Item(item)) = items.first().map(|&id| &locals[id].origin) else {
            return TokenStream::new();
        };
        let (cursor, source, pattern) = (
            &locals[item.cursor].ident,
            &locals[item.source].ident,
            &item.pattern,
        );
        let names: Vec<_> = items.iter().map(|&id| &locals[id].ident).collect();
        // After a panic it is not in its slot, but the loop's place is all that it takes to find it.
        let held = items.iter().map(|&id| match self.segment.entry {
            Entry::Cancel(_) => {
                let guard = self.machine.guard(id);
                self.machine.found_in(id, &code!(#guard.slot.take()))
            }
            _ => self.in_transit(id).into_token_stream(),
        });
        let through = self
            .machine
            .in_place(item.through.clone(), self.segment.starts_at(), &[]);
        lints::allowing_unused(&code_at! {cursor.span()=>
            let (#(#names,)*) = match #cursor.current(&mut #source) #through {
                #pattern => (#(#names,)*),
                _ => (#(#cursor.take_back(#held),)*),
            };
        })
    }

    /// The statement of the look-up that `id` stands for, if the segment has to make that again.
    fn look_up_again(&mut self, id: LocalId) -> Option<(LocalId, Piece)> {
        let look_up = self.machine.body.locals[id].look_up(id)?;
        self.machine
            .plan
            .carried_to(self.segment.entry)?
            .rebuilt
            .get(&id)?;
        let cancels = matches!(self.segment.entry, Entry::Cancel(_));
        let on_cancel = look_up.on_cancel.as_ref().filter(|_| cancels);
        let (mut text, _) = self.spelt(
            on_cancel.unwrap_or(&look_up.code),
            self.segment.starts_at(),
            &[],
        );
        (text.tokens, text.declares) = (lints::allowing_unused(&text.tokens), Declares::Locals);
        Some((
            id,
            Piece::Rebound(vec![Node::Text(text)], look_up.names.clone()),
        ))
    }

    /// The statement, followed by what the locals that it binds need, and those locals.
    pub fn finish(&mut self, piece: Piece) -> (Vec<Node>, Vec<LocalId>) {
        let locals = &self.machine.body.locals;
        let is_original = matches!(piece, Piece::Code(..) | Piece::Hiding(..));
        let hiding = matches!(piece, Piece::Hiding(..))
            .then(|| self.hiding.pop())
            .flatten();
        let hiding = hiding.map(|(jump, _)| jump).filter(Jump::is_taken);
        let (mut nodes, binds) = match piece {
            Piece::Hiding(nodes, binds) => (nodes, binds),
            Piece::Code(nodes, binds) | Piece::Rebound(nodes, binds) => (nodes, binds),
            Piece::Declare(id)
                if self.used.contains(&id)
                    || self.watched.contains_key(&id)
                    || lints::is_never_used(&locals[id]) =>
            {
                (
                    vec![Node::text(self.declaration(id), Declares::Locals)],
                    vec![id],
                )
            }
            // An exit may still break out of its scope.
            Piece::Declare(id) => return (Vec::new(), vec![id]),
        };
        let residents = &self.machine.plan.slots.residents;
        // A watch is for one local alone, and a guard has to be dropped in its local's turn. So from
        // the first that needs either, a pattern's locals are bound again, one by one.
        let is_alone = binds.len() == 1 && matches!(nodes[..], [Node::Text(_) | Node::Reply(..)]);
        let mut binds_again = hiding.is_some();
        nodes = self.watch(nodes, hiding, None);
        if is_original && binds.iter().any(|id| residents.contains(id)) {
            let borrows = binds.iter().map(|&id| &locals[id]);
            let borrows = borrows
                .filter(|it| it.is_rebuilt_borrow())
                .map(|it| &it.ident);
            nodes.push(Node::text(code!(#(let _ = &#borrows;)*), Declares::Nothing));
        }
        for &id in &binds {
            *self.notes.declarations.entry(id).or_default() += 1;
            let (name, binding, jump) = (
                &locals[id].ident,
                self.binding(id),
                self.watched.remove(&id),
            );
            binds_again |= !is_alone && (jump.is_some() || residents.contains(&id));
            let dummy_use = lints::dummy_use(self.machine, id, self.used.contains(&id));
            let dummy_use = dummy_use.filter(|_| is_original);
            let dummy_use = Node::text(dummy_use.unwrap_or_default(), Declares::Nothing);
            if residents.contains(&id) {
                nodes.extend(
                    is_original
                        .then(|| [dummy_use, Node::text(self.move_in(id), Declares::Locals)])
                        .into_iter()
                        .flatten(),
                );
            } else if binds_again {
                // What it borrows from may just have moved to its slot.
                let again = match &locals[id].origin {
                    Origin::Borrow(it) if it.cursor.is_none() && is_original => self
                        .machine
                        .in_place(it.statement.clone(), locals[id].scope.start, &[]),
                    _ => code!(let #binding = #name;),
                };
                let again = lints::allowing_unused(&again);
                nodes.push(dummy_use);
                nodes.extend(self.watch(vec![Node::text(again, Declares::Locals)], jump, Some(id)));
            } else {
                nodes = self.watch(nodes, jump, Some(id));
                nodes.push(dummy_use);
            }
            let guard = self.machine.guard(id);
            let in_slot = residents
                .contains(&id)
                .then(|| self.machine.found_in(id, &code!(&*#guard.slot)));
            nodes.push(Node::Bound(Bound { local: id, in_slot }));
            self.taken_out.remove(&id);
            self.put_back.remove(&id);
            self.used.remove(&id);
            self.declared.remove(&id);
            self.received.remove(&id);
        }
        (nodes, binds)
    }

    /// An expression for `id` at the statement `at`. A macro sees the locals at its definition, so
    /// one that is defined beside a local reaches it even where it is hidden.
    pub fn access(&mut self, id: LocalId, at: StmtId, span: Span) -> TokenStream {
        let locals = &self.machine.body.locals;
        locals.add_with_needs(&mut self.used, id);
        self.surely_used.extend((!self.has_called).then_some(id));
        if locals[id]
            .shadowed_by
            .iter()
            .any(|&other| locals[other].in_scope_at(at))
        {
            self.notes.hidden.insert(id);
            let accessor = accessor_name(id);
            return code!(#accessor!());
        }
        let mut name = locals[id].ident.clone();
        name.set_span(name.span().located_at(span));
        code!(#name)
    }
}

/// The definition of the macro that reaches a hidden local.
pub fn accessor(machine: Machine<'_>, id: LocalId) -> TokenStream {
    let (accessor, name) = (accessor_name(id), &machine.body.locals[id].ident);
    code!(#[allow(unused_macros)] macro_rules! #accessor { () => { #name }; })
}

fn accessor_name(id: LocalId) -> Ident {
    format_ident!("shadowed_{}", id.0, span = Span::mixed_site())
}
