//! `#[derive(Lend)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, GenericParam, Path};

pub fn expand(item: TokenStream) -> TokenStream {
    syn::parse2(item)
        .and_then(implement)
        .unwrap_or_else(syn::Error::into_compile_error)
}

fn implement(mut item: DeriveInput) -> syn::Result<TokenStream> {
    let name = &item.ident;
    let message = match item.generics.lifetimes().count() {
        0 => Some(format!(
            "`{name}` borrows nothing, so it is a world as it is; remove `Lend`, and write `#[world]`"
        )),
        1 => None,
        _ => Some(format!(
            "a lent world has one lifetime; give all the borrows in `{name}` the same one"
        )),
    };
    if let Some(message) = message {
        return Err(syn::Error::new_spanned(name, message));
    }
    let mut runtime = crate::runtime::default_path();
    for attr in item
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("lend"))
    {
        attr.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(meta.error("`lend` takes `crate = path`"));
            }
            let path: Path = meta.value()?.parse()?;
            runtime = quote!(#path);
            Ok(())
        })?;
    }
    // The struct is named with `'static`, which its type parameters then have to outlive.
    for parameter in item.generics.type_params_mut() {
        parameter
            .bounds
            .push(syn::TypeParamBound::Verbatim(quote!('static)));
    }
    let others = item
        .generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Lifetime(_) => None,
            GenericParam::Type(syn::TypeParam { ident, .. })
            | GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
        });
    let (parameters, arguments, clause) = item.generics.split_for_impl();
    Ok(code! {
        #[automatically_derived]
        impl #parameters #runtime::__private::Lend for #name #arguments #clause {
            type For<'__lent> = #name<'__lent, #(#others),*>;

            #[inline]
            fn lend(&mut self) -> &mut #runtime::__private::Lent<Self::For<'static>> {
                #runtime::__private::Lent::<Self::For<'static>>::new(self)
            }
        }
    })
}
