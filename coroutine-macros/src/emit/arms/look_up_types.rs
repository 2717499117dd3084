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

/// An expression on a name of a look-up, whose type all copies have in common.
enum Likeness {
    Whole(TokenStream),
    /// Each closure has a type of its own, and an iterator may contain one. So only its items count.
    OrItsItems(TokenStream),
}

impl Machine<'_> {
    /// There are none unless `id` is a name of a look-up whose type may be open.
    fn likenesses(&self, id: LocalId) -> Vec<Likeness> {
        let (locals, name) = (&self.body.locals, self.name(id));
        let (Origin::LookUp(look_up), false) = (&locals[id].origin, locals[id].is_typed()) else {
            return Vec::new();
        };
        let has_a_closure = |it| locals[it].look_up(it).is_some_and(|it| it.code.unique);
        match look_up.value {
            LookUpValue::Place => Vec::new(),
            LookUpValue::Closure { parameters } => {
                let numbered = |it| format_ident!("argument{it}", span = Span::mixed_site());
                let all = Vec::from_iter((0..parameters).map(numbered));
                let declared = code!(let (#(#all,)*) = __co::Probe::UNKNOWN.value(););
                let call = code!(#name(#(#all),*));
                vec![
                    Likeness::Whole(code!({ #declared ((#(__co::Probe::of(&#all),)*), #call).0 })),
                    Likeness::OrItsItems(code!({ #declared #call })),
                ]
            }
            _ if locals.with_needs([id]).into_iter().any(has_a_closure) => {
                vec![Likeness::OrItsItems(code!(#name))]
            }
            LookUpValue::Other => vec![Likeness::Whole(code!(#name))],
        }
    }

    /// `statement`, which `binds` these locals. The closure for a cancellation can share no type with the
    /// arms, so if that makes the look-up too, each copy has to have the type that it would have alone.
    pub(super) fn settled(&self, statement: TokenStream, binds: &[LocalId]) -> TokenStream {
        let mut cancels = self.plan.cancels.values();
        if !cancels.any(|it| binds.iter().any(|id| it.rebuilt.contains(id))) {
            return statement;
        }
        let (mut probes, mut ties, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for &id in binds {
            for (index, likeness) in self.likenesses(id).into_iter().enumerate() {
                let alone = self.alias(id, &format!("_alone{index}"));
                let value = match likeness {
                    Likeness::Whole(value) => value,
                    Likeness::OrItsItems(value) => {
                        code!({ use __co::ends::questions::*; (&&__co::Probe::of(&#value)).item() })
                    }
                };
                let span = self.name(id).span();
                ties.push(code!(#alone.is_type_of(&#value);));
                checks.push(code_at!(span=> __co::Settled::check(0, &#alone, &#value);));
                probes.push(alone);
            }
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
        let binding = self.body.locals[id].binding.filter(|_| !self.cancels())?;
        let (span, mut ties) = (self.name(id).span(), TokenStream::new());
        for (index, likeness) in self.likenesses(id).into_iter().enumerate() {
            let value = match likeness {
                Likeness::Whole(value) => value,
                Likeness::OrItsItems(value) => {
                    let subject = code!(&&&__co::Probe::of(&#value));
                    let (asked, answer) = self.ask(&subject, &code!(item()), span);
                    ties.extend(asked);
                    code!(#answer.value())
                }
            };
            let (known, questions) = (&mut self.notes.look_up_types, &mut self.notes.questions);
            let shared = known.entry((binding, index));
            let shared = shared.or_insert_with(|| questions.probe("look_up", span));
            let tie = code_at!(span=> #shared.is_type_of(&#value););
            ties.extend(build::only_for_types(tie, span));
        }
        Some(ties)
    }
}
