//! Checks for mistakes that the macro can only suspect, and that types then confirm.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::Type;
use syn::spanned::Spanned;

use super::writer::Writer;
use crate::front::{Context, Stored};
use crate::ir::{Lender, LocalId};
use crate::syntax::{build, generated_at, tokens, types};

/// Bevy's system parameters, by name. A type of the user's may have such a name too.
const SYSTEM_PARAMETERS: &str = "Commands Deferred Gizmos Local MessageMutator MessageReader MessageWriter NonSend NonSendMut ParamSet Populated Query RemovedComponents Res ResMut Single";

impl Writer<'_> {
    /// Refuses `id` if a yield holds it, it comes from a method, and its type shows it to be a borrow. This
    /// follows its binding, where it is surely whole and not borrowed.
    pub fn refuse_a_borrow(&mut self, id: LocalId) -> Option<TokenStream> {
        let (locals, signature) = (&self.body.locals, &self.context.signature);
        let Some(Lender::Receiver(root, field, is_only_call)) = &locals[id].lender else {
            return None;
        };
        let (holder, _) = self.plan.yields.iter().find(|it| it.1.held.contains(&id))?;
        if !locals[id].is_plain() || !self.notes.asked.insert(id) {
            return None;
        }
        // Through a parameter, a reference may be the caller's.
        let is_inside = locals.is_lent(*root) || !signature.may_hold_a_borrow();
        let (value, at_the_yield) = (self.name(id), self.body.yields[holder.0].span);
        let (span, is_loop) = (value.span(), locals[id].is_cursor());
        let place = self.place_of(*root, locals[id].scope.start, span);
        let place = match field {
            None if locals[*root].is_lent() => code!(*#place),
            None => place,
            Some(field) => code!(#place.#field),
        };
        let check = if is_loop { "in_a_loop" } else { "in_a_let" };
        let check = Ident::new(check, generated_at(span));
        let made = code_at!(at_the_yield=> &__co::borrowed::from::<#is_only_call, #is_inside, _, _>(&#place, &#value));
        let argument = code_at!(span=> __co::borrowed::Borrow);
        let question = code_at!(at_the_yield=> #check(#argument));
        let (mut checks, _) = self.ask(&made, &question, at_the_yield);
        // With nothing else to borrow from, a reference that is held has to be `'static`.
        let world = &signature.world_type;
        let is_plain_world =
            tokens::is_one_word(&code!(#world)) && !tokens::contains_word(world, "Self");
        if locals.is_lent(*root) && !is_loop && is_plain_world && !signature.may_hold_a_borrow() {
            let held = code_at!(span=> __co::borrowed::of(&#value));
            let (tie, needs) = self.ask(&code!(&#held), &code!(lifetime()), span);
            checks.extend(code_at!(span=> #tie #needs.lasts(&#value, #held);));
        }
        Some(checks)
    }

    /// Refuses an iterator among the `names` of a look-up, since it would forget how far it has got.
    pub fn refuse_iterators(&self, names: &[LocalId]) -> TokenStream {
        let mutable = names.iter().filter(|&&id| self.body.locals[id].mutable);
        let checks = mutable.map(|&id| {
            let (name, span) = (self.name(id), self.name(id).span());
            let check =
                code_at!(span=> __co::borrowed::from::<true, true, _, _>(&(), &#name).looked_up(__co::borrowed::Borrow));
            build::only_for_types(code!(#check;), Span::mixed_site())
        });
        checks.collect()
    }
}

/// Statements that look at the arguments, for one that should not be stored.
pub fn on_parameters(context: &Context) -> TokenStream {
    if !context.args.is_coroutine() || context.args.local {
        return TokenStream::new();
    }
    let each = |stored: &Stored| {
        let (argument, span) = (&stored.argument, stored.ty.span());
        if looks_like_the_world(context, stored) {
            let constant = Ident::new("STORED_WORLD", argument.span());
            return Some(code!(let () = __co::advice::#constant;));
        }
        let name = types::last_name(&stored.ty)?;
        SYSTEM_PARAMETERS.split(' ').find(|known| *known == name)?;
        let bevy = crate::runtime::bevy_path()?;
        let check =
            quote_spanned!(span=> #bevy::__parameters::Stored::of(&#argument).check(#argument));
        Some(quote_spanned!(span=> let #argument = #check;))
    };
    context.signature.stored.iter().filter_map(each).collect()
}

/// `world: &mut World` or the like, where no parameter is the world.
fn looks_like_the_world(context: &Context, stored: &Stored) -> bool {
    let signature = &context.signature;
    let (None, Type::Reference(reference)) = (&signature.world, types::bare(&stored.ty)) else {
        return false;
    };
    let name = types::last_name(&reference.elem).unwrap_or_default();
    let is_world_of_cx = !signature.any_world
        && types::last_name(&signature.world_type).is_some_and(|it| it == name);
    let is_named_so = name.ends_with("World")
        || name == "Game"
        || ["world", "game"].iter().any(|it| stored.argument == it);
    reference.mutability.is_some()
        && reference.lifetime.is_none()
        && (is_world_of_cx || is_named_so)
}
