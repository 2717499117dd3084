//! Recognises the commonest borrows that cannot be held over a yield, for the sake of a clear error.
//!
//! rustc refuses all the others. Only what cannot be a borrow of something longer-lived counts here:
//! a shared borrow through the world might be `'static`, for one.

use syn::{Expr, Pat, Type};

use super::Lowerer;
use crate::locals::{LocalId, Origin, Shape};
use crate::syntax::place::{Place, bare};
use crate::syntax::{macros, patterns, types};

const COLLECTIONS: [&str; 7] = [
    "String", "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet",
];
/// Methods of those whose result borrows from the receiver.
const LENDING: &str = "as_slice as_str bytes chars chunks drain first get iter keys last lines split split_whitespace trim values windows";
/// Methods of options and iterators whose result still holds the borrow.
const PASSING_ON: &str = "unwrap expect enumerate rev skip take filter";

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

pub fn makes_collection(value: &Expr) -> bool {
    match bare(value) {
        Expr::Macro(call) => is_among(&macros::name(&call.mac), "vec format"),
        Expr::Call(call) => {
            let Expr::Path(path) = &*call.func else {
                return false;
            };
            let names: Vec<_> = path
                .path
                .segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect();
            matches!(&names[..], [ty, make] if COLLECTIONS.contains(&ty.as_str()) && is_among(make, "new from with_capacity"))
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    /// What the one binding of `pat = value` borrows from.
    pub(super) fn lender(&self, pat: &Pat, value: &Expr) -> Option<LocalId> {
        let pat = match patterns::untyped(pat) {
            Pat::TupleStruct(some) if some.path.is_ident("Some") && some.elems.len() == 1 => {
                some.elems.first()?
            }
            whole => whole,
        };
        // A local that can be assigned may hold something else by the time of the yield.
        patterns::single_name(pat).filter(|binding| binding.mutability.is_none())?;
        self.lender_of(value)
    }

    /// What the iterator of a `for` over `items` borrows from.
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
            Expr::Reference(borrow) => match (bare(&borrow.expr), borrow.mutability) {
                (place, Some(_)) if self.world_of(place).is_some() => self.world_of(place),
                (Expr::Index(element), _) => self.collection(&element.expr),
                _ => None,
            },
            Expr::RawAddr(address) => self.owner_of(&address.expr),
            Expr::Cast(cast) => match (bare(&cast.expr), types::bare(&cast.ty)) {
                (Expr::Reference(borrow), Type::Ptr(_)) => self.owner_of(&borrow.expr),
                (inner @ (Expr::Cast(_) | Expr::RawAddr(_)), Type::Ptr(_)) => self.lender_of(inner),
                _ => None,
            },
            Expr::Try(question) => self.lender_of(&question.expr),
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                name if name.ends_with("_mut") => self
                    .world_of(&call.receiver)
                    .or(self.collection(&call.receiver)),
                name if is_among(name, LENDING) => self.collection(&call.receiver),
                name if is_among(name, PASSING_ON) => self.lender_of(&call.receiver),
                _ => None,
            },
            _ => None,
        }
    }

    /// The local that `place` is in. rustc would let a raw pointer to it dangle when the machine moves.
    fn owner_of(&self, place: &Expr) -> Option<LocalId> {
        let (scopes, place) = (&self.env.scopes, Place::of(place)?);
        scopes.find(place.root).filter(|&root| {
            let is_inline = matches!(scopes.locals[root].shape, Shape::Scalar | Shape::Owned);
            place.steps.is_empty() || (is_inline && place.is_only_fields())
        })
    }

    fn world_of(&self, place: &Expr) -> Option<LocalId> {
        let scopes = &self.env.scopes;
        scopes
            .find(Place::of(place)?.root)
            .filter(|&root| scopes.locals.is_lent(root))
    }

    /// The local that `expr` names, if that is surely a string or a standard collection.
    pub(super) fn collection(&self, expr: &Expr) -> Option<LocalId> {
        let scopes = &self.env.scopes;
        let id = scopes.find(crate::syntax::place::single_name(expr)?)?;
        let local = &scopes.locals[id];
        let spelt = local.ty.as_ref().map(|ty| {
            types::last_name(ty).is_some_and(|name| COLLECTIONS.contains(&name.as_str()))
        });
        spelt.unwrap_or(local.is_collection).then_some(id)
    }
}
