//! Takes apart the statements that contain a yield or a `defer!`, and builds the [`Body`].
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
mod heads;
mod hoist;
mod items;
mod landing;
mod lenders;
mod look_ups;
mod loops;
mod offers;
mod parameters;
mod passes;
pub mod shapes;
mod spelt;
mod std_macros;
mod temporaries;
mod yields;

use std::mem;

use proc_macro2::{Ident, Span};
use syn::Type;

use self::items::Items;
pub use self::parameters::IGNORED_PARTS;
use crate::effects::scopes::Scopes;
use crate::effects::{Dest, Env};
use crate::errors::Errors;
use crate::front::context::Context;
use crate::ir::locals::{LocalId, Locals, Origin, Shape};
use crate::ir::offers::Offers;
use crate::ir::{
    Block, Body, Code, Defer, DeferId, Event, Kind, LabelId, Stmt, StmtId, Usage, Yield,
};
use crate::resolve::Sites;
use crate::syntax::names::Names;
use crate::syntax::{build, generated_at, search, types};

pub fn lower(
    body: syn::Block,
    context: &Context,
    sites: &Sites,
    names: &mut Names,
    errors: &mut Errors,
) -> (Body, Offers) {
    let env = Env {
        context,
        errors,
        names,
        scopes: Scopes::new(sites),
        frames: Vec::new(),
        labels: Vec::new(),
        result: None,
        giving_up: false,
        holders_of_clones: Vec::new(),
    };
    let mut lowerer = Lowerer {
        env,
        block: Block::default(),
        next: StmtId(0),
        yields: Vec::new(),
        defers: Vec::new(),
        pending: None,
        checks_temporaries: false,
        moved_operands: Vec::new(),
        outlives_its_statement: false,
        is_an_operand: false,
        offers: Offers::default(),
        items: Items::new(&body),
    };
    let (mut parameters, mut first_argument) = (Vec::new(), None);
    let block = lowerer.scoped(|lowerer| {
        (parameters, first_argument) = lowerer.parameters();
        lowerer.function_body(body);
    });
    let Lowerer {
        env,
        yields,
        defers,
        checks_temporaries,
        items,
        offers,
        ..
    } = lowerer;
    let Env {
        scopes,
        labels,
        holders_of_clones,
        ..
    } = env;
    let holders = holders_of_clones
        .into_iter()
        .map(|(_, it)| syn::Item::Verbatim(it));
    let body = Body {
        block,
        locals: scopes.locals,
        labels,
        yields,
        defers,
        parameters,
        first_argument,
        checks_temporaries,
        items: items.hoisted.into_iter().chain(holders).collect(),
        held_for_walks: Default::default(),
        looked_up_at: Default::default(),
    };
    (body, offers)
}

struct Lowerer<'a> {
    env: Env<'a>,
    /// The innermost open block.
    block: Block,
    next: StmtId,
    yields: Vec<Yield>,
    defers: Vec<Defer>,
    /// The innermost of those whose rest is being lowered.
    pending: Option<DeferId>,
    checks_temporaries: bool,
    /// The operands that were evaluated early, and that their expressions will move.
    moved_operands: Vec<Ident>,
    /// Whether an operand that is evaluated early now would live to the end of the block.
    outlives_its_statement: bool,
    /// Whether the `match` that comes next is an operand, so that its value should outlive its arms.
    is_an_operand: bool,
    items: Items,
    offers: Offers,
}

impl Lowerer<'_> {
    fn function_body(&mut self, mut body: syn::Block) {
        let output = self.env.context.returns.output();
        let end = body.brace_token.span.close();
        let tokens = quote::ToTokens::to_token_stream(&body);
        if search::find_call(tokens, |known| known == crate::syntax::macros::Known::Defer).is_some()
        {
            self.env.result = Some(self.slot("result", Some(output), end));
        }
        self.hoist_outermost_items(&mut body);
        if types::is_unit(output) {
            self.statements(body, &Dest::Unit);
            self.plain(Dest::Return.store(build::unit(end), end));
        } else {
            self.statements(body, &Dest::Return);
        }
    }

    fn locals(&mut self) -> &mut Locals {
        &mut self.env.scopes.locals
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

    fn plain(&mut self, mut stmt: syn::Stmt) {
        let code = self.code(&mut stmt);
        self.push(Kind::Code(code, Vec::new()));
    }

    /// Resolves a statement, and notes that what it assigns may borrow what it uses.
    fn code(&mut self, stmt: &mut syn::Stmt) -> Code {
        let code = self.env.statement(stmt);
        let borrowed = self.locals().borrowed_by(&code);
        for mention in code
            .mentions()
            .into_iter()
            .filter(|mention| mention.usage == Usage::Assign)
        {
            let local = &mut self.locals()[mention.local];
            if local.shape != Shape::Scalar {
                local
                    .borrows
                    .extend(borrowed.iter().filter(|&&other| other != mention.local));
            }
        }
        code
    }

    fn jump(&mut self, label: LabelId) {
        let name = &self.env.labels[label.0];
        self.push(Kind::Code(
            Code::generated(code!(break #name;), Event::Jump(label)),
            Vec::new(),
        ));
    }

    /// The block that `fill` pushes to.
    fn scoped(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let first = self.locals().count();
        let outer = mem::take(&mut self.block);
        self.block.locals = first..first;
        fill(self);
        self.env.scopes.close(first, self.next);
        self.block.locals = first..self.locals().count();
        mem::replace(&mut self.block, outer)
    }

    /// Pushes the block that `fill` pushes to.
    fn nested(&mut self, label: Option<LabelId>, fill: impl FnOnce(&mut Self)) {
        let id = self.reserve();
        let block = Block {
            label,
            ..self.scoped(fill)
        };
        self.push_at(id, Kind::Block(block));
    }

    fn fresh_name(&mut self, base: &str, span: Span) -> Ident {
        Ident::new(&self.env.names.fresh(base), generated_at(span))
    }

    /// Declares a temporary that the statement just pushed has bound.
    fn declare_temporary(&mut self, name: Ident, field: &str) -> LocalId {
        let id = self.env.scopes.declare(name, Origin::Temporary, self.next);
        let local = &mut self.locals()[id];
        (local.mutable, local.field) = (true, field.into());
        id
    }

    /// `let name;`, for a value that arrives later.
    fn slot(&mut self, base: &str, ty: Option<&Type>, span: Span) -> Ident {
        let name = self.fresh_name(base, span);
        let statement = self.reserve();
        let id = self.declare_temporary(name.clone(), base);
        let local = &mut self.locals()[id];
        (local.late_init, local.ty) = (true, ty.cloned());
        local.shape = ty.map_or(Shape::Unknown, shapes::of_type);
        self.push_at(statement, Kind::Declare(id));
        name
    }
}
