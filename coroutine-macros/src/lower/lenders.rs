//! Recognises the borrows that cannot be held over a yield, for the sake of a clear error.
//!
//! rustc refuses all the others. Only what surely points into a local or the world counts here. Where
//! that depends on a type, the question is left to rustc, as a [`Suspicion`].

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Pat, Type};

use super::Lowerer;
use crate::borrows::recipe::{self, Step};
use crate::borrows::refusal::{Lender, Owner, Suspicion};
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::ir::{Code, Event, Kind, Mention, StmtId, Usage};
use crate::resolve::Position;
use crate::syntax::place::{Place, bare, single_name};
use crate::syntax::tokens::{contains_word, for_each, is_punct};
use crate::syntax::{patterns, types};

/// Methods of the standard collections and strings that give an iterator which borrows from them.
const ITERATING: &str = "bytes char_indices chars chunks chunks_exact chunks_mut difference drain \
    encode_utf16 intersection iter iter_mut keys lines match_indices matches range range_mut rchunks \
    rsplit rsplitn split split_ascii_whitespace split_inclusive split_terminator split_whitespace \
    splitn union values values_mut windows";
/// Those that give a reference, or an option of one.
const LENDING: &str = "as_bytes as_mut_slice as_slice as_str back back_mut entry first first_mut front \
    front_mut get get_mut last last_mut peek split_at split_at_mut split_first split_last split_once \
    strip_prefix strip_suffix trim trim_end trim_matches trim_start";
/// Methods of iterators whose result holds the iterator.
const ADAPTING: &str = "chain cloned copied cycle enumerate filter filter_map flat_map flatten fuse \
    inspect into_iter map map_while peekable rev scan skip skip_while step_by take take_while zip";
/// Methods of what is lent whose result still holds the borrow.
const UNWRAPPING: &str = "expect ok_or or_default or_insert or_insert_with unwrap";

fn is_among(name: &Ident, list: &str) -> bool {
    list.split(' ').any(|known| name == known)
}

