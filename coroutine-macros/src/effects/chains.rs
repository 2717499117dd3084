//! What the names of standard methods tell of the values in a chain of calls.
//!
//! `list.iter().filter(..).count()` uses its closure up. That type ends up in no local, so the statement
//! can be rehearsed. And `text.parse().ok()` leaves no temporary, so it can be moved into a closure.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Stmt};

use crate::syntax::macros::Arguments;
use crate::syntax::place::{bare, is_projection};
use crate::syntax::tokens::contains_word;

/// Their results hold none of the closures of the chain.
const ENDS: &str = "all and_modify and_then any binary_search_by binary_search_by_key collect count \
    dedup_by_key find find_map fold for_each get_or_insert_with is_none_or is_ok_and is_some_and \
    map_err map_or map_or_else max max_by max_by_key min min_by min_by_key ok_or_else or_else \
    or_insert_with partition_point position product retain sort_by sort_by_key sort_unstable_by \
    sort_unstable_by_key sum then unwrap_or_else unzip";
/// Theirs hold no more than that of what they are called on, and their own.
const LINKS: &str = "cloned copied enumerate filter filter_map flat_map flatten into_iter map \
    map_while rev scan skip skip_while split step_by take take_while";

/// They take `self`, and no closure.
const UNWRAPPING: &str = "err expect ok ok_or or unwrap unwrap_or unwrap_or_default";

fn is_among(method: &Ident, list: &str) -> bool {
    list.split(' ').any(|name| method == name)
}

pub fn uses_up(method: &Ident, is_used_up: bool) -> bool {
    is_among(method, ENDS) || (is_used_up && is_among(method, LINKS))
}

pub fn is_link(expr: &Expr) -> bool {
    matches!(expr, Expr::MethodCall(_))
}

/// Whether `function` makes the cursor of a `for` that yields, from which only items come.
pub fn starts_a_loop(function: &Expr) -> bool {
    matches!(function, Expr::Verbatim(path) if contains_word(path.clone(), "into_iter"))
}

/// Whether it is `name!(..);` or `let .. = name!(..);`.
pub fn is_one_macro_call(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Local(local) => (local.init.iter()).any(|it| matches!(*it.expr, Expr::Macro(_))),
        other => matches!(other, Stmt::Expr(Expr::Macro(_), Some(_))),
    }
}

/// Whether an argument borrows a value that it has made, as `cell.borrow().len()` does.
pub fn may_leave_a_temporary(call: &Macro) -> bool {
    struct Find(bool);

    impl Visit<'_> for Find {
        fn visit_expr(&mut self, expr: &Expr) {
            let takes_self = |it| {
                [ENDS, LINKS, UNWRAPPING]
                    .iter()
                    .any(|list| is_among(it, list))
            };
            let borrowed = match expr {
                Expr::MethodCall(call) if !takes_self(&call.method) => Some(&call.receiver),
                Expr::Field(syn::ExprField { base: inner, .. })
                | Expr::Index(syn::ExprIndex { expr: inner, .. })
                | Expr::Reference(syn::ExprReference { expr: inner, .. })
                | Expr::Unary(syn::ExprUnary {
                    expr: inner,
                    op: syn::UnOp::Deref(_),
                    ..
                }) => Some(inner),
                _ => None,
            };
            self.0 |= borrowed.is_some_and(|it| {
                !is_projection(it) && !matches!(bare(it), Expr::Path(_) | Expr::Lit(_))
            });
            visit::visit_expr(self, expr);
        }
    }

    let (mut find, arguments) = (Find(false), Arguments::parse(call.tokens.clone()));
    (arguments.iter().flat_map(|it| &it.list)).for_each(|it| find.visit_expr(it));
    find.0
}
