//! Removes differences of spelling: `self` gets a name that a closure can bind, invisible groups
//! become parentheses, and a macro in statement position becomes an expression statement.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Lit, Macro, Stmt};

use crate::syntax::macros::Known;
use crate::syntax::tokens::{for_each, is_punct, refill};
use crate::syntax::{build, format, generated_at};

pub struct Normalise<'a> {
    pub receiver: Option<&'a Ident>,
}

impl VisitMut for Normalise<'_> {
    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Macro(syn::StmtMacro {
            attrs,
            mac,
            semi_token,
        }) = stmt
        {
            let call = syn::ExprMacro {
                attrs: std::mem::take(attrs),
                mac: mac.clone(),
            };
            *stmt = Stmt::Expr(Expr::Macro(call), *semi_token);
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // syn prints the parentheses that precedence needs; rustc would ignore the group.
        while let Expr::Group(group) = expr {
            *expr = build::take(&mut group.expr);
        }
        if let (Expr::Path(path), Some(receiver)) = (&mut *expr, self.receiver)
            && path.path.is_ident("self")
        {
            let segment = &mut path.path.segments[0];
            segment.ident = Ident::new(&receiver.to_string(), segment.ident.span());
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    /// An item has a `self` of its own, but a macro defined in the body sees the function's.
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Macro(definition) if definition.ident.is_some() => {
                self.visit_macro_mut(&mut definition.mac)
            }
            _ => visit_mut::visit_item_mut(&mut Normalise { receiver: None }, item),
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        if Known::of(mac) != Some(Known::Inert) {
            mac.tokens = self.tokens(std::mem::take(&mut mac.tokens), true);
        }
    }
}

impl Normalise<'_> {
    /// Only the first string of a macro call can be its format string.
    pub fn tokens(&self, tokens: TokenStream, mut may_format: bool) -> TokenStream {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let rewrite = |(index, token): (usize, &TokenTree)| match (token, self.receiver) {
            (TokenTree::Group(group), _) => {
                let is_call = is_punct(index.checked_sub(1).map(|before| &tokens[before]), '!');
                self.group(group, is_call)
            }
            (TokenTree::Ident(word), Some(receiver))
                if word == "self" && !starts_path(&tokens[index + 1..]) =>
            {
                Ident::new(&receiver.to_string(), word.span()).into()
            }
            (TokenTree::Literal(literal), Some(receiver)) if may_format => {
                let Lit::Str(text) = Lit::new(literal.clone()) else {
                    return token.clone();
                };
                may_format = false;
                rename_capture(&text, receiver).map_or_else(|| token.clone(), TokenTree::from)
            }
            _ => token.clone(),
        };
        tokens.iter().enumerate().map(rewrite).collect()
    }

    fn group(&self, group: &Group, is_call: bool) -> TokenTree {
        let contents = self.tokens(group.stream(), is_call);
        if group.delimiter() != Delimiter::None || !binds_loosely(contents.clone()) {
            return refill(group, contents);
        }
        let mut parentheses = Group::new(Delimiter::Parenthesis, contents);
        parentheses.set_span(generated_at(group.span()));
        parentheses.into()
    }
}

/// Takes each `let` that came in as a `$s:stmt` out of its invisible group, which syn cannot parse.
pub fn open_lets(tokens: TokenStream) -> TokenStream {
    let open = |token| match token {
        TokenTree::Group(group) if is_let_fragment(&group) => open_lets(group.stream()),
        // Refilling loses the span of the closing bracket, so other groups stay as they are.
        TokenTree::Group(group) if has_let_fragment(group.stream()) => {
            refill(&group, open_lets(group.stream())).into()
        }
        other => TokenStream::from(other),
    };
    tokens.into_iter().map(open).collect()
}

fn is_let_fragment(group: &Group) -> bool {
    group.delimiter() == Delimiter::None
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let")
}

fn has_let_fragment(tokens: TokenStream) -> bool {
    let mut found = false;
    for_each(tokens, &mut |token, _| {
        found |= matches!(token, TokenTree::Group(group) if is_let_fragment(group));
    });
    found
}

fn starts_path(after: &[TokenTree]) -> bool {
    is_punct(after.first(), ':') && is_punct(after.get(1), ':')
}

/// Whether the tokens around this fragment could tear it apart.
fn binds_loosely(fragment: TokenStream) -> bool {
    matches!(
        syn::parse2(fragment),
        Ok(Expr::Binary(_)
            | Expr::Unary(_)
            | Expr::Cast(_)
            | Expr::Range(_)
            | Expr::Reference(_)
            | Expr::Closure(_)
            | Expr::Assign(_))
    )
}

fn rename_capture(literal: &syn::LitStr, receiver: &Ident) -> Option<Literal> {
    let mut text = literal.value();
    let mut captures = format::captures(&text);
    captures.retain(|range| &text[range.clone()] == "self");
    captures.first()?;
    for range in captures.into_iter().rev() {
        text.replace_range(range, &receiver.to_string());
    }
    let mut renamed = Literal::string(&text);
    renamed.set_span(literal.span());
    Some(renamed)
}
