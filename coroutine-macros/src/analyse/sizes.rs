//! Guesses which locals are worth keeping in place. A macro sees no sizes, so any local may be large
//! unless its syntax shows that it is not. A wrong guess costs a few bytes or a copy.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenTree};
use quote::ToTokens;
use syn::{LitInt, Type};

use super::{Facts, Plan};
use crate::ir::{Kind, Local, LocalId, Shape, StmtId};
use crate::syntax::tokens::{for_each, is_punct};
use crate::syntax::types;

/// Up to this length, moving an array is about as cheap as finding its slot.
const SHORT_ARRAY: usize = 32;

/// Outside a loop, a local that is held at fewer yields is simply moved.
const FEWEST_YIELDS: usize = 3;

const SMALL_TYPES: &str = "Arc BTreeMap BTreeSet Box Duration Entity Every HashMap HashSet Owner Rc Signal String TaskHandle Vec VecDeque Wait";

/// The user's locals that may be large, and would be moved again and again.
pub fn worth_a_slot(facts: &Facts<'_>, plan: &Plan<'_>) -> BTreeSet<LocalId> {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for carry in plan.yields.values() {
        for &id in &carry.held {
            holders.entry(id).or_default().push(carry.at);
        }
    }
    let long_arrays = plan.body.block.all().flat_map(|stmt| match &stmt.kind {
        Kind::Code(code, binds) if !binds.is_empty() && has_long_array(&code.tokens) => &binds[..],
        _ => &[],
    });
    let long_arrays: BTreeSet<_> = long_arrays.collect();
    holders.retain(|id, holders| {
        let local = &facts.locals[*id];
        let repeats = |at: &StmtId| {
            let mut loops = facts.graph.loops.range(local.scope.start..);
            loops.any(|(_, nodes)| nodes.contains(&facts.graph.statements[at].0))
        };
        local.is_users()
            && may_be_large(local, long_arrays.contains(id))
            && (holders.len() >= FEWEST_YIELDS || holders.iter().any(repeats))
    });
    holders.into_keys().collect()
}

fn may_be_large(local: &Local, starts_as_long_array: bool) -> bool {
    match local.shape {
        Shape::SharedRef | Shape::UniqueRef => false,
        Shape::Scalar => starts_as_long_array || has_long_array(&local.ty),
        _ => !local.is_collection() && !local.ty.as_ref().is_some_and(is_small),
    }
}

fn is_small(ty: &Type) -> bool {
    match (types::bare(ty), &*types::last_name(ty).unwrap_or_default()) {
        (Type::Reference(_), _) => true,
        (Type::Tuple(tuple), _) => tuple.elems.iter().all(is_small),
        (_, "Option") => types::first_argument(ty).is_some_and(is_small),
        (_, name) => types::is_primitive(ty) || SMALL_TYPES.split(' ').any(|it| it == name),
    }
}

/// Whether the lengths of the `[..; n]` in it multiply to many, or are not all numbers.
fn has_long_array(tokens: impl ToTokens) -> bool {
    let mut elements = 1_usize;
    for_each(tokens.into_token_stream(), &mut |token, _| {
        if let TokenTree::Group(group) = token
            && group.delimiter() == Delimiter::Bracket
            && let mut inside = group.stream().into_iter()
            && inside.any(|token| is_punct(Some(&token), ';'))
        {
            let length = syn::parse2::<LitInt>(inside.collect()).and_then(|it| it.base10_parse());
            elements = elements.saturating_mul(length.unwrap_or(usize::MAX));
        }
    });
    elements > SHORT_ARRAY
}
