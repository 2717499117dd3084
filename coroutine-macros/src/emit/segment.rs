//! Writes one segment.
//!
//! The blocks around its start are opened again, each with its locals bound in their old order, and
//! the user's statements follow as they were. So rustc itself drops each local at the end of its
//! scope, moved or not, and whatever is still in scope when the segment is left.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use syn::Type;

use super::exits::{Barrier, Catch};
use super::layout::Content;
use super::{Machine, lints};
use crate::analyse::{Entry, LoopStyle, Segment};
use crate::ir::{Block, Branch, Code, Event, Form, Kind, LabelId, Stmt, StmtId};
use crate::locals::LocalId;
use crate::syntax::types;

/// What the segments have to know of each other.
pub struct Notes {
    /// Locals whose type is tied to a probe, because they are declared more than once.
    pub linked: BTreeSet<LocalId>,
    /// Locals that have to be reached from where another of their name hides them.
    pub hidden: BTreeSet<LocalId>,
    /// How often each local is bound or declared, and which are declared again without a value.
    pub declarations: BTreeMap<LocalId, usize>,
    pub redeclared: BTreeSet<LocalId>,
    /// What has been checked for the traits that the machine promises.
    pub checked: BTreeSet<Content>,
    pub successors: BTreeMap<usize, BTreeSet<usize>>,
}

impl Notes {
    pub fn new(machine: Machine<'_>) -> Self {
        Self {
            linked: lints::dropped_early(machine),
            hidden: BTreeSet::new(),
            declarations: BTreeMap::new(),
            redeclared: BTreeSet::new(),
            checked: BTreeSet::new(),
            successors: BTreeMap::new(),
        }
    }

    /// Says whether the segments have to be written again, and prepares for that.
    pub fn start_again(&mut self) -> bool {
        let linked = self.linked.len();
        self.linked.extend(
            self.redeclared
                .iter()
                .filter(|local| self.declarations[local] > 1),
        );
        self.checked.clear();
        self.linked.len() > linked || !self.hidden.is_empty()
    }
}

/// A statement of the output.
pub enum Piece {
    /// With the locals that it binds.
    Code(TokenStream, Vec<LocalId>),
    /// The same for locals that an earlier segment declared.
    Rebound(TokenStream, Vec<LocalId>),
    /// Left out unless the segment uses the local.
    Declare(LocalId),
}

/// The statements of a block that is being written.
#[derive(Default)]
pub struct Output {
    pub pieces: Vec<Piece>,
    /// Whether control cannot get past them.
    pub ended: bool,
}

impl Output {
    pub fn push(&mut self, tokens: TokenStream, ended: bool) {
        self.pieces.push(Piece::Code(tokens, Vec::new()));
        self.ended = ended;
    }
}

pub struct Writer<'w> {
    pub machine: Machine<'w>,
    pub segment: &'w Segment<'w>,
    pub notes: &'w mut Notes,
    /// The locals that the segment is given.
    pub received: BTreeSet<LocalId>,
    /// The locals that it uses, and those that it has declared itself.
    pub used: BTreeSet<LocalId>,
    pub declared: BTreeSet<LocalId>,
    /// The labels that it has jumped to, of blocks that are still open.
    jumps: BTreeSet<LabelId>,
    /// Those, and the ones that only unreachable code names.
    named: BTreeSet<LabelId>,
    /// The branches that are being written.
    pub branches: Vec<(StmtId, &'w Branch)>,
    pub catches: BTreeMap<Barrier, Vec<Catch>>,
    pub labels: usize,
    pub pattern_may_draw_lints: bool,
    /// Whether a further pass of a loop is being written, as opposed to its first.
    pub is_repeating: bool,
}

impl<'w> Writer<'w> {
    pub fn new(machine: Machine<'w>, segment: &'w Segment<'w>, notes: &'w mut Notes) -> Self {
        let received = match segment.entry {
            Entry::Start => machine.body.parameters.iter().copied().collect(),
            Entry::Resume(id) | Entry::Cancel(id) => machine.plan.yields[&id].held.clone(),
            Entry::Join(stmt) => machine.plan.joins[&stmt].held.clone(),
        };
        let (used, declared, jumps, branches, catches) = Default::default();
        Self {
            machine,
            segment,
            notes,
            received,
            used,
            declared,
            jumps,
            named: BTreeSet::new(),
            branches,
            catches,
            labels: 0,
            pattern_may_draw_lints: false,
            is_repeating: false,
        }
    }

