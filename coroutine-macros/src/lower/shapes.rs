//! What the spelling of a type or of a value tells about a local.

use proc_macro2::Ident;
use syn::{Expr, Lit, Type, UnOp};

use super::Lowerer;
use crate::ir::locals::{FirstValue, Local, Shape};
use crate::syntax::macros::{self, Known};
use crate::syntax::place::{Operator, Place, bare, is_constructor, single_name};
use crate::syntax::{build, types};

pub fn of_type(ty: &Type) -> Shape {
    match types::bare(ty) {
        Type::Reference(reference) if reference.mutability.is_some() => Shape::UniqueRef,
        Type::Reference(_) => Shape::SharedRef,
        Type::FnPtr(_) | Type::Ptr(_) => Shape::Scalar,
        Type::Infer(_) | Type::Macro(_) | Type::Verbatim(_) => Shape::Unknown,
        other if types::is_plain_data(other) => Shape::Scalar,
        _ => Shape::Owned,
    }
}

pub fn first_value(value: &Expr) -> FirstValue {
    match bare(value) {
        Expr::Lit(it) if matches!(it.lit, Lit::Str(_)) => FirstValue::Text,
        Expr::Array(_) | Expr::Repeat(_) => FirstValue::Array,
        Expr::Macro(call) if matches!(&*macros::name(&call.mac), "vec" | "format") => {
            FirstValue::List
        }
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

impl Lowerer<'_> {
    pub fn local_named(&self, expr: &Expr) -> Option<&Local> {
        let scopes = &self.env.scopes;
        Some(&scopes.locals[scopes.find(single_name(expr)?)?])
    }

    pub fn shape_of(&self, value: &Expr) -> Shape {
        let is_scalar = |part: &Expr| self.shape_of(part) == Shape::Scalar;
        let made_of = |scalars: bool| if scalars { Shape::Scalar } else { Shape::Owned };
        match bare(value) {
            Expr::Lit(_) => Shape::Scalar,
            Expr::Cast(cast) => of_type(&cast.ty),
            Expr::Path(_) => self
                .local_named(value)
                .map_or(Shape::Unknown, |local| local.shape),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                made_of(is_scalar(&unary.expr))
            }
            Expr::Binary(binary) => made_of(
                Operator::of(&binary.op) != Operator::Arithmetic
                    || (is_scalar(&binary.left) && is_scalar(&binary.right)),
            ),
            Expr::Range(range) => made_of(
                [&range.start, &range.end]
                    .into_iter()
                    .flatten()
                    .any(|bound| is_scalar(bound)),
            ),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => made_of(elems.iter().all(is_scalar)),
            Expr::Repeat(repeat) => made_of(is_scalar(&repeat.expr)),
            // A borrow of anything but a place keeps a temporary alive.
            Expr::Reference(borrow) if Place::of(&borrow.expr).is_some() => {
                if borrow.mutability.is_some() {
                    Shape::UniqueRef
                } else {
                    Shape::SharedRef
                }
            }
            Expr::Struct(_) | Expr::Closure(_) => Shape::Owned,
            Expr::Call(call)
                if is_constructor(&call.func)
                    || is_named(&call.func, &["new", "from", "default"]) =>
            {
                Shape::Owned
            }
            Expr::MethodCall(call)
                if call.args.is_empty() && (call.method == "len" || call.method == "is_empty") =>
            {
                Shape::Scalar
            }
            Expr::Macro(call)
                if Known::of(&call.mac).is_some()
                    && matches!(macros::name(&call.mac).as_str(), "vec" | "format") =>
            {
                Shape::Owned
            }
            _ => Shape::Unknown,
        }
    }

    /// The type of `value`, where the source spells it.
    pub fn spelt_type(&self, value: &Expr) -> Option<Type> {
        let named =
            |name: &str, span| (!name.is_empty()).then(|| build::path_type(Ident::new(name, span)));
        match bare(value) {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Bool(literal),
                ..
            }) => named("bool", literal.span),
            Expr::Lit(syn::ExprLit {
                lit: literal @ (Lit::Int(_) | Lit::Float(_)),
                ..
            }) => named(literal.suffix(), literal.span()),
            Expr::Cast(cast) => Some((*cast.ty).clone()),
            other => self.local_named(other)?.ty.clone(),
        }
    }
}

pub fn is_named(callee: &Expr, names: &[&str]) -> bool {
    matches!(callee, Expr::Path(path) if path.path.segments.last().is_some_and(|last| names.iter().any(|name| last.ident == name)))
}
