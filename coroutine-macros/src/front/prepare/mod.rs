//! Brings a body into the form that the later stages expect.

pub mod conditional;
pub mod levels;
pub mod nesting;
pub mod normalise;
pub mod returns;

use proc_macro2::TokenStream;
use syn::visit_mut::VisitMut;

/// Prepares syntax that was parsed from `tokens`, the arguments of a macro, by passing `visit`
/// each pass that it needs. `self` has been renamed there already.
pub fn fragment(tokens: &TokenStream, mut visit: impl FnMut(&mut dyn VisitMut)) {
    if crate::syntax::tokens::contains_word(tokens.clone(), "cfg") {
        visit(&mut conditional::Strip);
    }
    visit(&mut normalise::Normalise { receiver: None });
}
