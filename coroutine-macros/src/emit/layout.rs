//! The variants, fields and type parameters of the two generated enums.
//!
//! No local has a known type, so each gets a type parameter, and rustc infers it.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::format_ident;

use crate::analyse::{Carry, Plan};
use crate::front::Context;
use crate::ir::{Body, DeferId, LocalId, StmtId, YieldId};
use crate::syntax::names::{Names, camel_case, text};
use crate::syntax::tokens::is_one_of;

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Local(LocalId),
    /// What a yield waits for.
    Waiting(YieldId),
}

impl Content {
    pub fn local(self) -> Option<LocalId> {
        match self {
            Self::Local(local) => Some(local),
            Self::Waiting(_) => None,
        }
    }
}

#[derive(PartialEq)]
pub struct Field {
    pub name: Ident,
    pub content: Content,
    /// Whether it is beside the enum, and not in the variant.
    pub is_in_slot: bool,
}

pub struct Variant {
    pub name: Ident,
    /// Its place among the start, the yields, the end and the joins.
    pub index: usize,
    /// Which enum has it, if the script is long.
    pub chapter: usize,
    /// Innermost first, which is the order in which they are dropped.
    pub fields: Vec<Field>,
    /// What a save calls the wait, if the machine does not store it.
    pub plain_wait: Option<Ident>,
}

pub struct Layout {
    /// The name of the state enum. In a long script it is an alias, for the enum of one chapter.
    pub state: Ident,
    pub chapters: usize,
    /// The type of all the data: that enum, or a struct of it and the slots.
    pub holder: Ident,
    /// The locals of each slot.
    pub slots: Vec<Vec<LocalId>>,
    /// Those of them that no state holds. They are there only for a `defer!` after a panic.
    pub unheld: BTreeSet<LocalId>,
    pub start: Variant,
    pub yields: BTreeMap<YieldId, Variant>,
    /// The variants of the enum that takes locals from one segment to another within a resume.
    pub joins: BTreeMap<StmtId, Variant>,
    /// Whether it is a generator with a `defer!` to run when it is dropped.
    pub cleans_up_on_drop: bool,
    /// All that the states and slots hold, in order.
    pub held: Vec<Content>,
    parameters: BTreeMap<Content, Ident>,
}

impl Layout {
    pub fn new(context: &Context, plan: &Plan<'_>) -> Self {
        let state = match &context.args.name {
            Some(name) => format_ident!("__{}State", name, span = Span::call_site()),
            None => format_ident!("__State"),
        };
        let (body, slots) = (plan.body, plan.slots.locals.clone());
        let cleans_up_on_drop = !context.args.is_coroutine() && !plan.cancels.is_empty();
        let holder = if slots.is_empty() && !cleans_up_on_drop && plan.chapters.count() == 1 {
            state.clone()
        } else {
            format_ident!("{state}AndSlots")
        };
        let has_slot = |local| plan.slots.slot_of(local).is_some();
        let arguments = body.parameters.iter().map(|&id| Content::Local(id));
        let start = variant("Start", 0, body, arguments.collect(), &has_slot);
        let (mut yields, mut joins) = (BTreeMap::new(), BTreeMap::new());
        for (&id, carry) in &plan.yields {
            let (this, contents) = (&body.yields[id.0], contents(body, carry, Some(id)));
            let name = (this.name.as_ref()).map_or(format!("Yield{}", id.0 + 1), text);
            let mut variant = variant(&name, yields.len() + 1, body, contents, &has_slot);
            variant.chapter = plan.chapters.containing(carry.at);
            if !this.stores_operand() {
                let is_saved = context.derives.has_serde() && context.args.is_coroutine();
                variant.plain_wait = is_saved.then_some(variant.fields.remove(0).name);
            }
            yields.insert(id, variant);
        }
        for ((&stmt, carry), number) in plan.joins.iter().zip(1..) {
            let name = match plan.loops.contains_key(&stmt) {
                true => format!("Loop{number}"),
                false => format!("Join{number}"),
            };
            let (index, contents) = (yields.len() + 1 + number, contents(body, carry, None));
            let is_resident = |local| plan.slots.residents.contains(&local);
            joins.insert(stmt, variant(&name, index, body, contents, &is_resident));
        }

        let (mut names, mut parameters) = (Names::default(), BTreeMap::new());
        let states = [&start].into_iter().chain(yields.values());
        for field in (states.clone().chain(joins.values())).flat_map(|it| &it.fields) {
            let name = || identifier(&names.fresh(&camel_case(&text(&field.name))));
            parameters.entry(field.content).or_insert_with(name);
        }
        let mut held = BTreeSet::from_iter(states.flat_map(|it| &it.fields).map(|it| it.content));
        let mut unheld = BTreeSet::from_iter(slots.iter().flatten().copied());
        unheld.retain(|&id| held.insert(Content::Local(id)));
        for &id in &unheld {
            let name = names.fresh(&camel_case(&body.locals[id].field));
            parameters.insert(Content::Local(id), identifier(&name));
        }
        Self {
            held: held.into_iter().collect(),
            state,
            chapters: plan.chapters.count(),
            holder,
            slots,
            unheld,
            cleans_up_on_drop,
            start,
            yields,
            joins,
            parameters,
        }
    }

    pub fn states(&self) -> impl Iterator<Item = &Variant> {
        [&self.start].into_iter().chain(self.yields.values())
    }

