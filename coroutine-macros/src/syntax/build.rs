//! Builds syntax nodes directly. Parsing quoted tokens instead could fail, and would panic.

use proc_macro2::{Ident, Span, TokenStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Pat, Stmt, Token, Type, token};

use super::generated_at;

pub fn unit_type() -> Type {
    Type::Tuple(syn::TypeTuple {
        attrs: Vec::new(),
        paren_token: token::Paren::default(),
        elems: Punctuated::new(),
    })
}

pub fn path_type(name: Ident) -> Type {
    Type::Path(syn::TypePath {
        attrs: Vec::new(),
        qself: None,
        path: name.into(),
    })
}

pub fn binding(ident: Ident, mutability: Option<Token![mut]>) -> Pat {
    Pat::Ident(syn::PatIdent {
        attrs: Vec::new(),
        by_ref: None,
        mutability,
        ident,
        subpat: None,
    })
}

pub fn wildcard() -> Pat {
    Pat::Wild(syn::PatWild {
        attrs: Vec::new(),
        underscore_token: Token![_](Span::mixed_site()),
    })
}

pub fn unit(span: Span) -> Expr {
    tuple(std::iter::empty(), span)
}

pub fn tuple(parts: impl Iterator<Item = Expr>, span: Span) -> Expr {
    Expr::Tuple(syn::ExprTuple {
        attrs: Vec::new(),
        paren_token: token::Paren(generated_at(span)),
        elems: parts.collect(),
    })
}

pub fn tuple_pattern(parts: impl Iterator<Item = Pat>, span: Span) -> Pat {
    Pat::Tuple(syn::PatTuple {
        attrs: Vec::new(),
        paren_token: token::Paren(generated_at(span)),
        elems: parts.collect(),
    })
}

pub fn boolean(value: bool) -> Expr {
    Expr::Lit(syn::ExprLit {
        attrs: Vec::new(),
        lit: syn::Lit::Bool(syn::LitBool::new(value, Span::mixed_site())),
    })
}

pub fn name(ident: Ident) -> Expr {
    Expr::Path(syn::ExprPath {
        attrs: Vec::new(),
        qself: None,
        path: ident.into(),
    })
}

/// Moves an expression out of its parent.
pub fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::PLACEHOLDER)
}

