//! Removes differences of spelling: `self` gets a name that a closure can bind, invisible groups
//! become parentheses, and a macro in statement position becomes an expression statement.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Lit, Macro, Stmt};

use crate::syntax::macros::Known;
use crate::syntax::tokens::{any, is_path_separator, is_punct, refill, starts_with};
use crate::syntax::{build, format, generated_at};

pub struct Normalise<'a> {
    pub receiver: Option<&'a Ident>,
}

impl VisitMut for Normalise<'_> {
    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Macro(call) = stmt {
            let (attrs, mac) = (std::mem::take(&mut call.attrs), call.mac.clone());
            *stmt = Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), call.semi_token);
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
                if word == "self" && !is_path_separator(&tokens[index + 1..]) =>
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
    let open = |token| match &token {
        TokenTree::Group(group) if is_let_fragment(&token) => open_lets(group.stream()),
        // Refilling loses the span of the closing bracket, so other groups stay as they are.
        TokenTree::Group(group) if any(group.stream(), is_let_fragment) => {
            refill(group, open_lets(group.stream())).into()
        }
        _ => TokenStream::from(token),
    };
    tokens.into_iter().map(open).collect()
}

fn is_let_fragment(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::None && starts_with(it.stream(), &["let"]))
}

/// Whether the tokens around this fragment could tear it apart.
fn binds_loosely(fragment: TokenStream) -> bool {
    use Expr::{Assign, Binary, Cast, Closure, Range, Reference, Unary};
    let value = syn::parse2(fragment).unwrap_or(Expr::PLACEHOLDER);
    matches!(
        value,
        Binary(_) | Unary(_) | Cast(_) | Range(_) | Reference(_) | Closure(_) | Assign(_)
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
