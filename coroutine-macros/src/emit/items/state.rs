//! The state enum, and what it tells the runtime about itself.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote_spanned;

use crate::emit::Machine;
use crate::front::Derive;
use crate::ir::Yield;
use crate::syntax::names::text;

type Successors = BTreeMap<usize, BTreeSet<usize>>;

impl Machine<'_> {
    pub fn state_enum(&self, private: &TokenStream) -> TokenStream {
        let Self { body, layout, .. } = self;
        let derives = self.context.derives.structural(private);
        let enums = (0..layout.chapters).map(|chapter| {
            let start = (chapter == 0).then(|| layout.declare(&layout.start)).into_iter();
            let yields = layout.yields_of(chapter).map(|(id, variant)| {
                let doc = format!(" At `{}`.", body.yields[id.0].source);
                let variant = layout.declare(variant);
                code!(#[doc = #doc] #variant)
            });
            let deferred = self.plan.cancels.keys().map(|&id| layout.running(Some(id)));
            let (name, parameters) = (layout.enum_of(chapter), layout.enum_parameters(layout.states_of(chapter)));
            let entered = layout.is_long().then(|| {
                let own = layout.yields_of(chapter).map(|(_, it)| &it.name);
                code! {
                    impl<#(#parameters),*> #private::chapters::Chapter for #name<#(#parameters),*> {
                        fn done() -> Self { Self::Done }
                        fn suspended_in(&self) -> #private::Option<usize> {
                            match self { #(Self::#own { .. } => #private::Some(#chapter),)* _ => #private::None }
                        }
                    }
                }
            });
            code!(#derives enum #name<#(#parameters),*> { #(#start,)* #(#yields,)* #(#deferred,)* Done } #entered)
        });
        let holder = layout.has_holder().then(|| {
            let ((name, parameters), slots) = (layout.holder_struct(), layout.declare_slots(private));
            let (mut state, mut alias) = (layout.state_type(private), None);
            if let (true, [chapters, in_slots @ ..]) = (layout.is_long(), &parameters[..]) {
                let (holder, all) = (&layout.holder, layout.all_parameters());
                alias = Some(code!(type #holder<#(#all),*> = #name<#state, #(#in_slots),*>;));
                state = code!(#chapters);
            }
            // The order keeps the state's tag and the first slot's in one cache line.
            code!(#derives #[repr(C)] struct #name<#(#parameters),*> { state: #state, #slots } #alias)
        });
        code!(#(#enums)* #holder)
    }

    pub fn state_impls(&self, successors: &Successors) -> TokenStream {
        let (derives, layout) = (&self.context.derives, self.layout);
        let (holder, parameters) = (&layout.holder, self.layout.all_parameters());
        let (state, this) = (&layout.state, layout.enum_in(&code!(self)));
        let finished = layout.whole(&code!(Self), None, |_| code!());
        let (diagram, table) = (self.diagram(successors), self.table());
        let done = Literal::usize_unsuffixed(layout.done_index());
        let rest = match self.plan.cancels.is_empty() {
            true => code!(#state::Done),
            false => code!(_),
        };
        let index = layout.match_state(&this, &|chapter| {
            let arms = layout.states_of(chapter).map(|it| {
                let (head, index) = (it.any(state), Literal::usize_unsuffixed(it.index));
                code!(#head => #index,)
            });
            code!(#(#arms)* #rest => #done,)
        });
        let on_drop = layout.cleans_up_on_drop.then(|| {
            let (holder, parameters) = layout.holder_struct();
            code! {
                impl<#(#parameters),*> __co::Drop for #holder<#(#parameters),*> {
                    fn drop(&mut self) { __co::replace(&mut self.on_drop, __co::OnDrop::Gone).clean_up(self); }
                }
            }
        });
        let hooks = [Derive::Clone, Derive::Debug, Derive::Serialize].into_iter();
        let hooks = hooks.filter(|&it| derives.has(it));
        let hooks = hooks.filter_map(|it| Some((it.bound(&code!(__co)), self.hook(it)?)));
        let (bounds, hooks): (Vec<_>, Vec<_>) = hooks.unzip();
        let bounds = (!bounds.is_empty()).then(|| code!(: #(#bounds)+*));
        let (function, waits) = (self.function(), self.function_bounds());
        let (visit, load) = (self.visit_impl(), self.load_impl());
        code! {
            impl<#(#parameters #bounds),*> __co::State for #holder<#(#parameters),*> #waits {
                const DIAGRAM: &'static __co::Diagram = &#diagram;
                #table
                #function
                #(#hooks)*
                fn done() -> Self { #finished }
                fn index(&self) -> usize { #index }
            }
            #on_drop
            #visit
            #load
        }
    }

    /// The items of `State` through which the runtime and a box reach what is derived.
    fn hook(&self, derive: Derive) -> Option<TokenStream> {
        let if_boxed = |item| self.context.args.boxed.then_some(item);
        let debug = if_boxed(code!(
            const DEBUG: __co::Debugger<Self> = __co::Some(__co::debug);
        ));
        match derive {
            Derive::Clone => Some(code! {
                const CLONE: __co::Cloner<Self> = __co::Some(__co::Clone::clone);
            }),
            Derive::Debug => Some(code! {
                #debug
                fn show(&self, inspector: &mut __co::Inspector) { __co::show(self, inspector); }
            }),
            _ => if_boxed(code! {
                const PACK: __co::saved::Packer<Self> = __co::Some(__co::saved::pack);
            }),
        }
    }

    fn diagram(&self, successors: &Successors) -> TokenStream {
        let layout = self.layout;
        let next = |index: usize| {
            let next = successors.get(&index).into_iter().flatten();
            let next = next.map(|&next| Literal::usize_unsuffixed(next));
            code!(&[#(#next),*])
        };
        let at = |index: usize, name: &Ident, text_of_it: TokenStream, span| {
            let (name, next) = (text(name), next(index));
            let line = quote_spanned!(span=> ::core::line!());
            code!(__co::At(#name, #text_of_it, #line, #next))
        };
        let function = &self.context.signature.item.ident;
        let file = quote_spanned!(function.span()=> ::core::file!());
        let start = at(0, function, file, function.span());
        let yields = layout.yields.iter().map(|(id, it)| {
            let Yield { source, span, .. } = &self.body.yields[id.0];
            at(it.index, &it.name, code!(#source), *span)
        });
        let junctions = layout.joins.values().map(|it| next(it.index));
        code!(__co::diagram(#start, &[#(#yields),*], &[#(#junctions),*]))
    }
}
