//! The state enum, and what it tells the runtime about itself.

use proc_macro2::{Literal, TokenStream};
use quote::quote_spanned;

use super::Machine;
use super::layout::{Content, Layout};
use super::resume::Resume;
use crate::derives::Derive;
use crate::syntax::names::text;

impl Machine<'_> {
    fn state_parameters(&self) -> Vec<&proc_macro2::Ident> {
        Layout::contents(self.layout.states())
            .into_iter()
            .map(|content| self.layout.parameter(content))
            .collect()
    }

    pub(super) fn state_enum(&self, private: &TokenStream) -> TokenStream {
        let Self {
            context,
            body,
            layout,
            ..
        } = self;
        let (state, parameters) = (&layout.state, self.state_parameters());
        let derives = context.derives.attributes(private);
        let has_serde = context.derives.has_serde();
        let saved_name = has_serde.then(|| code!(#[serde(rename = "__CoroutineState")]));
        let lower_case = body
            .yields
            .iter()
            .any(|this| this.name.is_some())
            .then(|| code!(#[allow(non_camel_case_types)]));
        let start = layout.declare(&layout.start, private);
        let yields = layout.yields.iter().map(|(id, variant)| {
            let this = &body.yields[id.0];
            let doc = format!(" At `{}`.", this.source);
            // Naming a state leaves its position as it was, so saves from before still find it.
            let by_position = format!("Yield{}_{}", id.0 + 1, context.fingerprint);
            let saved_name = has_serde.then(|| match this.name {
                Some(_) => code!(alias = #by_position),
                None => code!(rename = #by_position),
            });
            let (saved_name, variant) = (saved_name.iter(), layout.declare(variant, private));
            code!(#[doc = #doc] #(#[serde(#saved_name)])* #variant)
        });
        code! {
            #derives
            #saved_name
            #lower_case
            enum #state<#(#parameters),*> {
                /// Not yet resumed.
                #start,
                #(#yields,)*
                /// Returned, cancelled, or running at this moment.
                Done,
            }
        }
    }

    pub(super) fn state_impl(&self, resume: &Resume) -> TokenStream {
        let Self {
            context, layout, ..
        } = self;
        let (state, parameters) = (&layout.state, self.state_parameters());
        let (bounds, diagram) = (self.hook_bounds(), self.diagram(resume));
        let names = layout.states().map(|variant| &variant.name);
        let (indices, done) = (
            (0..).map(Literal::usize_unsuffixed),
            Literal::usize_unsuffixed(layout.done_index()),
        );
        let clone = context.derives.has(Derive::Clone).then(|| {
            code!(
                const CLONE: __co::Option<fn(&Self) -> Self> = __co::Some(__co::Clone::clone);
            )
        });
        let locals = context
            .derives
            .has(Derive::Debug)
            .then(|| self.locals_hook());
        code! {
            impl<#(#parameters #bounds),*> __co::State for #state<#(#parameters),*> {
                const DIAGRAM: &'static __co::Diagram = &#diagram;
                #[inline(always)] fn done() -> Self { Self::Done }
                #clone

                #[inline]
                fn index(&self) -> usize {
                    match self {
                        #(Self::#names { .. } => #indices,)*
                        Self::Done => #done,
                    }
                }

                #locals
            }
        }
    }

    /// What the hooks of the state need of each field.
    fn hook_bounds(&self) -> TokenStream {
        let needed = self
            .context
            .derives
            .iter()
            .filter(|derive| matches!(derive, Derive::Clone | Derive::Debug));
        let needed: Vec<_> = needed.map(|derive| derive.bound(&code!(__co))).collect();
        if needed.is_empty() {
            TokenStream::new()
        } else {
            code!(: #(#needed)+*)
        }
    }

    fn locals_hook(&self) -> TokenStream {
        let arms = self.layout.states().map(|variant| {
            let is_users = |field: &&super::layout::Field| match field.content {
                Content::Local(local) => {
                    let local = &self.body.locals[local];
                    matches!(local.origin, crate::locals::Origin::User) || local.is_cursor()
                }
                Content::Waiting(_) => false,
            };
            let fields: Vec<_> = variant
                .fields
                .iter()
                .rev()
                .filter(is_users)
                .map(|field| &field.name)
                .collect();
            let labels = fields.iter().map(|field| {
                if *field == "self_" {
                    "self".into()
                } else {
                    text(field)
                }
            });
            let name = &variant.name;
            code!(Self::#name { #(#fields,)* .. } => { #(__inspector.local(#labels, #fields);)* })
        });
        code! {
            fn locals(&self, __inspector: &mut __co::Inspector) {
                match self {
                    #(#arms)*
                    Self::Done => {}
                }
            }
        }
    }

    fn diagram(&self, resume: &Resume) -> TokenStream {
        let function = &self.context.signature.item.ident;
        let next = |index: usize| {
            let next = resume
                .successors
                .get(&index)
                .into_iter()
                .flatten()
                .map(|&next| Literal::usize_unsuffixed(next));
            code!(&[#(#next),*])
        };
        let info = |index: usize, name: &str, source: &str, span| {
            let (line, next) = (quote_spanned!(span=> ::core::line!()), next(index));
            code!(__co::StateInfo { name: #name, source: #source, line: #line, next: #next })
        };
        let yields = self.layout.yields.iter().map(|(&id, variant)| {
            let this = &self.body.yields[id.0];
            info(
                self.layout.yield_index(id),
                &text(&variant.name),
                &this.source,
                this.span,
            )
        });
        let (start, done) = (
            info(0, "Start", "", function.span()),
            info(self.layout.done_index(), "Done", "", function.span()),
        );
        let junctions = self
            .layout
            .joins
            .keys()
            .map(|&stmt| next(self.layout.join_index(stmt)));
        let (name, file) = (
            text(function),
            quote_spanned!(function.span()=> ::core::file!()),
        );
        code!(__co::diagram(#name, #file, &[#start, #(#yields,)* #done], &[#(#junctions),*]))
    }

    /// A `match` on `state` that calls `action` on what it waits for, with `arguments` after that.
    pub(super) fn on_waiting(
        &self,
        state: &TokenStream,
        action: &TokenStream,
        arguments: &TokenStream,
    ) -> TokenStream {
        let name = &self.layout.state;
        let arms = self.layout.yields.values().filter_map(|variant| {
            let (variant, field) = (
                &variant.name,
                variant
                    .fields
                    .first()
                    .filter(|_| variant.waiting().is_some())?,
            );
            let field = field.with(code!(waiting));
            Some(code!(#name::#variant { #field, .. } => #action(waiting, #arguments)))
        });
        code!(match #state { #(#arms,)* _ => {} })
    }

    pub(super) fn suspended_impl(&self) -> TokenStream {
        let layout = self.layout;
        let (state, parameters) = (&layout.state, self.state_parameters());
        let is_waiting = |content: &Content| matches!(content, Content::Waiting(_));
        let waiting: Vec<_> = Layout::contents(layout.states())
            .into_iter()
            .filter(is_waiting)
            .map(|content| layout.parameter(content))
            .collect();
        let defers = self.has_cancel_code().then(|| {
            code!(
                const DEFERS: bool = true;
            )
        });
        let hooks = (!waiting.is_empty()).then(|| {
            let abandon = self.on_waiting(
                &code!(self),
                &code!(__co::Pending::abandon),
                &code!(world, cx),
            );
            let describe = self.on_waiting(
                &code!(self),
                &code!(__co::Pending::describe),
                &code!(inspector),
            );
            code! {
                fn abandon(&mut self, world: &mut __World, cx: &mut __co::Cx<__World>) { #abandon }
                fn describe(&self, inspector: &mut __co::Inspector) { #describe }
            }
        });
        code! {
            impl<__World: ?__co::Sized, #(#parameters),*> __co::Suspended<__World> for #state<#(#parameters),*>
            where
                Self: __co::State,
                #(#waiting: __co::Pending<__World>,)*
            {
                #defers
                #hooks
            }
        }
    }

    pub(super) fn has_cancel_code(&self) -> bool {
        self.plan
            .yields
            .keys()
            .any(|id| self.body.yields[id.0].on_cancel.is_some())
    }
}
