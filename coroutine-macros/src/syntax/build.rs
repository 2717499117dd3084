//! Builds syntax nodes directly. Parsing quoted tokens instead could fail, and would panic.

use proc_macro2::{Ident, Span, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Pat, Stmt, Token, Type, token};

use super::generated_at;
use super::tokens::respan;

/// A node with no attributes.
macro_rules! node {
    ($variant:path, $ty:ident { $($fields:tt)* }) => {
        $variant(syn::$ty { attrs: Vec::new(), $($fields)* })
    };
}

pub fn unit_type() -> Type {
    node! { Type::Tuple, TypeTuple { paren_token: Default::default(), elems: Default::default() } }
}

pub fn named_type(name: &str, span: Span) -> Type {
    node! { Type::Path, TypePath { qself: None, path: Ident::new(name, span).into() } }
}

pub fn binding(ident: Ident, mutability: Option<Token![mut]>) -> Pat {
    node! { Pat::Ident, PatIdent { by_ref: None, mutability, ident, subpat: None } }
}

/// `mut name`, for a local of the compiler's own.
pub fn mutable(name: &Ident) -> Pat {
    binding(name.clone(), Some(Token![mut](generated_at(name.span()))))
}

pub fn wildcard() -> Pat {
    node! { Pat::Wild, PatWild { underscore_token: Token![_](Span::mixed_site()) } }
}

pub fn typed(pat: Pat, ty: Type) -> Pat {
    let colon_token = Token![:](Span::mixed_site());
    node! { Pat::Type, PatType { pat: pat.into(), colon_token, ty: ty.into() } }
}

pub fn guarded(pat: Pat, if_token: Token![if], guard: Expr) -> Pat {
    node! { Pat::Guard, PatGuard { pat: pat.into(), if_token, guard: guard.into() } }
}

pub fn tuple_pattern(parts: impl Iterator<Item = Pat>, span: Span) -> Pat {
    node! { Pat::Tuple, PatTuple { paren_token: parentheses(span), elems: parts.collect() } }
}

pub fn some_pattern(pat: Pat) -> Pat {
    let span = syn::spanned::Spanned::span(&pat);
    let path = syn::parse_quote_spanned!(generated_at(span)=> __co::Some);
    let (paren_token, elems) = (parentheses(span), [pat].into_iter().collect());
    node! { Pat::TupleStruct, PatTupleStruct { qself: None, path, paren_token, elems } }
}

fn parentheses(span: Span) -> token::Paren {
    token::Paren(generated_at(span))
}

pub fn unit(span: Span) -> Expr {
    tuple(std::iter::empty(), span)
}

pub fn tuple(parts: impl Iterator<Item = Expr>, span: Span) -> Expr {
    node! { Expr::Tuple, ExprTuple { paren_token: parentheses(span), elems: parts.collect() } }
}

pub fn array(parts: impl Iterator<Item = Expr>) -> Expr {
    node! { Expr::Array, ExprArray { bracket_token: Default::default(), elems: parts.collect() } }
}

pub fn boolean(value: bool) -> Expr {
    let value = syn::LitBool::new(value, Span::mixed_site());
    node! { Expr::Lit, ExprLit { lit: syn::Lit::Bool(value) } }
}

