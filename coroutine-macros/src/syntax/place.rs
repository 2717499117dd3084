//! Expressions that name a place rather than make a value.

use proc_macro2::Ident;
use syn::{BinOp, Expr, Lit, LitStr, Member, UnOp};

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
    /// A method of a string or a list that borrows all or most of it, at next to no cost.
    View(&'e Ident),
}

const VIEWS: &str = "as_bytes as_mut_slice as_slice as_str trim trim_end trim_start";

/// The name or the value that `expr` is a part of, and the steps from that.
pub fn split(expr: &Expr) -> (&Expr, Vec<Step<'_>>) {
    let (outer, step) = match bare(expr) {
        Expr::Field(field) => (&*field.base, Step::Field(&field.member)),
        Expr::Index(index) => (&*index.expr, Step::Index(&index.index)),
        Expr::Unary(unary) if is_deref(unary) => (&*unary.expr, Step::Deref),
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

/// The name or the value that `place` is a part of, and its indices in the order of evaluation.
pub fn base_and_indices(place: &mut Expr) -> (&mut Expr, Vec<&mut Expr>) {
    let is_a_part = is_projection(place);
    match (bare_mut(place), is_a_part) {
        (Expr::Field(it), _) => base_and_indices(&mut it.base),
        (Expr::Unary(it), true) => base_and_indices(&mut it.expr),
        (Expr::Index(it), _) => {
            let (base, mut indices) = base_and_indices(&mut it.expr);
            indices.push(&mut it.index);
            (base, indices)
        }
        (base, _) => (base, Vec::new()),
    }
}

/// The part of `place` before its first index.
pub fn unindexed(place: &Expr) -> &Expr {
    match bare(place) {
        _ if !Place::of(place).is_some_and(|it| it.is_indexed()) => place,
        Expr::Field(it) => unindexed(&it.base),
        Expr::Index(syn::ExprIndex { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
            unindexed(expr)
        }
        _ => place,
    }
}

pub fn projections(steps: &[Step<'_>]) -> Vec<Projection> {
    let projection = |step: &Step<'_>| match *step {
        Step::Field(member) => Projection::Field(member.clone()),
        Step::Index(_) => Projection::Index,
        Step::Deref | Step::View(_) => Projection::Deref,
    };
    steps.iter().map(projection).collect()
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
    Vec::from_iter(steps.iter().filter(|step| **step != Projection::Deref))
}

/// Whether one of two parts of a local is inside the other.
pub fn overlap(one: &[Projection], other: &[Projection]) -> bool {
    let (one, other) = (without_derefs(one), without_derefs(other));
    one.starts_with(&other) || other.starts_with(&one)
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

/// The last word of a path, such as the `new` of `Vec::new`.
pub fn last_word(expr: &Expr) -> Option<&Ident> {
    let Expr::Path(it) = expr else { return None };
    Some(&it.path.segments.last()?.ident)
}

pub fn is_named(callee: &Expr, names: &[&str]) -> bool {
    last_word(callee).is_some_and(|word| names.iter().any(|name| word == name))
}

/// Whether it names a constant, or a call of it makes a struct or a variant.
pub fn is_constructor(callee: &Expr) -> bool {
    last_word(callee).is_some_and(is_capitalised)
}

pub fn calls_one_of(call: &syn::ExprMethodCall, names: &[&str]) -> bool {
    names.iter().any(|name| call.method == name)
}

/// Whether it is a field, an element or a pointee of something.
pub fn is_projection(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => is_deref(unary),
        other => matches!(other, Expr::Field(_) | Expr::Index(_)),
    }
}

pub fn is_deref(unary: &syn::ExprUnary) -> bool {
    matches!(unary.op, UnOp::Deref(_))
}

pub fn literal(expr: &Expr) -> Option<&Lit> {
    match expr {
        Expr::Lit(it) => Some(&it.lit),
        _ => None,
    }
}

/// The string, if it is a literal one.
pub fn string(expr: &mut Expr) -> Option<&mut LitStr> {
    let Expr::Lit(it) = expr else { return None };
    match &mut it.lit {
        Lit::Str(text) => Some(text),
        _ => None,
    }
}

/// What `(a, b)`, `[a, b]`, `Pair(a, b)` or `Point { x, y }` assigns to, if it stands left of `=`.
pub fn assignees(target: &mut Expr) -> Vec<&mut Expr> {
    match target {
        Expr::Tuple(syn::ExprTuple { elems, .. })
        | Expr::Array(syn::ExprArray { elems, .. })
        | Expr::Call(syn::ExprCall { args: elems, .. }) => {
            elems.iter_mut().flat_map(assignees).collect()
        }
        Expr::Struct(parts) => {
            let fields = parts.fields.iter_mut();
            fields.flat_map(|it| assignees(&mut it.expr)).collect()
        }
        place => vec![place],
    }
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
        use BinOp::*;

        match op {
            And(_) | Or(_) => Self::Lazy,
            Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => Self::Comparison,
            Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) => Self::Arithmetic,
            BitXor(_) | BitAnd(_) | BitOr(_) | Shl(_) | Shr(_) => Self::Arithmetic,
            _ => Self::Compound,
        }
    }
}

pub fn bounds(range: &syn::ExprRange) -> impl Iterator<Item = &Expr> {
    range.start.iter().chain(&range.end).map(|it| &**it)
}

/// The expression in which each way through `expr` ends.
pub fn endings(expr: &Expr) -> Vec<&Expr> {
    match bare(expr) {
        Expr::Block(it) => endings_of(&it.block),
        Expr::Unsafe(it) => endings_of(&it.block),
        Expr::If(it) => (it.else_branch.iter())
            .flat_map(|(_, otherwise)| [endings_of(&it.then_branch), endings(otherwise)].concat())
            .collect(),
        Expr::Match(it) => it.arms.iter().flat_map(|arm| endings(&arm.body)).collect(),
        last => vec![last],
    }
}

pub fn endings_of(block: &syn::Block) -> Vec<&Expr> {
    match block.stmts.last() {
        Some(syn::Stmt::Expr(last, _)) => endings(last),
        _ => Vec::new(),
    }
}
