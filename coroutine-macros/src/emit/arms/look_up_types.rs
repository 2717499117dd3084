//! Gives all copies of a look-up one type.
//!
//! rustc infers each copy on its own. So the `2` of `#[again] let bonus = if hard { 2 } else { 1 };` could be
//! a `u8` in the arm that passes `bonus` on, and fall back on `i32` in the next.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;

use super::lints;
use super::writer::Writer;
use crate::emit::Machine;
use crate::ir::{LocalId, LookUpValue, Origin};
use crate::syntax::build;

/// What the copies of a name can have in common. Each closure has a type of its own.
enum Likeness {
    /// The type of this expression.
    Type(TokenStream),
    /// The type of the items if it is an iterator, which may contain a closure, and otherwise its own.
    Items,
}

impl Machine<'_> {
    /// There is none unless `id` is a name of a look-up whose type may be open.
    fn likeness(&self, id: LocalId) -> Option<Likeness> {
        let (locals, name) = (&self.body.locals, self.name(id));
        let Origin::LookUp(look_up) = &locals[id].origin else {
            return None;
        };
        let has_a_closure = |it| locals[it].look_up(it).is_some_and(|it| it.code.unique);
        Some(match look_up.value {
            _ if locals[id].is_typed() => return None,
            LookUpValue::Place => return None,
            LookUpValue::Closure { parameters } => {
                let numbered = |it| format_ident!("argument{it}", span = Span::mixed_site());
                let all = Vec::from_iter((0..parameters).map(numbered));
                Likeness::Type(code!({
                    let (#(#all,)*) = __co::Probe::UNKNOWN.value();
                    (#(__co::Probe::of(&#all),)* #name(#(#all),*))
                }))
            }
            _ if locals.with_needs([id]).into_iter().any(has_a_closure) => Likeness::Items,
            LookUpValue::Other => Likeness::Type(code!(#name)),
        })
    }

    /// `statement`, which `binds` these locals. The closure for a cancellation can share no type with the
    /// arms, so if that makes the look-up too, each copy has to have the type that it would have alone.
    pub(super) fn settled(&self, statement: TokenStream, binds: &[LocalId]) -> TokenStream {
        let mut cancels = self.plan.cancels.values();
        if !cancels.any(|it| binds.iter().any(|id| it.rebuilt.contains(id))) {
            return statement;
        }
        let (mut probes, mut ties, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for (id, likeness) in binds
            .iter()
            .filter_map(|&id| Some((id, self.likeness(id)?)))
        {
            let (name, alone) = (self.name(id), self.alias(id, "_alone"));
            let value = match likeness {
                Likeness::Type(value) => value,
                Likeness::Items => {
                    code!({ use __co::ends::questions::*; (&&__co::Probe::of(&#name)).item() })
                }
            };
            ties.push(code!(#alone.is_type_of(&#value);));
            checks.push(code_at!(name.span()=> __co::Settled::check(0, &#alone, &#value);));
            probes.push(alone);
        }
        if probes.is_empty() {
            return statement;
        }
        let copy = lints::allowing_unused(&statement);
        let [alone, checks] = [code!(#copy #(#ties)*), code!(#(#checks)*)]
            .map(|it| build::only_for_types(it, Span::mixed_site()));
        code!(#(let #probes = __co::Probe::UNKNOWN;)* #alone #statement #checks)
    }
}

impl Writer<'_> {
    /// Ties the type of `id`, which has just been bound, to that of the same name in the other arms.
    pub(super) fn tie_look_up(&mut self, id: LocalId) -> Option<TokenStream> {
        let (binding, span) = (self.body.locals[id].binding?, self.name(id).span());
        let (asked, value) = match self.likeness(id).filter(|_| !self.cancels())? {
            Likeness::Type(value) => (TokenStream::new(), value),
            Likeness::Items => {
                let name = self.name(id);
                let (asked, answer) =
                    self.ask(&code!(&&&__co::Probe::of(&#name)), &code!(item()), span);
                (asked, code!(#answer.value()))
            }
        };
        let (known, questions) = (&mut self.notes.look_up_types, &mut self.notes.questions);
        let shared = (known.entry(binding)).or_insert_with(|| questions.probe("look_up", span));
        let tie = build::only_for_types(code_at!(span=> #shared.is_type_of(&#value);), span);
        Some(code!(#asked #tie))
    }
}
