//! The enums of a long script's chapters, which are the leaves of a tree of `Either`s.
//!
//! With a tree, the type of the whole state is named only a few times, however many chapters there are.
//! In a short script the one enum is the whole tree, and all of this comes to nothing.

use std::ops::Range;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident};

use super::layout::{Content, Layout, Variant};
use crate::ir::YieldId;

/// Combines the `leaf` of each of the `numbers` by halves. A `fork` is given where its second half starts.
fn tree(
    numbers: Range<usize>,
    leaf: &dyn Fn(usize) -> TokenStream,
    fork: &dyn Fn(usize, TokenStream, TokenStream) -> TokenStream,
) -> TokenStream {
    let middle = numbers.start + numbers.len() / 2;
    if numbers.len() == 1 {
        return leaf(middle);
    }
    let first = tree(numbers.start..middle, leaf, fork);
    fork(middle, first, tree(middle..numbers.end, leaf, fork))
}

/// The type of a tree that has `count` leaves.
pub fn tree_type(
    count: usize,
    leaf: &dyn Fn(usize) -> TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let fork = |_, first, second| code!(#private::Either<#first, #second>);
    tree(0..count, leaf, &fork)
}

/// The leaf at `position` among `count`, with `value` in it: an expression or a pattern.
pub fn leaf(position: usize, count: usize, value: &TokenStream) -> TokenStream {
    let (variant, inner) = match count / 2 {
        0 => return value.clone(),
        half if position < half => (code!(First), leaf(position, half, value)),
        half => (code!(Second), leaf(position - half, count - half, value)),
    };
    code!(__co::Either::#variant(#inner))
}

/// The value for the state that the variable `index` stands for.
pub fn by_index<'v>(
    values: impl Iterator<Item = (&'v Variant, TokenStream)>,
    otherwise: &TokenStream,
) -> TokenStream {
    let values = values.map(|(state, value)| (Literal::usize_unsuffixed(state.index), value));
    let arms = values.map(|(index, value)| code!(#index => #value,));
    code!(match index { #(#arms)* _ => #otherwise })
}

impl Layout {
    pub fn is_long(&self) -> bool {
        self.chapters > 1
    }

    pub fn enum_of(&self, chapter: usize) -> Ident {
        match self.is_long() {
            true => format_ident!("{}{}", self.state, chapter + 1),
            false => self.state.clone(),
        }
    }

    /// The struct that holds the state and the slots. In a long script the state's type is one parameter
    /// of it, which rustc learns a chapter at a time, and [`Self::holder`] is an alias.
    pub fn holder_struct(&self) -> (Ident, Vec<Ident>) {
        if !self.is_long() {
            let parameters = self.all_parameters().into_iter().cloned();
            return (self.holder.clone(), parameters.collect());
        }
        let in_slots = self.slots.iter().flatten();
        let in_slots = in_slots.map(|&id| self.parameter(Content::Local(id)).clone());
        let parameters = [format_ident!("__Chapters")].into_iter().chain(in_slots);
        let name = format_ident!("{}Chapters", self.state);
        (name, parameters.collect())
    }

    pub fn yields_of(&self, chapter: usize) -> impl Iterator<Item = (YieldId, &Variant)> {
        let own = self.yields.iter().filter(move |it| it.1.chapter == chapter);
        own.map(|(&id, variant)| (id, variant))
    }

    pub fn states_of(&self, chapter: usize) -> impl Iterator<Item = &Variant> {
        self.states().filter(move |it| it.chapter == chapter)
    }

    /// The type of the state, without the slots.
    pub fn state_type(&self, private: &TokenStream) -> TokenStream {
        let leaf = |chapter| {
            let name = self.enum_of(chapter);
            let parameters = self.enum_parameters(self.states_of(chapter));
            code!(#name<#(#parameters),*>)
        };
        tree_type(self.chapters, &leaf, private)
    }

    /// A `variant` of the enum of `chapter`, as a value or a pattern of that type.
    pub fn state_in(&self, chapter: usize, variant: &TokenStream) -> TokenStream {
        let name = self.enum_of(chapter);
        leaf(chapter, self.chapters, &code!(#name::#variant))
    }

    /// The state that the variable `index` stands for, with the `value` of each field. Each half is
    /// wrapped once, since rustc would spell out the type of the tree for every state.
    pub fn state_by_index(&self, value: &dyn Fn(Content) -> TokenStream) -> TokenStream {
        let leaf = |chapter| {
            let name = self.enum_of(chapter);
            let states = self.states_of(chapter).map(|it| {
                let variant = it.construct(value);
                (it, code!(#name::#variant))
            });
            by_index(states, &code!(#name::Done))
        };
        let fork = |middle, first, second| code!(if number < #middle { __co::Either::First(#first) } else { __co::Either::Second(#second) });
        let all = tree(0..self.chapters, &leaf, &fork);
        if !self.is_long() {
            return all;
        }
        let numbers = self.states().map(|it| (it, it.chapter.to_token_stream()));
        let number = by_index(numbers, &code!(0));
        code!({ let number = #number; #all })
    }

    /// `code`, in which the name of the state enum stands for that of `chapter`.
    pub fn naming(&self, chapter: usize, code: &TokenStream) -> TokenStream {
        let (name, state) = (self.enum_of(chapter), &self.state);
        code!({ #[allow(unused_imports)] use #name as #state; #code })
    }

    /// A `match` on the reference `state`, with the `arms` of each chapter.
    pub fn match_state(
        &self,
        state: &TokenStream,
        arms: &dyn Fn(usize) -> TokenStream,
    ) -> TokenStream {
        if !self.is_long() {
            let arms = arms(0);
            return code!(match #state { #arms });
        }
        let leaf = |chapter| {
            let arms = arms(chapter);
            self.naming(chapter, &code!(match chapter { #arms }))
        };
        let fork = |_, first, second| code!(match chapter { __co::Either::First(chapter) => #first, __co::Either::Second(chapter) => #second });
        let all = tree(0..self.chapters, &leaf, &fork);
        code!({ let chapter = #state; #all })
    }

    /// Runs the `code` of the chapter whose number is in the variable `number`, with its enum as `chapter`.
    pub fn enter_chapter(&self, code: &dyn Fn(usize) -> TokenStream) -> TokenStream {
        let leaf = |chapter| self.naming(chapter, &code(chapter));
        let all = tree(0..self.chapters, &leaf, &|middle, first, second| {
            code! {
                if number < #middle {
                    let chapter = __co::chapters::first(chapter);
                    #first
                } else {
                    let chapter = __co::chapters::second(chapter);
                    #second
                }
            }
        });
        code!({ let chapter = &mut state.state; #all })
    }
}
