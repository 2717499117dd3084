//! What can be told about a type from its spelling.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Type};

use super::tokens::{any, contains_word, is_punct};

/// Without the parentheses around it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        other => other,
    }
}

pub fn is_unit(ty: &Type) -> bool {
    matches!(bare(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

pub fn last_name(ty: &Type) -> Option<String> {
    Some(last_segment(ty)?.ident.to_string())
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match bare(ty) {
        Type::Path(it) => it.path.segments.last(),
        _ => None,
    }
}

pub fn first_argument(ty: &Type) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &last_segment(ty)?.arguments else {
        return None;
    };
    arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

pub fn is_primitive(ty: &Type) -> bool {
    let all = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    last_segment(ty).is_some_and(|last| all.split(' ').any(|name| last.ident == name))
}

/// Whether it is made of primitives alone.
pub fn is_plain_data(ty: &Type) -> bool {
    match bare(ty) {
        Type::Array(array) => is_plain_data(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain_data),
        other => is_primitive(other),
    }
}

/// Whether it has a reference or a lifetime in it.
pub fn shows_a_borrow(ty: &Type) -> bool {
    let is_mark = |it: &_| is_punct(Some(it), '&') || is_punct(Some(it), '\'');
    any(ty.to_token_stream(), is_mark)
}

/// Whether it has no `_` and no `impl Trait`.
pub fn is_complete(ty: &Type) -> bool {
    let tokens = with_impl_inferred(ty).into_token_stream();
    !contains_word(tokens, "_")
}

/// As it can be written inside a body, with `_` for each `impl Trait`.
pub fn with_impl_inferred(ty: &Type) -> Type {
    let mut ty = ty.clone();
    for_each_impl(&mut ty, &|any| *any = Type::Verbatim(code!(_)));
    ty
}

/// Visits each outermost `impl Trait` in `ty`.
pub fn for_each_impl(ty: &mut Type, visit: &dyn Fn(&mut Type)) {
    struct Find<'v>(&'v dyn Fn(&mut Type));

    impl VisitMut for Find<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => self.0(ty),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    Find(visit).visit_type_mut(ty);
}

/// The name of a type or a constant parameter.
pub fn parameter_name(parameter: &syn::GenericParam) -> Option<&syn::Ident> {
    match parameter {
        syn::GenericParam::Lifetime(_) => None,
        syn::GenericParam::Type(it) => Some(&it.ident),
        syn::GenericParam::Const(it) => Some(&it.ident),
    }
}

pub fn has_elided(ty: &Type, of_any_type: bool) -> bool {
    let mut found = false;
    let visit = &mut |_: &mut _| found = true;
    Elided { visit, of_any_type }.visit_type_mut(&mut ty.clone());
    found
}

/// Visits the elided lifetimes of the references in a type that a caller can surely shorten.
pub struct Elided<'v> {
    pub visit: &'v mut dyn FnMut(&mut Option<syn::Lifetime>),
    /// Whether to visit a `'_` in any other type too, unless that is behind a reference.
    pub of_any_type: bool,
}

impl VisitMut for Elided<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        let mut elided = None;
        if lifetime.ident == "_" {
            (self.visit)(&mut elided);
        }
        *lifetime = elided.unwrap_or_else(|| lifetime.clone());
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let name = last_name(ty);
        match ty {
            Type::Reference(reference) => {
                if reference.lifetime.as_ref().is_none_or(|it| it.ident == "_") {
                    (self.visit)(&mut reference.lifetime);
                }
                if reference.mutability.is_none() {
                    let of_any_type = std::mem::take(&mut self.of_any_type);
                    self.visit_type_mut(&mut reference.elem);
                    self.of_any_type = of_any_type;
                }
            }
            Type::Path(_)
                if !self.of_any_type
                    && !matches!(name.as_deref(), Some("Option" | "Vec" | "Box")) => {}
            Type::FnPtr(_) | Type::ImplTrait(_) | Type::Ptr(_) | Type::TraitObject(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