pub fn name(ident: Ident) -> Expr {
    node! { Expr::Path, ExprPath { qself: None, path: ident.into() } }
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

/// A call of the runtime's `function`, whose errors are reported at `span`.
pub fn call(function: TokenStream, args: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let function = respan(code!(__co::#function), generated_at(span));
    apply(function, args, span)
}

pub fn apply(function: TokenStream, args: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let (func, args) = (Expr::Verbatim(function).into(), args.into_iter().collect());
    node! { Expr::Call, ExprCall { func, paren_token: parentheses(span), args } }
}

pub fn paren(expr: Expr, span: Span) -> Expr {
    node! { Expr::Paren, ExprParen { paren_token: parentheses(span), expr: expr.into() } }
}

/// The same, but unseen.
pub fn group(expr: Expr) -> Expr {
    let group_token = syn::token::Group(Span::mixed_site());
    node! { Expr::Group, ExprGroup { group_token, expr: expr.into() } }
}

pub fn field(base: Expr, index: usize) -> Expr {
    let dot_token = Token![.](Span::mixed_site());
    node! { Expr::Field, ExprField { base: base.into(), dot_token, member: index.into() } }
}

pub fn unary(op: syn::UnOp, expr: Expr) -> Expr {
    node! { Expr::Unary, ExprUnary { op, expr: expr.into() } }
}

pub fn deref(expr: Expr, span: Span) -> Expr {
    unary(syn::UnOp::Deref(Token![*](generated_at(span))), expr)
}

pub fn reference(expr: Expr, mutable: bool, span: Span) -> Expr {
    let span = generated_at(span);
    let (and_token, mutability) = (Token![&](span), mutable.then(|| Token![mut](span)));
    node! { Expr::Reference, ExprReference { and_token, mutability, expr: expr.into() } }
}

pub fn binary(left: Expr, op: syn::BinOp, right: Expr) -> Expr {
    node! { Expr::Binary, ExprBinary { left: left.into(), op, right: right.into() } }
}

pub fn assign(target: Ident, value: Expr) -> Expr {
    let eq_token = Token![=](target.span());
    node! { Expr::Assign, ExprAssign { left: name(target).into(), eq_token, right: value.into() } }
}

pub fn returning(value: Expr, span: Span) -> Expr {
    let return_token = Token![return](generated_at(span));
    node! { Expr::Return, ExprReturn { return_token, expr: Some(value.into()) } }
}

pub fn breaking(label: syn::Lifetime, span: Span) -> Expr {
    let break_token = Token![break](generated_at(span));
    node! { Expr::Break, ExprBreak { break_token, label: Some(label), expr: None } }
}

pub fn block(stmts: Vec<Stmt>, span: Span) -> Block {
    let brace_token = token::Brace(generated_at(span));
    Block { brace_token, stmts }
}

/// `{ value }`.
pub fn block_of(value: Expr, span: Span) -> Block {
    block(vec![Stmt::Expr(value, None)], span)
}

pub fn block_expr(block: Block) -> Expr {
    node! { Expr::Block, ExprBlock { label: None, block } }
}

/// `{ value }` as an expression, which moves all of a place.
pub fn braced(value: Expr, span: Span) -> Expr {
    block_expr(block_of(value, span))
}

pub fn if_else(cond: Expr, then_branch: Block, otherwise: Option<Expr>) -> Expr {
    let span = Span::mixed_site();
    let else_branch = otherwise.map(|value| (Token![else](span), braced(value, span).into()));
    let if_token = Token![if](span);
    node! { Expr::If, ExprIf { if_token, cond: cond.into(), then_branch, else_branch } }
}

/// `match value { pat => true, _ => false }`
pub fn test(value: Expr, pat: Pat) -> Expr {
    let span = Span::mixed_site();
    let mut test: syn::ExprMatch =
        syn::parse_quote_spanned!(span=> match it { _ => true, _ => false, });
    (*test.expr, test.arms[0].pat) = (value, pat);
    Expr::Match(test)
}

/// `expr;`
pub fn statement(expr: Expr, span: Span) -> Stmt {
    Stmt::Expr(expr, Some(Token![;](generated_at(span))))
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

/// `value` as a call written at `span`, where rustc reports it if it must be used and is not.
pub fn as_written_at(value: impl quote::ToTokens, span: Span) -> TokenStream {
    quote::quote_spanned!(span=> __co::identity(#value))
}

pub fn allow(lints: TokenStream) -> syn::Attribute {
    syn::parse_quote_spanned!(Span::mixed_site()=> #[allow(#lints)])
}

/// An inlined closure. If it `is_checked`, rustc can refuse a drop in it: see `emit::arms::ends`.
pub fn closure(
    is_checked: bool,
    parameters: &TokenStream,
    output: &TokenStream,
    body: &TokenStream,
    span: Span,
) -> TokenStream {
    if !is_checked {
        return code_at!(span=> #[inline(always)] |#parameters| -> #output { #body });
    }
    code_at!(span=> __co::ends::closure!(#[inline(always)] (#parameters) -> #output { #body }))
}

/// Has rustc check `statements`, which never run and leave no trace on the code after them.
pub fn only_for_types(statements: TokenStream, span: Span) -> TokenStream {
    code_at!(span=> if false { __co::only_for_types(); #statements })
}
