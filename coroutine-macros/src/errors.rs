//! Gathers independent mistakes, so that one build reports them all.

use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

use crate::ir::{Body, Yield};
use crate::locals::{LocalId, Origin};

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

/// The words for a borrow that is in use after a yield.
pub struct HeldBorrow {
    pub message: String,
    pub reason: &'static str,
    pub advice: String,
}

impl HeldBorrow {
    pub fn new(
        body: &Body,
        holder: LocalId,
        lender: LocalId,
        at: &Yield,
        is_closure: bool,
    ) -> Self {
        let local = &body.locals[holder];
        let name = format!("`{}`", local.ident);
        let (what, advice) = match local.origin {
            Origin::User if is_closure => (
                format!("the closure {name}"),
                "define it after the yield, pass what it uses as arguments, or make it a `move` closure".into(),
            ),
            Origin::User => (
                name.clone(),
                format!("hold an index, a key or a clone, and borrow {name} after the yield"),
            ),
            _ if local.is_cursor() => (
                "this loop".into(),
                "loop over indices or keys, or collect owned items into a `Vec` first".into(),
            ),
            _ => (
                "this".into(),
                "bind the yield's value first, and borrow after that".into(),
            ),
        };
        let (lender, reason) = match &body.locals[lender] {
            _ if body.locals.is_lent(lender) => (
                "the world".into(),
                "the world is lent only up to the next yield, and may change before the next resume",
            ),
            lender => (
                match lender.field.as_str() {
                    _ if lender.is_generated() => "a value that is made here".into(),
                    "self_" => "`self`".into(),
                    _ => format!("`{}`", lender.ident),
                },
                "a suspended function is plain data that can be moved, so it cannot point into itself",
            ),
        };
        let message = format!(
            "{what} borrows from {lender}, and is still in use after `{}`",
            at.source
        );
        Self {
            message,
            reason,
            advice,
        }
    }
}
