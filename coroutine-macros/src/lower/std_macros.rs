//! Standard macros with a yield among their arguments.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprMacro, Token, UnOp};

use super::Lowerer;
use super::hoist::Role;
use crate::effects::Dest;
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::search::Search;
use crate::syntax::{build, generated_at};

impl Lowerer<'_> {
    pub(super) fn macro_value(&mut self, call: ExprMacro) -> Expr {
        let span = call.mac.path.span();
        let lowered = self.lower_macro(call, span);
        self.env.errors.check(lowered).unwrap_or(build::unit(span))
    }

    fn lower_macro(&mut self, mut call: ExprMacro, span: Span) -> syn::Result<Expr> {
        let arguments = || Arguments::parse(call.mac.tokens.clone());
        Ok(match Known::of(&call.mac) {
            Some(known) if known.suspends() => self.suspension(&call.mac, known)?,
            Some(Known::Matches) => {
                let (value, pat) = macros::parse_matches(call.mac.tokens.clone())?;
                if pat.needs_lowering() {
                    return Ok(self.value(build::test(value, pat)));
                }
                let value = self.value(value);
                call.mac.tokens = code!(#value, #pat);
                Expr::Macro(call)
            }
            // These end the temporaries of their arguments themselves.
            Some(Known::Format) if macros::name(&call.mac) != "format_args" => {
                let (arguments, late) = (arguments()?, self.late_let("value", None, span));
                self.nested(None, |lowerer| {
                    let rest = lowerer.standard_macro(Known::Format, arguments, call);
                    lowerer.store(&Dest::Local(late.clone()), rest);
                });
                build::name(late)
            }
            Some(known) if known.is_standard() => self.standard_macro(known, arguments()?, call),
            // The walk over the fragment reports a `defer!` that is not a statement.
            _ => Expr::Macro(call),
        })
    }

    fn standard_macro(&mut self, known: Known, mut inside: Arguments, mut call: ExprMacro) -> Expr {
        let (span, name) = (call.mac.path.span(), macros::name(&call.mac));
        if let Some((name, last)) = name
            .strip_prefix("debug_")
            .zip(call.mac.path.segments.last_mut())
        {
            last.ident = syn::Ident::new(name, last.ident.span());
            return self.only_if(Expr::Verbatim(code!(::core::cfg!(debug_assertions))), call);
        }
        let (operands, message) = inside.split(known);
        let message_yields = message.iter().any(Search::needs_lowering);
        match (known, operands) {
            (Known::Assert, [condition]) => {
                let (sites, brackets) = (self.env.sites, call.mac.delimiter.span().join());
                let text = sites.failed_assertion(brackets, condition.to_token_stream());
                let message = match message {
                    [] => code!("{}", #text),
                    message => code!(#(#message),*),
                };
                if message_yields {
                    call.mac.path = syn::parse_quote_spanned!(span=> ::core::panic);
                    call.mac.tokens = message;
                    let not = UnOp::Not(Token![!](generated_at(condition.span())));
                    return self.only_if(build::unary(not, build::take(condition)), call);
                }
                let holds = self.finished_test(build::take(condition), span);
                call.mac.tokens = code!(#holds, #message);
                return Expr::Macro(call);
            }
            // The message is evaluated only on failure.
            (Known::AssertCompare, [left, right]) if message_yields => {
                let mut later = build::name(syn::Ident::new("message", span));
                self.operands(vec![(left, Role::Borrowed), (right, Role::Borrowed)]);
                self.settle(left, Role::Borrowed, &[&mut later]);
                self.settle(right, Role::Borrowed, &[&mut later]);
                let op = match name.ends_with("_eq") {
                    true => BinOp::Eq(Token![==](span)),
                    false => BinOp::Ne(Token![!=](span)),
                };
                let holds = build::binary(left.clone(), op, right.clone());
                let report = |lowerer: &mut Self| {
                    let values = message.iter_mut().map(macros::format_value);
                    lowerer.operands(values.map(|it| (it, Role::Borrowed)).collect());
                    call.mac.tokens = code!(#left, #right, #(#message),*);
                    lowerer.store(&Dest::Unit, Expr::Macro(call));
                };
                self.conditional(holds, super::branches::nothing(), Box::new(report));
                return build::unit(span);
            }
            (_, operands) => {
                let role = match known {
                    Known::Values => Role::Moved,
                    _ => Role::Borrowed,
                };
                let values = message.iter_mut().skip(1).map(macros::format_value);
                let all = operands.iter_mut().chain(values);
                self.operands(all.map(|operand| (operand, role)).collect());
            }
        }
        call.mac.tokens = inside.tokens();
        Expr::Macro(call)
    }

    /// Pushes `if condition { call; }`, and returns its value.
    fn only_if(&mut self, condition: Expr, call: ExprMacro) -> Expr {
        let (span, value) = (call.span(), build::unit(call.mac.path.span()));
        let then = build::block(vec![build::statement(Expr::Macro(call), span)], span);
        self.put(&Dest::Unit, build::if_else(condition, then, None));
        value
    }
}
