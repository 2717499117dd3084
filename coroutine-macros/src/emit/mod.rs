//! Writes the machine: a state enum, the code that resumes it, and the function that makes it.

mod arms;
mod chapters;
mod items;
mod layout;
mod slots;

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

pub use self::items::function::declaration;
pub use self::items::listing;
pub use self::items::named::check_name;
use self::items::{function, named};
use self::layout::Layout;
use crate::analyse::{Carry, Plan};
use crate::errors::Errors;
use crate::front::context::Context;
use crate::ir::Body;
use crate::ir::locals::LocalId;
use crate::resolve::{Sites, Spelling};
use crate::syntax::{generated_at, types};

/// All that the earlier stages have found.
#[derive(Clone, Copy)]
struct Machine<'m> {
    context: &'m Context,
    body: &'m Body,
    sites: &'m Sites,
    plan: &'m Plan<'m>,
    layout: &'m Layout,
    /// The yield to underline if a borrow is held.
    suspect: Span,
}

impl Machine<'_> {
    /// A name of our own for a local, or for something that stands for it in a `role`.
    fn alias(&self, id: LocalId, role: &str) -> Ident {
        let local = &self.body.locals[id];
        let span = generated_at(local.ident.span());
        format_ident!("{}_{}{role}", local.field, id.0, span = span)
    }

    /// `: Type`, if the source spells the type of `id`.
    fn annotation(&self, id: LocalId) -> Option<TokenStream> {
        let ty = types::with_impl_inferred(self.body.locals[id].ty.as_ref()?);
        Some(code!(: #ty))
    }

    /// The user's `tokens`, with a name for each tag. Only they are searched, since a walk over all
    /// of the output would be a quarter of the macro's time.
    fn untagged(&self, tokens: TokenStream) -> TokenStream {
        self.sites.spell(tokens, &|site| match &site.name {
            name if self.plan.read_only.contains(&site.id) => {
                Spelling::Expression(code_at!(name.span()=> (*&#name)))
            }
            _ => Spelling::Name,
        })
    }
}

pub fn machine(
    context: &Context,
    body: &Body,
    sites: &Sites,
    plan: &Plan<'_>,
    errors: &mut Errors,
) -> TokenStream {
    let layout = Layout::new(context, body, plan);
    let holds_borrow = |carry: &Carry| {
        carry
            .held
            .iter()
            .any(|&local| !body.locals[local].borrows.is_empty())
    };
    let suspect = plan.yields.iter().find(|(_, carry)| holds_borrow(carry));
    let suspect = suspect.map_or(context.signature.item.ident.span(), |(id, _)| {
        body.yields[id.0].span
    });
    let machine = Machine {
        context,
        body,
        sites,
        plan,
        layout: &layout,
        suspect,
    };
    match &context.args.name {
        Some(name) => named::write(machine, name, errors),
        None => function::write(machine),
    }
}
