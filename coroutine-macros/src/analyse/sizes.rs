//! Guesses which locals are worth keeping in place. A macro sees no sizes, so any local may be large
//! unless its syntax shows that it is not. A wrong guess costs a few bytes or a copy.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Type;

use super::Plan;
use super::carry::Facts;
use crate::ir::locals::{Local, LocalId, Origin, Shape};
use crate::ir::{Block, Body, Kind, StmtId};
use crate::syntax::tokens::{for_each, is_punct};
use crate::syntax::types;

/// Up to this length, moving an array is about as cheap as finding its slot.
const SHORT_ARRAY: usize = 32;

/// Outside a loop, a local that is held at fewer yields is simply moved.
const FEWEST_YIELDS: usize = 3;

const SMALL_TYPES: &str = "Arc BTreeMap BTreeSet Box Duration Entity Every HashMap HashSet Owner Rc Signal String TaskHandle Vec VecDeque Wait";

/// The user's locals that may be large, and would be moved again and again.
pub fn worth_a_slot(body: &Body, facts: &Facts<'_>, plan: &Plan<'_>) -> BTreeSet<LocalId> {
    let mut holders = vec![Vec::new(); body.locals.count()];
    for carry in plan.yields.values() {
        carry
            .held
            .iter()
            .for_each(|local| holders[local.0].push(carry.at));
    }
    let mut long_arrays = BTreeSet::new();
    find_long_arrays(&body.block, &mut long_arrays);
    let is_worth = |&(id, local): &(LocalId, &Local)| {
        let repeats = |&at: &StmtId| {
            let node = facts.graph.statements[&at].0;
            let mut loops = facts.graph.loops.range(local.scope.start..);
            loops.any(|(_, nodes)| nodes.contains(&node))
        };
        matches!(local.origin, Origin::User)
            && may_be_large(local, long_arrays.contains(&id))
            && (holders[id.0].len() >= FEWEST_YIELDS || holders[id.0].iter().any(repeats))
    };
    body.locals
        .iter()
        .filter(is_worth)
        .map(|(id, _)| id)
        .collect()
}

fn may_be_large(local: &Local, starts_as_long_array: bool) -> bool {
    match local.shape {
        Shape::SharedRef | Shape::UniqueRef => false,
        Shape::Scalar => {
            starts_as_long_array
                || local
                    .ty
                    .iter()
                    .any(|ty| has_long_array(ty.to_token_stream()))
        }
        Shape::Owned | Shape::Unknown => {
            !local.is_collection() && !local.ty.as_ref().is_some_and(is_small)
        }
    }
}

fn is_small(ty: &Type) -> bool {
    match (types::bare(ty), types::last_name(ty)) {
        (Type::Reference(_), _) => true,
        (Type::Tuple(tuple), _) => tuple.elems.iter().all(is_small),
        (_, Some(name)) if name == "Option" => types::first_argument(ty).is_some_and(is_small),
        (_, Some(name)) => {
            types::is_primitive(ty) || SMALL_TYPES.split(' ').any(|small| small == name)
        }
        (_, None) => false,
    }
}

fn find_long_arrays(block: &Block, found: &mut BTreeSet<LocalId>) {
    for stmt in &block.stmts {
        if let Kind::Code(code, binds) = &stmt.kind
            && !binds.is_empty()
            && has_long_array(code.tokens.clone())
        {
            found.extend(binds);
        }
        stmt.blocks()
            .into_iter()
            .for_each(|inner| find_long_arrays(inner, found));
    }
}

/// Whether the lengths of the `[..; n]` in it multiply to many, or are not all numbers.
fn has_long_array(tokens: TokenStream) -> bool {
    let mut elements = 1_usize;
    for_each(tokens, &mut |token, _| {
        let TokenTree::Group(group) = token else {
            return;
        };
        if group.delimiter() != Delimiter::Bracket {
            return;
        }
        let mut inside = group.stream().into_iter();
        if inside.any(|token| is_punct(Some(&token), ';')) {
            let length = syn::parse2::<syn::LitInt>(inside.collect())
                .and_then(|length| length.base10_parse());
            elements = elements.saturating_mul(length.unwrap_or(usize::MAX));
        }
    });
    elements > SHORT_ARRAY
}
