//! `landing!`, which is a yield that is never reached. So it has a state, which only a load enters.

use syn::spanned::Spanned;
use syn::{Expr, Macro};

use super::Lowerer;
use crate::syntax::build;
use crate::syntax::macros::{Known, Suspension};

impl Lowerer<'_> {
    pub(super) fn landing(&mut self, call: &Macro) -> syn::Result<Expr> {
        let (inside, refuse) = (Suspension::parse(call)?, |message| {
            Err(syn::Error::new_spanned(call, message))
        });
        if !inside.operands.is_empty() {
            return refuse("`landing!` takes only a name, as in `landing!('ask)`");
        }
        if !self.env.context.args.is_coroutine() {
            return refuse(
                "`landing!` needs a scheduler; in a generator, name a `yield_!` instead",
            );
        }
        let mut outcome = Ok(());
        let suspend = Box::new(|lowerer: &mut Self| {
            outcome = lowerer.suspension(call, Known::Yield).map(drop)
        });
        self.conditional(build::boolean(false), suspend, super::branches::nothing());
        outcome.map(|()| build::unit(call.span()))
    }
}
