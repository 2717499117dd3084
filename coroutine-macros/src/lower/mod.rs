//! Takes apart the statements that contain a yield or a `defer!`, or that `exposure` finds, and builds
//! the [`Body`].
//!
//! Each construct is rewritten to simpler ones that run the same code in the same order. The
//! lowering of an expression either pushes statements that put its value in a [`Dest`]
//! ([`Lowerer::put`]), or pushes what has to come first and returns the rest, which is free of
//! yields ([`Lowerer::value`]).

mod bindings;
mod blocks;
mod branches;
mod conflicts;
mod defers;
mod exposure;
mod heads;
mod hoist;
mod items;
mod lenders;
mod look_ups;
mod loops;
mod offers;
mod parameters;
mod passes;
mod shapes;
mod spelt;
mod std_macros;
mod temporaries;
mod yields;

use std::mem;

use proc_macro2::{Ident, Span};
use syn::{Item, Type};

use self::hoist::Operands;
pub use self::parameters::IGNORED_PARTS;
use crate::effects::{Dest, Env, Frame, Target};
use crate::errors::Errors;
use crate::front::Context;
use crate::ir::{
    Block, Body, Code, DeferId, Event, Kind, LabelId, LocalId, Offers, Origin, PanicNeeds, Shape,
    Stmt, StmtId,
};
use crate::resolve::Sites;
use crate::syntax::macros::Known;
use crate::syntax::names::Names;
use crate::syntax::{build, generated_at, search, types};

pub fn lower(
    body: syn::Block,
    context: &Context,
    sites: &Sites,
    panic_needs: &PanicNeeds,
    names: &mut Names,
    errors: &mut Errors,
) -> (Body, Offers) {
    let mut lowerer = Lowerer {
        env: Env::new(context, sites, names, errors),
        body: Body::default(),
        block: Block::default(),
        next: StmtId(0),
        pending: None,
        panic_needs,
        operands: Operands::default(),
        offers: Offers::default(),
    };
    let block = lowerer.scoped(|lowerer| {
        lowerer.parameters();
        lowerer.function_body(body);
    });
    let (env, mut body) = (lowerer.env, lowerer.body);
    let holders = env.holders_of_clones.into_iter();
    body.items.extend(holders.map(|it| Item::Verbatim(it.1)));
    (body.block, body.locals, body.labels) = (block, env.locals, env.labels);
    (body, lowerer.offers)
}

struct Lowerer<'a> {
    env: Env<'a>,
    /// What has been found so far. Its block, locals and labels are put in at the end.
    body: Body,
    /// The innermost open block.
    block: Block,
    next: StmtId,
    /// The innermost `defer!` whose rest is being lowered.
    pending: Option<DeferId>,
    panic_needs: &'a PanicNeeds,
    operands: Operands,
    offers: Offers,
}

impl Lowerer<'_> {
    fn function_body(&mut self, mut body: syn::Block) {
        let output = self.env.context.returns.output();
        let end = body.brace_token.span.close();
        if search::find_call(&body, |known| known == Known::Defer).is_some() {
            self.env.result = Some(self.late_let("result", Some(output), end));
        }
        self.hoist_outermost_items(&mut body);
        if types::is_unit(output) {
            self.statements(body, &Dest::Unit);
            self.plain(Dest::Return.store(build::unit(end), end));
        } else {
            self.statements(body, &Dest::Return);
        }
    }

    /// Numbers a statement, before those inside it.
    fn reserve(&mut self) -> StmtId {
        let following = StmtId(self.next.0 + 1);
        mem::replace(&mut self.next, following)
    }

    fn push(&mut self, kind: Kind) {
        let id = self.reserve();
        self.push_at(id, kind);
    }

    /// Pushes the statement for which `id` was reserved.
    fn push_at(&mut self, id: StmtId, kind: Kind) {
        self.block.stmts.push(Stmt { id, kind });
    }

    /// Pushes a statement that binds nothing.
    fn push_code(&mut self, code: Code) {
        self.push(Kind::Code(code, Vec::new()));
    }

    fn plain(&mut self, mut stmt: syn::Stmt) {
        let code = self.code(&mut stmt);
        self.push_code(code);
    }

    /// Resolves a statement, and notes that what it assigns may borrow what it uses.
    fn code(&mut self, stmt: &mut syn::Stmt) -> Code {
        let code = self.env.statement(stmt);
        let borrowed = self.env.locals.borrowed_by(&code);
        for id in code.assigned() {
            let local = &mut self.env.locals[id];
            if local.shape != Shape::Scalar {
                (local.borrows).extend(borrowed.iter().filter(|&&it| it != id));
            }
        }
        code
    }

    fn jump(&mut self, label: LabelId) {
        let name = &self.env.labels[label.0];
        self.push_code(Code::generated(code!(break #name;), Event::Jump(label)));
    }

    /// The block that `fill` pushes to.
    fn scoped(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let first = self.env.locals.count();
        let outer = mem::take(&mut self.block);
        self.block.locals = first..first;
        fill(self);
        self.env.close(first, self.next);
        self.block.locals = first..self.env.locals.count();
        mem::replace(&mut self.block, outer)
    }

    /// Pushes the block that `fill` pushes to.
    fn nested(&mut self, label: Option<LabelId>, fill: impl FnOnce(&mut Self)) {
        let id = self.reserve();
        let block = self.scoped(fill);
        self.push_at(id, Kind::Block(Block { label, ..block }));
    }

    /// The same for a block or a loop that the user's code may jump out of.
    fn nested_target(&mut self, target: Target, fill: impl FnOnce(&mut Self)) {
        let exit = target.exit;
        self.env.frames.push(Frame::Target(target));
        self.nested(Some(exit), fill);
        self.env.frames.pop();
    }

    fn fresh_name(&mut self, base: &str, span: Span) -> Ident {
        Ident::new(&self.env.names.fresh(base), generated_at(span))
    }

    /// Declares a temporary that the statement just pushed has bound.
    fn declare_temporary(&mut self, name: Ident, field: &str) -> LocalId {
        let id = self.env.declare(name, Origin::Temporary, self.next);
        let local = &mut self.env.locals[id];
        (local.mutable, local.field) = (true, field.into());
        id
    }

    /// `let name;`, for a value that arrives later.
    fn late_let(&mut self, base: &str, ty: Option<&Type>, span: Span) -> Ident {
        let name = self.fresh_name(base, span);
        let statement = self.reserve();
        let id = self.declare_temporary(name.clone(), base);
        let local = &mut self.env.locals[id];
        local.late_init = true;
        local.set_type(ty.cloned());
        self.push_at(statement, Kind::Declare(id));
        name
    }
}
