//! The head of a `for` over a borrow, as the steps that make its iterator.

use proc_macro2::Ident;
use syn::{Expr, Type};

use super::place::{self, Step, bare};

pub enum Recipe<'e> {
    Source(Source<'e>),
    Range(&'e syn::ExprRange),
    /// The adapter's method, and its count if it takes one.
    Adapted(Box<Recipe<'e>>, &'e Ident, Option<&'e Expr>),
    /// `zip` or `chain`.
    Joined(Box<Recipe<'e>>, &'e Ident, Box<Recipe<'e>>),
}

/// A place, and the way in which it is borrowed.
pub struct Source<'e> {
    /// The name or the value that the place is a part of.
    pub base: &'e Expr,
    pub steps: Vec<Step<'e>>,
    pub access: Access<'e>,
}

#[derive(Clone, Copy)]
pub enum Access<'e> {
    /// The one borrow of a `let`, with its annotation.
    Once { mutable: bool, ty: Option<&'e Type> },
    /// `&place` or `&mut place`.
    Elements { mutable: bool },
    /// A name alone, which may be that of a constant slice.
    Itself,
    /// A method that gives an iterator, with its size if it takes one.
    Method(&'e Ident, Gives, Option<&'e Expr>),
}

/// What a standard method gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    /// The elements of a list, or the entries of a map.
    Elements,
    /// The keys or the values of a map.
    Halves,
    Slice,
    Slices,
    Bytes,
    /// The pieces of a string, by the runtime's name for them.
    Pieces(&'static str),
}

impl Gives {
    fn of(method: &str, arguments: usize) -> Option<Self> {
        Some(match (method, arguments) {
            ("iter" | "iter_mut", 0) => Self::Elements,
            ("keys" | "values" | "values_mut", 0) => Self::Halves,
            ("as_bytes" | "as_mut_slice" | "as_slice", 0) => Self::Slice,
            ("chunks" | "chunks_exact" | "chunks_exact_mut" | "chunks_mut" | "windows", 1) => {
                Self::Slices
            }
            ("bytes", 0) => Self::Bytes,
            ("chars", 0) => Self::Pieces("Chars"),
            ("char_indices", 0) => Self::Pieces("CharIndices"),
            ("lines", 0) => Self::Pieces("Lines"),
            ("split_whitespace", 0) => Self::Pieces("Words"),
            _ => return None,
        })
    }
}

/// Which parts of an item borrow from the loop's data.
#[derive(Clone, Debug, PartialEq)]
pub enum Parts {
    Borrowed,
    Owned,
    /// Owned, and not to be made a second time.
    Cloned,
    Pair(Box<Parts>, Box<Parts>),
}

impl Parts {
    pub fn contain(&self, wanted: &Self) -> bool {
        match self {
            Self::Pair(first, second) => first.contain(wanted) || second.contain(wanted),
            part => part == wanted,
        }
    }
}

impl<'e> Source<'e> {
    pub fn of(place: &'e Expr, access: Access<'e>) -> Self {
        let (base, steps) = place::split(place);
        Self {
            base,
            steps,
            access,
        }
    }

    pub fn is_mutable(&self) -> bool {
        match self.access {
            Access::Once { mutable, .. } | Access::Elements { mutable } => mutable,
            Access::Method(method, ..) => method.to_string().contains("_mut"),
            Access::Itself => false,
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = &'e Expr> {
        self.steps.iter().filter_map(|step| match *step {
            Step::Index(index) => Some(index),
            _ => None,
        })
    }
}

impl<'e> Recipe<'e> {
    pub fn of(items: &'e Expr) -> Option<Self> {
        let source = |place, access| Some(Self::Source(Source::of(place, access)));
        let call = match bare(items) {
            Expr::Range(range) => return range.start.is_some().then_some(Self::Range(range)),
            Expr::Reference(borrow) => {
                let mutable = borrow.mutability.is_some();
                return source(&borrow.expr, Access::Elements { mutable });
            }
            name @ Expr::Path(_) => return source(name, Access::Itself),
            Expr::MethodCall(call) if call.turbofish.is_none() => call,
            _ => return None,
        };
        let (method, argument) = (&call.method, call.args.first());
        let inner = |items| Self::of(items).map(Box::new);
        Some(match (&*method.to_string(), call.args.len()) {
            // Apart from its call, a closure has no type for its parameters.
            _ if matches!(argument, Some(Expr::Closure(_))) => return None,
            _ if Self::adapts(call) => Self::Adapted(inner(&call.receiver)?, method, argument),
            ("zip" | "chain", 1) => Self::Joined(inner(&call.receiver)?, method, inner(argument?)?),
            (name, count) => {
                let access = Access::Method(method, Gives::of(name, count)?, argument);
                return source(&call.receiver, access);
            }
        })
    }

    /// Whether `call` is one of the adapters that a loop can keep its place in.
    pub fn adapts(call: &syn::ExprMethodCall) -> bool {
        matches!(
            (&*call.method.to_string(), call.args.len()),
            ("enumerate" | "rev" | "copied" | "cloned", 0) | ("skip" | "take" | "step_by", 1)
        )
    }

    /// In the order of evaluation.
    pub fn sources(&self) -> Vec<&Source<'e>> {
        match self {
            Self::Source(source) => vec![source],
            Self::Range(_) => Vec::new(),
            Self::Adapted(inner, ..) => inner.sources(),
            Self::Joined(first, _, second) => [first.sources(), second.sources()].concat(),
        }
    }

    /// What is evaluated first.
    pub fn first(&self) -> &Self {
        match self {
            Self::Adapted(first, ..) | Self::Joined(first, ..) => first.first(),
            _ => self,
        }
    }

    /// The indices, sizes, counts and bounds.
    pub fn arguments(&self) -> Vec<&'e Expr> {
        match self {
            Self::Source(source) => match source.access {
                Access::Method(.., size) => source.indices().chain(size).collect(),
                _ => source.indices().collect(),
            },
            Self::Range(range) => place::bounds(range).collect(),
            Self::Adapted(inner, _, count) => inner.arguments().into_iter().chain(*count).collect(),
            Self::Joined(first, _, second) => [first.arguments(), second.arguments()].concat(),
        }
    }

    pub fn is_mutable(&self) -> bool {
        self.sources().iter().any(|source| source.is_mutable())
    }

    /// Whether it takes each element of a whole list, so that a count is all there is to save.
    pub fn is_whole(&self) -> bool {
        let source = match self {
            Self::Adapted(inner, _, None) => return inner.is_whole(),
            Self::Source(source) => source,
            _ => return false,
        };
        let is_part = |step: &Step<'_>| matches!(step, Step::Index(_) | Step::View(_));
        let is_list = match source.base {
            Expr::Path(_) => !source.steps.iter().any(is_part),
            _ if !source.steps.is_empty() => false,
            Expr::MethodCall(call) => place::calls_one_of(call, &["clone", "collect", "to_vec"]),
            Expr::Call(_) | Expr::Macro(_) | Expr::Array(_) | Expr::Repeat(_) => true,
            _ => false,
        };
        match source.access {
            Access::Elements { .. } | Access::Method(_, Gives::Elements, _) => is_list,
            _ => false,
        }
    }

    pub fn parts(&self) -> Parts {
        let pair = |first, second| Parts::Pair(Box::new(first), Box::new(second));
        match self {
            Self::Range(_) => Parts::Owned,
            Self::Source(source) => match source.access {
                Access::Method(_, Gives::Bytes | Gives::Pieces("Chars" | "CharIndices"), _) => {
                    Parts::Owned
                }
                _ => Parts::Borrowed,
            },
            Self::Adapted(inner, method, _) => match &*method.to_string() {
                "copied" => Parts::Owned,
                "cloned" => Parts::Cloned,
                "enumerate" => pair(Parts::Owned, inner.parts()),
                _ => inner.parts(),
            },
            Self::Joined(first, method, second) => match (first.parts(), second.parts()) {
                (first, second) if *method == "zip" => pair(first, second),
                (_, second) if second.contain(&Parts::Cloned) => second,
                (first, _) if first.contain(&Parts::Borrowed) || first.contain(&Parts::Cloned) => {
                    first
                }
                (_, second) => second,
            },
        }
    }
}
