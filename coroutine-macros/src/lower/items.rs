//! Items of a block that yields, which must stay in scope on both sides of the yield.
//!
//! Those of the function's own block move in front of the machine. Those of an inner block are repeated
//! wherever it is entered again, which only imports, constants and aliases allow.

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, Expr, Item, Stmt};

use super::Lowerer;
use crate::ir::{Kind, MacroCall, Origin};
use crate::syntax::macros;

fn take_items(block: &mut Block) -> Vec<Item> {
    let is_item = |stmt: &mut Stmt| match stmt {
        Stmt::Item(item) => !matches!(item, Item::Macro(_)),
        Stmt::Expr(Expr::Macro(call), _) => macros::name(&call.mac) == "thread_local",
        _ => false,
    };
    let into_item = |stmt| match stmt {
        Stmt::Item(item) => item,
        call => Item::Verbatim(call.into_token_stream()),
    };
    block.stmts.extract_if(.., is_item).map(into_item).collect()
}

impl Lowerer<'_> {
    pub(super) fn hoist_outermost_items(&mut self, body: &mut Block) {
        // The other items may use a macro that comes before the first statement.
        while let Some(Stmt::Item(item)) = body.stmts.first() {
            if matches!(item, Item::Macro(definition) if !self.env.named_in(definition.mac.tokens.clone()).is_empty())
            {
                break;
            }
            self.hoist(item.clone());
            body.stmts.remove(0);
        }
        take_items(body).into_iter().for_each(|it| self.hoist(it));
    }

    pub(super) fn repeat_inner_items(&mut self, block: &mut Block) {
        for item in take_items(block) {
            if !matches!(item, Item::Use(_) | Item::Const(_) | Item::Type(_)) {
                let message = "this item would be declared more than once, since its block is cut up at a yield or for a `defer!`; move it to the top of the function";
                self.env.errors.at(item.span(), message);
            }
            self.block.items.push(item);
        }
    }

    fn hoist(&mut self, item: Item) {
        self.env.check_item(&item);
        self.body.items.push(item);
    }

    /// Pushes the call of an unknown macro, which may declare locals. If it is given the name of an outer
    /// one, it asks for a check that this is the same local afterwards.
    pub(super) fn macro_statement(&mut self, mut stmt: Stmt) {
        let (span, mut code) = (stmt.span(), self.code(&mut stmt));
        code.hides_a_local = Some(span);
        let mentions = code.mentions();
        let named = mentions.filter(|it| it.indirect && it.steps.is_empty() && it.site.is_some());
        let (stmt, mut named) = (self.next, BTreeSet::from_iter(named.map(|it| it.local)));
        named.retain(|&id| id.0 < self.block.locals.start && self.env.locals[id].is_plain());
        let call = (!named.is_empty()).then_some(MacroCall { stmt, span, named });
        self.offers.macro_calls.extend(call);
        self.push_code(code);
    }

    /// A macro can name the locals before it, so it stays among them.
    pub(super) fn macro_definition(&mut self, definition: syn::ItemMacro) {
        let Some(name) = definition.ident.clone() else {
            return;
        };
        let named = self.env.named_in(definition.mac.tokens.clone());
        let definition = Item::Macro(definition);
        self.env.check_item(&definition);
        let (statement, origin) = (self.reserve(), Origin::Macro(code!(#definition), named));
        let id = self.env.declare(name, origin, self.next);
        self.push_at(statement, Kind::Declare(id));
    }
}
