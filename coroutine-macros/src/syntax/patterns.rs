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
