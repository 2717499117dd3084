//! Finds the uses that may move a local although the flow goes on to use it again.
//!
//! A pattern moves only in the arm that is taken, which may be one that leaves. And an arm that ends
//! in a call may never return. A local cannot be moved from its slot, so these are not used in place.

use syn::{Block, Expr, Pat, Stmt};

use crate::ir::{Event, Flow};
use crate::resolve::{SiteId, Sites};
use crate::syntax::macros::Known;
use crate::syntax::patterns;
use crate::syntax::place::{Place, bare, is_constructor, single_name};

/// Standard methods, which return.
const RETURNING: &str = "clear extend insert pop pop_back pop_front push push_back push_front \
    push_str remove retain sort swap truncate";

/// Says of each use in `flow` that it may hide a move, unless it is at one of the `spared` sites.
fn suspect_but(flow: &mut Flow, spared: &[SiteId]) {
    for event in flow {
        match event {
            Event::Mention(it) => {
                it.may_hide_a_move |= !it.site.is_some_and(|it| spared.contains(&it))
            }
            Event::Either(ways) => ways.iter_mut().for_each(|way| suspect_but(way, spared)),
            Event::Repeat(inner) | Event::Labelled(_, inner) => suspect_but(inner, spared),
            Event::Jump(_) | Event::Return | Event::Panic => {}
        }
    }
}

/// Suspects `flow`, the use of `scrutinee`, if one of `pats` may move a part out of a local.
pub fn suspect_taken(flow: &mut Flow, scrutinee: &Expr, pats: &[&Pat]) {
    let takes = |pat: &&Pat| patterns::bindings(pat).iter().any(|it| it.by_ref.is_none());
    if Place::of(scrutinee).is_some_and(|place| !place.is_indexed()) && pats.iter().any(takes) {
        suspect_but(flow, &[]);
    }
}

/// Says whether a pattern `binds_all` of `scrutinee`, if that is a local, whose use is the `flow`.
pub fn note_emptied(flow: &mut Flow, scrutinee: &Expr, binds_all: bool) {
    if let ([Event::Mention(it), ..], Some(_)) = (&mut flow[..], single_name(scrutinee)) {
        it.empties = binds_all;
    }
}

/// The calls of the user's in which an arm ends, as in `game_over(hero.name)` or `game.quit()`.
#[derive(Default)]
pub struct Ending {
    may_not_return: bool,
    /// Their receivers. Otherwise `if awake { brain.think() }` would keep `brain` from staying in place.
    receivers: Vec<SiteId>,
}

impl Ending {
    pub fn of(arm: &Expr, sites: &Sites) -> Self {
        let mut ending = Self::default();
        ending.add(arm, sites);
        ending
    }

    pub fn of_block(arm: &Block, sites: &Sites) -> Self {
        let mut ending = Self::default();
        ending.add_block(arm, sites);
        ending
    }

    /// `flow` is what the arm does, or a part of that.
    pub fn suspect(&self, flow: &mut Flow) {
        if self.may_not_return {
            suspect_but(flow, &self.receivers);
        }
    }

    fn add(&mut self, last: &Expr, sites: &Sites) {
        match bare(last) {
            Expr::Call(call) => self.may_not_return |= !is_constructor(&call.func),
            Expr::Macro(call) => self.may_not_return |= Known::of(&call.mac).is_none(),
            Expr::MethodCall(call) => {
                self.may_not_return |= !RETURNING.split(' ').any(|name| call.method == name);
                let receiver = Place::of(&call.receiver).and_then(|it| sites.get(it.root));
                self.receivers.extend(receiver.map(|site| site.id));
            }
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.add_block(block, sites),
            Expr::If(branch) => {
                if let Some((_, otherwise)) = &branch.else_branch {
                    self.add_block(&branch.then_branch, sites);
                    self.add(otherwise, sites);
                }
            }
            Expr::Match(choice) => choice.arms.iter().for_each(|it| self.add(&it.body, sites)),
            _ => {}
        }
    }

    fn add_block(&mut self, block: &Block, sites: &Sites) {
        if let Some(Stmt::Expr(last, _)) = block.stmts.last() {
            self.add(last, sites);
        }
    }
}
