//! `yield_!`, `yield_from!`, `wait_until!` and `wait_while!`.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Macro, Type, UnOp};

use super::Lowerer;
use super::shapes;
use crate::effects::{Dest, Goal};
use crate::ir::locals::Shape;
use crate::ir::{Kind, Operand, Protocol, Yield, YieldId};
use crate::resolve::Sites;
use crate::syntax::macros::{self, Known, Suspension};
use crate::syntax::place::{Place, bare, bare_mut};
use crate::syntax::search::Search;
use crate::syntax::{build, generated_at, types};

/// The longest quotation of a yield in a doc line or a diagram.
const SOURCE_LENGTH: usize = 72;

/// Where a yield stands, and what it is called.
struct Site {
    name: Option<Ident>,
    span: Span,
    source: String,
    call: Macro,
}

impl Lowerer<'_> {
    /// Pushes the yield, and returns what it evaluates to.
    pub(super) fn suspension(&mut self, mac: &Macro, known: Known) -> syn::Result<Expr> {
        let Suspension {
            name,
            mut operands,
            value,
        } = Suspension::parse(mac)?;
        let site = Site {
            name: name.map(|name| self.state_name(name)),
            span: mac.path.span(),
            source: source(mac, self.env.scopes.sites),
            call: Macro {
                tokens: self.env.scopes.sites.restore(mac.tokens.clone()),
                ..mac.clone()
            },
        };
        let (span, word) = (site.span, macros::name(mac));
        let fail = |message: &str| Err(syn::Error::new_spanned(mac, message));
        if value.is_some() && known != Known::WaitUntil {
            return fail(&format!(
                "`{word}!` takes no `=>`; for a condition that gives a value, write `wait_until!(test => value)`"
            ));
        }
        match (
            known,
            self.env.context.args.is_coroutine(),
            &mut operands[..],
        ) {
            (Known::Yield, true, []) => Ok(self.suspend(
                site,
                Operand::Constant(code!(__co::next_tick())),
                Protocol::Direct,
            )),
            (Known::Yield, true, [operand]) => self.wait_for(site, build::take(operand)),
            (Known::Yield, true, _) => fail(
                "`yield_!` takes one thing to wait for; for several, write `join((a, b))` or `race((a, b))`",
            ),
            (Known::Yield, false, []) => Ok(self.hand_out(site, build::unit(span))),
            (Known::Yield, false, [value]) => Ok(self.hand_out(site, build::take(value))),
            (Known::Yield, false, _) => {
                fail("`yield_!` takes one value; for several, yield a tuple")
            }
            (Known::YieldFrom, true, _) => fail(
                "`yield_from!` is for generators; to run another coroutine, write `yield_!(other(..))`",
            ),
            (Known::YieldFrom, _, [_]) if !types::is_unit(&self.env.context.args.resume) => fail(
                "this generator is resumed with values, so the inner one needs a first: `yield_from!(inner, first_value)`",
            ),
            (Known::YieldFrom, _, [inner]) => {
                Ok(self.delegate(site, build::take(inner), build::unit(span)))
            }
            (Known::YieldFrom, _, [inner, first]) => {
                Ok(self.delegate(site, build::take(inner), build::take(first)))
            }
            (Known::YieldFrom, ..) => fail(
                "`yield_from!` takes a generator, and perhaps the value to resume it with first",
            ),
            (_, false, _) => fail(&format!(
                "`{word}!` needs a scheduler; use `#[co::coroutine]`, or a `while` loop around a `yield_!`"
            )),
            (_, _, [Expr::Closure(closure)]) => Err(syn::Error::new_spanned(
                closure.inputs_begin,
                format!("`{word}!` takes the condition itself; remove the `||`"),
            )),
            (_, _, [condition]) => Ok(self.poll(
                site,
                build::take(condition),
                known == Known::WaitUntil,
                value,
            )),
            _ => fail(&format!(
                "`{word}!` takes one condition, as in `{word}!(game.landed)`"
            )),
        }
    }

    fn state_name(&mut self, label: syn::Lifetime) -> Ident {
        let name = label.ident.to_string();
        let is_positional = name
            .strip_prefix("Yield")
            .is_some_and(|rest| rest.starts_with(char::is_numeric));
        if is_positional
            || ["Start", "Done", "_", "self", "Self", "super", "crate"].contains(&name.as_str())
        {
            self.env.errors.on(
                &label,
                format!("a state cannot be named `{label}`; choose another name"),
            );
        } else if self
            .yields
            .iter()
            .any(|earlier| earlier.name.as_ref() == Some(&label.ident))
        {
            self.env.errors.on(
                &label,
                format!("two states are named `{label}`; a save could not tell them apart"),
            );
        }
        label.ident
    }

    fn suspend(&mut self, site: Site, operand: Operand, protocol: Protocol) -> Expr {
        let Site {
            name,
            span,
            source,
            call,
        } = site;
        let args = &self.env.context.args;
        let on_cancel = self.pending.and_then(|_| self.env.route(Goal::Cancel));
        self.push(Kind::Yield(YieldId(self.yields.len())));
        let ty = (protocol == Protocol::Direct).then_some(&args.resume);
        let has_value = protocol != Protocol::Plain && !ty.is_some_and(types::is_unit);
        let reply = has_value.then(|| self.fresh_name("reply", span));
        let result = reply
            .clone()
            .map(|reply| self.declare_temporary(reply, "reply"));
        if let (Some(result), Some(ty)) = (result, ty) {
            let local = &mut self.locals()[result];
            (local.shape, local.ty) = (shapes::of_type(ty), Some(ty.clone()));
        }
        self.yields.push(Yield {
            name,
            span,
            source,
            call,
            operand,
            protocol,
            result,
            on_cancel,
            returns_beats: false,
        });
        reply.map_or_else(|| build::unit(span), build::name)
    }

    fn hand_out(&mut self, site: Site, value: Expr) -> Expr {
        let ty = &self.env.context.args.yields;
        let value = self.typed_value(value, ty);
        let operand = Operand::Local(self.temporary("yielded", Some(ty), value).0);
        self.suspend(site, operand, Protocol::Direct)
    }

    /// Like `value`, but the branches of an `if` or a `match` coerce to `ty`.
    fn typed_value(&mut self, value: Expr, ty: &syn::Type) -> Expr {
        let span = value.span();
        if value.needs_lowering() && matches!(value, Expr::If(_) | Expr::Match(_) | Expr::Block(_))
        {
            return self.finished_value(value, Some(ty), span);
        }
        self.value(value)
    }

    fn delegate(&mut self, site: Site, mut inner: Expr, mut first: Expr) -> Expr {
        self.operands(vec![
            (&mut inner, super::hoist::Role::Moved),
            (&mut first, super::hoist::Role::Moved),
        ]);
        let inner = self.temporary("inner", None, inner).0;
        let first = self
            .temporary("first", Some(&self.env.context.args.resume), first)
            .0;
        self.suspend(site, Operand::Local(inner), Protocol::Delegate(first))
    }

    fn poll(&mut self, site: Site, condition: Expr, ends_when: bool, value: Option<Expr>) -> Expr {
        let span = site.span;
        let wait = if condition.needs_lowering() {
            Operand::Constant(code!(__co::begin_polling()))
        } else {
            Operand::Polled
        };
        let slot = value.is_some().then(|| self.slot("value", None, span));
        self.repeat(None, None, |lowerer, exit| {
            lowerer.suspend(site, wait, Protocol::Direct);
            let end: super::branches::Fill<'_, '_> = Box::new(|lowerer| {
                if let Some((slot, value)) = slot.clone().zip(value) {
                    lowerer.put(&Dest::Local(slot), value);
                }
                lowerer.jump(exit);
            });
            let go_on: super::branches::Fill<'_, '_> = Box::new(|_| {});
            let (then, otherwise) = if ends_when {
                (end, go_on)
            } else {
                (go_on, end)
            };
            lowerer.conditional(condition, then, otherwise);
        });
        slot.map_or_else(|| build::unit(span), build::name)
    }

    fn wait_for(&mut self, site: Site, mut operand: Expr) -> syn::Result<Expr> {
        if let Some(literal) = number(&operand) {
            if let Lit::Int(whole) = literal
                && !whole.suffix().starts_with('f')
            {
                let digits = whole.base10_digits();
                let message = format!(
                    "`{digits}` could mean seconds or ticks; write `{digits}.0` for seconds, or `ticks({digits})`"
                );
                return Err(syn::Error::new_spanned(operand, message));
            }
            return Ok(self.suspend(
                site,
                Operand::Constant(code!(__co::seconds(#operand))),
                Protocol::Direct,
            ));
        }
        let (is_beat, mut beats) = (is_beat(&operand), Vec::new());
        lend_beats(&mut operand, &mut beats);
        let operand = self.value(operand);
        let args = &self.env.context.args;
        let (is_named, private) = (args.name.is_some(), &args.private);
        let ty = (is_named && is_beat).then(|| Type::Verbatim(code!(#private::LentBeat)));
        let local = self.temporary("wait", ty.as_ref(), operand).0;
        let is_duration = |ty| {
            types::is_primitive(ty)
                || types::last_name(ty).is_some_and(|name| name == "Duration" || name == "Wait")
        };
        let wait = &self.env.scopes.locals[local];
        let is_plain =
            is_named && (wait.shape == Shape::Scalar || wait.ty.as_ref().is_none_or(is_duration));
        let span = site.span;
        let reply = self.suspend(
            site,
            Operand::Local(local),
            if is_plain {
                Protocol::Plain
            } else {
                Protocol::Stored
            },
        );
        if let (false, Some(this)) = (beats.is_empty() || is_plain, self.yields.last_mut()) {
            this.returns_beats = true;
            self.return_beats(beats, span);
        }
        Ok(reply)
    }

    fn return_beats(&mut self, beats: Vec<Expr>, span: Span) {
        let world = &self.env.context.signature.world_type;
        let beats = Expr::Array(syn::ExprArray {
            attrs: Vec::new(),
            bracket_token: Default::default(),
            elems: beats.into_iter().collect(),
        });
        let mut code = self.env.scrutinee(&mut build::reference(beats, true, span));
        let beats = code.tokens;
        let kept = match self.env.context.args.name {
            Some(_) => code_at!(span=> __co::Yieldable::<#world, _>::keep(waiting)),
            None => code_at!(span=> waiting),
        };
        code.tokens = code_at!(span=> __co::return_beats::<#world, _>(#kept, #beats););
        // It must stay beside the yield, where `waiting` is in scope.
        code.unique = true;
        self.push(Kind::Code(code, Vec::new()));
    }
}

fn number(operand: &Expr) -> Option<&Lit> {
    match bare(operand) {
        Expr::Lit(syn::ExprLit {
            lit: literal @ (Lit::Int(_) | Lit::Float(_)),
            ..
        }) => Some(literal),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => number(&unary.expr),
        _ => None,
    }
}

fn is_beat(operand: &Expr) -> bool {
    match bare(operand) {
        Expr::Reference(borrow) => borrow.mutability.is_some(),
        Expr::MethodCall(call) => call.method == "at" && is_beat(&call.receiver),
        _ => false,
    }
}

/// A machine cannot hold `&mut beat`, so the wait gets a copy, which is written back when it ends.
fn lend_beats(operand: &mut Expr, beats: &mut Vec<Expr>) {
    match bare_mut(operand) {
        Expr::Reference(borrow)
            if borrow.mutability.is_some()
                && Place::of(&borrow.expr).is_some_and(|place| !place.is_indexed()) =>
        {
            let span = generated_at(borrow.and_token.span);
            let borrow = Expr::Reference(borrow.clone());
            beats.push(borrow.clone());
            *operand = build::call(code_at!(span=> __co::lend_beat), [borrow], span);
        }
        Expr::MethodCall(call) if call.method == "at" => lend_beats(&mut call.receiver, beats),
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter_mut().for_each(|part| lend_beats(part, beats));
        }
        Expr::Call(call)
            if shapes::is_named(
                &call.func,
                &["join", "race", "timeout", "join_all", "race_all"],
            ) =>
        {
            call.args
                .iter_mut()
                .for_each(|part| lend_beats(part, beats));
        }
        _ => {}
    }
}

fn source(mac: &Macro, sites: &Sites) -> String {
    let written = mac
        .delimiter
        .span()
        .join()
        .source_text()
        .filter(|text| text.starts_with(['(', '[', '{']));
    let arguments = written.unwrap_or_else(|| format!("({})", sites.restore(mac.tokens.clone())));
    let line = arguments.split_whitespace().collect::<Vec<_>>().join(" ");
    let name = macros::name(mac);
    match line.char_indices().nth(SOURCE_LENGTH) {
        Some((end, _)) => format!("{name}!{} ..)", &line[..end]),
        None => format!("{name}!{line}"),
    }
}
