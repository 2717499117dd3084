//! What the spelling of a type or of a value tells about a local.

use syn::{Expr, Lit, Type};

use super::Lowerer;
use crate::ir::{FirstValue, Shape};
use crate::syntax::build;
use crate::syntax::macros::{self, Known};
use crate::syntax::place::{
    Operator, Place, bare, bounds, calls_one_of, is_constructor, is_deref, is_named, literal,
};

pub fn first_value(value: &Expr) -> FirstValue {
    match bare(value) {
        Expr::Lit(it) if matches!(it.lit, Lit::Str(_)) => FirstValue::Text,
        Expr::Array(_) | Expr::Repeat(_) => FirstValue::Array,
        Expr::Macro(call) if makes_a_list(&call.mac) => FirstValue::List,
        Expr::Call(call) if is_named(&call.func, &["new", "from", "with_capacity"]) => {
            match &*call.func {
                Expr::Path(it) if it.path.segments.len() == 2 => {
                    FirstValue::of_type(&it.path.segments[0].ident.to_string())
                }
                _ => FirstValue::Other,
            }
        }
        _ => FirstValue::Other,
    }
}

fn makes_a_list(call: &syn::Macro) -> bool {
    matches!(&*macros::name(call), "vec" | "format")
}

impl Lowerer<'_> {
    pub fn shape_of(&self, value: &Expr) -> Shape {
        let is_scalar = |part: &Expr| self.shape_of(part) == Shape::Scalar;
        let made_of = |scalars: bool| if scalars { Shape::Scalar } else { Shape::Owned };
        match bare(value) {
            Expr::Lit(_) => Shape::Scalar,
            Expr::Cast(cast) => Shape::of_type(&cast.ty),
            Expr::Path(_) => self.env.local(value).map_or(Shape::Unknown, |it| it.shape),
            Expr::Unary(unary) if !is_deref(unary) => made_of(is_scalar(&unary.expr)),
            Expr::Binary(binary) => made_of(
                Operator::of(&binary.op) != Operator::Arithmetic
                    || (is_scalar(&binary.left) && is_scalar(&binary.right)),
            ),
            Expr::Range(range) => made_of(bounds(range).any(is_scalar)),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => made_of(elems.iter().all(is_scalar)),
            Expr::Repeat(repeat) => made_of(is_scalar(&repeat.expr)),
            // A borrow of anything but a place keeps a temporary alive.
            Expr::Reference(borrow) if Place::of(&borrow.expr).is_some() => {
                Shape::reference(borrow.mutability.is_some())
            }
            Expr::Struct(_) | Expr::Closure(_) => Shape::Owned,
            Expr::Call(call) if is_constructor(&call.func) => Shape::Owned,
            Expr::Call(call) if is_named(&call.func, &["new", "from", "default"]) => Shape::Owned,
            Expr::MethodCall(it)
                if it.args.is_empty() && calls_one_of(it, &["len", "is_empty"]) =>
            {
                Shape::Scalar
            }
            Expr::Macro(it) if Known::of(&it.mac).is_some() && makes_a_list(&it.mac) => {
                Shape::Owned
            }
            _ => Shape::Unknown,
        }
    }

    /// Whether a part of `value` is a range, or is a scalar only by the name of a method, such as `len`.
    pub fn is_guessed(&self, value: &Expr) -> bool {
        match bare(value) {
            Expr::MethodCall(_) | Expr::Range(_) => true,
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().any(|it| self.is_guessed(it))
            }
            other => self.env.local(other).is_some_and(|it| it.is_guessed),
        }
    }

    /// The type of `value`, where the source spells it.
    pub fn spelt_type(&self, value: &Expr) -> Option<Type> {
        match (bare(value), literal(bare(value))) {
            (_, Some(Lit::Bool(it))) => Some(build::named_type("bool", it.span)),
            (_, Some(it @ (Lit::Int(_) | Lit::Float(_)))) if !it.suffix().is_empty() => {
                Some(build::named_type(it.suffix(), it.span()))
            }
            (Expr::Cast(cast), _) => Some((*cast.ty).clone()),
            (other, _) => self.env.local(other)?.ty.clone(),
        }
    }
}
