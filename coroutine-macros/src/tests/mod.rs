//! Tests of the whole pipeline on tokens alone. What the output does is tested in the workspace.

mod mutation;
mod scale;
mod snapshots;

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::front::args::Flavor;

/// Expands a function whose first attribute is ours.
pub fn expand(source: &str) -> TokenStream {
    let (flavor, arguments, item) = split(source);
    crate::compile::expand(flavor, arguments, item)
}

fn split(source: &str) -> (Flavor, TokenStream, TokenStream) {
    let mut function: syn::ItemFn = syn::parse_str(source).unwrap();
    let attribute = function.attrs.remove(0);
    let is_coroutine = attribute.path().segments.last().unwrap().ident == "coroutine";
    let arguments = attribute
        .meta
        .require_list()
        .map(|list| list.tokens.clone())
        .unwrap_or_default();
    (
        if is_coroutine {
            Flavor::Coroutine
        } else {
            Flavor::Generator
        },
        arguments,
        function.into_token_stream(),
    )
}
