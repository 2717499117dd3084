//! The variants, fields and type parameters of the two generated enums.
//!
//! No local has a known type, so each gets a type parameter, and rustc infers it.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::format_ident;

use crate::analyse::{Carry, Plan};
use crate::front::context::Context;
use crate::ir::locals::LocalId;
use crate::ir::{Body, DeferId, StmtId, YieldId};
use crate::syntax::names::{camel_case, text};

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
    /// Where each yield stands among the states, and each join after them.
    yield_index: BTreeMap<YieldId, usize>,
    join_index: BTreeMap<StmtId, usize>,
    parameters: BTreeMap<Content, Ident>,
}

impl Layout {
    pub fn new(context: &Context, body: &Body, plan: &Plan<'_>) -> Self {
        let state = match &context.args.name {
            Some(name) => format_ident!("__{}State", name, span = Span::call_site()),
            None => format_ident!("__State"),
        };
        let slots = plan.slots.locals.clone();
        let cleans_up_on_drop = !context.args.is_coroutine() && !plan.cancels.is_empty();
        let holder = if slots.is_empty() && !cleans_up_on_drop && plan.chapters.count() == 1 {
            state.clone()
        } else {
            format_ident!("{state}AndSlots")
        };
        let start = variant(
            format_ident!("Start"),
            body,
            body.parameters
                .iter()
                .copied()
                .map(Content::Local)
                .collect(),
            &|local| plan.slots.slot_of(local).is_some(),
        );
        let yield_variant = |id: YieldId, carry: &Carry| {
            let this = &body.yields[id.0];
            let name = this
                .name
                .as_ref()
                .map_or_else(|| format!("Yield{}", id.0 + 1), text);
            let mut variant = variant(
                identifier(&name),
                body,
                contents(body, carry, Some(id)),
                &|local| plan.slots.slot_of(local).is_some(),
            );
            variant.chapter = plan.chapters.containing(carry.at);
            if !this.stores_operand() {
                let waiting = variant.fields.remove(0).name;
                variant.plain_wait =
                    (context.derives.has_serde() && context.args.is_coroutine()).then_some(waiting);
            }
            variant
        };
        let yields: BTreeMap<_, _> = plan
            .yields
            .iter()
            .map(|(&id, carry)| (id, yield_variant(id, carry)))
            .collect();
        let joins = plan
            .joins
            .iter()
            .zip(1_usize..)
            .map(|((&stmt, carry), number)| {
                let kind = if plan.loops.contains_key(&stmt) {
                    "Loop"
                } else {
                    "Join"
                };
                (
                    stmt,
                    variant(
                        format_ident!("{kind}{number}"),
                        body,
                        contents(body, carry, None),
                        &|local| plan.slots.residents.contains(&local),
                    ),
                )
            });
        let joins: BTreeMap<_, _> = joins.collect();

        let mut unique = Unique::default();
        let mut parameters = BTreeMap::new();
        for field in [&start]
            .into_iter()
            .chain(yields.values())
            .chain(joins.values())
            .flat_map(|variant| &variant.fields)
        {
            parameters
                .entry(field.content)
                .or_insert_with(|| identifier(&unique.name(&camel_case(&text(&field.name)), "")));
        }
        let yield_index = yields.keys().copied().zip(1..).collect();
        let join_index = joins.keys().copied().zip(yields.len() + 2..).collect();
        let fields = [&start]
            .into_iter()
            .chain(yields.values())
            .flat_map(|it| &it.fields);
        let mut held: BTreeSet<_> = fields.map(|field| field.content).collect();
        let mut unheld = BTreeSet::from_iter(slots.iter().flatten().copied());
        unheld.retain(|&id| held.insert(Content::Local(id)));
        for &id in &unheld {
            let name = unique.name(&camel_case(&body.locals[id].field), "");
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
            yield_index,
            join_index,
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
        due.map_or_else(
            || format_ident!("Done"),
            |id| format_ident!("Deferred{}", id.0 + 1),
        )
    }

    pub fn parameter(&self, content: Content) -> &Ident {
        &self.parameters[&content]
    }

    /// One for each thing that is [held](Self::held).
    pub fn all_parameters(&self) -> Vec<&Ident> {
        self.held.iter().map(|&it| self.parameter(it)).collect()
    }

    /// The number of a thing that is held. Number 0 is a wait that is not stored.
    pub fn number(&self, content: Content) -> usize {
        self.held.partition_point(|&other| other <= content)
    }

    /// The type parameters of the enum of `variants`, which lacks what is in slots.
    pub fn enum_parameters<'v>(&self, variants: impl Iterator<Item = &'v Variant>) -> Vec<&Ident> {
        let contents: BTreeSet<_> = variants
            .flat_map(Variant::own)
            .map(|field| field.content)
            .collect();
        contents
            .into_iter()
            .map(|content| self.parameter(content))
            .collect()
    }

