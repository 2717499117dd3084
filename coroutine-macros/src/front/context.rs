//! What every stage knows of the function, apart from its statements.

use proc_macro2::Span;

use super::{Args, Derive, Derives, Returns, Signature};
use crate::save::hints::Hints;
use crate::save::outline::Outline;

pub struct Context {
    pub attrs: Vec<syn::Attribute>,
    pub vis: syn::Visibility,
    pub args: Args,
    pub derives: Derives,
    pub signature: Signature,
    pub returns: Returns,
    /// These two are empty unless a serde trait is derived.
    pub fingerprint: String,
    pub outline: Outline,
    pub hints: Hints,
    /// Those around the body.
    pub braces: Span,
    /// A token that no macro has written, if the function has one.
    pub source: Span,
    /// Statements that go before the machine, if that is only a [stand-in](crate::stand_in).
    pub stand_in: Option<proc_macro2::TokenStream>,
}

impl Context {
    /// `span` as if the user had written what is there. rustc reports no lint in generated code, and that
    /// includes a function which another crate's macro has put together.
    pub fn as_users(&self, span: Span) -> Span {
        span.resolved_at(self.source)
    }

    /// What stands for the yield at `span` in a check for destructors.
    pub fn the_yield(&self, span: Span) -> proc_macro2::TokenStream {
        quote::quote_spanned!(self.as_users(span)=> __co::ends::TheYield)
    }

    /// Whether a machine that is abandoned runs its `defer!` blocks. Dropping a generator that may be a
    /// copy abandons nothing.
    pub fn can_be_cancelled(&self) -> bool {
        self.args.is_coroutine() || !(self.derives.has(Derive::Clone) || self.derives.has_serde())
    }

    /// Whether a loop's place has to be plain data, since it is saved, compared or given a type's name.
    pub fn needs_own_cursors(&self) -> bool {
        self.derives.needs_own_cursors() || self.args.name.is_some()
    }
}
