//! Offers borrows to the stage that rebuilds them, and declares the locals that it would need.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Token};

use super::Lowerer;
use super::branches::Case;
use super::cursors::{Cursor, ItemKind};
use super::shapes;
use crate::borrows::recipe::{self, Access, Place, Recipe, Step};
use crate::borrows::{Candidate, Form, Walk};
use crate::ir::locals::{Borrow, Borrowed, LocalId, Origin, Shape};
use crate::ir::{Kind, StmtId};
use crate::syntax::macros::Known;
use crate::syntax::place::{bare, bare_mut, single_name};
use crate::syntax::{build, generated_at, names, patterns, types};

/// Pushes a loop, given its cursor.
type Run<'r, L> = Box<dyn FnOnce(&mut L, Cursor) + 'r>;

impl Lowerer<'_> {
    /// Offers `let name = &..;`, whose name is declared next. Says whether it is a `&mut`.
    pub(super) fn offer_let(&mut self, stmt: StmtId, local: &syn::Local) -> Option<bool> {
        let binding = patterns::single_name(&local.pat).filter(|it| it.mutability.is_none())?;
        let init = local.init.as_ref().filter(|init| init.diverge.is_none())?;
        let Expr::Reference(borrow) = bare(&init.expr) else {
            return None;
        };
        let (place, mutable) = (Place::of(&borrow.expr), borrow.mutability.is_some());
        let field = names::text(&self.env.scopes.sites.name(&binding.ident));
        let has = |wanted: fn(&Step) -> bool| place.steps.iter().any(wanted);
        let is_indexed = has(|step| matches!(step, Step::Index(_)));
        let form = if has(|step| matches!(step, Step::View(_))) {
            return None;
        } else if self.is_temporary(&place.base, mutable) && !is_indexed {
            self.owned_borrow(local, &place, &field, false)?
        } else if matches!(place.base, Expr::Call(_) | Expr::Struct(_)) && !is_indexed {
            // It is a temporary after all if it has a destructor.
            self.owned_borrow(local, &place, &field, true)?
        } else if is_indexed {
            let ty = patterns::annotation(&local.pat).map(types::with_impl_inferred);
            let annotation = ty.iter();
            let written = code!(__co::cursor::one #(::<#annotation>)* (#borrow));
            let ty = ty.map(Box::new);
            let recipe = Recipe::Source(place, Access::Whole { mutable, ty });
            let roots = self.roots(&recipe)?;
            let mut walk = self.declare_walk(
                recipe,
                roots,
                written,
                &format!("{field}_index"),
                borrow.span(),
            );
            self.locals()[walk.cursor].shape = Shape::Scalar;
            let (attrs, keyword, pat) = (&local.attrs, local.let_token, &local.pat);
            walk.binding = Some((
                LocalId(self.locals().count()),
                code!(#(#attrs)* #keyword #pat),
            ));
            Form::Walk(walk)
        } else {
            return None;
        };
        self.offers.candidates.push(Candidate { stmt, form });
        Some(mutable)
    }

    /// Gives the `make()` of `let name = &make()[index];` a local, so that it can be a root.
    pub(super) fn name_indexed_temporary(&mut self, local: &mut syn::Local) {
        let init = local.init.as_mut().filter(|init| init.diverge.is_none());
        let Some(Expr::Reference(borrow)) = init.map(|init| bare_mut(&mut init.expr)) else {
            return;
        };
        let place = Place::of(&borrow.expr);
        let is_made = match &place.base {
            Expr::Call(call) => !shapes::is_constructor(&call.func),
            Expr::Array(_) | Expr::Repeat(_) => borrow.mutability.is_some(),
            base => matches!(base, Expr::MethodCall(_) | Expr::Macro(_)),
        };
        // The temporaries inside it now end before the indices are read, which must not show.
        let is_quiet = |step: &Step| match step {
            Step::Index(index) => !has_group(index.to_token_stream()),
            step => matches!(step, Step::Field(_)),
        };
        // Under `name =`, the local would need a spelt type.
        if is_made
            && self.env.context.args.name.is_none()
            && self.is_temporary(&place.base, true)
            && place.steps.iter().all(is_quiet)
            && place.steps.iter().any(|it| matches!(it, Step::Index(_)))
            && patterns::single_name(&local.pat).is_some()
        {
            let base = recipe::base_mut(&mut borrow.expr);
            *base = build::name(self.temporary("list", None, build::take(base)).1);
        }
    }

    fn owned_borrow(
        &mut self,
        local: &syn::Local,
        place: &Place,
        field: &str,
        may_be_static: bool,
    ) -> Option<Form> {
        let owner = self.fresh_name(&format!("{field}_value"), place.base.span());
        let mut again = local.clone();
        let Expr::Reference(borrow) = bare_mut(&mut again.init.as_mut()?.expr) else {
            return None;
        };
        *recipe::base_mut(&mut borrow.expr) = build::name(owner.clone());
        let owner = self.declare_temporary(owner, field);
        if let (Some(syn::Type::Reference(ty)), true) =
            (patterns::annotation(&local.pat), place.steps.is_empty())
        {
            self.locals()[owner].ty = Some((*ty.elem).clone());
        }
        Some(Form::Temporary {
            name: LocalId(self.locals().count()),
            owner,
            may_be_static,
            value: place.base.to_token_stream(),
            borrow: Borrow::of(
                again.into_token_stream(),
                Borrowed::new(owner, place.projections()),
            ),
        })
    }

    /// Whether borrowing `value` makes a temporary. A constant may be promoted to a static instead,
    /// but a reference to that cannot be loaded.
    fn is_temporary(&self, value: &Expr, mutable: bool) -> bool {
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
            Expr::Call(call) => shapes::is_constructor(&call.func) && call.args.iter().all(check),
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

    /// The local that each place is in, if there is something to gain by rebuilding the borrow.
    fn roots(&self, recipe: &Recipe) -> Option<Vec<Option<LocalId>>> {
        let (scopes, context) = (&self.env.scopes, self.env.context);
        let root = |place: &Place| match single_name(&place.base).and_then(|it| scopes.find(it)) {
            Some(root) => (!scopes.locals.is_lent(root)).then_some(Some(root)),
            // Mutable statics aside, it is the same on each resume.
            None => (self.is_constant(&place.base)
                && !matches!(place.base, Expr::Array(_))
                && !recipe.is_mutable())
            .then_some(None),
        };
        let roots: Vec<_> = recipe
            .places()
            .into_iter()
            .map(root)
            .collect::<Option<_>>()?;
        let is_inside = |&root: &LocalId| {
            scopes.locals[root].shape != Shape::SharedRef || scopes.locals[root].may_be_rebuilt()
        };
        let is_wanted = context.needs_own_cursors() || roots.iter().flatten().any(is_inside);
        (is_wanted && !roots.is_empty() && !(recipe.is_mutable() && self.hands_out_mut()))
            .then_some(roots)
    }

    /// The cursor and the source, as they are if the borrow is held after all.
    fn declare_walk(
        &mut self,
        recipe: Recipe,
        roots: Vec<Option<LocalId>>,
        written: TokenStream,
        field: &str,
        span: Span,
    ) -> Box<Walk> {
        let (cursor, name) = (self.fresh_name(field, span), self.fresh_name("list", span));
        let cursor = self.declare_temporary(cursor, field);
        let source = self.declare_temporary(name.clone(), "list");
        self.locals()[source].borrows = roots.iter().flatten().copied().collect();
        self.locals()[source].origin = Origin::Borrow(Borrow {
            statement: code!(let mut #name = __co::None::<()>;),
            places: Vec::new(),
            cursor: Some(cursor),
            checks_its_way: true,
        });
        Box::new(Walk {
            cursor,
            source,
            recipe,
            roots,
            written,
            binding: None,
        })
    }

    fn recipe(&self, items: &Expr) -> Option<Recipe> {
        Recipe::of(items, &|name| {
            let local = self.local_named(name)?;
            match (local.offered, &local.origin, local.shape) {
                (Some(mutable), ..) => Some(mutable),
                (_, Origin::Item(item), _) => Some(item.mutable),
                (_, _, Shape::SharedRef) => Some(false),
                (_, _, Shape::UniqueRef) => Some(true),
                _ => None,
            }
        })
    }

    /// Whether a `for` over `items` may be one that can be rebuilt.
    pub(super) fn is_walk(&self, items: &Expr) -> bool {
        // A loop over a reference that was never rebuilt uses it up.
        let is_own = self
            .local_named(items)
            .is_none_or(|it| it.offered.is_some());
        let Some(recipe) = self.recipe(items).filter(|_| is_own) else {
            return false;
        };
        let (scopes, places) = (&self.env.scopes, recipe.places());
        let mut roots = places
            .iter()
            .filter_map(|it| scopes.find(single_name(&it.base)?));
        let needs_a_name = |(index, place): (usize, &&Place)| {
            self.value_to_name(&recipe, index, &place.base).is_some()
        };
        !roots.any(|root| scopes.locals.is_lent(root))
            && (places.iter().enumerate().any(needs_a_name) || self.roots(&recipe).is_some())
    }

    /// What to evaluate ahead of the loop for `base`, that of the recipe's place number `index`.
    fn value_to_name(&self, recipe: &Recipe, index: usize, base: &Expr) -> Option<Expr> {
        let is_plain =
            |it: &&Expr| self.is_constant(it) || self.local_named(it).is_some_and(|it| !it.mutable);
        let may_come_first =
            recipe.arguments().iter().all(is_plain) || (index == 0 && recipe.starts_with_a_place());
        if self.is_temporary(base, recipe.is_mutable()) {
            return may_come_first.then(|| base.clone());
        }
        // A copy of `[1, 2]` in each arm could get another type, and this may have to stay `'static`.
        (matches!(base, Expr::Array(_)) && recipe.places().len() > 1)
            .then(|| build::reference(base.clone(), false, base.span()))
    }

    /// Gives `run` the cursor of a loop that [`Self::is_walk`].
    pub(super) fn with_walk(&mut self, mut items: Expr, field: &str, run: Run<'_, Self>) {
        let span = items.span();
        let recipe = self.recipe(&items);
        let is_mutable = recipe.as_ref().is_some_and(Recipe::is_mutable);
        let mut bases = recipe::bases_mut(&mut items).into_iter().enumerate();
        let unnamed = bases.find_map(|(index, base)| {
            Some((self.value_to_name(recipe.as_ref()?, index, base)?, base))
        });
        if let Some((value, base)) = unnamed {
            // As in rustc's own lowering, a `match` keeps the temporaries of that value alive too.
            let name = self.fresh_name("list", base.span());
            *base = match value {
                Expr::Reference(_) => build::deref(build::name(name.clone()), span),
                _ => build::name(name.clone()),
            };
            let fill = Box::new(|lowerer: &mut Self| {
                let id = LocalId(lowerer.locals().count() - 1);
                let local = &mut lowerer.locals()[id];
                (local.origin, local.field) = (Origin::Temporary, "list".into());
                local.looks_borrowed = true;
                lowerer.with_walk(items, field, run);
            });
            let pat = build::binding(name, Some(Token![mut](generated_at(span))));
            return self.plain_match(value, vec![Case::new(pat, fill)], true);
        }
        let Some(roots) = recipe.and_then(|it| self.roots(&it)) else {
            return self.with_iterator(items, field, &build::wildcard(), run);
        };

        let suspicion = self.loop_suspicion(&items, true);
        let stmt = self.reserve();
        let mut code = self.env.expression(&mut items);
        let Some(recipe) = self.recipe(&items) else {
            return;
        };
        let items_are = ItemKind::Borrowed {
            parts: recipe.parts(),
            mutable: is_mutable,
        };
        let written = self.iterator(items).into_token_stream();
        let walk = self.declare_walk(recipe, roots, written, field, span);
        let (local, source, written) = (walk.cursor, walk.source, &walk.written);
        let locals = &mut self.env.scopes.locals;
        locals[local].borrows = locals.borrowed_by(&code);
        let (cursor, data, again) = (
            &locals[local].ident,
            &locals[source].ident,
            locals[source].rebind(),
        );
        code.tokens = code_at!(span=> let mut #cursor = __co::cursor::hold(#written); #again);
        let advance = Expr::Verbatim(code_at!(span=> #cursor.advance(&mut #data)));
        self.push_at(stmt, Kind::Code(code, vec![local, source]));
        self.offers.candidates.push(Candidate {
            stmt,
            form: Form::Walk(walk),
        });
        self.suspect(local, suspicion);
        run(
            self,
            Cursor {
                advance,
                local,
                source: Some(source),
                items: items_are,
            },
        );
    }
}

/// `pat` with `_` for what does not borrow from the loop's data. The rest is bound again on each resume.
pub fn borrowing_part(pat: &Pat, parts: &recipe::Parts) -> Pat {
    use recipe::Parts::{Borrowed, Cloned, Pair};

    match (pat, parts) {
        (Pat::Paren(inner), _) => borrowing_part(&inner.pat, parts),
        (Pat::Tuple(tuple), Pair(first, second))
            if tuple.elems.len() == 2
                && !tuple.elems.iter().any(|it| matches!(it, Pat::Rest(_))) =>
        {
            let mut tuple = tuple.clone();
            for (pat, parts) in tuple.elems.iter_mut().zip([first, second]) {
                *pat = borrowing_part(pat, parts);
            }
            Pat::Tuple(tuple)
        }
        _ if parts.contain(&Borrowed) && !parts.contain(&Cloned) => pat.clone(),
        _ => build::wildcard(),
    }
}

/// Without brackets, an expression calls nothing by name.
fn has_group(tokens: TokenStream) -> bool {
    tokens
        .into_iter()
        .any(|it| matches!(it, TokenTree::Group(_)))
}
