//! Refuses bodies that are nested so deeply that the recursive stages could overflow the stack.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

use crate::syntax::macros::Known;
use crate::syntax::tokens::{for_each, is_one_of};

/// Brackets inside one another.
const MAX_BRACKETS: usize = 64;
/// Expressions inside one another, where each `else if`, operator, method call and `defer!` adds one.
const MAX_EXPRESSIONS: usize = 128;
/// Operators and keywords of the statements that are open, each of which may cost the parser a level.
const MAX_OPERATORS: usize = 500;

/// A rough bound, which keeps the parser safe so that [`check_syntax`] can give the exact one.
pub fn check_tokens(body: TokenStream) -> syn::Result<()> {
    let mut outcome = Ok(());
    // For each open bracket: the operators of its statement so far, and whether a block just ended.
    let mut levels: Vec<(usize, bool)> = Vec::new();
    for_each(body, &mut |token, depth| {
        if outcome.is_err() {
            return;
        }
        levels.resize(depth, (0, false));
        let (count, after_block) = levels[depth - 1];
        let count = match token {
            TokenTree::Punct(punct) if matches!(punct.as_char(), ';' | ',') => 0,
            TokenTree::Punct(punct) if after_block && matches!(punct.as_char(), '#' | '\'') => 0,
            TokenTree::Punct(_) => count + 1,
            TokenTree::Ident(word) if after_block && word != "else" && word != "as" => 1,
            TokenTree::Ident(_) if is_one_of(token, &OPENING_WORDS) => count + 1,
            TokenTree::Group(_) | TokenTree::Literal(_) if after_block => 0,
            _ => count,
        };
        let is_block = matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
        levels[depth - 1] = (count, is_block);
        if depth > MAX_BRACKETS {
            outcome = Err(too_deep(token.span(), MAX_BRACKETS, "brackets"));
        } else if levels.iter().map(|(count, _)| count).sum::<usize>() > MAX_OPERATORS {
            outcome = Err(too_deep(token.span(), MAX_EXPRESSIONS, "expressions"));
        }
    });
    outcome
}

const OPENING_WORDS: [&str; 7] = ["if", "match", "while", "for", "return", "break", "as"];

pub fn check_syntax(body: &Block) -> syn::Result<()> {
    let mut measure = Measure::default();
    measure.visit_block(body);
    let refuse = |span| Err(too_deep(span, MAX_EXPRESSIONS, "expressions"));
    measure.too_deep.map_or(Ok(()), refuse)
}

fn too_deep(span: Span, limit: usize, what: &str) -> syn::Error {
    let advice = "move part of it to a function of its own";
    let message = format!("this is nested more than {limit} {what} deep; {advice}");
    syn::Error::new(span, message)
}

#[derive(Default)]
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
