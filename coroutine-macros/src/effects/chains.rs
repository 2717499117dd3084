//! Which values of an expression are temporaries, as far as syntax and standard names tell.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Stmt};

use crate::syntax::macros::{Arguments, Known};
use crate::syntax::names::is_camel_case;
use crate::syntax::place::{Operator, bare, is_deref, is_projection, single_name};
use crate::syntax::tokens::has_group;

/// Standard methods that take `self`, so that what they are called on is no temporary.
const TAKING_SELF: &str = "and_then cloned collect copied count enumerate err expect filter \
    filter_map flatten into_iter is_some_and map map_err map_or ok ok_or ok_or_else or rev sum \
    unwrap unwrap_or unwrap_or_default unwrap_or_else";

/// Whether it takes `self`, if it is a method of an `Option`, a `Result` or a standard collection.
pub fn consumes(call: &syn::ExprMethodCall) -> Option<bool> {
    match &*call.method.to_string() {
        "and_then" | "expect" | "map" | "map_err" | "ok" | "ok_or" => Some(true),
        name if name.starts_with("into_") || name.starts_with("unwrap") => Some(true),
        "chars" | "clone" | "first" | "iter" | "last" | "len" | "replace" | "trim" => Some(false),
        name if name.starts_with("as_") || name.starts_with("to_") => Some(false),
        _ => None,
    }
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
    let takes_self = |method: &Ident| TAKING_SELF.split(' ').any(|name| method == name);
    let arguments = Arguments::parse(call.tokens.clone());
    (arguments.iter().flat_map(|it| &it.list)).any(|it| has_a_temporary(it, &takes_self))
}

/// Whether a part of `expr` may be a temporary, given which methods are known to take `self`.
pub fn has_a_temporary(expr: &Expr, takes_self: &dyn Fn(&Ident) -> bool) -> bool {
    struct Find<'f>(bool, &'f dyn Fn(&Ident) -> bool);

    impl Visit<'_> for Find<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let borrowed: Vec<&Expr> = match expr {
                // The receiver is a unit struct.
                Expr::MethodCall(call)
                    if single_name(&call.receiver).is_some_and(is_camel_case) =>
                {
                    return self.0 = true;
                }
                Expr::MethodCall(call) if !self.1(&call.method) => vec![&call.receiver],
                Expr::Binary(it) if Operator::of(&it.op) == Operator::Comparison => {
                    vec![&it.left, &it.right]
                }
                Expr::Field(syn::ExprField { base: inner, .. })
                | Expr::Index(syn::ExprIndex { expr: inner, .. })
                | Expr::Match(syn::ExprMatch { expr: inner, .. })
                | Expr::Reference(syn::ExprReference { expr: inner, .. }) => vec![inner],
                Expr::Unary(it) if is_deref(it) => vec![&it.expr],
                Expr::Closure(_) => return,
                _ => Vec::new(),
            };
            self.0 |= borrowed.into_iter().any(is_made);
            visit::visit_expr(self, expr);
        }

        fn visit_macro(&mut self, call: &Macro) {
            use Known::{Format, Inert, Tween, Until};
            self.0 |= !matches!(Known::of(call), Some(Format | Until | Tween | Inert))
                && has_group(call.tokens.clone());
        }
    }

    let mut find = Find(false, takes_self);
    find.visit_expr(expr);
    find.0
}

/// Whether it is no place, and may own something.
pub fn is_made(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) | Expr::Lit(_) | Expr::Reference(_) | Expr::Range(_) | Expr::Cast(_) => false,
        other => !is_projection(other),
    }
}
