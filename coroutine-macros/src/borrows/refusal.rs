//! Explains a held borrow that cannot be rebuilt, where only its types show that it is one.
//!
//! rustc would refuse it too, in several errors that say neither why nor what to do. A check that
//! fails as a trait bound can have a message of ours, and keeps those errors from being made.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;

use super::facts::Facts;
use super::recipe::{Place, Step};
use crate::ir::locals::{Borrowed, FirstValue, LocalId, Shape};
use crate::ir::{Body, Flow, StmtId};
use crate::syntax::generated_at;

/// A local that cannot be held if one of its lenders is what it may be.
pub struct Suspicion {
    /// An empty statement, just before the borrow.
    pub stmt: StmtId,
    /// What a check there would use. Another segment may have the borrow itself.
    pub uses: Flow,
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

pub enum Outcome {
    /// The source shows this local to be a standard collection.
    Refused(LocalId),
    Check(TokenStream),
}

/// There is none unless the holder is in use over a yield.
pub fn check(suspicion: &Suspicion, facts: &Facts, body: &Body) -> Option<Outcome> {
    let (locals, holder) = (&body.locals, suspicion.holder);
    if !locals[holder].is_plain() || locals[holder].lender.is_some() || facts.is_assigned(holder) {
        return None;
    }
    let check = |lender: &Lender| {
        let (root, is_lent) = (&locals[lender.root], locals.is_lent(lender.root));
        let holding = facts.yields_holding(holder);
        let (id, live) = holding.min_by_key(|(_, live)| !live.contains(&lender.root))?;
        let (is_held, is_whole) = (live.contains(&lender.root), lender.place.steps.is_empty());
        let is_copy = root.shape == Shape::Scalar && root.first_value != FirstValue::Range;
        match lender.owner {
            Owner::Map if is_whole && root.is_list() => return None,
            Owner::Map | Owner::Collection if is_whole && root.is_collection() => {
                return Some(Outcome::Refused(lender.root));
            }
            // A closure may have moved what nothing else uses, unless it is called again and again.
            Owner::Captured
                if !(is_lent || is_held || is_copy || facts.is_used_twice(body, holder)) =>
            {
                return None;
            }
            _ => {}
        }
        let place = Borrowed::new(lender.root, lender.place.projections());
        let verdict = verdict(lender, is_lent, is_held && !facts.is_redirected(&place));
        let check = match lender.owner {
            Owner::Captured => "CapturesNoLocal",
            _ if is_lent => "BorrowsNoWorld",
            _ if root.field == "self_" => "BorrowsNoSelf",
            _ => "BorrowsNoLocal",
        };
        // rustc underlines the argument, and the call at the yield.
        let (at_yield, at_holder) = (body.yields[id.0].span, locals[holder].ident.span());
        let check = Ident::new(check, generated_at(at_yield));
        let (value, mut name) = (
            Ident::new("verdict", generated_at(at_holder)),
            root.ident.clone(),
        );
        name.set_span(Span::mixed_site());
        let call = code_at!(at_yield=> __co::cursor::refusal::#check::<#name>::check(#value));
        Some(Outcome::Check(code! {
            if false {
                __co::only_for_types();
                let #value = __co::cursor::rebuild() #verdict;
                {
                    #[allow(non_camel_case_types)]
                    enum #name {}
                    #call;
                }
            }
        }))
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
            || (is_short_lived && matches!(step, Some(Step::Deref | Step::ReadOnly)));
        if matches!(step, Some(Step::View(_) | Step::Index(_))) {
            verdict.extend(code!(.is_collection(&#path).required()));
        }
        path = match step {
            None => break,
            Some(Step::Field(member)) => code!(#path.#member),
            Some(Step::Deref) => code!((*#path)),
            Some(Step::ReadOnly) => path,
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
