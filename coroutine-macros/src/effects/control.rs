//! Branches and loops inside a fragment, which decide whether an assignment surely happens.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Label};

use super::moves::Ending;
use super::walk::Walker;
use super::{Dest, Target};
use crate::ir::{Event, Flow};
use crate::syntax::build;
use crate::syntax::place::{endings, endings_of};

impl Walker<'_, '_> {
    /// Walks a loop or a labelled block, whose jumps are given to `walk`.
    fn target(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        walk: impl FnOnce(&mut Self, Target),
    ) {
        let next_pass = is_loop.then(|| self.env.label("inner"));
        let target = Target::new(label, self.env.label("inner"), next_pass, Dest::Unit);
        let exit = target.exit;
        self.targets.push(target.clone());
        let inside = self.apart(|walker| walk(walker, target));
        self.targets.pop();
        self.flow.push(Event::Labelled(exit, inside));
    }

    /// `head` walks what starts each pass, and says whether the loop can end there.
    fn repeat(
        &mut self,
        label: Option<&Label>,
        body: &mut Block,
        head: impl FnOnce(&mut Self) -> bool,
    ) {
        self.target(label, true, |walker, target| {
            let mut pass = walker.apart(|walker| {
                if head(walker) {
                    walker.maybe(|walker| walker.flow.push(Event::Jump(target.exit)));
                }
            });
            let body = walker.apart(|walker| walker.visit_block_mut(body));
            pass.extend(target.next_pass.map(|label| Event::Labelled(label, body)));
            walker.flow.push(Event::Repeat(pass));
        });
    }

    fn arm(&mut self, ending: Ending, walk: impl FnOnce(&mut Self)) -> Flow {
        let mut flow = self.apart(walk);
        ending.suspect(&mut flow);
        flow
    }

    pub fn control(&mut self, expr: &mut Expr) {
        let sites = self.env.sites;
        match expr {
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                let ending = Ending::of(endings_of(&branch.then_branch), sites);
                let then = self.arm(ending, |it| it.visit_block_mut(&mut branch.then_branch));
                let otherwise = branch.else_branch.as_mut().map_or(Vec::new(), |(_, it)| {
                    self.arm(Ending::of(endings(it), sites), |this| {
                        this.visit_expr_mut(it)
                    })
                });
                self.flow.push(Event::Either(vec![then, otherwise]));
            }
            Expr::Match(choice) => {
                let pats: Vec<_> = choice.arms.iter().map(|arm| &arm.pat).collect();
                self.matched(&mut choice.expr, &pats);
                let walk_arm = |arm: &mut syn::Arm| {
                    self.arm(Ending::of(endings(&arm.body), sites), |walker| {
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
            Expr::Block(it) if it.label.is_some() => {
                self.target(it.label.as_ref(), false, |walker, _| {
                    walker.visit_block_mut(&mut it.block)
                })
            }
            Expr::Break(_) | Expr::Continue(_) => self.jump(expr),
            Expr::Try(_) => self.question_mark(expr),
            Expr::Return(exit) if !self.in_closure() => {
                let value = exit.expr.as_deref_mut().map(build::take);
                *expr = self.return_value(value, exit.return_token.span, "`return`");
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
