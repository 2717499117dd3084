//! Copies of statements that never run, which keep rustc's inference in source order.
//!
//! Where a segment steps over statements that later segments run, it has them once more as dead
//! code, in their own places and scopes. `analyse::order` says which segments need that.

use super::segment::{Output, Pass, Piece, Writer, is_let_else};
use super::tree::{Declares, Node};
use crate::ir::{Block, Kind, Operand, Protocol, Stmt, Yield};
use crate::syntax::types;

impl<'w> Writer<'w> {
    /// Adds `stmts`, the rest of a block that the segment has left, if it has to rehearse them.
    pub fn rehearse(&mut self, stmts: &'w [Stmt], output: &mut Output) {
        let is_due = |first: &Stmt| {
            self.segment
                .rehearses_to
                .is_some_and(|end| first.first_id() < end)
        };
        if self.pass != Pass::First || !stmts.first().is_some_and(is_due) {
            return;
        }
        self.pass = Pass::Rehearsal;
        let mut rehearsed = Output::default();
        self.rehearse_each(stmts, &mut rehearsed);
        let mut body = self.contents(&Block::default(), rehearsed);
        if !body.is_empty() {
            body.splice(..0, self.name_for_rehearsal(stmts[0].first_id()));
        }
        self.pass = Pass::First;
        output.push(Node::Rehearsal(body), output.ended);
    }

    /// The same for the first of `stmts`, if it is a branch and the segment starts in one of its arms.
    pub fn rehearse_other_arms(&mut self, stmts: &'w [Stmt], output: &mut Output) {
        let Kind::Branch(branch) = &stmts[0].kind else {
            return;
        };
        let is_later = |block: &&Block| {
            block
                .stmts
                .first()
                .is_some_and(|first| first.first_id() > self.segment.starts_at())
        };
        let later = branch.arms.iter().map(|arm| &arm.block).filter(is_later);
        let suspends = later.flat_map(|block| &block.stmts).any(Stmt::suspends);
        if is_let_else(&stmts[0]) {
            self.rehearse(stmts, output);
        } else if suspends {
            self.rehearse(&stmts[..1], output);
        }
    }

    /// Whether the segment starts in `block` or after it, so that a rehearsal leaves it empty.
    pub fn has_passed(&self, block: &Block) -> bool {
        let is_passed = |first: &Stmt| first.first_id() <= self.segment.starts_at();
        self.pass == Pass::Rehearsal && block.stmts.first().is_some_and(is_passed)
    }

    pub fn rehearse_each(&mut self, stmts: &'w [Stmt], output: &mut Output) {
        let (body, plan) = (self.machine.body, self.machine.plan);
        let left_out = &self.segment.unrehearsed;
        let is_wanted = |stmt: &&Stmt| plan.runs_on_resume(stmt.id) && !left_out.contains(&stmt.id);
        for stmt in stmts.iter().filter(is_wanted) {
            match stmt.kind {
                Kind::Yield(id) => self.rehearse_yield(&body.yields[id.0], output),
                _ => self.statement(stmt, output),
            }
        }
        output.ended = false;
    }

    /// Gives the yield's result its type, with nothing stored.
    fn rehearse_yield(&mut self, this: &Yield, output: &mut Output) {
        let machine = self.machine;
        let locals = &machine.body.locals;
        self.used.extend(this.inputs());
        let (Some(result), operand) = (this.result, &this.operand) else {
            return;
        };
        let reply = &locals[result].ident;
        let (start, argument) = match (this.protocol, operand) {
            (Protocol::Stored, &Operand::Local(operand)) => {
                let operand = &locals[operand].ident;
                let begin = machine.begin(&code!(#operand), this.span);
                (code!(let mut waiting = #begin.1.0;), code!())
            }
            (Protocol::Delegate(first), &Operand::Local(inner)) => {
                let (inner, first) = (&locals[inner].ident, &locals[first].ident);
                (code!(let mut waiting = #inner;), code!(#first))
            }
            _ => {
                let ty = types::with_impl_inferred(&machine.context.args.resume);
                let tokens = code!(let mut #reply: #ty = __co::only_for_types(););
                return self.bind(Node::text(tokens, Declares::Locals), &[result], output);
            }
        };
        let step = machine.proceed(this, &code!(&mut waiting), &argument);
        let tokens = code!(#start let __co::Complete(mut #reply) = #step else { __co::bug() };);
        let node = Node::text(tokens, Declares::Locals);
        output.pieces.push(Piece::Code(vec![node], vec![result]));
    }
}
