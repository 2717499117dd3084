//! The parameters that a saved script cannot have.

use syn::{PathArguments, Type, TypeParamBound, WherePredicate};

use super::Signature;
use crate::errors::Errors;
use crate::syntax::types;

impl Signature {
    /// Refuses the parameters that are functions, for a machine that is saved.
    pub fn refuse_functions(&mut self, errors: &mut Errors) {
        for position in 0..self.stored.len() {
            if self.is_a_function(&self.stored[position].ty) {
                let message = "a function or a closure cannot be saved, so a saved script cannot take one; pass plain data, such as an enum to `match` on";
                errors.on(&self.stored[position].ty, message);
                self.refused.push(self.stored[position].argument.clone());
            }
        }
    }

    fn is_a_function(&self, ty: &Type) -> bool {
        let is_call = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if it.path.segments.iter().any(|it| matches!(it.arguments, PathArguments::Parenthesized(_))));
        match types::bare(ty) {
            Type::FnPtr(_) => true,
            Type::ImplTrait(any) => any.bounds.iter().any(is_call),
            Type::TraitObject(any) => any.bounds.iter().any(is_call),
            Type::Reference(reference) => self.is_a_function(&reference.elem),
            ty => {
                let (generics, name) = (&self.item.generics, types::last_name(ty));
                let name = name.unwrap_or_default();
                let declared = generics.type_params().filter(|it| it.ident == name);
                let mut bounds: Vec<_> = declared.flat_map(|it| &it.bounds).collect();
                for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
                    if let WherePredicate::Type(it) = predicate
                        && types::last_name(&it.bounded_ty).as_ref() == Some(&name)
                    {
                        bounds.extend(&it.bounds);
                    }
                }
                let is_holder = ["Arc", "Box", "Option", "Vec"].contains(&&*name);
                let held = types::first_argument(ty).filter(|_| is_holder);
                bounds.into_iter().any(is_call) || held.is_some_and(|it| self.is_a_function(it))
            }
        }
    }
}
