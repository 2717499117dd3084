//! The type of the world, and what a box asks of it and of the other type parameters.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Lifetime, PathArguments, Type, TypeParam, TypeParamBound};

use super::Signature;
use crate::errors::Errors;
use crate::front::args::Args;
use crate::syntax::tokens::{self, is_punct};
use crate::syntax::{build, types};

impl Signature {
    pub(super) fn find_world_type(&mut self, args: &Args, errors: &mut Errors) {
        let private = &args.private;
        let [world, cx] = [&self.world, &self.cx].map(|it| it.as_ref().map(|it| &it.pointee));
        let mut parameter = TypeParam::from(format_ident!("__World"));
        match (world.or(cx.and_then(types::first_argument)), cx) {
            (Some(ty), _) => match types::bare(ty) {
                Type::ImplTrait(any) => parameter.bounds = any.bounds.clone(),
                _ => return self.world_type = self.named_world(ty, args, errors),
            },
            (None, cx) => {
                if let Some(cx) = cx {
                    errors.on(cx, "say which world this is for, as in `&mut Cx<Game>`");
                }
                let bound = TypeParamBound::Verbatim(quote!(?#private::Sized));
                parameter.bounds.push(bound);
            }
        }
        (self.world_type, self.any_world) = (build::named_type("__World", Span::call_site()), true);
        (self.item.generics.params).push(syn::GenericParam::Type(parameter));
    }

    /// The world that the parameter of type `&mut written` stands for.
    fn named_world(&self, written: &Type, args: &Args, errors: &mut Errors) -> Type {
        let (private, mut ty) = (&args.private, written.clone());
        if self.is_lent() {
            let family = family(ty, private);
            return Type::Verbatim(quote!(#private::Lent<#family>));
        }
        let mut elided = Elided(None);
        elided.visit_type_mut(&mut ty);
        // With a reference among the parameters, it has always meant that one's lifetime.
        let (Some(lifetime), false) = (elided.0, self.stores_a_borrow()) else {
            return written.clone();
        };
        let name = types::last_name(written).unwrap_or_else(|| "the struct".into());
        let message = format!(
            "a world that borrows must be lent: write `#[world(lent)]`, and put `#[derive(coroutine_core::Lend)]` on `{name}`"
        );
        errors.on(lifetime, message);
        ty
    }

    fn is_lent(&self) -> bool {
        self.world.as_ref().is_some_and(|world| world.borrows)
    }

    /// `code`, where `world` is what the user's parameter refers to.
    pub fn with_world(&self, code: TokenStream) -> TokenStream {
        self.with_world_returning(code, &code!(_), false)
    }

    /// The same for code whose `return`s have to know their type.
    pub fn with_world_returning(
        &self,
        code: TokenStream,
        output: &TokenStream,
        is_checked: bool,
    ) -> TokenStream {
        let Some(world) = self.world.as_ref().filter(|world| world.borrows) else {
            return code;
        };
        // A borrow that is held over a yield is said to come from here.
        let span = world.name.as_ref().unwrap_or(&self.item.ident).span();
        let closure = build::closure(is_checked, &code_at!(span=> world), output, &code, span);
        code_at!(span=> world.with(#closure))
    }

    /// The world as a wait takes it, inside [`Self::with_world`].
    pub fn world_argument(&self, span: Span) -> TokenStream {
        match self.is_lent() {
            true => code_at!(span=> __co::Lend::lend(world)),
            false => code_at!(span=> world),
        }
    }

    /// Whether an argument could contain a reference, as far as the signature shows.
    pub fn may_hold_a_borrow(&self) -> bool {
        let is_opaque = |it: &super::Stored| tokens::contains_one_of(&it.ty, &["impl", "Self"]);
        self.stores_a_borrow()
            || self.stored.iter().any(is_opaque)
            || self.item.generics.params.len() > usize::from(self.any_world)
    }

    fn stores_a_borrow(&self) -> bool {
        self.stored.iter().any(|it| types::shows_a_borrow(&it.ty))
    }

    /// A machine for any world has that world in its type, so a box of one needs it to be `'static`.
    pub fn allow_boxing(&mut self, body: TokenStream) {
        let mut flat = Vec::new();
        tokens::for_each(body, &mut |token, _| flat.push(token.clone()));
        let boxes = |it: &[TokenTree]| {
            let is_method = is_punct(it.get(1), '.') && matches!(it[3], TokenTree::Group(_));
            let ends_a_path = tokens::is_path_separator(it) && !is_punct(it.last(), ':');
            tokens::is_one_of(&it[2], &["boxed", "boxed_clone"]) && (is_method || ends_a_path)
        };
        if flat.windows(4).any(boxes) {
            self.keep_world_for_ever();
        }
    }

    fn keep_world_for_ever(&mut self) {
        let last = self.item.generics.type_params_mut().last();
        if let Some(world) = last.filter(|_| self.any_world) {
            world.bounds.push(for_ever());
        }
    }

    /// A box lives as long as the borrow that is passed in, and with none, for ever.
    pub(super) fn outlive_the_box(&mut self) {
        if self.stores_a_borrow() {
            return self.keep_world_for_ever();
        }
        for parameter in self.item.generics.type_params_mut() {
            parameter.bounds.push(for_ever());
        }
        for stored in &mut self.stored {
            types::for_each_impl(&mut stored.ty, &|ty| {
                if let Type::ImplTrait(any) = ty {
                    any.bounds.push(for_ever());
                }
            });
        }
    }
}

/// The struct `ty` with `'static` for its lifetime, whether that is written or not.
fn family(mut ty: Type, private: &TokenStream) -> TokenStream {
    let last = match &mut ty {
        Type::Path(path) if !path.path.is_ident("Self") => path.path.segments.last_mut(),
        _ => None,
    };
    let for_ever = GenericArgument::Lifetime(Lifetime::new("'static", Span::call_site()));
    match last.map(|last| &mut last.arguments) {
        Some(PathArguments::AngleBracketed(given)) => match given.args.first_mut() {
            Some(first @ GenericArgument::Lifetime(_)) => *first = for_ever,
            _ => given.args.insert(0, for_ever),
        },
        Some(_) => return quote!(#ty<'static>),
        None => return quote!(<#ty as #private::Lend>::For<'static>),
    }
    quote!(#ty)
}

fn for_ever() -> TypeParamBound {
    TypeParamBound::Verbatim(quote!('static))
}

/// Finds a `'_` that no function type binds, and puts `'static` in its place.
struct Elided(Option<Lifetime>);

impl VisitMut for Elided {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            let for_ever = Lifetime::new("'static", lifetime.span());
            self.0 = Some(std::mem::replace(lifetime, for_ever));
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        if !matches!(ty, Type::FnPtr(_) | Type::TraitObject(_)) {
            visit_mut::visit_type_mut(self, ty);
        }
    }
}
