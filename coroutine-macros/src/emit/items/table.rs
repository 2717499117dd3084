//! The names of each state's locals, and the ways to visit them and to load them.
//!
//! `Debug`, the inspector and both serde traits are written once in the runtime, on top of these.

use std::iter::zip;

use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;

use crate::emit::Machine;
use crate::emit::layout::{Content, Field, Variant};
use crate::front::Derive;
use crate::lower::IGNORED_PARTS;
use crate::save::waits::Operand;
use crate::syntax::names::text;
use crate::syntax::{patterns, tokens, types};

/// The longest tuple of parts that the runtime knows.
const WIDEST_TUPLE: usize = 8;

impl Machine<'_> {
    /// The constant `State::TABLE`, if anything reads it.
    pub fn table(&self) -> Option<TokenStream> {
        let derives = &self.context.derives;
        if !derives.has(Derive::Debug) && !derives.has_serde() {
            return None;
        }
        let row = |variant: &Variant| {
            let (fields, plain) = (self.visited(variant), &variant.plain_wait);
            let names = plain.iter().chain(fields.iter().map(|it| &it.name));
            let (names, plain) = (names.map(text), plain.as_ref().map(|_| code!(0,)));
            let numbers = fields.iter().map(|it| self.layout.number(it.content));
            code!(__co::Held(&[#(#names),*], &[#plain #(#numbers),*]))
        };
        let held = self.layout.states().map(row);
        let is_hidden = |&&it: &&Content| derives.has(Derive::Debug) && !self.is_users(it);
        let hidden = self.layout.held.iter().filter(is_hidden);
        let hidden = hidden.map(|&it| self.layout.number(it));
        Some(code! {
            const TABLE: &'static __co::Table = &__co::Table {
                held: &[#(#held),*],
                hidden: &[#(#hidden),*],
            };
        })
    }

    /// What a parameter's pattern ignores is held only to be dropped.
    fn is_visited(&self, content: Content) -> bool {
        let local = content.local().map(|local| &self.body.locals[local]);
        !local.is_some_and(|local| local.is_generated() && local.field == IGNORED_PARTS)
    }

    fn visited<'v>(&self, variant: &'v Variant) -> Vec<&'v Field> {
        let fields = variant.fields.iter();
        fields.filter(|it| self.is_visited(it.content)).collect()
    }

    fn is_users(&self, content: Content) -> bool {
        let Some(local) = content.local() else {
            return false;
        };
        // An argument waits in a temporary of its own name if an earlier one has a pattern.
        let mut arguments = zip(&self.body.parameters, &self.context.signature.stored);
        arguments.any(|(&id, it)| id == local && patterns::single_name(&it.pat).is_some())
            || self.body.locals[local].is_users()
            || self.body.locals[local].is_cursor()
    }

    pub fn visit_impl(&self) -> Option<TokenStream> {
        let derives = &self.context.derives;
        if !derives.has(Derive::Debug) && !derives.has(Derive::Serialize) {
            return None;
        }
        let layout = self.layout;
        let (holder, state, parameters) = (&layout.holder, &layout.state, layout.all_parameters());
        let arm = |variant: &Variant| {
            let name = |content| {
                let field = variant.fields.iter().find(|it| it.content == content);
                field.map(|it| &it.name).to_token_stream()
            };
            let (pattern, slots) = (variant.construct(name), layout.filled_slots(variant, name));
            let fields = self.visited(variant).into_iter().map(|it| &it.name);
            let visits = code!({ #(#fields.accept(__visitor);)* });
            let (names, locals) = (slots.keys(), slots.values());
            let slots =
                (!slots.is_empty()).then(|| code!(if let Self { #(#names: #locals,)* .. } = self));
            code!(#state::#pattern => #slots #visits)
        };
        let visit = layout.match_state(&layout.enum_in(&code!(self)), &|chapter| {
            let arms = layout.states_of(chapter).map(arm);
            code!(#(#arms)* _ => {})
        });
        Some(code! {
            impl<__P, #(#parameters: __co::Local<__P>),*> __co::Locals<__P> for #holder<#(#parameters),*> {
                fn visit<__V: __co::Visitor>(&self, __visitor: &mut __V) { #visit }
            }
        })
    }

    /// Reading a literal wraps the deserializer, and a machine that holds itself would do so without
    /// end. So under `name =` the type must show a reference or a lifetime. A combinator, whose parts
    /// may be machines behind types written by hand, needs a sign of a literal too.
    pub fn may_hold_literals(&self, content: Content) -> bool {
        let (context, is_unnamed) = (self.context, self.context.args.name.is_none());
        match content {
            Content::Waiting(id) => {
                let mut types = context.signature.stored.iter().map(|it| &it.ty);
                let has_text =
                    context.outline.has_text || types.any(|it| tokens::contains_word(it, "static"));
                let operand = || Operand::of(&self.body.yields[id.0].call);
                is_unnamed && operand().may_have_worded_instruction(has_text)
            }
            Content::Local(id) => {
                let ty = self.body.locals[id].ty.as_ref();
                (is_unnamed || ty.is_some_and(types::shows_a_borrow))
                    && !ty.is_some_and(types::is_primitive)
            }
        }
    }

    /// The fields that lead to `content` among the parts of a load.
    pub fn place(&self, content: Content) -> TokenStream {
        place(self.layout.position(content), self.layout.held.len())
    }

    pub fn load_impl(&self) -> Option<TokenStream> {
        if !self.context.derives.has(Derive::Deserialize) {
            return None;
        }
        let layout = self.layout;
        let (state, parameters) = (&layout.holder, self.layout.all_parameters());
        let part = |&content: &Content| {
            let name = layout.parameter(content);
            match self.may_hold_literals(content) {
                true => code!(__co::Option<__co::saved::WithLiterals<#name>>),
                false => code!(__co::Option<#name>),
            }
        };
        let types = nested(layout.held.iter().map(part).collect());
        let loaded = |content| {
            let place = self.place(content);
            match content {
                _ if !self.is_visited(content) => code!(__co::Default::default()),
                _ if self.may_hold_literals(content) => {
                    code!(__co::saved::loaded(&mut parts #place).0)
                }
                _ => code!(__co::saved::loaded(&mut parts #place)),
            }
        };
        let assembled = layout.whole_by_index(&loaded);
        let unsaved = layout.held.iter().filter(|&&it| !self.is_visited(it));
        let unsaved = unsaved.map(|&it| layout.parameter(it));
        Some(code! {
            impl<#(#parameters),*> __co::saved::Load for #state<#(#parameters),*> where Self: __co::State #(, #unsaved: __co::Default)* {
                type Parts = #types;
                fn assemble(index: usize, parts: &mut Self::Parts) -> Self { #assembled }
            }
        })
    }
}

/// A tuple of `parts`, or of tuples of them if they are many.
fn nested(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() <= WIDEST_TUPLE {
        return code!((#(#parts,)*));
    }
    let chunks = parts.chunks(WIDEST_TUPLE);
    nested(chunks.map(|chunk| code!((#(#chunk,)*))).collect())
}

/// The fields that lead to the part at `index` in what [`nested`] makes of `count` parts.
fn place(index: usize, count: usize) -> TokenStream {
    let field = Literal::usize_unsuffixed(index % WIDEST_TUPLE);
    let outer =
        (count > WIDEST_TUPLE).then(|| place(index / WIDEST_TUPLE, count.div_ceil(WIDEST_TUPLE)));
    code!(#outer.#field)
}
