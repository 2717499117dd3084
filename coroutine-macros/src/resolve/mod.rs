//! Decides which binding each name stands for.
//!
//! Every name of a local is replaced by a *tag*, an identifier that occurs nowhere else, and
//! [`Sites`] says what each tag means. So later stages can move code about, and take it in and out of
//! macros, with no thought of scopes or hygiene. [`Sites::restore`] puts the names back at the end.

mod macros;
mod sites;
#[cfg(test)]
mod tests;
mod walk;

use proc_macro2::Ident;
use syn::Block;

pub use self::sites::{Binding, Position, Site, SiteId, Sites, Spelling};
use self::walk::Resolver;
use crate::syntax::names::Names;

/// Tags the names in `body`. Those of the `parameters` stay as they are where they are declared.
pub fn resolve(body: &mut Block, parameters: Vec<Ident>, names: &mut Names) -> Sites {
    let mut resolver = Resolver::default();
    std::mem::swap(names, &mut resolver.names);
    for parameter in parameters {
        let binding = resolver.declare(&parameter, "");
        resolver.sites.parameters.push((parameter, binding));
    }
    resolver.statements(&mut body.stmts, true);
    *names = resolver.names;
    resolver.sites
}
