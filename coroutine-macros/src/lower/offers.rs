//! Offers borrows to the stage that takes them again, and declares the locals that it would need.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Expr;
use syn::spanned::Spanned;

use super::Lowerer;
use crate::ir::{
    Borrow, Borrowed, Local, LocalId, Offer, Origin, Shape, StmtId, Style, Temporary, Walk,
};
use crate::syntax::macros::Known;
use crate::syntax::place::{self, Step, bare, is_constructor, single_name};
use crate::syntax::recipe::{Access, Recipe, Source};
use crate::syntax::tokens::has_group;
use crate::syntax::{build, names, patterns, types};

/// The borrow of `let name = &place;`, where `name` never changes.
fn borrow_of(local: &syn::Local) -> Option<&syn::ExprReference> {
    patterns::single_name(&local.pat).filter(|it| it.mutability.is_none())?;
    let init = local.init.as_ref().filter(|it| it.diverge.is_none())?;
    match bare(&init.expr) {
        Expr::Reference(borrow) => Some(borrow),
        _ => None,
    }
}

/// Puts `new` in place of the base of that borrow, and returns the old one.
fn replace_base(local: &mut syn::Local, new: Expr) -> Option<Expr> {
    let base = std::ptr::from_ref(place::split(&borrow_of(local)?.expr).0);
    let init = local.init.as_mut()?;
    Some(build::replace_part(&mut init.expr, base, new))
}

