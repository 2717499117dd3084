//! Points `break`, `continue`, `return` and `?` at their places, by way of any pending `defer!`.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Label, Lifetime, Stmt};

use super::Env;
use super::walk::Walker;
use crate::ir::{Event, LabelId};
use crate::syntax::build;
use crate::syntax::place::Operator;

/// Where the value of an expression goes.
#[derive(Clone)]
pub enum Dest {
    /// Nowhere: it must be `()`.
    Unit,
    /// Nowhere: there must be none, as in the `else` of a `let else`.
    Never,
    Local(Ident),
    Return,
}

impl Dest {
    /// A statement that puts `value` there.
    pub fn store(&self, value: Expr, span: Span) -> Stmt {
        let ty = match self {
            Self::Unit if is_always_unit(&value) => return build::statement(value, span),
            Self::Local(name) => return build::statement(build::assign(name.clone(), value), span),
            Self::Return => return build::statement(build::returning(value, span), span),
            Self::Unit => build::unit_type(),
            Self::Never => syn::Type::Verbatim(code_at!(span=> __co::exit::ElseMustNotGoOn)),
        };
        let pat = build::typed(build::wildcard(), ty);
        Stmt::Local(build::let_statement(pat, value))
    }
}

fn is_always_unit(value: &Expr) -> bool {
    match value {
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => true,
        Expr::Assign(_) | Expr::ForLoop(_) | Expr::While(_) => true,
        Expr::If(branch) => branch.else_branch.is_none(),
        Expr::Binary(binary) => Operator::of(&binary.op) == Operator::Compound,
        // It may stand for statements or items.
        Expr::Macro(_) => true,
        _ => false,
    }
}

pub enum Frame {
    Target(Target),
    /// The rest of a block after a `defer!`, with a label for each way out that is in use.
    Deferring(Vec<(Goal, LabelId)>),
    /// The statements of a `defer!`, which nothing may leave.
    Deferred,
}

/// A loop or a labelled block.
#[derive(Clone)]
pub struct Target {
    pub name: Option<Lifetime>,
    pub exit: LabelId,
    /// Where `continue` goes.
    pub next_pass: Option<LabelId>,
    pub dest: Dest,
}

impl Target {
    pub fn new(label: Option<&Label>, exit: LabelId, pass: Option<LabelId>, dest: Dest) -> Self {
        Self {
            name: label.map(|it| it.name.clone()),
            exit,
            next_pass: pass,
            dest,
        }
    }

    fn is_named_by(&self, label: Option<&Lifetime>) -> bool {
        label.map_or(self.next_pass.is_some(), |_| self.name.as_ref() == label)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// A label of the frame at this depth.
    Label(LabelId, usize),
    Return,
    Cancel,
}

impl Env<'_> {
    /// The label to leave by on the way to `goal`. There is none for the end of the function.
    pub fn route(&mut self, goal: Goal) -> Option<LabelId> {
        let (direct, depth) = match goal {
            Goal::Label(label, depth) => (Some(label), depth),
            Goal::Return | Goal::Cancel => (None, 0),
        };
        for index in (depth..self.frames.len()).rev() {
            let Frame::Deferring(routes) = &self.frames[index] else {
                continue;
            };
            if let Some(&(_, label)) = routes.iter().find(|(known, _)| *known == goal) {
                return Some(label);
            }
            let label = self.label(match goal {
                Goal::Label(..) => "leaving",
                Goal::Return => "returning",
                Goal::Cancel => "cancelled",
            });
            if let Frame::Deferring(routes) = &mut self.frames[index] {
                routes.push((goal, label));
            }
            return Some(label);
        }
        direct
    }

    fn leaves_a_defer(&self, depth: usize) -> bool {
        (self.frames[depth..].iter()).any(|frame| matches!(frame, Frame::Deferred))
    }

    fn check_may_leave(&mut self, depth: usize, span: Span, what: &str) {
        if self.leaves_a_defer(depth) {
            let why = "cannot leave a `defer!` block; use `if` to skip the rest of it";
            self.errors.at(span, format!("{what} {why}"));
        }
    }

    pub fn break_to(&self, label: LabelId, span: Span) -> Expr {
        build::breaking(self.labels[label.0].clone(), span)
    }
}

