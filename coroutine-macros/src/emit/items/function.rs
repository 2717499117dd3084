//! The function that returns a machine of an unnamed type.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, Ident, TokenStream};
use quote::quote;

use super::bounds;
use crate::emit::Machine;
use crate::emit::arms::{advice, body, lints};
use crate::emit::layout::Content;
use crate::front::Context;
use crate::ir::Shape;
use crate::syntax::types;

/// A trait's method without a body.
pub fn declaration(context: &Context) -> TokenStream {
    let head = head(context, &opaque_type(context), true);
    quote!(#head;)
}

/// All that comes before the body.
pub fn head(context: &Context, output: &TokenStream, with_world: bool) -> TokenStream {
    let (attrs, vis, item) = (&context.attrs, &context.vis, &context.signature.item);
    let (safety, fn_token, ident) = (&item.safety, item.fn_token, &item.ident);
    let (generics, parameters) = bounds::bounded(context, with_world);
    let clause = &generics.where_clause;
    let mut parameters = Group::new(Delimiter::Parenthesis, quote!(#(#parameters),*));
    parameters.set_span(item.paren_token.span.join());
    quote!(#(#attrs)* #vis #safety #fn_token #ident #generics #parameters -> #output #clause)
}

pub fn is_iterator(context: &Context) -> bool {
    !context.args.is_coroutine()
        && types::is_unit(&context.args.resume)
        && types::is_unit(&context.signature.output)
}

fn opaque_type(context: &Context) -> TokenStream {
    let (args, signature) = (&context.args, &context.signature);
    let (private, yields, resume) = (&args.private, &args.yields, &args.resume);
    let (output, world) = (&signature.output, &signature.world_type);
    let main = if args.is_coroutine() {
        quote!(#private::Coroutine<#world, Output = #output>)
    } else {
        quote!(#private::Generator<#resume, Yield = #yields, Return = #output>)
    };
    let iterator = is_iterator(context).then(|| quote!(#private::FusedIterator<Item = #yields>));
    let others = iterator.into_iter().chain(bounds::required(context, false));
    quote!(impl #main #(+ #others)*)
}

impl Machine<'_> {
    /// The start state, made from the `value` of each argument, which has a position and a name.
    pub fn start_state(&self, value: &dyn Fn(usize, &Ident) -> TokenStream) -> TokenStream {
        let (context, body, layout) = (self.context, self.body, self.layout);
        let arguments = body.parameters.iter().zip(&context.signature.stored);
        let values = arguments.enumerate().map(|(position, (&id, stored))| {
            let (value, span) = (value(position, &stored.argument), stored.argument.span());
            match body.locals[id].shape {
                Shape::Scalar => (Content::Local(id), value),
                _ => (Content::Local(id), bounds::checked(context, value, span)),
            }
        });
        let (holder, mut values) = (layout.holder_struct().0, BTreeMap::from_iter(values));
        let value = |content| values.remove(&content).unwrap_or_default();
        layout.whole(&code!(#holder), Some(&layout.start), value)
    }
}

pub fn write(machine: Machine<'_>) -> TokenStream {
    let context = machine.context;
    let (opaque, mark) = (opaque_type(context), machine.own_mark());
    let (output, advice) = (quote!(#opaque #mark), advice::on_parameters(context));
    let (head, private) = (head(context, &output, true), &context.args.private);
    let allowed = lints::allowed_in_body(machine);
    let state_enum = machine.state_enum(&code!(__co));
    let closures = body::write(machine, &code!(&start));
    let (code, owners) = (&closures.code, machine.searchable_body());
    let code = &code!(#code #owners);
    let impls = machine.state_impls(&closures.successors);
    let made = if context.args.boxed {
        machine.boxed(code, &impls)
    } else {
        let start = machine.start_state(&|_, argument| quote!(#argument));
        let made = machine.with_extras(code!(__co::machine(start, body)));
        code!(let start = #start; #code #impls #made)
    };
    let body = code!(#allowed use #private as __co; #advice #state_enum #made);
    let body = with_users_braces(context, body);
    quote!(#head #body)
}

/// Lints and tools take an item for generated unless it ends in a token of the user's.
pub fn with_users_braces(context: &Context, body: TokenStream) -> TokenStream {
    let body = crate::stand_in::before(context, body);
    let mut braces = Group::new(Delimiter::Brace, body);
    braces.set_span(context.braces);
    quote!(#braces)
}
