//! The attribute macros of `coroutine-core`. Depend on that crate, which re-exports them.
//!
//! The `compile` module lists the stages that turn a function into a state machine.

/// Quotes generated code, whose locals and labels the user's code cannot see or shadow.
macro_rules! code {
    ($($tokens:tt)*) => { ::quote::quote_spanned!(::proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

/// Like `code!`, with errors in it reported at `$span`.
macro_rules! code_at {
    ($span:expr => $($tokens:tt)*) => {
        ::quote::quote_spanned!($crate::syntax::generated_at($span)=> $($tokens)*)
    };
}

// For the part of the runtime that `save::truth` includes.
#[cfg(test)]
extern crate alloc;

mod analyse;
mod borrows;
mod compile;
mod effects;
mod emit;
mod errors;
mod front;
mod group;
mod ir;
mod lend;
mod lower;
mod resolve;
mod runtime;
mod save;
mod stand_in;
mod syntax;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

use crate::front::Flavor;

/// Compiles a function with `yield_!` points to a machine that a scheduler resumes.
#[proc_macro_attribute]
pub fn coroutine(args: TokenStream, item: TokenStream) -> TokenStream {
    compile::expand(Flavor::Coroutine, args.into(), item.into()).into()
}

/// Compiles a function with `yield_!` points to a machine that hands out values.
#[proc_macro_attribute]
pub fn generator(args: TokenStream, item: TokenStream) -> TokenStream {
    compile::expand(Flavor::Generator, args.into(), item.into()).into()
}

/// Lets the functions of an `impl`, `trait` or inline `mod` use the bare `#[coroutine]` and
/// `#[generator]`.
#[proc_macro_attribute]
pub fn coroutines(args: TokenStream, item: TokenStream) -> TokenStream {
    group::expand(args.into(), item.into()).into()
}

/// Lets a struct with one lifetime serve as a world.
#[proc_macro_derive(Lend, attributes(lend))]
pub fn lend(item: TokenStream) -> TokenStream {
    lend::expand(item.into()).into()
}