impl Walker<'_, '_> {
    /// `break` or `continue`.
    pub fn jump(&mut self, expr: &mut Expr) {
        let (label, value, span, is_break) = match expr {
            Expr::Break(it) => (&it.label, it.expr.as_deref_mut(), it.break_token.span, true),
            Expr::Continue(it) => (&it.label, None, it.continue_token.span, false),
            _ => return,
        };
        let pick = |it: &Target| is_break.then_some(it.exit).or(it.next_pass);
        let is_meant = |it: &Target| it.is_named_by(label.as_ref());
        let inner = self.targets.iter().rfind(|it| is_meant(it)).map(pick);
        if inner.is_some() || self.in_closure() {
            value.into_iter().for_each(|it| self.visit_expr_mut(it));
            let event = inner.flatten().map_or(Event::Panic, Event::Jump);
            return self.flow.push(event);
        }
        if self.env.giving_up {
            return *expr = self.return_value(None, span, "");
        }
        let mut frames = self.env.frames.iter().enumerate().rev();
        let found = frames.find_map(|(depth, frame)| match frame {
            Frame::Target(it) if is_meant(it) => Some((depth, pick(it)?, it.dest.clone())),
            _ => None,
        });
        let word = if is_break { "`break`" } else { "`continue`" };
        let Some((depth, label, dest)) = found else {
            let message = match label {
                Some(label) => format!("{word} is not inside a loop labelled `{label}`"),
                None => format!("{word} outside of a loop"),
            };
            return self.env.errors.at(span, message);
        };
        self.env.check_may_leave(depth, span, word);
        self.rewrites.others += 1;
        let unit = (is_break && !matches!(dest, Dest::Unit)).then(|| build::unit(span));
        let value = value.map(build::take).or(unit);
        if is_break && matches!(dest, Dest::Return) {
            return *expr = self.return_value(value, span, word);
        }
        let route = self.env.route(Goal::Label(label, depth)).unwrap_or(label);
        *expr = self.leave(value.map(|value| dest.store(value, span)), route, span);
    }

    /// `{ store; break 'label }`.
    fn leave(&mut self, mut store: Option<Stmt>, label: LabelId, span: Span) -> Expr {
        store.iter_mut().for_each(|it| self.visit_stmt_mut(it));
        self.flow.push(Event::Jump(label));
        let jump = self.env.break_to(label, span);
        let Some(store) = store else { return jump };
        build::block_expr(build::block(vec![store, Stmt::Expr(jump, None)], span))
    }

    pub fn return_value(&mut self, value: Option<Expr>, span: Span, what: &str) -> Expr {
        self.rewrites.exits += 1;
        if self.env.giving_up {
            self.flow.push(Event::Panic);
            return Expr::Verbatim(code!(break 'skipped));
        }
        self.env.check_may_leave(0, span, what);
        let mut value = value.unwrap_or_else(|| build::unit(span));
        if let Some((label, result)) = self.env.route(Goal::Return).zip(self.env.result.clone()) {
            return self.leave(Some(Dest::Local(result).store(value, span)), label, span);
        }
        self.visit_expr_mut(&mut value);
        self.flow.push(Event::Return);
        match self.env.context.returns.completion() {
            Some(complete) => build::returning(build::apply(complete, [value], span), span),
            None => build::returning(value, span),
        }
    }

    pub fn question_mark(&mut self, expr: &mut Expr) {
        let Expr::Try(question) = expr else { return };
        let span = question.question_token.span();
        self.visit_expr_mut(&mut question.expr);
        // A macro may put it in a closure of its own. If not, leaving a `defer!` is a type error.
        if self.in_closure() || (self.opaque.is_some() && self.env.leaves_a_defer(0)) {
            return;
        }
        if self.env.context.returns.keeps_question_mark()
            && !self.env.giving_up
            && self.env.route(Goal::Return).is_none()
        {
            self.env.check_may_leave(0, span, "`?`");
            return self.maybe(|walker| walker.flow.push(Event::Return));
        }
        let converted =
            Expr::Verbatim(code_at!(span=> __co::exit::FromResidual::from_residual(residual)));
        let mut exit = Expr::PLACEHOLDER;
        self.maybe(|walker| exit = walker.return_value(Some(converted), span, "`?`"));
        let operand = &question.expr;
        *expr = Expr::Verbatim(code_at! {span=>
            (match __co::exit::Question::branch(#operand) {
                __co::Continue(value) => value,
                __co::Break(residual) => #exit,
            })
        });
    }
}
