//! Finds the code that has to be taken apart: whatever contains a yield or a `defer!`.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Pat, Stmt};

use super::macros::Known;
use super::tokens::{for_each, is_punct};

pub trait Search {
    /// Closures, `async` blocks and unknown macros do not count: a yield there is an error.
    fn needs_lowering(&self) -> bool;
}

struct Finder(bool);

impl Visit<'_> for Finder {
    fn visit_expr(&mut self, expr: &Expr) {
        if !self.0 && !matches!(expr, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_macro(&mut self, mac: &Macro) {
        let is_lowered = |known: Known| known.suspends() || known == Known::Defer;
        self.0 |= Known::of(mac).is_some_and(|known| {
            is_lowered(known)
                || (known.is_standard() && find_call(&mac.tokens, is_lowered).is_some())
        });
    }
}

macro_rules! searchable {
    ($($node:ty => $visit:ident),*) => {$(
        impl Search for $node {
            fn needs_lowering(&self) -> bool {
                let mut finder = Finder(false);
                finder.$visit(self);
                finder.0
            }
        }
    )*};
}

searchable!(Expr => visit_expr, Stmt => visit_stmt, Block => visit_block, Pat => visit_pat, Macro => visit_macro);

/// Visits the name of each macro that `tokens` call.
pub fn for_each_call(tokens: TokenStream, visit: &mut dyn FnMut(&Ident)) {
    let (mut name, mut called) = (None, None);
    for_each(tokens, &mut |token, _| {
        if let (TokenTree::Group(_), Some(name)) = (token, called.take()) {
            visit(&name);
        }
        called = name.take().filter(|_| is_punct(Some(token), '!'));
        if let TokenTree::Ident(ident) = token {
            name = Some(ident.clone());
        }
    });
}

/// The first call among `tokens` of one of this library's macros that is `wanted`.
pub fn find_call(tokens: impl quote::ToTokens, wanted: impl Fn(Known) -> bool) -> Option<Ident> {
    let mut found = None;
    for_each_call(tokens.into_token_stream(), &mut |name| {
        if found.is_none() && Known::own(name).is_some_and(&wanted) {
            found = Some(name.clone());
        }
    });
    found
}
