//! Items of a block that yields, which must stay in scope on both sides of the yield.
//!
//! Imports and constants of an inner block are repeated wherever it is entered again. Everything
//! else must exist once, so it moves to the top of the function.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, Expr, Item, Stmt, UseTree};

use super::Lowerer;
use crate::ir::Kind;
use crate::ir::locals::Origin;
use crate::ir::offers::MacroCall;
use crate::syntax::macros;
use crate::syntax::tokens::for_each_ident;

pub fn count_words(block: &Block) -> BTreeMap<String, usize> {
    let mut words = BTreeMap::new();
    for_each_ident(block.to_token_stream(), &mut |word| {
        *words.entry(word.to_string()).or_default() += 1
    });
    words
}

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

/// The names that `item` brings into scope.
fn names(item: &Item) -> Vec<&Ident> {
    match item {
        Item::Const(item) => vec![&item.ident],
        Item::Enum(item) => vec![&item.ident],
        Item::Fn(item) => vec![&item.sig.ident],
        Item::Mod(item) => vec![&item.ident],
        Item::Static(item) => vec![&item.ident],
        Item::Struct(item) => vec![&item.ident],
        Item::Trait(item) => vec![&item.ident],
        Item::Type(item) => vec![&item.ident],
        Item::Union(item) => vec![&item.ident],
        Item::Use(item) => imported_names(&item.tree),
        _ => Vec::new(),
    }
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

    pub(super) fn hoist_inner_items(&mut self, block: &mut Block) {
        let may_be_item =
            |it: &Stmt| matches!(it, Stmt::Item(_) | Stmt::Expr(Expr::Macro(_), None));
        if !block.stmts.iter().any(may_be_item) {
            return;
        }
        let (inside, items) = (count_words(block), take_items(block));
        let can_repeat = |it: &Item| matches!(it, Item::Use(_) | Item::Const(_) | Item::Type(_));
        if items.iter().all(can_repeat) {
            return self.block.items.extend(items);
        }
        for item in items {
            let is_outside =
                |name: String| name != "_" && inside.get(&name) != self.words.get(&name);
            for name in names(&item).iter().filter(|it| is_outside(it.to_string())) {
                let message = format!(
                    "an item of a block that yields is visible in the whole function, where `{name}` is used for something else; rename it, or move it to the top of the function"
                );
                self.env.errors.on(name, message);
            }
            self.hoist(item);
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

fn imported_names(tree: &UseTree) -> Vec<&Ident> {
    match tree {
        UseTree::Path(path) => imported_names(&path.tree),
        UseTree::Name(name) => vec![&name.ident],
        UseTree::Rename(renamed) => vec![&renamed.rename],
        UseTree::Group(group) => group.items.iter().flat_map(imported_names).collect(),
        _ => Vec::new(),
    }
}
