//! Standard macros with a yield among their arguments.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprMacro, Pat, Stmt, Token, UnOp};

use super::Lowerer;
use super::hoist::Role;
use crate::effects::Dest;
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::search::Search;
use crate::syntax::{build, generated_at};

impl Lowerer<'_> {
    pub(super) fn macro_value(&mut self, call: ExprMacro) -> Expr {
        let span = call.mac.path.span();
        let lowered = match Known::of(&call.mac) {
            Some(Known::Landing) => self.landing(&call.mac),
            Some(known) if known.suspends() => self.suspension(&call.mac, known),
            Some(Known::Matches) => macros::parse_matches(call.mac.tokens.clone())
                .map(|(value, pat)| self.matches(call, value, pat)),
            // These end the temporaries of their arguments themselves.
            Some(Known::Format) if macros::name(&call.mac) != "format_args" => {
                Arguments::parse(call.mac.tokens.clone()).map(|arguments| {
                    let slot = self.slot("value", None, span);
                    self.nested(None, |lowerer| {
                        let rest = lowerer.standard_macro(call, Known::Format, arguments);
                        lowerer.store(&Dest::Local(slot.clone()), rest);
                    });
                    build::name(slot)
                })
            }
            Some(known) if known.is_standard() => Arguments::parse(call.mac.tokens.clone())
                .map(|arguments| self.standard_macro(call, known, arguments)),
            // The walk over the fragment reports a `defer!` that is not a statement.
            _ => Ok(Expr::Macro(call)),
        };
        lowered.unwrap_or_else(|error| {
            self.env.errors.push(error);
            build::unit(span)
        })
    }

    fn matches(&mut self, mut call: ExprMacro, value: Expr, pat: Pat) -> Expr {
        if !pat.needs_lowering() {
            let value = self.value(value);
            call.mac.tokens = code!(#value, #pat);
            return Expr::Macro(call);
        }
        let arms = vec![
            build::arm(pat, build::boolean(true)),
            build::arm(build::wildcard(), build::boolean(false)),
        ];
        self.value(build::matching(value, arms))
    }

    fn standard_macro(
        &mut self,
        mut call: ExprMacro,
        known: Known,
        mut arguments: Arguments,
    ) -> Expr {
        let span = call.mac.path.span();
        if let (Some(name), Some(last)) = (
            macros::name(&call.mac).strip_prefix("debug_"),
            call.mac.path.segments.last_mut(),
        ) {
            last.ident = syn::Ident::new(name, last.ident.span());
            let enabled = Expr::Verbatim(code!(::core::cfg!(debug_assertions)));
            self.put(
                &Dest::Unit,
                build::if_else(enabled, statement(Expr::Macro(call)), None),
            );
            return build::unit(span);
        }
        let leading = known.leading_operands().min(arguments.list.len());
        let (operands, message) = arguments.list.split_at_mut(leading);
        let message_yields = message.iter().any(Search::needs_lowering);
        match (known, operands) {
            (Known::Assert, [condition]) => {
                let (sites, brackets) = (self.env.scopes.sites, call.mac.delimiter.span().join());
                let text = sites.failed_assertion(brackets, condition.to_token_stream());
                let message = match message {
                    [] => code!("{}", #text),
                    message => code!(#(#message),*),
                };
                if message_yields {
                    (call.mac.path, call.mac.tokens) = (panic_path(span), message);
                    self.put(&Dest::Unit, unless(build::take(condition), call));
                    return build::unit(span);
                }
                let boolean = build::path_type(syn::Ident::new("bool", span));
                let holds = self.finished_value(build::take(condition), Some(&boolean), span);
                call.mac.tokens = code!(#holds, #message);
                return Expr::Macro(call);
            }
            // The message is evaluated only on failure.
            (Known::AssertCompare, [left, right]) if message_yields => {
                let mut later = build::name(syn::Ident::new("message", span));
                self.operands(vec![(left, Role::Borrowed), (right, Role::Borrowed)]);
                [&mut *left, &mut *right]
                    .into_iter()
                    .for_each(|operand| self.settle(operand, Role::Borrowed, &mut [&mut later]));
                let op = if macros::name(&call.mac).ends_with("_eq") {
                    BinOp::Eq(Token![==](span))
                } else {
                    BinOp::Ne(Token![!=](span))
                };
                let holds = build::binary(left.clone(), op, right.clone());
                let report = |lowerer: &mut Self| {
                    lowerer.operands(
                        message
                            .iter_mut()
                            .map(|argument| (macros::format_value(argument), Role::Borrowed))
                            .collect(),
                    );
                    call.mac.tokens = code!(#left, #right, #(#message),*);
                    lowerer.store(&Dest::Unit, Expr::Macro(call));
                };
                self.conditional(holds, Box::new(|_| {}), Box::new(report));
                return build::unit(span);
            }
            (_, operands) => {
                let role = if known == Known::Values {
                    Role::Moved
                } else {
                    Role::Borrowed
                };
                let values = message.iter_mut().skip(1).map(macros::format_value);
                self.operands(
                    operands
                        .iter_mut()
                        .chain(values)
                        .map(|operand| (operand, role))
                        .collect(),
                );
            }
        }
        call.mac.tokens = arguments.tokens();
        Expr::Macro(call)
    }
}

fn statement(expr: Expr) -> syn::Block {
    let span = expr.span();
    build::block(
        vec![Stmt::Expr(expr, Some(Token![;](generated_at(span))))],
        span,
    )
}

fn unless(condition: Expr, failure: ExprMacro) -> Expr {
    let not = UnOp::Not(Token![!](generated_at(condition.span())));
    build::if_else(
        build::unary(not, condition),
        statement(Expr::Macro(failure)),
        None,
    )
}

fn panic_path(span: proc_macro2::Span) -> syn::Path {
    let segments = ["core", "panic"]
        .into_iter()
        .map(|name| syn::PathSegment::from(syn::Ident::new(name, span)));
    syn::Path {
        leading_colon: Some(Token![::](span)),
        segments: segments.collect(),
    }
}
