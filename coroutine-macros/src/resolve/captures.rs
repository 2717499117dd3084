//! `until!` and `tween!`: a closure that captures nothing, beside clones of the locals it names.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro};

use super::walk::{Closure, Walker};
use crate::ir::Usage;
use crate::locals::{LocalId, Locals, Origin};
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::names::text;
use crate::syntax::{build, place};

/// The names that the body of such a closure uses.
#[derive(Default)]
pub struct Capturing {
    /// How many of the fragment's own locals were bound outside the closure.
    outside: usize,
    cloned: BTreeMap<String, Ident>,
    lent: BTreeSet<LocalId>,
}

impl Capturing {
    /// Says whether `name` is captured, and so is a reference inside the closure.
    pub fn note(
        &mut self,
        name: &Ident,
        inner: Option<usize>,
        local: Option<LocalId>,
        locals: &Locals,
    ) -> bool {
        if let Some(lent) = local.filter(|&local| matches!(locals[local].origin, Origin::Lent(_))) {
            self.lent.insert(lent);
            return false;
        }
        let captured = local.is_some() || inner.is_some_and(|position| position < self.outside);
        if captured {
            self.cloned
                .entry(text(name))
                .or_insert_with(|| name.clone());
        }
        captured
    }
}

impl Walker<'_, '_> {
    pub fn instruction(&mut self, mac: &Macro, known: Known) -> syn::Result<Expr> {
        let (context, span) = (self.resolver.context, mac.path.span());
        let fail = |message: String| Err(syn::Error::new_spanned(mac, message));
        if !context.args.is_coroutine() {
            return fail(format!(
                "`{}!` needs a scheduler; use `#[co::coroutine]`",
                macros::name(mac)
            ));
        }
        let (mut duration, progress, mut body) = match (
            known,
            &mut Arguments::parse(mac.tokens.clone())?.list[..],
        ) {
            (Known::Until, [condition]) => (None, None, build::take(condition)),
            (Known::Until, _) => {
                return fail("`until!` takes one condition, as in `until!(game.landed)`".into());
            }
            (_, [duration, Expr::Closure(step)]) if step.inputs.len() == 1 => (
                Some(build::take(duration)),
                step.inputs.first().cloned(),
                build::take(&mut step.body),
            ),
            _ => return fail(
                "`tween!` takes a duration and a step, as in `tween!(0.5, |t| game.opacity = t)`"
                    .into(),
            ),
        };
        if let (Known::Until, Expr::Closure(closure)) = (known, place::bare(&body)) {
            return Err(syn::Error::new_spanned(
                closure.inputs_begin,
                "`until!` takes the condition itself; remove the `||`",
            ));
        }
        duration
            .iter_mut()
            .for_each(|duration| self.visit_expr_mut(duration));

        let outer = self.capturing.replace(Capturing {
            outside: self.inner.len(),
            ..Capturing::default()
        });
        let what = if known == Known::Until {
            "an `until!`"
        } else {
            "a `tween!`"
        };
        self.closure(Closure { moves: false, what }, |walker| {
            progress.iter().for_each(|progress| walker.bind(progress));
            walker.visit_expr_mut(&mut body);
        });
        let Capturing { cloned, lent, .. } =
            std::mem::replace(&mut self.capturing, outer).unwrap_or_default();

        let names: Vec<_> = cloned.into_values().collect();
        let parameters: Vec<_> = (0..names.len())
            .map(|index| format_ident!("T{index}"))
            .collect();
        let clones = names.iter().map(|name| {
            let mut value = build::name(name.clone());
            self.place(&mut value, Usage::Read);
            code_at!(name.span()=> __co::Clone::clone(&#value))
        });
        let clones: Vec<_> = clones.collect();
        let lent =
            lent.iter()
                .filter_map(|&local| match &self.resolver.scopes.locals[local].origin {
                    Origin::Lent(statement) => Some(statement),
                    _ => None,
                });
        let derives = context.derives.attributes(&code!(__co));
        let world = &context.signature.world_type;
        let prologue = code!(let __Captured { #(#names),* } = captured; #(#lent)*);
        let instruction = match duration {
            None => code_at! {span=>
                let body = __co::until_body::<#world, _, _>(&captured, |captured, world, cx| { #prologue #body });
                let _: fn(&_, &mut _, &mut _) -> bool = body;
                __co::until(captured, __co::Stateless::of(body))
            },
            Some(_) => code_at! {span=>
                let body = __co::tween_body::<#world, _, _>(&captured, |captured, world, cx, progress| {
                    #prologue
                    let #progress = progress;
                    #body;
                });
                let _: fn(&_, &mut _, &mut _, f32) = body;
                __co::tween(duration, captured, __co::Stateless::of(body))
            },
        };
        let duration = duration.map(|duration| code!(let duration = #duration;));
        let value = code_at! {span=>
            {
                #duration
                #derives
                struct __Captured<#(#parameters),*> { #(#names: #parameters),* }
                let captured = __Captured { #(#names: #clones),* };
                #instruction
            }
        };
        Ok(Expr::Verbatim(build::as_written_at(value, span)))
    }
}
