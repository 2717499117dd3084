//! The names of each state's locals, and the ways to visit them and to load them.
//!
//! `Debug`, the inspector and both serde traits are written once in the runtime, on top of these.

use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;

use crate::emit::Machine;
use crate::emit::layout::{Content, Variant};
use crate::front::derives::Derive;
use crate::front::signature::Stored;
use crate::ir::YieldId;
use crate::ir::locals::Origin;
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
        let number = |content| Literal::usize_unsuffixed(self.layout.number(content));
        let row = |variant: &Variant| {
            let fields = variant
                .fields
                .iter()
                .filter(|field| self.is_visited(field.content));
            let names = variant
                .plain_wait
                .iter()
                .chain(fields.clone().map(|field| &field.name));
            let (names, plain) = (
                names.map(text),
                variant.plain_wait.as_ref().map(|_| code!(0,)),
            );
            let numbers = fields.map(|field| number(field.content));
            code!(__co::Held(&[#(#names),*], &[#plain #(#numbers),*]))
        };
        let held = self.layout.states().map(row);
        let is_hidden = |content: &Content| derives.has(Derive::Debug) && !self.is_users(*content);
        let hidden = self
            .layout
            .held
            .iter()
            .copied()
            .filter(is_hidden)
            .map(number);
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

    fn is_users(&self, content: Content) -> bool {
        let Some(local) = content.local() else {
            return false;
        };
        // An argument waits in a temporary of its own name if an earlier one has a pattern.
        let mut arguments = self
            .body
            .parameters
            .iter()
            .zip(&self.context.signature.stored);
        let is_named = arguments
            .any(|(&id, stored)| id == local && patterns::single_name(&stored.pat).is_some());
        let local = &self.body.locals[local];
        is_named || matches!(local.origin, Origin::User) || local.is_cursor()
    }

    pub fn visit_impl(&self) -> Option<TokenStream> {
        let derives = &self.context.derives;
        if !derives.has(Derive::Debug) && !derives.has(Derive::Serialize) {
            return None;
        }
        let (state, parameters) = (&self.layout.holder, self.layout.all_parameters());
        let arm = |variant: &Variant| {
            let pattern = self.layout.pattern(variant, |content| {
                let name = variant
                    .fields
                    .iter()
                    .find(|field| field.content == content)
                    .map(|field| &field.name);
                code!(#name)
            });
            let saved = variant
                .fields
                .iter()
                .filter(|field| self.is_visited(field.content));
            let fields = saved.map(|field| &field.name);
            code!(#pattern => { #(#fields.accept(__visitor);)* })
        };
        let arms = self.layout.states().map(arm);
        Some(code! {
            impl<__P, #(#parameters: __co::Local<__P>),*> __co::Locals<__P> for #state<#(#parameters),*> {
                fn visit<__V: __co::Visitor>(&self, __visitor: &mut __V) {
                    match self { #(#arms)* _ => {} }
                }
            }
        })
    }

    /// Reading a literal wraps the deserializer, and a machine that holds itself would do so without
    /// end. So under `name =` the type must show a reference or a lifetime. A combinator, whose parts
    /// may be machines behind types written by hand, needs a sign of a literal too.
    fn may_hold_literals(&self, content: Content) -> bool {
        let (context, is_unnamed) = (self.context, self.context.args.name.is_none());
        let Some(local) = content.local().map(|local| &self.body.locals[local]) else {
            let is_static = |it: &Stored| tokens::contains_word(it.ty.to_token_stream(), "static");
            let is_worded = |id: YieldId| {
                let has_text =
                    context.outline.has_text || context.signature.stored.iter().any(is_static);
                Operand::of(&self.body.yields[id.0].call).may_have_worded_instruction(has_text)
            };
            return is_unnamed && matches!(content, Content::Waiting(id) if is_worded(id));
        };
        let mut borrows = is_unnamed;
        tokens::for_each(local.ty.to_token_stream(), &mut |token, _| {
            borrows |= tokens::is_punct(Some(token), '&') || tokens::is_punct(Some(token), '\'');
        });
        borrows && !local.ty.as_ref().is_some_and(types::is_primitive)
    }

    /// The fields that lead to `content` among the parts of a load.
    pub fn place(&self, content: Content) -> TokenStream {
        place(self.layout.number(content) - 1, self.layout.held.len())
    }

    pub fn load_impl(&self) -> Option<TokenStream> {
        if !self.context.derives.has(Derive::Deserialize) {
            return None;
        }
        let layout = self.layout;
        let (state, parameters) = (&layout.holder, self.layout.all_parameters());
        let contents = &layout.held;
        let part = |&content: &Content| {
            let name = layout.parameter(content);
            match self.may_hold_literals(content) {
                true => code!(__co::saved::Lasting<#name>),
                false => code!(__co::Option<#name>),
            }
        };
        let types = nested(contents.iter().map(part).collect());
        let states = layout.states().map(|variant| {
            layout.whole(Some(variant), |content| {
                let place = self.place(content);
                match content {
                    _ if !self.is_visited(content) => code!(__co::Default::default()),
                    _ => code!(__co::saved::loaded(&mut parts #place)),
                }
            })
        });
        let unsaved = contents
            .iter()
            .filter(|&&content| !self.is_visited(content));
        let unsaved = unsaved.map(|&content| layout.parameter(content));
        let indices = (0..).map(Literal::usize_unsuffixed);
        Some(code! {
            impl<#(#parameters),*> __co::saved::Load for #state<#(#parameters),*> where Self: __co::State #(, #unsaved: __co::Default)* {
                type Parts = #types;
                fn assemble(index: usize, parts: &mut Self::Parts) -> Self {
                    match index { #(#indices => #states,)* _ => __co::State::done() }
                }
            }
        })
    }
}

/// A tuple of `parts`, or of tuples of them if they are many.
fn nested(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() <= WIDEST_TUPLE {
        return code!((#(#parts,)*));
    }
    nested(
        parts
            .chunks(WIDEST_TUPLE)
            .map(|chunk| code!((#(#chunk,)*)))
            .collect(),
    )
}

/// The fields that lead to the part at `index` in what [`nested`] makes of `count` parts.
fn place(index: usize, count: usize) -> TokenStream {
    let field = Literal::usize_unsuffixed(index % WIDEST_TUPLE);
    let outer =
        (count > WIDEST_TUPLE).then(|| place(index / WIDEST_TUPLE, count.div_ceil(WIDEST_TUPLE)));
    code!(#outer.#field)
}
