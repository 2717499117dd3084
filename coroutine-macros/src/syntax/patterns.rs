//! What a pattern binds.

use std::collections::BTreeSet;

use proc_macro2::Ident;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, PatIdent, Type};

use super::names::{is_camel_case, is_capitalised};

/// `pat` and the patterns inside it, in order. Each alternative binds the same names, so only the first
/// is looked at unless `every_case` is set.
fn parts(pat: &Pat, every_case: bool) -> Vec<&Pat> {
    let inside: Vec<&Pat> = match pat {
        Pat::Guard(syn::PatGuard { pat, .. })
        | Pat::Paren(syn::PatParen { pat, .. })
        | Pat::Reference(syn::PatReference { pat, .. })
        | Pat::Type(syn::PatType { pat, .. }) => vec![pat],
        Pat::Slice(syn::PatSlice { elems, .. })
        | Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => elems.iter().collect(),
        Pat::Ident(binding) => binding.subpat.iter().map(|(_, it)| &**it).collect(),
        Pat::Struct(record) => record.fields.iter().map(|it| &*it.pat).collect(),
        Pat::Or(choice) if every_case => choice.cases.iter().collect(),
        Pat::Or(choice) => choice.cases.iter().take(1).collect(),
        _ => Vec::new(),
    };
    let inside = inside.into_iter().flat_map(|it| parts(it, every_case));
    [pat].into_iter().chain(inside).collect()
}

/// The bindings of `pat`, in the order in which they are declared.
pub fn bindings(pat: &Pat) -> Vec<PatIdent> {
    let binding = |part: &Pat| match part {
        Pat::Ident(it) if it.mutability.is_some() || !moves_all(it) => Some(it.clone()),
        Pat::Ident(it) if !is_capitalised(&it.ident) => Some(it.clone()),
        _ => None,
    };
    parts(pat, false).into_iter().filter_map(binding).collect()
}

/// Whether it has neither `ref` nor `@`.
pub fn moves_all(binding: &PatIdent) -> bool {
    binding.by_ref.is_none() && binding.subpat.is_none()
}

/// The bindings of a `let`, with or without an `else`.
pub fn bindings_of(local: &syn::Local) -> Vec<PatIdent> {
    match local.init.iter().any(|init| init.diverge.is_some()) {
        true => bindings(&local.pat),
        false => let_bindings(&local.pat),
    }
}

/// The bindings of a `let` that cannot fail, where even a capitalised name is a new local.
pub fn let_bindings(pat: &Pat) -> Vec<PatIdent> {
    single_name(pat).map_or_else(|| bindings(pat), |binding| vec![binding.clone()])
}

/// The one local that takes the whole value.
pub fn single_name(pat: &Pat) -> Option<&PatIdent> {
    match untyped(pat) {
        Pat::Ident(binding) if moves_all(binding) => Some(binding),
        _ => None,
    }
}

pub fn untyped(pat: &Pat) -> &Pat {
    match pat {
        Pat::Type(typed) => &typed.pat,
        other => other,
    }
}

pub fn annotation(pat: &Pat) -> Option<&Type> {
    match pat {
        Pat::Type(typed) => Some(&typed.ty),
        _ => None,
    }
}

/// The type that the source spells for one binding of `pat: ty`.
pub fn type_of<'a>(wanted: &dyn Fn(&Ident) -> bool, pat: &Pat, ty: &'a Type) -> Option<&'a Type> {
    match (untyped(pat), super::types::bare(ty)) {
        (Pat::Tuple(pats), Type::Tuple(types)) if pats.elems.len() == types.elems.len() => {
            (pats.elems.iter().zip(&types.elems)).find_map(|(pat, ty)| type_of(wanted, pat, ty))
        }
        (pat, _) => wanted(&single_name(pat)?.ident).then_some(ty),
    }
}

/// Whether it has a `_` or a `..`.
pub fn ignores_a_part(pat: &Pat) -> bool {
    parts(pat, true).into_iter().any(|part| match part {
        Pat::Struct(record) => record.rest.is_some(),
        other => matches!(other, Pat::Wild(_) | Pat::Rest(_)),
    })
}

