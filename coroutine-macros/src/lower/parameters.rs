//! The function's parameters, as the first locals of its body.

use proc_macro2::{Ident, TokenStream};
use syn::spanned::Spanned;
use syn::{Pat, Type};

use super::{Lowerer, shapes};
use crate::locals::{LocalId, Origin, Shape};
use crate::signature::Lent;
use crate::syntax::{build, patterns, types};

impl Lowerer<'_> {
    /// Declares the stored parameters and a generator's first argument, and returns them.
    pub(super) fn parameters(&mut self) -> (Vec<LocalId>, Option<LocalId>) {
        let signature = &self.env.context.signature;
        self.lent(signature.world.as_ref(), &code!(world));
        self.lent(signature.cx.as_ref(), &code!(cx));
        let arguments = signature
            .stored
            .iter()
            .map(|stored| (&stored.pat, &stored.ty, Some(&stored.argument)));
        let arguments: Vec<_> = arguments
            .chain(signature.resume.iter().map(|(pat, ty)| (pat, ty, None)))
            .collect();
        let mut arrived = Vec::new();
        for (pat, ty, name) in arguments {
            let pat = build::typed(pat.clone(), ty.clone());
            let local = match patterns::single_name(&pat) {
                Some(binding) => self.declare(binding, &pat),
                None => {
                    let name = name
                        .cloned()
                        .unwrap_or_else(|| self.fresh_name("argument", pat.span()));
                    let local = self.declare_temporary(name.clone(), &name.to_string());
                    let whole = &mut self.locals()[local];
                    (whole.ty, whole.shape) = (Some(ty.clone()), shapes::of_type(ty));
                    self.keep_ignored_parts(&name, &pat, ty);
                    if !matches!(patterns::untyped(&pat), Pat::Wild(_)) {
                        let inferred = build::typed(
                            patterns::untyped(&pat).clone(),
                            types::with_impl_inferred(ty),
                        );
                        self.plain_let(build::let_statement(inferred, build::name(name)));
                    }
                    local
                }
            };
            self.locals()[local].scope.start.0 = 0;
            arrived.push(local);
        }
        for (stored, &local) in signature.stored.iter().zip(&arrived) {
            self.locals()[local].has_attributes = stored.has_attributes;
        }
        self.block.binds.clone_from(&arrived);
        let first_argument = signature.resume.as_ref().and_then(|_| arrived.pop());
        (arrived, first_argument)
    }

    /// What `_` leaves of a tuple parameter lives to the end, like any unused parameter.
    fn keep_ignored_parts(&mut self, whole: &Ident, pat: &Pat, ty: &Type) {
        let (Pat::Tuple(parts), Type::Tuple(types)) = (patterns::untyped(pat), types::bare(ty))
        else {
            return;
        };
        for (index, (part, ty)) in parts.elems.iter().zip(&types.elems).enumerate().rev() {
            if matches!(part, Pat::Wild(_)) && parts.elems.len() == types.elems.len() {
                self.temporary(
                    "ignored",
                    Some(ty),
                    build::field(build::name(whole.clone()), index),
                );
            }
        }
    }

    fn lent(&mut self, parameter: Option<&Lent>, source: &TokenStream) {
        let Some(Lent {
            name: Some(name),
            mutable,
            has_attributes,
            ..
        }) = parameter
        else {
            return;
        };
        let mutability = mutable.then(|| code!(mut));
        let statement = code_at!(name.span()=> let #name = &#mutability *#source;);
        let id = self
            .env
            .scopes
            .declare(name.clone(), Origin::Lent(statement), self.next);
        self.locals()[id].has_attributes = *has_attributes;
        self.locals()[id].shape = if *mutable {
            Shape::UniqueRef
        } else {
            Shape::SharedRef
        };
    }
}
