//! Questions about Rust syntax that need no knowledge of the rest of the function.

pub mod build;
pub mod conditional;
pub mod format;
pub mod macros;
pub mod names;
pub mod normalise;
pub mod patterns;
pub mod place;
pub mod recipe;
pub mod search;
pub mod tokens;
pub mod types;

use proc_macro2::Span;

/// A span for generated code: hygienic and exempt from lints, but reported at `user`.
pub fn generated_at(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}