impl Lowerer<'_> {
    /// Offers `let name = &..;`, whose name is declared next. Says whether it is a `&mut`.
    pub(super) fn offer_let(&mut self, stmt: StmtId, local: &syn::Local) -> Option<bool> {
        let (borrow, binding) = (borrow_of(local)?, patterns::single_name(&local.pat)?);
        let mutable = borrow.mutability.is_some();
        let source = Source::of(&borrow.expr, Access::Elements { mutable });
        let field = names::text(&self.env.sites.name(&binding.ident));
        let is_temporary = self.is_temporary(source.base, mutable);
        let offer = if source.steps.iter().any(|it| matches!(it, Step::View(_))) {
            return None;
        } else if source.indices().next().is_some() {
            self.element(local, Recipe::Source(source), &field)?
        } else if is_temporary || matches!(source.base, Expr::Call(_) | Expr::Struct(_)) {
            // A constant is a temporary after all if it has a destructor.
            self.owned_borrow(local, &source, &field, !is_temporary)?
        } else {
            return None;
        };
        self.offers.borrows.push((stmt, offer));
        Some(mutable)
    }

    fn element(&mut self, local: &syn::Local, recipe: Recipe<'_>, field: &str) -> Option<Offer> {
        let (borrow, roots) = (borrow_of(local)?, self.roots(&recipe)?);
        let ty = patterns::annotation(&local.pat).map(types::with_impl_inferred);
        let (annotation, head) = (ty.iter(), Expr::Reference(borrow.clone()));
        let written = code!(__co::cursor::one #(::<#annotation>)* (#borrow));
        let field = format!("{field}_index");
        let mut walk = self.declare_walk(head, Style::Walked, roots, written, &field);
        self.env.locals[walk.cursor].shape = Shape::Scalar;
        let (attrs, keyword, pat) = (&local.attrs, local.let_token, &local.pat);
        let name = self.env.locals.next_id();
        walk.style = Style::Element(name, ty.map(Box::new), code!(#(#attrs)* #keyword #pat));
        Some(Offer::Walk(walk))
    }

    /// Gives the `make()` of `let name = &make()[index];` a local, so that it can be a root.
    pub(super) fn name_indexed_temporary(&mut self, local: &mut syn::Local) -> Option<()> {
        let borrow = borrow_of(local)?;
        let (base, steps) = place::split(&borrow.expr);
        let is_made = match base {
            Expr::Call(call) => !is_constructor(&call.func),
            Expr::Array(_) | Expr::Repeat(_) => borrow.mutability.is_some(),
            base => matches!(base, Expr::MethodCall(_) | Expr::Macro(_)),
        };
        // The temporaries inside it now end before the indices are read, which must not show.
        let is_quiet = |step: &Step<'_>| match step {
            Step::Index(index) => !has_group(index.to_token_stream()),
            step => matches!(step, Step::Field(_)),
        };
        // Under `name =`, the local would need a spelt type.
        if is_made
            && self.env.context.args.name.is_none()
            && self.is_temporary(base, true)
            && steps.iter().all(is_quiet)
            && steps.iter().any(|it| matches!(it, Step::Index(_)))
        {
            let list = self.temporary("list", None, base.clone());
            replace_base(local, self.name_of(list));
        }
        Some(())
    }

    fn owned_borrow(
        &mut self,
        local: &syn::Local,
        source: &Source<'_>,
        field: &str,
        may_be_static: bool,
    ) -> Option<Offer> {
        let owner = self.fresh_name(&format!("{field}_value"), source.base.span());
        let mut again = local.clone();
        let value = replace_base(&mut again, build::name(owner.clone()))?.into_token_stream();
        let owner = self.declare_temporary(owner, field);
        let annotation = patterns::annotation(&local.pat);
        if let (Some(syn::Type::Reference(ty)), []) = (annotation, &source.steps[..]) {
            self.env.locals[owner].ty = Some((*ty.elem).clone());
        }
        let place = Borrowed::new(owner, place::projections(&source.steps));
        Some(Offer::Temporary(Box::new(Temporary {
            name: self.env.locals.next_id(),
            owner,
            may_be_static,
            value,
            borrow: Borrow::of(again.into_token_stream(), place),
        })))
    }

    /// Whether borrowing `value` makes a temporary. A constant may be promoted to a static instead,
    /// but a reference to that cannot be loaded.
    pub(super) fn is_temporary(&self, value: &Expr, mutable: bool) -> bool {
        match bare(value) {
            // An unknown macro may stand for a place.
            Expr::Path(_) | Expr::Verbatim(_) | Expr::Reference(_) => false,
            Expr::Macro(call) => Known::of(&call.mac).is_some_and(Known::is_standard),
            Expr::Lit(it) if matches!(it.lit, syn::Lit::Str(_) | syn::Lit::ByteStr(_)) => false,
            it => mutable || self.env.context.derives.has_serde() || !self.may_be_promoted(it),
        }
    }

    fn may_be_promoted(&self, value: &Expr) -> bool {
        let check = |part: &Expr| self.may_be_promoted(part);
        match bare(value) {
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => elems.iter().all(check),
            Expr::Call(call) => is_constructor(&call.func) && call.args.iter().all(check),
            Expr::Struct(literal) => literal.fields.iter().all(|field| check(&field.expr)),
            Expr::Binary(binary) => check(&binary.left) && check(&binary.right),
            Expr::Range(range) => place::bounds(range).all(check),
            Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => check(expr),
            Expr::Closure(_) => self.env.sites.free_in(value).is_empty(),
            other => self.is_constant(other),
        }
    }

    /// The local that each source is in, if there is something to gain by taking the borrow again.
    pub(super) fn roots(&self, recipe: &Recipe<'_>) -> Option<Vec<Option<LocalId>>> {
        let (env, mut roots) = (&self.env, Vec::new());
        for Source { base, .. } in recipe.sources() {
            // Mutable statics aside, a constant is the same on each resume.
            let is_steady = self.is_constant(base) && !matches!(base, Expr::Array(_));
            roots.push(match single_name(base).and_then(|it| env.find(it)) {
                Some(root) if !env.locals.is_lent(root) => Some(root),
                None if is_steady && !recipe.is_mutable() => None,
                _ => return None,
            });
        }
        let is_inside = |it: &Local| it.shape != Shape::SharedRef || it.may_be_rebuilt();
        let gains = roots.iter().flatten().any(|&it| is_inside(&env.locals[it]));
        (gains || env.context.needs_own_cursors()).then_some(roots)
    }

    /// The cursor and the source, as they are if the borrow is held after all.
    pub(super) fn declare_walk(
        &mut self,
        head: Expr,
        style: Style,
        roots: Vec<Option<LocalId>>,
        written: TokenStream,
        field: &str,
    ) -> Box<Walk> {
        let [cursor, name] = [field, "list"].map(|it| self.fresh_name(it, head.span()));
        let cursor = self.declare_temporary(cursor, field);
        let source = self.declare_temporary(name.clone(), "list");
        self.env.locals[source].borrows = roots.iter().flatten().copied().collect();
        self.env.locals[source].origin = Origin::Borrow(Borrow {
            statement: code!(let mut #name = ();),
            places: Vec::new(),
            cursor: Some(cursor),
        });
        Box::new(Walk {
            cursor,
            source,
            head,
            style,
            roots,
            written,
        })
    }
}
