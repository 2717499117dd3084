//! Items of a block that yields, which must stay in scope on both sides of the yield.
//!
//! Imports and constants of an inner block are repeated wherever it is entered again. Everything
//! else must exist once, so it moves to the top of the function.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, Expr, Item, Stmt};

use super::Lowerer;
use crate::ir::Kind;
use crate::ir::locals::Origin;
use crate::ir::offers::MacroCall;
use crate::syntax::macros;
use crate::syntax::tokens::for_each_ident;

pub struct Items {
    pub hoisted: Vec<Item>,
    /// How often each word occurs in the whole body.
    words: BTreeMap<String, usize>,
}

impl Items {
    pub fn new(body: &Block) -> Self {
        Self {
            hoisted: Vec::new(),
            words: count_words(body.to_token_stream()),
        }
    }
}

fn count_words(tokens: TokenStream) -> BTreeMap<String, usize> {
    let mut words = BTreeMap::new();
    for_each_ident(tokens, &mut |word| {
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

fn name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Mod(item) => Some(&item.ident),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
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
        take_items(body)
            .into_iter()
            .for_each(|item| self.hoist(item));
    }

    pub(super) fn hoist_inner_items(&mut self, block: &mut Block) {
        if !block
            .stmts
            .iter()
            .any(|stmt| matches!(stmt, Stmt::Item(_) | Stmt::Expr(Expr::Macro(_), None)))
        {
            return;
        }
        let inside = count_words(block.to_token_stream());
        let items = take_items(block);
        if items
            .iter()
            .all(|item| matches!(item, Item::Use(_) | Item::Const(_) | Item::Type(_)))
        {
            return self.block.items.extend(items);
        }
        for item in items {
            let mut names: Vec<_> = name(&item).into_iter().cloned().collect();
            if let Item::Use(import) = &item {
                imported_names(&import.tree, &mut names);
            }
            for name in names.iter().filter(|name| {
                *name != "_"
                    && inside.get(&name.to_string()) != self.items.words.get(&name.to_string())
            }) {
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
        self.items.hoisted.push(item);
    }

    /// Pushes the call of an unknown macro, which may declare locals. If it is given the name of an outer
    /// one, it asks for a check that this is the same local afterwards.
    pub(super) fn macro_statement(&mut self, mut stmt: Stmt) {
        let (span, mut code) = (stmt.span(), self.code(&mut stmt));
        code.hides_a_local = Some(span);
        let mentions = code.mentions().into_iter();
        let named = mentions.filter(|it| it.indirect && it.steps.is_empty() && it.site.is_some());
        let (locals, first) = (&self.env.scopes.locals, self.block.locals.start);
        let outer = named
            .map(|it| it.local)
            .filter(|&id| id.0 < first && locals[id].is_plain());
        let (stmt, named) = (self.next, Vec::from_iter(BTreeSet::from_iter(outer)));
        let call = (!named.is_empty()).then_some(MacroCall { stmt, span, named });
        self.offers.macro_calls.extend(call);
        self.push(Kind::Code(code, Vec::new()));
    }

    /// A macro can name the locals before it, so it stays among them.
    pub(super) fn macro_definition(&mut self, definition: syn::ItemMacro) {
        let Some(name) = definition.ident.clone() else {
            return;
        };
        let named = self.env.named_in(definition.mac.tokens.clone());
        let definition = Item::Macro(definition);
        self.env.check_item(&definition);
        let statement = self.reserve();
        let id = self.env.scopes.declare(
            name,
            Origin::Macro(definition.into_token_stream(), named),
            self.next,
        );
        self.push_at(statement, Kind::Declare(id));
    }
}

fn imported_names(tree: &syn::UseTree, names: &mut Vec<Ident>) {
    match tree {
        syn::UseTree::Path(path) => imported_names(&path.tree, names),
        syn::UseTree::Name(name) => names.push(name.ident.clone()),
        syn::UseTree::Rename(renamed) => names.push(renamed.rename.clone()),
        syn::UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| imported_names(tree, names)),
        syn::UseTree::Glob(_) => {}
    }
}
