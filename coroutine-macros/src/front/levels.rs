//! Keeps the user's `allow` and `expect` in force where the code under them is moved.

use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Item, Meta, Stmt};

use crate::syntax::build;
use crate::syntax::macros::Known;
use crate::syntax::search::{Search, find_call};

/// Those on statements that are cut up at their yields, or may be for a `defer!`. Only the whole function
/// can stand in.
pub fn of_yielding_statements(body: &Block) -> Vec<Attribute> {
    struct Collect {
        found: Vec<Attribute>,
        has_a_defer: bool,
    }

    impl Visit<'_> for Collect {
        fn visit_stmt(&mut self, stmt: &Stmt) {
            if !self.has_a_defer && !stmt.needs_lowering() {
                return;
            }
            let leading = |input: ParseStream<'_>| {
                let attrs = input.call(Attribute::parse_outer)?;
                input.parse::<proc_macro2::TokenStream>().map(|_| attrs)
            };
            let attrs = leading.parse2(stmt.to_token_stream()).unwrap_or_default();
            self.found.extend(attrs.iter().filter_map(as_allow));
            visit::visit_stmt(self, stmt);
        }

        fn visit_item(&mut self, _: &Item) {}
    }

    let mut collect = Collect {
        found: Vec::new(),
        has_a_defer: find_call(body, |known| known == Known::Defer).is_some(),
    };
    collect.visit_block(body);
    collect.found
}

/// The `allow` of the same lints, if this is an `allow` or an `expect`.
pub fn as_allow(attr: &Attribute) -> Option<Attribute> {
    match &attr.meta {
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            Some(build::allow(list.tokens.clone()))
        }
        _ => None,
    }
}
