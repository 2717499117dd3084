//! Builds the tree of one segment.
//!
//! The blocks around its start are opened again, each with its locals bound in their old order, and
//! the user's statements follow as they were. So rustc itself drops each local at the end of its
//! scope, moved or not, and whatever is still in scope when the segment is left.

use proc_macro2::{Ident, Span, TokenStream};
use syn::spanned::Spanned;

use super::bindings::Pattern;
use super::dispatch::Arm;
use super::exits::Barrier;
use super::lints;
use super::tree::{self, Declares, Node, Text};
use super::writer::{Notes, Writer};
use crate::analyse::{Entry, LoopStyle, Segment};
use crate::emit::Machine;
use crate::ir::graph::Way;
use crate::ir::{Block, Branch, Code, Due, Form, Kind, LocalId, Stmt, StmtId};
use crate::syntax::{build, types};

/// A statement of a block whose later statements are not all known yet.
pub enum Piece {
    /// With the locals that it binds.
    Code(Vec<Node>, Vec<LocalId>),
    /// The same for locals that an earlier segment declared.
    Rebound(Vec<Node>, Vec<LocalId>),
    /// The same for a statement that may also leave a value that has no name.
    Hiding(Vec<Node>, Vec<LocalId>),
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
    pub fn push(&mut self, node: Node, ended: bool) {
        if !matches!(&node, Node::Text(text) if text.tokens.is_empty()) {
            self.pieces.push(Piece::Code(vec![node], Vec::new()));
        }
        self.ended = ended;
    }
}

pub fn write(machine: Machine<'_>, segment: &Segment<'_>, notes: &mut Notes) -> Arm {
    let mut writer = Writer {
        machine,
        segment,
        notes,
        seen: Default::default(),
        open: Default::default(),
    };
    writer.seen.received = match machine.plan.carried_to(segment.entry) {
        Some(carry) => carry.held.clone(),
        None => machine.body.parameters.iter().copied().collect(),
    };
    let (entry, mut pattern) = (segment.entry, Pattern::default());
    let body = writer.write(&mut pattern);
    Arm {
        entry,
        pattern,
        body,
    }
}

impl<'w> Writer<'w> {
    /// Works outwards, from the block in which the segment starts.
    fn write(&mut self, pattern: &mut Pattern) -> Vec<Node> {
        let mut output = self.first_statements();
        let mut inner_locals = usize::MAX;
        for (depth, &(block, index)) in self.segment.path.iter().enumerate().rev() {
            let is_innermost = depth + 1 == self.segment.path.len();
            let goes_on = !self.cancels();
            if goes_on && !is_innermost {
                self.leave(&block.stmts[index], &mut output);
            }
            let started = !(is_innermost && self.segment.entry == Entry::Start);
            // Nothing that starts in the `else` of a `let else` goes on after it.
            let is_let_else = |it: &Stmt| matches!(&it.kind, Kind::Branch(it) if matches!(it.form, Form::LetElse(_)));
            if goes_on && (is_innermost || !is_let_else(&block.stmts[index])) {
                self.statements(&block.stmts[index + usize::from(started)..], &mut output);
            }
            let own = block.locals.start..block.locals.end.min(inner_locals);
            let mut pieces = self.bind_again(own, (depth == 0).then_some(&mut *pattern));
            inner_locals = block.locals.start;
            pieces.append(&mut output.pieces);
            output.pieces = pieces;
            if depth == 0 {
                return self.contents(block, output);
            }
            let (node, ended) = self.close(block, output);
            output = Output::default();
            output.push(node, ended);
        }
        Vec::new()
    }

