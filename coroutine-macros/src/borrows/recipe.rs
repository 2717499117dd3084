//! A borrow, or the head of a `for`, as the steps that make it.

use proc_macro2::Ident;
use syn::{Expr, Member, UnOp};

use crate::syntax::place::{Projection, bare, bare_mut};

pub enum Recipe {
    Source(Place, Access),
    Range(syn::ExprRange),
    Adapted(Box<Recipe>, Adapter),
    Zip(Box<Recipe>, Box<Recipe>),
    Chain(Box<Recipe>, Box<Recipe>),
}

/// A value or a name, and the steps from it.
pub struct Place {
    pub base: Expr,
    pub steps: Vec<Step>,
}

pub enum Step {
    Field(Member),
    Deref,
    /// `*&`, which is how lowering makes a use read-only.
    ReadOnly,
    Index(Box<Expr>),
    /// One of [`VIEWS`].
    View(Ident),
}

/// How a place is borrowed.
pub enum Access {
    /// The one borrow of a `let`, with its annotation.
    Whole {
        mutable: bool,
        ty: Option<Box<syn::Type>>,
    },
    /// `&place` or `&mut place`, as something to loop over.
    Elements { mutable: bool },
    /// `iter` or `iter_mut`.
    Iter(Ident),
    /// `as_slice` or the like, as something to loop over.
    Slice(Ident),
    /// `bytes`, or one of [`SLICING`] and its size.
    Counted(Ident, Option<Box<Expr>>),
    /// One of [`CUTTING`], and the runtime's name for it.
    Cut(Ident, &'static str),
}

pub enum Adapter {
    Enumerate,
    Rev,
    Copied,
    Cloned,
    Skip(Expr),
    Take(Expr),
    StepBy(Expr),
}

/// Methods of a string or a list that borrow all or most of it, at next to no cost.
const VIEWS: [&str; 7] = [
    "as_bytes",
    "as_mut_slice",
    "as_slice",
    "as_str",
    "trim",
    "trim_end",
    "trim_start",
];
const SLICING: [&str; 5] = [
    "chunks",
    "chunks_exact",
    "chunks_exact_mut",
    "chunks_mut",
    "windows",
];
const CUTTING: [(&str, &str); 4] = [
    ("chars", "Chars"),
    ("char_indices", "CharIndices"),
    ("lines", "Lines"),
    ("split_whitespace", "Words"),
];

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

/// Says whether a name is a reference, and if so whether it is `&mut`.
pub type References<'r> = &'r dyn Fn(&Expr) -> Option<bool>;

impl Recipe {
    pub fn of(items: &Expr, references: References<'_>) -> Option<Self> {
        let call = match bare(items) {
            Expr::Range(range) => return range.start.is_some().then(|| Self::Range(range.clone())),
            Expr::Reference(borrow) => {
                let mutable = borrow.mutability.is_some();
                return Some(Self::Source(
                    Place::of(&borrow.expr),
                    Access::Elements { mutable },
                ));
            }
            Expr::MethodCall(call) if call.turbofish.is_none() => call,
            name => {
                let (mutable, mut place) = (references(name)?, Place::of(name));
                place.steps.push(Step::Deref);
                return Some(Self::Source(place, Access::Elements { mutable }));
            }
        };
        let inner = |items| Self::of(items, references).map(Box::new);
        let source = |access| Some(Self::Source(Place::of(&call.receiver), access));
        let method = call.method.clone();
        let adapter = match (
            &*method.to_string(),
            &call.args.iter().collect::<Vec<_>>()[..],
        ) {
            // Apart from its call, a closure has no type for its parameters.
            (_, [Expr::Closure(_)]) => return None,
            ("enumerate", []) => Adapter::Enumerate,
            ("rev", []) => Adapter::Rev,
            ("copied", []) => Adapter::Copied,
            ("cloned", []) => Adapter::Cloned,
            ("skip", &[count]) => Adapter::Skip(count.clone()),
            ("take", &[count]) => Adapter::Take(count.clone()),
            ("step_by", &[step]) => Adapter::StepBy(step.clone()),
            ("zip", [other]) => return Some(Self::Zip(inner(&call.receiver)?, inner(other)?)),
            ("chain", [other]) => return Some(Self::Chain(inner(&call.receiver)?, inner(other)?)),
            ("iter" | "iter_mut", []) => return source(Access::Iter(method)),
            ("as_bytes" | "as_mut_slice" | "as_slice", []) => return source(Access::Slice(method)),
            ("bytes", []) => return source(Access::Counted(method, None)),
            (name, &[size]) if SLICING.contains(&name) => {
                return source(Access::Counted(method, Some(Box::new(size.clone()))));
            }
            (name, []) => {
                let (_, cut) = CUTTING.iter().find(|(known, _)| *known == name)?;
                return source(Access::Cut(method, cut));
            }
            _ => return None,
        };
        Some(Self::Adapted(inner(&call.receiver)?, adapter))
    }

    fn sources(&self) -> Vec<(&Place, &Access)> {
        match self {
            Self::Source(place, access) => vec![(place, access)],
            Self::Range(_) => Vec::new(),
            Self::Adapted(inner, _) => inner.sources(),
            Self::Zip(a, b) | Self::Chain(a, b) => [a.sources(), b.sources()].concat(),
        }
    }

    /// In the order of evaluation.
    pub fn places(&self) -> Vec<&Place> {
        self.sources().into_iter().map(|(place, _)| place).collect()
    }

