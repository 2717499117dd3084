//! What an operand stands for beyond its own words: the constants that it names, and all that has
//! gone into the locals that it names.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Stmt};

use super::waits::{self, is_constant};
use super::words::Words;
use crate::resolve::{Binding, Sites};
use crate::syntax::macros::{self, Arguments, Known, Suspension};
use crate::syntax::names::text;
use crate::syntax::place::{self, bare};
use crate::syntax::tokens;

/// How many constants and options pass through one local. A chain of locals could double them.
const FOLLOWED: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Meaning {
    /// Of its words, floats aside, and of the locals that it names.
    pub hash: String,
    /// The hash of each item of the list in it, or else of each string.
    pub options: Vec<String>,
    /// A hash of what makes it, without the arguments of that.
    maker: Option<String>,
    /// In the order that they are written.
    constants: Vec<Constant>,
    /// The locals that have taken the value of a yield, and that it is worked out from.
    pub answers: BTreeSet<String>,
    /// The locals that it names and that a constant has gone into.
    pub carriers: Vec<String>,
}

impl Meaning {
    pub fn may_be_menu(&self) -> bool {
        self.options.len() > 1 || !self.constants.is_empty()
    }
}

#[derive(Clone)]
struct Constant {
    path: TokenStream,
    /// The imports and constants of the blocks around it, innermost first.
    scopes: Vec<TokenStream>,
}

/// What the runtime is to ask of a constant. Each is a method of its `Constant`.
#[derive(Clone, Copy)]
pub(super) enum Question {
    Signal,
    Value,
    /// As `Value`, unless it is an array, which a loop takes with it.
    MovedList,
    /// As `Value` of a list, and nothing of any other.
    List,
}

