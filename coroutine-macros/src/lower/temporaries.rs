//! Has rustc refuse the temporaries that a machine would drop at another time than a plain function.
//!
//! A temporary lives to the end of its statement, and one of a `match` through its arms. A machine holds
//! none over a yield, and ends those of an operand as soon as it has the operand's value.

use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat};

use super::Lowerer;
use crate::effects::{self, chains};
use crate::ir::{Block, Branch, Event, Kind, Local, Stmt};
use crate::syntax::patterns;
use crate::syntax::place::{bare, base_and_indices, is_projection};

impl Lowerer<'_> {
    /// Checks the temporaries of `walked`, and its value too if that `is_left` behind. `written` is the
    /// same expression from before the walk, which hides parts of it.
    pub(super) fn check_temporaries(&mut self, walked: &mut Expr, written: &Expr, is_left: bool) {
        // A place has to stay a place, so its parts are checked.
        if is_projection(written) {
            let (mut written, (base, indices)) = (written.clone(), base_and_indices(walked));
            let (written_base, written_indices) = base_and_indices(&mut written);
            for (index, written) in indices.into_iter().zip(written_indices) {
                self.check_temporaries(index, written, false);
            }
            return self.check_temporaries(base, written_base, true);
        }
        let is_left = is_left && chains::is_made(written);
        if !is_left && !chains::has_a_temporary(written, &|_| false) {
            return;
        }
        let (context, value) = (self.env.context, bare(walked));
        let span = context.as_users(written.span());
        let value = match is_left {
            true => quote::quote_spanned!(span=> __co::ends::all_of(#value, &mut __co::None)),
            false => code!(#value),
        };
        let the_yield = context.the_yield(span);
        *walked = Expr::Verbatim(code_at!(span=> __co::ends::temporaries!(#the_yield; #value)));
        self.body.checks_temporaries = true;
    }

    /// Checks the head of a `match` that is cut. `walked` and `written` are its scrutinee.
    pub(super) fn check_scrutinee(
        &mut self,
        branch: &mut Branch,
        mut walked: Expr,
        written: &Expr,
        pats: &[&Pat],
        is_an_operand: bool,
    ) {
        // A loop over numbers, or over a borrowed list, has nothing to drop.
        let is_plain_cursor = |it: &Local| it.is_cursor() && !it.drop_matters();
        let are_cut: Vec<_> = branch.arms.iter().map(|arm| is_cut(&arm.block)).collect();
        if !(is_an_operand || are_cut.contains(&true))
            || (branch.head.mentions()).any(|it| is_plain_cursor(&self.env.locals[it.local]))
        {
            return;
        }
        let leaving = patterns::leaving_a_part(pats);
        let is_left = |(leaves, is_cut): (&bool, bool)| *leaves && (is_cut || is_an_operand);
        let is_left = leaving.iter().zip(are_cut).any(is_left);
        if !is_left && leaving.contains(&true) {
            let (mut whole, before) = (walked.clone(), self.body.checks_temporaries);
            self.check_temporaries(&mut whole, written, true);
            (branch.head_if_joined, self.body.checks_temporaries) =
                (Some(effects::head(whole)), before);
        }
        self.check_temporaries(&mut walked, written, is_left);
        branch.head.tokens = effects::head(walked);
    }

    /// Checks a copy of `written` that never runs, for code that is put together elsewhere.
    pub(super) fn check_a_copy(&mut self, written: &Expr, is_left: bool) {
        if is_left || chains::has_a_temporary(written, &|_| false) {
            let mut copy = written.clone();
            let mut code = self.env.expression(&mut copy);
            self.check_temporaries(&mut copy, written, is_left);
            code.tokens = code!(if false { let _ = #copy; __co::bug(); });
            code.flow.push(Event::Panic);
            code.flow = vec![Event::Either(vec![code.flow, Vec::new()])];
            self.push_code(code);
        }
    }

    /// Checks each `let` of a condition.
    pub(super) fn check_condition(&mut self, walked: &mut Expr, written: &Expr) {
        match (walked, written) {
            (Expr::Binary(it), Expr::Binary(written)) if matches!(it.op, BinOp::And(_)) => {
                self.check_condition(&mut it.left, &written.left);
                self.check_condition(&mut it.right, &written.right);
            }
            (Expr::Let(it), Expr::Let(written)) => {
                let is_left = !patterns::binds_all(&written.pat);
                self.check_temporaries(&mut it.expr, &written.expr, is_left);
            }
            _ => {}
        }
    }
}

/// Whether an arm may be cut in two, so that the temporaries of its head end before it does.
pub fn is_cut(arm: &Block) -> bool {
    let defers = |stmt: &Stmt| stmt.blocks().iter().any(|it| it.makes_due.is_some());
    arm.any(&|stmt| matches!(stmt.kind, Kind::Yield(_)) || defers(stmt))
}
