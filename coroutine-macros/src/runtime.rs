//! How generated code reaches `coroutine-core`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The path of the crate, or of one that re-exports its macros and its hidden module.
pub fn default_path() -> TokenStream {
    let name = Ident::new(&dependency_name(), Span::call_site());
    quote!(::#name)
}

#[cfg(not(feature = "find-crate"))]
fn dependency_name() -> String {
    "coroutine_core".into()
}

/// A Bevy game may list only the plugin among its dependencies.
#[cfg(feature = "find-crate")]
fn dependency_name() -> String {
    use proc_macro_crate::{FoundCrate, crate_name};

    let found = ["coroutine-core", "coroutine-bevy"]
        .into_iter()
        .find_map(|package| {
            Some(match crate_name(package).ok()? {
                FoundCrate::Itself => package.replace('-', "_"),
                FoundCrate::Name(name) => name,
            })
        });
    found.unwrap_or_else(|| "coroutine_core".into())
}

/// The path of the Bevy plugin, if the crate that is being compiled depends on it.
pub fn bevy_path() -> Option<TokenStream> {
    #[cfg(feature = "find-crate")]
    if let Ok(found) = proc_macro_crate::crate_name("coroutine-bevy") {
        let name = match found {
            proc_macro_crate::FoundCrate::Itself => "coroutine_bevy".into(),
            proc_macro_crate::FoundCrate::Name(name) => name,
        };
        let name = Ident::new(&name, Span::call_site());
        return Some(quote!(::#name));
    }
    None
}
