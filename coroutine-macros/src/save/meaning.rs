//! What an operand stands for beyond its own words: the constants that it names, and the lists and
//! signals that reach it through a local.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Stmt};

use super::waits::{self, is_constant};
use super::words::Words;
use crate::resolve::{Binding, Sites};
use crate::syntax::macros::{self, Arguments, Known, Suspension};
use crate::syntax::place::{self, bare};
use crate::syntax::{patterns, tokens};

/// How many constants and options pass through one local. A chain of locals could double them.
const FOLLOWED: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Meaning {
    /// Of its words, floats aside, and of the locals that it names.
    pub hash: String,
    /// The hash of each item of the list in it, or else of each string.
    pub options: Vec<String>,
    /// The numbers of its probes, in the order that they are written.
    constants: Vec<usize>,
}

impl Meaning {
    pub fn constants(&self) -> String {
        let numbers: Vec<_> = self.constants.iter().map(usize::to_string).collect();
        numbers.join(",")
    }

    pub fn may_be_menu(&self) -> bool {
        self.options.len() > 1 || !self.constants.is_empty()
    }
}

/// What a `for` goes over, if a save may have only a position in it.
pub(super) struct List {
    pub is_borrowed: bool,
    pub meaning: Meaning,
}

/// What the runtime is to ask of a constant. Each is a method of its `Constant`.
#[derive(Clone, Copy)]
enum Question {
    Signal,
    Value,
    /// As `Value`, unless it is an array, which a loop takes with it.
    MovedList,
}

pub(super) struct Meanings<'s> {
    locals: BTreeMap<Binding, Meaning>,
    /// The imports and constants of each open block, which a probe repeats.
    scopes: Vec<TokenStream>,
    /// The body's other items, which are out of a probe's reach.
    hidden: BTreeSet<Ident>,
    probes: Vec<TokenStream>,
    numbers: BTreeMap<String, usize>,
    sites: &'s Sites,
}

impl<'s> Meanings<'s> {
    pub fn new(body: &Block, sites: &'s Sites) -> Self {
        let mut hidden = Hidden::default();
        hidden.visit_block(body);
        Self {
            locals: BTreeMap::new(),
            scopes: Vec::new(),
            hidden: hidden.0,
            probes: Vec::new(),
            numbers: BTreeMap::new(),
            sites,
        }
    }

    pub fn into_probes(self) -> Vec<TokenStream> {
        self.probes
    }

