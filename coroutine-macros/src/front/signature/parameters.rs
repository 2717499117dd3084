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
                let (generics, name) = (
                    &self.item.generics,
                    types::last_name(ty).unwrap_or_default(),
                );
                let declared = generics
                    .type_params()
                    .filter(|it| it.ident == name)
                    .flat_map(|it| &it.bounds);
                let clauses = generics
                    .where_clause
                    .iter()
                    .flat_map(|it| &it.predicates)
                    .filter_map(|it| match it {
                        WherePredicate::Type(it)
                            if types::last_name(&it.bounded_ty).as_ref() == Some(&name) =>
                        {
                            Some(&it.bounds)
                        }
                        _ => None,
                    });
                let is_holder = ["Arc", "Box", "Option", "Vec"].contains(&&*name);
                declared.chain(clauses.flatten()).any(is_call)
                    || (is_holder
                        && types::first_argument(ty).is_some_and(|it| self.is_a_function(it)))
            }
        }
    }
}