/// Whether it binds every part of what it matches. The outermost type may still have a destructor.
pub fn binds_all(pat: &Pat) -> bool {
    fn is_taken(part: &Pat) -> bool {
        match part {
            Pat::Struct(_) | Pat::TupleStruct(_) => is_full_some(part),
            other => binds_all(other),
        }
    }

    match untyped(pat) {
        Pat::Ident(binding) => binding.by_ref.is_none(),
        Pat::Guard(guarded) => binds_all(&guarded.pat),
        Pat::Paren(paren) => binds_all(&paren.pat),
        Pat::Or(choice) => choice.cases.iter().all(binds_all),
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
        | Pat::Slice(syn::PatSlice { elems, .. }) => elems.iter().all(is_taken),
        Pat::Struct(it) => it.rest.is_none() && it.fields.iter().all(|field| is_taken(&field.pat)),
        other => matches!(
            other,
            Pat::Lit(_) | Pat::Path(_) | Pat::Range(_) | Pat::Reference(_)
        ),
    }
}

/// Whether it is `Some(name)` or the like, which leaves nothing, and fails only for `None`.
pub fn is_full_some(pat: &Pat) -> bool {
    fn is_name(part: &Pat) -> bool {
        match part {
            Pat::Tuple(tuple) => tuple.elems.iter().all(is_name),
            other => single_name(other).is_some_and(|it| !is_capitalised(&it.ident)),
        }
    }

    matches!(pat, Pat::TupleStruct(some) if some.path.is_ident("Some") && some.elems.iter().all(is_name))
}

/// For each arm of a `match`, whether it may leave a part of the value unbound. After a full `Some`, only
/// `None` is left, which has no parts.
pub fn leaving_a_part(arms: &[&Pat]) -> Vec<bool> {
    let first_some = arms.iter().take_while(|it| !is_full_some(it)).count();
    let leaves = |(index, pat): (usize, &&Pat)| index <= first_some && !binds_all(pat);
    arms.iter().enumerate().map(leaves).collect()
}

pub fn without_mut(mut pat: Pat) -> Pat {
    struct Strip;

    impl VisitMut for Strip {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            binding.mutability = None;
        }
    }

    Strip.visit_pat_mut(&mut pat);
    pat
}

/// An arm's pattern apart from its guard.
pub fn split_guard(pat: &mut Pat) -> (&mut Pat, Option<&mut Expr>) {
    match pat {
        Pat::Guard(guarded) => (&mut guarded.pat, Some(&mut guarded.guard)),
        other => (other, None),
    }
}

/// Whether a guard on it could be tried more than once, since a value may match two sides of a `|`.
pub fn may_match_twice(pat: &Pat) -> bool {
    parts(pat, true).into_iter().any(|part| {
        let Pat::Or(choice) = part else { return false };
        let cases = BTreeSet::from_iter(choice.cases.iter().filter_map(literal_or_variant));
        cases.len() < choice.cases.len()
    })
}

/// The one that it matches. A `CONSTANT` is neither, since it may equal another.
fn literal_or_variant(pat: &Pat) -> Option<String> {
    let name = match pat {
        Pat::Lit(literal) => return Some(code!(#literal).to_string()),
        Pat::Ident(it) => &it.ident,
        Pat::Path(syn::PatPath { path, .. })
        | Pat::Struct(syn::PatStruct { path, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => &path.segments.last()?.ident,
        _ => return None,
    };
    is_camel_case(name).then(|| name.to_string())
}

/// The names that stand under a `&`, as `row` does in `(index, &row)`.
pub fn copied_bindings(pat: &Pat) -> Vec<Ident> {
    let mut parts = parts(pat, false);
    parts.retain(|it| matches!(it, Pat::Reference(_)));
    let bound = parts.into_iter().flat_map(bindings);
    let by_value = bound.filter(|it| it.by_ref.is_none());
    by_value.map(|it| it.ident).collect()
}

/// The patterns of the `let`s in a condition.
pub fn of_lets(cond: &Expr) -> Vec<&Pat> {
    match cond {
        Expr::Binary(both) => [of_lets(&both.left), of_lets(&both.right)].concat(),
        Expr::Let(test) => vec![&test.pat],
        _ => Vec::new(),
    }
}