pub(super) struct Meanings<'s> {
    locals: BTreeMap<Binding, Meaning>,
    /// The answers that have gone into the locals of each name.
    pub answers: BTreeMap<String, BTreeSet<String>>,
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
            answers: BTreeMap::new(),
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

    /// Remembers that `value` goes into the locals `names`, beside what they have had so far.
    pub fn note(&mut self, names: &[Ident], value: &Expr) {
        let mut found = Found::default();
        found.visit_expr(value);
        let (has_yield, is_addition) = (found.has_yield, is_addition(value));
        let mut meaning = self.meaning(value.to_token_stream(), found);
        meaning.maker = self.maker(value);
        if is_addition {
            meaning.options.push(self.words(value).floats_aside());
        }
        for name in names {
            let (Some(binding), mut meaning) = (self.sites.binding(name), meaning.clone()) else {
                continue;
            };
            let name = text(&self.sites.name(name));
            meaning.answers.extend(has_yield.then(|| name.clone()));
            if let Some(earlier) = self.locals.remove(&binding).filter(|_| !is_addition) {
                meaning.hash = Words::joined([&earlier.hash, &meaning.hash]);
                meaning
                    .options
                    .splice(..0, earlier.options.into_iter().take(FOLLOWED));
                meaning
                    .constants
                    .splice(..0, earlier.constants.into_iter().take(FOLLOWED));
                meaning.answers.extend(earlier.answers);
            }
            (self.answers.entry(name).or_default()).extend(meaning.answers.clone());
            self.locals.insert(binding, meaning);
        }
    }

    pub fn of_yield(&self, call: &Macro) -> Meaning {
        let operands = Suspension::parse(call).map_or(Vec::new(), |it| it.operands);
        let operands: Vec<_> = operands.iter().map(waits::without_point).collect();
        let mut found = Found::default();
        operands.iter().for_each(|operand| found.whole(operand));
        let name = call.path.segments.last().map(|last| &last.ident);
        self.meaning(code!(#name #(#operands),*), found)
    }

    /// Tells the function, type, field or local that a wait comes from. `None` for a constant, which
    /// is known by its value, and for what can only be a number.
    pub fn maker(&self, wait: &Expr) -> Option<String> {
        let hash = |tokens: TokenStream| Some(self.words(tokens).exact());
        match bare(waits::without_point(wait)) {
            Expr::Path(it) if is_constant(&it.path) => None,
            Expr::Path(it) => match it.path.get_ident().and_then(|name| self.known(name)) {
                Some(local) => local.maker.clone(),
                None => hash(it.to_token_stream()),
            },
            Expr::Call(call) if waits::is_constant_signal(call) => None,
            Expr::Call(call) => hash(without_modules(&call.func)),
            Expr::MethodCall(call) => {
                let method = self.words(&call.method).exact();
                Some(Words::joined([&self.maker(&call.receiver)?, &method]))
            }
            Expr::Field(field) => hash(field.to_token_stream()),
            Expr::Struct(value) => hash(value.path.segments.last().to_token_stream()),
            _ => None,
        }
    }

    /// The probes of the constant lists in which a loop over `items` may save only a position, and
    /// whether it borrows the first. A range may be one of indices. A copy is saved whole.
    pub fn lists(&mut self, items: &Expr) -> (Vec<usize>, bool) {
        const COPIES: [&str; 5] = ["to_vec", "to_owned", "to_string", "clone", "collect"];
        let (mut root, mut is_borrowed, mut others) = (bare(items), false, Vec::new());
        loop {
            let (inner, borrows) = match root {
                Expr::MethodCall(call) if COPIES.iter().any(|it| call.method == it) => {
                    return (others, false);
                }
                Expr::MethodCall(call) if call.method == "into_iter" => {
                    is_borrowed = false;
                    (&call.receiver, false)
                }
                Expr::MethodCall(call) => {
                    let is_joined = call.method == "zip" || call.method == "chain";
                    for other in call.args.iter().filter(|_| is_joined) {
                        others.extend(self.lists(other).0);
                    }
                    (&call.receiver, true)
                }
                Expr::Reference(borrow) => (&borrow.expr, true),
                Expr::Index(index) => (&index.expr, true),
                Expr::Field(field) => (&field.base, false),
                Expr::Unary(unary) => (&unary.expr, false),
                Expr::Path(_) | Expr::Lit(_) => break,
                Expr::Range(_) => return ([self.bounds(root), others].concat(), false),
                _ => return (others, false),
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
        let meaning = self.meaning(TokenStream::new(), found);
        ([self.ask(&meaning, question), others].concat(), is_borrowed)
    }

    /// The probes of the constant lists that a range or a loop's test depends on.
    pub fn bounds(&mut self, bounds: &Expr) -> Vec<usize> {
        let mut found = Found::default();
        found.visit_expr(bounds);
        self.ask(&self.meaning(TokenStream::new(), found), Question::List)
    }

    /// The numbers of the probes that ask this of its constants.
    pub fn ask(&mut self, meaning: &Meaning, question: Question) -> Vec<usize> {
        let constants = meaning.constants.iter();
        constants.map(|it| self.probe(it, question)).collect()
    }

    fn words(&self, tokens: impl ToTokens) -> Words {
        Words::of(self.sites.restore(tokens.into_token_stream()))
    }

    fn known(&self, name: &Ident) -> Option<&Meaning> {
        self.locals.get(&self.sites.binding(name)?)
    }

    fn meaning(&self, written: TokenStream, found: Found) -> Meaning {
        let (mut words, mut meaning) = (self.words(written), Meaning::default());
        for name in &found.named {
            let Some(local) = self.known(name) else {
                continue;
            };
            words.push(&local.hash);
            meaning.constants.extend_from_slice(&local.constants);
            meaning.options.extend_from_slice(&local.options);
            meaning.constants.truncate(FOLLOWED);
            meaning.options.truncate(FOLLOWED);
            meaning.answers.extend(local.answers.iter().cloned());
            let is_carrier = !local.constants.is_empty();
            (meaning.carriers).extend(is_carrier.then(|| text(&self.sites.name(name))));
        }
        let own = match found.list {
            None if meaning.options.is_empty() => found.strings,
            list => list.unwrap_or_default(),
        };
        (meaning.options).extend(own.iter().map(|it| self.words(it).floats_aside()));
        for path in found.constants {
            if self.sites.within(path.clone()).is_empty() {
                let scopes = self.scopes.iter().rev().filter(|items| !items.is_empty());
                let scopes = scopes.cloned().collect();
                meaning.constants.push(Constant { path, scopes });
            }
        }
        meaning.hash = words.floats_aside();
        meaning
    }

    fn probe(&mut self, Constant { path, scopes }: &Constant, question: Question) -> usize {
        let method = match question {
            Question::Signal => code!(signal),
            Question::Value => code!(value),
            Question::MovedList => code!(moved_list),
            Question::List => code!(list),
        };
        let mut probe = code!((&&&&&__co::saved::Constant(&#path)).#method());
        for items in scopes {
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

/// Whether it adds to the list that it is called on.
pub(super) fn is_addition(expr: &Expr) -> bool {
    const ADDING: [&str; 3] = ["push", "insert", "extend"];
    matches!(expr, Expr::MethodCall(call) if ADDING.iter().any(|it| call.method == it))
}

/// A function may move to another module.
fn without_modules(callee: &Expr) -> TokenStream {
    let Expr::Path(callee) = callee else {
        return callee.to_token_stream();
    };
    let (all, mut kept) = (&callee.path.segments, TokenStream::new());
    for (segment, nth) in all.iter().zip(1..) {
        if nth == all.len() || text(&segment.ident).starts_with(char::is_uppercase) {
            segment.to_tokens(&mut kept);
        }
    }
    kept
}

/// What one expression has in it, outside its closures.
#[derive(Default)]
struct Found {
    constants: Vec<TokenStream>,
    named: Vec<Ident>,
    /// The items of all its lists.
    list: Option<Vec<Expr>>,
    strings: Vec<Expr>,
    has_yield: bool,
}

impl Found {
    /// `Type::CONSTANT` may need its surroundings to tell the type's arguments, and a probe has none.
    /// So it counts only here, where it stands alone: as an operand, a part, a loop's list, a receiver,
    /// or what is indexed.
    fn whole(&mut self, expr: &Expr) {
        let parts = waits::parts(expr);
        match bare(waits::without_point(expr)) {
            Expr::Path(path) if is_constant(&path.path) => {
                self.constants.push(path.to_token_stream());
            }
            _ if !parts.is_empty() => {
                self.list.get_or_insert_default().extend(parts.clone());
                parts.iter().for_each(|part| self.whole(part));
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
                (self.list.get_or_insert_default()).extend(all.elems.iter().cloned());
                visit::visit_expr(self, expr);
            }
            Expr::MethodCall(call) if call.method != "at" && call.method != "into" => {
                self.whole(&call.receiver);
                call.args.iter().for_each(|it| self.visit_expr(it));
            }
            Expr::Index(it) => {
                self.whole(&it.expr);
                self.visit_expr(&it.index);
            }
            Expr::Closure(_) | Expr::Unsafe(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        let known = Known::of(call);
        self.has_yield |= known.is_some_and(Known::suspends);
        if known == Some(Known::Values) && macros::name(call) == "vec" {
            let items = Arguments::parse(call.tokens.clone()).map_or(Vec::new(), |it| it.list);
            self.list.get_or_insert_default().extend(items.clone());
            items.iter().for_each(|item| self.visit_expr(item));
        }
    }

    /// A probe could not name what a block's own items bring in.
    fn visit_block(&mut self, block: &Block) {
        let outside = self.constants.len();
        visit::visit_block(self, block);
        if block.stmts.iter().any(|it| matches!(it, Stmt::Item(_))) {
            self.constants.truncate(outside);
        }
    }

    fn visit_item(&mut self, _: &Item) {}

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
