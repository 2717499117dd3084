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
use self::layout::{Layout, Variant};
use crate::analyse::{Entry, Plan};
use crate::errors::Errors;
use crate::front::Context;
use crate::ir::{Body, DeferId, LocalId, StmtId};
use crate::resolve::{Sites, Spelling};
use crate::syntax::{generated_at, types};

/// All that the earlier stages have found.
#[derive(Clone, Copy)]
pub struct Machine<'m> {
    context: &'m Context,
    body: &'m Body,
    sites: &'m Sites,
    plan: &'m Plan<'m>,
    layout: &'m Layout,
    /// The yield to underline if a borrow is held.
    suspect: Span,
}

impl<'m> Machine<'m> {
    fn name(&self, id: LocalId) -> &'m Ident {
        &self.body.locals[id].ident
    }

    /// The variant that a segment takes its locals from. A cancellation finds them in slots.
    fn variant(&self, entry: Entry) -> Option<&'m Variant> {
        match entry {
            Entry::Start => Some(&self.layout.start),
            Entry::Resume(id) => Some(&self.layout.yields[&id]),
            Entry::Join(stmt) => Some(&self.layout.joins[&stmt]),
            Entry::Cancel(_) => None,
        }
    }

    fn is_resident(&self, id: LocalId) -> bool {
        self.plan.slots.residents.contains(&id)
    }

    /// The innermost `defer!` that a cancellation at `stmt` would run.
    fn due_at(&self, stmt: StmtId) -> Option<DeferId> {
        self.body.pending_at(stmt).next()
    }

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
    sites: &Sites,
    plan: &Plan<'_>,
    errors: &mut Errors,
) -> TokenStream {
    let (body, layout) = (plan.body, &Layout::new(context, plan));
    let borrows = |&id: &LocalId| !body.locals[id].borrows.is_empty();
    let suspect = match plan.yields.iter().find(|it| it.1.held.iter().any(borrows)) {
        Some((id, _)) => body.yields[id.0].span,
        None => context.signature.item.ident.span(),
    };
    let machine = Machine {
        context,
        body,
        sites,
        plan,
        layout,
        suspect,
    };
    match &context.args.name {
        Some(name) => named::write(machine, name, errors),
        None => function::write(machine),
    }
}
