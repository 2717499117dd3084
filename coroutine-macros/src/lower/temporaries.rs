//! Has rustc refuse the temporaries that a machine would drop at another time than a plain function.
//!
//! A temporary lives to the end of its statement, and one of a `match` through its arms. A machine holds
//! none over a yield, and ends those of an operand as soon as it has the operand's value.

use proc_macro2::TokenStream;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat, UnOp};

use super::Lowerer;
use crate::effects::{self, chains};
use crate::ir::{Arm, Block, Event, Kind, Stmt};
use crate::syntax::place::{bare, bare_mut, is_projection};
use crate::syntax::{build, patterns};

impl Lowerer<'_> {
    /// Checks the temporaries of `walked`, and its value too if that `is_left` behind. `written` is the
    /// same expression from before the walk, which hides parts of it.
    pub(super) fn check_temporaries(&mut self, walked: &mut Expr, written: &Expr, is_left: bool) {
        // A place has to stay a place, so its parts are checked.
        match (bare_mut(walked), bare(written)) {
            (Expr::Field(it), Expr::Field(written)) => {
                return self.check_temporaries(&mut it.base, &written.base, true);
            }
            (Expr::Unary(it), Expr::Unary(written)) if matches!(it.op, UnOp::Deref(_)) => {
                return self.check_temporaries(&mut it.expr, &written.expr, true);
            }
            (Expr::Index(it), Expr::Index(written)) => {
                self.check_temporaries(&mut it.index, &written.index, false);
                return self.check_temporaries(&mut it.expr, &written.expr, true);
            }
            _ => {}
        }
        let is_left = is_left && chains::is_made(written);
        if is_projection(written) || !(is_left || chains::has_a_temporary(written, &|_| false)) {
            return;
        }
        let (span, value) = (self.env.context.as_users(written.span()), bare(walked));
        let value = match is_left {
            true => quote::quote_spanned!(span=> __co::ends::all_of(#value, &mut __co::None)),
            false => code!(#value),
        };
        let the_yield = build::the_yield(span);
        *walked = Expr::Verbatim(code_at!(span=> __co::ends::temporaries!(#the_yield; #value)));
        self.checks_temporaries = true;
    }

    /// The head of a `match` with its value checked, for the emitter to use if it has to.
    pub(super) fn checked_whole(&mut self, mut walked: Expr, written: &Expr) -> TokenStream {
        let before = self.checks_temporaries;
        self.check_temporaries(&mut walked, written, true);
        self.checks_temporaries = before;
        effects::head(walked)
    }

    /// Checks a copy of `written` that never runs, for code that is put together later.
    pub(super) fn check_a_copy(&mut self, written: &Expr) {
        if chains::has_a_temporary(written, &|_| false) {
            let mut copy = written.clone();
            let mut code = self.env.expression(&mut copy);
            self.check_temporaries(&mut copy, written, false);
            code.tokens = code!(if false { let _ = #copy; __co::bug(); });
            code.flow.push(Event::Panic);
            code.flow = vec![Event::Either(vec![code.flow, Vec::new()])];
            self.push(Kind::Code(code, Vec::new()));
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
                self.check_temporaries(
                    &mut it.expr,
                    &written.expr,
                    !patterns::binds_all(&written.pat),
                );
            }
            _ => {}
        }
    }
}

/// Whether an arm may be cut in two, so that the temporaries of its head end before it does.
pub fn is_cut(arm: &Block) -> bool {
    let defers = |stmt: &Stmt| stmt.blocks().iter().any(|it| it.makes_due.is_some());
    let cuts = |stmt: &Stmt| matches!(stmt.kind, Kind::Yield(_)) || defers(stmt);
    arm.stmts.iter().any(|stmt| stmt.any(&cuts))
}

/// Whether one of the `arms` is cut while a part of the value is bound to nothing.
pub fn leaves_a_part(pats: &[Pat], arms: &[Arm]) -> bool {
    let leaving = patterns::leaving_a_part(pats.iter());
    arms.iter()
        .zip(leaving)
        .any(|(arm, leaves)| leaves && is_cut(&arm.block))
}
