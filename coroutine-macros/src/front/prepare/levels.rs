//! Keeps the user's `allow` and `expect` in force where the code under them is moved.

use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Item, Meta, Stmt};

use crate::syntax::build;
use crate::syntax::search::Search;

/// Those on statements that are cut up at their yields. Only the whole function can stand in.
pub fn of_yielding_statements(body: &Block) -> Vec<Attribute> {
    struct Collect(Vec<Attribute>);

    impl Visit<'_> for Collect {
        fn visit_stmt(&mut self, stmt: &Stmt) {
            if !stmt.needs_lowering() {
                return;
            }
            let leading = |input: ParseStream<'_>| {
                let attrs = input.call(Attribute::parse_outer)?;
                input.parse::<proc_macro2::TokenStream>().map(|_| attrs)
            };
            let attrs = leading.parse2(stmt.to_token_stream()).unwrap_or_default();
            self.0.extend(attrs.iter().filter_map(as_allow));
            visit::visit_stmt(self, stmt);
        }

        fn visit_item(&mut self, _: &Item) {}
    }

    let mut collect = Collect(Vec::new());
    collect.visit_block(body);
    collect.0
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