/// Replaces the part of `whole` that is at the address `part`, and returns it.
pub fn replace_part(whole: &mut Expr, part: *const Expr, new: Expr) -> Expr {
    struct Swap(*const Expr, Expr);

    impl VisitMut for Swap {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match std::ptr::eq(expr, self.0) {
                true => std::mem::swap(expr, &mut self.1),
                false => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }

    let mut swap = Swap(part, new);
    swap.visit_expr_mut(whole);
    swap.1
}

/// A call of a function of the runtime.
pub fn call(function: TokenStream, args: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    Expr::Call(syn::ExprCall {
        attrs: Vec::new(),
        func: Box::new(Expr::Verbatim(function)),
        paren_token: token::Paren(generated_at(span)),
        args: args.into_iter().collect(),
    })
}

pub fn paren(expr: Expr, span: Span) -> Expr {
    Expr::Paren(syn::ExprParen {
        attrs: Vec::new(),
        paren_token: token::Paren(generated_at(span)),
        expr: Box::new(expr),
    })
}

pub fn field(base: Expr, index: usize) -> Expr {
    let dot_token = Token![.](Span::mixed_site());
    Expr::Field(syn::ExprField {
        attrs: Vec::new(),
        base: Box::new(base),
        dot_token,
        member: index.into(),
    })
}

pub fn unary(op: syn::UnOp, expr: Expr) -> Expr {
    Expr::Unary(syn::ExprUnary {
        attrs: Vec::new(),
        op,
        expr: Box::new(expr),
    })
}

pub fn deref(expr: Expr, span: Span) -> Expr {
    unary(syn::UnOp::Deref(Token![*](generated_at(span))), expr)
}

pub fn reference(expr: Expr, mutable: bool, span: Span) -> Expr {
    let span = generated_at(span);
    let mutability = mutable.then(|| Token![mut](span));
    Expr::Reference(syn::ExprReference {
        attrs: Vec::new(),
        and_token: Token![&](span),
        mutability,
        expr: Box::new(expr),
    })
}

pub fn binary(left: Expr, op: syn::BinOp, right: Expr) -> Expr {
    Expr::Binary(syn::ExprBinary {
        attrs: Vec::new(),
        left: Box::new(left),
        op,
        right: Box::new(right),
    })
}

pub fn assign(target: Ident, value: Expr) -> Expr {
    let eq_token = Token![=](target.span());
    Expr::Assign(syn::ExprAssign {
        attrs: Vec::new(),
        left: Box::new(name(target)),
        eq_token,
        right: Box::new(value),
    })
}

pub fn returning(value: Expr, span: Span) -> Expr {
    let return_token = Token![return](generated_at(span));
    Expr::Return(syn::ExprReturn {
        attrs: Vec::new(),
        return_token,
        expr: Some(Box::new(value)),
    })
}

pub fn block(stmts: Vec<Stmt>, span: Span) -> Block {
    Block {
        brace_token: token::Brace(generated_at(span)),
        stmts,
    }
}

/// `{ value }`.
pub fn block_of(value: Expr, span: Span) -> Block {
    block(vec![Stmt::Expr(value, None)], span)
}

pub fn block_expr(block: Block) -> Expr {
    Expr::Block(syn::ExprBlock {
        attrs: Vec::new(),
        label: None,
        block,
    })
}

pub fn if_else(cond: Expr, then_branch: Block, otherwise: Option<Expr>) -> Expr {
    let span = Span::mixed_site();
    let else_branch = otherwise.map(|value| {
        (
            Token![else](span),
            Box::new(block_expr(block_of(value, span))),
        )
    });
    Expr::If(syn::ExprIf {
        attrs: Vec::new(),
        if_token: Token![if](span),
        cond: Box::new(cond),
        then_branch,
        else_branch,
    })
}

pub fn arm(pat: Pat, body: Expr) -> syn::Arm {
    let span = Span::mixed_site();
    syn::Arm {
        attrs: Vec::new(),
        pat,
        fat_arrow_token: Token![=>](span),
        body: Box::new(body),
        comma: Some(Token![,](span)),
    }
}

pub fn matching(scrutinee: Expr, arms: Vec<syn::Arm>) -> Expr {
    let span = Span::mixed_site();
    Expr::Match(syn::ExprMatch {
        attrs: Vec::new(),
        match_token: Token![match](span),
        expr: Box::new(scrutinee),
        brace_token: token::Brace(span),
        arms,
    })
}

pub fn let_statement(pat: Pat, value: Expr) -> syn::Local {
    let span = Span::mixed_site();
    syn::Local {
        attrs: Vec::new(),
        let_token: Token![let](span),
        modifiers: syn::LocalModifiers::default(),
        pat,
        init: Some(syn::LocalInit {
            eq_token: Token![=](span),
            expr: Box::new(value),
            diverge: None,
        }),
        semi_token: Token![;](span),
    }
}

pub fn typed(pat: Pat, ty: Type) -> Pat {
    Pat::Type(syn::PatType {
        attrs: Vec::new(),
        pat: Box::new(pat),
        colon_token: Token![:](Span::mixed_site()),
        ty: Box::new(ty),
    })
}

/// `value` as a call written at `span`, where rustc reports it if it must be used and is not.
pub fn as_written_at(value: impl quote::ToTokens, span: Span) -> TokenStream {
    quote::quote_spanned!(span=> __co::identity(#value))
}

pub fn allow(lints: TokenStream) -> syn::Attribute {
    let span = Span::mixed_site();
    let delimiter = syn::MacroDelimiter::Paren(token::Paren(span));
    syn::Attribute {
        pound_token: Token![#](span),
        style: syn::AttrStyle::Outer,
        bracket_token: token::Bracket(span),
        meta: syn::Meta::List(syn::MetaList {
            path: Ident::new("allow", span).into(),
            delimiter,
            tokens: lints,
        }),
    }
}

/// An inlined closure. If it `is_checked`, rustc can refuse a drop in it: see `emit::arms::ends`.
pub fn closure(
    is_checked: bool,
    parameters: &TokenStream,
    output: &TokenStream,
    body: &TokenStream,
    span: Span,
) -> TokenStream {
    match is_checked {
        true => {
            code_at!(span=> __co::ends::closure!(#[inline(always)] (#parameters) -> #output { #body }))
        }
        false => code_at!(span=> #[inline(always)] |#parameters| -> #output { #body }),
    }
}

/// What stands for the yield in such a check. Its span must be the user's, as `Context::as_users` gives.
pub fn the_yield(span: Span) -> TokenStream {
    quote::quote_spanned!(span=> __co::ends::TheYield)
}
