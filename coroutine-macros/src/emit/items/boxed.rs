//! `boxed`: the same machine, put in a box whose type does not contain it.

use proc_macro2::{Literal, TokenStream};
use quote::format_ident;

use crate::emit::Machine;
use crate::front::Derive;

impl Machine<'_> {
    /// The statements that make the box. `rest` goes from a `start` to its `body`.
    pub fn boxed(&self, rest: &TokenStream, impls: &TokenStream) -> TokenStream {
        let context = self.context;
        let (state, locals) = (&self.layout.holder, self.layout.all_parameters());
        let units = locals.iter().map(|_| code!(()));
        let local = if context.args.local { "local_" } else { "" };
        let erase = format_ident!("{local}{}", context.args.flavor.word());
        let boxed = code! {
            __co::boxed::Boxed::<_, #state<#(#units),*>>::new(__co::boxed::#erase(__co::machine(start, body)))
        };
        let with_constants = |boxed| match self.constants() {
            Some(constants) => code!(__co::saved::boxed_with_constants(#boxed, #constants)),
            None => boxed,
        };
        if !context.derives.has(Derive::Deserialize) {
            let boxed = with_constants(boxed);
            let start = self.start_state(&|_, argument| code!(#argument));
            return code!(let start = #start; #rest #impls #boxed);
        }
        let arguments = context.signature.stored.iter().map(|it| &it.argument);
        let start = self.start_state(&|position, argument| {
            let position = Literal::usize_unsuffixed(position);
            code_at!(argument.span()=> arguments.#position)
        });
        let (defaults, made) = (self.any_defaults(), with_constants(code!(boxed)));
        code! {
            let boxed = __co::saved::loadable((#(#arguments,)*), |origin| {
                let start = origin.state(|arguments| #start, #defaults)?;
                #rest
                __co::Ok(#boxed)
            });
            #impls
            #made
        }
    }
}
