//! Checks for mistakes that the macro can only suspect, and that types then confirm.

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::segment::Writer;
use crate::analyse::Carry;
use crate::emit::Machine;
use crate::front::context::Context;
use crate::front::signature::Stored;
use crate::ir::locals::{Lender, LocalId};
use crate::ir::{Block, Kind, Operand, Yield, YieldId};
use crate::syntax::names::text;
use crate::syntax::tokens::is_punct;
use crate::syntax::{generated_at, types};

/// Bevy's system parameters, by name. A type of the user's may have such a name too.
const SYSTEM_PARAMETERS: &str = "Commands Deferred Gizmos Local MessageMutator MessageReader MessageWriter NonSend NonSendMut ParamSet Populated Query RemovedComponents Res ResMut Single";

impl Machine<'_> {
    /// Whether the yield's operand is a call of something that is named like the function.
    fn may_nest_itself(&self, id: YieldId) -> bool {
        let (args, this) = (&self.context.args, &self.body.yields[id.0]);
        let (Operand::Local(operand), true) = (&this.operand, this.stores_operand()) else {
            return false;
        };
        let name = &self.context.signature.item.ident;
        !args.boxed && args.name.is_none() && is_bound_to_call(&self.body.block, *operand, name)
    }

    /// Tells this function's machine from that of a namesake.
    fn identity(&self) -> Literal {
        let signature = &self.context.signature;
        let parameters = signature
            .stored
            .iter()
            .map(|stored| stored.ty.to_token_stream().to_string());
        let yields = self.body.yields.iter().map(|this| this.source.clone());
        let words = parameters
            .chain(yields)
            .chain([text(&signature.item.ident)]);
        let hash = |hash: u32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
        Literal::u32_unsuffixed(words.flat_map(String::into_bytes).fold(0, hash))
    }

    /// A bound for the returned type, by which a call of this very function is recognised.
    pub fn own_mark(&self) -> Option<TokenStream> {
        self.plan
            .yields
            .keys()
            .find(|&&id| self.may_nest_itself(id))?;
        let (private, identity) = (&self.context.args.private, self.identity());
        Some(code!(+ #private::advice::MadeBy<#identity>))
    }

    /// `operand`, refused if it has that mark. rustc would only say that a type cannot be resolved.
    pub fn unless_itself(&self, id: YieldId, operand: TokenStream, span: Span) -> TokenStream {
        if !self.may_nest_itself(id) {
            return operand;
        }
        let identity = self.identity();
        code_at!(span=> __co::advice::Nested::<#identity, _>::of(&#operand).check(#operand))
    }
}

impl Writer<'_> {
    /// Refuses what the yield would hold, if it comes from a method and its type shows it to be a borrow.
    pub fn refuse_borrows(&mut self, carry: &Carry, this: &Yield) -> TokenStream {
        let (locals, mut checks) = (&self.machine.body.locals, TokenStream::new());
        for &id in &carry.held {
            let Some(Lender::Receiver {
                root,
                field,
                is_only_call,
            }) = &locals[id].lender
            else {
                continue;
            };
            if !locals[id].is_plain() || self.received.contains(&id) || !self.notes.asked.insert(id)
            {
                continue;
            }
            // Through a parameter, a reference may be the caller's.
            let is_inside =
                locals.is_lent(*root) || !self.machine.context.signature.may_hold_a_borrow();
            let span = locals[id].ident.span();
            let place = match self.in_place.contains(root) {
                true => self.place_in_slot(*root),
                false => self.access(*root, carry.at, span),
            };
            let place = match field {
                None if locals[*root].is_lent() => code!(*#place),
                None => place,
                Some(field) => code!(#place.#field),
            };
            let (value, is_loop) = (self.access(id, carry.at, span), locals[id].is_cursor());
            let check = Ident::new(
                if is_loop { "in_a_loop" } else { "in_a_let" },
                generated_at(span),
            );
            let asked = code_at!(this.span=> __co::borrowed::from::<#is_only_call, #is_inside, _, _>(&#place, &#value));
            let argument = code_at!(span=> __co::borrowed::Borrow);
            checks.extend(code_at!(this.span=> #asked.#check(#argument);));
        }
        match checks.is_empty() {
            true => checks,
            false => code!(if false { __co::only_for_types(); #checks }),
        }
    }
}

/// Whether `local` is bound by `let local = ..name(..);`, perhaps with a turbofish.
fn is_bound_to_call(block: &Block, local: LocalId, name: &Ident) -> bool {
    block.stmts.iter().any(|stmt| match &stmt.kind {
        Kind::Code(code, binds) if binds.contains(&local) => {
            let tokens: Vec<_> = code.tokens.clone().into_iter().collect();
            let [callee @ .., TokenTree::Group(_), _] = &tokens[..] else {
                return false;
            };
            let is_name =
                |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == name);
            callee.last().is_some_and(is_name)
                || (is_punct(callee.last(), '>') && callee.iter().any(is_name))
        }
        _ => stmt
            .blocks()
            .into_iter()
            .any(|inner| is_bound_to_call(inner, local, name)),
    })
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
        let check = quote_spanned!(span=> let #argument = #bevy::__parameters::Stored::of(&#argument).check(#argument););
        Some(check)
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
    reference.mutability.is_some()
        && reference.lifetime.is_none()
        && (is_world_of_cx
            || name.ends_with("World")
            || name == "Game"
            || stored.argument == "world"
            || stored.argument == "game")
}
