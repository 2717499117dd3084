//! Refuses bodies that are nested so deeply that the recursive stages could overflow the stack.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

use crate::syntax::macros::Known;
use crate::syntax::tokens::for_each;

/// Brackets inside one another.
const MAX_BRACKETS: usize = 64;
/// Expressions inside one another, where each `else if`, operator, method call and `defer!` adds one.
const MAX_EXPRESSIONS: usize = 256;
/// Operators and the like in one statement, each of which may cost the parser a level.
const MAX_OPERATORS: usize = 1024;

pub fn check_tokens(body: TokenStream) -> syn::Result<()> {
    let mut outcome = Ok(());
    let mut operators = Vec::new();
    for_each(body, &mut |token, depth| {
        operators.resize(depth, 0);
        let count = &mut operators[depth - 1];
        match token {
            TokenTree::Punct(punct) if matches!(punct.as_char(), ';' | ',') => *count = 0,
            TokenTree::Punct(_) => *count += 1,
            TokenTree::Ident(word) if word == "else" || word == "return" || word == "break" => {
                *count += 1
            }
            TokenTree::Ident(word)
                if word == "if" || word == "match" || word == "for" || word == "while" =>
            {
                *count = (*count).min(MAX_OPERATORS / 2);
            }
            _ => {}
        }
        if outcome.is_ok() && depth > MAX_BRACKETS {
            outcome = Err(too_deep(token.span(), MAX_BRACKETS, "brackets"));
        } else if outcome.is_ok() && *count > MAX_OPERATORS {
            outcome = Err(too_deep(token.span(), MAX_EXPRESSIONS, "expressions"));
        }
    });
    outcome
}

pub fn check_syntax(body: &Block) -> syn::Result<()> {
    let mut measure = Measure {
        depth: 0,
        too_deep: None,
    };
    measure.visit_block(body);
    measure.too_deep.map_or(Ok(()), |span| {
        Err(too_deep(span, MAX_EXPRESSIONS, "expressions"))
    })
}

fn too_deep(span: Span, limit: usize, what: &str) -> syn::Error {
    syn::Error::new(
        span,
        format!(
            "this is nested more than {limit} {what} deep; move part of it to a function of its own"
        ),
    )
}

struct Measure {
    depth: usize,
    too_deep: Option<Span>,
}

impl Visit<'_> for Measure {
    fn visit_expr(&mut self, expr: &Expr) {
        if self.depth >= MAX_EXPRESSIONS {
            self.too_deep.get_or_insert_with(|| expr.span());
            return;
        }
        self.depth += 1;
        visit::visit_expr(self, expr);
        self.depth -= 1;
    }

    fn visit_block(&mut self, block: &Block) {
        let depth = self.depth;
        for stmt in &block.stmts {
            self.visit_stmt(stmt);
            if matches!(stmt, Stmt::Macro(call) if Known::of(&call.mac) == Some(Known::Defer)) {
                self.depth += 1;
                if self.depth > MAX_EXPRESSIONS {
                    self.too_deep.get_or_insert_with(|| stmt.span());
                }
            }
        }
        self.depth = depth;
    }
}
