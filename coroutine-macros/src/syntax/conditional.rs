//! `#[cfg]` inside the function.
//!
//! A macro cannot evaluate a condition, so the function is emitted twice, once for each outcome,
//! and rustc expands the one that applies. By the time a body is compiled, each condition has been
//! replaced by its answer, and what is off is removed here.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};

use crate::syntax::tokens::{is_one_of, is_punct, refill};

/// Marks what is configured out.
const OFF: &str = "any()";

/// The function for each answer to its first open condition, if it has one.
pub fn split(attribute: &TokenStream, item: &TokenStream) -> Option<TokenStream> {
    let mut open = None;
    rewrite(item.clone(), &mut |condition| {
        if open.is_none() && !is_off(condition) {
            open = Some(condition.clone());
        }
        Some(condition.clone())
    });
    let open = open?;
    let text = open.to_string();
    let answered = |answer: Option<TokenStream>| {
        rewrite(item.clone(), &mut |other| match other.to_string() == text {
            true => answer.clone(),
            false => Some(other.clone()),
        })
    };
    let (on, off) = (answered(None), answered(Some(quote!(any()))));
    Some(quote! {
        #[cfg(#open)] #attribute #on
        #[cfg(not(#open))] #attribute #off
    })
}

fn is_off(condition: &TokenStream) -> bool {
    condition.to_string().replace(' ', "") == OFF
}

/// Replaces the condition of each `#[cfg]`, or removes the attribute.
fn rewrite(
    tokens: TokenStream,
    answer: &mut dyn FnMut(&TokenStream) -> Option<TokenStream>,
) -> TokenStream {
    let mut output: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            output.push(token);
            continue;
        };
        let condition = condition(&token).filter(|_| is_punct(output.last(), '#'));
        match condition.map(|condition| answer(&condition)) {
            Some(Some(condition)) => output.push(refill(group, quote!(cfg(#condition)))),
            Some(None) => drop(output.pop()),
            None if is_macro_definition(&output) => output.push(token),
            None => output.push(refill(group, rewrite(group.stream(), answer))),
        }
    }
    output.into_iter().collect()
}

fn is_macro_definition(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(word), _, _] if word == "macro_rules")
}

fn condition(token: &TokenTree) -> Option<TokenStream> {
    let TokenTree::Group(group) = token else {
        return None;
    };
    let mut inside = group.stream().into_iter();
    let is_cfg = group.delimiter() == Delimiter::Bracket && is_one_of(&inside.next()?, &["cfg"]);
    match inside.next()? {
        TokenTree::Group(condition) if is_cfg => Some(condition.stream()),
        _ => None,
    }
}

/// Removes the statements, arms, fields, elements and parameters that are off.
pub struct Strip;

/// Attributes lead the tokens of a node, whichever of its children holds them.
pub fn is_on(node: &impl ToTokens) -> bool {
    let mut tokens = node.to_token_stream().into_iter();
    while is_punct(tokens.next().as_ref(), '#') {
        let condition = tokens.next().and_then(|token| condition(&token));
        if condition.is_some_and(|it| is_off(&it)) {
            return false;
        }
    }
    true
}

fn strip<T: ToTokens, P: Default>(list: &mut Punctuated<T, P>) {
    if !list.iter().all(is_on) {
        *list = std::mem::take(list).into_iter().filter(is_on).collect();
    }
}

impl VisitMut for Strip {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(is_on);
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        match expr {
            syn::Expr::Match(node) => node.arms.retain(is_on),
            syn::Expr::Struct(node) => strip(&mut node.fields),
            syn::Expr::Array(node) => strip(&mut node.elems),
            syn::Expr::Tuple(node) => strip(&mut node.elems),
            syn::Expr::Call(node) => strip(&mut node.args),
            syn::Expr::MethodCall(node) => strip(&mut node.args),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_struct_mut(&mut self, pat: &mut syn::PatStruct) {
        strip(&mut pat.fields);
        if pat.rest.is_some() && !pat.fields.empty_or_trailing() {
            pat.fields.push_punct(Default::default());
        }
        visit_mut::visit_pat_struct_mut(self, pat);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        strip(&mut signature.inputs);
    }
}
