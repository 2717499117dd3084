//! Offers borrows to the stage that takes them again, and declares the locals that it would need.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;
use syn::spanned::Spanned;

use super::Lowerer;
use crate::ir::StmtId;
use crate::ir::locals::{Borrow, Borrowed, LocalId, Origin, Shape};
use crate::ir::offers::{Offer, Style, Temporary, Walk};
use crate::syntax::macros::Known;
use crate::syntax::place::{self, Step, bare, is_constructor, single_name};
use crate::syntax::recipe::{Access, Recipe, Source};
use crate::syntax::{build, names, patterns, types};

/// The borrow of `let name = &place;`, where `name` never changes.
fn borrow_of(local: &syn::Local) -> Option<&syn::ExprReference> {
    patterns::single_name(&local.pat).filter(|it| it.mutability.is_none())?;
    match bare(
        &local
            .init
            .as_ref()
            .filter(|init| init.diverge.is_none())?
            .expr,
    ) {
        Expr::Reference(borrow) => Some(borrow),
        _ => None,
    }
}

/// Puts `new` in place of the base of that borrow, and returns the old one.
fn replace_base(local: &mut syn::Local, new: Expr) -> Option<Expr> {
    let base = std::ptr::from_ref(place::split(&borrow_of(local)?.expr).0);
    Some(build::replace_part(
        &mut local.init.as_mut()?.expr,
        base,
        new,
    ))
}

impl Lowerer<'_> {
    /// Offers `let name = &..;`, whose name is declared next. Says whether it is a `&mut`.
    pub(super) fn offer_let(&mut self, stmt: StmtId, local: &syn::Local) -> Option<bool> {
        let (borrow, binding) = (borrow_of(local)?, patterns::single_name(&local.pat)?);
        let mutable = borrow.mutability.is_some();
        let source = Source::of(&borrow.expr, Access::Elements { mutable });
        let field = names::text(&self.env.scopes.sites.name(&binding.ident));
        let is_temporary = self.is_temporary(source.base, mutable);
        let offer = if source
            .steps
            .iter()
            .any(|step| matches!(step, Step::View(_)))
        {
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
        let mut walk = self.declare_walk(
            head,
            Style::Walked,
            roots,
            written,
            &format!("{field}_index"),
        );
        self.locals()[walk.cursor].shape = Shape::Scalar;
        let (attrs, keyword, pat) = (&local.attrs, local.let_token, &local.pat);
        let name = self.locals().next_id();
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
            let (_, name) = self.temporary("list", None, base.clone());
            replace_base(local, build::name(name));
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
        if let (Some(syn::Type::Reference(ty)), []) =
            (patterns::annotation(&local.pat), &source.steps[..])
        {
            self.locals()[owner].ty = Some((*ty.elem).clone());
        }
        let place = Borrowed::new(owner, place::projections(&source.steps));
        Some(Offer::Temporary(Box::new(Temporary {
            name: self.locals().next_id(),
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
            value => {
                mutable || self.env.context.derives.has_serde() || !self.may_be_promoted(value)
            }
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
            Expr::Range(range) => range.start.iter().chain(&range.end).all(|it| check(it)),
            Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => check(expr),
            Expr::Closure(_) => self
                .env
                .scopes
                .sites
                .free_in(value.to_token_stream())
                .is_empty(),
            other => self.is_constant(other),
        }
    }

    /// The local that each source is in, if there is something to gain by taking the borrow again.
    pub(super) fn roots(&self, recipe: &Recipe<'_>) -> Option<Vec<Option<LocalId>>> {
        let (scopes, mut roots) = (&self.env.scopes, Vec::new());
        for Source { base, .. } in recipe.sources() {
            roots.push(match single_name(base).and_then(|it| scopes.find(it)) {
                Some(root) if !scopes.locals.is_lent(root) => Some(root),
                // Mutable statics aside, it is the same on each resume.
                None if self.is_constant(base)
                    && !matches!(base, Expr::Array(_))
                    && !recipe.is_mutable() =>
                {
                    None
                }
                _ => return None,
            });
        }
        let is_inside = |root: &LocalId| {
            let local = &scopes.locals[*root];
            local.shape != Shape::SharedRef || local.may_be_rebuilt()
        };
        (self.env.context.needs_own_cursors() || roots.iter().flatten().any(is_inside))
            .then_some(roots)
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
        let (cursor, name) = (
            self.fresh_name(field, head.span()),
            self.fresh_name("list", head.span()),
        );
        let cursor = self.declare_temporary(cursor, field);
        let source = self.declare_temporary(name.clone(), "list");
        self.locals()[source].borrows = roots.iter().flatten().copied().collect();
        self.locals()[source].origin = Origin::Borrow(Borrow {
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

/// Without brackets, an expression calls nothing by name.
fn has_group(tokens: TokenStream) -> bool {
    tokens
        .into_iter()
        .any(|it| matches!(it, TokenTree::Group(_)))
}
