//! Brings yields out of expressions, keeping the order of evaluation.
//!
//! The operands before the last one that yields are settled: evaluated into temporaries, unless it
//! makes no difference to leave them where they are. What is only borrowed stays, and so is borrowed
//! after the yield.

use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

use super::Lowerer;
use super::conflicts::{self, Conflict};
use super::shapes;
use crate::ir::locals::{LocalId, Origin, Shape};
use crate::syntax::build;
use crate::syntax::place::{Operator, Place, bare, bare_mut, is_projection};
use crate::syntax::search::Search;

/// How an expression takes one of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Moved,
    /// Moved, unless it is a reference, which is reborrowed.
    Passed,
    /// A place that is borrowed or written.
    Borrowed,
    /// Copied if it is a number, and borrowed otherwise.
    Compared,
    /// Moved, copied or borrowed: only the method knows.
    Receiver,
}

impl Lowerer<'_> {
    /// Pushes the part of `expr` up to its last yield, and returns the rest.
    pub(super) fn value(&mut self, mut expr: Expr) -> Expr {
        use Role::{Borrowed, Compared, Moved, Passed, Receiver};

        if !expr.needs_lowering() {
            return expr;
        }
        let operands = match &mut expr {
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter_mut().map(|element| (element, Moved)).collect()
            }
            Expr::Call(call) => [(&mut *call.func, Receiver)]
                .into_iter()
                .filter(|(callee, _)| !matches!(callee, Expr::Verbatim(_)))
                .chain(call.args.iter_mut().map(|argument| (argument, Passed)))
                .collect(),
            Expr::MethodCall(call) => [(&mut *call.receiver, Receiver)]
                .into_iter()
                .chain(call.args.iter_mut().map(|argument| (argument, Passed)))
                .collect(),
            Expr::Struct(literal) => {
                let fields =
                    literal.fields.iter_mut().map(|field| {
                        field.colon_token.get_or_insert(syn::Token![:](
                            crate::syntax::generated_at(field.member.span()),
                        ));
                        (&mut field.expr, Passed)
                    });
                fields
                    .chain(literal.rest.as_deref_mut().map(|base| (base, Borrowed)))
                    .collect()
            }
            Expr::Assign(assign) => {
                vec![(&mut *assign.right, Passed), (&mut *assign.left, Borrowed)]
            }
            Expr::Binary(binary) => {
                let (left, right) = (&mut *binary.left, &mut *binary.right);
                match Operator::of(&binary.op) {
                    Operator::Arithmetic => vec![(left, Moved), (right, Moved)],
                    Operator::Comparison => vec![(left, Compared), (right, Compared)],
                    Operator::Compound => {
                        self.keep_rusts_order(left, right);
                        vec![(right, Moved), (left, Borrowed)]
                    }
                    Operator::Lazy => {
                        return self.short_circuit(
                            build::take(left),
                            binary.op,
                            build::take(right),
                        );
                    }
                }
            }
            Expr::Index(index) => vec![(&mut *index.expr, Borrowed), (&mut *index.index, Moved)],
            Expr::Range(range) => [&mut range.start, &mut range.end]
                .into_iter()
                .flatten()
                .map(|bound| (&mut **bound, Moved))
                .collect(),
            Expr::Paren(paren) => {
                // Around a bare temporary, the user's parentheses would draw a lint.
                return self.value(build::take(&mut paren.expr));
            }
            Expr::Await(syn::ExprAwait { base: operand, .. })
            | Expr::Break(syn::ExprBreak {
                expr: Some(operand),
                ..
            })
            | Expr::Cast(syn::ExprCast { expr: operand, .. })
            | Expr::Field(syn::ExprField { base: operand, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr: operand, .. })
            | Expr::Reference(syn::ExprReference { expr: operand, .. })
            | Expr::Repeat(syn::ExprRepeat { expr: operand, .. })
            | Expr::Try(syn::ExprTry { expr: operand, .. })
            | Expr::Unary(syn::ExprUnary { expr: operand, .. }) => vec![(&mut **operand, Moved)],
            Expr::Macro(call) => return self.macro_value(call.clone()),
            // These keep the temporaries of their heads for as long as they would have lived.
            Expr::ForLoop(repeat) if !repeat.body.needs_lowering() => {
                vec![(&mut *repeat.expr, Moved)]
            }
            Expr::Match(choice) if !choice.arms.iter().any(arm_needs_lowering) => {
                vec![(&mut *choice.expr, Moved)]
            }
            Expr::Block(_)
            | Expr::Unsafe(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Loop(_)
            | Expr::While(_)
            | Expr::ForLoop(_)
            | Expr::Return(_) => {
                let span = expr.span();
                return self.finished_value(expr, None, span);
            }
            // The walk over the fragment reports the yield that is left in it.
            _ => Vec::new(),
        };
        self.operands(operands);
        expr
    }

    /// Lowers operands that are evaluated in this order.
    pub(super) fn operands(&mut self, operands: Vec<(&mut Expr, Role)>) {
        let Some(last) = operands
            .iter()
            .rposition(|(operand, _)| operand.needs_lowering())
        else {
            return;
        };
        let (mut exprs, roles): (Vec<_>, Vec<_>) = operands.into_iter().take(last + 1).unzip();
        for (position, role) in roles.into_iter().enumerate() {
            let Some((operand, later)) = exprs[position..].split_first_mut() else {
                break;
            };
            self.is_an_operand = matches!(bare(operand), Expr::Match(choice) if choice.arms.iter().any(arm_needs_lowering));
            **operand = self.value(build::take(operand));
            if !later.is_empty() {
                self.settle(operand, role, later);
            }
        }
    }

    /// In `place += value`, Rust finds the place first, unless both are primitives. A machine finds it
    /// last. So where that could matter, this has rustc check that they are.
    fn keep_rusts_order(&mut self, place: &mut Expr, value: &mut Expr) {
        if !self.is_constant(value) && !self.is_found_alike(place, value) {
            let span = place.span();
            let borrowed = build::reference(build::take(place), true, span);
            *place = build::deref(
                build::call(code_at!(span=> __co::order::left_side), [borrowed], span),
                span,
            );
            if value.needs_lowering() {
                let span = value.span();
                let side = build::call(
                    code_at!(span=> __co::order::RightSide),
                    [build::take(value)],
                    span,
                );
                let mut checked: syn::ExprMethodCall =
                    syn::parse_quote_spanned!(span=> side.of_primitives());
                *checked.receiver = side;
                *value = Expr::MethodCall(checked);
            }
        }
    }

    /// Whether it is the same place before and after `value`, and finding it has no effect.
    fn is_found_alike(&self, place: &Expr, value: &mut Expr) -> bool {
        match bare(place) {
            Expr::Field(syn::ExprField { base, .. })
            | Expr::Unary(syn::ExprUnary { expr: base, .. }) => self.is_found_alike(base, value),
            Expr::Index(it) => {
                self.is_found_alike(&it.expr, value) && self.is_steady(&it.index, value)
            }
            other => matches!(other, Expr::Path(_)),
        }
    }

    /// Whether `index` only reads locals that `value` cannot change.
    fn is_steady(&self, index: &Expr, value: &mut Expr) -> bool {
        let scopes = &self.env.scopes;
        match (bare(index), Place::of(index)) {
            _ if self.is_constant(index) => true,
            (Expr::Binary(it), _) => {
                self.is_steady(&it.left, value) && self.is_steady(&it.right, value)
            }
            (Expr::Cast(it), _) => self.is_steady(&it.expr, value),
            (_, Some(place)) if !place.is_indexed() => scopes.find(place.root).is_some_and(|id| {
                let is_fixed = place.steps.is_empty() && !scopes.locals[id].mutable;
                !scopes.locals.is_lent(id)
                    && (is_fixed
                        || conflicts::find(scopes.sites, &place, &mut [value]) == Conflict::None)
            }),
            _ => false,
        }
    }

    fn short_circuit(&mut self, left: Expr, op: BinOp, right: Expr) -> Expr {
        let span = op.span();
        let branch = match op {
            BinOp::And(_) => build::if_else(
                left,
                build::block_of(right, span),
                Some(build::boolean(false)),
            ),
            _ => build::if_else(
                left,
                build::block_of(build::boolean(true), span),
                Some(right),
            ),
        };
        self.finished_value(
            branch,
            Some(&build::path_type(syn::Ident::new("bool", span))),
            span,
        )
    }

    /// Makes `operand` safe to evaluate after the operands `later`, one of which yields.
    pub(super) fn settle(&mut self, operand: &mut Expr, role: Role, later: &mut [&mut Expr]) {
        if self.is_constant(operand) {
            return;
        }
        let stays = match (
            Place::of(operand).and_then(|place| self.env.scopes.find(place.root)),
            bare_mut(operand),
        ) {
            (_, Expr::Reference(borrow)) => {
                return self.settle(&mut borrow.expr, Role::Borrowed, later);
            }
            // It needs the type that its place expects.
            (_, Expr::Closure(closure)) => {
                closure.capture.is_none()
                    || !conflicts::names_a_changed_local(self.env.scopes.sites, closure, later)
            }
            (Some(root), place) => self.may_stay(place, root, role, later),
            (None, place) => {
                is_projection(place) && matches!(role, Role::Borrowed | Role::Receiver)
            }
        };
        if !stays {
            return self.evaluate_now(operand, role);
        }
        self.settle_parts(operand, later);
    }

    /// Rust drops what an abandoned expression would have moved before what it has borrowed, and a
    /// temporary with its statement. Where a machine would not, the value may have no destructor.
    fn evaluate_now(&mut self, operand: &mut Expr, role: Role) {
        let is_moved = matches!(role, Role::Moved | Role::Passed);
        self.moved_operands
            .retain(|it| self.env.scopes.find(it).is_some());
        let is_late = self.outlives_its_statement && role != Role::Borrowed;
        let out_of_turn = !is_moved && (is_late || !self.moved_operands.is_empty());
        let (id, name) =
            self.checked_temporary("operand", None, build::take(bare_mut(operand)), out_of_turn);
        if is_moved && self.locals()[id].drop_matters() {
            self.moved_operands.push(name.clone());
        }
        *operand = build::name(name);
    }

    /// Evaluates the indices of a place, and its base if that is a value.
    fn settle_parts(&mut self, place: &mut Expr, later: &mut [&mut Expr]) {
        match bare_mut(place) {
            Expr::Field(syn::ExprField { base, .. })
            | Expr::Unary(syn::ExprUnary {
                op: UnOp::Deref(_),
                expr: base,
                ..
            }) => {
                self.settle_parts(base, later);
            }
            Expr::Index(index) => {
                self.settle_parts(&mut index.expr, later);
                self.settle(&mut index.index, Role::Moved, later);
            }
            Expr::Reference(borrow) => self.settle_parts(&mut borrow.expr, later),
            Expr::Path(_) | Expr::Closure(_) => {}
            value => self.evaluate_now(value, Role::Receiver),
        }
    }

    /// Whether a place in the local `root` can be used after the yield rather than before it.
    fn may_stay(
        &mut self,
        operand: &Expr,
        root: LocalId,
        role: Role,
        later: &mut [&mut Expr],
    ) -> bool {
        let Some(place) = Place::of(operand) else {
            return false;
        };
        let locals = &self.env.scopes.locals;
        let local = &locals[root];
        let is_whole = place.steps.is_empty();
        if is_whole && matches!(local.origin, Origin::Temporary) {
            return true;
        }
        if locals.is_lent(root) {
            let is_cx = self
                .env
                .context
                .signature
                .cx
                .as_ref()
                .is_some_and(|cx| cx.name.as_ref() == Some(&local.ident));
            if role == Role::Receiver && !is_cx {
                let message = "the world may change during the yield in this call's arguments, and it is unclear whether the receiver should be read before or after; bind the yield's value first, as in `let value = yield_!(..);`";
                self.env.errors.on(operand, message);
            }
            return is_whole || matches!(role, Role::Borrowed | Role::Receiver);
        }
        let conflict = conflicts::find(self.env.scopes.sites, &place, later);
        let stays = match role {
            // A copy of a borrow could not be rebuilt.
            _ if is_whole && local.may_be_rebuilt() => true,
            Role::Borrowed => true,
            Role::Compared
                if !is_whole
                    && !local.borrows.is_empty()
                    && local.is_stored()
                    && local.shape != Shape::Owned =>
            {
                false
            }
            // A borrow would forbid the write, so this can only be a copy.
            Role::Compared | Role::Receiver => conflict != Conflict::Written,
            Role::Passed if is_whole && local.shape == Shape::UniqueRef => true,
            // What is moved has to go now, or it would be dropped late if the call never came.
            Role::Passed if is_whole => {
                conflict == Conflict::None
                    && (!local.drop_matters() || self.may_be_unique_reference(root))
            }
            Role::Passed => {
                conflict == Conflict::None
                    && place.is_only_fields()
                    && local.borrows.is_empty()
                    && !local.drop_matters()
            }
            Role::Moved => {
                is_whole
                    && conflict == Conflict::None
                    && matches!(local.shape, Shape::Scalar | Shape::SharedRef)
            }
        };
        let can_change = local.mutable || matches!(local.shape, Shape::UniqueRef | Shape::Unknown);
        if stays && can_change && conflict == Conflict::Mentioned && role != Role::Borrowed {
            conflicts::forbid_changes(self.env.scopes.sites, &place, later);
        }
        stays
    }

    /// Whether a local of unknown type comes from a `&mut`, so that a call may only reborrow it.
    fn may_be_unique_reference(&self, id: LocalId) -> bool {
        let locals = &self.env.scopes.locals;
        let is_source = |id: &LocalId| match &locals[*id].origin {
            Origin::Item(item) => item.mutable,
            _ => locals[*id].is_stored() && locals[*id].shape == Shape::UniqueRef,
        };
        locals[id].shape == Shape::Unknown && locals[id].borrows.iter().chain([&id]).any(is_source)
    }

    /// Whether evaluating it reads no local and has no effect.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Lit(_) | Expr::Const(_) | Expr::Infer(_) => true,
            Expr::Path(_) => self.local_named(expr).is_none(),
            Expr::Unary(unary) => {
                !matches!(unary.op, UnOp::Deref(_)) && matches!(*unary.expr, Expr::Lit(_))
            }
            Expr::Reference(borrow) => {
                borrow.mutability.is_none() && self.is_constant(&borrow.expr)
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().all(|element| self.is_constant(element))
            }
            Expr::Call(call) => {
                shapes::is_named(&call.func, &["Some"])
                    && call.args.iter().all(|argument| self.is_constant(argument))
            }
            _ => false,
        }
    }
}

fn arm_needs_lowering(arm: &syn::Arm) -> bool {
    arm.pat.needs_lowering() || arm.body.needs_lowering()
}
