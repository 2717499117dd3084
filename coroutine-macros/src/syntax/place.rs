//! Expressions that name a place rather than make a value.

use proc_macro2::Ident;
use syn::{BinOp, Expr, Member, UnOp};

use super::names::is_capitalised;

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

/// The same, with all that it takes to write the step again.
#[derive(Clone, Copy)]
pub enum Step<'e> {
    Field(&'e Member),
    Index(&'e Expr),
    Deref,
    /// `*&`, which is how a use is made read-only.
    ReadOnly,
    /// A method of a string or a list that borrows all or most of it, at next to no cost.
    View(&'e Ident),
}

const VIEWS: &str = "as_bytes as_mut_slice as_slice as_str trim trim_end trim_start";

/// The name or the value that `expr` is a part of, and the steps from that.
pub fn split(expr: &Expr) -> (&Expr, Vec<Step<'_>>) {
    let (outer, step) = match bare(expr) {
        Expr::Field(field) => (&*field.base, Step::Field(&field.member)),
        Expr::Index(index) => (&*index.expr, Step::Index(&index.index)),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => match bare(&unary.expr) {
            Expr::Reference(borrow) if borrow.mutability.is_none() => {
                (&*borrow.expr, Step::ReadOnly)
            }
            pointer => (pointer, Step::Deref),
        },
        Expr::MethodCall(call)
            if call.args.is_empty() && VIEWS.split(' ').any(|view| call.method == view) =>
        {
            (&*call.receiver, Step::View(&call.method))
        }
        base => return (base, Vec::new()),
    };
    let (base, mut steps) = split(outer);
    steps.push(step);
    (base, steps)
}

pub fn projections(steps: &[Step<'_>]) -> Vec<Projection> {
    let projection = |step: &Step<'_>| match *step {
        Step::Field(member) => Some(Projection::Field(member.clone())),
        Step::Index(_) => Some(Projection::Index),
        Step::Deref | Step::View(_) => Some(Projection::Deref),
        Step::ReadOnly => None,
    };
    steps.iter().filter_map(projection).collect()
}

impl<'a> Place<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (base, steps) = split(expr);
        let calls = steps.iter().any(|step| matches!(step, Step::View(_)));
        let (root, steps) = (single_name(base).filter(|_| !calls)?, projections(&steps));
        Some(Self { root, steps })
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

/// Whether a call of it makes a struct or a variant.
pub fn is_constructor(callee: &Expr) -> bool {
    matches!(callee, Expr::Path(path) if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)))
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
