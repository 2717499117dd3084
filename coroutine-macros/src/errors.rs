//! Gathers independent mistakes, so that one build reports them all.

use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    /// Marks all of `tokens`.
    pub fn on(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn at(&mut self, span: Span, message: impl Display) {
        self.push(syn::Error::new(span, message));
    }

    /// A repeat, as from the copies of a `defer!` block, is left out.
    pub fn push(&mut self, error: syn::Error) {
        let key = |error: &syn::Error| format!("{error} {:?}", error.span());
        if !self.0.iter().any(|known| key(known) == key(&error)) {
            self.0.push(error);
        }
    }

    /// The value, unless it is an error, which is gathered.
    pub fn check<T>(&mut self, outcome: syn::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.push(error)).ok()
    }

    /// As one call of `compile_error!`.
    pub fn first(&self) -> Option<TokenStream> {
        Some(self.0.iter().flatten().next()?.into_compile_error())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}
