//! What the text of a yield tells of its wait.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Macro, Type};

use super::cutter::Cutter;
use super::outline::Line;
use crate::syntax::macros::{self, Arguments, Known, Suspension};
use crate::syntax::place::bare;
use crate::syntax::{tokens, types};

/// A kind of wait: the name of its constant in the runtime, and its letter in an outline.
pub type Kind = (&'static str, char);

pub const TIMER: Kind = ("TIMER", 't');
pub const PAUSE: Kind = ("PAUSE", 't');
pub const CONDITION: Kind = ("CONDITION", 'c');
pub const NESTED: Kind = ("NESTED", 'n');
pub const LANDING: Kind = ("LANDING", 'l');
pub const VALUE: Kind = ("VALUE", 'v');
const TWEEN: Kind = ("TWEEN", 'w');
const TIMEOUT: Kind = ("TIMEOUT", 'o');
const SIGNAL: Kind = ("SIGNAL", 's');

/// By the name of a function, a macro or a type.
fn kind_called(name: &str) -> Option<Kind> {
    Some(match name {
        "next_tick" | "ticks" | "seconds" | "unscaled_seconds" | "Duration" => TIMER,
        "Every" | "LentBeat" => ("BEAT", 'b'),
        "until" => CONDITION,
        "tween" => TWEEN,
        "Signal" => SIGNAL,
        "TaskHandle" | "TaskHandleAt" => ("HANDLE", 'h'),
        "join" | "Join" => ("JOIN", 'j'),
        "join_all" | "JoinAll" => ("JOIN_ALL", 'J'),
        "race" | "Race" => ("RACE", 'r'),
        "race_all" | "RaceAll" => ("RACE_ALL", 'R'),
        "timeout" | "Timeout" => TIMEOUT,
        _ => return None,
    })
}

/// What is yielded, if that is one thing.
pub struct Operand(Option<Expr>);

impl Operand {
    pub fn of(call: &Macro) -> Self {
        let inside = Suspension::parse(call).ok();
        let inside = inside.filter(|_| Known::of(call) == Some(Known::Yield));
        Self(inside.and_then(|mut it| it.operands.pop()))
    }

    /// Whether it is `x.at(..)`, where `x` is not written as a timer. A signal then has a timer's type.
    pub fn is_placed(&self) -> bool {
        (self.0.as_ref()).is_some_and(|it| {
            receiver_of_at(it).is_some() && written_kind(it).is_none_or(|kind| kind != TIMER)
        })
    }

    /// The function, macro or type that makes it.
    pub fn callee(&self) -> Option<TokenStream> {
        callee(self.0.as_ref()?).map(ToTokens::to_token_stream)
    }

    /// Adds to the `line` of its yield what the runtime compares of it.
    pub(super) fn describe(&self, cutter: &Cutter<'_>, line: &mut Line) {
        let parts = self.written_parts();
        let described: Vec<_> = parts.iter().map(|it| it.describe(cutter)).collect();
        line.set("parts", described.join(","));
        // The hashes that each part would have as a yield of its own, unless that is a bare pause.
        let acting =
            (parts.iter()).filter(|it| !it.is_limit && written_kind(&it.expr) != Some(TIMER));
        let all = self.0.iter().chain(parts.iter().map(|it| &it.expr));
        let wrapped = all.flat_map(|it| cutter.wrapped(it, true));
        let alone = acting.map(|it| &it.expr).chain(wrapped).map(|expr| {
            let words = cutter.words(code!(yield_ #expr));
            format!("{}/{}", words.exact(), words.numbers_aside())
        });
        line.set("alone", alone.collect::<Vec<_>>().join(","));
        let segments = self.0.iter().filter_map(callee).flat_map(|it| &it.segments);
        let types: TokenStream = segments.map(|it| it.arguments.to_token_stream()).collect();
        if !types.is_empty() {
            line.set("types", cutter.words(types).exact());
        }
        line.flag("acts", self.acts());
        line.flag("sole", self.is_constant());
    }

    /// Whether it calls anything but the functions that make a timer.
    fn acts(&self) -> bool {
        struct Find(bool);

        impl Visit<'_> for Find {
            fn visit_expr(&mut self, expr: &Expr) {
                let is_call = matches!(expr, Expr::Call(_) | Expr::MethodCall(_));
                self.0 |= is_call && written_kind(expr) != Some(TIMER);
                visit::visit_expr(self, without_point(expr));
            }
        }

        let mut find = Find(false);
        (self.0.iter()).for_each(|it| find.visit_expr(without_point(it)));
        find.0
    }

    /// Whether it is just one constant, or a signal that is written out.
    fn is_constant(&self) -> bool {
        (self.0.as_ref()).is_some_and(|it| match bare(without_point(it)) {
            Expr::Path(it) => is_constant(&it.path),
            Expr::Call(call) => is_constant_signal(call),
            _ => false,
        })
    }

    /// Whether it could be a signal or a handle, which the scheduler holds as it was.
    pub fn may_be_woken(&self) -> bool {
        (self.0.as_ref()).is_some_and(|it| written_kind(it).is_none_or(|kind| kind == SIGNAL))
    }

    /// Under `name =` the type of a wait that is not stored is lost, so a constant counts as a signal.
    pub fn plain_kind(&self) -> Kind {
        let is_signal = |operand: &Expr| match bare(operand) {
            Expr::Path(it) => is_constant(&it.path) && !tokens::contains_word(it, "Duration"),
            other => written_kind(other) == Some(SIGNAL),
        };
        match self.is_placed() || self.0.as_ref().is_some_and(is_signal) {
            true => SIGNAL,
            false => TIMER,
        }
    }

    /// The parts of the combinators that are written in it.
    fn written_parts(&self) -> Vec<Part> {
        let (mut open, mut listed) = (Vec::new(), Vec::new());
        open.extend(self.0.clone().map(|whole| (String::new(), whole)));
        while let Some((path, whole)) = open.pop() {
            for (nth, expr) in parts(&whole).into_iter().enumerate() {
                let path = format!("{path}{}{nth}", if path.is_empty() { "" } else { "." });
                let is_limit = nth == 0 && written_kind(&whole) == Some(TIMEOUT);
                open.push((path.clone(), expr.clone()));
                listed.push(Part {
                    path,
                    expr,
                    is_limit,
                });
            }
        }
        listed
    }

    /// How many of it and of those parts are an `until!` or a `tween!`.
    pub fn polled(&self) -> usize {
        let parts = self.written_parts();
        let all = self.0.iter().chain(parts.iter().map(|it| &it.expr));
        let is_polled = |it: &&Expr| matches!(written_kind(it), Some(CONDITION | TWEEN));
        all.filter(is_polled).count()
    }

    /// Whether one of those parts looks like an instruction (a variable, or made by a type's name),
    /// and has a string or a constant in it, or could get one since the function `has_text`.
    pub fn may_have_worded_instruction(&self, has_text: bool) -> bool {
        let is_worded = |token: &TokenTree| match token {
            TokenTree::Literal(it) => it.to_string().contains('"'),
            TokenTree::Ident(word) => is_constant(&word.clone().into()),
            _ => false,
        };
        self.written_parts().iter().any(|Part { expr: part, .. }| {
            let is_worded = has_text || tokens::any(part.to_token_stream(), is_worded);
            is_worded && written_kind(part).is_none() && is_like_instruction(part)
        })
    }
}

/// A part of a combinator.
struct Part {
    /// Its position in each combinator around it.
    path: String,
    expr: Expr,
    /// Whether it is the timer of a `timeout`.
    is_limit: bool,
}

impl Part {
    /// `path=kind=text=exact=type=maker`. The numbers of a timer do not tell which it is.
    fn describe(&self, cutter: &Cutter<'_>) -> String {
        let (kind, words) = (written_kind(&self.expr), cutter.words(&self.expr));
        let text = words.numbers_aside();
        let exact = Some(words.exact()).filter(|it| kind != Some(TIMER) && *it != text);
        let (letter, is_foreign) = (kind.map(|it| it.1.into()), kind.is_none());
        let ty = callee(&self.expr).and_then(type_in).filter(|_| is_foreign);
        let ty = ty.map(|it| cutter.words(it).exact());
        let maker = (cutter.maker(&self.expr)).filter(|_| is_foreign && !self.is_limit);
        let fields = [
            Some(self.path.clone()),
            letter,
            Some(text),
            exact,
            ty,
            maker,
        ];
        let fields = fields.map(Option::unwrap_or_default).join("=");
        fields.trim_end_matches('=').into()
    }
}

/// The first of its segments that is written as a type is.
fn type_in(path: &syn::Path) -> Option<&Ident> {
    let mut names = path.segments.iter().map(|it| &it.ident);
    names.find(|it| it.to_string().starts_with(char::is_uppercase))
}

fn is_like_instruction(part: &Expr) -> bool {
    match bare(part) {
        Expr::Struct(_) => true,
        Expr::Path(it) => !is_constant(&it.path),
        Expr::MethodCall(call) => is_like_instruction(&call.receiver),
        Expr::Call(_) => callee(part).and_then(type_in).is_some(),
        _ => false,
    }
}

/// That of an operand which a machine with a name stores whole, or else the name of its type.
pub fn kind_of_type(ty: Option<&Type>) -> Result<Kind, String> {
    let name = ty.and_then(|ty| match ty {
        // The compiler spells the type of a lent beat itself.
        Type::Verbatim(path) => Some(path.clone().into_iter().last()?.to_string()),
        written => types::last_name(written),
    });
    (name.as_deref().and_then(kind_called)).ok_or(name.unwrap_or_default())
}

pub(super) fn callee(operand: &Expr) -> Option<&syn::Path> {
    match bare(operand) {
        Expr::Call(call) => match &*call.func {
            Expr::Path(function) => Some(&function.path),
            _ => None,
        },
        Expr::Struct(value) => Some(&value.path),
        Expr::Macro(call) => Some(&call.mac.path),
        Expr::MethodCall(call) => callee(&call.receiver),
        _ => None,
    }
}

/// Whether it calls a function that is not a type's, nor one of this library's.
pub(super) fn may_be_a_script(value: &Expr) -> bool {
    let is_call = matches!(bare(value), Expr::Call(_)) && written_kind(value).is_none();
    is_call && !is_like_instruction(value)
}

/// Whether it is `Signal::named("..")` or `Signal::new(7)`.
pub(super) fn is_constant_signal(call: &syn::ExprCall) -> bool {
    let Expr::Path(function) = &*call.func else {
        return false;
    };
    let is_fixed = |argument| match bare(argument) {
        Expr::Path(it) => is_constant(&it.path),
        other => matches!(other, Expr::Lit(_)),
    };
    let owner = function.path.segments.iter().rev().nth(1);
    owner.is_some_and(|owner| owner.ident == "Signal") && call.args.iter().all(is_fixed)
}

/// `x`, if it is `x.at(..)`.
pub(super) fn without_point(operand: &Expr) -> &Expr {
    receiver_of_at(operand).unwrap_or(operand)
}

pub(super) fn is_constant(path: &syn::Path) -> bool {
    (path.segments.last()).is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
}

fn receiver_of_at(operand: &Expr) -> Option<&Expr> {
    match bare(operand) {
        Expr::MethodCall(call) if call.method == "at" => Some(&call.receiver),
        _ => None,
    }
}

fn written_kind(operand: &Expr) -> Option<Kind> {
    match bare(operand) {
        Expr::Lit(it) if matches!(it.lit, Lit::Float(_) | Lit::Int(_)) => Some(TIMER),
        Expr::Macro(call) => kind_called(&macros::name(&call.mac)),
        Expr::Call(_) => (callee(operand)?.segments.iter().rev().take(2))
            .find_map(|segment| kind_called(&segment.ident.to_string())),
        other => written_kind(receiver_of_at(other)?),
    }
}

pub(super) fn parts(operand: &Expr) -> Vec<Expr> {
    let (Expr::Call(call), Some((_, letter))) = (bare(operand), written_kind(operand)) else {
        return Vec::new();
    };
    match (letter, call.args.first().map(bare)) {
        ('o', _) => call.args.iter().cloned().collect(),
        ('j' | 'r', Some(Expr::Tuple(all))) => all.elems.iter().cloned().collect(),
        ('J' | 'R', Some(Expr::Array(all))) => all.elems.iter().cloned().collect(),
        ('J' | 'R', Some(Expr::Macro(all))) if all.mac.path.is_ident("vec") => {
            Arguments::parse(all.mac.tokens.clone()).map_or(Vec::new(), |it| it.list)
        }
        _ => Vec::new(),
    }
}
