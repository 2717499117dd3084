//! A body with its yields brought out to statement level.
//!
//! Only what contains a yield or a `defer!` is taken apart. The rest stays as the user wrote it, as
//! [`Code`] with a summary of its effects. Control is structured: every jump leaves a labelled
//! block, and a loop is left only by a jump.

pub mod graph;
mod locals;
mod offers;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proc_macro2::{Ident, Span, TokenStream};
use syn::Lifetime;

pub use self::locals::*;
pub use self::offers::*;
use crate::resolve::{Binding, SiteId};
use crate::syntax::place::Projection;

/// Statements are numbered in source order, so a scope is a range of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StmtId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LabelId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct YieldId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeferId(pub usize);

/// What the `defer!` blocks need so that they can run after a panic. Only the plan of a trial shows it.
#[derive(Default)]
pub struct PanicNeeds {
    /// The uses for which a local leaves its slot. `None` stands for those that a macro of the body hides.
    pub exposed: BTreeSet<Option<SiteId>>,
    /// The locals that a yield has to hold although only a panic could show their values.
    pub kept: BTreeSet<(YieldId, Binding)>,
}

#[derive(Default)]
pub struct Body {
    pub block: Block,
    pub locals: Locals,
    pub labels: Vec<Lifetime>,
    pub yields: Vec<Yield>,
    /// Outer ones come first.
    pub defers: Vec<Defer>,
    /// The stored parameters, as they arrive in the start state.
    pub parameters: Vec<LocalId>,
    /// The value of a generator's first resume, if the body takes it.
    pub first_argument: Option<LocalId>,
    /// Whether some of its code has rustc check the temporaries.
    pub checks_temporaries: bool,
    /// Items of the body that exist once, for all of it.
    pub items: Vec<syn::Item>,
    /// The locals that a yield holds only so that a borrow which is not of a whole list can be taken again.
    pub held_for_walks: BTreeSet<(StmtId, LocalId)>,
    /// The look-ups that can fail, and so leave their block, if a segment starts at or after a statement.
    pub looked_up_at: BTreeMap<StmtId, Vec<LocalId>>,
    /// The names of the look-ups that are made again below a `defer!`, with or without a yield.
    pub repeated: BTreeSet<LocalId>,
}

#[derive(Default)]
pub struct Block {
    pub label: Option<LabelId>,
    pub is_unsafe: bool,
    /// From its start on, this is the innermost `defer!` that a panic would leave to run.
    pub makes_due: Option<Due>,
    /// Imports and constants, repeated wherever the block is entered.
    pub items: Vec<syn::Item>,
    /// The locals that come into scope with the block: parameters, or those of a pattern.
    pub binds: Vec<LocalId>,
    /// Which locals were declared while it was open, in inner blocks too.
    pub locals: Range<usize>,
    pub stmts: Vec<Stmt>,
}

