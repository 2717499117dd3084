//! What a machine tells a save of its function, and the values of locals that a save lacks.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, Span, TokenStream};

use super::listing;
use crate::emit::Machine;
use crate::emit::layout::{Content, Field};
use crate::front::Derive;
use crate::ir::{Operand, Protocol, YieldId};
use crate::save::hints::Hint;
use crate::save::outline::{State, Written};
use crate::save::waits;
use crate::syntax::macros::Known;
use crate::syntax::names::text;

impl Machine<'_> {
    /// The constant `State::FUNCTION`, if anything reads it.
    pub fn function(&self) -> Option<TokenStream> {
        let context = self.context;
        if !context.derives.has_serde() {
            return None;
        }
        let name = text(&context.signature.item.ident);
        let (states, aliases) = self.saved_names();
        let Written { outline, texts } = self.outline(&states);
        let waits = self.layout.yields.keys().map(|&id| self.kind(id));
        let numbered = self.layout.held.iter().zip(1..);
        let hints = numbered.filter_map(|(&content, number)| Some((number, self.hint(content)?)));
        let was = [(0, &context.hints.function)].into_iter().chain(hints);
        let was = was.flat_map(|(number, hint)| {
            let number = Literal::usize_unsuffixed(number);
            hint.was.iter().map(move |name| code!((#number, #name)))
        });
        let listing = listing::inside(context);
        Some(code! {
            const FUNCTION: &'static __co::saved::Function = {
                enum Inner {}
                #listing
                &__co::saved::Function {
                    name: #name,
                    inner_type: __co::saved::type_name::<Inner>,
                    states: &[#(#states),*],
                    aliases: &[#(#aliases),*],
                    waits: &[#(#waits),*],
                    outline: #outline,
                    texts: #texts,
                    was: &[#(#was),*],
                }
            };
        })
    }

    /// What that asks of the type of each stored wait.
    pub fn function_bounds(&self) -> Option<TokenStream> {
        let yields = self.layout.yields.keys();
        let typed: Vec<_> = yields.filter_map(|&id| self.wait_type(id)).collect();
        (self.context.derives.has_serde() && !typed.is_empty())
            .then(|| code!(where #(#typed: __co::saved::Waited),*))
    }

    /// The parameter that tells the kind of a yield, if one does.
    fn wait_type(&self, id: YieldId) -> Option<&Ident> {
        (self.body.yields[id.0].protocol == Protocol::Stored && self.context.args.name.is_none())
            .then(|| self.layout.parameter(Content::Waiting(id)))
    }

    fn kind(&self, id: YieldId) -> TokenStream {
        let this = &self.body.yields[id.0];
        let operand = || waits::Operand::of(&this.call);
        if let Some(ty) = self.wait_type(id) {
            return match operand().is_placed() {
                true => code!(#ty::PLACED),
                false => code!(#ty::KIND),
            };
        }
        let (name, _) = match (this.protocol, &this.operand) {
            (Protocol::Delegate(_), _) => waits::NESTED,
            _ if !self.context.args.is_coroutine() => waits::VALUE,
            _ if Known::of(&this.call) == Some(Known::Landing) => waits::LANDING,
            _ if Known::of(&this.call) != Some(Known::Yield) => waits::CONDITION,
            (Protocol::Stored, &Operand::Local(local)) => {
                match waits::kind_of_type(self.body.locals[local].ty.as_ref()) {
                    Ok(kind) => kind,
                    Err(name) => return code!(__co::saved::kinds::stored(|| #name)),
                }
            }
            (Protocol::Plain, _) => operand().plain_kind(),
            _ => waits::PAUSE,
        };
        let name = Ident::new(name, Span::call_site());
        code!(__co::saved::kinds::#name)
    }

    /// The names of the states and then the aliases, and the state that each alias stands for.
    fn saved_names(&self) -> (Vec<String>, Vec<Literal>) {
        let (mut names, mut aliases, mut meant) = (vec!["Start".into()], Vec::new(), Vec::new());
        for (&id, variant) in &self.layout.yields {
            let by_position = format!("Yield{}_{}", id.0 + 1, self.context.fingerprint);
            if self.body.yields[id.0].name.is_some() {
                // Naming a state leaves its position as it was, so saves from before still find it.
                names.push(text(&variant.name));
                aliases.push(by_position);
                meant.push(Literal::usize_unsuffixed(variant.index));
            } else {
                names.push(by_position);
            }
        }
        names.push("Done".into());
        ([names, aliases].concat(), meant)
    }

    fn outline(&self, names: &[String]) -> Written {
        let (context, layout) = (self.context, self.layout);
        let states = self.body.yields.iter().zip(0..).map(|(this, number)| {
            let variant = layout.yields.get(&YieldId(number));
            let fields = variant.iter().flat_map(|it| &it.fields);
            let binding = |it: &Field| self.body.locals[it.content.local()?].binding;
            State {
                call: &this.call,
                saved: variant.map(|it| (it.index, names[it.index].as_str())),
                held: fields.clone().map(|it| text(&it.name)).collect(),
                bindings: fields.filter_map(binding).collect(),
            }
        });
        let Written { outline, texts } = context.outline.write(&Vec::from_iter(states));
        // A load would take these for the second local of a shorter name.
        let looks_numbered =
            |name: &&str| (name.rsplit_once('_')).is_some_and(|it| it.1.parse::<usize>().is_ok());
        let held = layout.held.iter().filter_map(|content| content.local());
        let own = held.map(|local| self.body.locals[local].field.as_str());
        let mut notes: BTreeSet<_> = own.filter(looks_numbered).collect();
        notes.extend(context.outline.clones_early.then_some(""));
        let notes = notes.into_iter().map(|note| format!("!{note}\n"));
        let outline = notes.chain([outline]).collect();
        Written { outline, texts }
    }

    /// The closure that works out the constants of the outline, if it has any.
    pub fn constants(&self) -> Option<TokenStream> {
        let probes = &self.context.outline.constants;
        (!probes.is_empty()).then(|| {
            code!(|| {
                #[allow(unused, deprecated, static_mut_refs, clippy::all, clippy::pedantic)]
                let digests = { use __co::saved::Probed as _; [#(#probes),*] };
                digests.into()
            })
        })
    }

    /// The same as a `Constants`.
    pub fn any_constants(&self) -> TokenStream {
        (self.constants()).map_or(code!(__co::None), |closure| code!(__co::Some(#closure)))
    }

    /// The `machine`, with a type that remembers its defaults and its constants.
    pub fn with_extras(&self, mut machine: TokenStream) -> TokenStream {
        if let Some(defaults) = self.defaults() {
            machine = code!(__co::saved::with_defaults(#machine, #defaults));
        }
        if let Some(constants) = self.constants() {
            machine = code!(__co::saved::with_constants(#machine, #constants));
        }
        machine
    }

    fn hint(&self, content: Content) -> Option<&Hint> {
        let (id, hints) = (content.local()?, &self.context.hints);
        let local = &self.body.locals[id];
        match local.binding {
            Some(binding) => hints.locals.get(&binding),
            // An argument may wait in a temporary of its own name.
            None if self.body.parameters.contains(&id) => hints.parameters.get(&local.field),
            None => None,
        }
    }

    /// The closure that fills in a local which a save lacks, if any has a value for that.
    fn defaults(&self) -> Option<TokenStream> {
        let arms = self.layout.held.iter().filter_map(|&content| {
            let mut value = self.untagged(self.hint(content)?.default.clone()?);
            if self.may_hold_literals(content) {
                value = code!(__co::saved::WithLiterals(#value));
            }
            let (number, place) = (self.layout.number(content), self.place(content));
            Some(code!(#number => { parts #place = __co::Some(#value); true }))
        });
        let arms: Vec<_> = arms.collect();
        (self.context.derives.has(Derive::Deserialize) && !arms.is_empty())
            .then(|| code!(|number, parts| match number { #(#arms)* _ => false }))
    }

    /// The same, where one is needed in any case.
    pub fn any_defaults(&self) -> TokenStream {
        self.defaults().unwrap_or_else(|| code!(|_, _| false))
    }
}
