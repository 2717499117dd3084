//! Code that contains no yield, and so is not taken apart.
//!
//! A fragment of syntax goes in, and [`Code`] comes out: its tokens, with jumps out of it pointed at
//! generated labels, and a summary of the locals it uses. Where syntax cannot tell, the summary
//! claims more use than there is, which can lead to a compile error but not to a wrong result.

mod calls;
pub mod chains;
mod control;
mod jumps;
pub mod moves;
mod polled;
mod scopes;
mod walk;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Item, Lifetime, Pat, Stmt};

pub use self::jumps::{Dest, Frame, Goal, Target};
use self::scopes::Scopes;
use self::walk::Walker;
use crate::errors::Errors;
use crate::front::Context;
use crate::ir::{Code, LabelId, LocalId, Locals};
use crate::resolve::Sites;
use crate::syntax::macros::Known;
use crate::syntax::names::Names;
use crate::syntax::search::find_call;
use crate::syntax::{build, tokens};

/// What is in scope at the point that lowering has reached.
pub struct Env<'a> {
    pub context: &'a Context,
    pub errors: &'a mut Errors,
    pub names: &'a mut Names,
    pub sites: &'a Sites,
    pub locals: Locals,
    scopes: Scopes,
    /// The constructs around that point that a jump can leave, outermost first.
    pub frames: Vec<Frame>,
    pub labels: Vec<Lifetime>,
    /// Holds the return value while `defer!` blocks run.
    pub result: Option<Ident>,
    /// The structs for the clones in `until!` and `tween!`, each after the names of its fields.
    pub holders_of_clones: Vec<(String, TokenStream)>,
    /// While this is set, each way out of a fragment passes over a `defer!` block of a cancellation.
    pub giving_up: bool,
}

impl<'a> Env<'a> {
    pub fn new(
        context: &'a Context,
        sites: &'a Sites,
        names: &'a mut Names,
        errors: &'a mut Errors,
    ) -> Self {
        Self {
            context,
            errors,
            names,
            sites,
            locals: Locals::default(),
            scopes: Scopes::default(),
            frames: Vec::new(),
            labels: Vec::new(),
            result: None,
            giving_up: false,
            holders_of_clones: Vec::new(),
        }
    }

    pub fn label(&mut self, base: &str) -> LabelId {
        let name = format!("'{}", self.names.fresh(base));
        self.labels.push(Lifetime::new(&name, Span::mixed_site()));
        LabelId(self.labels.len() - 1)
    }

    pub fn statement(&mut self, stmt: &mut Stmt) -> Code {
        let mut walker = Walker::new(self);
        walker.visit_stmt_mut(stmt);
        if walker.relies_on_panic() {
            check_divergence(stmt);
        }
        walker.finish(stmt.to_token_stream())
    }

    /// An expression, or the condition of an `if`, which may be a chain of `let`s.
    pub fn expression(&mut self, value: &mut Expr) -> Code {
        let mut walker = Walker::new(self);
        walker.visit_expr_mut(value);
        walker.finish(head(value.clone()))
    }

    /// What a `match` matches against `pats`.
    pub fn scrutinee(&mut self, scrutinee: &mut Expr, pats: &[&Pat]) -> Code {
        let mut walker = Walker::new(self);
        walker.matched(scrutinee, pats);
        walker.finish(head(scrutinee.clone()))
    }

    /// The pattern of a `match` arm, with its guard.
    pub fn pattern(&mut self, attrs: &[syn::Attribute], mut pat: Pat) -> Code {
        let mut walker = Walker::new(self);
        walker.arm_pattern(&mut pat);
        walker.finish(quote::quote!(#(#attrs)* #pat))
    }

    /// The locals that the definition of a macro names.
    pub fn named_in(&mut self, tokens: TokenStream) -> Vec<LocalId> {
        let mut walker = Walker::new(self);
        walker.raw_tokens(tokens);
        let code = walker.finish(TokenStream::new());
        code.mentions().map(|mention| mention.local).collect()
    }

    /// Refuses a yield in an item of the body, unless that is compiled to a machine of its own.
    pub fn check_item(&mut self, item: &Item) {
        let tokens = item.to_token_stream();
        let is_machine = tokens::contains_one_of(item, &["coroutine", "coroutines", "generator"]);
        let Some(name) = find_call(tokens, Known::suspends).filter(|_| !is_machine) else {
            return;
        };
        let word = self.context.args.flavor.word();
        let message = match item {
            Item::Macro(_) => {
                format!("`{name}!` cannot be hidden in a macro; write it in the {word}'s own body")
            }
            _ => format!(
                "a nested function cannot suspend the {word} around it; make it a `#[co::{word}]` too, and yield that"
            ),
        };
        self.errors.on(name, message);
    }
}

/// Makes it a type error if `stmt` can end, as it could if its `panic!` were the user's own macro.
fn check_divergence(stmt: &mut Stmt) {
    let value = match stmt {
        Stmt::Local(syn::Local {
            init: Some(init), ..
        }) if matches!(*init.expr, Expr::Macro(_)) => &mut *init.expr,
        Stmt::Expr(value, semicolon) => {
            semicolon.get_or_insert_default();
            value
        }
        _ => return,
    };
    *value = Expr::Verbatim(code_at!(value.span()=> __co::exit::diverges({ #value; })));
}

/// Prints an expression that a `{` will follow, with the parentheses that it needs there.
pub fn head(expr: Expr) -> TokenStream {
    let test = build::if_else(expr, build::block(Vec::new(), Span::mixed_site()), None);
    let tokens = Vec::from_iter(test.into_token_stream());
    tokens[1..tokens.len() - 1].iter().cloned().collect()
}
