//! Tests of the whole pipeline on tokens alone. What the output does is tested in the workspace.

mod mutation;
mod scale;
mod snapshots;

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::front::Flavor;

/// Expands a function whose first attribute is ours.
pub fn expand(source: &str) -> TokenStream {
    let (flavor, arguments, item) = split(source);
    crate::compile::expand(flavor, arguments, item)
}

/// The expansion as text, which must have no error.
pub fn accepted(source: &str) -> String {
    let expanded = expand(source).to_string();
    assert!(!expanded.contains("compile_error"), "{expanded}");
    expanded
}

fn split(source: &str) -> (Flavor, TokenStream, TokenStream) {
    let mut function: syn::ItemFn = syn::parse_str(source).unwrap();
    let attribute = function.attrs.remove(0);
    let flavor = match attribute.path().segments.last().unwrap().ident == "coroutine" {
        true => Flavor::Coroutine,
        false => Flavor::Generator,
    };
    let arguments = attribute.parse_args().unwrap_or_default();
    (flavor, arguments, function.into_token_stream())
}
