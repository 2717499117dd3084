//! `yield_!`, `yield_from!`, `wait_until!`, `wait_while!` and `landing!`.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Macro, Type, UnOp};

use super::Lowerer;
use super::branches::nothing;
use super::hoist::Role;
use crate::effects::{Dest, Goal};
use crate::ir::{Kind, Operand, Protocol, Shape, Yield, YieldId};
use crate::syntax::build::{self, take};
use crate::syntax::macros::{self, Known, Suspension};
use crate::syntax::place::{Place, bare, bare_mut, is_named};
use crate::syntax::search::Search;
use crate::syntax::{tokens, types};

/// The longest quotation of a yield in a doc line or a diagram.
const SOURCE_LENGTH: usize = 72;

const COMBINATORS: [&str; 5] = ["join", "race", "timeout", "join_all", "race_all"];

impl Lowerer<'_> {
    /// Pushes the yield, and returns what it evaluates to.
    pub(super) fn suspension(&mut self, mac: &Macro, known: Known) -> syn::Result<Expr> {
        let (mut inside, mut call) = (Suspension::parse(mac)?, mac.clone());
        let (span, word, args) = (mac.path.span(), macros::name(mac), &self.env.context.args);
        call.tokens = self.env.sites.restore(call.tokens);
        let this = Yield {
            name: inside.name.map(|name| self.state_name(name)),
            span,
            source: source(&call),
            call,
            operand: Operand::Constant(code!(__co::next_tick())),
            protocol: Protocol::Direct,
            result: None,
            on_cancel: None,
            kept: Vec::new(),
            returns_beats: false,
            beats: Vec::new(),
        };
        let fail = |message: &str| Err(syn::Error::new_spanned(mac, message));
        if inside.value.is_some() && known != Known::WaitUntil {
            return fail(&format!(
                "`{word}!` takes no `=>`; for a condition that gives a value, write `wait_until!(test => value)`"
            ));
        }
        match (known, args.is_coroutine(), &mut inside.operands[..]) {
            // It is a yield that is never reached. So it has a state, which only a load enters.
            (Known::Landing, true, []) => {
                let suspend = Box::new(|lowerer: &mut Self| _ = lowerer.suspend(this));
                self.conditional(build::boolean(false), suspend, nothing());
                Ok(build::unit(mac.span()))
            }
            (Known::Landing, _, []) => {
                fail("`landing!` needs a scheduler; in a generator, name a `yield_!` instead")
            }
            (Known::Landing, ..) => fail("`landing!` takes only a name, as in `landing!('ask)`"),
            (Known::Yield, true, []) => Ok(self.suspend(this)),
            (Known::Yield, true, [operand]) => self.wait_for(this, take(operand)),
            (Known::Yield, true, _) => fail(
                "`yield_!` takes one thing to wait for; for several, write `join((a, b))` or `race((a, b))`",
            ),
            (Known::Yield, _, []) => Ok(self.hand_out(this, build::unit(span))),
            (Known::Yield, _, [value]) => Ok(self.hand_out(this, take(value))),
            (Known::Yield, ..) => fail("`yield_!` takes one value; for several, yield a tuple"),
            (Known::YieldFrom, true, _) => fail(
                "`yield_from!` is for generators; to run another coroutine, write `yield_!(other(..))`",
            ),
            (Known::YieldFrom, _, [_]) if !types::is_unit(&args.resume) => fail(
                "this generator is resumed with values, so the inner one needs a first: `yield_from!(inner, first_value)`",
            ),
            (Known::YieldFrom, _, [inner]) => {
                Ok(self.delegate(this, inner, &mut build::unit(span)))
            }
            (Known::YieldFrom, _, [inner, first]) => Ok(self.delegate(this, inner, first)),
            (Known::YieldFrom, ..) => fail(
                "`yield_from!` takes a generator, and perhaps the value to resume it with first",
            ),
            (_, false, _) => fail(&format!(
                "`{word}!` needs a scheduler; use `#[co::coroutine]`, or a `while` loop around a `yield_!`"
            )),
            (_, _, [Expr::Closure(closure)]) => {
                let message = format!("`{word}!` takes the condition itself; remove the `||`");
                Err(syn::Error::new_spanned(closure.inputs_begin, message))
            }
            (_, _, [test]) => Ok(self.poll(this, take(test), known, inside.value)),
            _ => fail(&format!(
                "`{word}!` takes one condition, as in `{word}!(game.landed)`"
            )),
        }
    }

    fn state_name(&mut self, label: syn::Lifetime) -> Ident {
        let (name, mut earlier) = (label.ident.to_string(), self.body.yields.iter());
        let is_positional = name.starts_with("Yield") && name[5..].starts_with(char::is_numeric);
        if is_positional
            || ["Start", "Done", "_", "self", "Self", "super", "crate"].contains(&&*name)
        {
            let message = format!("a state cannot be named `{label}`; choose another name");
            self.env.errors.on(&label, message);
        } else if earlier.any(|it| it.name.as_ref() == Some(&label.ident)) {
            let message =
                format!("two states are named `{label}`; a save could not tell them apart");
            self.env.errors.on(&label, message);
        }
        label.ident
    }

    fn suspend(&mut self, mut this: Yield) -> Expr {
        this.on_cancel = self.pending.and_then(|_| self.env.route(Goal::Cancel));
        let id = YieldId(self.body.yields.len());
        // Released saves lack these, so a script that is saved has to ask for them.
        if !self.env.context.derives.has_serde() {
            let kept = self.panic_needs.kept.iter().filter(|it| it.0 == id);
            this.kept = kept.filter_map(|it| self.env.local_of(it.1)).collect();
        }
        self.push(Kind::Yield(id));
        let ty = (this.protocol == Protocol::Direct).then_some(&self.env.context.args.resume);
        if this.protocol != Protocol::Plain && !ty.is_some_and(types::is_unit) {
            let reply = self.fresh_name("reply", this.span);
            let reply = self.declare_temporary(reply, "reply");
            self.env.locals[reply].set_type(ty.cloned());
            this.result = Some(reply);
        }
        let value = (this.result).map_or(build::unit(this.span), |it| self.name_of(it));
        self.body.yields.push(this);
        value
    }

    fn hand_out(&mut self, mut this: Yield, value: Expr) -> Expr {
        let ty = Some(&self.env.context.args.yields);
        // The branches of an `if` or a `match` have to coerce to that type.
        let branches = matches!(value, Expr::If(_) | Expr::Match(_) | Expr::Block(_));
        let value = match branches && value.needs_lowering() {
            true => self.branching_value(value, ty),
            false => self.value(value),
        };
        this.operand = Operand::Local(self.temporary("yielded", ty, value));
        self.suspend(this)
    }

    fn delegate(&mut self, mut this: Yield, inner: &mut Expr, first: &mut Expr) -> Expr {
        self.operands(vec![(inner, Role::Moved), (first, Role::Moved)]);
        let ty = Some(&self.env.context.args.resume);
        this.operand = Operand::Local(self.nested_call("inner", None, take(inner)));
        this.protocol = Protocol::Delegate(self.temporary("first", ty, take(first)));
        self.suspend(this)
    }

    fn poll(&mut self, mut this: Yield, test: Expr, known: Known, value: Option<Expr>) -> Expr {
        this.operand = match test.needs_lowering() {
            true => Operand::Constant(code!(__co::begin_polling())),
            false => Operand::Polled,
        };
        let span = this.span;
        let late = value.is_some().then(|| self.late_let("value", None, span));
        self.repeat(None, None, |lowerer, exit| {
            lowerer.suspend(this);
            let end = Box::new(|lowerer: &mut Self| {
                if let Some((late, value)) = late.clone().zip(value) {
                    lowerer.put(&Dest::Local(late), value);
                }
                lowerer.jump(exit);
            });
            match known {
                Known::WaitUntil => lowerer.conditional(test, end, nothing()),
                _ => lowerer.conditional(test, nothing(), end),
            }
        });
        late.map_or_else(|| build::unit(span), build::name)
    }

    fn wait_for(&mut self, mut this: Yield, mut operand: Expr) -> syn::Result<Expr> {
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
            this.operand = Operand::Constant(code!(__co::seconds(#operand)));
            return Ok(self.suspend(this));
        }
        let (is_beat, mut beats) = (is_beat(&operand), Vec::new());
        lend_beats(&mut operand, &mut beats);
        let operand = self.value(operand);
        let args = &self.env.context.args;
        let (is_named, private) = (args.name.is_some(), &args.private);
        let ty = (is_named && is_beat).then(|| Type::Verbatim(code!(#private::LentBeat)));
        let local = self.nested_call("wait", ty.as_ref(), operand);
        let is_duration = |ty| {
            types::is_primitive(ty)
                || matches!(types::last_name(ty).as_deref(), Some("Duration" | "Wait"))
        };
        let (wait, span) = (&self.env.locals[local], this.span);
        (this.operand, this.protocol) = (Operand::Local(local), Protocol::Stored);
        if is_named && (wait.shape == Shape::Scalar || wait.ty.as_ref().is_none_or(is_duration)) {
            this.protocol = Protocol::Plain;
            beats.clear();
        }
        (this.returns_beats, this.beats) = (!beats.is_empty(), self.env.free_in(code!(#(#beats)*)));
        let reply = self.suspend(this);
        if !beats.is_empty() {
            self.return_beats(beats, span);
        }
        Ok(reply)
    }

    fn return_beats(&mut self, beats: Vec<Expr>, span: Span) {
        let world = &self.env.context.signature.world_type;
        let mut beats = build::reference(build::array(beats.into_iter()), true, span);
        let mut code = self.env.expression(&mut beats);

        let kept = match self.env.context.args.name {
            Some(_) => code_at!(span=> __co::Yieldable::<#world, _>::keep(waiting)),
            None => code_at!(span=> waiting),
        };
        code.tokens = code_at!(span=> __co::return_beats::<#world, _>(#kept, #beats););
        // It must stay beside the yield, where `waiting` is in scope.
        code.unique = true;
        self.push_code(code);
    }
}

fn number(operand: &Expr) -> Option<&Lit> {
    match bare(operand) {
        Expr::Lit(it) if matches!(it.lit, Lit::Int(_) | Lit::Float(_)) => Some(&it.lit),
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
            let (span, borrow) = (borrow.and_token.span, Expr::Reference(borrow.clone()));
            beats.push(borrow.clone());
            *operand = build::call(code!(lend_beat), [borrow], span);
        }
        Expr::MethodCall(call) if call.method == "at" => lend_beats(&mut call.receiver, beats),
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter_mut().for_each(|part| lend_beats(part, beats));
        }
        Expr::Call(call) if is_named(&call.func, &COMBINATORS) => {
            call.args.iter_mut().for_each(|it| lend_beats(it, beats))
        }
        _ => {}
    }
}

fn source(mac: &Macro) -> String {
    let line = tokens::as_written(mac.delimiter.span().join(), || mac.tokens.clone());
    let name = macros::name(mac);
    match line.char_indices().nth(SOURCE_LENGTH) {
        Some((end, _)) => format!("{name}!{} ..)", &line[..end]),
        None => format!("{name}!{line}"),
    }
}
