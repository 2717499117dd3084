//! Questions about a type that are asked after the arms, when rustc has inferred it.
//!
//! They are asked by method lookup, which takes a type that is still open for any that would fit. Where
//! `let best = None;` stands, `best` would pass for `Copy`, and so could never hold a `String`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use super::writer::Writer;
use crate::syntax::{build, generated_at};

#[derive(Default)]
pub struct Questions {
    /// The probes to declare before the arms.
    pub probes: Vec<Ident>,
    /// The statements that follow the arms.
    pub asked: TokenStream,
}

impl Questions {
    pub fn probe(&mut self, role: &str, span: Span) -> Ident {
        let probe = format_ident!("{role}{}", self.probes.len(), span = generated_at(span));
        self.probes.push(probe.clone());
        probe
    }

    /// A probe for the type that `question` has after the arms.
    pub fn answer(&mut self, question: &TokenStream, span: Span) -> Ident {
        let answer = self.probe("answer", span);
        (self.asked).extend(code_at!(span=> #answer.is_type_of(&#question);));
        answer
    }
}

impl Writer<'_> {
    /// Asks `question`, a method call, of the type that `subject` refers to. Gives the statements to put
    /// where `subject` can be named, and a probe for the type of the answer.
    pub fn ask(
        &mut self,
        subject: &TokenStream,
        question: &TokenStream,
        span: Span,
    ) -> (TokenStream, Ident) {
        // The closure for a cancellation comes after the arms anyway.
        let mut here = Questions::default();
        let questions = if self.cancels() {
            &mut here
        } else {
            &mut self.notes.questions
        };
        let probe = questions.probe("subject", span);
        let answer = questions.answer(&code_at!(span=> #probe.value().#question), span);
        let Questions { probes, asked } = here;
        let tie = build::only_for_types(code_at!(span=> #probe.is_type_of(#subject); #asked), span);
        let tie = code_at!(span=> #(let #probes = __co::Probe::UNKNOWN;)* #tie);
        (tie, answer)
    }
}
