//! How generated code reaches `coroutine-core`.

use proc_macro2::TokenStream;
use quote::quote;

/// The path of the crate, or of one that re-exports its macros and its hidden module. A Bevy game may
/// list only the plugin among its dependencies.
pub fn default_path() -> TokenStream {
    let found = dependency("coroutine-core").or_else(bevy_path);
    found.unwrap_or_else(|| quote!(::coroutine_core))
}

/// The path of the Bevy plugin, if the crate that is being compiled depends on it.
pub fn bevy_path() -> Option<TokenStream> {
    dependency("coroutine-bevy")
}

#[cfg(not(feature = "find-crate"))]
fn dependency(_package: &str) -> Option<TokenStream> {
    None
}

#[cfg(feature = "find-crate")]
fn dependency(package: &str) -> Option<TokenStream> {
    let name = match proc_macro_crate::crate_name(package).ok()? {
        proc_macro_crate::FoundCrate::Itself => package.replace('-', "_"),
        proc_macro_crate::FoundCrate::Name(name) => name,
    };
    let name = quote::format_ident!("{name}");
    Some(quote!(::#name))
}
