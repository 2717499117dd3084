//! Standard macros with a yield among their arguments.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprMacro};

use super::Lowerer;
use super::hoist::Role;
use crate::effects::Dest;
use crate::syntax::build;
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::search::Search;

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
        if let (Some(name), Some(last)) = (
            name.strip_prefix("debug_"),
            call.mac.path.segments.last_mut(),
        ) {
            last.ident = syn::Ident::new(name, last.ident.span());
            let (whole, is_on) = (call.span(), code!(::core::cfg!(debug_assertions)));
            let then = build::block(vec![build::statement(Expr::Macro(call), whole)], whole);
            self.put(
                &Dest::Unit,
                build::if_else(Expr::Verbatim(is_on), then, None),
            );
            return build::unit(span);
        }
        let (operands, message) = inside.split(known);
        if let (Known::Assert | Known::AssertCompare, Some(part)) =
            (known, message.iter().find(|it| it.needs_lowering()))
        {
            let advice =
                "the message of an assertion cannot yield; write `if !condition { panic!(..) }`";
            self.env.errors.on(part, advice);
            return build::unit(span);
        }
        if let (Known::Assert, [condition]) = (known, &mut *operands) {
            let (sites, brackets) = (self.env.sites, call.mac.delimiter.span().join());
            let text = sites.failed_assertion(brackets, condition.to_token_stream());
            let holds = self.finished_test(build::take(condition), span);
            call.mac.tokens = match message {
                [] => code!(#holds, "{}", #text),
                message => code!(#holds, #(#message),*),
            };
            return Expr::Macro(call);
        }
        let role = match known {
            Known::Values => Role::Moved,
            _ => Role::Borrowed,
        };
        let values = message.iter_mut().skip(1).map(macros::format_value);
        let all = operands.iter_mut().chain(values);
        self.operands(all.map(|operand| (operand, role)).collect());
        call.mac.tokens = inside.tokens();
        Expr::Macro(call)
    }
}
