//! Chooses what the code that runs the body returns.
//!
//! A `return` in the body is rewritten to fit, but one that a macro such as `bail!` hides is not.
//! It works if the body runs in a closure that returns the function's own type, and is a type error
//! otherwise, which is what it has to be where it would skip a `defer!`.

use proc_macro2::{Ident, Span, TokenStream};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, Type};

use crate::syntax::build;
use crate::syntax::macros::{Known, is_look_up};
use crate::syntax::search::for_each_call;
use crate::syntax::types::{first_argument, is_primitive, is_unit, last_name, with_impl_inferred};

pub struct Returns {
    mode: Mode,
    /// The type of what is yielded.
    yields: TokenStream,
    output: Type,
}

enum Mode {
    /// The body returns a `Next`.
    Next,
    /// It returns the function's type. To yield, it sets the value aside and returns this dummy.
    Dummy(TokenStream),
    /// It returns a `Result` of a `Next`.
    Carrier,
}

impl Returns {
    pub fn choose(body: Option<&Block>, output: &Type, yields: TokenStream) -> Self {
        let mut survey = Survey::default();
        body.into_iter().for_each(|body| survey.visit_block(body));
        let mode = if survey.unknown_macro_under_defer || !(survey.unknown_macro || survey.fails) {
            Mode::Next
        } else if let Some(dummy) = dummy(output) {
            Mode::Dummy(dummy)
        } else if survey.returns_result(output) {
            Mode::Carrier
        } else {
            Mode::Next
        };
        Self {
            mode,
            yields,
            output: with_impl_inferred(output),
        }
    }

    /// Whether `?` can stay as it is, where no `defer!` is pending.
    pub fn keeps_question_mark(&self) -> bool {
        self.allows_hidden()
            && last_name(&self.output)
                .is_some_and(|name| name == "Option" || name.ends_with("Result"))
    }

    /// Whether a `return` that a macro hides would compile.
    pub fn allows_hidden(&self) -> bool {
        !matches!(self.mode, Mode::Next)
    }

    pub fn output(&self) -> &Type {
        &self.output
    }

    /// The function that turns the body's result into what is returned, if one is needed.
    pub fn completion(&self) -> Option<TokenStream> {
        let output = &self.output;
        match self.mode {
            Mode::Next => Some(code!(__co::Return)),
            Mode::Dummy(_) => None,
            Mode::Carrier => Some(code!(__co::exit::pack::<_, #output, _>)),
        }
    }

    /// An expression that ends the resume with `next`.
    pub fn leave(&self, next: &TokenStream) -> TokenStream {
        match &self.mode {
            Mode::Next => code!(return #next),
            Mode::Dummy(dummy) => code!({ set_aside = __co::Some(#next); return #dummy }),
            Mode::Carrier => code!(return __co::Ok(#next)),
        }
    }

    /// Makes a `Next` of what `body` returns.
    pub fn wrap(&self, body: TokenStream, is_checked: bool) -> TokenStream {
        let Self { yields, output, .. } = self;
        let run = |output| {
            let closure = build::closure(is_checked, &code!(), &output, &body, Span::mixed_site());
            code!(__co::exit::run(#closure))
        };
        match self.mode {
            Mode::Next => body,
            Mode::Dummy(_) => {
                let returned = run(code!(#output));
                code! {
                    let mut set_aside = __co::None::<__co::Next<#yields, #output, _>>;
                    let returned = #returned;
                    __co::exit::either(set_aside, returned)
                }
            }
            Mode::Carrier => {
                let carrier = run(code!(__co::exit::Carrier<#yields, #output, _>));
                code!(__co::exit::unpack(#carrier))
            }
        }
    }
}

/// A value of `ty` that costs nothing to make and to drop.
pub fn dummy(ty: &Type) -> Option<TokenStream> {
    match last_name(ty).as_deref() {
        Some("Option") => Some(code!(__co::None)),
        Some("Result") => dummy(first_argument(ty)?).map(|inner| code!(__co::Ok(#inner))),
        Some("String" | "Vec") => Some(code!(__co::Default::default())),
        _ if is_unit(ty) => Some(code!(())),
        _ => is_primitive(ty).then(|| code!(__co::Default::default())),
    }
}

/// The calls of `bail!` and `ensure!` that would return from the function that `block` is part of.
pub fn early_returns(block: &Block) -> Vec<Ident> {
    let mut survey = Survey::default();
    survey.visit_block(block);
    survey.early_returns
}

#[derive(Default)]
struct Survey {
    early_returns: Vec<Ident>,
    fails: bool,
    unknown_macro: bool,
    unknown_macro_under_defer: bool,
    under_defer: bool,
    /// Whether a look-up in scope has one. That is run again under each later `defer!`.
    unknown_macro_in_a_look_up: bool,
}

impl Survey {
    /// A type of the user's may be called `Result` or `FightResult`, so that takes more evidence.
    fn returns_result(&self, output: &Type) -> bool {
        let name = last_name(output).unwrap_or_default();
        (name == "Result" && first_argument(output).is_some())
            || (name.ends_with("Result") && self.fails && self.unknown_macro)
            || !self.early_returns.is_empty()
    }

    fn note_unknown(&mut self, name: &Ident) {
        if name == "bail" || name == "ensure" {
            self.fails = true;
            self.early_returns.push(name.clone());
        }
        self.unknown_macro = true;
        self.unknown_macro_under_defer |= self.under_defer;
    }
}

impl Visit<'_> for Survey {
    fn visit_block(&mut self, block: &Block) {
        let outer = (self.under_defer, self.unknown_macro_in_a_look_up);
        visit::visit_block(self, block);
        (self.under_defer, self.unknown_macro_in_a_look_up) = outer;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.fails |= matches!(expr, Expr::Try(_));
        if !matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let before = std::mem::take(&mut self.unknown_macro);
        visit::visit_local(self, local);
        self.unknown_macro_in_a_look_up |= self.unknown_macro && is_look_up(local);
        self.unknown_macro |= before;
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_macro(&mut self, mac: &Macro) {
        let (known, under_defer) = (Known::of(mac), self.under_defer);
        if let (None, Some(last)) = (known, mac.path.segments.last()) {
            self.note_unknown(&last.ident);
        }
        // A `defer!` among a macro's arguments ends with them.
        for_each_call(mac.tokens.clone(), &mut |name| {
            self.under_defer |=
                known == Some(Known::Defer) || Known::own(name) == Some(Known::Defer);
            if Known::named(name).is_none() {
                self.note_unknown(name);
            }
        });
        self.under_defer = under_defer || known == Some(Known::Defer);
        self.unknown_macro_under_defer |= self.under_defer && self.unknown_macro_in_a_look_up;
    }
}