    /// Whether nothing is evaluated before the first place.
    pub fn starts_with_a_place(&self) -> bool {
        match self {
            Self::Source(..) => true,
            Self::Range(_) => false,
            Self::Adapted(first, _) | Self::Zip(first, _) | Self::Chain(first, _) => {
                first.starts_with_a_place()
            }
        }
    }

    /// The indices, sizes, counts and bounds.
    pub fn arguments(&self) -> Vec<&Expr> {
        match self {
            Self::Source(place, access) => {
                let indices = place.operands().skip(1);
                match access {
                    Access::Counted(_, size) => indices.chain(size.as_deref()).collect(),
                    _ => indices.collect(),
                }
            }
            Self::Range(range) => range
                .start
                .iter()
                .chain(&range.end)
                .map(|it| &**it)
                .collect(),
            Self::Adapted(
                inner,
                Adapter::Skip(count) | Adapter::Take(count) | Adapter::StepBy(count),
            ) => [inner.arguments(), vec![count]].concat(),
            Self::Adapted(inner, _) => inner.arguments(),
            Self::Zip(a, b) | Self::Chain(a, b) => [a.arguments(), b.arguments()].concat(),
        }
    }

    pub fn is_mutable(&self) -> bool {
        self.sources().iter().any(|(_, access)| match access {
            Access::Whole { mutable, .. } | Access::Elements { mutable } => *mutable,
            Access::Iter(method) | Access::Slice(method) | Access::Counted(method, _) => {
                method.to_string().contains("_mut")
            }
            Access::Cut(..) => false,
        })
    }

    pub fn parts(&self) -> Parts {
        let pair = |first, second| Parts::Pair(Box::new(first), Box::new(second));
        match self {
            Self::Range(_)
            | Self::Source(_, Access::Counted(_, None) | Access::Cut(_, "Chars" | "CharIndices"))
            | Self::Adapted(_, Adapter::Copied) => Parts::Owned,
            Self::Source(..) => Parts::Borrowed,
            Self::Adapted(_, Adapter::Cloned) => Parts::Cloned,
            Self::Adapted(inner, Adapter::Enumerate) => pair(Parts::Owned, inner.parts()),
            Self::Adapted(inner, _) => inner.parts(),
            Self::Zip(a, b) => pair(a.parts(), b.parts()),
            Self::Chain(a, b) => match (a.parts(), b.parts()) {
                (a, b)
                    if b.contain(&Parts::Cloned)
                        || !a.contain(&Parts::Borrowed) && !a.contain(&Parts::Cloned) =>
                {
                    b
                }
                (a, _) => a,
            },
        }
    }
}

impl Place {
    pub fn of(expr: &Expr) -> Self {
        let (base, step) = match bare(expr) {
            Expr::Field(field) => (&field.base, Step::Field(field.member.clone())),
            Expr::Index(index) => (&index.expr, Step::Index(index.index.clone())),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => match bare(&unary.expr) {
                Expr::Reference(borrow) if borrow.mutability.is_none() => {
                    (&borrow.expr, Step::ReadOnly)
                }
                _ => (&unary.expr, Step::Deref),
            },
            Expr::MethodCall(call) if is_view(call) => {
                (&call.receiver, Step::View(call.method.clone()))
            }
            base => {
                let (base, steps) = (base.clone(), Vec::new());
                return Self { base, steps };
            }
        };
        let mut place = Self::of(base);
        place.steps.push(step);
        place
    }

    /// The base, and then the indices.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let indices = self.steps.iter().filter_map(|step| match step {
            Step::Index(index) => Some(&**index),
            _ => None,
        });
        [&self.base].into_iter().chain(indices)
    }

    pub fn projections(&self) -> Vec<Projection> {
        let projection = |step: &Step| match step {
            Step::Field(member) => Some(Projection::Field(member.clone())),
            Step::Index(_) => Some(Projection::Index),
            Step::Deref | Step::View(_) => Some(Projection::Deref),
            Step::ReadOnly => None,
        };
        self.steps.iter().filter_map(projection).collect()
    }
}

fn is_view(call: &syn::ExprMethodCall) -> bool {
    call.args.is_empty() && VIEWS.iter().any(|view| call.method == view)
}

/// What [`Place::of`] takes for the base.
pub fn base_mut(place: &mut Expr) -> &mut Expr {
    fn inside(expr: &mut Expr) -> &mut Expr {
        match bare_mut(expr) {
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => inner,
            Expr::MethodCall(call) => &mut call.receiver,
            other => other,
        }
    }

    let steps = Place::of(place).steps;
    let outermost_first = steps.iter().rev();
    bare_mut(outermost_first.fold(place, |place, step| match step {
        Step::ReadOnly => inside(inside(place)),
        _ => inside(place),
    }))
}

/// The bases of the places of a head that is a [`Recipe`], in their order.
pub fn bases_mut(items: &mut Expr) -> Vec<&mut Expr> {
    let is_source = matches!(
        Recipe::of(items, &|_| Some(false)),
        Some(Recipe::Source(..))
    );
    match bare_mut(items) {
        Expr::Range(_) => Vec::new(),
        Expr::Reference(borrow) => vec![base_mut(&mut borrow.expr)],
        Expr::MethodCall(call) => {
            if is_source {
                return vec![base_mut(&mut call.receiver)];
            }
            let joins = call.method == "zip" || call.method == "chain";
            let mut bases = bases_mut(&mut call.receiver);
            bases.extend(call.args.iter_mut().filter(|_| joins).flat_map(bases_mut));
            bases
        }
        name => vec![name],
    }
}
