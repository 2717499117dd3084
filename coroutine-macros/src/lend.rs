//! `#[derive(Lend)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Path};

use crate::syntax::types::parameter_name;

pub fn expand(item: TokenStream) -> TokenStream {
    syn::parse2(item)
        .and_then(implement)
        .unwrap_or_else(syn::Error::into_compile_error)
}

fn implement(mut item: DeriveInput) -> syn::Result<TokenStream> {
    let name = &item.ident;
    let lifetimes = item.generics.lifetimes().count();
    if lifetimes != 1 {
        let message = match lifetimes {
            0 => format!(
                "`{name}` borrows nothing, so it is a world as it is; remove `Lend`, and write `#[world]`"
            ),
            _ => format!(
                "a lent world has one lifetime; give all the borrows in `{name}` the same one"
            ),
        };
        return Err(syn::Error::new_spanned(name, message));
    }
    let mut runtime = crate::runtime::default_path();
    for attr in item.attrs.iter().filter(|it| it.path().is_ident("lend")) {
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
        parameter.bounds.push(syn::parse_quote!('static));
    }
    let others = item.generics.params.iter().filter_map(parameter_name);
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
