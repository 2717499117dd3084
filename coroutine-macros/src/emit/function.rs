//! The function that returns a machine of an unnamed type.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::layout::Content;
use super::resume::Resume;
use super::{Machine, bounds};
use crate::context::Context;
use crate::locals::Shape;
use crate::syntax::{generated_at, types};

/// A trait's method without a body.
pub fn declaration(context: &Context) -> TokenStream {
    let head = head(context, &opaque_type(context), true);
    quote!(#head;)
}

/// All that comes before the body. `with_world` keeps the type parameter for any world.
pub fn head(context: &Context, output: &TokenStream, with_world: bool) -> TokenStream {
    let Context {
        attrs,
        vis,
        signature,
        ..
    } = context;
    let syn::Signature {
        safety,
        fn_token,
        ident,
        ..
    } = &signature.item;
    let (mut generics, parameters) = bounds::bounded(context);
    if signature.any_world && !with_world {
        generics.params.pop();
    }
    let clause = &generics.where_clause;
    let parameters = {
        let mut group = proc_macro2::Group::new(
            proc_macro2::Delimiter::Parenthesis,
            quote!(#(#parameters),*),
        );
        group.set_span(signature.item.paren_token.span.join());
        group
    };
    quote!(#(#attrs)* #vis #safety #fn_token #ident #generics #parameters -> #output #clause)
}

pub fn is_iterator(context: &Context) -> bool {
    !context.args.is_coroutine()
        && types::is_unit(&context.args.resume)
        && types::is_unit(&context.signature.output)
}

fn opaque_type(context: &Context) -> TokenStream {
    let Context {
        args, signature, ..
    } = context;
    let (private, output, yields, resume, world) = (
        &args.private,
        &signature.output,
        &args.yields,
        &args.resume,
        &signature.world_type,
    );
    let main = if args.is_coroutine() {
        quote!(#private::Coroutine<#world, Output = #output>)
    } else {
        quote!(#private::Generator<#resume, Yield = #yields, Return = #output>)
    };
    let iterator = is_iterator(context).then(|| quote!(#private::FusedIterator<Item = #yields>));
    let others = iterator.into_iter().chain(bounds::promised(context));
    quote!(impl #main #(+ #others)*)
}

impl Machine<'_> {
    /// The start state, made from the arguments.
    pub(super) fn start_state(&self) -> TokenStream {
        let Self {
            context,
            body,
            layout,
            ..
        } = self;
        let start = layout.start.construct(|content| {
            let mut parameters = body.parameters.iter().zip(&context.signature.stored);
            let Some((&local, stored)) =
                parameters.find(|(local, _)| Content::Local(**local) == content)
            else {
                return TokenStream::new();
            };
            let argument = &stored.argument;
            match body.locals[local].shape {
                Shape::Scalar => quote!(#argument),
                _ => bounds::checked(context, quote!(#argument), argument.span()),
            }
        });
        let state = &layout.state;
        self.slots().fold(
            code!(#state::#start),
            |state, _| code!(__co::Resident { state: #state, slot: __co::None }),
        )
    }
}

pub fn write(machine: Machine<'_>, resume: &Resume) -> TokenStream {
    let context = machine.context;
    let head = head(context, &opaque_type(context), true);
    let (private, output, code) = (
        &context.args.private,
        context.returns.output(),
        &resume.code,
    );
    let (state_enum, state_impl, start) = (
        machine.state_enum(&code!(__co)),
        machine.state_impl(resume),
        machine.start_state(),
    );
    let (held, lent) = placed_parameters(machine);
    let (suspended, closure, pointer) = if context.args.is_coroutine() {
        let world = &context.signature.world_type;
        let closure = code!(__co::coroutine_body::<#world, #output, _, _>(&start, #[inline(always)] |#held, #lent, cx, cancel| {
            #code
        }));
        (
            Some(machine.suspended_impl()),
            closure,
            code!(fn(&mut _, &mut _, &mut _, bool) -> _),
        )
    } else {
        let (argument, yields) = (&context.args.resume, context.args.yielded());
        let closure = code!(__co::generator_body::<#argument, #yields, #output, _, _>(&start, #[inline(always)] |#held, argument| {
            #code
        }));
        (None, closure, code!(fn(&mut _, _) -> _))
    };
    let allowed = super::lints::allowed_in_body();
    let body = code! {
        use #private as __co;

        #state_enum
        #state_impl
        #suspended

        #[allow(clippy::used_underscore_binding)]
        let start = #start;
        #allowed
        let resume = #closure;
        let _: #pointer = resume;
        __co::machine(start, resume)
    };
    let body = with_users_braces(context, body);
    quote!(#head #body)
}

/// The closure's parameters for the state and the world. rustc quotes and underlines them when a
/// borrow is held over a yield, so they are placed to explain that error.
fn placed_parameters(machine: Machine<'_>) -> (Ident, Ident) {
    let context = machine.context;
    let (function, at_yield) = (context.signature.item.ident.span(), machine.suspect);
    let world = context
        .signature
        .world
        .as_ref()
        .and_then(|world| world.name.as_ref());
    (
        Ident::new("state", generated_at(at_yield)),
        Ident::new("world", generated_at(world.map_or(function, Ident::span))),
    )
}

/// Lints and tools take an item for generated unless it ends in a token of the user's.
pub fn with_users_braces(context: &Context, body: TokenStream) -> TokenStream {
    let mut braces = proc_macro2::Group::new(proc_macro2::Delimiter::Brace, body);
    braces.set_span(context.braces);
    quote!(#braces)
}
