//! What every stage knows of the function, apart from its statements.

use proc_macro2::Span;

use crate::args::Args;
use crate::derives::Derives;
use crate::prepare::returns::Returns;
use crate::signature::Signature;

pub struct Context {
    pub attrs: Vec<syn::Attribute>,
    pub vis: syn::Visibility,
    pub args: Args,
    pub derives: Derives,
    pub signature: Signature,
    pub returns: Returns,
    pub fingerprint: String,
    /// Those around the body.
    pub braces: Span,
}