    /// Returns the segment's code, and the fields of the pattern that gives it its locals.
    pub fn write(&mut self) -> (TokenStream, TokenStream) {
        let mut output = self.first_statements();
        let mut pattern = TokenStream::new();
        let mut inner_locals = usize::MAX;
        for (depth, &(block, index)) in self.segment.path.iter().enumerate().rev() {
            let is_innermost = depth + 1 == self.segment.path.len();
            if !is_innermost {
                self.leave(&block.stmts[index], &mut output);
            }
            let started = !(is_innermost && self.segment.entry == Entry::Start);
            self.statements(&block.stmts[index + usize::from(started)..], &mut output);
            let own = block.locals.start..block.locals.end.min(inner_locals);
            let mut pieces = self.bind_again(own, (depth == 0).then_some(&mut pattern));
            inner_locals = block.locals.start;
            pieces.append(&mut output.pieces);
            output.pieces = pieces;
            if depth == 0 {
                return (self.contents(block, output).0, pattern);
            }
            output = self.close(block, output);
        }
        (TokenStream::new(), pattern)
    }

    /// What is left to do of the statement at which the segment starts.
    fn first_statements(&mut self) -> Output {
        let mut output = Output::default();
        let body = self.machine.body;
        let mut receive = |writer: &mut Self, local: Option<LocalId>, ty: Option<Type>| {
            let Some(id) = local else { return };
            let (name, mutability) = (
                &body.locals[id].ident,
                body.locals[id].mutable.then(|| code!(mut)),
            );
            let value = match ty {
                Some(ty) => code_at!(name.span()=> : #ty = argument),
                None => code!(= argument),
            };
            writer.declared.insert(id);
            output
                .pieces
                .push(Piece::Code(code!(let #mutability #name #value;), vec![id]));
        };
        match self.segment.entry {
            Entry::Start => {
                let resume = self.machine.context.signature.resume.as_ref();
                let ty = resume.map(|(_, ty)| types::with_impl_inferred(ty));
                receive(self, body.first_argument, ty);
            }
            Entry::Resume(id) => receive(self, body.yields[id.0].result, None),
            Entry::Cancel(id) => {
                if let Some(label) = body.yields[id.0].on_cancel {
                    let name = &body.labels[label.0];
                    self.jumps.insert(label);
                    self.named.insert(label);
                    output.push(code!(break #name;), true);
                }
            }
            Entry::Join(_) => {
                if let Some(&(block, index)) = self.segment.path.last() {
                    self.statement(&block.stmts[index], &mut output);
                }
            }
        }
        output
    }

    /// What follows the end of a block of `stmt`, which the segment started in.
    fn leave(&mut self, stmt: &'w Stmt, output: &mut Output) {
        let (Kind::Loop(body), false) = (&stmt.kind, output.ended) else {
            return;
        };
        match self.machine.plan.loops.get(&stmt.id) {
            Some(LoopStyle::Dispatched) => output.push(self.go_to(stmt.id), true),
            _ => {
                self.is_repeating = true;
                output.push(self.block(body).0, true);
                self.is_repeating = false;
            }
        }
    }

    fn statements(&mut self, stmts: &'w [Stmt], output: &mut Output) {
        for stmt in stmts {
            if output.ended {
                return;
            }
            if self.machine.plan.joins.contains_key(&stmt.id) {
                output.push(self.go_to(stmt.id), true);
            } else {
                self.statement(stmt, output);
            }
        }
    }

    fn statement(&mut self, stmt: &'w Stmt, output: &mut Output) {
        match &stmt.kind {
            Kind::Code(code, binds) => {
                output.ended = !self.code(code);
                self.declared.extend(binds);
                output
                    .pieces
                    .push(Piece::Code(code.tokens.clone(), binds.clone()));
            }
            Kind::Declare(local) => {
                self.declared.insert(*local);
                output.pieces.push(Piece::Declare(*local));
            }
            Kind::Block(block) => {
                let (tokens, ended) = self.block(block);
                output.push(tokens, ended);
            }
            Kind::Branch(branch) => self.branch(stmt.id, branch, output),
            Kind::Loop(body)
                if self.machine.plan.loops.get(&stmt.id) == Some(&LoopStyle::Native) =>
            {
                // Inside a labelled block, a `break` that a macro hides is an error.
                let (pass, _) = self.block(body);
                output.push(code!(loop { 'native: { #pass } }), true);
            }
            Kind::Loop(body) => {
                let (pass, ended) = self.block(body);
                output.push(pass, ended);
                self.leave(stmt, output);
            }
            Kind::Yield(id) => output.push(self.suspend(*id), true),
        }
    }

    /// Notes what `code` does, and says whether control gets past it.
    fn code(&mut self, code: &Code) -> bool {
        let Machine { body, layout, .. } = self.machine;
        code.for_each_event(&mut |event| match event {
            Event::Mention(mention) => body.locals.add_with_needs(&mut self.used, mention.local),
            Event::Jump(label) => _ = self.named.insert(*label),
            Event::Return => self.leads_to(layout.done_index()),
            _ => {}
        });
        code.exits(&mut self.jumps)
    }

    pub fn leads_to(&mut self, index: usize) {
        let layout = self.machine.layout;
        let from = match self.segment.entry {
            Entry::Start => 0,
            Entry::Resume(id) => layout.yield_index(id),
            Entry::Join(stmt) => layout.join_index(stmt),
            Entry::Cancel(_) => return,
        };
        self.notes.successors.entry(from).or_default().insert(index);
    }

    fn fill(&mut self, block: &'w Block) -> Output {
        let mut output = Output::default();
        if !block.binds.is_empty() {
            output
                .pieces
                .push(Piece::Code(TokenStream::new(), block.binds.clone()));
        }
        self.statements(&block.stmts, &mut output);
        output
    }

    /// A whole block as a statement, and whether control cannot get past it.
    fn block(&mut self, block: &'w Block) -> (TokenStream, bool) {
        let output = self.fill(block);
        let output = self.close(block, output);
        self.contents(&Block::default(), output)
    }

    /// Puts braces around `output`, if they make a difference.
    fn close(&mut self, block: &Block, output: Output) -> Output {
        let has_locals = output
            .pieces
            .iter()
            .any(|piece| !matches!(piece, Piece::Code(_, binds) if binds.is_empty()));
        let is_left = block.label.is_some_and(|label| self.jumps.remove(&label));
        let label = block
            .label
            .filter(|label| self.named.remove(label))
            .map(|label| &self.machine.body.labels[label.0]);
        let (mut tokens, ended) = self.contents(block, output);
        if block.is_unsafe {
            tokens = code!(#[allow(unused_unsafe)] unsafe { #tokens };);
        }
        let tokens = match label {
            // The type checker takes even an unreachable `break` for a way out.
            Some(label) if ended && !is_left => code!(#label: { #tokens } __co::wrong_state();),
            Some(label) => code!(#label: { #tokens }),
            None if has_locals || !block.items.is_empty() => code!({ #tokens }),
            None => tokens,
        };
        let mut closed = Output::default();
        closed.push(tokens, ended && !is_left);
        closed
    }

    fn contents(&mut self, block: &Block, output: Output) -> (TokenStream, bool) {
        let Output { pieces, ended } = output;
        let mut reversed = Vec::new();
        for piece in pieces.into_iter().rev() {
            let (tokens, binds) = self.finish(piece);
            reversed.push(tokens);
            let catches: Vec<_> = binds
                .iter()
                .filter_map(|&local| self.catches.remove(&Barrier::Local(local)))
                .flatten()
                .collect();
            if !catches.is_empty() {
                let region = reversed.drain(..).rev().collect();
                reversed.push(self.release(region, ended, catches));
            }
        }
        let (items, statements) = (&block.items, reversed.into_iter().rev());
        (
            code!(#(#[allow(unused_imports, dead_code)] #items)* #(#statements)*),
            ended,
        )
    }

    fn branch(&mut self, stmt: StmtId, branch: &'w Branch, output: &mut Output) {
        let (head, entered) = (&branch.head.tokens, self.code(&branch.head));
        if !entered {
            let tokens = if matches!(branch.form, Form::LetElse(_)) {
                code!(#head else { loop {} };)
            } else {
                code!(if #head {})
            };
            return output.push(
                if matches!(branch.form, Form::Match) {
                    code!(let _ = #head;)
                } else {
                    tokens
                },
                true,
            );
        }
        self.branches.push((stmt, branch));
        let mut ended = true;
        let mut arms = Vec::new();
        for arm in &branch.arms {
            let filled = if self.code(&arm.pattern) {
                self.fill(&arm.block)
            } else {
                Output::default()
            };
            let (tokens, arm_ended) = self.contents(&arm.block, filled);
            ended &= arm_ended;
            arms.push((&arm.pattern.tokens, tokens));
        }
        self.branches.pop();
        let tokens = match (&branch.form, &arms[..]) {
            (Form::LetElse(binds), [(_, otherwise)]) => {
                self.declared.extend(binds);
                return output.pieces.push(Piece::Code(
                    code!(#head else { #otherwise };),
                    binds.clone(),
                ));
            }
            (Form::If, [(_, then), (_, otherwise)]) if otherwise.is_empty() => {
                code!(if #head { #then })
            }
            (Form::If, [(_, then), (_, otherwise)]) => {
                code!(if #head { #then } else { #otherwise })
            }
            _ => {
                let (patterns, bodies): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
                code_at!(syn::spanned::Spanned::span(head)=> match #head { #(#patterns => { #bodies })* })
            }
        };
        let tokens = match self.catches.remove(&Barrier::Branch(stmt)) {
            Some(catches) => self.release(tokens, ended, catches),
            None => tokens,
        };
        output.push(tokens, ended);
    }
}
