//! Writes the machine: a state enum, the code that resumes it, and the function that makes it.

mod bindings;
mod bounds;
mod exits;
mod function;
mod layout;
mod lints;
mod named;
mod resume;
mod segment;
mod state;

use proc_macro2::TokenStream;

pub use self::function::declaration;
use self::layout::Layout;
pub use self::named::check_name;
use crate::analyse::Plan;
use crate::compile::Context;
use crate::errors::Errors;
use crate::ir::Body;

/// All that the earlier stages have found.
#[derive(Clone, Copy)]
struct Machine<'m> {
    context: &'m Context,
    body: &'m Body,
    plan: &'m Plan<'m>,
    layout: &'m Layout,
}

pub fn machine(
    context: &Context,
    body: &Body,
    plan: &Plan<'_>,
    errors: &mut Errors,
) -> TokenStream {
    let layout = Layout::new(context, body, plan);
    let machine = Machine {
        context,
        body,
        plan,
        layout: &layout,
    };
    let resume = resume::write(machine);
    match &context.args.name {
        Some(name) => named::write(machine, name, &resume, errors),
        None => function::write(machine, &resume),
    }
}