/// A `defer!`, as a cancellation or a panic sees it. Each other way out has a copy of its statements.
pub struct Defer {
    pub outer: Option<DeferId>,
    /// The locals from this one on are declared after it.
    pub first_inner: LocalId,
    /// The rest of its block.
    pub guarded: Range<StmtId>,
    /// The copy that a cancellation runs, whose first statement is a block with the others. It is empty
    /// in a generator that cannot be cancelled.
    pub on_cancel: Range<StmtId>,
    /// The locals that it takes to run it.
    pub needs: BTreeSet<LocalId>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Due {
    /// The block is the rest after this `defer!`.
    Itself(DeferId),
    /// The block is this `defer!`'s own, which must not run twice.
    Outer(DeferId),
}

pub struct Stmt {
    pub id: StmtId,
    pub kind: Kind,
}

pub enum Kind {
    /// A statement as written, with the locals that it binds if it is a `let`.
    Code(Code, Vec<LocalId>),
    /// `let x;`, or the definition of a macro.
    Declare(LocalId),
    Block(Block),
    Branch(Branch),
    Loop(Block),
    Yield(YieldId),
}

pub struct Branch {
    pub form: Form,
    /// The condition, the scrutinee, or the `let` without its `else`.
    pub head: Code,
    /// Its tokens if a join cuts an arm that has no yield, and so ends a part of the value that is unbound.
    pub head_if_joined: Option<TokenStream>,
    pub arms: Vec<Arm>,
    /// What the temporaries and bindings of the head may borrow while an arm runs.
    pub borrows: BTreeSet<LocalId>,
}

impl Branch {
    pub fn new(form: Form, head: Code, arms: Vec<Arm>, borrows: BTreeSet<LocalId>) -> Self {
        Self {
            form,
            head,
            head_if_joined: None,
            arms,
            borrows,
        }
    }
}

pub enum Form {
    /// Two arms.
    If,
    Match,
    /// One arm, and the locals that are bound if it is not taken.
    LetElse(Vec<LocalId>),
}

pub struct Arm {
    /// With its guard. Only a `match` has one.
    pub pattern: Code,
    pub block: Block,
}

impl From<Block> for Arm {
    fn from(block: Block) -> Self {
        let pattern = Code::default();
        Self { pattern, block }
    }
}

pub struct Yield {
    pub name: Option<Ident>,
    pub span: Span,
    /// As written, on one line.
    pub source: String,
    /// As written, whole.
    pub call: syn::Macro,
    pub operand: Operand,
    pub protocol: Protocol,
    /// Takes what the yield evaluates to.
    pub result: Option<LocalId>,
    /// Where cancellation goes on, if a `defer!` is pending.
    pub on_cancel: Option<LabelId>,
    /// What it holds only for a `defer!` after a panic.
    pub kept: Vec<LocalId>,
    /// Whether the next statement takes beats back from the finished wait.
    pub returns_beats: bool,
    /// The locals through which it reaches them.
    pub beats: Vec<LocalId>,
}

pub enum Operand {
    Constant(TokenStream),
    /// The wait of `wait_until!`, which keeps its place in the order when it is repeated.
    Polled,
    Local(LocalId),
}

impl Operand {
    pub fn local(&self) -> Option<LocalId> {
        match *self {
            Self::Local(local) => Some(local),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// The operand is the value or the `Wait` to return.
    Direct,
    /// The operand becomes a `Wait`, and leaves nothing to store.
    Plain,
    /// The machine stores the operand and passes resumes on to it.
    Stored,
    /// The same for a generator, whose first resume takes this local.
    Delegate(LocalId),
}

impl Yield {
    /// The locals that are used up on suspending.
    pub fn inputs(&self) -> impl Iterator<Item = LocalId> {
        let first = match self.protocol {
            Protocol::Delegate(local) => Some(local),
            _ => None,
        };
        self.operand.local().into_iter().chain(first)
    }

    pub fn stores_operand(&self) -> bool {
        matches!(self.protocol, Protocol::Stored | Protocol::Delegate(_))
    }
}

/// Tokens that contain no yield, and what they do.
#[derive(Clone, Default)]
pub struct Code {
    pub tokens: TokenStream,
    pub flow: Flow,
    /// Whether a copy would mean something else: each closure has its own type, and an unknown
    /// macro may hold one, or a `static`.
    pub unique: bool,
    /// Where it may leave a value in its block that no local of ours stands for: a `let` inside a macro,
    /// or the `make()` of `let r = &make();`.
    pub hides_a_local: Option<Span>,
}

pub type Flow = Vec<Event>;

#[derive(Clone)]
pub enum Event {
    Mention(Mention),
    /// One of these happens.
    Either(Vec<Flow>),
    /// This happens until it jumps out.
    Repeat(Flow),
    Labelled(LabelId, Flow),
    Jump(LabelId),
    Return,
    Panic,
}

#[derive(Clone)]
pub struct Mention {
    pub local: LocalId,
    pub usage: Usage,
    /// The way from the local to the part that is used.
    pub steps: Vec<Projection>,
    pub span: Span,
    /// Where the user wrote it. There is none for a temporary.
    pub site: Option<SiteId>,
    pub role: Role,
    /// Whether only its name will do here, and no other expression for it: it is in a `move` closure,
    /// or in a macro that may read its tokens.
    pub indirect: bool,
    /// Whether a later use fails to show that nothing is moved here. See `effects::moves`.
    pub may_hide_a_move: bool,
    /// Whether patterns bind every part of the local here.
    pub empties: bool,
}

impl Mention {
    /// A use of all of `local` by generated code.
    pub fn generated(local: LocalId, usage: Usage, span: Span) -> Self {
        Self {
            local,
            usage,
            steps: Vec::new(),
            span,
            site: None,
            role: Role::Other,
            indirect: false,
            may_hide_a_move: false,
            empties: false,
        }
    }
}

/// Where a mention stands, for the cases that its [`Usage`] does not tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Before `.method(..)`. If the name is a standard one, it says whether that `consumes` it.
    Receiver {
        consumes: Option<bool>,
    },
    /// Left of `=`, in a block that may go on with other statements.
    Assignee {
        is_followed: bool,
    },
    /// Among the arguments of an unknown macro.
    MacroArgument,
    Other,
}

/// What an expression does with a local, as far as syntax shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// Gives all of it a new value.
    Assign,
    /// Moves or copies all of it.
    Move,
    /// May move a part of it.
    Take,
    /// Reads it, through a borrow that ends at once.
    Read,
    /// Changes it, through a borrow that ends at once.
    Change,
    Borrow,
    BorrowMut,
    /// Any of these: it is a method's receiver, or an argument of an unknown macro.
    Unknown,
}

impl Code {
    /// Generated code that does `event`.
    pub fn generated(tokens: TokenStream, event: Event) -> Self {
        Self {
            tokens,
            flow: vec![event],
            ..Self::default()
        }
    }

