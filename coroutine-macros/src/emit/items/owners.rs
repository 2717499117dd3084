//! The code that renames the entities in a state, which only a game with an engine's plugin gets.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::emit::Machine;
use crate::emit::layout::Content;
use crate::front::context::MAPS_OWNERS;
use crate::ir::locals::{LocalId, Shape};
use crate::ir::{Block, Kind, Operand, Protocol};
use crate::syntax::{tokens, types};

/// The steps of a search through a wait: its wrapper, the instruction, and what that has heard.
const WAIT_STEPS: usize = 4;
/// The same through a loop's adapters to its items.
const CURSOR_STEPS: usize = 8;
/// What each combinator adds, and each of its parts, which has a wait and an output.
const COMBINATOR_STEPS: usize = 6;
const MOST_STEPS: usize = 250;

impl Machine<'_> {
    /// The statement that adds the closure to `body`.
    pub fn with_owner_closure(&self) -> Option<TokenStream> {
        let searches = self.searches()?;
        Some(code!(let body = __co::owners::mapping(&start, body, |state, map| { #searches });))
    }

    /// The same as a method, for a machine whose type has a name.
    pub fn owner_method(&self) -> Option<TokenStream> {
        let searches = self.searches()?;
        Some(code! {
            fn map_owners(&mut self, map: &mut __co::owners::OwnerMap<'_>) {
                let state = &mut self.state;
                #searches
            }
        })
    }

    /// A pattern for all of the data, which finds `content` in one of its `variants` or in its slot.
    fn holding(&self, content: Content, variants: &[TokenStream]) -> TokenStream {
        let (layout, holder) = (self.layout, &self.layout.holder);
        if layout.slots.is_empty() {
            return code!(#(#variants)|*);
        }
        let in_enum = (!variants.is_empty()).then(|| code!(#holder { state: #(#variants)|*, .. }));
        let in_slot = match content {
            Content::Local(local) if layout.slots.iter().any(|slot| slot.contains(&local)) => {
                let (slot, filled) = layout.slot(local, &code!(held));
                Some(code!(#holder { #slot: #filled, .. }))
            }
            _ => None,
        };
        let places = in_enum.into_iter().chain(in_slot);
        code!(#(#places)|*)
    }

    /// One for each local, however many states hold it.
    fn searches(&self) -> Option<TokenStream> {
        if !MAPS_OWNERS {
            return None;
        }
        let Self {
            context,
            body,
            layout,
            ..
        } = self;
        let (state, mut holders) = (&layout.state, BTreeMap::new());
        for variant in layout.states() {
            for field in &variant.fields {
                let (variant, name) = (&variant.name, &field.name);
                let patterns: &mut Vec<_> = holders.entry(field.content).or_default();
                patterns.extend(
                    (!field.is_in_slot).then(|| code!(#state::#variant { #name: held, .. })),
                );
            }
        }
        let mut combined = BTreeMap::new();
        count_combined(&body.block, &mut combined);
        let combined = |local| combined.get(&local).copied().unwrap_or(0);
        let unit = crate::syntax::build::unit_type();
        let world = match context.args.is_coroutine() {
            true => &context.signature.world_type,
            false => &unit,
        };
        let search_of = |(content, patterns): (Content, Vec<TokenStream>)| {
            let mut argument = code!(());
            let steps = match content {
                Content::Local(id) => match &body.locals[id] {
                    local if local.is_cursor() && local.shape != Shape::Scalar => CURSOR_STEPS,
                    local if local.shape == Shape::Scalar => return None,
                    _ => 1 + combined(id),
                },
                Content::Waiting(id) => {
                    match (&body.yields[id.0].operand, body.yields[id.0].protocol) {
                        (_, Protocol::Delegate(_)) => {
                            let resume = types::with_impl_inferred(&context.args.resume);
                            argument = code!(#resume);
                            1
                        }
                        (&Operand::Local(operand), _) => WAIT_STEPS + combined(operand),
                        _ => return None,
                    }
                }
            };
            let (pattern, steps) = (
                self.holding(content, &patterns),
                (0..steps).map(|_| code!(.step())),
            );
            Some(code! {
                if let #pattern = state {
                    __co::owners::search::<#world, #argument, _>(held).begin() #(#steps)* .map(held, map);
                }
            })
        };
        let searches: TokenStream = holders.into_iter().filter_map(search_of).collect();
        (!searches.is_empty())
            .then(|| code!(#[allow(unused_imports)] use __co::owners::probes::*; #searches))
    }
}

/// Notes how many further steps each local takes for the waits that went into it.
fn count_combined(block: &Block, steps: &mut BTreeMap<LocalId, usize>) {
    for stmt in &block.stmts {
        if let Kind::Code(code, declared) = &stmt.kind {
            let used = code.mentions().into_iter().map(|mention| mention.local);
            let inherited: usize = used.filter_map(|local| steps.get(&local)).sum();
            let count = (inherited + steps_of_calls(code.tokens.clone())).min(MOST_STEPS);
            steps.extend(declared.iter().map(|&local| (local, count)));
        }
        for block in stmt.blocks() {
            count_combined(block, steps);
        }
    }
}

/// The steps for the combinators in `code`, and for the clones of its `until!`s and `tween!`s.
fn steps_of_calls(code: TokenStream) -> usize {
    let (mut steps, mut callee, mut after_dot) = (0, None, false);
    tokens::for_each(code, &mut |token, _| {
        if let (Some(name), TokenTree::Group(group)) = (callee.take(), token) {
            steps += match name {
                "__Captured" => 1 + list_length(group),
                "join" | "race" => COMBINATOR_STEPS * (1 + tuple_length(group)),
                _ => COMBINATOR_STEPS * 3,
            };
        }
        if let (TokenTree::Ident(word), false) = (token, after_dot) {
            let names = [
                "join",
                "race",
                "timeout",
                "join_all",
                "race_all",
                "__Captured",
            ];
            callee = names.into_iter().find(|name| word == name);
        }
        after_dot = tokens::is_punct(Some(token), '.');
    });
    steps
}

/// At least the length of the tuple that a combinator is called with.
fn tuple_length(arguments: &Group) -> usize {
    match arguments.stream().into_iter().next() {
        Some(TokenTree::Group(tuple)) if tuple.delimiter() == Delimiter::Parenthesis => {
            list_length(&tuple)
        }
        _ => 8,
    }
}

fn list_length(list: &Group) -> usize {
    let is_comma = |token: &TokenTree| tokens::is_punct(Some(token), ',');
    1 + list.stream().into_iter().filter(is_comma).count()
}