    pub fn yield_index(&self, id: YieldId) -> usize {
        self.yield_index[&id]
    }

    pub fn done_index(&self) -> usize {
        self.yields.len() + 1
    }

    pub fn join_index(&self, stmt: StmtId) -> usize {
        self.join_index[&stmt]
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
        self.fields
            .first()
            .filter(|field| matches!(field.content, Content::Waiting(_)))
    }

    /// A pattern that binds nothing.
    pub fn any(&self, state: &Ident) -> TokenStream {
        let name = &self.name;
        code!(#state::#name { .. })
    }

    /// A pattern that binds only what it waits for, as `waiting`.
    pub fn peek(&self, state: &Ident) -> TokenStream {
        let (name, waiting) = (
            &self.name,
            self.waiting().map(|field| field.with(code!(waiting))),
        );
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
        let tokens: Vec<_> = value.clone().into_iter().collect();
        match &tokens[..] {
            [TokenTree::Ident(word)] if word == name => value,
            [TokenTree::Ident(first), TokenTree::Ident(word)] if word == name && first == "mut" => {
                value
            }
            _ => code!(#name: #value),
        }
    }
}

/// In the order in which repeats of a name are numbered, which is part of saves.
fn contents(body: &Body, carry: &Carry, waiting: Option<YieldId>) -> Vec<Content> {
    let is_early = |&&id: &&LocalId| !body.held_for_walks.contains(&(carry.at, id));
    let (early, late): (Vec<_>, Vec<_>) = carry.held.iter().partition(is_early);
    let [early, late] = [early, late].map(|it| it.into_iter().map(Content::Local));
    early
        .chain(waiting.map(Content::Waiting))
        .chain(late)
        .collect()
}

fn variant(
    name: Ident,
    body: &Body,
    contents: Vec<Content>,
    is_in_slot: &dyn Fn(LocalId) -> bool,
) -> Variant {
    let mut unique = Unique::default();
    let field = |content: Content| {
        let name = content
            .local()
            .map_or("waiting", |id| &body.locals[id].field);
        let name = identifier(&unique.name(name, "_"));
        Field {
            name,
            content,
            is_in_slot: content.local().is_some_and(is_in_slot),
        }
    };
    let mut fields: Vec<_> = contents.into_iter().map(field).collect();
    fields.sort_by_key(|field| field.content.local().unwrap_or(LocalId(usize::MAX)));
    fields.reverse();
    Variant {
        name,
        chapter: 0,
        fields,
        plain_wait: None,
    }
}

/// Numbers the repeats of a name.
#[derive(Default)]
struct Unique {
    taken: BTreeSet<String>,
    repeats: BTreeMap<String, usize>,
}

impl Unique {
    fn name(&mut self, base: &str, separator: &str) -> String {
        let count = self.repeats.entry(base.into()).or_insert(1);
        let mut name = base.to_string();
        while !self.taken.insert(name.clone()) {
            *count += 1;
            name = format!("{base}{separator}{count}");
        }
        name
    }
}

/// Raw if it is a keyword.
fn identifier(name: &str) -> Ident {
    let span = Span::mixed_site();
    match name {
        "_" | "self" | "Self" | "super" | "crate" => Ident::new(&format!("{name}_"), span),
        "gen" => Ident::new_raw(name, span),
        _ if syn::parse2::<Ident>(TokenTree::from(Ident::new(name, span)).into()).is_err() => {
            Ident::new_raw(name, span)
        }
        _ => Ident::new(name, span),
    }
}
