//! Questions about a type that are asked after the arms, when rustc has inferred it.
//!
//! They are asked by method lookup, which takes a type that is still open for any that would fit. Where
//! `let best = None;` stands, `best` would pass for `Copy`, and so could never hold a `String`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use super::writer::Writer;

#[derive(Default)]
pub struct Questions {
    /// What comes before the arms, and after them.
    pub probes: TokenStream,
    pub asked: TokenStream,
    count: usize,
}

impl Writer<'_> {
    /// Asks `question`, a method call, of the type that `subject` refers to. Gives the statements to put
    /// where `subject` can be named, and a probe that stands for the type of the answer.
    pub fn ask(
        &mut self,
        subject: &TokenStream,
        question: &TokenStream,
        span: Span,
    ) -> (TokenStream, Ident) {
        self.notes.questions.count += 1;
        let number = self.notes.questions.count;
        let name = |role| format_ident!("{role}{number}", span = crate::syntax::generated_at(span));
        let (probe, answer) = (name("subject"), name("answer"));
        let probes = code!(let (#probe, #answer) = (__co::Probe::UNKNOWN, __co::Probe::UNKNOWN););
        let tie = code_at!(span=> __co::only_for_types(); #probe.is_type_of(#subject););
        let asked = code_at!(span=> #answer.is_type_of(&#probe.value().#question););
        // The closure for a cancellation comes after the arms anyway.
        if self.cancels() {
            return (code!(#probes if false { #tie #asked }), answer);
        }
        self.notes.questions.probes.extend(probes);
        self.notes.questions.asked.extend(asked);
        (code!(if false { #tie }), answer)
    }
}