    pub fn enter(&mut self, block: &Block) {
        let is_repeated = |it: &&Stmt| matches!(it, Stmt::Item(Item::Use(_) | Item::Const(_)));
        let items = block.stmts.iter().filter(is_repeated);
        self.scopes.push(code!(#(#items)*));
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    /// Remembers a statement that puts a list, a constant or a signal in a local, or adds to a list.
    pub fn note(&mut self, stmt: &Stmt) {
        let (name, value, adds) = match stmt {
            Stmt::Local(syn::Local {
                pat,
                init: Some(init),
                ..
            }) => (
                patterns::single_name(pat).map(|it| &it.ident),
                &*init.expr,
                false,
            ),
            Stmt::Expr(whole @ Expr::MethodCall(call), _)
                if ["push", "insert", "extend"]
                    .iter()
                    .any(|it| call.method == it) =>
            {
                (place::single_name(&call.receiver), whole, true)
            }
            _ => return,
        };
        let Some(binding) = name.and_then(|name| self.sites.binding(name)) else {
            return;
        };
        let mut found = Found::default();
        found.visit_expr(value);
        let words = Words::of(value.to_token_stream());
        let is_constant = matches!(bare(value), Expr::Path(_)) && !found.constants.is_empty();
        let is_followed = match adds {
            true => self.locals.contains_key(&binding),
            false => is_constant || found.list.is_some() || words.has("Vec") || words.has("Signal"),
        };
        if is_followed {
            let mut meaning = self.meaning(value.to_token_stream(), found, Question::Value);
            if adds {
                meaning.options.push(self.words(value).floats_aside());
            }
            self.locals.insert(binding, meaning);
        }
    }

    pub fn of_yield(&mut self, call: &Macro, is_used: bool) -> Meaning {
        let operands = Suspension::parse(call).map_or(Vec::new(), |it| it.operands);
        let operands: Vec<_> = operands.iter().map(waits::without_point).collect();
        let mut found = Found::default();
        operands.iter().for_each(|operand| found.whole(operand));
        let question = if is_used {
            Question::Value
        } else {
            Question::Signal
        };
        let name = call.path.segments.last().map(|last| &last.ident);
        self.meaning(code!(#name #(#operands),*), found, question)
    }

    /// `None` for a range, a list that is written in place, and a copy, which are saved whole.
    pub fn list(&mut self, items: &Expr) -> Option<List> {
        const COPIES: [&str; 5] = ["to_vec", "to_owned", "to_string", "clone", "collect"];
        let (mut root, mut is_borrowed) = (bare(items), false);
        loop {
            let (inner, borrows) = match root {
                Expr::MethodCall(call) if COPIES.iter().any(|it| call.method == it) => return None,
                Expr::MethodCall(call) if call.method == "into_iter" => {
                    is_borrowed = false;
                    (&call.receiver, false)
                }
                Expr::MethodCall(call) => (&call.receiver, true),
                Expr::Reference(borrow) => (&borrow.expr, true),
                Expr::Index(index) => (&index.expr, true),
                Expr::Field(field) => (&field.base, false),
                Expr::Unary(unary) => (&unary.expr, false),
                Expr::Path(_) | Expr::Lit(_) => break,
                _ => return None,
            };
            (root, is_borrowed) = (bare(inner), is_borrowed || borrows);
        }
        let mut found = Found::default();
        found.whole(root);
        found.named.clear();
        let question = if is_borrowed {
            Question::Value
        } else {
            Question::MovedList
        };
        let meaning = self.meaning(TokenStream::new(), found, question);
        Some(List {
            is_borrowed,
            meaning,
        })
    }

    fn words(&self, tokens: impl ToTokens) -> Words {
        Words::of(self.sites.restore(tokens.into_token_stream()))
    }

    fn known(&self, name: &Ident) -> Option<&Meaning> {
        self.locals.get(&self.sites.binding(name)?)
    }

    fn meaning(&mut self, written: TokenStream, found: Found, question: Question) -> Meaning {
        let (mut words, mut meaning) = (self.words(written), Meaning::default());
        for local in found.named.iter().filter_map(|name| self.known(name)) {
            words.push(&local.hash);
            meaning
                .constants
                .extend(local.constants.iter().take(FOLLOWED));
            meaning
                .options
                .extend(local.options.iter().take(FOLLOWED).cloned());
        }
        if found.list.is_some() || meaning.options.is_empty() {
            let options = found.list.unwrap_or(found.strings);
            meaning.options = options
                .iter()
                .map(|it| self.words(it).floats_aside())
                .collect();
        }
        for constant in found.constants {
            if self.sites.within(constant.clone()).is_empty() {
                meaning.constants.push(self.probe(constant, question));
            }
        }
        meaning.hash = words.floats_aside();
        meaning
    }

    /// The number of the expression that asks this of `constant`.
    fn probe(&mut self, constant: TokenStream, question: Question) -> usize {
        let method = match question {
            Question::Signal => code!(signal),
            Question::Value => code!(value),
            Question::MovedList => code!(moved_list),
        };
        let mut probe = code!((&&&&&__co::saved::Constant(&#constant)).#method());
        for items in self.scopes.iter().rev().filter(|items| !items.is_empty()) {
            probe = code!({ #items #probe });
        }
        let mut is_hidden = !self.sites.free_in(probe.clone()).is_empty();
        tokens::for_each_ident(probe.clone(), &mut |name| {
            is_hidden |= self.hidden.contains(name)
        });
        probe = match is_hidden {
            true => code!(__co::saved::Digest::Unseen),
            false => self.sites.restore(probe),
        };
        *self.numbers.entry(probe.to_string()).or_insert_with(|| {
            self.probes.push(probe);
            self.probes.len() - 1
        })
    }
}

/// What one expression has in it, outside its closures and blocks.
#[derive(Default)]
struct Found {
    constants: Vec<TokenStream>,
    named: Vec<Ident>,
    /// The items of its first list.
    list: Option<Vec<Expr>>,
    strings: Vec<Expr>,
}

impl Found {
    /// `Type::CONSTANT` may need its surroundings to tell the type's arguments, and a probe has none.
    /// So it counts only here, where it stands alone: as an operand, a part, or a loop's list.
    fn whole(&mut self, expr: &Expr) {
        let parts = waits::parts(expr);
        match bare(waits::without_point(expr)) {
            Expr::Path(path) if is_constant(&path.path) => {
                self.constants.push(path.to_token_stream());
            }
            _ if !parts.is_empty() => {
                parts.iter().for_each(|part| self.whole(part));
                self.list = Some(parts);
            }
            _ => self.visit_expr(expr),
        }
    }
}

impl Visit<'_> for Found {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(path) if is_constant(&path.path) => {
                let owner = path
                    .path
                    .segments
                    .iter()
                    .rev()
                    .nth(1)
                    .map(|it| it.ident.to_string());
                let is_type = |name: String| name.starts_with(char::is_uppercase) && name != "Self";
                if path.qself.is_none() && !owner.is_some_and(is_type) {
                    self.constants.push(path.to_token_stream());
                }
            }
            Expr::Path(_) => self.named.extend(place::single_name(expr).cloned()),
            Expr::Call(call) if waits::is_constant_signal(call) => {
                self.constants.push(call.to_token_stream());
            }
            Expr::Call(call) => call.args.iter().for_each(|it| self.visit_expr(it)),
            Expr::Lit(it) if matches!(it.lit, syn::Lit::Str(_)) => self.strings.push(expr.clone()),
            Expr::Array(all) => {
                self.list
                    .get_or_insert_with(|| all.elems.iter().cloned().collect());
                visit::visit_expr(self, expr);
            }
            Expr::Closure(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        if Known::of(call) == Some(Known::Values) && macros::name(call) == "vec" {
            let items = Arguments::parse(call.tokens.clone()).map_or(Vec::new(), |it| it.list);
            self.list.get_or_insert_with(|| items.clone());
            items.iter().for_each(|item| self.visit_expr(item));
        }
    }

    fn visit_block(&mut self, _: &Block) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}

/// The names of a body's items, other than its imports and constants.
#[derive(Default)]
struct Hidden(BTreeSet<Ident>);

impl Visit<'_> for Hidden {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Enum(it) => &it.ident,
            Item::Fn(it) => &it.sig.ident,
            Item::Mod(it) => &it.ident,
            Item::Static(it) => &it.ident,
            Item::Struct(it) => &it.ident,
            Item::Trait(it) => &it.ident,
            Item::Type(it) => &it.ident,
            Item::Union(it) => &it.ident,
            _ => return,
        };
        self.0.insert(name.clone());
    }
}