/// The place that `value` borrows from if that is a standard collection, and whether it is an iterator.
fn collection(value: &Expr) -> Option<(&Expr, bool)> {
    match bare(value) {
        Expr::Reference(borrow) => match bare(&borrow.expr) {
            Expr::Index(element) => Some((&element.expr, false)),
            _ => None,
        },
        Expr::Try(question) => collection(&question.expr),
        Expr::MethodCall(call) => match (collection(&call.receiver), &call.method) {
            (found @ Some((_, true)), name) if is_among(name, ADAPTING) => found,
            (found @ Some((_, false)), name) if is_among(name, UNWRAPPING) => found,
            (_, name) if is_among(name, ITERATING) => Some((&call.receiver, true)),
            (_, name) if is_among(name, LENDING) => Some((&call.receiver, false)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether it is a closure, or a call whose name says by convention that it lends.
pub fn looks_borrowed(value: &Expr) -> bool {
    match bare(value) {
        Expr::Closure(closure) => closure.capture.is_none(),
        Expr::MethodCall(call) if collection(value).is_none() => {
            let name = call.method.to_string();
            name.starts_with("as_") || name.ends_with("_mut") || name.ends_with("_ref")
        }
        Expr::Reference(_) => false,
        other => collection(other).is_some(),
    }
}

/// The one name that takes all of a value, or all that is in a `Some`.
fn whole_binding(pat: &Pat) -> Option<&syn::PatIdent> {
    match patterns::untyped(pat) {
        Pat::TupleStruct(some) if some.path.is_ident("Some") && some.elems.len() == 1 => {
            patterns::single_name(some.elems.first()?)
        }
        whole => patterns::single_name(whole),
    }
}

/// The words among `tokens` that `.field` follows.
fn named_with_a_field(tokens: TokenStream) -> Vec<Ident> {
    let mut flat = Vec::new();
    for_each(tokens, &mut |token, _| flat.push(token.clone()));
    let is_call = |at: usize| matches!(flat.get(at), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
    let named = flat
        .iter()
        .enumerate()
        .filter_map(|(at, token)| match token {
            TokenTree::Ident(word) if is_punct(flat.get(at + 1), '.') && !is_call(at + 3) => {
                Some(word.clone())
            }
            _ => None,
        });
    named.collect()
}

impl Lowerer<'_> {
    /// Pushes a place for the check of `pat = value`. [`Self::suspect`] has to follow.
    pub(super) fn suspicion(&mut self, pat: &Pat, value: &Expr) -> Option<(StmtId, Vec<Lender>)> {
        whole_binding(pat)?;
        let lenders = match bare(value) {
            Expr::Closure(closure) if closure.capture.is_none() => {
                let sites = self.env.scopes.sites.free_in(closure.to_token_stream());
                // A closure may borrow a field alone, and that may lead elsewhere.
                let fields = named_with_a_field(closure.to_token_stream());
                let by_field: Vec<_> = sites
                    .iter()
                    .filter(|it| fields.contains(&it.tag))
                    .map(|it| it.binding)
                    .collect();
                let names = sites
                    .into_iter()
                    .filter(|it| !by_field.contains(&it.binding))
                    .map(|it| crate::syntax::build::name(it.tag.clone()));
                let captured = |name| self.lender_at(&name, Owner::Captured);
                names.filter_map(captured).collect()
            }
            value => vec![self.lender_at(collection(value)?.0, Owner::Collection)?],
        };
        self.reserve_check(lenders)
    }

    /// The same for the iterator of a `for`. A loop that `is_rebuilt` if it is over a list is no trouble then.
    pub(super) fn loop_suspicion(
        &mut self,
        items: &Expr,
        is_rebuilt: bool,
    ) -> Option<(StmtId, Vec<Lender>)> {
        let place = match bare(items) {
            Expr::Reference(borrow) => &*borrow.expr,
            items => collection(items)?.0,
        };
        let owner = if is_rebuilt {
            Owner::Map
        } else {
            Owner::Collection
        };
        self.reserve_check(vec![self.lender_at(place, owner)?])
    }

    fn reserve_check(&mut self, lenders: Vec<Lender>) -> Option<(StmtId, Vec<Lender>)> {
        let stmt = self.next;
        (!lenders.is_empty()).then(|| {
            self.push(Kind::Code(Code::default(), Vec::new()));
            (stmt, lenders)
        })
    }

    /// Says which local would hold the borrow.
    pub(super) fn suspect(&mut self, holder: LocalId, found: Option<(StmtId, Vec<Lender>)>) {
        let Some((stmt, lenders)) = found else {
            return;
        };
        let scopes = &self.env.scopes;
        let repeated = lenders.iter().flat_map(|it| it.place.operands());
        let sites = repeated.flat_map(|it| scopes.sites.within(it.to_token_stream()));
        let uses = sites.filter_map(|site| {
            let mention =
                Mention::generated(scopes.find(&site.tag)?, Usage::Read, site.name.span());
            Some(Event::Mention(Mention {
                site: Some(site.id),
                indirect: site.position == Position::Token,
                ..mention
            }))
        });
        let uses = uses.collect();
        self.offers.suspicions.push(Suspicion {
            stmt,
            uses,
            holder,
            lenders,
        });
    }

    fn lender_at(&self, place: &Expr, owner: Owner) -> Option<Lender> {
        let (place, scopes) = (recipe::Place::of(place), &self.env.scopes);
        let root = scopes.find(single_name(&place.base)?)?;
        // The check repeats the indices, which it could not do with a jump or a macro among them.
        let mut is_repeatable = true;
        for step in &place.steps {
            if let Step::Index(index) = step {
                for_each(index.to_token_stream(), &mut |token, _| {
                    let text = token.to_string();
                    is_repeatable &= !text.starts_with('{') && text != "?" && text != "!";
                });
            }
        }
        let is_callers =
            scopes.locals[root].shape == Shape::SharedRef && !scopes.locals.is_lent(root);
        (is_repeatable && !is_callers).then_some(Lender { root, place, owner })
    }

    /// What the one binding of `pat = value` borrows from, whatever the types.
    pub(super) fn lender(&self, pat: &Pat, value: &Expr) -> Option<LocalId> {
        // A local that can be assigned may hold something else by the time of the yield.
        whole_binding(pat).filter(|binding| binding.mutability.is_none())?;
        patterns::annotation(pat)
            .filter(|ty| matches!(types::bare(ty), Type::Ptr(_)))
            .and_then(|_| self.pointee(value))
            .or_else(|| self.lender_of(value))
    }

    /// The same for the iterator of a `for` over `items`.
    pub(super) fn lender_of_items(&self, items: &Expr) -> Option<LocalId> {
        if let Expr::Reference(borrow) = bare(items)
            && let Some(place) = Place::of(&borrow.expr)
                .filter(|place| place.steps.len() == 1 && place.is_only_fields())
            && let Some(root) = self.env.scopes.find(place.root)
            && matches!(self.env.scopes.locals[root].origin, Origin::Lent(_))
        {
            return Some(root);
        }
        self.lender_of(items)
    }

    fn lender_of(&self, value: &Expr) -> Option<LocalId> {
        match bare(value) {
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.world_of(&borrow.expr),
            Expr::RawAddr(address) => self.owner_of(&address.expr),
            Expr::Cast(cast) if matches!(types::bare(&cast.ty), Type::Ptr(_)) => self
                .pointee(&cast.expr)
                .or_else(|| self.lender_of(&cast.expr)),
            Expr::Call(call)
                if super::shapes::is_named(&call.func, &["from_ref", "from_mut"])
                    && contains_word(call.func.to_token_stream(), "ptr") =>
            {
                self.pointee(call.args.first()?)
            }
            Expr::Macro(call) if crate::syntax::macros::name(&call.mac).starts_with("addr_of") => {
                self.owner_of(&call.mac.parse_body().ok()?)
            }
            Expr::Try(question) => self.lender_of(&question.expr),
            Expr::MethodCall(call) => match &call.method {
                name if is_among(name, "as_ptr as_mut_ptr") => {
                    let root = self.owner_of(&call.receiver)?;
                    self.env.scopes.locals[root]
                        .is_array()
                        .then_some(root)
                        .filter(|_| single_name(&call.receiver).is_some())
                }
                name if name.to_string().ends_with("_mut") => self.world_of(&call.receiver),
                name if is_among(name, "unwrap expect enumerate rev skip take filter") => {
                    self.lender_of(&call.receiver)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The local that `&place` points into.
    fn pointee(&self, value: &Expr) -> Option<LocalId> {
        match bare(value) {
            Expr::Reference(borrow) => self.owner_of(&borrow.expr),
            _ => None,
        }
    }

    /// The local that `place` is in. rustc would let a raw pointer to it dangle when the machine moves.
    fn owner_of(&self, place: &Expr) -> Option<LocalId> {
        let (scopes, place) = (&self.env.scopes, Place::of(place)?);
        scopes.find(place.root).filter(|&root| {
            let local = &scopes.locals[root];
            let is_inline = matches!(local.shape, Shape::Scalar | Shape::Owned);
            place.steps.is_empty()
                || (is_inline && place.is_only_fields())
                || (local.is_array() && place.steps.len() == 1 && place.is_indexed())
        })
    }

    fn world_of(&self, place: &Expr) -> Option<LocalId> {
        let scopes = &self.env.scopes;
        scopes
            .find(Place::of(place)?.root)
            .filter(|&root| scopes.locals.is_lent(root))
    }
}