    /// What is left to do of the statement at which the segment starts.
    fn first_statements(&mut self) -> Output {
        let mut output = Output::default();
        let Machine { body, context, .. } = self.machine;
        match self.segment.entry {
            Entry::Start => {
                if let (Some(id), Some((_, ty))) = (body.first_argument, &context.signature.resume)
                {
                    let (binding, ty) = (self.binding(id), types::with_impl_inferred(ty));
                    let typed = code_at!(body.locals[id].ident.span()=> : #ty = argument);
                    let node = Node::binding(code!(let #binding #typed;));
                    self.bind(node, &[id], &mut output);
                }
            }
            Entry::Resume(_) => {
                if let Some((result, value)) = self.reply() {
                    let reply = Node::Reply(self.name(result).clone(), value);
                    self.bind(reply, &[result], &mut output);
                }
            }
            Entry::Join(_) | Entry::Cancel(_) => {
                if let Some(&(block, index)) = self.segment.path.last() {
                    self.statement(&block.stmts[index], &mut output);
                }
            }
        }
        output
    }

    /// The local for the value of the yield at which the segment starts, and the name that this arrives under.
    pub fn reply(&self) -> Option<(LocalId, Ident)> {
        let Entry::Resume(id) = self.segment.entry else {
            return None;
        };
        let (this, argument) = (
            &self.body.yields[id.0],
            Ident::new("argument", Span::mixed_site()),
        );
        let result = this.result?;
        let own = this.stores_operand().then(|| self.name(result).clone());
        Some((result, own.unwrap_or(argument)))
    }

    pub fn bind(&mut self, node: Node, binds: &[LocalId], output: &mut Output) {
        self.seen.declared.extend(binds);
        output.pieces.push(Piece::Code(vec![node], binds.to_vec()));
    }

    /// What follows the end of a block of `stmt`, which the segment started in.
    fn leave(&mut self, stmt: &'w Stmt, output: &mut Output) {
        let (Kind::Loop(body), false) = (&stmt.kind, output.ended) else {
            return;
        };
        if self.plan.loops.get(&stmt.id) == Some(&LoopStyle::Dispatched) {
            return output.push(self.go_to(stmt.id), true);
        }
        let outer = std::mem::replace(&mut self.open.is_repeat, true);
        output.push(self.block(body).0, true);
        self.open.is_repeat = outer;
    }

    fn statements(&mut self, stmts: &'w [Stmt], output: &mut Output) {
        for stmt in stmts {
            if output.ended {
                break;
            } else if self.plan.joins.contains_key(&stmt.id) {
                output.push(self.go_to(stmt.id), true);
            } else {
                self.statement(stmt, output);
            }
        }
    }

    pub fn statement(&mut self, stmt: &'w Stmt, output: &mut Output) {
        let style = self.plan.loops.get(&stmt.id);
        output.push(self.take_out(stmt), false);
        match &stmt.kind {
            Kind::Code(code, binds) => match self.look_up_that_awaits_beats(stmt.id) {
                Some(look_up) => self.keep_beats_for(look_up, code, stmt.id),
                None => self.code_statement(stmt, code, binds, output),
            },
            Kind::Declare(local) => {
                self.seen.declared.insert(*local);
                output.pieces.push(Piece::Declare(*local));
            }
            Kind::Block(block) => {
                let (node, ended) = self.block(block);
                output.push(node, ended);
            }
            Kind::Branch(branch) => self.branch(stmt.id, branch, output),
            Kind::Loop(body) if style.is_none_or(|it| *it == LoopStyle::Native) => {
                let label = self.fresh_label("native");
                output.push(Node::Loop(label, vec![self.block(body).0]), true);
            }
            Kind::Loop(body) => {
                let (pass, ended) = self.block(body);
                output.push(pass, ended);
                self.leave(stmt, output);
            }
            Kind::Yield(id) => output.push(self.suspend(*id), true),
        }
    }

    fn code_statement(&mut self, stmt: &Stmt, code: &Code, binds: &[LocalId], output: &mut Output) {
        let (mut text, goes_on) = self.code(code, stmt.id);
        text.tokens = self.overwriting(stmt, text.tokens);
        // Below a `defer!`, a repeat only marks where later segments make the look-up.
        let is_spared = self.has_made_above(binds);
        text.tokens = match is_spared {
            true => build::only_for_types(lints::allowing_unused(&text.tokens), Span::mixed_site()),
            false => self.settled(text.tokens, binds),
        };
        let node = Node::statement(text);
        // What a rebuilt borrow points at has been given a name.
        let locals = &self.body.locals;
        let is_named = binds.iter().any(|&id| locals[id].is_rebuilt_borrow());
        let piece = if let Some(span) = code.hides_a_local.filter(|_| !is_named) {
            self.open_hiding(span);
            Piece::Hiding
        } else if is_spared {
            Piece::Rebound
        } else {
            Piece::Code
        };
        self.seen.declared.extend(binds);
        output.pieces.push(piece(vec![node], binds.to_vec()));
        let put_back = goes_on.then(|| self.put_back(stmt.id, Way::Next));
        output.push(Node::text(put_back.unwrap_or_default()), !goes_on);
    }

    /// Notes what `code` does, and says whether control gets past it.
    fn code(&mut self, code: &Code, stmt: StmtId) -> (Text, bool) {
        let by_name: Vec<_> = self.taken_out_at(stmt).iter().map(|it| it.local).collect();
        self.spelt(code, stmt, &by_name)
    }

    /// The statements of `block`, after the code that comes `first`.
    fn fill(&mut self, block: &'w Block, mut first: TokenStream) -> Output {
        let mut output = Output::default();
        let due = block.makes_due.filter(|_| !self.starts_by_yielding(block));
        first.extend(due.map(|due| match due {
            Due::Itself(id) => self.make_due(Some(id)),
            // The code around a cancellation's segment has done it.
            Due::Outer(id) if self.segment.entry == Entry::Cancel(id) => TokenStream::new(),
            Due::Outer(id) => self.make_due(self.body.defers[id.0].outer),
        }));
        output.push(Node::text(first), false);
        (output.pieces).push(Piece::Code(Vec::new(), block.binds.clone()));
        self.statements(&block.stmts, &mut output);
        output
    }

    /// Whether nothing in it can panic before a yield stores the state.
    fn starts_by_yielding(&self, block: &Block) -> bool {
        let first = block.stmts.first();
        let first = first.filter(|it| !self.plan.joins.contains_key(&it.id));
        first.is_some_and(|stmt| match &stmt.kind {
            Kind::Block(inner) | Kind::Loop(inner) => self.starts_by_yielding(inner),
            kind => matches!(kind, Kind::Yield(_)),
        })
    }

    /// A whole block, and whether control cannot get past it.
    fn block(&mut self, block: &'w Block) -> (Node, bool) {
        let output = self.fill(block, TokenStream::new());
        self.close(block, output)
    }

    fn close(&mut self, block: &Block, output: Output) -> (Node, bool) {
        let is_left = block.label.is_some_and(|it| self.open.jumps.remove(&it));
        let ended = output.ended && !is_left;
        let closed = tree::Block {
            label: block.label.map(|it| self.body.labels[it.0].clone()),
            is_unsafe: block.is_unsafe,
            is_sealed: ended,
            body: self.contents(block, output),
        };
        (Node::Block(closed), ended)
    }

    /// Goes backwards, since what a binding needs depends on the statements after it.
    pub fn contents(&mut self, block: &Block, output: Output) -> Vec<Node> {
        let mut reversed = Vec::new();
        for piece in output.pieces.into_iter().rev() {
            let (nodes, binds) = self.finish(piece);
            for mut node in nodes.into_iter().rev() {
                if let Node::Watch(watch) = &mut node {
                    watch.rest = reversed.drain(..).rev().collect();
                    watch.past = (!output.ended).then(|| self.fresh_label("past"));
                }
                reversed.push(node);
            }
            let catch = |&local| self.open.catches.remove(&Barrier::Local(local));
            let catches: Vec<_> = binds.iter().filter_map(catch).flatten().collect();
            if !catches.is_empty() {
                let region = reversed.drain(..).rev().collect();
                reversed.push(self.release(region, output.ended, catches));
            }
        }
        let item = |item| code!(#[allow(unused_imports, dead_code)] #item);
        let items = block.items.iter().map(item);
        let items = items.map(|tokens| Node::Text(Text::new(tokens, Declares::Items)));
        items.chain(reversed.into_iter().rev()).collect()
    }

    fn branch(&mut self, stmt: StmtId, branch: &'w Branch, output: &mut Output) {
        let is_join = |it: &Stmt| self.plan.joins.contains_key(&it.id);
        let mut blocks = branch.arms.iter().map(|arm| &arm.block);
        let is_joined = blocks.any(|it| !it.stmts.iter().any(Stmt::suspends) && it.any(&is_join));
        let mut written = branch.head.clone();
        if let Some(checked) = branch.head_if_joined.clone().filter(|_| is_joined) {
            (written.tokens, self.notes.has_watches) = (checked, true);
        }
        let (mut head, entered) = self.code(&written, stmt);
        if !entered {
            head.tokens = match branch.form {
                Form::If => code!(if #head {}),
                Form::Match => code!(let _ = #head;),
                Form::LetElse(_) => code!(#head else { loop {} };),
            };
            return output.push(Node::statement(head), true);
        }
        self.open.branches.push((stmt, branch));
        let mut ended = true;
        let mut arms = Vec::new();
        for (index, arm) in branch.arms.iter().enumerate() {
            let (pattern, entered) = self.code(&arm.pattern, stmt);
            let put_back = entered.then(|| self.put_back(stmt, Way::Arm(index)));
            let filled = put_back.map_or(Output::default(), |it| self.fill(&arm.block, it));
            ended &= filled.ended;
            arms.push((pattern, self.contents(&arm.block, filled)));
        }
        self.open.branches.pop();
        let mut last_arm = || arms.pop().map(|(_, body)| body).unwrap_or_default();
        let node = match &branch.form {
            Form::LetElse(binds) => {
                let mut otherwise = last_arm();
                otherwise.extend((!ended).then(|| Node::Exit(code!(__co::bug();))));
                self.bind(Node::LetElse(head, otherwise), binds, output);
                return output.push(Node::text(self.put_back(stmt, Way::Next)), false);
            }
            Form::If => {
                let otherwise = last_arm();
                Node::If(head, last_arm(), otherwise)
            }
            Form::Match => Node::Match(head.tokens.span(), head, arms),
        };
        let node = match self.open.catches.remove(&Barrier::Branch(stmt)) {
            Some(catches) => self.release(vec![node], ended, catches),
            None => node,
        };
        output.push(node, ended);
    }
}
