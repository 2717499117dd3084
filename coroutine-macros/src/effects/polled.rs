//! `until!` and `tween!`: a closure that captures nothing, beside clones of the locals it names.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro, Pat};

use super::walk::Walker;
use crate::front::{Derive, Signature};
use crate::ir::{Origin, Usage};
use crate::resolve::{Position, Site, Spelling};
use crate::syntax::macros::{self, Arguments, Known, Suspension};
use crate::syntax::{build, generated_at, patterns, place};

/// The body of the closure of an `until!`.
fn until(mac: &Macro) -> syn::Result<Expr> {
    let mut inside = Suspension::parse(mac)?;
    let (None, [test]) = (&inside.name, &mut inside.operands[..]) else {
        let message = "`until!` takes one condition, as in `until!(game.landed)`";
        return Err(syn::Error::new_spanned(mac, message));
    };
    if let Expr::Closure(closure) = place::bare(test) {
        let message = "`until!` takes the condition itself; remove the `||`";
        return Err(syn::Error::new_spanned(closure.inputs_begin, message));
    }
    let (test, span) = (build::take(test), mac.path.span());
    let (holds, fails) = match inside.value {
        Some(value) => (build::call(code!(Some), [value], span), code!(__co::None)),
        None if !patterns::of_lets(&test).is_empty() => (build::boolean(true), code!(false)),
        None => return Ok(build::call(code!(identity::<bool>), [test], span)),
    };
    let (holds, fails) = (build::block_of(holds, span), Expr::Verbatim(fails));
    Ok(build::if_else(test, holds, Some(fails)))
}

/// The duration of a `tween!` and the pattern for its progress, and the body of its closure.
fn tween(mac: &Macro) -> syn::Result<((Expr, Pat), Expr)> {
    match &mut Arguments::parse(mac.tokens.clone())?.list[..] {
        [duration, Expr::Closure(step)] if step.inputs.len() == 1 => {
            let timing = (build::take(duration), step.inputs[0].clone());
            Ok((timing, build::take(&mut step.body)))
        }
        _ => Err(syn::Error::new_spanned(
            mac,
            "`tween!` takes a duration and a step, as in `tween!(0.5, |t| game.opacity = t)`",
        )),
    }
}

