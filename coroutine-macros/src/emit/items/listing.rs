//! Lists a function that has `save`, for `Registry::all`.

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::front::Context;
use crate::syntax::tokens::contains_word;

/// The most that a registry takes.
const MOST_PARAMETERS: usize = 16;

/// The item, if it can stand inside the function. There it is no item of an `impl`.
pub fn inside(context: &Context) -> Option<TokenStream> {
    item(context).filter(|_| !is_shadowed(context))
}

/// The item, if it cannot.
pub fn beside(context: &Context) -> Option<TokenStream> {
    item(context).filter(|_| is_shadowed(context))
}

/// Whether a parameter hides the name of a free function.
fn is_shadowed(context: &Context) -> bool {
    let (stored, name) = (&context.signature.stored, &context.signature.item.ident);
    context.args.outer.owner.is_none() && stored.iter().any(|it| it.argument == *name)
}

/// `None` where the function's type has no one name, or a scheduler could not run it.
fn item(context: &Context) -> Option<TokenStream> {
    let (args, signature) = (&context.args, &context.signature);
    let (listing, name) = (args.listing.as_ref()?, &signature.item.ident);
    let (world, output) = (&signature.world_type, &signature.output);
    let types = signature.stored.iter().map(|stored| &stored.ty);
    let types = code!(#(#types)* #output #world);
    let is_generic = signature.item.generics.params.len() > usize::from(signature.any_world)
        || contains_word(&types, "impl")
        || signature.any_world && signature.world.is_some();
    let is_callable = signature.stored.len() <= MOST_PARAMETERS
        && signature.item.safety.to_token_stream().is_empty();
    let can_run = args.is_coroutine() && !args.local && context.stand_in.is_none();
    let function = match &args.outer.owner {
        _ if is_generic || !is_callable || !can_run => return None,
        Some(ty) if ty.to_string() == "_" => return None,
        Some(ty) => code!(<#ty>::#name),
        None if signature.receiver.is_some() || contains_word(types, "Self") => return None,
        None => code!(#name),
    };
    let (private, world) = (&args.private, signature.any_world.then(|| code!(())));
    let world = world.unwrap_or(code!(_));
    let name = (listing.name.as_ref()).map_or(code!(None), |name| code!(Some(#name)));
    Some(code!(#private::saved::list!(#world, #function, #private::#name);))
}
