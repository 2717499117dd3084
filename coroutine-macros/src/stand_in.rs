//! The user's statements as a plain function would have them, in code that never runs.
//!
//! They go before a machine that does nothing, which gives callers the right type. That is the output
//! after an error, so that one mistake costs one error and hides no other. It is also all that
//! rust-analyzer is given: a machine binds each local once per arm, and has no form for half-typed
//! code, so renaming and completion would fail there. This works on tokens alone for the same reason.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::Expr;

use crate::front::Context;
use crate::syntax::macros::{Known, Suspension};
use crate::syntax::normalise::Normalise;
use crate::syntax::tokens::{self, contains_word, is_punct, refill, respan};
use crate::syntax::{patterns, types};

/// Whether rust-analyzer is expanding the macro, rather than a compiler.
pub fn is_for_an_editor() -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    let name = program.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("rust-analyzer")
}

/// The statements that make the `machine`, after the user's if it is a stand-in.
pub fn before(context: &Context, machine: TokenStream) -> TokenStream {
    let refused = &context.signature.refused;
    match &context.stand_in {
        None => machine,
        // An editor would take the machine's copies of the parameters' names for the user's.
        Some(statements) if is_for_an_editor() => {
            let machine = respan(machine, Span::call_site());
            code!(#statements { #machine })
        }
        Some(statements) => code!(#statements #(let #refused = ();)* { #machine }),
    }
}

/// With these words rustc could repeat an error of ours, or add its own for the same mistake.
pub fn draws_no_second_error(body: &TokenStream) -> bool {
    !tokens::contains_one_of(body, &["await", "macro_rules", "yield"])
}

/// For an editor, each yield in `body` becomes a call of the same type. For rustc it becomes a repeat of
/// the first `error`, which is shown once, and has a type that fits all and silences the borrow checker.
pub fn of(body: TokenStream, context: &Context, error: Option<TokenStream>) -> TokenStream {
    StandIn { context, error }.function(body)
}

struct StandIn<'c> {
    context: &'c Context,
    error: Option<TokenStream>,
}

impl StandIn<'_> {
    fn function(&self, mut body: TokenStream) -> TokenStream {
        let (signature, private) = (&self.context.signature, &self.context.args.private);
        let mut parameters = TokenStream::new();
        let mut has_self = false;
        for stored in &signature.stored {
            let (pat, argument) = (&stored.pat, &stored.argument);
            match patterns::single_name(pat) {
                Some(plain) if plain.mutability.is_none() => has_self |= argument == "self",
                _ => parameters.extend(code!(let #pat = #argument;)),
            }
        }
        for lent in signature.world.iter().chain(&signature.cx) {
            let (name, mutability) = (lent.name.iter(), lent.mutable.then(|| code!(mut)));
            let ty = match types::bare(&lent.pointee) {
                syn::Type::ImplTrait(_) => signature.world_type.clone(),
                ty if types::is_complete(ty) || !signature.any_world => {
                    types::with_impl_inferred(ty)
                }
                _ => syn::Type::Verbatim(code!(__co::Cx<__World>)),
            };
            parameters.extend(code!(#(let #name: &#mutability #ty = __co::only_for_types();)*));
        }
        if let Some((pat, ty)) = &signature.resume {
            let ty = types::with_impl_inferred(ty);
            parameters.extend(code!(let #pat: #ty = __co::only_for_types();));
        }
        if !has_self {
            let receiver = signature.receiver.as_ref();
            body = Normalise { receiver }.tokens(body, false);
        }
        let error = self.error.iter();
        let (body, output) = (self.tokens(body), self.context.returns.output());
        code! {
            #[allow(unused, clippy::all)]
            if false {
                use #private as __co;
                #(let _ = #error;)*
                #parameters
                let _ = move || -> #output #body;
                __co::only_for_types();
            }
        }
    }

    fn tokens(&self, tokens: TokenStream) -> TokenStream {
        let mut output: Vec<TokenTree> = Vec::new();
        for token in tokens {
            let TokenTree::Group(group) = token else {
                output.push(token);
                continue;
            };
            let is_hint = tokens::starts_with(group.stream(), &["save", "again"]);
            if is_hint && output.pop_if(|it| is_punct(Some(it), '#')).is_some() {
                continue;
            }
            let inside = self.tokens(group.stream());
            let known = match &output[..] {
                [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => Known::own(name),
                _ => None,
            };
            let Some(known) = known else {
                output.push(refill(&group, inside));
                continue;
            };
            output.truncate(tokens::start_of_path(&output[..output.len() - 1]));
            output.extend(self.call(known, inside));
            if known == Known::Defer && group.delimiter() == Delimiter::Brace {
                output.extend(code!(;));
            }
        }
        output.into_iter().collect()
    }

    fn call(&self, known: Known, arguments: TokenStream) -> TokenStream {
        let (args, world) = (&self.context.args, &self.context.signature.world_type);
        let [yields, resume] = [&args.yields, &args.resume].map(types::with_impl_inferred);
        let mut tokens: Vec<_> = arguments.into_iter().collect();
        if is_punct(tokens.first(), '\'') && known != Known::Defer {
            let name = if is_punct(tokens.get(2), ':') { 3 } else { 2 };
            tokens.drain(..name.min(tokens.len()));
        }
        tokens.pop_if(|last| is_punct(Some(last), ','));
        let arguments: TokenStream = tokens.iter().cloned().collect();
        match known {
            Known::Defer => code!({ #arguments }),
            _ if self.error.is_some() => {
                let (error, kept) = (&self.error, checked_after_an_error(known, &tokens));
                code!(__co::identity((#kept, #error).1))
            }
            Known::Tween => code!(__co::stand_in::tween(#arguments)),
            Known::WaitUntil | Known::WaitWhile => condition(&tokens),
            Known::Until => {
                let condition = condition(&tokens);
                code!(__co::stand_in::polled(#condition))
            }
            Known::YieldFrom => code!(__co::stand_in::delegate::<#resume, _>((#arguments,).0)),
            _ if tokens.is_empty() && args.is_coroutine() => code!(__co::identity(())),
            _ if tokens.is_empty() => code!(__co::stand_in::hand_out::<_, #resume>(())),
            _ if !args.is_coroutine() => {
                code!(__co::stand_in::hand_out::<#yields, #resume>(#arguments))
            }
            _ if is_punct(tokens.first(), '&') => {
                code!(__co::stand_in::hand_out::<_, u32>(#arguments))
            }
            _ => code!(__co::stand_in::wait::<#world, _, _>(#arguments)),
        }
    }
}

/// What rustc can check of a call's arguments without repeating an error of ours.
fn checked_after_an_error(known: Known, tokens: &[TokenTree]) -> TokenStream {
    let arguments: TokenStream = tokens.iter().cloned().collect();
    let call: syn::Result<syn::Macro> = syn::parse2(code!(call!(#arguments)));
    let parsed = call.and_then(|call| Suspension::parse(&call));
    match (known, parsed.as_ref().map(|it| &it.operands[..])) {
        (Known::Tween, Ok([_, Expr::Closure(step)])) if step.inputs.len() == 1 => {
            code!(__co::stand_in::tween(#arguments))
        }
        (Known::Until | Known::WaitUntil | Known::WaitWhile, Ok([_])) => condition(tokens),
        (Known::Yield | Known::YieldFrom, Ok(operands)) => code!((#(#operands,)*)),
        _ => code!(()),
    }
}

/// An expression for the value of `test` or `test => value`.
fn condition(tokens: &[TokenTree]) -> TokenStream {
    let is_arrow = |it: &[TokenTree]| is_punct(it.first(), '=') && is_punct(it.last(), '>');
    let arrow = tokens.windows(2).position(is_arrow);
    let (test, value) = arrow.map_or((tokens, &[][..]), |at| (&tokens[..at], &tokens[at + 2..]));
    let test: TokenStream = test.iter().cloned().collect();
    if arrow.is_none() && !contains_word(test.clone(), "let") {
        return code!(__co::stand_in::hand_out::<_, ()>((#test)));
    }
    let value = Group::new(Delimiter::Parenthesis, value.iter().cloned().collect());
    code!(__co::identity(if #test { #value } else { __co::only_for_types() }))
}
