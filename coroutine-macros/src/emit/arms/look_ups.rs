//! Makes a look-up again at the start of a segment.
//!
//! It stands where its `let` does, so before the later locals are bound again. If it can fail, its way out
//! has to end those in their turn, as if it had left from where the segment starts.

use proc_macro2::TokenStream;

use super::lints;
use super::segment::Piece;
use super::tree::{Declares, Node};
use super::writer::Writer;
use crate::analyse::Entry;
use crate::emit::slots::slot_name;
use crate::ir::{Code, LocalId, StmtId};

impl Writer<'_> {
    /// The statement of the look-up that `id` stands for, if the segment has to make that again.
    pub fn look_up_again(&mut self, id: LocalId) -> Option<(LocalId, Piece)> {
        let look_up = (self.body.locals[id].look_up(id)).filter(|_| self.is_rebuilt(id))?;
        let on_cancel = look_up.on_cancel.as_ref().filter(|_| self.cancels());
        let code = on_cancel.unwrap_or(&look_up.code);
        let (mut text, _) = self.spelt(code, self.segment.starts_at(), &[]);
        let (before, after) = self.around_a_failure(id).unwrap_or_default();
        let beats = (self.open.beats.take_if(|it| it.0 == id)).map(|it| it.1);
        let (statement, names) = (lints::allowing_unused(&text.tokens), look_up.names.clone());
        let (statement, checks) = (
            self.settled(statement, &names),
            self.refuse_iterators(&names),
        );
        text.tokens = code!(#beats #before #statement #after #checks);
        text.declares = Declares::Locals;
        Some((id, Piece::Rebound(vec![Node::Text(text)], names)))
    }

    /// Whether a statement that `binds` these repeats a look-up which this segment has made already.
    pub fn has_made_above(&self, binds: &[LocalId]) -> bool {
        let locals = &self.body.locals;
        let repeats = |earlier: LocalId, id: &LocalId| {
            earlier < *id
                && locals[earlier].binding == locals[*id].binding
                && self.seen.has(earlier)
        };
        (self.body.repeated.iter()).any(|&it| binds.iter().any(|id| repeats(it, id)))
    }

    /// What takes charge of all that comes after the look-up `id`, and what lets go of that again. The
    /// `defer!` blocks there all need the look-up, so they are not due meanwhile.
    fn around_a_failure(&self, id: LocalId) -> Option<(TokenStream, TokenStream)> {
        let (body, entry) = (self.body, self.segment.entry);
        let may_fail = body.locals.may_fail(id) && !self.cancels();
        let carry = self.plan.carried_to(entry).filter(|_| may_fail)?;
        let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
        let outer = (body.pending_at(carry.at)).find(|it| body.defers[it.0].first_inner <= id);
        if outer != self.due_at(carry.at) {
            (before, after) = (self.make_due(outer), self.make_due(self.due_at(carry.at)));
        }
        for &later in carry.held.range(id..) {
            let (value, guard) = (self.in_transit(later), self.guard(later));
            if self.is_resident(later) {
                let slot = self.plan.slots.slot_of(later).map(slot_name);
                before.extend(code!(let #guard = __co::occupy(&mut state.#slot);));
                after.extend(code!(#guard.keep();));
            } else if body.locals[later].drop_matters() {
                before.extend(code!(let #value = #value;));
            }
        }
        let reply = self.reply().map(|it| it.1).into_iter();
        before.extend(reply.map(|value| code!(let #value = #value;)));
        Some((before, after))
    }

    /// If `stmt` takes beats back, the first look-up below them that could leave before it.
    pub fn look_up_that_awaits_beats(&self, stmt: StmtId) -> Option<LocalId> {
        let Entry::Resume(id) = self.segment.entry else {
            return None;
        };
        let carry = Some(&self.plan.yields[&id]).filter(|it| stmt.0 == it.at.0 + 1)?;
        let last = self.body.yields[id.0].beats.iter().max()?;
        let mut later = carry.rebuilt.iter().copied().filter(|it| it > last);
        later.find(|&it| self.body.locals.may_fail(it))
    }

    /// Has the `code` of that statement come before the `look_up`.
    pub fn keep_beats_for(&mut self, look_up: LocalId, code: &Code, stmt: StmtId) {
        self.note_use(look_up);
        self.open.beats = Some((look_up, self.spelt(code, stmt, &[]).0.tokens));
    }
}