impl Walker<'_, '_> {
    pub fn polled(&mut self, mac: &Macro, known: Known) -> syn::Result<Expr> {
        let (context, span) = (self.env.context, mac.path.span());
        if !context.args.is_coroutine() {
            let name = macros::name(mac);
            let message = format!("`{name}!` needs a scheduler; use `#[co::coroutine]`");
            return Err(syn::Error::new_spanned(mac, message));
        }
        let (mut tween, mut body, what) = match known {
            Known::Until => (None, until(mac)?, "an `until!`"),
            _ => tween(mac).map(|(timing, body)| (Some(timing), body, "a `tween!`"))?,
        };
        if let Some((duration, _)) = &mut tween {
            self.visit_expr_mut(duration);
        }
        let outer = std::mem::replace(&mut self.is_polled, true);
        self.closure(what, false, |walker| walker.visit_expr_mut(&mut body));
        self.is_polled = outer;

        let world = &context.signature.world_type;
        let value = match tween {
            None => {
                let (clones, body) = self.captures(code!(#body), span);
                code_at! {span=> {
                    #clones
                    let body = __co::until_body::<#world, _, _, _>(&captured, |captured, world, cx| { #body });
                    __co::until(captured, __co::stateless::<_, fn(&_, &mut _, &mut _) -> _>(body, body))
                }}
            }
            Some((duration, progress)) => {
                let step = code_at!(span=> let #progress = progress; #body;);
                let (clones, body) = self.captures(step, span);
                code_at! {span=> {
                    let duration = #duration;
                    #clones
                    let body = __co::tween_body::<#world, _, _>(&captured, |captured, world, cx, progress| { #body });
                    __co::tween(duration, captured, __co::stateless::<_, fn(&_, &mut _, &mut _, f32)>(body, body))
                }}
            }
        };
        Ok(Expr::Verbatim(build::as_written_at(value, span)))
    }

    /// The struct with these `fields`. Calls that have the same ones share it, and so its serde code.
    fn holder_of_clones(&mut self, fields: &[Ident], labels: Vec<String>) -> TokenStream {
        if fields.is_empty() {
            return code!(__co::NoClones);
        }
        let (derives, known) = (&self.env.context.derives, &mut self.env.holders_of_clones);
        let key = code!(#(#fields)* #(#labels)*).to_string();
        let index = known.iter().take_while(|it| it.0 != key).count();
        let name = format_ident!("__Captured{}", index + 1);
        if index == known.len() {
            let types: Vec<_> = (0..fields.len()).map(|n| format_ident!("T{n}")).collect();
            let labels = (labels.iter()).map(|it| if it == "self_" { "self" } else { it });
            let shown = match derives.has(Derive::Debug) {
                true => code! {
                    impl<#(#types: __co::Debug),*> __co::Captured for #name<#(#types),*> {
                        fn show(&self, inspector: &mut __co::Inspector) { #(inspector.local(#labels, &self.#fields);)* }
                    }
                },
                false => code!(impl<#(#types),*> __co::Captured for #name<#(#types),*> {}),
            };
            let attributes = derives.attributes(&code!(__co));
            let item = code!(struct #name<#(#types),*> { #(#fields: #types),* });
            known.push((key, code!(#attributes #item #shown)));
        }
        code!(#name)
    }

    /// The statement that declares `captured`, and `body` after the statements that bind each name again.
    fn captures(&mut self, body: TokenStream, span: Span) -> (TokenStream, TokenStream) {
        let (sites, context) = (self.env.sites, self.env.context);
        let signature = &context.signature;
        let key = |site: &Site| (signature.saved_name(&site.name), site.binding);
        // Saves have the fields in the order of their names.
        let (mut cloned, mut lent) = (BTreeMap::new(), BTreeMap::new());
        for site in sites.free_in(&body) {
            let local = self.env.find(&site.tag).map(|id| &self.env.locals[id]);
            if local.is_some_and(|it| matches!(it.origin, Origin::LookUp(_))) {
                let name = &site.name;
                self.env.errors.on(name, format!("an `until!` or a `tween!` would keep a clone of `{name}`, and not look it up again; make the look-up in there, or use `wait_until!`"));
            }
            match local.filter(|local| local.is_lent()) {
                Some(local) => _ = lent.insert(site.binding, local.rebind().cloned()),
                None => _ = cloned.entry(key(site)).or_insert(site),
            }
        }
        let body = sites.spell(body, &|site| {
            let (name, span) = (&site.name, site.name.span());
            match cloned.contains_key(&key(site)) {
                true => Spelling::Expression(code_at!(span=> (*#name))),
                false => Spelling::Name,
            }
        });

        let cloned: Vec<_> = cloned.into_values().collect();
        let (fields, lent) = (field_names(&cloned, signature), lent.values());
        let names = cloned.iter().map(|site| &site.name);
        let loads = context.derives.has(Derive::Deserialize);
        let hint = |site: &Site| context.hints.locals.get(&site.binding).filter(|_| loads);
        let unwrapped = cloned.iter().map(|site| hint(site).map(|_| code!(.0)));
        let values = cloned.iter().map(|site @ Site { tag, .. }| {
            let is_quoted =
                std::mem::replace(&mut self.is_quoted, site.position == Position::Token);
            self.note(tag, Usage::Read);
            self.is_quoted = is_quoted;
            let clone = code_at!(tag.span()=> __co::Clone::clone(&#tag));
            hint(site).map_or(clone.clone(), |hint| hint.around(&clone))
        });
        let values: Vec<_> = values.collect();
        let labels = cloned.iter().map(|site| signature.saved_name(&site.name));
        let holder = self.holder_of_clones(&fields, labels.collect());
        let body = code!(#(let #names = &captured.#fields #unwrapped;)* #(#lent)* #body);
        let clones = code_at!(span=> let captured = #holder { #(#fields: #values),* };);
        (clones, signature.with_world(body))
    }
}

/// A macro's local and its caller's may share a name, so repeats are numbered.
fn field_names(sites: &[&Site], signature: &Signature) -> Vec<Ident> {
    let mut fields: Vec<Ident> = Vec::new();
    for site in sites {
        let mut field = site.name.clone();
        if signature.receiver.as_ref() == Some(&field) {
            field = format_ident!("{}", signature.saved_name(&field));
        }
        for number in 2_usize.. {
            let is_own = number == 2 || sites.iter().all(|other| other.name != field);
            if is_own && !fields.contains(&field) {
                break;
            }
            field = format_ident!("{}_{number}", site.name);
        }
        field.set_span(generated_at(site.name.span()));
        fields.push(field);
    }
    fields
}