    /// Generated code that uses `local`.
    pub fn using(tokens: TokenStream, local: LocalId, usage: Usage, span: Span) -> Self {
        let mention = Mention::generated(local, usage, span);
        Self::generated(tokens, Event::Mention(mention))
    }

    /// All of them, at any depth.
    pub fn events(&self) -> Vec<&Event> {
        let (mut all, mut open) = (Vec::new(), Vec::from_iter(self.flow.iter().rev()));
        while let Some(event) = open.pop() {
            all.push(event);
            match event {
                Event::Either(ways) => open.extend(ways.iter().flatten().rev()),
                Event::Repeat(inner) | Event::Labelled(_, inner) => open.extend(inner.iter().rev()),
                _ => {}
            }
        }
        all
    }

    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.events().into_iter().filter_map(|event| match event {
            Event::Mention(mention) => Some(mention),
            _ => None,
        })
    }

    /// The locals that it gives a new value.
    pub fn assigned(&self) -> impl Iterator<Item = LocalId> {
        let assignments = self.mentions().filter(|it| it.usage == Usage::Assign);
        assignments.map(|it| it.local)
    }
}

impl Body {
    /// Each `defer!` that a cancellation at `stmt` would run, innermost first.
    pub fn pending_at(&self, stmt: StmtId) -> impl Iterator<Item = DeferId> {
        let all = (0..self.defers.len()).rev().map(DeferId);
        let is_due = move |it: &Defer| it.guarded.contains(&stmt) && !it.on_cancel.is_empty();
        all.filter(move |id| is_due(&self.defers[id.0]))
    }
}

impl Block {
    pub fn any(&self, test: &dyn Fn(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| stmt.any(test))
    }

    pub fn all(&self) -> impl Iterator<Item = &Stmt> {
        self.stmts.iter().flat_map(Stmt::all)
    }

    /// The statements that have `inner` inside them, outermost first.
    pub fn around(&self, inner: StmtId) -> Vec<&Stmt> {
        let has_it = |stmt: &&Stmt| stmt.id != inner && stmt.any(&|it| it.id == inner);
        self.all().filter(has_it).collect()
    }
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            Kind::Block(block) | Kind::Loop(block) => vec![block],
            Kind::Branch(branch) => branch.arms.iter().map(|arm| &arm.block).collect(),
            Kind::Code(..) | Kind::Declare(_) | Kind::Yield(_) => Vec::new(),
        }
    }

    /// Its own code, without that of its blocks.
    pub fn code(&self) -> Vec<&Code> {
        match &self.kind {
            Kind::Code(code, _) => vec![code],
            Kind::Branch(branch) => {
                let patterns = branch.arms.iter().map(|arm| &arm.pattern);
                patterns.chain([&branch.head]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it, or a statement inside it, passes `test`.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.blocks().iter().any(|block| block.any(test))
    }

    /// It, and each statement inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inside = self.blocks().into_iter().flat_map(Block::all);
        [self].into_iter().chain(inside).collect()
    }

    pub fn suspends(&self) -> bool {
        self.any(&|stmt| matches!(stmt.kind, Kind::Yield(_)))
    }
}
