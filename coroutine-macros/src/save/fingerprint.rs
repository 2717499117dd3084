//! A hash of a function's yields: their number, nesting and operands, literals and names aside.
//!
//! It is part of the saved name of each unnamed state, so that a save is refused once positions may
//! have shifted, unless the outlines tell where it has gone.

use proc_macro2::{Delimiter, Ident, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro};

use super::words::{is_field, is_sign, without_label};
use crate::syntax::macros::{self, Arguments, Known};

/// `receiver` is what the body calls `self`, and what that counts as.
pub fn of(body: &Block, receiver: Option<(&Ident, &str)>) -> String {
    let mut sketch = Sketch(String::new(), receiver);
    sketch.visit_block(body);
    let fnv1a = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", sketch.0.bytes().fold(0x811c_9dc5, fnv1a))
}

struct Sketch<'r>(String, Option<(&'r Ident, &'r str)>);

impl Sketch<'_> {
    /// Writes `kind(..)` around what `inside` writes, if that is anything.
    fn around(&mut self, kind: &str, inside: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        self.0.extend([kind, "("]);
        let empty = self.0.len();
        inside(self);
        if self.0.len() == empty {
            return self.0.truncate(start);
        }
        self.0.push(')');
    }

    fn operand(&mut self, tokens: &[TokenTree]) {
        for (index, token) in tokens.iter().enumerate() {
            let is_last = index + 1 == tokens.len();
            match token {
                TokenTree::Literal(number) if is_field(tokens, index) => {
                    self.0 += &number.to_string()
                }
                TokenTree::Literal(_) => self.0.push('#'),
                TokenTree::Ident(word) if word == "true" || word == "false" => self.0.push('#'),
                TokenTree::Ident(word) => match self.1 {
                    Some((receiver, saved)) if word == receiver => self.0.extend([saved, " "]),
                    _ => self.0.extend([word.to_string().as_str(), " "]),
                },
                TokenTree::Punct(comma) if comma.as_char() == ',' && is_last => {}
                TokenTree::Punct(_) if is_sign(tokens, index) => {}
                TokenTree::Punct(punct) => self.0.push(punct.as_char()),
                TokenTree::Group(group) => {
                    let visible = group.delimiter() != Delimiter::None;
                    self.0.extend(visible.then_some('['));
                    self.operand(&Vec::from_iter(group.stream()));
                    self.0.extend(visible.then_some(']'));
                }
            }
        }
    }
}

impl Visit<'_> for Sketch<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => {
                self.around("loop", |sketch| visit::visit_expr(sketch, expr))
            }
            Expr::If(branch) => {
                self.visit_expr(&branch.cond);
                self.around("if", |sketch| sketch.visit_block(&branch.then_branch));
                if let Some((_, other)) = &branch.else_branch {
                    self.around("else", |sketch| sketch.visit_expr(other));
                }
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.around("arm", |sketch| visit::visit_arm(sketch, arm));
    }

    fn visit_local_init(&mut self, init: &syn::LocalInit) {
        self.visit_expr(&init.expr);
        if let Some((_, other)) = &init.diverge {
            self.around("else", |sketch| sketch.visit_expr(other));
        }
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_macro(&mut self, mac: &Macro) {
        match Known::of(mac) {
            Some(known) if known.suspends() => {
                self.0.extend([macros::name(mac).as_str(), "!"]);
                self.operand(without_label(&Vec::from_iter(mac.tokens.clone())));
                self.0.push(';');
            }
            Some(Known::Matches) => {
                if let Ok((value, pat)) = macros::parse_matches(mac.tokens.clone()) {
                    self.visit_expr(&value);
                    self.visit_pat(&pat);
                }
            }
            Some(known) if known.is_standard() => {
                let arguments = Arguments::parse(mac.tokens.clone()).unwrap_or_default();
                arguments.list.iter().for_each(|it| self.visit_expr(it));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    fn of(body: &str) -> String {
        super::of(&syn::parse_str(&format!("{{ {body} }}")).unwrap(), None)
    }

    #[test]
    fn ignores_literals_names_layout_and_other_statements() {
        let original = of("for _ in 0..3 { yield_!(hop(1, true)); } yield_!(0.5);");
        assert_eq!(
            original,
            of("a(); while b { if c { d() } yield_!('up: hop(-2, false,)); } { yield_!(9.0) }")
        );
    }

    #[test]
    fn sees_number_nesting_and_operands() {
        let bodies = [
            "yield_!(a);",
            "yield_!(b);",
            "yield_!(a.0);",
            "yield_!(a.1);",
            "wait_until!(a);",
            "yield_!(a); yield_!(a);",
            "loop { yield_!(a); }",
            "if c { yield_!(a); }",
            "if c {} else { yield_!(a); }",
            "loop { yield_!(a); yield_!(a); }",
            "loop { yield_!(a); } yield_!(a);",
        ];
        let distinct: std::collections::BTreeSet<_> = bodies.into_iter().map(of).collect();
        assert_eq!(distinct.len(), bodies.len());
    }
}
