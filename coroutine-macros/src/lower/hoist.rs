//! Brings yields out of expressions, keeping the order of evaluation.
//!
//! The operands before the last one that yields are settled: evaluated into temporaries, unless it
//! makes no difference to leave them where they are. What is only borrowed stays, and so is borrowed
//! after the yield.

use proc_macro2::Ident;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprMethodCall, Type};

use super::Lowerer;
use super::conflicts::{self, Conflict};
use crate::effects::Dest;
use crate::ir::{Local, LocalId, Origin, Shape};
use crate::syntax::macros::Known;
use crate::syntax::place::{
    Operator, Place, bare, bare_mut, base_and_indices, is_deref, is_named, is_projection,
};
use crate::syntax::search::Search;
use crate::syntax::{build, generated_at};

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

impl Role {
    fn moves(self) -> bool {
        matches!(self, Self::Moved | Self::Passed)
    }
}

/// What decides whether an operand that is evaluated early is dropped in its turn.
#[derive(Default)]
pub struct Operands {
    /// Whether an unfinished expression has one that it may move.
    awaits_a_move: bool,
    /// Whether one would now end before or after its statement.
    pub ends_out_of_turn: bool,
}

impl Lowerer<'_> {
    /// Pushes the part of `expr` up to its last yield, and returns the rest.
    pub(super) fn value(&mut self, mut expr: Expr) -> Expr {
        use Role::{Borrowed, Compared, Moved, Passed};

        if !expr.needs_lowering() {
            return expr;
        }
        let operands = match &mut expr {
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter_mut().map(|element| (element, Moved)).collect()
            }
            Expr::Call(it) if matches!(*it.func, Expr::Verbatim(_)) => passed(None, &mut it.args),
            Expr::Call(it) => passed(Some(&mut it.func), &mut it.args),
            Expr::MethodCall(it) => passed(Some(&mut it.receiver), &mut it.args),
            Expr::Struct(literal) => {
                let fields = literal.fields.iter_mut().map(|field| {
                    let colon = syn::Token![:](generated_at(field.member.span()));
                    field.colon_token.get_or_insert(colon);
                    (&mut field.expr, Passed)
                });
                let base = literal.rest.as_deref_mut().map(|base| (base, Borrowed));
                fields.chain(base).collect()
            }
            Expr::Assign(it) => {
                if it.left.needs_lowering() && !is_projection(&it.left) {
                    let message = "each of these places is assigned before the next is found, so none of them can yield; bind the yield's value first";
                    self.env.errors.at(it.left.span(), message);
                }
                vec![(&mut *it.right, Passed), (&mut *it.left, Borrowed)]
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
                    Operator::Lazy => return self.short_circuit(binary),
                }
            }
            Expr::Index(index) => vec![(&mut *index.expr, Borrowed), (&mut *index.index, Moved)],
            Expr::Range(range) => {
                let bounds = range.start.iter_mut().chain(&mut range.end);
                bounds.map(|bound| (&mut **bound, Moved)).collect()
            }
            // Around a bare temporary, the user's parentheses would draw a lint.
            Expr::Paren(paren) => return self.value(build::take(&mut paren.expr)),
            Expr::Break(jump) => jump.expr.iter_mut().map(|it| (&mut **it, Moved)).collect(),
            Expr::Await(syn::ExprAwait { base: operand, .. })
            | Expr::Cast(syn::ExprCast { expr: operand, .. })
            | Expr::Field(syn::ExprField { base: operand, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr: operand, .. })
            | Expr::Reference(syn::ExprReference { expr: operand, .. })
            | Expr::Repeat(syn::ExprRepeat { expr: operand, .. })
            | Expr::Try(syn::ExprTry { expr: operand, .. })
            | Expr::Unary(syn::ExprUnary { expr: operand, .. }) => vec![(&mut **operand, Moved)],
            Expr::Macro(call) => return self.macro_value(call.clone()),
            // These keep the temporaries of their heads for as long as they would have lived.
            Expr::ForLoop(it) if !it.body.needs_lowering() => vec![(&mut *it.expr, Moved)],
            Expr::Match(it) if !has_yielding_arm(it) => vec![(&mut *it.expr, Moved)],
            Expr::Block(_)
            | Expr::Unsafe(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Loop(_)
            | Expr::While(_)
            | Expr::ForLoop(_)
            | Expr::Return(_) => {
                return self.branching_value(expr, None);
            }
            // The walk over the fragment reports the yield that is left in it.
            _ => Vec::new(),
        };
        self.operands(operands);
        expr
    }

    /// The same for a block, a branch or a loop, of which nothing is left but a name.
    pub(super) fn branching_value(&mut self, expr: Expr, ty: Option<&Type>) -> Expr {
        let span = expr.span();
        let Expr::Match(choice) = expr else {
            return self.finished_value(expr, ty, span);
        };
        let late = self.late_let("value", ty, span);
        self.nested(None, |it| {
            it.match_arms(choice, &Dest::Local(late.clone()), true)
        });
        build::name(late)
    }

    /// Lowers operands that are evaluated in this order.
    pub(super) fn operands(&mut self, operands: Vec<(&mut Expr, Role)>) {
        let last = operands.iter().rposition(|it| it.0.needs_lowering());
        let lowered = operands.into_iter().take(last.map_or(0, |last| last + 1));
        let (mut exprs, roles): (Vec<_>, Vec<_>) = lowered.unzip();
        let (mut ends, outer) = (Vec::new(), self.operands.awaits_a_move);
        for (position, role) in roles.into_iter().enumerate() {
            let Some((operand, later)) = exprs[position..].split_first_mut() else {
                break;
            };
            **operand = self.value(build::take(operand));
            if !later.is_empty() {
                self.settle(operand, role, later);
                ends.extend(self.forbid_changes(operand, later));
                let root = self.env.root(operand).map(|id| &self.env.locals[id]);
                self.operands.awaits_a_move |= (role.moves() || role == Role::Receiver)
                    && root.is_some_and(Local::drop_matters);
            }
        }
        self.operands.awaits_a_move = outer;
        ends.into_iter().for_each(|it| self.push_code(it));
    }

    /// In `place += value`, Rust finds the place first, unless both are primitives. A machine finds it
    /// last. So where that could matter, this has rustc check that they are.
    fn keep_rusts_order(&mut self, place: &mut Expr, value: &mut Expr) {
        let (base, indices) = base_and_indices(place);
        let is_found_alike =
            matches!(base, Expr::Path(_)) && indices.iter().all(|it| self.is_steady(it, value));
        if is_found_alike || self.is_constant(value) {
            return;
        }
        let span = place.span();
        let borrowed = build::reference(build::take(place), true, span);
        *place = build::deref(build::call(code!(order::left_side), [borrowed], span), span);
        if value.needs_lowering() {
            let span = value.span();
            let mut checked: ExprMethodCall = syn::parse_quote_spanned!(span=> it.of_primitives());
            *checked.receiver = build::call(code!(order::RightSide), [build::take(value)], span);
            *value = Expr::MethodCall(checked);
        }
    }

    /// Whether `index` only reads locals that `value` cannot change.
    fn is_steady(&self, index: &Expr, value: &mut Expr) -> bool {
        let (env, mut is_steady) = (&self.env, |part| self.is_steady(part, value));
        match (bare(index), Place::of(index)) {
            _ if self.is_constant(index) => true,
            (Expr::Binary(it), _) => is_steady(&it.left) && is_steady(&it.right),
            (Expr::Cast(it), _) => is_steady(&it.expr),
            (_, Some(place)) if !place.is_indexed() => env.find(place.root).is_some_and(|id| {
                let is_fixed = place.steps.is_empty() && !env.locals[id].mutable;
                let conflict = conflicts::find(env, &place, &[value]);
                !env.locals.is_lent(id) && (is_fixed || conflict == Conflict::None)
            }),
            _ => false,
        }
    }

    fn short_circuit(&mut self, binary: &mut syn::ExprBinary) -> Expr {
        let [left, right] = [&mut *binary.left, &mut *binary.right].map(build::take);
        let (span, then, otherwise) = match binary.op {
            BinOp::And(op) => (op.span(), right, build::boolean(false)),
            op => (op.span(), build::boolean(true), right),
        };
        let branch = build::if_else(left, build::block_of(then, span), Some(otherwise));
        self.finished_test(branch, span)
    }

    /// Makes `operand` safe to evaluate after the operands `later`, one of which yields.
    pub(super) fn settle(&mut self, operand: &mut Expr, role: Role, later: &[&mut Expr]) {
        if self.is_constant(operand) {
            return;
        }
        let stays = match (self.env.root(operand), bare_mut(operand)) {
            (_, Expr::Reference(it)) => return self.settle(&mut it.expr, Role::Borrowed, later),
            // It needs the type that its place expects.
            (_, Expr::Closure(it)) => {
                let moved = self.env.sites.free_in(it.capture.map(|_| &*it));
                let stays = moved.iter().all(|site| {
                    let (root, steps) = (&site.tag, Vec::new());
                    conflicts::find(&self.env, &Place { root, steps }, later) != Conflict::Written
                });
                // If the call never came, what it should have taken would be dropped late.
                for site in moved.iter().filter(|_| stays) {
                    let name = build::name(site.tag.clone());
                    if self.env.local(&name).is_some_and(Local::drop_matters) {
                        self.check_a_copy(&build::braced(name, site.name.span()), true);
                    }
                }
                stays
            }
            (Some(root), place) => self.may_stay(place, root, role, later),
            (None, it) => is_projection(it) && matches!(role, Role::Borrowed | Role::Receiver),
        };
        if !stays {
            return self.evaluate_now(operand, role);
        }
        self.settle_parts(operand, role, later);
    }

    /// Whether an operand that is made now could be dropped at another time than in Rust, so that it may
    /// have no destructor. Rust drops what an abandoned expression would have moved before what it has
    /// borrowed, and a temporary with its statement.
    fn is_out_of_turn(&self, role: Role) -> bool {
        let is_late = self.operands.ends_out_of_turn && role != Role::Borrowed;
        !role.moves() && (is_late || self.operands.awaits_a_move)
    }

    fn evaluate_now(&mut self, operand: &mut Expr, role: Role) {
        let value = build::take(bare_mut(operand));
        let out_of_turn = self.is_out_of_turn(role);
        // A write to the copy of a place would be lost. An unknown macro may stand for one.
        let may_be_a_copy = !role.moves()
            && match &value {
                Expr::Macro(call) => Known::of(&call.mac).is_none(),
                other => matches!(other, Expr::Path(_)) || is_projection(other),
            };
        let pat = match may_be_a_copy {
            true => {
                let name = self.env.names.fresh("copy_from_before_the_yield");
                build::binding(Ident::new(&name, value.span()), None)
            }
            false => build::mutable(&self.fresh_name("operand", value.span())),
        };
        let id = self.checked_temporary("operand", pat, value, out_of_turn);
        *operand = self.name_of(id);
    }

    /// Evaluates the indices of a place, and its base if that is a value.
    fn settle_parts(&mut self, place: &mut Expr, role: Role, later: &[&mut Expr]) {
        let role = if is_projection(place) {
            Role::Receiver
        } else {
            role
        };
        let (base, indices) = base_and_indices(place);
        let is_temporary = |id: &LocalId| matches!(self.env.locals[*id].origin, Origin::Temporary);
        match (self.env.root(base).filter(is_temporary), base) {
            // A yield or a branch has made it already.
            (Some(id), name) => {
                if self.env.locals[id].drop_matters() && self.is_out_of_turn(role) {
                    self.check_a_copy(&build::braced(name.clone(), name.span()), true);
                }
            }
            (_, Expr::Reference(it)) => self.settle_parts(&mut it.expr, Role::Receiver, later),
            (_, Expr::Path(_) | Expr::Closure(_)) => {}
            (_, value) => self.evaluate_now(value, Role::Receiver),
        }
        (indices.into_iter()).for_each(|it| self.settle(it, Role::Moved, later));
    }

    /// Whether a place in the local `root` can be used after the yield rather than before it.
    fn may_stay(&mut self, at: &Expr, root: LocalId, role: Role, later: &[&mut Expr]) -> bool {
        let Some(place) = Place::of(at) else {
            return false;
        };
        let (local, is_whole) = (&self.env.locals[root], place.steps.is_empty());
        if is_whole && matches!(local.origin, Origin::Temporary) {
            return true;
        }
        if self.env.locals.is_lent(root) {
            if role == Role::Receiver && !self.env.is_cx(root) {
                let message = "the world may change during the yield in this call's arguments, and it is unclear whether the receiver should be read before or after; bind the yield's value first, as in `let value = yield_!(..);`";
                self.env.errors.on(at, message);
            }
            return is_whole || matches!(role, Role::Borrowed | Role::Receiver);
        }
        let conflict = conflicts::find(&self.env, &place, later);

        let may_be_a_borrow =
            !local.borrows.is_empty() && local.is_stored() && local.shape != Shape::Owned;
        match role {
            // A copy of a borrow could not be rebuilt.
            _ if is_whole && local.may_be_rebuilt() => true,
            Role::Borrowed => true,
            Role::Compared if !is_whole && may_be_a_borrow => false,
            // A borrow would forbid the write, unless that is on a way out. Then the copy is refused.
            Role::Compared | Role::Receiver => conflict != Conflict::Written,
            Role::Passed if is_whole && local.shape == Shape::UniqueRef => true,
            _ if conflict != Conflict::None => false,
            // What is moved has to go now, or it would be dropped late if the call never came.
            Role::Passed if is_whole => !local.drop_matters() || self.may_be_unique_reference(root),
            Role::Passed => {
                place.is_only_fields() && local.borrows.is_empty() && !local.drop_matters()
            }
            Role::Moved => is_whole && matches!(local.shape, Shape::Scalar | Shape::SharedRef),
        }
    }

    /// Whether a local of unknown type comes from a `&mut`, so that a call may only reborrow it.
    fn may_be_unique_reference(&self, id: LocalId) -> bool {
        let locals = &self.env.locals;
        let is_source = |id: &LocalId| match &locals[*id].origin {
            Origin::Item(item) => item.mutable,
            _ => locals[*id].is_stored() && locals[*id].shape == Shape::UniqueRef,
        };
        locals[id].shape == Shape::Unknown && locals[id].borrows.iter().chain([&id]).any(is_source)
    }

    /// Whether evaluating it reads no local and has no effect.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        let all = |parts: &Arguments| parts.iter().all(|it| self.is_constant(it));
        match bare(expr) {
            Expr::Lit(_) | Expr::Const(_) | Expr::Infer(_) => true,
            Expr::Path(_) => self.env.local(expr).is_none(),
            Expr::Unary(unary) => !is_deref(unary) && matches!(*unary.expr, Expr::Lit(_)),
            Expr::Reference(it) => it.mutability.is_none() && self.is_constant(&it.expr),
            Expr::Tuple(it) => all(&it.elems),
            Expr::Array(it) => all(&it.elems),
            Expr::Call(call) => is_named(&call.func, &["Some"]) && all(&call.args),
            _ => false,
        }
    }
}

type Arguments = syn::punctuated::Punctuated<Expr, syn::Token![,]>;

fn passed<'e>(first: Option<&'e mut Expr>, rest: &'e mut Arguments) -> Vec<(&'e mut Expr, Role)> {
    let first = first.into_iter().map(|it| (it, Role::Receiver));
    (first.chain(rest.iter_mut().map(|it| (it, Role::Passed)))).collect()
}

fn has_yielding_arm(choice: &syn::ExprMatch) -> bool {
    (choice.arms.iter()).any(|arm| arm.pat.needs_lowering() || arm.body.needs_lowering())
}
