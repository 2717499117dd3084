//! Branches and loops inside a fragment, which decide whether an assignment surely happens.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Label};

use super::moves::{self, Ending};
use super::walk::Walker;
use super::{Dest, Target};
use crate::ir::{Event, Flow};
use crate::syntax::patterns;

impl Walker<'_, '_> {
    fn target(&mut self, label: Option<&Label>, is_loop: bool) -> Target {
        let next_pass = is_loop.then(|| self.env.label("inner"));
        Target {
            name: label.map(|label| label.name.clone()),
            exit: self.env.label("inner"),
            next_pass,
            dest: Dest::Unit,
        }
    }

    /// `head` walks what starts each pass, and says whether the loop can end there.
    fn repeat(
        &mut self,
        label: Option<&Label>,
        body: &mut Block,
        head: impl FnOnce(&mut Self) -> bool,
    ) {
        let target = self.target(label, true);
        self.targets.push(target.clone());
        let pass = self.apart(|walker| {
            if head(walker) {
                walker.maybe(|walker| walker.flow.push(Event::Jump(target.exit)));
            }
            let body = walker.apart(|walker| walker.visit_block_mut(body));
            walker.flow.push(Event::Labelled(
                target.next_pass.unwrap_or(target.exit),
                body,
            ));
        });
        self.targets.pop();
        self.flow
            .push(Event::Labelled(target.exit, vec![Event::Repeat(pass)]));
    }

    fn arm(&mut self, ending: Ending, walk: impl FnOnce(&mut Self)) -> Flow {
        let mut flow = self.apart(walk);
        ending.suspect(&mut flow);
        flow
    }

    pub fn control(&mut self, expr: &mut Expr) {
        let sites = self.env.scopes.sites;
        match expr {
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                let then = self.arm(Ending::of_block(&branch.then_branch, sites), |walker| {
                    walker.visit_block_mut(&mut branch.then_branch)
                });
                let otherwise = branch.else_branch.as_mut().map(|(_, otherwise)| {
                    self.arm(Ending::of(otherwise, sites), |walker| {
                        walker.visit_expr_mut(otherwise)
                    })
                });
                self.flow
                    .push(Event::Either(vec![then, otherwise.unwrap_or_default()]));
            }
            Expr::Match(choice) => {
                let takes =
                    (choice.arms.iter()).any(|arm| moves::takes_from(&choice.expr, &arm.pat));
                let mut head =
                    self.suspecting(takes, |walker| walker.scrutinee(&mut choice.expr, None));
                let pats = choice.arms.iter().map(|arm| &arm.pat);
                moves::note_emptied(
                    &mut head,
                    &choice.expr,
                    !patterns::leaving_a_part(pats).contains(&true),
                );
                self.flow.extend(head);
                let walk_arm = |arm: &mut syn::Arm| {
                    self.arm(Ending::of(&arm.body, sites), |walker| {
                        walker.arm_pattern(&mut arm.pat);
                        walker.visit_expr_mut(&mut arm.body);
                    })
                };
                let ways = choice.arms.iter_mut().map(walk_arm).collect();
                self.flow.push(Event::Either(ways));
            }
            Expr::Loop(repeat) => self.repeat(repeat.label.as_ref(), &mut repeat.body, |_| false),
            Expr::While(repeat) => self.repeat(repeat.label.as_ref(), &mut repeat.body, |walker| {
                walker.visit_expr_mut(&mut repeat.cond);
                true
            }),
            Expr::ForLoop(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                self.repeat(repeat.label.as_ref(), &mut repeat.body, |_| true);
            }
            Expr::Block(syn::ExprBlock {
                label: Some(label),
                block,
                ..
            }) => {
                let target = self.target(Some(label), false);
                self.targets.push(target.clone());
                let inside = self.apart(|walker| walker.visit_block_mut(block));
                self.targets.pop();
                self.flow.push(Event::Labelled(target.exit, inside));
            }
            Expr::Break(_) | Expr::Continue(_) => self.jump(expr),
            Expr::Try(_) => self.question_mark(expr),
            Expr::Return(exit) if !self.in_closure() => {
                *expr = self.return_value(exit.expr.take(), exit.return_token.span, "`return`");
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