    /// Whether the enum is only a field of the machine's data.
    pub fn has_holder(&self) -> bool {
        self.holder != self.state
    }

    /// The variant that stands in while the body runs. After a panic it tells which `defer!` is due.
    pub fn running(&self, due: Option<DeferId>) -> Ident {
        let deferred = due.map(|id| format_ident!("Deferred{}", id.0 + 1));
        deferred.unwrap_or(format_ident!("Done"))
    }

    pub fn parameter(&self, content: Content) -> &Ident {
        &self.parameters[&content]
    }

    /// One for each thing that is [held](Self::held).
    pub fn all_parameters(&self) -> Vec<&Ident> {
        self.held.iter().map(|&it| self.parameter(it)).collect()
    }

    /// Among all that is held.
    pub fn position(&self, content: Content) -> usize {
        self.held.partition_point(|&other| other < content)
    }

    /// What the runtime calls it. Number 0 is a wait that is not stored.
    pub fn number(&self, content: Content) -> Literal {
        Literal::usize_unsuffixed(self.position(content) + 1)
    }

    /// The type parameters of the enum of `variants`, which lacks what is in slots.
    pub fn enum_parameters<'v>(&self, variants: impl Iterator<Item = &'v Variant>) -> Vec<&Ident> {
        let contents = BTreeSet::from_iter(variants.flat_map(Variant::own).map(|it| it.content));
        contents.into_iter().map(|it| self.parameter(it)).collect()
    }

    pub fn yield_index(&self, id: YieldId) -> usize {
        self.yields[&id].index
    }

    pub fn done_index(&self) -> usize {
        self.yields.len() + 1
    }

    /// `Name { field: Type, .. }`
    pub fn declare(&self, variant: &Variant) -> TokenStream {
        let name = &variant.name;
        let names = variant.own().map(|field| &field.name);
        let types = variant.own().map(|field| self.parameter(field.content));
        code!(#name { #(#names: #types),* })
    }
}

impl Variant {
    /// The fields that the enum has.
    pub fn own(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| !field.is_in_slot)
    }

    pub fn in_slots(&self) -> impl Iterator<Item = LocalId> {
        let fields = self.fields.iter().filter(|field| field.is_in_slot);
        fields.filter_map(|field| field.content.local())
    }

    pub fn waiting(&self) -> Option<&Field> {
        (self.fields.first()).filter(|it| it.content.local().is_none())
    }

    /// A pattern that binds nothing.
    pub fn any(&self, state: &Ident) -> TokenStream {
        let name = &self.name;
        code!(#state::#name { .. })
    }

    /// A pattern that binds only what it waits for, as `waiting`.
    pub fn peek(&self, state: &Ident) -> TokenStream {
        let name = &self.name;
        let waiting = self.waiting().map(|field| field.with(code!(waiting)));
        let rest = (waiting.is_none() || self.own().count() > 1).then(|| code!(..));
        let fields = waiting.into_iter().chain(rest);
        code!(#state::#name { #(#fields),* })
    }

    /// `Name { field: value, .. }`
    pub fn construct(&self, mut value: impl FnMut(Content) -> TokenStream) -> TokenStream {
        let name = &self.name;
        let fields = self.own().map(|field| field.with(value(field.content)));
        code!(#name { #(#fields),* })
    }
}

impl Field {
    /// `name: value`, in shorthand where that means the same.
    pub fn with(&self, value: TokenStream) -> TokenStream {
        let name = &self.name;
        let words = value.clone().into_iter();
        let mut words = words.skip_while(|it| is_one_of(it, &["mut"]));
        match (words.next(), words.next()) {
            (Some(TokenTree::Ident(word)), None) if word == *name => value,
            _ => code!(#name: #value),
        }
    }
}

/// In the order in which repeats of a name are numbered, which is part of saves.
fn contents(body: &Body, carry: &Carry, waiting: Option<YieldId>) -> Vec<Content> {
    let is_early = |&&id: &&LocalId| !body.held_for_walks.contains(&(carry.at, id));
    let (early, late): (Vec<_>, Vec<_>) = carry.held.iter().partition(is_early);
    let [early, late] = [early, late].map(|it| it.into_iter().map(Content::Local));
    let waiting = waiting.map(Content::Waiting);
    early.chain(waiting).chain(late).collect()
}

fn variant(
    name: &str,
    index: usize,
    body: &Body,
    contents: Vec<Content>,
    is_in_slot: &dyn Fn(LocalId) -> bool,
) -> Variant {
    let mut names = Names::default();
    let field = |content: Content| {
        let name = (content.local()).map_or("waiting", |id| &body.locals[id].field);
        Field {
            name: identifier(&names.numbered(name, "_")),
            content,
            is_in_slot: content.local().is_some_and(is_in_slot),
        }
    };
    let mut fields: Vec<_> = contents.into_iter().map(field).collect();
    fields.sort_by_key(|field| std::cmp::Reverse(field.content));
    Variant {
        name: identifier(name),
        index,
        chapter: 0,
        fields,
        plain_wait: None,
    }
}

/// Raw if it is a keyword.
fn identifier(name: &str) -> Ident {
    let (word, span) = (Ident::new(name, Span::mixed_site()), Span::mixed_site());
    match name {
        "_" | "self" | "Self" | "super" | "crate" => Ident::new(&format!("{name}_"), span),
        _ if name == "gen" || syn::parse2::<Ident>(code!(#word)).is_err() => {
            Ident::new_raw(name, span)
        }
        _ => word,
    }
}
