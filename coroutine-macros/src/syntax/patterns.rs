//! What a pattern binds.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, PatIdent, Type};

use super::names::is_capitalised;

/// The bindings of `pat`, in the order in which they are declared.
pub fn bindings(pat: &Pat) -> Vec<PatIdent> {
    struct Collect(Vec<PatIdent>);

    impl Visit<'_> for Collect {
        fn visit_pat_ident(&mut self, pat: &PatIdent) {
            let marked = pat.by_ref.is_some() || pat.mutability.is_some() || pat.subpat.is_some();
            if marked || !is_capitalised(&pat.ident) {
                self.0.push(pat.clone());
            }
            visit::visit_pat_ident(self, pat);
        }

        fn visit_pat_or(&mut self, pat: &syn::PatOr) {
            pat.cases
                .iter()
                .take(1)
                .for_each(|case| self.visit_pat(case));
        }

        fn visit_expr(&mut self, _: &Expr) {}

        fn visit_type(&mut self, _: &Type) {}
    }

    let mut collect = Collect(Vec::new());
    collect.visit_pat(pat);
    collect.0
}

/// The bindings of a `let` that cannot fail, where even a capitalised name is a new local.
pub fn let_bindings(pat: &Pat) -> Vec<PatIdent> {
    single_name(pat).map_or_else(|| bindings(pat), |binding| vec![binding.clone()])
}

/// The one local that takes the whole value.
pub fn single_name(pat: &Pat) -> Option<&PatIdent> {
    match untyped(pat) {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(binding)
        }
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
pub fn type_of<'a>(
    is_wanted: &dyn Fn(&Ident) -> bool,
    pat: &Pat,
    ty: &'a Type,
) -> Option<&'a Type> {
    match (untyped(pat), super::types::bare(ty)) {
        (Pat::Tuple(pats), Type::Tuple(types)) if pats.elems.len() == types.elems.len() => pats
            .elems
            .iter()
            .zip(&types.elems)
            .find_map(|(pat, ty)| type_of(is_wanted, pat, ty)),
        (pat, _) => single_name(pat)
            .filter(|binding| is_wanted(&binding.ident))
            .map(|_| ty),
    }
}

/// Whether it has a `_` or a `..`.
pub fn ignores_a_part(pat: &Pat) -> bool {
    struct Find(bool);

    impl Visit<'_> for Find {
        fn visit_pat_wild(&mut self, _: &syn::PatWild) {
            self.0 = true;
        }

        fn visit_pat_rest(&mut self, _: &syn::PatRest) {
            self.0 = true;
        }
    }

    let mut find = Find(false);
    find.visit_pat(pat);
    find.0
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

/// For each arm of a `match`, whether it may leave a part of the value unbound.
pub fn leaving_a_part<'p>(arms: impl Iterator<Item = &'p Pat>) -> Vec<bool> {
    let mut only_none_is_left = false;
    let each = arms.map(|pat| {
        let leaves = !only_none_is_left && !binds_all(pat);
        only_none_is_left |= is_full_some(pat);
        leaves
    });
    each.collect()
}

pub fn without_mut(mut pat: Pat) -> Pat {
    struct Strip;

    impl syn::visit_mut::VisitMut for Strip {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            binding.mutability = None;
        }
    }

    syn::visit_mut::VisitMut::visit_pat_mut(&mut Strip, &mut pat);
    pat
}

/// An arm's pattern apart from its guard.
pub fn split_guard(pat: &mut Pat) -> (&mut Pat, Option<&mut Expr>) {
    match pat {
        Pat::Guard(guarded) => (&mut guarded.pat, Some(&mut guarded.guard)),
        other => (other, None),
    }
}

/// Whether a guard on it could be tried more than once.
pub fn has_alternatives(pat: &Pat) -> bool {
    struct Find(bool);

    impl Visit<'_> for Find {
        fn visit_pat_or(&mut self, _: &syn::PatOr) {
            self.0 = true;
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }

    let mut find = Find(false);
    find.visit_pat(pat);
    find.0
}

/// The names that stand under a `&`, as `row` does in `(index, &row)`.
pub fn copied_bindings(pat: &Pat) -> Vec<syn::Ident> {
    struct Copies(Vec<syn::Ident>);

    impl syn::visit::Visit<'_> for Copies {
        fn visit_pat_reference(&mut self, reference: &syn::PatReference) {
            let by_value = bindings(&reference.pat)
                .into_iter()
                .filter(|it| it.by_ref.is_none());
            self.0.extend(by_value.map(|it| it.ident));
        }
    }

    let mut copies = Copies(Vec::new());
    syn::visit::Visit::visit_pat(&mut copies, pat);
    copies.0
}
