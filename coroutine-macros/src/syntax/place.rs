//! Expressions that name a place rather than make a value.

use proc_macro2::Ident;
use syn::{BinOp, Expr, Member, UnOp};

/// A name followed by fields, indices and dereferences.
pub struct Place<'a> {
    pub root: &'a Ident,
    pub steps: Vec<Projection>,
}

/// One step from a place to a part of it.
#[derive(Clone, PartialEq)]
pub enum Projection {
    Field(Member),
    Index,
    Deref,
}

impl<'a> Place<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (base, step) = match bare(expr) {
            Expr::Field(field) => (&*field.base, Projection::Field(field.member.clone())),
            Expr::Index(index) => (&*index.expr, Projection::Index),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => match bare(&unary.expr) {
                // `*&x`, which is how a use is made read-only.
                Expr::Reference(borrow) if borrow.mutability.is_none() => {
                    return Self::of(&borrow.expr);
                }
                pointer => (pointer, Projection::Deref),
            },
            other => {
                return Some(Self {
                    root: single_name(other)?,
                    steps: Vec::new(),
                });
            }
        };
        let mut place = Self::of(base)?;
        place.steps.push(step);
        Some(place)
    }

    pub fn is_indexed(&self) -> bool {
        self.steps.contains(&Projection::Index)
    }

    pub fn is_only_fields(&self) -> bool {
        !self.is_indexed() && !self.steps.contains(&Projection::Deref)
    }
}

/// The steps of a place, less those that Rust would take without their being written.
pub fn without_derefs(steps: &[Projection]) -> Vec<&Projection> {
    steps
        .iter()
        .filter(|step| **step != Projection::Deref)
        .collect()
}

/// Without the parentheses around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(paren) => bare(&paren.expr),
        Expr::Group(group) => bare(&group.expr),
        other => other,
    }
}

pub fn bare_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(paren) => bare_mut(&mut paren.expr),
        Expr::Group(group) => bare_mut(&mut group.expr),
        other => other,
    }
}

pub fn single_name(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether it is a field, an element or a pointee of something.
pub fn is_projection(expr: &Expr) -> bool {
    matches!(
        bare(expr),
        Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary {
                op: UnOp::Deref(_),
                ..
            })
    )
}

/// How a binary operator takes its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// Both by value.
    Arithmetic,
    /// Both by reference.
    Comparison,
    /// The right one only sometimes.
    Lazy,
    /// The right by value, and then the left by mutable reference.
    Compound,
}

impl Operator {
    pub fn of(op: &BinOp) -> Self {
        match op {
            BinOp::And(_) | BinOp::Or(_) => Self::Lazy,
            BinOp::Eq(_)
            | BinOp::Ne(_)
            | BinOp::Lt(_)
            | BinOp::Le(_)
            | BinOp::Gt(_)
            | BinOp::Ge(_) => Self::Comparison,
            BinOp::AddAssign(_)
            | BinOp::SubAssign(_)
            | BinOp::MulAssign(_)
            | BinOp::DivAssign(_)
            | BinOp::RemAssign(_)
            | BinOp::BitXorAssign(_)
            | BinOp::BitAndAssign(_)
            | BinOp::BitOrAssign(_)
            | BinOp::ShlAssign(_)
            | BinOp::ShrAssign(_) => Self::Compound,
            _ => Self::Arithmetic,
        }
    }
}
