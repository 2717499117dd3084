//! What is known while the tree of one segment is being built, and what is learnt from it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::Lifetime;

use super::ends::Jump;
use super::exits::{Barrier, Catch};
use super::nesting::Nested;
use super::questions::Questions;
use super::tree::{Declares, Text};
use crate::analyse::{Entry, Segment};
use crate::emit::Machine;
use crate::emit::layout::Content;
use crate::ir::{Branch, Code, DeferId, Event, LabelId, LocalId, Mention, StmtId, Usage, graph};
use crate::resolve::Binding;
use crate::syntax::tokens;

/// What building the segments has shown. Much of it is needed where an earlier one binds a local.
#[derive(Default)]
pub struct Notes {
    /// Locals that have to be reached from where another of their name hides them.
    pub hidden: BTreeSet<LocalId>,
    /// How often each local is bound or declared, and which are declared again without a value.
    pub declarations: BTreeMap<LocalId, usize>,
    pub redeclared: BTreeSet<LocalId>,
    /// The residents that each `defer!` uses by name on cancellation.
    pub taken_out: BTreeSet<(DeferId, LocalId)>,
    pub has_watches: bool,
    pub questions: Questions,
    /// The probes for the types in each name that a look-up binds.
    pub look_up_types: BTreeMap<(Binding, usize), Ident>,
    /// What has been checked for the traits that the machine promises.
    pub checked: BTreeSet<Content>,
    /// What [`Machine::nested`] gives.
    pub nested: Vec<Nested>,
    /// The held locals that have been checked for being borrows.
    pub asked: BTreeSet<LocalId>,
    /// The states and joins that can follow each, by their indices.
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

pub struct Writer<'w> {
    pub machine: Machine<'w>,
    pub segment: &'w Segment<'w>,
    pub notes: &'w mut Notes,
    pub seen: Seen,
    pub open: Open<'w>,
}

impl<'w> Deref for Writer<'w> {
    type Target = Machine<'w>;

    fn deref(&self) -> &Machine<'w> {
        &self.machine
    }
}

/// What the segment has done with the locals so far.
#[derive(Default)]
pub struct Seen {
    /// The locals that it is given, those that it uses, and those that it has declared itself.
    pub received: BTreeSet<LocalId>,
    pub used: BTreeSet<LocalId>,
    pub declared: BTreeSet<LocalId>,
    /// The locals that it may change, and whether it surely does.
    pub changed: BTreeMap<LocalId, bool>,
    /// Those that it used before its first call, which may never return.
    pub surely_used: BTreeSet<LocalId>,
    has_called: bool,
    /// The residents that it uses by name, and those that it then returns to their slots.
    pub taken_out: BTreeSet<LocalId>,
    pub put_back: BTreeSet<LocalId>,
}

/// What the blocks that are still open will need when they are closed.
#[derive(Default)]
pub struct Open<'w> {
    /// Whether the head of a loop is being written again, after the end of its body.
    pub is_repeat: bool,
    /// The labels that have been jumped to.
    pub jumps: BTreeSet<LabelId>,
    pub branches: Vec<(StmtId, &'w Branch)>,
    pub catches: BTreeMap<Barrier, Vec<Catch>>,
    /// The locals whose bindings have to be watched.
    pub watched: BTreeMap<LocalId, Jump>,
    /// The same for each statement that may leave a value without a name, with its place in the source.
    pub hiding: Vec<(Jump, Span)>,
    /// The statement that takes beats back from a wait, and the look-up that it has to go before.
    pub beats: Option<(LocalId, TokenStream)>,
    labels: usize,
}

impl Seen {
    /// Whether the segment has a binding of `id`.
    pub fn has(&self, id: LocalId) -> bool {
        self.declared.contains(&id) || self.received.contains(&id) || self.used.contains(&id)
    }

    /// Goes on to the statements before the binding of `id`.
    pub fn forget(&mut self, id: LocalId) {
        for set in [&mut self.received, &mut self.used, &mut self.declared] {
            set.remove(&id);
        }
        self.taken_out.remove(&id);
        self.put_back.remove(&id);
    }
}

impl Writer<'_> {
    /// Notes what `code` at `stmt` does, and says whether control gets past it. It uses the residents
    /// `by_name` so, and the others in place.
    pub fn spelt(&mut self, code: &Code, stmt: StmtId, by_name: &[LocalId]) -> (Text, bool) {
        self.seen.has_called = self.seen.has_called || tokens::any(code.tokens.clone(), is_call);
        let tokens = self.in_place(code.tokens.clone(), stmt, by_name);
        let mut text = Text::new(tokens, Declares::Nothing);
        for event in code.events() {
            match event {
                Event::Mention(mention) => self.note(mention),
                Event::Jump(label) => text.jumps.push(self.body.labels[label.0].clone()),
                Event::Return => self.leads_to(self.layout.done_index()),
                _ => {}
            }
        }
        if !by_name.is_empty() && !text.jumps.is_empty() {
            text.tokens = self.putting_back(stmt, text.tokens);
        }
        (text, graph::goes_on(&code.flow, &mut self.open.jumps))
    }

    pub fn note_use(&mut self, id: LocalId) {
        let seen = &mut self.seen;
        self.machine.body.locals.add_with_needs(&mut seen.used, id);
        seen.surely_used.extend((!seen.has_called).then_some(id));
    }

    fn note(&mut self, mention: &Mention) {
        self.note_use(mention.local);
        if mention.indirect || !matches!(mention.usage, Usage::Read | Usage::Move | Usage::Borrow) {
            let surely = !self.seen.has_called
                && !mention.indirect
                && matches!(mention.usage, Usage::Assign | Usage::Change);
            *self.seen.changed.entry(mention.local).or_default() |= surely;
        }
    }

    pub fn leads_to(&mut self, index: usize) {
        if let Some(from) = self.variant(self.segment.entry) {
            let successors = self.notes.successors.entry(from.index);
            successors.or_default().insert(index);
        }
    }

    pub fn cancels(&self) -> bool {
        matches!(self.segment.entry, Entry::Cancel(_))
    }

    pub fn fresh_label(&mut self, base: &str) -> Lifetime {
        self.open.labels += 1;
        Lifetime::new(&format!("'{base}_{}", self.open.labels), Span::mixed_site())
    }
}

fn is_call(token: &TokenTree) -> bool {
    tokens::is_punct(Some(token), '!')
        || matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis)
}
