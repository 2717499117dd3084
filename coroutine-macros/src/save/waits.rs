//! What the text of a yield tells of its wait.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Macro, Type};

use super::words::Words;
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

    /// The type arguments that are written on that.
    pub fn type_arguments(&self) -> Option<TokenStream> {
        let all = callee(self.0.as_ref()?)?
            .segments
            .iter()
            .map(|it| &it.arguments);
        let written: TokenStream = all.map(ToTokens::to_token_stream).collect();
        (!written.is_empty()).then_some(written)
    }

    /// Whether it calls anything but the functions that make a timer.
    pub fn acts(&self) -> bool {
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
    pub fn is_constant(&self) -> bool {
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
            Expr::Path(path) => {
                is_constant(&path.path)
                    && !tokens::contains_word(path.to_token_stream(), "Duration")
            }
            other => written_kind(other) == Some(SIGNAL),
        };
        match self.is_placed() || self.0.as_ref().is_some_and(is_signal) {
            true => SIGNAL,
            false => TIMER,
        }
    }

    /// The parts of the combinators that are written in it, each with its path.
    fn written_parts(&self) -> Vec<(String, Expr)> {
        let (mut open, mut listed) = (Vec::new(), Vec::new());
        open.extend(self.0.clone().map(|whole| (String::new(), whole)));
        while let Some((path, whole)) = open.pop() {
            for (nth, part) in parts(&whole).into_iter().enumerate() {
                let path = format!("{path}{}{nth}", if path.is_empty() { "" } else { "." });
                listed.push((path.clone(), part.clone()));
                open.push((path, part));
            }
        }
        listed
    }

    /// `path=kind=text=exact=type=maker` for each of those. The numbers of a timer do not tell which it is.
    pub fn parts(
        &self,
        restore: &dyn Fn(TokenStream) -> TokenStream,
        maker: &dyn Fn(&Expr) -> Option<String>,
    ) -> String {
        let wholes: BTreeMap<_, _> = (self.written_parts().into_iter())
            .chain(self.0.clone().map(|whole| (String::new(), whole)))
            .map(|(path, whole)| (path, written_kind(&whole)))
            .collect();
        let describe = |(path, part): (String, Expr)| {
            let (kind, words) = (
                written_kind(&part),
                Words::of(restore(part.to_token_stream())),
            );
            let mut hashes = vec![words.numbers_aside()];
            hashes.extend((kind != Some(TIMER)).then(|| words.exact()));
            hashes.dedup();
            let is_type = |name: &&Ident| name.to_string().starts_with(char::is_uppercase);
            let made_by =
                callee(&part).and_then(|it| it.segments.iter().map(|it| &it.ident).find(is_type));
            if let (Some(name), None) = (made_by, kind) {
                hashes.resize(2, String::new());
                hashes.push(Words::of(name.to_token_stream()).exact());
            }
            let (whole, nth) = path.rsplit_once('.').unwrap_or(("", &path));
            let is_limit = nth == "0" && wholes[whole] == Some(TIMEOUT);
            if let Some(maker) = maker(&part).filter(|_| kind.is_none() && !is_limit) {
                hashes.resize(3, String::new());
                hashes.push(maker);
            }
            let kind: String = kind.iter().map(|kind| kind.1).collect();
            format!("{path}={kind}={}", hashes.join("="))
        };
        let parts: Vec<_> = self.written_parts().into_iter().map(describe).collect();
        parts.join(",")
    }

    /// How many of it and of those parts are an `until!` or a `tween!`.
    pub fn polled(&self) -> usize {
        let parts = self.written_parts();
        let all = self.0.iter().chain(parts.iter().map(|(_, part)| part));
        all.filter(|it| matches!(written_kind(it), Some(CONDITION | TWEEN)))
            .count()
    }

    /// Whether one of those parts looks like an instruction (a variable, or made by a type's name),
    /// and has a string or a constant in it, or could get one since the function `has_text`.
    pub fn may_have_worded_instruction(&self, has_text: bool) -> bool {
        self.written_parts().iter().any(|(_, part)| {
            let mut is_worded = has_text;
            tokens::for_each(part.to_token_stream(), &mut |token, _| {
                is_worded |= match token {
                    TokenTree::Literal(it) => it.to_string().contains('"'),
                    TokenTree::Ident(word) => is_constant(&word.clone().into()),
                    _ => false,
                };
            });
            is_worded && written_kind(part).is_none() && is_like_instruction(part)
        })
    }
}

fn is_like_instruction(part: &Expr) -> bool {
    match bare(part) {
        Expr::Struct(_) => true,
        Expr::Path(it) => !is_constant(&it.path),
        Expr::MethodCall(call) => is_like_instruction(&call.receiver),
        Expr::Call(call) => matches!(&*call.func, Expr::Path(it) if it.path.segments.iter()
            .any(|segment| segment.ident.to_string().starts_with(char::is_uppercase))),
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

fn callee(operand: &Expr) -> Option<&syn::Path> {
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
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => (path.path.segments.iter().rev().take(2))
                .find_map(|segment| kind_called(&segment.ident.to_string())),
            _ => None,
        },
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
