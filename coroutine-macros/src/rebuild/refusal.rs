//! Explains a held borrow that cannot be rebuilt, where only its types show that it is one.
//!
//! rustc would refuse it too, in several errors that say neither why nor what to do. A check that
//! fails as a trait bound can have a message of ours, and keeps those errors from being made.

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::facts::Facts;
use super::recipe::{Place, Step};
use crate::errors::HeldBorrow;
use crate::ir::{Body, StmtId};
use crate::locals::{Borrowed, FirstValue, LocalId, Shape};

/// A local that cannot be held if one of its lenders is what it may be.
pub struct Suspicion {
    /// An empty statement, just before the borrow.
    pub stmt: StmtId,
    pub holder: LocalId,
    pub lenders: Vec<Lender>,
}

pub struct Lender {
    pub root: LocalId,
    pub place: Place,
    pub owner: Owner,
}

/// What the place has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// A standard collection or string.
    Collection,
    /// One of those that is not a list or a string.
    Map,
    /// Anything but a reference, since a closure borrows it.
    Captured,
}

/// The checks, if the holder is in use over a yield.
pub fn check(suspicion: &Suspicion, facts: &Facts, body: &Body) -> Option<TokenStream> {
    let (locals, holder) = (&body.locals, suspicion.holder);
    if !locals[holder].is_plain() || locals[holder].lender.is_some() || facts.is_assigned(holder) {
        return None;
    }
    let check = |lender: &Lender| {
        let (root, is_lent) = (lender.root, locals.is_lent(lender.root));
        let holding = facts.yields_holding(holder);
        let (id, live) = holding.min_by_key(|(_, live)| !live.contains(&root))?;
        let is_held = live.contains(&root);
        let is_copy =
            locals[root].shape == Shape::Scalar && locals[root].first_value != FirstValue::Range;
        // A closure may have moved what nothing else uses.
        if lender.owner == Owner::Captured && !(is_lent || is_held || is_copy) {
            return None;
        }
        let verdict = verdict(
            lender,
            is_lent,
            is_held && !facts.is_redirected(&Borrowed::new(root, lender.place.projections())),
        );
        let is_closure = lender.owner == Owner::Captured;
        let HeldBorrow {
            message,
            reason,
            advice,
        } = HeldBorrow::new(body, holder, root, &body.yields[id.0], is_closure);
        let [message, advice] =
            [message, advice].map(|it| it.replace('{', "{{").replace('}', "}}"));
        let span = locals[holder].ident.span();
        // At the user's own span, the error has no note about macros.
        let span = span.resolved_at(proc_macro2::Span::call_site());
        let name = proc_macro2::Ident::new("__verdict", span);
        let check = quote::quote_spanned!(span=> __CanBeHeld::check(#name););
        Some(code! {
            if false {
                __co::only_for_types();
                #[diagnostic::on_unimplemented(message = #message, label = #advice, note = #reason)]
                trait __CanBeHeld: __co::Sized { fn check(self) {} }
                #[diagnostic::do_not_recommend]
                impl<T: __co::cursor::LeadsOut> __CanBeHeld for T {}
                let #name = __co::cursor::rebuild() #verdict;
                #check
            }
        })
    };
    suspicion.lenders.iter().find_map(check)
}

fn verdict(lender: &Lender, is_lent: bool, is_held: bool) -> TokenStream {
    let mut verdict = TokenStream::new();
    let mut path = lender.place.base.to_token_stream();
    // The world is a reference, but one that ends at the yield. A view is part of what it is a view of.
    let mut is_short_lived = is_lent;
    for step in lender.place.steps.iter().map(Some).chain([None]) {
        verdict.extend(match lender.owner {
            _ if is_short_lived => TokenStream::new(),
            // A `&mut` can be given up for good, but not be lent and held.
            Owner::Collection | Owner::Map if is_held || is_lent => {
                code!(.is_shared(&#path).may_hold())
            }
            _ => code!(.is_reference(&#path).may_hold()),
        });
        is_short_lived = matches!(step, Some(Step::View(_)))
            || (is_short_lived && matches!(step, Some(Step::Deref)));
        if matches!(step, Some(Step::View(_) | Step::Index(_))) {
            verdict.extend(code!(.is_collection(&#path).required()));
        }
        path = match step {
            None => break,
            Some(Step::Field(member)) => code!(#path.#member),
            Some(Step::Deref) => code!((*#path)),
            Some(Step::Index(index)) => code!(#path[#index]),
            Some(Step::View(method)) => code!((*#path.#method())),
        };
    }
    verdict.extend(match lender.owner {
        Owner::Collection => code!(.is_collection(&#path).required()),
        Owner::Map => code!(.is_collection(&#path).required().is_list(&#path).forbidden()),
        Owner::Captured => TokenStream::new(),
    });
    verdict
}
